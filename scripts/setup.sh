# shellcheck shell=bash
# What the scripts share: system packages, the Python environment and the build. Source it.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
venv=$root/.venv
llama_prefix=$root/build/llama.cpp
export TIERBENCH_PYTHON=$venv/bin/python

case $(uname -m) in
  x86_64) other_architecture=aarch64 ;;
  aarch64) other_architecture=x86_64 ;;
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
  libzydis-dev:header:Zydis/Zydis.h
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
    header) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$sign" | "${CXX:-g++}" -E -x c++ - ;;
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

# llama.cpp is the oracle for the model's logits, and has the headers that the ggml shim includes.
install_llama_cpp() {
  if [[ -n ${TIERBENCH_LLAMA_CPP:-} || -e $llama_prefix/lib/libllama.so ]]; then return; fi
  command -v micromamba >/dev/null || return 0
  say "Installing conda-forge's llama.cpp into $llama_prefix"
  rm -rf "$llama_prefix"
  micromamba create --yes --quiet --prefix "$llama_prefix" --override-channels \
    --channel conda-forge 'llama.cpp=*=cpu*' >&2 || say "micromamba could not install it"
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

# The same for the other architecture, where no third-party library is at hand.
configure_cross() {
  configure "$@" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$other_architecture" \
    -DCMAKE_CXX_COMPILER="$cross_compiler" -DTIERBENCH_HARNESS=OFF
}

# build FOLDER [CMAKE --build OPTION...]
build() {
  say "Building in $1"
  cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}
