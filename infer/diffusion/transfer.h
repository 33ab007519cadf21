// A network knows only its own robot's backbones. This is how it serves another robot.
#ifndef INFER_DIFFUSION_TRANSFER_H_
#define INFER_DIFFUSION_TRANSFER_H_

#include "core/robot/kinematics.h"

typedef enum {
  TP_TRANSFER_NONE,    // the two have one shape
  TP_TRANSFER_SCALED,  // the network's robot is grown to the other's reach
  // Both are long arms, which take the same track whatever their lengths. The network's keeps its
  // size, and its base is moved to make up the difference.
  TP_TRANSFER_MOVED,
} tp_transfer_kind;

typedef struct {
  tp_transfer_kind kind;
  const tp_arm *arm, *own;  // the one to be served, and the network's
  float scale;              // of the scene, to the size that the network knows
  float stretch;            // see tp_fit_args
} tp_transfer;

// The arms must outlive it.
tp_transfer tp_transfer_between(const tp_arm *own, const tp_arm *arm);

// The start that the network is shown: its own robot, with the tip where that of `config` is.
// backbone: [TP_BACKBONE_POINTS]
void tp_transfer_start(const tp_transfer *transfer, const float *config, tp_vec3 goal,
                       tp_vec3 *backbone);

// For TP_TRANSFER_MOVED. Lays the arm's soft part along each backbone of a sample from `start`.
// backbones: [TP_PATH_WAYPOINTS, TP_BACKBONE_POINTS]
void tp_transfer_sample(const tp_transfer *transfer, const float *start, tp_vec3 *backbones);

#endif
