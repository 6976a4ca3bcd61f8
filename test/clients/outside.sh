# shellcheck shell=bash
# Obtains other projects' programs and libraries, beside the toolchain. Sourced by the scripts here.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
build_dir=$(realpath -m "${KWELD_BUILD_DIR:-$root/build}")
# shellcheck source=tools/toolchain/setup.sh
source "$root/tools/toolchain/setup.sh"
use_toolchain

# from_conda NAME: installs packages/NAME.txt into $toolchain/NAME.
from_conda() { pins=$here/packages sync_packages "$1"; }

extract_debian_package() {
  local folder=$toolchain/$1
  say "Unpacking Debian's $1 into $folder"
  rm -rf "$folder"
  mkdir -p "$folder"
  (cd "$folder" && apt-get download "$1") || die "cannot download $1; run apt-get update first"
  dpkg-deb --fsys-tarfile "$folder"/*.deb | tar -x -C "$folder" --wildcards "${@:2}"
}

# from_debian PACKAGE PATTERN...: unpacks those of its files into $toolchain/PACKAGE, without root.
from_debian() { once "$toolchain/$1/unpacked" "$*" extract_debian_package "$@"; }

export build_dir
