#include "cable/perception/eyes.h"

#include <stdlib.h>
#include <string.h>

#include "cable/perception/trace.h"
#include "core/util/clones.h"
#include "core/util/quantile.h"
#include "infer/points/voxel_hash.h"

enum { MAX_NODES = 8192, MIN_ROOF_POINTS = 12 };
static const float kVoxel = 0.002F, kRoofBand = 0.0025F, kHighest = 0.1F;  // m
static const float kRoofReach = 0.032F;  // m, across a roof from corner to corner

tp_status tp_eyes_open(const char *segmenter, tp_eyes *eyes, tp_error *error) {
  TP_TRY(tp_classifier_load(&tp_segmenter_kind, segmenter, &eyes->segmenter, error));
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &eyes->backend, error));
  return tp_executor_open(
      eyes->backend, eyes->segmenter.network,
      (tp_executor_settings){.max_items = TP_PIXEL_BATCH, .frozen = eyes->segmenter.weights},
      &eyes->runner, error);
}

static void forget_lens(tp_eyes *eyes) {
  tp_cloud_free(&eyes->rays);
  free(eyes->heights);
  free(eyes->labels);
  free(eyes->points);
  free(eyes->values);
  eyes->rays = (tp_cloud){0};
  eyes->lens = (tp_camera_model){0};
}

void tp_eyes_close(tp_eyes *eyes) {
  tp_executor_close(&eyes->runner);
  tp_backend_close(eyes->backend);
  tp_classifier_free(&eyes->segmenter);
  forget_lens(eyes);
  *eyes = (tp_eyes){0};
}

static tp_status learn_lens(tp_eyes *eyes, const tp_camera_model *lens, tp_error *error) {
  const size_t pixels = (size_t)lens->width * lens->height;
  forget_lens(eyes);
  eyes->heights = malloc(pixels * sizeof(float));
  eyes->labels = malloc(pixels);
  eyes->points = malloc(pixels * sizeof(tp_vec3));
  eyes->values = malloc(pixels * sizeof(double));
  if (!eyes->heights || !eyes->labels || !eyes->points || !eyes->values) return TP_NO_MEMORY(error);
  for (size_t i = 0; i < pixels; i++) eyes->heights[i] = 1;
  const tp_depth_image ones = {lens->width, lens->height, .values = eyes->heights};
  TP_TRY(tp_camera_lift_image(lens, &ones, 1, &eyes->rays, error));
  eyes->lens = *lens;
  return TP_OK;
}

TP_CLONED static void measure_heights(const tp_eyes *eyes, const tp_shot *shot) {
  const tp_frame pose = shot->pose;
  const tp_vec3 *rays = eyes->rays.points;
  const float *depths = shot->depth.values;
  float *restrict heights = eyes->heights;
  for (int i = 0, count = eyes->rays.count; i < count; i++) {
    const float height = pose.origin.z + depths[i] * tp_rotate(&pose, rays[i]).z;
    heights[i] = depths[i] > 0 ? height : NAN;
  }
}

tp_status tp_eyes_lift(tp_eyes *eyes, const tp_shot *shot, tp_error *error) {
  TP_TRY(tp_camera_suits(&shot->lens, shot->depth.width, shot->depth.height, "the depth image",
                         error));
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a difference only costs time
  if (memcmp(&eyes->lens, &shot->lens, sizeof eyes->lens) != 0)
    TP_TRY(learn_lens(eyes, &shot->lens, error));
  measure_heights(eyes, shot);
  return TP_OK;
}

tp_status tp_eyes_label(tp_eyes *eyes, const tp_shot *shot, tp_error *error) {
  TP_TRY(tp_eyes_lift(eyes, shot, error));
  if (eyes->masker.label) return eyes->masker.label(eyes->masker.self, shot, eyes->labels, error);
  TP_TRY(tp_camera_suits(&shot->lens, shot->colour.width, shot->colour.height, "the colour image",
                         error));
  tp_segment_shot(&eyes->segmenter, &eyes->runner, (tp_relief){shot, eyes->heights}, eyes->labels);
  return TP_OK;
}

// Into `points`, in the board's frame. `deeper` is added to each one's distance.
static int choose(const tp_eyes *eyes, const tp_shot *shot, int label, float deeper) {
  const uint8_t *end = eyes->labels + eyes->rays.count;
  int count = 0;
  for (const uint8_t *at = eyes->labels; (at = memchr(at, label, (size_t)(end - at))); at++) {
    const ptrdiff_t i = at - eyes->labels;
    const tp_vec3 ray = eyes->rays.points[i];
    if (eyes->heights[i] > 0 && eyes->heights[i] < kHighest)
      eyes->points[count++] =
          tp_transform(&shot->pose, tp_scale(ray, shot->depth.values[i] + deeper / tp_norm(ray)));
  }
  return count;
}

static float quantile_along(const tp_eyes *eyes, int count, tp_vec3 axis, double share) {
  for (int i = 0; i < count; i++) eyes->values[i] = tp_dot(eyes->points[i], axis);
  return (float)tp_quantile(eyes->values, count, share);
}

// Its roof is a rectangle that is shortest along the channel. Medians keep stray pixels out of it.
static bool find_clip(const tp_eyes *eyes, int count, tp_clip *clip) {
  const tp_vec3 middle = tp_vec(quantile_along(eyes, count, tp_vec(1, 0, 0), 0.5),
                                quantile_along(eyes, count, tp_vec(0, 1, 0), 0.5),
                                quantile_along(eyes, count, tp_vec(0, 0, 1), 0.75));
  double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  for (const tp_vec3 *at = eyes->points; at < eyes->points + count; at++) {
    if (fabsf(at->z - middle.z) > kRoofBand || tp_distance(*at, middle) > kRoofReach) continue;
    eyes->points[(int)n] = *at;
    n++, x += at->x, y += at->y;
    xx += (double)at->x * at->x, xy += (double)at->x * at->y, yy += (double)at->y * at->y;
  }
  if (n < MIN_ROOF_POINTS) return false;
  x /= n, y /= n;
  const float yaw = (float)atan2(-2 * (xy / n - x * y), (yy / n - y * y) - (xx / n - x * x)) / 2;
  // Between its edges, since the mean leans towards the walls that the camera sees.
  tp_vec3 mouth = tp_scale(tp_heading(yaw), -TP_CHANNEL_LENGTH / 2);
  for (int i = 0; i < 2; i++) {
    const tp_vec3 axis = tp_heading(yaw + TP_PI / 2 * (float)i);
    mouth = tp_along(
        mouth, axis,
        (quantile_along(eyes, (int)n, axis, 0.03) + quantile_along(eyes, (int)n, axis, 0.97)) / 2);
  }
  const bool raised = middle.z > TP_CHANNEL_HEIGHT + TP_CLIP_WALL + TP_CLIP_BASE / 2;
  *clip = (tp_clip){mouth.x, mouth.y, yaw, raised ? TP_CLIP_BASE : 0};
  return true;
}

tp_status tp_eyes_find_clips(const tp_eyes *eyes, const tp_shot *shot, tp_board *board,
                             tp_error *error) {
  for (int colour = 0; colour < TP_CLIPS; colour++) {
    tp_clip clip;
    if (!find_clip(eyes, choose(eyes, shot, TP_MASK_FIRST_CLIP + colour, 0), &clip))
      return TP_FAIL(error, TP_UNSAFE, "not_seen",
                     "too little of clip %d (label %d) is seen on the board", colour + 1,
                     TP_MASK_FIRST_CLIP + colour);
    int place = colour;
    for (; place > 0 && board->clips[place - 1].x > clip.x; place--)
      board->clips[place] = board->clips[place - 1],
      board->colours[place] = board->colours[place - 1];
    board->clips[place] = clip, board->colours[place] = colour;
  }
  return TP_OK;
}

tp_status tp_eyes_find_cable(const tp_eyes *eyes, const tp_shot *shot, tp_board *board, int *seen,
                             tp_error *error) {
  // The seen side of a round cable lies, on average, this far before its axis.
  const int chosen = choose(eyes, shot, TP_MASK_CABLE, TP_CABLE_RADIUS * TP_PI / 4);
  tp_voxels voxels = tp_voxels_make(kVoxel);
  const int count = tp_voxels_keep_first(&voxels, eyes->points, chosen, eyes->points);
  const bool failed = voxels.failed;
  tp_voxels_free(&voxels);
  if (failed) return TP_NO_MEMORY(error);
  if (count > MAX_NODES)
    return TP_REJECT(error, "what is labelled as the cable covers far more than a cable could");
  *seen = tp_trace_cable(eyes->points, count, board->particles);
  if (*seen > TP_SHORT_LINKS) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "not_seen",
                 "less than %g m of the cable (label %d) is seen in one piece on the board",
                 TP_SHORT_LINKS * TP_SHORT_LINK, TP_MASK_CABLE);
}
