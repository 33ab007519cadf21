#include "core/records/camera_log.h"

#include <stdlib.h>

// Two rays that follow each other in a row of pixels lie closer together than this. rad
static const float kLargestPitch = 0.05F;
// The tangents of half the view's width that a fitted camera may have: about 20 and 150 degrees.
static const float kNarrowest = 0.18F, kWidest = 3.7F;

void tp_camera_log_step(tp_camera_log *log, int frame) {
  if (log) log->frame = frame;
}

void tp_camera_log_map(tp_camera_log *log, int view_count) {
  if (!log || view_count <= log->view_count) return;
  int *grown = realloc(log->view_frames, sizeof *grown * view_count);
  if (!grown) return;
  log->view_frames = grown;
  while (log->view_count < view_count) grown[log->view_count++] = log->frame;
}

// Whether an image at that frame keeps its distance from the first `count`.
static bool is_due(const tp_camera_log *log, int count, int camera, int frame) {
  while (count > 0 && log->images[count - 1].camera != camera) count--;
  return count == 0 || frame - log->images[count - 1].frame > log->spacing;
}

static void thin_out(tp_camera_log *log) {
  int kept = 0;
  log->spacing += 1 + log->spacing / 2;
  for (const tp_logged_image *image = log->images; image < log->images + log->image_count;
       image++) {
    if (is_due(log, kept, image->camera, image->frame)) log->images[kept++] = *image;
  }
  log->image_count = kept;
}

// NULL if none is wanted now.
static tp_logged_image *add_image(tp_camera_log *log, int camera) {
  const int frame = log->frame;
  if (!log->images) log->images = calloc(TP_MAX_LOGGED_IMAGES, sizeof *log->images);
  while (log->image_count == TP_MAX_LOGGED_IMAGES && log->spacing < frame) thin_out(log);
  if (!log->images || log->image_count == TP_MAX_LOGGED_IMAGES ||
      !is_due(log, log->image_count, camera, frame))
    return NULL;
  tp_logged_image *image = &log->images[log->image_count++];
  *image = (tp_logged_image){frame, .camera = camera};
  return image;
}

static void expose(tp_logged_image *image, const tp_vec3 *points, int count) {
  for (int i = 0; i < count; i++) {
    const tp_vec3 at = tp_untransform(&image->pose, points[i]);
    const float column = image->focal * at.x / at.z + 0.5F * TP_LOGGED_COLUMNS;
    const float row = image->focal * at.y / at.z + 0.5F * TP_LOGGED_ROWS;
    if (!(at.z > 0 && column >= 0 && column < TP_LOGGED_COLUMNS && row >= 0 &&
          row < TP_LOGGED_ROWS))
      continue;
    float *depth = &image->depths[(int)row][(int)column];
    if (*depth == 0 || at.z < *depth) *depth = at.z;
  }
}

// The longest focal length that shows all of a view with these tangents of its half angles.
static float focal_for(float across, float down) {
  return 0.5F * tp_min(TP_LOGGED_COLUMNS / across, TP_LOGGED_ROWS / down);
}

void tp_camera_log_image(tp_camera_log *log, int camera, const tp_frame *pose,
                         const tp_camera_model *lens, const tp_cloud *returns) {
  tp_logged_image *image = log ? add_image(log, camera) : NULL;
  if (!image) return;
  image->pose = *pose;
  image->focal =
      focal_for(0.5F * (float)lens->width / lens->fx, 0.5F * (float)lens->height / lens->fy);
  expose(image, returns->points, returns->count);
}

// It looks along the mean of the rays. Points come in rows of pixels, so the small steps from one
// ray to the next show which way is right.
static void fit_camera(tp_logged_image *image, tp_vec3 origin, const tp_vec3 *points, int count) {
  tp_vec3 forward = {0}, right = {0}, last = {0};
  for (int i = 0; i < count; i++) {
    const tp_vec3 ray = tp_unit(tp_sub(points[i], origin));
    if (!isfinite(tp_norm(ray))) continue;
    forward = tp_add(forward, ray);
    if (tp_distance(ray, last) < kLargestPitch) right = tp_add(right, tp_sub(ray, last));
    last = ray;
  }
  tp_frame *pose = &image->pose;
  *pose = tp_frame_across(origin, tp_norm(forward) > 0 ? tp_unit(forward) : tp_vec(0, 0, 1));
  if (tp_norm(tp_cross(pose->z, right)) > kLargestPitch) {
    pose->y = tp_unit(tp_cross(pose->z, right));
    pose->x = tp_cross(pose->y, pose->z);
  }
  float across = kNarrowest, down = kNarrowest;
  for (int i = 0; i < count; i++) {
    const tp_vec3 at = tp_untransform(pose, points[i]);
    if (!(at.z > 0)) continue;
    across = tp_max(across, fabsf(at.x) / at.z);
    down = tp_max(down, fabsf(at.y) / at.z);
  }
  image->focal = focal_for(tp_min(across, kWidest), tp_min(down, kWidest));
}

void tp_camera_log_look(tp_camera_log *log, const tp_cloud *look) {
  for (int camera = 0; log && camera < look->view_count; camera++) {
    const tp_view *view = &look->views[camera];
    tp_logged_image *image = tp_view_has_origin(view) ? add_image(log, camera) : NULL;
    if (!image) continue;
    fit_camera(image, view->origin, look->points + view->first, view->count);
    expose(image, look->points + view->first, view->count);
  }
}

void tp_camera_log_free(tp_camera_log *log) {
  free(log->images);
  free(log->view_frames);
  *log = (tp_camera_log){0};
}
