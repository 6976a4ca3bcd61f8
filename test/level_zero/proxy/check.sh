#!/usr/bin/env bash
# check.sh KWELD PROGRAM...: runs a client plainly, and twice under kweld run. The results must be
# equal, with at most a quarter of the launches, and the second run must compile nothing.
set -euo pipefail
kweld=$1
shift
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export KWELD_CACHE_DIR=$folder/cache KWELD_STRICT=1 KWELD_COMPILE=blocking

fail() { echo "$*" && exit 1; }
counter() { sed -n "s/.*\"$1\": \([0-9]*\).*/\1/p" "$folder/stats"; }

plain=$("$@" | grep checksum)
for run in first second; do
  fused=$(KWELD_TEST_DRIVER_LOG=$folder/$run "$kweld" run --stats "$folder/stats" -- "$@" | grep checksum)
  submitted=$(counter kernels_submitted) launched=$(counter kernels_launched)
  echo "$run run: $launched launches for $submitted, $(counter compilations) compilations"
  [[ $fused == "$plain" ]] || fail "$fused, where the plain run has $plain"
  ((submitted > 0 && 4 * launched <= submitted)) || fail "too little fused: $(<"$folder/stats")"
done
(($(counter compilations) == 0)) || fail "the second run did not find its plans"
# With no trial left to hold, the test driver has run just what was counted.
[[ ! -f $folder/second ]] || (($(wc -l <"$folder/second") == launched)) ||
  fail "the driver ran $(wc -l <"$folder/second") kernels"
