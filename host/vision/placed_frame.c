#include "host/vision/placed_frame.h"

#include <stdlib.h>

#include "core/sensor/cloud.h"
#include "host/policy/action_space.h"
#include "host/safety/sensed_shape.h"
#include "infer/perception/filter.h"

static const float kPooledFocal = 120;     // pixels: 2 mm a pixel at a tip camera's range
static const float kBodyPadding = 0.005F;  // m
static const float kFarthest = 20;         // m; beyond it, depths are surely not in metres

static tp_status check(const tp_depth_frame *raw, tp_error *error) {
  if (raw->width < 2 || raw->width > TP_MAX_DEPTH_SIDE || raw->height < 2 ||
      raw->height > TP_MAX_DEPTH_SIDE) {
    return TP_ABSURD(error, "a depth frame has %d by %d pixels, and may have from 2 to %d a side",
                     raw->width, raw->height, TP_MAX_DEPTH_SIDE);
  }
  const float width = (float)raw->width, height = (float)raw->height;
  if (raw->fx > width / 8 && raw->fx < 20 * width && raw->fy > height / 8 && raw->fy < 20 * width &&
      raw->cx > -width && raw->cx < 2 * width && raw->cy > -height && raw->cy < 2 * height)
    return TP_OK;
  return TP_ABSURD(error, "a depth frame's fx, fy, cx and cy (%g, %g, %g, %g) are not in pixels",
                   raw->fx, raw->fy, raw->cx, raw->cy);
}

// Keeps the nearest return of each square. Returns how many are too far to be true.
static int pool(const tp_depth_frame *raw, int side, float near, const tp_depth_image *pooled) {
  int absurd = 0;
  for (int row = 0; row < pooled->height; row++) {
    float *out = pooled->values + (ptrdiff_t)row * pooled->width;
    for (int i = 0; i < pooled->width; i++) out[i] = INFINITY;
    for (int k = 0; k < side * side; k++) {
      const float *in = raw->depths + (ptrdiff_t)(row * side + k / side) * raw->width + k % side;
      for (int i = 0; i < pooled->width; i++, in += side)
        out[i] = *in >= near && *in < out[i] ? *in : out[i];
    }
    for (int i = 0; i < pooled->width; i++) {
      absurd += isfinite(out[i]) && out[i] > kFarthest;
      out[i] = out[i] > kFarthest ? 0 : out[i];
    }
  }
  return absurd;
}

tp_status tp_frame_develop(const tp_rig_depth_camera *camera, const tp_depth_frame *raw,
                           tp_placed_frame *frame, tp_error *error) {
  tp_placed_frame_free(frame);
  TP_TRY(check(raw, error));
  const int shorter = raw->width < raw->height ? raw->width : raw->height;
  const int side = (int)tp_clamp(roundf(raw->fx / kPooledFocal), 1, (float)shorter / 2);
  const float shrink = 1 / (float)side;
  frame->camera = camera;
  frame->time = raw->time;
  frame->lens = (tp_camera_model){raw->width / side,
                                  raw->height / side,
                                  raw->fx * shrink,
                                  raw->fy * shrink,
                                  (raw->cx + 0.5F) * shrink - 0.5F,
                                  .cy = (raw->cy + 0.5F) * shrink - 0.5F};
  const int pixels = frame->lens.width * frame->lens.height;
  frame->depths = malloc(sizeof *frame->depths * pixels);
  frame->intrudes = calloc(pixels, sizeof *frame->intrudes);
  if (!frame->depths || !frame->intrudes) return TP_NO_MEMORY(error);
  const tp_depth_image pooled = {frame->lens.width, frame->lens.height, .values = frame->depths};
  const int absurd = pool(raw, side, camera->near, &pooled);
  TP_TRY(tp_camera_lift_image(&frame->lens, &pooled, 1, &frame->returns, error));
  TP_TRY(tp_drop_flying_pixels(&frame->returns, pooled.width, &(int){0}, error));
  for (int i = 0; i < pixels; i++) {
    if (isnan(frame->returns.points[i].x)) frame->depths[i] = 0;
    frame->return_count += frame->depths[i] > 0;
  }
  if (absurd <= frame->return_count) return TP_OK;
  return TP_ABSURD(error, "most of a frame's depths are over %g m; give them in metres", kFarthest);
}

tp_frame tp_camera_mount(const tp_arm *arm, tp_mount mount, const float *config,
                         const tp_frame *tip) {
  if (mount == TP_MOUNT_BASE) return tp_frame_identity();
  return mount == TP_MOUNT_TIP ? *tip : tp_flange_at(arm, config);
}

void tp_frame_place(const tp_arm *arm, const tp_frame *mount, const float *config,
                    const tp_camera_pose *found, tp_placed_frame *frame) {
  const tp_pose arm_pose = tp_pose_at(arm, config);
  const tp_frame pose = frame->pose = tp_compose(mount, &found->frame);
  tp_body_of(arm, &arm_pose, &frame->body);
  frame->position_error = found->position_error;
  frame->angle_error = found->angle_error;
  tp_vec3 *points = frame->returns.points;
  for (int i = 0; i < frame->returns.count; i++) points[i] = tp_transform(&pose, points[i]);
}

void tp_placed_frame_free(tp_placed_frame *frame) {
  free(frame->depths);
  free(frame->intrudes);
  tp_cloud_free(&frame->returns);
  *frame = (tp_placed_frame){0};
}

float tp_body_distance(const tp_body *body, tp_vec3 point, float limit) {
  for (int i = 0; i < body->count; i++) {
    const tp_capsule *capsule = &body->capsules[i];
    const tp_vec3 off = tp_sub(point, body->middles[i]);
    const float reach = body->extents[i] + tp_max(limit, 0);
    if (tp_dot(off, off) >= reach * reach) continue;
    const tp_vec3 nearest = tp_nearest_between(capsule->from, capsule->to, point);
    limit = tp_min(limit, tp_distance(point, nearest) - capsule->radius);
  }
  return limit;
}

int tp_doubt_points(const tp_placed_frame *frame, int pixel, tp_doubt doubt,
                    tp_vec3 points[TP_MAX_DOUBT_POINTS]) {
  const tp_vec3 point = points[0] = frame->returns.points[pixel];
  const int steps = (int)tp_min(doubt.along / doubt.side + 0.75F, (TP_MAX_DOUBT_POINTS - 1) / 2.0F);
  const float share = doubt.along / frame->depths[pixel];
  for (int i = 1; i <= steps; i++) {
    points[2 * i - 1] = tp_lerp(point, frame->pose.origin, -share * (float)i / (float)steps);
    points[2 * i] = tp_lerp(point, frame->pose.origin, share * (float)i / (float)steps);
  }
  return 2 * steps + 1;
}

bool tp_frame_shows_arm(const tp_placed_frame *frame, int pixel) {
  const tp_doubt doubt = tp_frame_doubt(frame, frame->depths[pixel]);
  const float padding = kBodyPadding + doubt.side, widest = padding + 2 * doubt.along;
  tp_vec3 points[TP_MAX_DOUBT_POINTS];
  const int count = tp_doubt_points(frame, pixel, doubt, points);
  const float distance = tp_body_distance(&frame->body, points[0], widest);
  bool shows = distance < padding;
  for (int i = 1; i < count && !shows && distance < widest; i++)
    shows = tp_body_distance(&frame->body, points[i], padding) < padding;
  return shows;
}

// A pixel with no return may be the very thing in question, so most must have one.
bool tp_frame_sees_through(const tp_placed_frame *frame, tp_vec3 point) {
  enum { LEAST_RETURNS = 7 };
  const tp_camera_model *lens = &frame->lens;
  const tp_vec3 at = tp_untransform(&frame->pose, point);
  const float across = lens->fx * at.x / at.z + lens->cx, down = lens->fy * at.y / at.z + lens->cy;
  if (!(at.z > 0 && across >= 1 && across <= (float)(lens->width - 2) && down >= 1 &&
        down <= (float)(lens->height - 2)))
    return false;
  const float *middle = frame->depths + lrintf(down) * lens->width + lrintf(across);
  int returns = 0;
  for (int k = 0; k < 9; k++) {
    const float depth = middle[(k / 3 - 1) * lens->width + k % 3 - 1];
    const tp_doubt doubt = tp_frame_doubt(frame, depth);
    if (depth > 0 && depth - doubt.along - doubt.side < at.z) return false;
    returns += depth > 0;
  }
  return returns >= LEAST_RETURNS;
}
