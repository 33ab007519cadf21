cmake_minimum_required(VERSION 3.22)
project(threadplan VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Plans a hybrid rigid and soft arm through narrow openings")
include(GNUInstallDirs)

option(TP_TESTS "Build the tests" ON)
option(TP_SANITIZE "Build under AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TP_SANITIZE_THREADS "Build under ThreadSanitizer" OFF)
option(TP_WERROR "Treat warnings in the source as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_compile_definitions(_XOPEN_SOURCE=700 TP_VERSION="${PROJECT_VERSION}")
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-fno-math-errno;-fno-trapping-math;-fno-semantic-interposition>")
# As in GCC: multiply-adds stay apart, so that machines agree, a struct's last fields may be left
# out beside named ones, and `&` joins conditions in loops that must not branch.
add_compile_options("$<$<COMPILE_LANG_AND_ID:C,Clang>:-ffp-contract=off;-Wno-missing-field-initializers;-Wno-bitwise-instead-of-logical>")
if(TP_SANITIZE)
  include(cmake/Sanitize.cmake)
elseif(TP_SANITIZE_THREADS)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fsanitize=thread;-g1>")
  add_link_options(-fsanitize=thread)
endif()

include(cmake/Dependencies.cmake)

# One static library a layer, from the C files under its folder, less the modules that are built apart.
function(tp_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    ${PROJECT_SOURCE_DIR}/${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "^(kernels/(cpu|cuda)|train/mpi|drivers/g1)/")
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
  add_library(tp_${name} STATIC ${sources})
  target_link_libraries(tp_${name} PUBLIC ${ARGN})
  target_compile_options(tp_${name} PRIVATE $<$<BOOL:${TP_WERROR}>:-Werror>)
endfunction()

tp_layer(core tp_dependencies)
add_subdirectory(kernels)
tp_layer(infer tp_kernels)
tp_layer(host tp_infer)
tp_layer(envs tp_core)
tp_layer(drivers tp_core)
tp_layer(train tp_host tp_envs tp_drivers)
add_subdirectory(train/mpi)
add_subdirectory(drivers/g1)

tp_layer(rig tp_train PkgConfig::CMINPACK)
tp_layer(viz tp_host tp_envs)
tp_layer(eval tp_rig tp_viz)
tp_layer(cable tp_eval)
tp_layer(api tp_cable)

# The tests use the layers' own functions too, so all are exported. Only include/ is an interface.
set(layers tp_cable tp_api tp_eval tp_rig tp_train tp_drivers tp_envs tp_host tp_infer tp_kernels tp_core)
list(TRANSFORM layers REPLACE ".+" "$<FILTER:$<TARGET_OBJECTS:\\0>,EXCLUDE,/eval/tables/>" OUTPUT_VARIABLE objects)
add_library(threadplan SHARED ${objects} ${TP_LEVEL_OBJECTS})
target_link_libraries(threadplan PRIVATE tp_api HDF5::HDF5)
target_link_options(threadplan PRIVATE LINKER:-Bsymbolic,--exclude-libs,ALL)
# Raised whenever a public struct changes its size, so that a stale program fails to load.
set_target_properties(threadplan PROPERTIES SOVERSION 1)

# The command has its own copy of the library, so that it can link HDF5 statically.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
list(TRANSFORM layers REPLACE ".+" "$<FILTER:$<TARGET_OBJECTS:\\0>,EXCLUDE,/data_folder>" OUTPUT_VARIABLE objects)
add_executable(thread ${cli_sources} core/util/data_folder.c ${objects} ${TP_LEVEL_OBJECTS})
target_link_libraries(thread PRIVATE tp_api PkgConfig::POPT ${TP_COMMAND_HDF5})
target_compile_options(thread PRIVATE $<$<BOOL:${TP_WERROR}>:-Werror>)
include(cmake/Embed.cmake)
include(cmake/Install.cmake)

if(TP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
