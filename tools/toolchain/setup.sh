# shellcheck shell=bash
# Installs the pinned toolchain into a per-user folder that all checkouts share. Sourced by
# tools/dev. Everything it prints goes to standard error.

pins=$(dirname "${BASH_SOURCE[0]}")
toolchain=${KWELD_TOOLCHAIN_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/kweld-toolchain}

micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
micromamba_sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

level_zero_version=1.20.6
level_zero_sha256=aa315d04307f2783f7274bbb190124b204a0c3ecea70e9cfe375bf8245795e2a

say() { printf '==> %s\n' "$*" >&2; }
die() {
  printf 'tools/dev: %s\n' "$*" >&2
  exit 1
}
sha256_of() { cat "$@" 2>/dev/null | sha256sum | cut -d' ' -f1; }
download() { curl --fail --silent --show-error --location --retry 2 --output "$2" "$1"; }

# once STAMP VERSION COMMAND...: runs COMMAND unless it has already succeeded for VERSION.
once() {
  local stamp=$1 version=$2
  shift 2
  [[ -f $stamp && $(<"$stamp") == "$version" ]] && return
  mkdir -p "$toolchain"
  (
    flock 9
    [[ -f $stamp && $(<"$stamp") == "$version" ]] && exit
    "$@" >&2 9>&-
    echo "$version" >"$stamp"
  ) 9>"$toolchain/lock"
}

package_manager() {
  local name fetched=$toolchain/micromamba
  for name in micromamba mamba conda; do
    command -v "$name" && return
  done
  if [[ ! -x $fetched ]]; then
    say "Fetching micromamba"
    download "$micromamba_release/micromamba-linux-64" "$fetched.part" ||
      die "cannot fetch micromamba; install micromamba, mamba or conda and try again"
    [[ $(sha256_of "$fetched.part") == "$micromamba_sha256" ]] ||
      die "the micromamba download does not match its pinned hash"
    chmod +x "$fetched.part"
    mv "$fetched.part" "$fetched"
  fi
  echo "$fetched"
}

install_packages() {
  local name=$1 manager verb=create packages
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    die "the pinned toolchain is for Linux on x86-64; elsewhere, build with plain CMake"
  manager=$(package_manager) || exit
  mapfile -t packages < <(grep -Ev '^(#|$)' "$pins/$name.txt")
  if [[ -f $toolchain/$name/pins ]]; then verb=install; else rm -rf "${toolchain:?}/$name"; fi
  say "Installing the pinned $name tools into $toolchain/$name"
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$toolchain/mamba} "$manager" "$verb" --yes \
    --prefix "$toolchain/$name" --override-channels --channel conda-forge "${packages[@]}" ||
    die "installing the $name tools failed"
}

sync_packages() {
  once "$toolchain/$1/pins" "$(sha256_of "$pins/$1.txt")" install_packages "$1"
}

# The Debian mirrors that this machine's apt uses, if any.
debian_mirrors() {
  apt-get update --print-uris 2>/dev/null | sed -n "s|^'\(http.*/debian\)/dists/.*|\1|p" | sort -u
}

# unpack URL FOLDER: fetches and unpacks a tarball or a Debian package.
unpack() {
  mkdir -p "$2"
  download "$1" "$2/archive" || return
  (
    cd "$2" && cmake -E tar xf archive || exit
    for data in data.tar.*; do
      [[ ! -f $data ]] || cmake -E tar xf "$data"
    done
  )
}

adopt_level_zero_headers() {
  [[ $(sha256_of "$1/ze_api.h" "$1/ze_ddi.h") == "$level_zero_sha256" ]] || return
  mkdir -p "$toolchain/build/include/level_zero"
  cp -r "$1/." "$toolchain/build/include/level_zero"
}

# conda-forge has the Level Zero loader but not its headers.
install_level_zero_headers() {
  local work=$toolchain/downloads version=$level_zero_version mirror
  say "Obtaining the Level Zero $version headers"
  rm -rf "$work"
  adopt_level_zero_headers /usr/include/level_zero && return
  for mirror in $(debian_mirrors); do
    unpack "$mirror/pool/main/l/level-zero/libze-dev_$version-1_amd64.deb" "$work" &&
      adopt_level_zero_headers "$work/usr/include/level_zero" && return
  done
  unpack "https://github.com/oneapi-src/level-zero/archive/refs/tags/v$version.tar.gz" "$work" &&
    adopt_level_zero_headers "$work/level-zero-$version/include" && return
  die "cannot obtain the Level Zero $version headers"
}

# The toolchain's OpenCL loader reads its own folder, so show it this machine's drivers too.
link_system_drivers() {
  local icd link
  for icd in /etc/OpenCL/vendors/*.icd; do
    link=$toolchain/build/etc/OpenCL/vendors/${icd##*/}
    [[ ! -f $icd || -e $link ]] || ln -sf "$icd" "$link"
  done
}

use_toolchain() {
  sync_packages build
  export PATH=$toolchain/build/bin:$toolchain/build/libexec/llvm:$PATH
  once "$toolchain/build/level-zero-pin" "$level_zero_sha256" install_level_zero_headers
  link_system_drivers
  export OCL_ICD_VENDORS=${OCL_ICD_VENDORS:-$toolchain/build/etc/OpenCL/vendors}
}
