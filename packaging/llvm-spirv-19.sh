#!/bin/sh
# kweld-jit reads SPIR-V through this program. The real one is a copy, whose own search path does
# not lead to the bundle's libraries.
private=${0%/*}/../lib/kweld
LD_LIBRARY_PATH=$private/compiler:$private/runtime exec "$private/compiler/llvm-spirv-19" "$@"
