// One control step of many arms: a team operation (see ops.h), whose element is a group of arms.
//
// The model is that of the MuJoCo simulator, with three things left out. The rigid joints follow
// their servos' course exactly. Only the soft links touch anything, and only one wall. The tip
// carries no tool.
#ifndef KERNELS_DYNAMICS_MOVE_ARMS_H_
#define KERNELS_DYNAMICS_MOVE_ARMS_H_

#include <string.h>

#include "core/robot/actuators.h"
#include "kernels/dynamics/wall_contact.h"
#include "kernels/team.h"

#define TP_DYNAMICS_TEAM_OPS(X) X(move_arms, 1)

// What holds for an episode.
typedef struct {
  float stiffness, load;  // a factor on the springs, and kg at the tip
  float gains[3 * TP_MAX_SEGMENTS], backlash[3 * TP_MAX_SEGMENTS];  // see tp_command_segment
  tp_placed_wall wall;
} tp_arm_conditions;

typedef struct {
  tp_joint_course joints[TP_MAX_JOINTS];
  tp_segment_drive segments[TP_MAX_SEGMENTS];
} tp_arm_drives;

typedef struct {
  float joints[TP_MAX_JOINTS];
  int touched;  // the wall, in this episode
} tp_arm_outcome;

// `arms` is TP_GROUP_ARMS times `count`. An arm's results do not depend on the others.
typedef struct {
  int count;
  bool settles;  // the arms begin an episode, and come to rest under their commands
  const tp_arm *arm;
  const tp_arm_conditions *conditions;  // [arms]
  // [arms, 1 + dof]: 1 and then its command for an arm that moves, and 0 for one that does not
  const float *orders;
  tp_arm_drives *drives;     // [arms]
  tp_group_lanes *groups;    // [count]
  tp_link_lanes *links;      // [count, soft links]
  tp_arm_outcome *outcomes;  // [arms]
  tp_frame *frames;          // [arms, soft links], in the base frame
} tp_move_arms_args;

// One element's share of those.
typedef struct {
  const tp_move_arms_args *args;
  int first_arm, link_count;
  tp_group_lanes *group;
  tp_link_lanes *links;
  tp_team team;
} tp_arm_group;

#define TP_EACH_ARM(lane, own) TP_INDEPENDENT_LANES TP_EACH(lane, TP_GROUP_ARMS, (own)->team)

TP_INLINE const float *tp_order_of(const tp_arm_group *own, int lane) {
  return own->args->orders + (ptrdiff_t)(own->first_arm + lane) * (1 + own->args->arm->dof);
}

TP_INLINE void tp_command_joints(const tp_arm_group *own, int lane, const float *command) {
  const tp_arm *arm = own->args->arm;
  for (int j = 0; j < arm->joint_count; j++) {
    tp_joint_course *course = &own->args->drives[own->first_arm + lane].joints[j];
    if (own->args->settles) {
      const tp_joint_course standing = {command[j], command[j], 0, 0};
      *course = standing;
    } else {
      tp_command_joint(arm, j, course, command[j]);
    }
    tp_joint_lanes *joint = &own->group->joints[j];
    joint->start[lane] = (float)course->position;
    joint->old_speed[lane] = (float)course->velocity;
    joint->speed[lane] = (float)course->next_velocity;
    course->velocity = course->next_velocity;
    course->position += course->velocity * arm->period;
    own->args->outcomes[own->first_arm + lane].joints[j] = (float)course->position;
  }
}

// Laying the links along the rest shape is slow, so it is done for the period's end alone. Each
// spring then lags towards the target that gets it there in time.
TP_INLINE void tp_command_links(const tp_arm_group *own, int lane, const float *command) {
  const tp_move_arms_args *args = own->args;
  const tp_arm_conditions *conditions = &args->conditions[own->first_arm + lane];
  tp_link_walk walk = {tp_frame_identity(), tp_frame_identity()};
  tp_link_lanes *link = own->links;
  for (int s = 0, at = 0; s < args->arm->segment_count; s++, at += 3) {
    const tp_segment *segment = &args->arm->segments[s];
    tp_segment_drive *drive = &args->drives[own->first_arm + lane].segments[s];
    const float left = args->settles ? 0 : tp_lag_left(segment, (float)args->arm->period);
    float backlash[3];
    for (int i = 0; i < 3; i++) backlash[i] = args->settles ? 0 : conditions->backlash[at + i];
    tp_command_segment(segment, &command[at], backlash, drive, &conditions->gains[at]);
    tp_lag_segment(left, drive);
    const tp_frame arc = tp_link_arc(segment, drive->rest);
    for (int i = 0; i < TP_SEGMENT_LINKS; i++, link++) {
      const tp_vec3 end = tp_lay_link(&walk, segment, &arc);
      if (args->settles) {
        tp_set_vec3(&link->rest, lane, end);
        tp_set_vec3(&link->position, lane, end);
        tp_set_vec3(&link->speed, lane, tp_vec(0, 0, 0));
      }
      tp_set_vec3(&link->target, lane,
                  tp_lerp(tp_get_vec3(&link->rest, lane), end, 1 / (1 - left)));
    }
  }
}

TP_INLINE void tp_take_order(const tp_arm_group *own, int lane) {
  const float *order = tp_order_of(own, lane);
  const int number = own->first_arm + lane;
  own->group->moves[lane] = order[0];
  if (order[0] == 0) return;
  if (own->args->settles) {
    own->group->stiffness[lane] = own->args->conditions[number].stiffness;
    own->group->load[lane] = own->args->conditions[number].load;
    own->args->outcomes[number].touched = 0;
    memset(&own->args->drives[number], 0, sizeof(tp_arm_drives));
  }
  tp_command_joints(own, lane, order + 1);
  tp_command_links(own, lane, order + 1 + own->args->arm->joint_count);
}

// From the base to the tip.
TP_INLINE void tp_place_group(const tp_arm_group *own, const tp_physics_step *step) {
  const tp_arm *arm = own->args->arm;
  tp_group_lanes *group = own->group;
  TP_EACH_ARM(lane, own) tp_place_base(group, lane);
  for (int j = 0; j < arm->joint_count; j++) {
    const tp_joint joint = arm->joints[j];
    TP_EACH_ARM(lane, own) tp_place_rigid_link(group, lane, &joint, &group->joints[j], step);
  }
  const tp_frame mount = arm->mount;
  TP_EACH_ARM(lane, own) tp_place_mount(group, lane, &mount);
  for (int i = 0; i < own->link_count; i++) {
    const float length = tp_link_length(&arm->segments[i / TP_SEGMENT_LINKS]);
    TP_EACH_ARM(lane, own) tp_place_soft_link(group, lane, &own->links[i], length);
  }
}

TP_INLINE void tp_meet_walls(const tp_arm_group *own, const tp_link_lanes *link,
                             const tp_soft_link *rod, float seconds) {
  TP_EACH(lane, TP_GROUP_ARMS, own->team) {
    const tp_placed_wall *wall = &own->args->conditions[own->first_arm + lane].wall;
    if (own->group->moves[lane] > 0 && wall->shape.thickness > 0 &&
        tp_meet_wall(own->group, lane, link, rod, wall, seconds))
      own->args->outcomes[own->first_arm + lane].touched = 1;
  }
}

// From the tip back to the mount, and out again.
TP_INLINE void tp_advance_group(const tp_arm_group *own, const tp_physics_step *step) {
  const tp_arm *arm = own->args->arm;
  tp_group_lanes *group = own->group;
  TP_EACH_ARM(lane, own) tp_hang_load(group, lane);
  for (int i = own->link_count - 1; i >= 0; i--) {
    const tp_soft_link rod = tp_soft_link_at(arm, i);
    const float followed = 1 - tp_lag_left(&arm->segments[i / TP_SEGMENT_LINKS], step->seconds);
    if (!own->args->settles) tp_meet_walls(own, &own->links[i], &rod, step->seconds);
    TP_EACH_ARM(lane, own) tp_articulate_link(group, lane, &own->links[i], &rod, step, followed);
  }
  for (int i = 0; i < own->link_count; i++) {
    TP_EACH_ARM(lane, own) tp_advance_link(group, lane, &own->links[i], step->seconds);
  }
}

TP_INLINE void tp_write_frames(const tp_arm_group *own, int lane) {
  tp_frame *frames = own->args->frames + (ptrdiff_t)(own->first_arm + lane) * own->link_count;
  for (int i = 0; i < own->link_count; i++) {
    const tp_link_lanes *link = &own->links[i];
    const tp_vec3 y = tp_get_vec3(&link->y, lane), z = tp_get_vec3(&link->z, lane);
    const tp_frame frame = {
        tp_cross(y, z), y, z,
        tp_add(tp_get_vec3(&own->group->mount, lane), tp_link_point(link, lane, 0))};
    frames[i] = frame;
  }
}

// A loop over lanes vectorises only if it calls nothing.
#if defined(__GNUC__) && !defined(__CUDACC__)
__attribute__((flatten))
#endif
TP_INLINE void
tp_move_arms_element(const tp_move_arms_args *args, int index, tp_team team) {
  enum { SETTLING_STEPS = 10 };  // long and implicit, since only where they end matters
  const int link_count = args->arm->segment_count * TP_SEGMENT_LINKS;
  const tp_arm_group own = {args,
                            index * TP_GROUP_ARMS,
                            link_count,
                            &args->groups[index],
                            &args->links[(ptrdiff_t)index * link_count],
                            team};
  float moving = 0;
  TP_EACH(lane, TP_GROUP_ARMS, team) {
    tp_take_order(&own, lane);
    moving += own.group->moves[lane];
  }
  if (moving == 0) return;
  const int steps = args->settles ? SETTLING_STEPS : tp_physics_steps(args->arm);
  const float seconds = (float)((args->settles ? TP_SAGGING_TIME : args->arm->period) / steps);
  for (int done = 0; done <= steps; done++) {
    const tp_physics_step step = {seconds, (float)done * seconds, done == 0 ? 1.0F : 0.0F,
                                  args->settles ? seconds : (float)TP_PHYSICS_PERIOD,
                                  args->settles ? seconds : 0};
    tp_place_group(&own, &step);
    if (done < steps) tp_advance_group(&own, &step);
  }
  TP_EACH(lane, TP_GROUP_ARMS, team) {
    if (own.group->moves[lane] > 0) tp_write_frames(&own, lane);
  }
}

#endif
