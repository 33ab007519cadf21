// A rigid arm's capsules at sixteen configurations at once, laid out so that loops over those
// vectorise.
#ifndef INFER_CHECK_LANE_BODY_H_
#define INFER_CHECK_LANE_BODY_H_

#include "kernels/collision/capsules.h"
#include "kernels/team.h"

enum { TP_LANE_COUNT = 16, TP_MAX_LANE_CAPSULES = TP_MAX_NODES + TP_MAX_ATTACHMENTS };

typedef struct {
  float x[TP_LANE_COUNT], y[TP_LANE_COUNT], z[TP_LANE_COUNT];
} tp_lane_points;

typedef struct {
  tp_lane_points x, y, z, origin;
} tp_lane_frames;

typedef struct {
  float joints[TP_MAX_JOINTS][TP_LANE_COUNT];
  tp_lane_frames links[TP_MAX_JOINTS + 1];
  tp_lane_points nodes[TP_MAX_NODES];
  tp_lane_points attached[TP_MAX_ATTACHMENTS][2];
} tp_lane_body;

static inline tp_vec3 tp_lane_point(const tp_lane_points *points, int lane) {
  return tp_vec(points->x[lane], points->y[lane], points->z[lane]);
}

static inline void tp_set_lane_point(tp_lane_points *points, int lane, tp_vec3 point) {
  points->x[lane] = point.x;
  points->y[lane] = point.y;
  points->z[lane] = point.z;
}

static inline tp_frame tp_lane_frame(const tp_lane_frames *frames, int lane) {
  return (tp_frame){tp_lane_point(&frames->x, lane), tp_lane_point(&frames->y, lane),
                    tp_lane_point(&frames->z, lane), tp_lane_point(&frames->origin, lane)};
}

static inline void tp_set_lane_frame(tp_lane_frames *frames, int lane, tp_frame frame) {
  tp_set_lane_point(&frames->x, lane, frame.x);
  tp_set_lane_point(&frames->y, lane, frame.y);
  tp_set_lane_point(&frames->z, lane, frame.z);
  tp_set_lane_point(&frames->origin, lane, frame.origin);
}

// The two ends of a piece lie side by side.
static inline const tp_lane_points *tp_lane_ends(const tp_arm *arm, const tp_lane_body *body,
                                                 int piece) {
  const int attachment = piece - tp_piece_count(arm);
  return attachment < 0 ? &body->nodes[piece] : body->attached[attachment];
}

// A series of the half angle, good to a hundred-thousandth, in place of a call to the C library.
static inline void tp_lane_sine(float angle, float *sine, float *cosine) {
  const float turns = angle / (2 * TP_PI);
  const float half = TP_PI * (turns - (float)(int)(turns + copysignf(0.5F, turns)));
  const float h = half * half;
  const float s =
      half * (1 - h * (1.0F / 6 - h * (1.0F / 120 - h * (1.0F / 5040 - h * (1.0F / 362880)))));
  const float c =
      1 -
      h * (0.5F - h * (1.0F / 24 - h * (1.0F / 720 - h * (1.0F / 40320 - h * (1.0F / 3628800)))));
  *sine = 2 * s * c;
  *cosine = 1 - 2 * s * s;
}

static inline void tp_lane_carry(const tp_lane_frames *link, tp_vec3 local,
                                 tp_lane_points *points) {
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_LANE_COUNT; k++) {
    const tp_frame frame = tp_lane_frame(link, k);
    tp_set_lane_point(points, k, tp_transform(&frame, local));
  }
}

// Fills the rest of the body from its `joints`.
static inline void tp_lane_pose(const tp_arm *arm, tp_lane_body *body) {
  for (int k = 0; k < TP_LANE_COUNT; k++) tp_set_lane_frame(body->links, k, tp_frame_identity());
  for (int j = 0; j < arm->joint_count; j++) {
    const tp_joint joint = arm->joints[j];
    const float turns = !joint.slides;
    TP_INDEPENDENT_LANES
    for (int k = 0; k < TP_LANE_COUNT; k++) {
      float sine, cosine;
      tp_lane_sine(turns * body->joints[j][k], &sine, &cosine);
      tp_frame motion = tp_turn_about(joint.axis, sine, cosine);
      motion.origin = tp_scale(joint.axis, (1 - turns) * body->joints[j][k]);
      const tp_frame step = tp_compose(&joint.origin, &motion);
      const tp_frame before = tp_lane_frame(&body->links[j], k);
      tp_set_lane_frame(&body->links[j + 1], k, tp_compose(&before, &step));
    }
  }
  for (int n = 0; n < arm->node_count; n++)
    tp_lane_carry(&body->links[arm->nodes[n].link], arm->nodes[n].at, &body->nodes[n]);
  for (int a = 0; a < arm->attachment_count; a++) {
    const tp_attachment *attachment = &arm->attachments[a];
    const bool on_tip = attachment->link == TP_ON_TIP;
    for (int end = 0; end < 2; end++) {
      const tp_vec3 at = end ? attachment->to : attachment->from;
      tp_lane_carry(&body->links[on_tip ? arm->joint_count : attachment->link],
                    on_tip ? tp_transform(&arm->mount, at) : at, &body->attached[a][end]);
    }
  }
}

#endif
