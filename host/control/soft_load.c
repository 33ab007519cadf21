#include "host/control/soft_load.h"

#include "host/control/shape_fit.h"

tp_arm tp_loaded_arm(const tp_arm *arm, float load) {
  tp_arm loaded = *arm;
  if (arm->attachment_count < TP_MAX_ATTACHMENTS)
    loaded.attachments[loaded.attachment_count++] = (tp_attachment){TP_ON_TIP, .mass = load};
  return loaded;
}

void tp_mass_points(const tp_arm *arm, const tp_pose *pose, tp_masses *points) {
  tp_vec3 *point = points->at;
  for (int piece = tp_rigid_pieces(arm); piece < tp_piece_count(arm); piece++) {
    for (int k = 0; k < TP_SEGMENT_MASSES; k++)
      *point++ = tp_pose_point(arm, pose, tp_place_on(piece, tp_mass_fraction(k)));
  }
  for (int piece = tp_piece_count(arm); piece < tp_body_pieces(arm); piece++) {
    if (tp_attachment_of(arm, piece)->mass > 0)
      *point++ = tp_pose_point(arm, pose, tp_place_on(piece, 0.5F));
  }
  points->count = (int)(point - points->at);
}

void tp_mass_accelerations(const tp_masses *before, const tp_masses *now, const tp_masses *after,
                           float interval, tp_masses *accelerations) {
  accelerations->count = now->count;
  for (int i = 0; i < now->count; i++) {
    const tp_vec3 change =
        tp_add(tp_sub(after->at[i], now->at[i]), tp_sub(before->at[i], now->at[i]));
    accelerations->at[i] = tp_scale(change, 1 / (interval * interval));
  }
}

static tp_vec3 force_on(float mass, const tp_masses *accelerations, int index) {
  const tp_vec3 own = accelerations ? accelerations->at[index] : tp_vec(0, 0, 0);
  return tp_scale(tp_add(own, tp_vec(0, 0, TP_GRAVITY)), -mass);
}

// The moment is about the base frame's origin.
typedef struct {
  tp_vec3 force, moment;
} wrench;

static void add_force(wrench *sum, tp_vec3 point, tp_vec3 force) {
  sum->force = tp_add(sum->force, force);
  sum->moment = tp_add(sum->moment, tp_cross(point, force));
}

static wrench load_of_tools(const tp_arm *arm, const tp_masses *points,
                            const tp_masses *accelerations) {
  wrench sum = {0};
  int index = TP_SEGMENT_MASSES * arm->segment_count;
  for (int a = 0; a < arm->attachment_count; a++) {
    if (arm->attachments[a].mass <= 0) continue;
    add_force(&sum, points->at[index], force_on(arm->attachments[a].mass, accelerations, index));
    index++;
  }
  return sum;
}

// By virtual work, a coordinate leaves its rest value by the force on it over its stiffness. That
// force comes from the segment's own masses, and from all that lies beyond it.
void tp_soft_deflection(const tp_arm *arm, const tp_pose *pose, const tp_masses *accelerations,
                        float *deflection) {
  tp_twist twists[TP_MAX_DOF];
  tp_masses points;
  tp_pose_twists(arm, pose, twists);
  tp_mass_points(arm, pose, &points);
  wrench beyond = load_of_tools(arm, &points, accelerations);
  for (int s = arm->segment_count - 1; s >= 0; s--) {
    const tp_segment *segment = &arm->segments[s];
    const int first = arm->joint_count + 3 * s;
    float forces[3];
    for (int i = 0; i < 3; i++) {
      forces[i] = tp_dot(twists[first + i].linear, beyond.force) +
                  tp_dot(twists[first + i].angular, beyond.moment);
    }
    for (int k = 0, index = TP_SEGMENT_MASSES * s; k < TP_SEGMENT_MASSES; k++, index++) {
      const tp_vec3 force =
          force_on(segment->density * segment->length / TP_SEGMENT_MASSES, accelerations, index);
      const tp_vec3 local = tp_unrotate(&pose->bases[s], force);
      tp_twist rates[3];
      tp_arc_rates(pose->soft[s], segment->length * tp_mass_fraction(k), rates);
      for (int i = 0; i < 3; i++) forces[i] += tp_dot(rates[i].linear, local);
      add_force(&beyond, points.at[index], force);
    }
    for (int i = 0; i < 3; i++) {
      deflection[3 * s + i] = tp_coordinate_locked(arm, first + i)
                                  ? 0
                                  : forces[i] / tp_channel_stiffness(arm, first + i);
    }
  }
}

void tp_rest_shape(const tp_arm *arm, const float *config, float *rest_shape) {
  const tp_pose pose = tp_pose_at(arm, config);
  tp_soft_deflection(arm, &pose, NULL, rest_shape);
  for (int i = 0; i < 3 * arm->segment_count; i++)
    rest_shape[i] = config[arm->joint_count + i] - rest_shape[i];
}

float tp_level_sag(const tp_arm *arm) {
  float mass = 0, moment = 0, lever = 0, sag = 0;  // of what lies beyond
  for (int a = 0; a < arm->attachment_count; a++) mass += arm->attachments[a].mass;
  for (int s = arm->segment_count - 1; s >= 0; s--) {
    const tp_segment *segment = &arm->segments[s];
    const float step = segment->length / TP_SEGMENT_MASSES;
    for (int k = 0; k < TP_SEGMENT_MASSES; k++) {
      const float curvature = TP_GRAVITY * (moment + mass * step / 2) / segment->bending_stiffness;
      sag += curvature * step * (lever + step / 2);
      moment += (mass + segment->density * step / 2) * step;
      mass += segment->density * step;
      lever += step;
    }
  }
  return sag;
}

// An even cantilever has 1.55 in place of 1.5, and one whose mass is all at its tip has 1.
float tp_swing_frequency(const tp_arm *arm) {
  return sqrtf(1.5F * TP_GRAVITY / tp_max(tp_level_sag(arm), 1e-6F));
}
