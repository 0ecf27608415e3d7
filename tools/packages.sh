# shellcheck shell=bash
# The Debian and Ubuntu packages that flagrace needs, and a function that installs them.
# Sourced by the other scripts, each of which uses some of the lists.
# shellcheck disable=SC2034

build_packages=(
  g++ cmake ninja-build pkgconf
  vc-dev libxsimd-dev libhwy-dev libbenchmark-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev
  libfmt-dev libsimdjson-dev libboost-math-dev libxxhash-dev zlib1g-dev libhepmc3-dev
  libprotobuf-dev protobuf-compiler libonnx-dev libelf-dev libdw-dev libhwloc-dev libpugixml-dev
)
test_packages=(libgtest-dev libonnx-testdata git)
# The last two are for the programs in benchmarks/.
slow_test_packages=(dpkg-dev file clang llvm libclang-rt-dev meson catch2 hyperfine libtcmalloc-minimal4)
# Ubuntu has Chromium only as a snap, and perf only for each kernel. Their tests skip without them.
if grep -qsx 'ID=debian' /etc/os-release; then slow_test_packages+=(chromium linux-perf); fi
# The tests of Arm code on an x86 machine.
if [[ $(uname -m) == x86_64 ]]; then slow_test_packages+=(g++-aarch64-linux-gnu qemu-user); fi
# Only CI installs these. The cluster tests start daemons of their own, and skip without them.
cluster_packages=(slurmctld slurmd slurm-client munge)
shell_packages=(zsh fish)
lint_packages=(clang-format clang-tidy shellcheck python3-venv)

is_installed() {
  [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# install_packages NAME...: installs those that are missing, and says which.
install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install your system's equivalents of:" >&2
    echo "  $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: that needs root, and there is no sudo" >&2
      echo "  try: as root, apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# install_without_services NAME...: as install_packages, but no daemon starts, now or at boot.
# Slurm's would listen on every address.
install_without_services() {
  local policy=/usr/sbin/policy-rc.d package missing=() status=0
  command -v dpkg-query >/dev/null || return 0
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    echo "Not installing ${missing[*]}: the tests that use them need root." >&2
    return
  fi

  # Debian's packages ask this script before they start anything, and 101 forbids it.
  if [[ -e $policy ]]; then
    for package in "${missing[@]}"; do
      if [[ $("$policy" "$package" start >/dev/null 2>&1 || echo $?) != 101 ]]; then
        echo "Not installing ${missing[*]}: $policy would let $package start." >&2
        return
      fi
    done
    install_packages "${missing[@]}" || status=$?
  else
    (
      trap 'rm -f "$policy"' EXIT
      printf '#!/bin/sh\nexit 101\n' >"$policy"
      chmod +x "$policy"
      install_packages "${missing[@]}"
    ) || status=$?
  fi
  for package in "${missing[@]}"; do
    [[ -e /lib/systemd/system/$package.service ]] || continue
    rm -f "/etc/systemd/system/multi-user.target.wants/$package.service"
    [[ ! -e /etc/init.d/$package ]] || update-rc.d "$package" disable
  done
  return "$status"
}

# Older distributions install a CMake that cannot read our presets, and its own message does not say so.
require_cmake() {
  local version
  version=$(cmake --version 2>/dev/null | awk 'NR == 1 { print $3 }') || true
  if ! printf '3.25\n%s\n' "${version:-0}" | sort --version-sort --check=quiet; then
    echo "error: flagrace needs CMake 3.25 or later, and found ${version:-none}" >&2
    echo "  try: a system such as Debian 12 or Ubuntu 24.04, which also has GCC 12 or later" >&2
    return 1
  fi
}

# How many compilers to run at once: one per core, but each may need 1.5 GB.
build_jobs() {
  awk -v cores="$(nproc)" '/^MemAvailable/ {
    fit = int($2 / 1500000); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo
}
