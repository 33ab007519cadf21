cmake_minimum_required(VERSION 3.22)
project(threadplan VERSION 0.1.0 LANGUAGES C)

option(TP_TESTS "Build the tests" ON)
option(TP_SANITIZE "Build under AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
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
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-fno-math-errno>")
if(TP_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all;-g1>")
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)

# One static library a layer, from the C files of its folder.
function(tp_layer name)
  file(GLOB sources CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/${name}/*.c ${PROJECT_SOURCE_DIR}/${name}/perception/*.c)
  add_library(tp_${name} STATIC ${sources})
  target_link_libraries(tp_${name} PUBLIC ${ARGN})
  target_compile_options(tp_${name} PRIVATE $<$<BOOL:${TP_WERROR}>:-Werror>)
endfunction()

tp_layer(core tp_dependencies)
add_subdirectory(kernels)
tp_layer(infer tp_kernels PkgConfig::CURL)
tp_layer(host tp_infer)
tp_layer(envs tp_core)
tp_layer(drivers tp_core PkgConfig::MODBUS)
tp_layer(train tp_host tp_envs tp_drivers)
add_subdirectory(train/mpi)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(thread ${cli_sources})
target_link_libraries(thread PRIVATE tp_train tp_cli_dependencies)
target_compile_options(thread PRIVATE $<$<BOOL:${TP_WERROR}>:-Werror>)

if(TP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
