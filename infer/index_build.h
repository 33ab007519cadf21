// Making the index of kernels/index.h.
#ifndef INFER_INDEX_BUILD_H_
#define INFER_INDEX_BUILD_H_

#include "kernels/backend.h"
#include "kernels/index.h"

// The points are finite, and are copied into `host`, a pool with no back end. When memory runs out
// the pool has failed and the index is empty.
tp_index tp_index_build(const tp_vec3 *points, int count, tp_pool *host);
// A copy of a host's index in the pool's back end.
tp_index tp_index_upload(const tp_index *index, tp_pool *pool);

#endif
