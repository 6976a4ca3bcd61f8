#!/usr/bin/env bash
# gegl_photo.sh SIDE: retouches a generated photograph with the operations that GIMP uses.
# It prints no time of its own, so the whole process counts.
set -euo pipefail

# Otherwise babl chooses among its conversions by timing them, and the bits differ between runs.
export BABL_TOLERANCE=0
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
{ printf 'P6\n%s %s\n255\n' "$1" "$1" && head -c "$((3 * $1 * $1))" <(seq 99999999); } >"$folder/in.ppm"
gegl "$folder/in.ppm" -o "$folder/out.npy" -- exposure exposure=1.5 color-temperature \
  intended-temperature=5000 noise-reduction iterations=3 brightness-contrast contrast=1.2 vignette
echo "checksum $(sha256sum <"$folder/out.npy")"
