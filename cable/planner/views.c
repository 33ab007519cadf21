#include "cable/planner/views.h"

#include <stdlib.h>
#include <string.h>

static const float kTilt = 0.5F, kEyeDistance = 4;              // rad, m
static const float kZoomedWidth = 0.16F, kGlobalWidth = 0.64F;  // m

static tp_frame aim(const tp_snapshot *snapshot, tp_route_view view) {
  const tp_frame target =
      tp_clip_frame(view == TP_VIEW_GLOBAL ? &(tp_clip){0} : &snapshot->clips[snapshot->clip]);
  const tp_vec3 ahead = tp_along(tp_scale(target.x, sinf(kTilt)), target.z, -cosf(kTilt));
  const tp_vec3 down = tp_scale(target.y, -1);
  const tp_vec3 centre = tp_along(target.origin, target.x, view == TP_VIEW_GLOBAL ? 0.08F : -0.02F);
  return (tp_frame){tp_cross(down, ahead), down, ahead, tp_along(centre, ahead, -kEyeDistance)};
}

void tp_route_render(const tp_snapshot *snapshot, tp_route_view view, uint64_t look,
                     const tp_picture *picture) {
  const bool global = view == TP_VIEW_GLOBAL;
  const tp_camera_model lens =
      tp_ideal_lens(picture->width, picture->height,
                    (float)picture->width * kEyeDistance / (global ? kGlobalWidth : kZoomedWidth));
  const tp_frame pose = aim(snapshot, view);
  const tp_board_scene scene = {snapshot->clips, snapshot->colours,
                                snapshot->particles[(global ? TP_VIEW_NOW : view) - TP_VIEW_BEFORE],
                                TP_PARTICLES, .look = look};
  tp_board_render(&scene, &lens, &pose, picture->rgb, NULL, NULL);
}

tp_status tp_views_allocate(int width, tp_picture views[TP_ROUTE_VIEWS], tp_error *error) {
  for (int i = 0; i < TP_ROUTE_VIEWS; i++) views[i] = (tp_picture){0};
  for (int i = 0; width > 0 && i < TP_ROUTE_VIEWS; i++)
    TP_TRY(tp_picture_allocate(width, width / 2, &views[i], error));
  return TP_OK;
}

void tp_views_free(tp_picture views[TP_ROUTE_VIEWS]) {
  for (int i = 0; i < TP_ROUTE_VIEWS; i++) tp_picture_free(&views[i]);
}

static char *data_url(const uint8_t *bytes, size_t size) {
  static const char start[] = "data:image/png;base64,",
                    digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char *url = malloc(sizeof start + 4 * (size / 3 + 1));
  if (!url) return NULL;
  char *at = stpcpy(url, start);
  for (size_t i = 0; i < size; i += 3) {
    uint32_t bits = 0;
    for (size_t k = 0; k < 3; k++) bits = bits << 8U | (i + k < size ? bytes[i + k] : 0U);
    for (size_t k = 0; k < 4; k++)
      *at++ = (char)(i + k <= size ? digits[bits >> (18 - 6 * k) & 63U] : '=');
  }
  *at = '\0';
  return url;
}

tp_status tp_picture_url(const tp_picture *picture, char **url, tp_error *error) {
  uint8_t *png = NULL;
  size_t size = 0;
  TP_TRY(tp_picture_encode(picture, &png, &size, error));
  *url = data_url(png, size);
  free(png);
  return *url ? TP_OK : TP_NO_MEMORY(error);
}
