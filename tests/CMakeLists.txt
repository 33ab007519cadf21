pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# The tests' own code takes longer to optimise further than that would save.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-O1>)

# The usual linker reads every library that ours needs, again for each of a hundred programs.
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=gold TP_HAS_GOLD)
add_link_options($<$<BOOL:${TP_HAS_GOLD}>:-fuse-ld=gold>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(tp_test_support STATIC ${support_sources})
target_link_libraries(tp_test_support PUBLIC
  threadplan tp_dependencies HDF5::HDF5 PkgConfig::POPT PkgConfig::CMOCKA)
target_compile_definitions(tp_test_support PUBLIC
  TP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TP_BUILD_DIR="${PROJECT_BINARY_DIR}")

# tests/tools/NAME.c becomes the program NAME, which Python tests run.
file(GLOB tool_sources CONFIGURE_DEPENDS tools/*.c)
foreach(source ${tool_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE threadplan tp_dependencies HDF5::HDF5 PkgConfig::POPT)
endforeach()
target_sources(echo_options PRIVATE ../cli/options.c ../cli/progress.c ../cli/ranks.c ../cli/report.c)

# tests/fuzz/SOURCE.c is linked to one layer alone. An ordinary build only compiles it.
function(tp_fuzzer source layer)
  if(TP_FUZZ)
    add_executable(fuzz_${source} fuzz/${source}.c)
    target_link_options(fuzz_${source} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${source} OBJECT fuzz/${source}.c)
  endif()
  target_link_libraries(fuzz_${source} PRIVATE ${layer} HDF5::HDF5)
endfunction()
tp_fuzzer(readers tp_infer)
tp_fuzzer(journal tp_core)
tp_fuzzer(devices tp_drivers)

add_library(example_driver MODULE ../examples/driver.c)
add_library(example_depth_camera MODULE ../examples/depth_camera.c)
add_library(tendon_driver MODULE drivers/tendon_driver.c)

# tests/LAYER/.../test_NAME.py becomes the test LAYER_NAME_py.
find_program(TP_TEST_PYTHON python PATHS ${PROJECT_SOURCE_DIR}/.deps/venv/bin NO_DEFAULT_PATH
  DOC "A Python with the packages of tests/requirements.txt")
file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
# The packages are installed with no bytecode, so the first test to use a module must keep it.
set(python_environment THREAD_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=)
# Every file would otherwise pay for other packages' plug-ins, and for NumPy's spinning threads.
list(APPEND python_environment PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 OPENBLAS_NUM_THREADS=1)
if(TP_SANITIZE)
  # ASan's dlopen does not search its caller's run path.
  list(APPEND python_environment LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.txt:print_suppressions=0)
  # Freed memory is reused after 64 MB, since each fresh page costs a fault.
  list(APPEND python_environment ASAN_OPTIONS=quarantine_size_mb=64)
  # Python cannot load such a library, and a plain program cannot link to it.
  list(FILTER python_tests EXCLUDE REGEX "^(python|install|ros)/")
endif()
foreach(source ${python_tests})
  string(REGEX REPLACE "(/.*)?/test_(.*)\\.py$" "_\\2_py" name ${source})
  set(python ${TP_TEST_PYTHON})
  # scripts/torch.sh gives PyTorch a Python of its own. Without that, its tests are skipped.
  if(name STREQUAL python_pytorch_py AND EXISTS ${PROJECT_SOURCE_DIR}/.deps/torch/ready)
    set(python ${PROJECT_SOURCE_DIR}/.deps/torch/bin/python)
  endif()
  if(name MATCHES "^ros_" AND EXISTS ${PROJECT_SOURCE_DIR}/.deps/ros/ready) # likewise scripts/ros.sh
    set(python ${PROJECT_SOURCE_DIR}/.deps/ros/bin/python)
  endif()
  add_test(NAME ${name} COMMAND ${python} -m pytest tests/${source}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${python_environment}" LABELS python COST 10)
  # Without ROS the whole file is skipped, and pytest then exits with 5.
  if(name STREQUAL ros_node_py AND python STREQUAL TP_TEST_PYTHON)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 5)
  endif()
  if(NOT TP_TEST_PYTHON)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endforeach()

# A test of the operations runs at every instruction level, on one thread and on two. A program
# exits with 77 when the machine lacks what it tests.
function(tp_test program)
  if(NOT program MATCHES "^kernels_")
    add_test(NAME ${program} COMMAND ${program})
    set_tests_properties(${program} PROPERTIES SKIP_RETURN_CODE 77)
    return()
  endif()
  foreach(level baseline avx2 avx512)
    foreach(threads 1 2)
      add_test(NAME ${program}_${level}_${threads} COMMAND ${program})
      set_tests_properties(${program}_${level}_${threads} PROPERTIES SKIP_RETURN_CODE 77
        ENVIRONMENT "THREAD_CPU_LEVEL=${level};THREAD_TEST_THREADS=${threads}")
    endforeach()
  endforeach()
endfunction()

# tests/LAYER/.../test_NAME.c becomes the program and test LAYER_NAME.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "(/.*)?/test_(.*)\\.c$" "_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tp_test_support)
  tp_test(${name})
endforeach()

add_subdirectory(cuda_shim)

# Only a wheel links this. Here it is compiled, and so linted.
enable_language(CXX)
add_library(cublas_loader OBJECT ../kernels/cuda/cublas_loader.cpp)
target_link_libraries(cublas_loader PRIVATE tp_shim)
set_target_properties(cublas_loader PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_definitions(cublas_loader PRIVATE TP_CUBLASLT_LIBRARY="libcublasLt.so")

# For kernels/cuda/test_machine_code.py.
if(TARGET threadplan_cuda)
  target_compile_options(threadplan_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-v;-Xfatbin=-compress=false>")
  set_property(TARGET threadplan_cuda PROPERTY CUDA_COMPILER_LAUNCHER
    ${CMAKE_CURRENT_SOURCE_DIR}/kernels/cuda/keep_report.sh ${CMAKE_CUDA_COMPILER_LAUNCHER})
endif()

# Under the sanitizers these would take CI past its time, so scripts/soak.sh runs them that way.
set(long_tests cable_route_py cli_faults_py cli_inspect_py cli_outputs_py cli_page_py cli_ranks_py
  cli_rig_py cli_rig_cameras_py cli_rough_py cli_scene_input_py cli_tables_py cli_tasks_py rig_calibration_poses)
set_property(TEST ${long_tests} APPEND PROPERTY LABELS long)
# Tests start in the order of their costs, so that short ones fill both cores at the end.
set_property(TEST ${long_tests} PROPERTY COST 20)
