#!/usr/bin/env bash
# ocloc.sh COMMAND...: runs COMMAND on the test driver, then compiles every SPIR-V module that the
# driver was given with Intel's GPU compiler, for each chip in OCLOC_DEVICES. OCLOC_KERNEL picks
# the modules that have a kernel of that name.
set -euo pipefail

if ! command -v ocloc >/dev/null; then
  echo "ocloc is not installed; Debian has it in intel-opencl-icd"
  exit 4
fi

modules=$(mktemp -d)
trap 'rm -rf "$modules"' EXIT
KWELD_TEST_DRIVER_DUMP=$modules "$@"
cd "$modules"
compgen -G '*.spv' >/dev/null || { echo "the command gave the driver no SPIR-V" && exit 1; }

status=0
for device in ${OCLOC_DEVICES:-tgllp dg2 pvc}; do
  compiled=0 skipped=0 failed=0
  for module in *.spv; do
    text=$(spirv-dis "$module")
    [[ $text == *"OpEntryPoint Kernel %"*" \"${OCLOC_KERNEL:-}"* ]] || continue
    # The test driver offers doubles. Most of Intel's chips do not, and kweld gives those none.
    if [[ $device != pvc && $text == *"OpCapability Float64"* ]]; then
      ((++skipped))
    elif log=$(ocloc compile -spirv_input -file "$module" -device "$device" -out_dir out \
      -options "$(<"${module%.spv}.flags")" 2>&1); then
      ((++compiled))
    else
      ((++failed))
      status=1
      printf '%s\n' "$(grep OpEntryPoint <<<"$text")" "$log"
    fi
  done
  echo "$device: $compiled compiled, $failed failed, $skipped left out for using doubles"
  ((compiled > 0)) || status=1
done
exit $status
