// Queries of a point cloud: element operations (see ops.h).
#ifndef KERNELS_CLOUD_OPS_H_
#define KERNELS_CLOUD_OPS_H_

#define TP_CLOUD_OPS(X)

#endif
