// How far weight and inertia bend the soft arm from its springs' rest shape.
#ifndef HOST_CONTROL_SOFT_LOAD_H_
#define HOST_CONTROL_SOFT_LOAD_H_

#include "core/robot/soft_links.h"

enum {
  TP_SEGMENT_MASSES = 6,
  TP_MAX_MASSES = TP_SEGMENT_MASSES * TP_MAX_SEGMENTS + TP_MAX_ATTACHMENTS,
};

// How far along its segment a point mass lies.
static inline float tp_mass_fraction(int mass) {
  return ((float)mass + 0.5F) / TP_SEGMENT_MASSES;
}

// A vector for each point mass: those along the segments, then the tools on the tip.
typedef struct {
  int count;
  tp_vec3 at[TP_MAX_MASSES];
} tp_masses;

// With a point mass (kg) as its last tool, unless it has no room for another.
tp_arm tp_loaded_arm(const tp_arm *arm, float load);

void tp_mass_points(const tp_arm *arm, const tp_pose *pose, tp_masses *points);
// From their places at three times, `interval` seconds apart.
void tp_mass_accelerations(const tp_masses *before, const tp_masses *now, const tp_masses *after,
                           float interval, tp_masses *accelerations);

// The shape less the rest shape [segments, 3], at the robot file's stiffness. `accelerations` is
// NULL for an arm that stands still.
void tp_soft_deflection(const tp_arm *arm, const tp_pose *pose, const tp_masses *accelerations,
                        float *deflection);
// The rest shape [segments, 3] that holds `config` [dof] still under gravity.
void tp_rest_shape(const tp_arm *arm, const float *config, float *rest_shape);

// By how much the tip of the straight and level soft arm would sag, by small-deflection theory. m
float tp_level_sag(const tp_arm *arm);
// The frequency of its slowest swing. rad/s
float tp_swing_frequency(const tp_arm *arm);

#endif
