// The motion that proves a grown scene to have a solution: the body follows the tip along a curve.
#ifndef ENVS_GENERATORS_WITNESS_H_
#define ENVS_GENERATORS_WITNESS_H_

#include "envs/generators/sampling.h"

// The start, then the tip at even steps from one end of the curve to the other.
enum { TP_WITNESS_FRAMES = 22 };

// The arm moves linearly from each configuration to the next. The motion has no timing.
typedef struct tp_witness {
  float configs[TP_WITNESS_FRAMES * TP_MAX_DOF];  // [TP_WITNESS_FRAMES, dof]
} tp_witness;

static inline bool tp_family_is_grown(tp_family family) {
  return family >= TP_FAMILY_GROWN && family != TP_FAMILY_BEHIND;
}

// As tp_scene_sample, with the scene's witness. Only tests and demonstrations may read it.
// A family that is not grown has none, and is rejected.
tp_status tp_scene_witness(tp_family family, uint64_t seed, const tp_arm *arm, tp_scene *scene,
                           tp_witness *witness, tp_error *error);

enum { TP_MAX_BENDS = 3 };

typedef struct {
  float length;  // m
  float kx, ky;  // 1/m
} tp_bend;

// A straight line and then arcs, without twist.
typedef struct {
  tp_frame entry;  // the curve leaves its origin along its z axis
  float straight;  // m, before the first arc
  float length;    // m, in all
  int bend_count;
  tp_bend bends[TP_MAX_BENDS];  // the last runs on without end
  // A long arm comes to the entry along this arc, and then along the line for `run_up`.
  tp_bend lead_in;
  float run_up;  // m
  float first;   // m along the curve, at most 0, where the witness's tip joins it
} tp_curve;

// Its z axis is the tangent. `along` may lie before 0 and beyond the curve's length.
tp_frame tp_curve_frame(const tp_curve *curve, float along);

static inline tp_vec3 tp_curve_point(const tp_curve *curve, float along) {
  return tp_curve_frame(curve, along).origin;
}

// Fits the witness from the scene's start. False if the arm cannot follow the curve within its
// limits, or comes near the floor or itself, or within `room` of what the scene holds so far.
bool tp_witness_fit(const tp_sampling *d, const tp_curve *curve, float room, tp_witness *witness);

#endif
