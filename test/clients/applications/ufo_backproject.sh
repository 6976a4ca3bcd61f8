#!/usr/bin/env bash
# ufo_backproject.sh SIDE SLICES: filtered back-projection of generated sinograms, with 32 angles.
# It prints no time of its own, so the whole process counts.
set -euo pipefail

# The corners of a slice would be read from outside the sinogram, so only its middle is made.
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
head -c "$(($1 * 32 * $2))" <(seq 99999999) >"$folder/in.raw"
ufo-launch --quieter read "path=$folder/in.raw" "raw-width=$1" raw-height=32 raw-bitdepth=8 \
  ! calculate 'expression=log(v*0.02f)' ! fft dimensions=1 ! filter ! ifft dimensions=1 \
  ! backproject mode=nearest roi-{x,y}="$(($1 / 4))" roi-{width,height}="$(($1 / 2))" \
  ! clip min=-1 max=1 ! write "filename=$folder/out.raw"
echo "checksum $(sha256sum <"$folder/out.raw")"
