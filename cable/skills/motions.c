#include "cable/skills/motions.h"

static const float kClearance = 0.004F;     // m, from open fingers to a clip
static const float kStandOff = 0.008F;      // of the head from the mouth, before a push
static const float kLastPush = 0.007F;      // of the pinch from the mouth, after one
static const float kProbe = 0.002F;         // between the poses that are tested
static const float kSkew = 25 * TP_DEGREE;  // across the cable, at which the fingers still seat it

static bool is_clear(const tp_board *sensed, tp_grip grip) {
  const tp_frame hand = tp_grip_frame(grip);
  return tp_hand_clearance(&hand, 0, sensed->clips) >= kClearance &&
         tp_hand_clearance(&hand, 1, sensed->clips) >= kClearance;
}

static float within_wrist(float yaw) {
  return tp_clamp(tp_turn_between(0, yaw), -TP_WRIST_RANGE, TP_WRIST_RANGE);
}

// Begins the pinch at the place nearest to `*distance` behind the head, from `least` to `most`, at
// which the fingers can take the cable. False if there is none.
static bool grasp(const tp_board *sensed, float least, float most, float *distance,
                  tp_pinch *pinch) {
  *pinch = (tp_pinch){.clips = {sensed->clips[0], sensed->clips[1], sensed->clips[2]}};
  for (int probe = 0; (float)probe * kProbe < 2 * (most - least); probe++) {
    const float tried = *distance + kProbe * (float)(probe % 2 ? probe + 1 : -probe) / 2;
    const float yaw = tp_yaw_of(tp_sub(tp_point_along(sensed, tried - TP_SHORT_LINK / 2),
                                       tp_point_along(sensed, tried + TP_SHORT_LINK / 2)));
    tp_grip grip = {tp_point_along(sensed, tried), within_wrist(yaw), 0};
    grip.at.z = tp_max(grip.at.z, TP_PINCH_HEIGHT);
    if (tried < least || tried > most || fabsf(yaw - grip.yaw) > kSkew || !is_clear(sensed, grip))
      continue;
    pinch->waypoints[pinch->count++] = grip;
    *distance = tried;
    return true;
  }
  return false;
}

// Towards a pose in the clip's frame, as far as the way is clear. False if that is not all of it.
static bool carry_to(const tp_board *sensed, int clip, tp_grip local, tp_pinch *pinch) {
  const tp_frame frame = tp_clip_frame(&sensed->clips[clip]);
  const tp_grip from = pinch->waypoints[pinch->count - 1];
  const tp_grip to = {tp_transform(&frame, local.at),
                      within_wrist(sensed->clips[clip].yaw + local.yaw), local.pitch};
  const int probes =
      (int)((tp_distance(from.at, to.at) + 0.012F * fabsf(to.yaw - from.yaw)) / kProbe) + 1;
  int clear = 0;
  while (clear < probes &&
         is_clear(sensed, tp_grip_between(from, to, (float)(clear + 1) / (float)probes)))
    clear++;
  if (clear > 0)
    pinch->waypoints[pinch->count++] = tp_grip_between(from, to, (float)clear / (float)probes);
  return clear == probes;
}

static tp_grip last_in(const tp_clip *clip, const tp_pinch *pinch) {
  const tp_frame frame = tp_clip_frame(clip);
  const tp_grip grip = pinch->waypoints[pinch->count - 1];
  return (tp_grip){tp_untransform(&frame, grip.at), grip.yaw - clip->yaw, grip.pitch};
}

static float between(float action, float low, float high) {
  return low + (high - low) * (tp_clamp(action, -1, 1) + 1) / 2;
}

// How much of the cable lies past the clip before this one. A pinch behind that could not steer it.
static float free_length(const tp_board *sensed, int clip) {
  float past = 0;
  return clip > 0 && tp_is_engaged(sensed, clip - 1, &past) ? past : INFINITY;
}

// The front is the head, or once that is inside, the place where the cable enters. The aim is right
// if the cable ahead of the pinch keeps its shape, as a flexible one does not.
tp_pinch tp_insertion_pinch(const tp_board *sensed, int clip, bool lifts, const float *action) {
  const tp_clip *target = &sensed->clips[clip];
  const tp_frame frame = tp_clip_frame(target);
  float past = 0;
  const float fed = tp_is_engaged(sensed, clip, &past) ? past + TP_CHANNEL_LENGTH : 0;
  const tp_vec3 front = tp_untransform(&frame, tp_point_along(sensed, fed));
  const float most = tp_min(fed + 0.13F, free_length(sensed, clip));
  float distance = tp_min(fed + between(action[0], 0.02F, 0.1F), most);
  tp_pinch pinch;
  if (!grasp(sensed, fed + 0.012F, most, &distance, &pinch)) return pinch;
  const tp_grip grip = last_in(target, &pinch);
  const tp_vec3 chord = tp_sub(front, grip.at);
  // A head in the channel is hidden, and so is seen at the mouth.
  const bool inside = front.x > -kStandOff && front.x < TP_CHANNEL_LENGTH &&
                      fabsf(front.y) < TP_CHANNEL_WIDTH / 2 && front.z > target->base;
  tp_grip staged = {.yaw = between(action[2], -0.5F, 0.5F) + grip.yaw - tp_yaw_of(chord),
                    .pitch = lifts ? between(action[5], -0.25F, 0.25F) : 0};
  staged.yaw = within_wrist(target->yaw + staged.yaw) - target->yaw;
  const tp_vec3 aim = tp_heading(tp_yaw_of(chord) + staged.yaw - grip.yaw);
  staged.at =
      tp_along(tp_vec(inside ? front.x : -kStandOff, between(action[1], -0.012F, 0.012F), 0), aim,
               -hypotf(chord.x, chord.y));
  staged.at.z = TP_PINCH_HEIGHT + (lifts ? between(action[4], 0, 0.03F) : 0);
  if (!inside && front.x > -kStandOff) {
    tp_grip back = grip;
    back.at.x -= front.x + kStandOff;
    carry_to(sensed, clip, back, &pinch);
  }
  carry_to(sensed, clip, staged, &pinch);
  staged.at.x += tp_max(0, -kLastPush - staged.at.x) * between(action[3], 0.2F, 1);
  carry_to(sensed, clip, staged, &pinch);
  return pinch;
}

// The hand points the way that it goes, which is seldom the clip's.
tp_pinch tp_pull_pinch(const tp_board *sensed, int clip) {
  float distance = 0.006F;
  tp_pinch pinch = {0};
  if (clip == 0 ||
      !grasp(sensed, 0.002F, tp_min(0.1F, free_length(sensed, clip)), &distance, &pinch))
    return pinch;
  const tp_frame frame = tp_clip_frame(&sensed->clips[clip]),
                 last = tp_clip_frame(&sensed->clips[clip - 1]);
  const tp_vec3 head = tp_vec(-0.025F, 0, TP_PINCH_HEIGHT);
  const float yaw = tp_yaw_of(tp_sub(head, tp_untransform(&frame, last.origin)));
  carry_to(sensed, clip, (tp_grip){tp_along(head, tp_heading(yaw), -distance), yaw, 0}, &pinch);
  return pinch;
}

// What lies ahead of the pinch trails behind it, and so ends up pointing at the clip.
tp_pinch tp_flatten_pinch(const tp_board *sensed, int clip) {
  float distance = 0.03F;
  tp_pinch pinch;
  if (!grasp(sensed, 0.015F, tp_min(0.15F, free_length(sensed, clip)), &distance, &pinch))
    return pinch;
  const tp_grip grip = last_in(&sensed->clips[clip], &pinch);
  const float raised = TP_PINCH_HEIGHT + 0.01F, near = -kStandOff - tp_min(distance, 0.04F);
  if (grip.at.x > near)
    carry_to(sensed, clip, (tp_grip){{near, grip.at.y, raised}, grip.yaw, 0}, &pinch);
  carry_to(sensed, clip, (tp_grip){{near, 0, raised}, grip.yaw / 3, 0}, &pinch);
  carry_to(sensed, clip, (tp_grip){{-0.035F - distance, 0, TP_PINCH_HEIGHT}, 0, 0}, &pinch);
  return pinch;
}
