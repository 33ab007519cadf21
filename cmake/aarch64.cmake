# A toolchain file for 64-bit Arm. TP_SYSROOT holds the board's libraries and their headers.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++ CACHE FILEPATH "")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES TP_SYSROOT)
set(CMAKE_SYSROOT ${TP_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${TP_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${TP_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${TP_SYSROOT}/usr/share/pkgconfig)
# Otherwise HDF5 is found by asking this machine's h5cc.
set(HDF5_C_COMPILER_EXECUTABLE ${TP_SYSROOT}/usr/bin/h5cc CACHE FILEPATH "")
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64-static -L ${TP_SYSROOT})
