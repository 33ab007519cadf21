#include "train/tracking/course.h"

#include <string.h>

#include "host/control/soft_load.h"
#include "host/control/tracker.h"
#include "infer/planning/retime.h"

// Most motions start near home and bend the soft arm gently. These shares of them do otherwise.
static const float kFarShare = 0.15F, kBoldShare = 0.2F, kLiftedShare = 0.06F, kPausingShare = 0.6F;
// How far each joint strays, as a share of its range or of a whole turn if that is less.
static const float kNearStart = 0.04F, kFarStart = 0.3F, kMove = 0.1F;
// How far each soft value does, as a share of its limit.
static const float kGentleStart = 0.3F, kGentleMove = 0.25F, kGentleStrain = 0.7F, kBold = 0.8F;
static const float kShortestMove = 1.5F, kLongestMove = 4, kLongestPause = 1;  // s
static const float kUsualSag = 1.4F;  // of rough dynamics, with the load, over the robot file's

static bool happens(tp_random *random, float share) {
  return tp_random_uniform(random, 0, 1) < share;
}

static void stray_joints(const tp_arm *arm, const float *from, float share, tp_random *random,
                         float *config) {
  for (int j = 0; j < arm->joint_count; j++) {
    const float reach = share * tp_min(arm->upper[j] - arm->lower[j], 2 * TP_PI);
    config[j] = from[j] + tp_random_uniform(random, -reach, reach);
  }
}

static void draw_shape(const tp_arm *arm, float bend, float strain, tp_random *random,
                       float *config) {
  for (int at = arm->joint_count; at < arm->dof; at++) {
    const float share = (at - arm->joint_count) % 3 == 2 ? strain : bend;
    config[at] = share * tp_random_uniform(random, arm->lower[at], arm->upper[at]);
  }
  tp_clamp_config(arm, config);
}

static void draw_start(const tp_arm *arm, tp_random *random, tp_course *course, float *start) {
  const bool bold = happens(random, kBoldShare / 2), lifted = happens(random, kLiftedShare);
  stray_joints(arm, arm->home, happens(random, kFarShare) ? kFarStart : kNearStart, random, start);
  draw_shape(arm, bold ? kBold : kGentleStart, bold ? kBold : 0, random, start);
  float sag[3 * TP_MAX_SEGMENTS];
  const tp_pose pose = tp_pose_at(arm, start);
  tp_soft_deflection(arm, &pose, NULL, sag);
  float *sagged = lifted ? course->lead_offset : start;
  for (int at = arm->joint_count; at < arm->dof; at++)
    sagged[at] += kUsualSag * sag[at - arm->joint_count];
  tp_clamp_config(arm, start);
}

static tp_status add_move(const tp_arm *arm, const float *from, const float *to, float seconds,
                          tp_plan *plan, tp_error *error) {
  tp_plan move = {0};
  tp_status status = tp_time_move(arm, from, to, 2 + tp_steps_in(arm, seconds), &move, error);
  if (status == TP_OK) status = tp_plan_append(plan, &move, arm->dof, error);
  tp_plan_free(&move);
  return status;
}

tp_status tp_course_draw(const tp_arm *arm, int steps, tp_random *random, tp_course *course,
                         tp_error *error) {
  float start[TP_MAX_DOF] = {0}, from[TP_MAX_DOF], to[TP_MAX_DOF] = {0};
  tp_plan_free(&course->plan);
  *course = (tp_course){.lead_frames = tp_lead_steps(arm)};
  draw_start(arm, random, course, start);
  memcpy(from, start, sizeof from);
  while (course->plan.frame_count <= steps) {
    const bool bold = happens(random, kBoldShare);
    stray_joints(arm, start, kMove, random, to);
    draw_shape(arm, bold ? kBold : kGentleMove, bold ? kBold : kGentleStrain, random, to);
    TP_TRY(add_move(arm, from, to, tp_random_uniform(random, kShortestMove, kLongestMove),
                    &course->plan, error));
    if (happens(random, kPausingShare))
      TP_TRY(
          add_move(arm, to, to, tp_random_uniform(random, 0, kLongestPause), &course->plan, error));
    memcpy(from, to, sizeof from);
  }
  return TP_OK;
}
