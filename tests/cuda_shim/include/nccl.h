// The part of NCCL that kernels/cuda uses.
#ifndef TESTS_CUDA_SHIM_INCLUDE_NCCL_H_
#define TESTS_CUDA_SHIM_INCLUDE_NCCL_H_

#include <cuda_runtime.h>

enum ncclResult_t { ncclSuccess, ncclInvalidUsage };
enum ncclDataType_t { ncclFloat32 };
enum ncclRedOp_t { ncclSum };
using ncclComm_t = struct ncclComm *;

struct ncclUniqueId {
  char internal[128];
};

// The back end finds these by name, in a libnccl.so.2 that is a link to its own stand-in.
#pragma GCC visibility push(default)
extern "C" {
const char *ncclGetErrorString(ncclResult_t result);
ncclResult_t ncclGetUniqueId(ncclUniqueId *id);
ncclResult_t ncclCommInitRank(ncclComm_t *communicator, int count, ncclUniqueId id, int rank);
ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *result);
ncclResult_t ncclCommAbort(ncclComm_t communicator);
ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t communicator, cudaStream_t stream);
}
#pragma GCC visibility pop

#endif
