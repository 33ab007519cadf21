tp_layer(kernels tp_core)
target_sources(tp_kernels PRIVATE cpu/chain.c cpu/cpu.c cpu/threads.c)
# Programs look for the CUDA and MPI modules in their own folder too.
set(CMAKE_BUILD_RPATH ${CMAKE_BUILD_RPATH} $ORIGIN PARENT_SCOPE)

# Compiles cpu/simd/ for one instruction level. Its multiply-adds may fuse, but no sum is reordered.
file(GLOB level_sources CONFIGURE_DEPENDS cpu/simd/*.c)
list(FILTER level_sources EXCLUDE REGEX "/gemm_bf16\\.c$")
function(tp_cpu_level name)
  add_library(tp_cpu_${name} OBJECT ${level_sources})
  target_link_libraries(tp_cpu_${name} PRIVATE tp_dependencies)
  target_compile_definitions(tp_cpu_${name} PRIVATE TP_LEVEL_NAME=${name})
  target_compile_options(tp_cpu_${name} PRIVATE
    -ffp-contract=fast $<$<BOOL:${TP_SANITIZE}>:-O2> $<$<BOOL:${TP_WERROR}>:-Werror> ${ARGN})
  if(TP_SANITIZE AND CMAKE_C_COMPILER_ID MATCHES Clang)
    # The sanitizers' checks keep loops from vectorising, which Clang would report.
    target_compile_options(tp_cpu_${name} PRIVATE -Wno-pass-failed)
  endif()
  target_sources(tp_kernels PRIVATE $<TARGET_OBJECTS:tp_cpu_${name}>)
  set(level_objects ${level_objects} $<TARGET_OBJECTS:tp_cpu_${name}> PARENT_SCOPE)
endfunction()

# That file holds every element's code, and at GCC's usual limit even a rotation would be a call.
# The second flag is for clang-tidy, which reads these commands.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(cpu/simd/table.c PROPERTIES
    COMPILE_OPTIONS "--param=inline-unit-growth=200;-Wno-unused-command-line-argument")
endif()

# On 64-bit Arm this level is NEON, which every such processor has. GCC's usual scheduler would
# load a product's operands so early that its sums no longer fit in the registers.
tp_cpu_level(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64 AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(cpu/simd/tile.c PROPERTIES
    COMPILE_OPTIONS "-fsched-pressure;--param=sched-pressure-algorithm=1")
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  tp_cpu_level(avx2 -mavx2 -mfma)
  tp_cpu_level(avx512 -mfma -mavx512f -mavx512vl -mavx512dq -mavx512bw -mprefer-vector-width=512)
  target_compile_definitions(tp_kernels PRIVATE TP_X86_LEVELS)
  target_sources(tp_cpu_avx512 PRIVATE cpu/simd/gemm_bf16.c)
  set_source_files_properties(cpu/simd/gemm_bf16.c PROPERTIES COMPILE_OPTIONS -mavx512bf16)
endif()

set(TP_LEVEL_OBJECTS ${level_objects} PARENT_SCOPE)

add_subdirectory(cuda)
