#include "host/control/touch.h"

#include <string.h>

enum { BASELINE = 3, SUDDEN = 4 };     // samples: that are averaged, and in which a knock comes
static const float kHeldShare = 0.5F;  // of the planned travel
static const float kKnock = 3;         // times the least
static const float kNoiseDeviations = 6, kNoiseMemory = 40;  // the second in samples
// For a late tip sensor, whose filter knows how sure it is: deviations back, and in any direction.
static const float kHeldSurprise = 5.5F, kKnockSurprise = 8;
// A tip errs more on a longer arm and at a higher speed. m, and two shares of the soft arm's length
static const float kLeastTouch = 0.004F, kStillTouch = 0.007F, kFastTouch = 0.015F;
// Hysteresis holds a tip back too, by up to this share of what bending has moved it in so many
// samples.
static const float kHysteresis = 0.15F, kBendingMemory = 8;
static const float kTipFirst = 0.1F;  // m of lead, for each metre along the arm

float tp_usual_touch(const tp_arm *arm, float speed) {
  return tp_max(kLeastTouch, tp_soft_length(arm) * (kStillTouch + kFastTouch * speed));
}

static void add_sample(tp_touch_sense *sense, tp_vec3 planned, tp_vec3 bent, tp_vec3 stray) {
  sense->bending =
      sense->count ? (1 - 1 / kBendingMemory) * sense->bending + tp_distance(bent, sense->bent) : 0;
  sense->bent = bent;
  memmove(sense->planned + 1, sense->planned, sizeof planned * (TP_TOUCH_SAMPLES - 1));
  memmove(sense->strays + 1, sense->strays, sizeof stray * (TP_TOUCH_SAMPLES - 1));
  sense->planned[0] = planned;
  sense->strays[0] = stray;
  sense->count += sense->count < TP_TOUCH_SAMPLES;
}

// The way in which the tip has been pushed, or zero.
static tp_vec3 push_by_strays(tp_touch_sense *sense, float excused) {
  const tp_vec3 stray = sense->strays[0];
  const float least = tp_max(sense->least, kNoiseDeviations * sqrtf(sense->variance)) +
                      kHysteresis * sense->bending + excused;
  for (int age = 1; age < sense->count; age++) {
    tp_vec3 before = {0};
    for (int k = 0; k < BASELINE && age + k < sense->count; k++)
      before = tp_lerp(before, sense->strays[age + k], 1 / (float)(k + 1));
    const tp_vec3 change = tp_sub(stray, before);
    const tp_vec3 back = tp_sub(sense->planned[age], sense->planned[0]);
    const float held = tp_min(tp_dot(change, tp_unit(back)), tp_dot(stray, tp_unit(back)));
    if (tp_norm(back) > least / 2 && held > tp_max(least, kHeldShare * tp_norm(back)))
      return tp_unit(back);
    if (age <= SUDDEN && tp_min(tp_norm(change), tp_norm(stray)) > kKnock * least)
      return tp_unit(change);
  }
  const tp_vec3 step = sense->count > 1 ? tp_sub(stray, sense->strays[1]) : (tp_vec3){0};
  sense->variance += (tp_dot(step, step) / 6 - sense->variance) / kNoiseMemory;
  return (tp_vec3){0};
}

static tp_vec3 push_by_surprise(const tp_touch_sense *sense, const tp_tip_observer *observer) {
  const tp_vec3 back = tp_sub(sense->planned[sense->count > 2 ? 2 : 0], sense->planned[0]);
  const tp_vec3 aside = tp_unit(tp_tip_observer_miss(observer));
  if (tp_tip_observer_surprise(observer, tp_unit(back)) > kHeldSurprise) return tp_unit(back);
  return tp_tip_observer_surprise(observer, aside) > kKnockSurprise ? aside : (tp_vec3){0};
}

// One pose cannot say where the arm was touched. It is taken to be where it leads against the push.
static tp_vec3 touched_place(const tp_arm *arm, const tp_state *state, tp_vec3 normal) {
  tp_vec3 place = {0};
  float most = -INFINITY;
  for (int k = tp_backbone_count(arm) - 1; tp_soft_share(arm, k) > 0; k--) {
    const float radius = tp_piece_radius(arm, tp_backbone_place(arm, k).piece);
    const tp_vec3 skin = tp_along(state->backbone[k], normal, -radius);
    const float lead =
        kTipFirst * tp_soft_share(arm, k) * tp_soft_length(arm) - tp_dot(skin, normal);
    if (lead > most) most = lead, place = skin;
  }
  return place;
}

// From where the plan's soft shape would put the tip, at the sensed joints.
static tp_vec3 stray_of(const tp_touch_request *request, const tp_state *state) {
  const tp_arm *arm = request->tracker->arm;
  float config[TP_MAX_DOF] = {0};
  tp_plan_at(request->plan, arm->dof, request->frame, config);
  memcpy(config, state->joints, (size_t)arm->joint_count * sizeof *config);
  return tp_sub(tp_backbone_tip(arm, state->backbone), tp_tip_at(arm, config));
}

bool tp_comes_free(tp_touch_sense *sense, const tp_touch_request *request, const tp_state *state) {
  const float stray = tp_norm(stray_of(request, state));
  sense->closest = tp_min(sense->closest, stray);
  return stray <= sense->closest + kKnock * sense->least;
}

bool tp_feel_touch(tp_touch_sense *sense, const tp_touch_request *request, const tp_state *state,
                   tp_touch *touch) {
  const tp_arm *arm = request->tracker->arm;
  const tp_tip_observer *observer = request->tracker->tip_observer;
  const tp_vec3 present = tp_backbone_tip(arm, state->backbone);
  float config[TP_MAX_DOF] = {0};
  tp_plan_at(request->plan, arm->dof, request->frame, config);
  const tp_pose pose = tp_pose_at(arm, config);
  const tp_vec3 planned = tp_pose_tip(arm, &pose);
  add_sample(sense, planned, tp_untransform(&pose.bases[0], planned), stray_of(request, state));
  const tp_vec3 normal =
      observer ? push_by_surprise(sense, observer) : push_by_strays(sense, request->excused);
  if (tp_norm(normal) == 0) return false;
  // A filter's estimate of the present has gone on into the thing.
  const tp_vec3 sensed = observer ? tp_tip_observer_reading(observer).origin : present;
  sense->closest = INFINITY;
  touch->normal = normal;
  touch->place = tp_add(touched_place(arm, state, normal), tp_sub(sensed, present));
  return true;
}

void tp_touch_mark(const tp_arm *arm, const tp_touch *touch, tp_triangle mark[TP_TOUCH_TRIANGLES]) {
  const tp_frame surface = tp_frame_across(touch->place, touch->normal);
  const float half = 2 * tp_tip_radius(arm);
  for (int i = 0; i < TP_TOUCH_TRIANGLES; i++) {
    const float side = i ? half : -half;
    mark[i] = (tp_triangle){{tp_transform(&surface, tp_vec(-side, -side, 0)),
                             tp_transform(&surface, tp_vec(side, -side, 0)),
                             tp_transform(&surface, tp_vec(side, side, 0))}};
  }
}
