#!/bin/sh
# if_hardware.sh CONTRACT_TEST COMMAND...: runs COMMAND if there is a Level Zero device, and
# otherwise exits as a skipped test does.
"$1" '[device]' || exit
shift
exec "$@"
