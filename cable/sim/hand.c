#include "cable/sim/hand.h"

static const float kFingerRadius = 0.0025F, kFingerLength = 0.055F, kStroke = 0.005F;  // m
static const float kFar = 0.01F, kClipReach = 0.04F;  // the second holds a clip, from its mouth

tp_frame tp_grip_frame(tp_grip grip) {
  return tp_frame_at(grip.at, tp_vec(0, -grip.pitch, grip.yaw));
}

tp_grip tp_grip_between(tp_grip from, tp_grip to, float share) {
  return (tp_grip){tp_lerp(from.at, to.at, share),
                   from.yaw + share * tp_turn_between(from.yaw, to.yaw),
                   from.pitch + share * (to.pitch - from.pitch)};
}

void tp_hand_parts(const tp_frame *hand, float closure, tp_round_part parts[TP_HAND_PARTS]) {
  const float side = TP_CABLE_RADIUS + kFingerRadius + (1 - closure) * kStroke;
  const tp_round_part own[TP_HAND_PARTS] = {
      {{{0, side, 0}, {0, side, kFingerLength}}, kFingerRadius},
      {{{0, -side, 0}, {0, -side, kFingerLength}}, kFingerRadius},
      {{{0, -0.012F, 0.06F}, {0, 0.012F, 0.06F}}, 0.012F},
      {{{0, 0, 0.075F}, {0, 0, 0.12F}}, 0.014F}};
  for (int i = 0; i < TP_HAND_PARTS; i++)
    parts[i] = (tp_round_part){
        {tp_transform(hand, own[i].ends[0]), tp_transform(hand, own[i].ends[1])}, own[i].radius};
}

// Projecting from each onto the other converges, since both are convex.
static float gap_between(const tp_round_part *part, const tp_solid *box) {
  tp_vec3 on_part = part->ends[0], on_box = box->frame.origin;
  for (int i = 0; i < 4; i++) {
    on_part = tp_nearest_between(part->ends[0], part->ends[1], on_box);
    on_box = tp_nearest_in_box(box, on_part);
  }
  return tp_distance(on_part, on_box) - part->radius;
}

float tp_hand_clearance(const tp_frame *hand, float closure, const tp_clip clips[TP_CLIPS]) {
  tp_round_part parts[TP_HAND_PARTS];
  tp_hand_parts(hand, closure, parts);
  float least = kFar;
  for (const tp_clip *clip = clips; clip < clips + TP_CLIPS; clip++) {
    const tp_vec3 mouth = tp_vec(clip->x, clip->y, clip->base);
    for (const tp_round_part *part = parts; part < parts + TP_HAND_PARTS; part++) {
      if (tp_distance(tp_nearest_between(part->ends[0], part->ends[1], mouth), mouth) >
          kClipReach + part->radius)
        continue;
      for (int i = clip->base > 0 ? 0 : 1; i < TP_CLIP_PARTS; i++) {
        const tp_solid box = tp_clip_part(clip, i);
        least = tp_min(least, gap_between(part, &box));
      }
    }
  }
  return least;
}
