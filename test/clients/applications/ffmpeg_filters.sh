#!/usr/bin/env bash
# ffmpeg_filters.sh WIDTHxHEIGHT FRAMES: three OpenCL filters in a row, on a generated clip.
# It prints no time of its own, so the whole process counts.
set -euo pipefail

filters=format=yuv420p,hwupload,avgblur_opencl=2,unsharp_opencl,transpose_opencl,hwdownload,format=yuv420p
/usr/bin/ffmpeg -v error -nostdin -init_hw_device opencl=d:0.0 -filter_hw_device d \
  -f lavfi -i "testsrc2=s=$1" -frames:v "$2" -vf "$filters" -f md5 - | sed 's/MD5=/checksum /'
