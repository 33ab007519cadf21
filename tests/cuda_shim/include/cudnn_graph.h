// The part of cuDNN that kernels/cuda uses.
#ifndef TESTS_CUDA_SHIM_INCLUDE_CUDNN_GRAPH_H_
#define TESTS_CUDA_SHIM_INCLUDE_CUDNN_GRAPH_H_

#include <cuda_runtime.h>

#include <cstdint>

#define CUDNN_VERSION 91301

enum cudnnStatus_t { CUDNN_STATUS_SUCCESS, CUDNN_STATUS_BAD_PARAM };
enum cudnnDataType_t { CUDNN_DATA_FLOAT, CUDNN_DATA_BFLOAT16 };
enum cudnnBackendHeurMode_t { CUDNN_HEUR_MODE_A };
using cudnnHandle_t = struct cudnnContext *;
using cudnnBackendDescriptor_t = void *;

enum cudnnBackendDescriptorType_t {
  CUDNN_BACKEND_TENSOR_DESCRIPTOR,
  CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR,
  CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
  CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
  CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
  CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
  CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
};

enum cudnnBackendAttributeType_t {
  CUDNN_TYPE_BOOLEAN,
  CUDNN_TYPE_DATA_TYPE,
  CUDNN_TYPE_HEUR_MODE,
  CUDNN_TYPE_INT64,
  CUDNN_TYPE_HANDLE,
  CUDNN_TYPE_VOID_PTR,
  CUDNN_TYPE_BACKEND_DESCRIPTOR,
};

enum cudnnBackendAttributeName_t {
  CUDNN_ATTR_TENSOR_UNIQUE_ID,
  CUDNN_ATTR_TENSOR_DATA_TYPE,
  CUDNN_ATTR_TENSOR_DIMENSIONS,
  CUDNN_ATTR_TENSOR_STRIDES,
  CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT,
  CUDNN_ATTR_TENSOR_IS_BY_VALUE,
  CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC,
  CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC,
  CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC,
  CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC,
  CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC,
  CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC,
  CUDNN_ATTR_OPERATIONGRAPH_HANDLE,
  CUDNN_ATTR_OPERATIONGRAPH_OPS,
  CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH,
  CUDNN_ATTR_ENGINEHEUR_MODE,
  CUDNN_ATTR_ENGINEHEUR_RESULTS,
  CUDNN_ATTR_EXECUTION_PLAN_HANDLE,
  CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
  CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
  CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS,
  CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS,
  CUDNN_ATTR_VARIANT_PACK_WORKSPACE,
};

// The back end finds these by name, in a libcudnn.so.9 that is a link to its own stand-in.
#pragma GCC visibility push(default)
extern "C" {
cudnnStatus_t cudnnCreate(cudnnHandle_t *handle);
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle);
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream);
cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, void **descriptor);
cudnnStatus_t cudnnBackendDestroyDescriptor(void *descriptor);
cudnnStatus_t cudnnBackendSetAttribute(void *descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *values);
cudnnStatus_t cudnnBackendGetAttribute(void *descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t most,
                                       int64_t *count, void *values);
cudnnStatus_t cudnnBackendFinalize(void *descriptor);
cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, void *plan, void *pack);
}
#pragma GCC visibility pop

#endif
