// A cuDNN that knows one operation, and computes it from the sizes and strides that it was told.
#include <cudnn_graph.h>

#include <array>
#include <cmath>
#include <map>
#include <vector>

#include "tests/cuda_shim/instructions.h"
#include "tests/cuda_shim/shim.h"

using namespace shim;

struct cudnnContext {
  cudaStream_t stream;
};

namespace {

struct Descriptor {
  cudnnBackendDescriptorType_t type;
  std::map<cudnnBackendAttributeName_t, std::vector<int64_t>> attributes;
  const Descriptor *operation;  // that it rests on

  const Descriptor *linked(cudnnBackendAttributeName_t name) const {
    const Descriptor *other = nullptr;
    if (attributes.count(name)) memcpy(&other, attributes.at(name).data(), sizeof(int64_t));
    return other;
  }
};

struct Tensor {
  void *values;
  std::vector<int64_t> sizes, strides;

  template <class Value>
  Value &at(const std::array<int64_t, 3> &row, int64_t column) const {
    return static_cast<Value *>(values)[row[0] * strides[0] + row[1] * strides[1] +
                                        row[2] * strides[2] + column * strides[3]];
  }
  float widened(const std::array<int64_t, 3> &row, int64_t column) const {
    const uint32_t bits = static_cast<uint32_t>(at<uint16_t>(row, column)) << 16U;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }
};

struct Attention {
  Tensor q, k, v, y, log_sum;
  float scale;

  void attend(const std::array<int64_t, 3> &query) const {
    std::vector<double> y_row(y.sizes[3]);
    double total = 0;
    for (std::array<int64_t, 3> key = {query[0], query[1], 0}; key[2] < k.sizes[2]; key[2]++) {
      double score = 0;
      for (int i = 0; i < q.sizes[3]; i++) score += q.widened(query, i) * k.widened(key, i);
      const double weight = exp(score * scale);
      total += weight;
      for (int i = 0; i < y.sizes[3]; i++) y_row[i] += weight * v.widened(key, i);
    }
    for (int i = 0; i < y.sizes[3]; i++)
      y.at<uint16_t>(query, i) = round_pair(static_cast<float>(y_row[i] / total), 0);
    if (log_sum.values) log_sum.at<float>(query, 0) = static_cast<float>(log(total));
  }
};

Tensor tensor_in(const Descriptor &pack, const Descriptor *described) {
  Tensor tensor = {};
  const std::vector<int64_t> &ids = pack.attributes.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  for (size_t i = 0; described && i < ids.size(); i++) {
    if (ids[i] != described->attributes.at(CUDNN_ATTR_TENSOR_UNIQUE_ID)[0]) continue;
    memcpy(&tensor.values, &pack.attributes.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)[i],
           sizeof tensor.values);
    tensor.sizes = described->attributes.at(CUDNN_ATTR_TENSOR_DIMENSIONS);
    tensor.strides = described->attributes.at(CUDNN_ATTR_TENSOR_STRIDES);
  }
  return tensor;
}

}  // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  *handle = new cudnnContext();
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, void **descriptor) {
  *descriptor = new Descriptor{type, {}, nullptr};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(void *descriptor) {
  delete static_cast<Descriptor *>(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

// Only values of eight bytes are read again.
cudnnStatus_t cudnnBackendSetAttribute(void *descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *values) {
  auto *own = static_cast<Descriptor *>(descriptor);
  if (type < CUDNN_TYPE_INT64) return CUDNN_STATUS_SUCCESS;
  own->attributes[name].resize(count);
  memcpy(own->attributes[name].data(), values, count * sizeof(int64_t));
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) own->operation = own->linked(name)->operation;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(void *descriptor) {
  auto *own = static_cast<Descriptor *>(descriptor);
  if (own->type == CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR) own->operation = own;
  const bool stands_alone = own->type == CUDNN_BACKEND_TENSOR_DESCRIPTOR ||
                            own->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR;
  return stands_alone || own->operation ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnBackendGetAttribute(void *descriptor, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t /*type*/, int64_t /*most*/,
                                       int64_t *count, void *values) {
  if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
    *static_cast<int64_t *>(values) = 0;
  } else {
    static_cast<Descriptor *>(*static_cast<void **>(values))->operation =
        static_cast<Descriptor *>(descriptor)->operation;
    *count = simulates("no_cudnn_engine") ? 0 : 1;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, void *plan, void *pack) {
  const auto tensor = [&](cudnnBackendAttributeName_t name) {
    return tensor_in(*static_cast<Descriptor *>(pack),
                     static_cast<Descriptor *>(plan)->operation->linked(name));
  };
  const auto *scale = static_cast<float *>(tensor(CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC).values);
  if (!scale) return CUDNN_STATUS_BAD_PARAM;
  const Attention job = {
      tensor(CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC),     tensor(CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC),
      tensor(CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC),     tensor(CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC),
      tensor(CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC), *scale};
  const auto held = lock();
  enqueue(handle->stream, [job]() -> const char * {
    expose_all();
    const std::vector<int64_t> &sizes = job.q.sizes;
    for (int64_t i = 0; i < sizes[0] * sizes[1] * sizes[2]; i++)
      job.attend({i / sizes[2] / sizes[1], i / sizes[2] % sizes[1], i % sizes[2]});
    return nullptr;
  });
  return CUDNN_STATUS_SUCCESS;
}
