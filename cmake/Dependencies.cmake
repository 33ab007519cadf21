find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Iconv REQUIRED)
find_package(PNG REQUIRED)
find_package(GIF 5.1 REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(LZF REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(CMINPACK REQUIRED IMPORTED_TARGET cminpack)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libturbojpeg)
# Only the headers of these, and of giflib: each is loaded when it is needed.
pkg_check_modules(LOADED REQUIRED assimp cairo libcurl libmodbus libtiff-4)

# MuJoCo's minor releases break its API, so the version is pinned.
set(TP_MUJOCO_VERSION 3.12.0)
find_package(mujoco ${TP_MUJOCO_VERSION} EXACT QUIET)
if(NOT mujoco_FOUND)
  set(TP_MUJOCO_WHEEL ${PROJECT_SOURCE_DIR}/.deps/mujoco CACHE PATH "The unpacked MuJoCo wheel")
  find_library(TP_MUJOCO_LIBRARY libmujoco.so.${TP_MUJOCO_VERSION} HINTS ${TP_MUJOCO_WHEEL}
    PATH_SUFFIXES mujoco)
  if(NOT TP_MUJOCO_LIBRARY)
    message(FATAL_ERROR "MuJoCo ${TP_MUJOCO_VERSION} was not found. Run scripts/build.sh, add its "
      "prefix to CMAKE_PREFIX_PATH, or set TP_MUJOCO_WHEEL to the mujoco folder of its wheel.")
  endif()
  get_filename_component(mujoco_wheel ${TP_MUJOCO_LIBRARY} DIRECTORY)
  add_library(mujoco::mujoco SHARED IMPORTED)
  set_target_properties(mujoco::mujoco PROPERTIES
    IMPORTED_LOCATION ${TP_MUJOCO_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${mujoco_wheel}/include)
endif()

add_library(tp_dependencies INTERFACE)
target_link_libraries(tp_dependencies INTERFACE
  mujoco::mujoco PkgConfig::YAML PkgConfig::LZF PkgConfig::JPEG PNG::PNG PkgConfig::CJSON
  PkgConfig::EXPAT Iconv::Iconv OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)

# Under ASan this header of MuJoCo's assumes Clang and a MuJoCo built with ASan, so it is left out.
if(TP_SANITIZE)
  target_compile_definitions(tp_dependencies INTERFACE MUJOCO_INCLUDE_MJSAN_H_)
endif()

# The shared HDF5 of most systems loads curl and thirty more libraries, for reading from S3.
get_filename_component(hdf5_folder "${HDF5_C_LIBRARY_hdf5}" DIRECTORY)
set(static_hdf5 ${hdf5_folder}/libhdf5.a ${HDF5_C_LIBRARY_sz} ${HDF5_C_LIBRARY_z} ${CMAKE_DL_LIBS} m)
include(CheckFunctionExists)
set(CMAKE_REQUIRED_LIBRARIES ${static_hdf5})
check_function_exists(H5Fopen TP_STATIC_HDF5)
unset(CMAKE_REQUIRED_LIBRARIES)
set(TP_COMMAND_HDF5 HDF5::HDF5)
if(TP_STATIC_HDF5)
  set(TP_COMMAND_HDF5 ${static_hdf5})
endif()

target_include_directories(tp_dependencies SYSTEM INTERFACE ${LOADED_INCLUDE_DIRS} ${GIF_INCLUDE_DIRS} ${HDF5_INCLUDE_DIRS})
string(REGEX MATCH "^[0-9]+" assimp_major ${LOADED_assimp_VERSION})
set_property(SOURCE core/sensor/mesh.c APPEND PROPERTY COMPILE_DEFINITIONS
  TP_ASSIMP_LIBRARY="libassimp.so.${assimp_major}")
