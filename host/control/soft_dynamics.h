// How the arcs of a short soft arm move over one control step, under gravity and on moving joints.
//
// Each channel's rest value r lags its target, and its shape q is bent from that by a load:
//
//   lag r' = target - r
//   q + damping q' = r + compliance x (deflection - inertia q'')
//
// The deflection and the inertia are at the robot file's stiffness. Each has a part for the arm
// itself, and a part for every kilogram of a further load at the tip.
#ifndef HOST_CONTROL_SOFT_DYNAMICS_H_
#define HOST_CONTROL_SOFT_DYNAMICS_H_

#include "host/control/shape_fit.h"

enum { TP_SHORT_CHANNELS = 3 * TP_MAX_SENSED_SEGMENTS };

// By channel.
typedef struct {
  double shape[TP_SHORT_CHANNELS], speed[TP_SHORT_CHANNELS], rest[TP_SHORT_CHANNELS];
} tp_soft_motion;

typedef struct {
  double weight[TP_SHORT_CHANNELS];  // the deflection under gravity
  double jolt[TP_SHORT_CHANNELS];    // and under the joints' change of speed, over a whole step
  double inertia[TP_SHORT_CHANNELS][TP_SHORT_CHANNELS];  // s^2
} tp_soft_terms;

// What is taken as fixed over one step.
typedef struct {
  const tp_arm *arm;
  const tp_channels *channels;
  tp_soft_terms own, per_kilogram;
} tp_soft_step;

// config: [dof], from these joints and the motion's shape
void tp_soft_config(const tp_arm *arm, const tp_channels *channels, const float *joints,
                    const double *shape, float *config);
// For a step that begins with `motion`. The joints are those of a step before, of its beginning and
// of its end.
tp_soft_step tp_soft_step_at(const tp_arm *arm, const tp_channels *channels,
                             const float *const joints[3], const tp_soft_motion *motion);
// targets: [channels]. `load` is in kg.
void tp_soft_advance(const tp_soft_step *step, const double *targets, double compliance,
                     double load, tp_soft_motion *motion);
// Takes the gradient of the motion after that step to the one before it, and writes the targets'.
void tp_soft_advance_backward(const tp_soft_step *step, double compliance, double load,
                              tp_soft_motion *dmotion, double *dtargets);

#endif
