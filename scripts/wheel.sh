#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/setup.sh"
read_flags 'On Debian 12, with micromamba and nvcc: builds a portable wheel in dist/.' "$@"

# Ubuntu 22.04 and later. Assimp's need of the system's C++ library rules out older ones.
platform=manylinux_2_34_x86_64
largest=100000000 # bytes, PyPI's limit
work=$PWD/build-wheel
prefix=$work/prefix
# auditwheel cannot see what is loaded at first use, and expects every system to have Expat.
unseen=(libassimp.so.5 libexpat.so.1 libgif.so.7 libmodbus.so.5 libtiff.so.6)

# Later sysroots would rule out older processors. Debian's cminpack needs more than ours has.
compile() {
  local tools=$prefix/bin/x86_64-conda-linux-gnu
  PATH=$prefix/bin:$PATH CC=$tools-gcc CXX=$tools-g++ CUDAHOSTCXX=$tools-g++ \
    LDFLAGS=-Wl,--as-needed,--allow-shlib-undefined CMAKE_PREFIX_PATH=$prefix \
    CMAKE_BUILD_PARALLEL_LEVEL=$jobs \
    python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/plain" . \
    -C "build-dir=$work/build" -C cmake.define.HDF5_USE_STATIC_LIBRARIES=ON \
    -C cmake.define.Iconv_IS_BUILT_IN=OFF -C cmake.define.TP_MPI=OFF \
    -C cmake.define.CMAKE_IGNORE_PREFIX_PATH='/;/usr' >&2
}

# add_libraries UNPACKED_WHEEL
add_libraries() {
  local native=$1/threadplan/native library
  local private=$native/lib/threadplan
  if [[ ! -f $private/libthreadplan_cuda.so ]]; then
    say 'The wheel must hold the CUDA module, so put nvcc 13 on PATH'
    exit 1
  fi
  for library in "${unseen[@]}"; do cp "$prefix/lib/$library" "$private"; done
  # The compiler adds its own prefix to every search path.
  patchelf --set-rpath "\$ORIGIN/../lib/threadplan" "$native/bin/thread"
  patchelf --set-rpath "\$ORIGIN/threadplan" "$native/lib/libthreadplan.so"
  patchelf --set-rpath "$(patchelf --print-rpath "$private/libthreadplan_cuda.so" |
    tr : '\n' | grep ORIGIN | paste -sd:):/usr/local/cuda/lib64" "$private/libthreadplan_cuda.so"
}

rm -rf "$work"/{plain,unpacked,whole}
mkdir -p "$work/whole" dist
install_packages python3-venv
[[ -d $work/venv ]] || python3 -m venv "$work/venv"
PATH=$work/venv/bin:$PATH
python -m pip install --quiet --upgrade pip auditwheel patchelf twine wheel scikit-build-core \
  hatch-fancy-pypi-readme >&2
python -m pip install --quiet --no-deps "mujoco==$mujoco_version" >&2
# Debian's builds of most libraries need a later glibc, or bring curl or code under the GPL. Later
# builds of Assimp need a later C++ library.
conda_prefix "$prefix" gcc_linux-64=12 gxx_linux-64=12 sysroot_linux-64=2.28 pkg-config \
  hdf5-static assimp=5.3 "${conda_libraries[@]}"
say 'Compiling'
compile
wheel unpack --dest "$work/unpacked" "$work"/plain/*.whl >&2
add_libraries "$work"/unpacked/*
python scripts/wheel_licences.py "$prefix" "$work"/unpacked/*
wheel pack --dest-dir "$work/whole" "$work"/unpacked/* >&2
rm -f dist/threadplan-*"$platform".whl
AUDITWHEEL_LD_LIBRARY_PATH=$prefix/lib auditwheel repair --plat "$platform" --only-plat \
  --wheel-dir dist "$work"/whole/*.whl >&2
wheel=$(echo dist/threadplan-*"$platform".whl)
auditwheel show "$wheel" | tr '\n' ' ' | grep -q "consistent with the following platform tag: *\"$platform\"" || {
  auditwheel show "$wheel" >&2
  exit 1
}
twine check --strict "$wheel" >&2
if (($(stat --format %s "$wheel") > largest)); then
  say "$wheel is too large for PyPI"
  exit 1
fi
say "Wrote $wheel"
