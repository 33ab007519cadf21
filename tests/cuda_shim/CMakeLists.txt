# A stand-in for libthreadplan_cuda.so: the same source, compiled as C++ over the shim. A program
# loads it when this build folder is on LD_LIBRARY_PATH.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_C_VISIBILITY_PRESET hidden)

add_library(tp_shim STATIC cublas.cpp fibres.cpp instructions.cpp memory.cpp runtime.cpp streams.cpp)
target_include_directories(tp_shim PUBLIC include)
target_compile_options(tp_shim PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:-O2;-Wall;-Wextra;-Wshadow;-Wno-unknown-pragmas;-Wno-missing-braces>")
# It plays the tensor cores, on arrays of its own whose sizes are fixed.
set_source_files_properties(instructions.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
# So are those of the fibres' scheduler, which must still tell ASan of each change of stack.
if(TP_SANITIZE)
  set_source_files_properties(fibres.cpp PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-DSHIM_ASAN")
endif()

file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
add_library(tp_cuda_shim MODULE ${kernel_sources} cudnn.cpp nccl.cpp
  ${PROJECT_SOURCE_DIR}/core/util/status.c)
target_link_libraries(tp_cuda_shim PRIVATE tp_shim ${CMAKE_DL_LIBS})
foreach(library libcuda.so.1 libcudnn.so.9 libnccl.so.2)
  file(CREATE_LINK libthreadplan_cuda.so ${CMAKE_CURRENT_BINARY_DIR}/${library} SYMBOLIC)
endforeach()
target_compile_definitions(tp_cuda_shim PRIVATE TP_CUDA_ARCHITECTURES="80 90")
set_target_properties(tp_cuda_shim PROPERTIES OUTPUT_NAME threadplan_cuda)

add_executable(shim_rules rules.cpp)
target_link_libraries(shim_rules PRIVATE tp_shim PkgConfig::CMOCKA)
add_test(NAME shim_rules COMMAND shim_rules)

# It counts basic blocks, to which a sanitizer adds its own.
if(NOT TP_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_executable(shim_serial_chain one_thread.c serial_chain.cpp)
  target_compile_options(shim_serial_chain PRIVATE -O2 -fsanitize-coverage=trace-pc)
  target_link_libraries(shim_serial_chain PRIVATE tp_shim tp_test_support)
  add_test(NAME shim_serial_chain COMMAND shim_serial_chain)
endif()

function(tp_shim_test name program)
  add_test(NAME ${name} COMMAND ${program})
  set_tests_properties(${name} PROPERTIES COST 5
    ENVIRONMENT "THREAD_TEST_DEVICE=cuda;TP_SHIM_FAULT=${ARGN}"
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR})
endfunction()

foreach(name device_choice faults network_launches)
  add_executable(shim_${name} ${name}.c)
  target_link_libraries(shim_${name} PRIVATE tp_test_support)
  tp_shim_test(shim_${name} shim_${name})
endforeach()
tp_shim_test(shim_without_pools kernels_backend_memory no_pools)
tp_shim_test(shim_without_cudnn kernels_attention no_cudnn_engine)
tp_shim_test(shim_without_epilogues kernels_linear no_epilogues)

# Each test that takes the back end under test runs again on the shim. scripts/gpu.sh runs the same
# list on a GPU.
set(device_tests "")
foreach(source ${test_sources})
  file(STRINGS ../${source} takes_device REGEX "device_open|THREAD_TEST_DEVICE")
  if(takes_device)
    string(REGEX REPLACE "(/.*)?/test_(.*)\\.c$" "_\\2" program ${source})
    tp_shim_test(shim_${program} ${program})
    string(APPEND device_tests "${program}\n")
  endif()
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/tests/device_tests.txt "${device_tests}")
