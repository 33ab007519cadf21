# shellcheck shell=bash
# What the other scripts source: installs what is missing, and builds.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}
may_sudo=no
background=

say() {
  echo "==> $*" >&2
}

# read_flags DESCRIPTION ARGUMENT...
read_flags() {
  local description=$1 flag
  shift
  for flag in "$@"; do
    if [[ $flag == --sudo ]]; then
      may_sudo=yes
      continue
    fi
    printf 'Usage: %s [--sudo]\n\n%s\n\n  --sudo  %s\n' "$0" "$description" \
      'install missing system packages with sudo, without asking'
    [[ $flag == --help || $flag == -h ]] && exit 0
    exit 2
  done
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt. Assuming that it has its own forms of: $*"
    return
  fi
  local missing=() as_root=() package answer
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "System packages to install: ${missing[*]}"
  if ((EUID != 0)); then
    if [[ $may_sudo == no && -t 0 ]]; then
      read -r -p 'Install them with sudo? [y/N] ' answer
      [[ $answer == [yY]* ]] && may_sudo=yes
    fi
    if [[ $may_sudo == no ]]; then
      say "Pass --sudo, or first run: sudo apt-get update && sudo apt-get install ${missing[*]}"
      exit 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

libraries=(libassimp-dev libcairo2-dev libcjson-dev libcminpack-dev libcmocka-dev
  libcurl4-openssl-dev libexpat1-dev libgif-dev libhdf5-dev liblzf-dev libmodbus-dev libpng-dev
  libpopt-dev libtiff-dev libturbojpeg0-dev libyaml-dev)

# install_build_packages [PACKAGE...]
# shellcheck disable=SC2120
install_build_packages() {
  install_packages build-essential cmake ninja-build pkg-config ca-certificates python3-venv \
    fonts-dejavu-core libosmesa6 "${libraries[@]}" "$@"
}

# shellcheck disable=SC2034 # the other scripts use them
{
  test_packages=(libopenmpi-dev openmpi-bin cyclonedds-dev cyclonedds-tools)
  # Releases of clang's tools disagree; 14 is in both Debian 12 and Ubuntu 24.04.
  lint_packages=(git shellcheck clang-14 clang-format-14 clang-tidy-14 libomp-14-dev libnanoflann-dev)
}

# Compiling every module in advance would take longer than compiling those that are used.
pip_install() {
  .deps/venv/bin/python -m pip --version &>/dev/null || python3 -m venv --clear .deps/venv
  .deps/venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile "$@" >&2
}

# install_python_packages REQUIREMENTS_FILE
install_python_packages() {
  local installed=.deps/venv/${1//\//-}
  cmp -s "$1" "$installed" && return
  say "Python packages to install in .deps/venv: $(xargs <"$1")"
  pip_install -r "$1"
  cp "$1" "$installed"
}

mujoco_version=$(sed -n 's/^set(TP_MUJOCO_VERSION \(.*\))$/\1/p' cmake/Dependencies.cmake)

# fetch_mujoco FOLDER [PIP_FLAG...]
fetch_mujoco() {
  say "Unpacking the wheel of MuJoCo $mujoco_version in $1/mujoco"
  rm -rf "$1/wheel" "$1"/mujoco*
  # Only its C library is used, so the version of our own Python does not matter.
  pip_install --no-deps --only-binary :all: --python-version 3.12 "${@:2}" \
    --target "$1/wheel" "mujoco==$mujoco_version"
  mv "$1"/wheel/mujoco* "$1"
  rm -rf "$1/wheel"
}

# shellcheck disable=SC2034 # the other scripts use it
conda_libraries=(cairo expat giflib libcurl libjpeg-turbo liblzf libpng libtiff popt yaml zlib)

# conda_prefix FOLDER PACKAGE...
# Installs packages of conda-forge, and three small libraries of Debian's beside them.
conda_prefix() {
  local prefix=$1 package
  [[ -f $prefix/ready && $(<"$prefix/ready") == "$*" ]] && return
  say "Packages to install in $prefix: ${*:2}"
  rm -rf "$prefix"
  micromamba create --quiet --yes --no-pyc --prefix "$prefix" --channel conda-forge "${@:2}" >&2
  mkdir "$prefix/debian"
  (cd "$prefix/debian" && apt-get download -qq libcjson{1,-dev} libcminpack{1,-dev} libmodbus{5,-dev} >&2)
  for package in "$prefix"/debian/*.deb; do dpkg --extract "$package" "$prefix/debian"; done
  cp -a "$prefix"/debian/usr/include/* "$prefix/include"
  cp -a "$prefix"/debian/usr/lib/*-linux-gnu/* "$prefix/lib"
  sed -i -E "s|/lib/[a-z0-9_]+-linux-gnu|/lib|; s|=/usr|=$prefix|" \
    "$prefix"/lib/pkgconfig/{libcjson,cminpack,libmodbus}.pc
  echo "$*" >"$prefix/ready"
}

# configure FOLDER [CMAKE_FLAG...]
configure() {
  local folder=$1
  shift
  local command=(cmake -S . -B "$folder" --log-level=WARNING "$@")
  # A folder that was configured by hand keeps its generator.
  [[ ! -f $folder/CMakeCache.txt ]] && command -v ninja >/dev/null && command+=(-G Ninja)
  # CMake gets the first try, since the system may have a MuJoCo of its own.
  if [[ ! -e .deps/mujoco/libmujoco.so.$mujoco_version ]] && ! "${command[@]}" &>/dev/null; then
    fetch_mujoco .deps
  fi
  "${command[@]}" >&2
}

# build FOLDER [TARGET...]
build() {
  local folder=$1
  shift
  say "Building in $folder"
  cmake --build "$folder" --parallel "$jobs" ${1:+--target} "$@" >&2
}

# in_background NAME COMMAND...
# Its output waits for `finish NAME`, and it is ended if the script ends first.
in_background() {
  if [[ -z $background ]]; then
    background=$(mktemp -d)
    trap end_background EXIT
  fi
  set -m # gives it a process group of its own
  "${@:2}" </dev/null &>"$background/$1.log" &
  set +m
  echo "$!" >"$background/$1.pid"
}

# finish NAME
finish() {
  local code=0
  wait "$(<"$background/$1.pid")" || code=$?
  rm "$background/$1.pid"
  cat "$background/$1.log" >&2
  return "$code"
}

end_background() {
  local file
  for file in "$background"/*.pid; do
    if [[ -f $file ]]; then kill -- "-$(<"$file")" 2>/dev/null || true; fi
  done
  rm -rf "$background"
}
