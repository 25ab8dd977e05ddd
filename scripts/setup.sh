# shellcheck shell=bash
# What the scripts share: system packages, the Python environment and the build. Source it.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
venv=$root/.venv
llama_prefix=$root/build/llama.cpp
dotnet_prefix=$root/build/dotnet
borrowed=$root/build/borrowed
export TIERBENCH_PYTHON=$venv/bin/python

case $(uname -m) in
  x86_64) other_architecture=aarch64 debian_architecture=amd64 other_debian_architecture=arm64 ;;
  aarch64) other_architecture=x86_64 debian_architecture=arm64 other_debian_architecture=amd64 ;;
  *) echo "tierbench runs on x86-64 and AArch64, not on $(uname -m)" >&2 && exit 1 ;;
esac
cross_compiler=$other_architecture-linux-gnu-g++

# A need is "Debian's package:kind of sign:sign that it is there".
build_needs=(
  g++:program:g++
  cmake:program:cmake
  ninja-build:program:ninja
  pkg-config:program:pkg-config
  python3-venv:python:ensurepip
  libbenchmark-dev:header:benchmark/benchmark.h
  libcli11-dev:header:CLI/CLI.hpp
  libfmt-dev:header:fmt/core.h
  libhwloc-dev:header:hwloc.h
  libpfm4-dev:header:perfmon/pfmlib.h
  libtomlplusplus-dev:header:toml++/toml.h
  libxxhash-dev:header:xxhash.h
  libzycore-dev:header:Zycore/Types.h
  libzydis-dev:header:Zydis/Encoder.h
  nlohmann-json3-dev:header:nlohmann/json.hpp
  zlib1g-dev:header:zlib.h
)
# shellcheck disable=SC2034
test_needs=(
  "${build_needs[@]}"
  libgmock-dev:header:gmock/gmock.h
  libgtest-dev:header:gtest/gtest.h
  libsimde-dev:header:simde/x86/avx512.h
  make:program:make
  patchelf:program:patchelf
)
# shellcheck disable=SC2034
cross_need=g++-${other_architecture/_/-}-linux-gnu:program:$cross_compiler

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

is_met() {
  local kind sign
  IFS=: read -r _ kind sign <<<"$1"
  case $kind in
    program) command -v "$sign" ;;
    file) test -e "$sign" ;;
    python) python3 -c "import $sign" ;;
    header) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$sign" |
      "${CXX:-g++}" -E -I"$borrowed/usr/include" -x c++ - ;;
  esac &>/dev/null
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_install() {
  command -v apt-get >/dev/null && { ((EUID == 0)) || command -v sudo >/dev/null; }
}

# Installs those of the needs that are missing, as far as this release of Debian or Ubuntu has them.
install_packages() {
  local need package missing=() offered=()
  for need; do is_met "$need" || missing+=("${need%%:*}"); done
  if ((${#missing[@]} == 0)) || ! can_install; then return; fi

  say "Looking for system packages: ${missing[*]}"
  as_root apt-get update -qq >&2 || say "apt-get update failed; using the package lists at hand"
  for package in "${missing[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]]; then
      offered+=("$package")
    fi
  done
  if ((${#offered[@]} == 0)); then return; fi
  say "Installing with apt-get: ${offered[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${offered[@]}" >&2 || say "apt-get could not install them"
}

# extract_debian FOLDER ARCHITECTURE PACKAGE...: unpacks packages of Debian 12 and all that they
# depend on, once. It installs nothing, and needs no privilege.
extract_debian() {
  local folder=$1 architecture=$2 link
  shift 2
  if [[ -e $folder ]]; then return; fi
  install_packages mmdebstrap:program:mmdebstrap \
    debian-archive-keyring:file:/usr/share/keyrings/debian-archive-keyring.gpg
  require mmdebstrap:program:mmdebstrap
  say "Unpacking Debian 12's $* into $folder"
  rm -rf "$folder.part"
  mkdir -p "${folder%/*}"
  mmdebstrap --quiet --variant=extract --mode=chrootless --architectures="$architecture" \
    --include="$(IFS=, && echo "$*")" bookworm "$folder.part" >&2
  find "$folder.part" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$folder.part$(readlink "$link")" "$link"
  done
  mv "$folder.part" "$folder"
}

# Ubuntu 22.04 has neither toml++ nor Zydis 4. Debian 12's run there, and CMake looks for them in
# this folder.
borrow_libraries() {
  local need lacking=false
  for need in "${build_needs[@]}"; do
    if [[ $need == libtoml* || $need == libzy* ]] && ! is_met "$need"; then lacking=true; fi
  done
  if ! $lacking || ! command -v apt-get >/dev/null; then return; fi
  extract_debian "$borrowed.all" "$debian_architecture" libtomlplusplus-dev libzycore-dev libzydis-dev
  mkdir -p "$borrowed"
  (cd "$borrowed.all" && cp -a --parents usr/include/{toml++,Zy*} usr/lib/*/lib{tomlplusplus,Zy}* \
    usr/lib/*/cmake/tomlplusplus "$borrowed")
  rm -rf "$borrowed.all"
}

# Stops with a list of the needs that are still missing, if there are any.
require() {
  local need package kind sign list=""
  for need; do
    IFS=: read -r package kind sign <<<"$need"
    is_met "$need" || list+=$'\n'"  $sign ($kind; Debian's package is $package)"
  done
  [[ -z $list ]] || fail "these are missing and could not be installed with apt-get:$list"
}

# Compiling every module of pandas and the rest takes longer than installing them, and few are used.
# Those are compiled at their first import, and must then be kept.
unset PYTHONDONTWRITEBYTECODE
pip_install() {
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile "$@" >&2
}

# Installs the reports package, with the extras given such as "[dev]", unless that is already done.
prepare_python() {
  local extras=$1
  local stamp=$venv/installed$extras
  if ! "$venv/bin/python" -m pip --version &>/dev/null; then
    say "Creating the Python environment $venv"
    python3 -m venv --clear "$venv"
  fi
  if ! cmp -s "$root/pyproject.toml" "$stamp"; then
    say "Installing the Python packages of pyproject.toml into $venv"
    pip_install -e "$root$extras"
    cp "$root/pyproject.toml" "$stamp"
  fi
}

# Starts a command beside the script; `wait $!` gives its status. Ctrl-C ends it too, and the script
# does not end before it.
in_background() {
  trap wait EXIT
  (
    trap - INT
    "$@"
  ) &
}

# from_conda PREFIX PACKAGE
from_conda() {
  command -v micromamba >/dev/null || return 0
  say "Installing conda-forge's $2 into $1"
  rm -rf "$1"
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2" >&2 ||
    say "micromamba could not install it"
}

# llama.cpp is the oracle for the model's logits, and has the headers that the ggml shim includes.
install_llama_cpp() {
  if [[ -n ${TIERBENCH_LLAMA_CPP:-} || -e $llama_prefix/lib/libllama.so ]]; then return; fi
  from_conda "$llama_prefix" 'llama.cpp=*=cpu*'
}

install_dotnet() {
  if [[ -n ${TIERBENCH_DOTNET:-} || -e $dotnet_prefix/lib/dotnet/dotnet ]]; then return; fi
  from_conda "$dotnet_prefix" dotnet-sdk
}

find_llama_cpp() {
  if [[ -n ${TIERBENCH_LLAMA_CPP:-} ]]; then return; fi
  if [[ -e $llama_prefix/lib/libllama.so ]]; then
    export TIERBENCH_LLAMA_CPP=$llama_prefix
  else
    say "No llama.cpp: install micromamba or set TIERBENCH_LLAMA_CPP to a prefix that has one"
  fi
}

# configure FOLDER [CMAKE OPTION...]. TIERBENCH_WERROR=ON in the environment makes warnings errors.
configure() {
  local folder=$1
  shift
  [[ -e $folder/CMakeCache.txt ]] || set -- -G Ninja "$@"
  cmake -S "$root" -B "$folder" --log-level=WARNING -Wno-dev \
    ${TIERBENCH_WERROR:+"-DTIERBENCH_WERROR=$TIERBENCH_WERROR"} "$@" >&2
}

# The same for the other architecture. Without its libraries, that is the kernels alone.
configure_cross() {
  local libraries=$root/build/guests/$other_architecture harness=OFF
  if [[ -e $libraries ]]; then harness=ON; fi
  PKG_CONFIG_SYSROOT_DIR=$libraries \
    PKG_CONFIG_LIBDIR=$libraries/usr/lib/$other_architecture-linux-gnu/pkgconfig \
    configure "$@" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$other_architecture" \
    -DCMAKE_CXX_COMPILER="$cross_compiler" -DTIERBENCH_HARNESS=$harness \
    -DCMAKE_FIND_ROOT_PATH="$libraries" -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,PACKAGE}=ONLY \
    -DCMAKE_EXE_LINKER_FLAGS="-Wl,--allow-shlib-undefined"
}

# A kernel for each architecture, and the other one's libraries.
prepare_guests() {
  local packages
  readarray -t packages < <(printf '%s\n' "${build_needs[@]%%:*}" | grep -e -dev)
  extract_debian "$root/build/guests/$(uname -m)" "$debian_architecture" busybox-static \
    "linux-image-$debian_architecture"
  extract_debian "$root/build/guests/$other_architecture" "$other_debian_architecture" \
    busybox-static "linux-image-$other_debian_architecture" "${packages[@]}"
  # The cross compiler is told of one folder, and must not mix its own glibc's headers with these.
  local headers=$root/build/guests/$other_architecture/usr/include
  cp -an "$headers/$other_architecture-linux-gnu/." "$headers"
}

# build FOLDER [CMAKE --build OPTION...]
build() {
  say "Building in $1"
  cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}
