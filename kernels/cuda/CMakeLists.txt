option(TP_CUDA "Build the CUDA back end where nvcc is found" ON)
# A bare number gives machine code and PTX, from which the driver serves newer GPUs.
set(TP_CUDA_ARCHITECTURES "80;90" CACHE STRING "The GPUs to build for")
# Always there, so that a script can ask for it.
add_custom_target(cuda_if_found)
if(NOT TP_CUDA OR TP_SANITIZE)
  return()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No working nvcc: building without the CUDA back end")
  return()
endif()
find_package(CUDAToolkit 11.8 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::cublasLt)
  message(STATUS "No CUDA 11.8 or later with cuBLASLt: building without the CUDA back end")
  return()
endif()
set(CMAKE_CUDA_ARCHITECTURES ${TP_CUDA_ARCHITECTURES})
enable_language(CUDA)

# The runtime is linked statically, and finds the driver by itself.
file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(threadplan_cuda MODULE ${sources} ${PROJECT_SOURCE_DIR}/core/util/status.c)
target_link_libraries(threadplan_cuda PRIVATE ${CMAKE_DL_LIBS})
if(SKBUILD)
  target_sources(threadplan_cuda PRIVATE cublas_loader.cpp)
  set_source_files_properties(cublas_loader.cpp PROPERTIES LANGUAGE CUDA
    COMPILE_DEFINITIONS TP_CUBLASLT_LIBRARY="libcublasLt.so.${CUDAToolkit_VERSION_MAJOR}")
  target_link_options(threadplan_cuda PRIVATE LINKER:--no-undefined)
else()
  target_link_libraries(threadplan_cuda PRIVATE CUDA::cublasLt)
endif()
add_dependencies(cuda_if_found threadplan_cuda)
list(JOIN TP_CUDA_ARCHITECTURES " " architectures)
target_compile_definitions(threadplan_cuda PRIVATE TP_CUDA_ARCHITECTURES="${architectures}")
target_compile_options(threadplan_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;$<$<BOOL:${TP_WERROR}>:-Werror=all-warnings>>")
# The networks flush denormals, as on the CPU, and their divisions may be two places out.
set_source_files_properties(attention.cu chain.cu gradients.cu linear.cu rows.cu PROPERTIES
  COMPILE_OPTIONS "-ftz=true;-prec-div=false;-prec-sqrt=false")
set_target_properties(threadplan_cuda PROPERTIES
  CUDA_STANDARD 17
  BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR}
  C_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
