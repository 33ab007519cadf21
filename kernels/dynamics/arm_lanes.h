// The state of a group of arms, laid out with a *lane* for each arm: a vector lane on the CPU, and
// a thread on the GPU.
#ifndef KERNELS_DYNAMICS_ARM_LANES_H_
#define KERNELS_DYNAMICS_ARM_LANES_H_

#include "kernels/dynamics/spatial.h"

enum { TP_GROUP_ARMS = 16 };

typedef struct {
  float x[TP_GROUP_ARMS], y[TP_GROUP_ARMS], z[TP_GROUP_ARMS];
} tp_vec3_lanes;

typedef struct {
  tp_vec3_lanes linear, angular;
} tp_twist_lanes;

typedef struct {
  tp_twist_lanes velocity, acceleration;
} tp_motion_lanes;

typedef struct {
  tp_vec3_lanes x, y, z;
} tp_mat3_lanes;

typedef struct {
  tp_vec3_lanes x, y, z, origin;
} tp_frame_lanes;

typedef struct {
  tp_mat3_lanes linear, mixed, angular;
  tp_twist_lanes bias;
} tp_articulated_lanes;

// One soft link.
typedef struct {
  // Of its two hinges and its slide. These last from one control step to the next.
  tp_vec3_lanes position, speed;
  tp_vec3_lanes rest, target;  // the springs' rest position, and where it is heading

  // These are found in each physics step. Places are from the soft arm's mount.
  tp_vec3_lanes corner;    // where the hinges are
  tp_vec3_lanes first, y;  // their axes; the second is the link's own y
  tp_vec3_lanes z;         // the slide's
  tp_motion_lanes motion;  // if no soft joint were to change its speed, and with gravity's pull
  tp_twist_lanes coupling[3];
  tp_vec3_lanes free;  // with `coupling`, the three joints' tp_joint_response
} tp_link_lanes;

// A rigid joint over one control period.
typedef struct {
  float start[TP_GROUP_ARMS];
  float old_speed[TP_GROUP_ARMS], speed[TP_GROUP_ARMS];  // it changes in the first physics step
} tp_joint_lanes;

// The rest of a group.
typedef struct {
  float moves[TP_GROUP_ARMS];  // 1 for an arm that takes this step, else 0
  float stiffness[TP_GROUP_ARMS], load[TP_GROUP_ARMS];
  tp_joint_lanes joints[TP_MAX_JOINTS];
  tp_vec3_lanes mount;  // in the base frame

  // What each pass along the arm carries from link to link.
  tp_frame_lanes frame;
  tp_motion_lanes motion;
  tp_articulated_lanes beyond;
  tp_twist_lanes acceleration;
} tp_group_lanes;

TP_INLINE tp_vec3 tp_get_vec3(const tp_vec3_lanes *all, int lane) {
  return tp_vec(all->x[lane], all->y[lane], all->z[lane]);
}
TP_INLINE void tp_set_vec3(tp_vec3_lanes *all, int lane, tp_vec3 value) {
  all->x[lane] = value.x, all->y[lane] = value.y, all->z[lane] = value.z;
}

TP_INLINE tp_twist tp_get_twist(const tp_twist_lanes *all, int lane) {
  return tp_twist_of(tp_get_vec3(&all->linear, lane), tp_get_vec3(&all->angular, lane));
}
TP_INLINE void tp_set_twist(tp_twist_lanes *all, int lane, tp_twist value) {
  tp_set_vec3(&all->linear, lane, value.linear);
  tp_set_vec3(&all->angular, lane, value.angular);
}

TP_INLINE tp_link_motion tp_get_motion(const tp_motion_lanes *all, int lane) {
  const tp_link_motion value = {tp_get_twist(&all->velocity, lane),
                                tp_get_twist(&all->acceleration, lane)};
  return value;
}
TP_INLINE void tp_set_motion(tp_motion_lanes *all, int lane, tp_link_motion value) {
  tp_set_twist(&all->velocity, lane, value.velocity);
  tp_set_twist(&all->acceleration, lane, value.acceleration);
}

TP_INLINE tp_mat3 tp_get_mat3(const tp_mat3_lanes *all, int lane) {
  const tp_mat3 value = {tp_get_vec3(&all->x, lane), tp_get_vec3(&all->y, lane),
                         tp_get_vec3(&all->z, lane)};
  return value;
}
TP_INLINE void tp_set_mat3(tp_mat3_lanes *all, int lane, tp_mat3 value) {
  tp_set_vec3(&all->x, lane, value.x);
  tp_set_vec3(&all->y, lane, value.y);
  tp_set_vec3(&all->z, lane, value.z);
}

TP_INLINE tp_frame tp_get_frame(const tp_frame_lanes *all, int lane) {
  const tp_frame value = {tp_get_vec3(&all->x, lane), tp_get_vec3(&all->y, lane),
                          tp_get_vec3(&all->z, lane), tp_get_vec3(&all->origin, lane)};
  return value;
}
TP_INLINE void tp_set_frame(tp_frame_lanes *all, int lane, tp_frame value) {
  tp_set_vec3(&all->x, lane, value.x);
  tp_set_vec3(&all->y, lane, value.y);
  tp_set_vec3(&all->z, lane, value.z);
  tp_set_vec3(&all->origin, lane, value.origin);
}

TP_INLINE tp_articulated tp_get_articulated(const tp_articulated_lanes *all, int lane) {
  const tp_articulated value = {tp_get_mat3(&all->linear, lane), tp_get_mat3(&all->mixed, lane),
                                tp_get_mat3(&all->angular, lane), tp_get_twist(&all->bias, lane)};
  return value;
}
TP_INLINE void tp_set_articulated(tp_articulated_lanes *all, int lane,
                                  const tp_articulated *value) {
  tp_set_mat3(&all->linear, lane, value->linear);
  tp_set_mat3(&all->mixed, lane, value->mixed);
  tp_set_mat3(&all->angular, lane, value->angular);
  tp_set_twist(&all->bias, lane, value->bias);
}

#endif
