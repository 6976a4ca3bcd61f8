#!/usr/bin/env bash
# Installs two releases of DPC++, builds the SYCL client with their default options, and checks it
# under the proxy, with buffers and with USM, on each Level Zero adapter. If there is an ocloc, it
# compiles the fused kernels. With --hardware, it uses this machine's GPU instead.
set -euo pipefail
folder=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=test/clients/outside.sh
source "$folder/../../clients/outside.sh"
programs=$build_dir/clients/programs

# check RELEASE [VARIABLE=VALUE...]
check() {
  local memory
  for memory in usm buffer; do
    say "$* $memory"
    "$folder/check.sh" "$build_dir/bin/kweld" env "LD_LIBRARY_PATH=$toolchain/$1/lib" "${@:2}" \
      "$programs/sycl_with_$1" 4096 100 "$memory"
  done
}

check_all() {
  export ONEAPI_DEVICE_SELECTOR='level_zero:*' ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1
  check dpcpp
  check dpcpp-newest UR_LOADER_USE_LEVEL_ZERO_V2=0
  check dpcpp-newest UR_LOADER_USE_LEVEL_ZERO_V2=1
}

case ${1:-} in
  --checks-only)
    check_all
    exit
    ;;
  '' | --hardware) ;;
  *) die "usage: $0 [--hardware]" ;;
esac

"$root/tools/dev" build product kweld_level_zero_driver
from_conda dpcpp
pins=$folder sync_packages dpcpp-newest
mkdir -p "$programs"
for release in dpcpp dpcpp-newest; do
  from=$toolchain/$release
  [[ $programs/sycl_with_$release -nt $here/sycl_gelu_tail.cpp ]] ||
    "$from/bin/icpx" -fsycl -O2 -target x86_64-conda-linux-gnu "--gcc-toolchain=$from" \
      "--sysroot=$from/x86_64-conda-linux-gnu/sysroot" "-L$from/lib" "-Wl,-rpath-link,$from/lib" \
      "$here/sycl_gelu_tail.cpp" -o "$programs/sycl_with_$release"
done

if [[ ${1:-} != --hardware ]]; then
  export ZE_ENABLE_ALT_DRIVERS=$build_dir/lib/libkweld_level_zero_driver.so POCL_WORK_GROUP_SPECIALIZATION=0
  if command -v ocloc >/dev/null; then
    OCLOC_KERNEL=kweld_fused exec "$folder/../ocloc.sh" "$0" --checks-only
  fi
fi
check_all
