#include "api/findings.h"

#include "core/math/rotation.h"
#include "infer/planning/goal.h"

static void tell(const tp_listener *to, tp_finding finding) {
  if (to->hear) to->hear(to->self, &finding);
}

void api_report_text(const tp_listener *to, const char *key, const char *text) {
  tell(to, (tp_finding){key, TP_FINDING_TEXT, .text = text});
}

void api_report_flag(const tp_listener *to, const char *key, bool value) {
  tell(to, (tp_finding){key, TP_FINDING_FLAG, .number = value});
}

void api_report_number(const tp_listener *to, const char *key, double value, const char *format) {
  tell(to, (tp_finding){key, TP_FINDING_NUMBER, .number = value, .format = format});
}

void api_report_list(const tp_listener *to, const char *key, const void *floats, int count,
                     const char *format) {
  tell(to, (tp_finding){key, TP_FINDING_LIST, .values = floats, count, format});
}

void api_report_map(const tp_listener *to, const tp_checker *checker) {
  const tp_map *map = &checker->map;
  const tp_boxes *declared = &checker->safety.declared_free;
  api_report_number(to, "margin", checker->margin, "%.3g m");
  api_report_number(to, "sensor_noise", checker->sensor_noise, "%.4f m");
  if (declared->count) api_report_list(to, "free", declared->boxes, 6 * declared->count, "%g");
  if (map->complete && map->triangles.tree.count > 0 && !checker->safety.complete)
    api_report_text(to, "assumed", "the closed meshes are the complete scene");
  if (map->has_virtual_views)
    api_report_text(
        to, "assumed",
        "the cloud has no origins, so virtual cameras saw it from the poses of 'thread scan'");
}

void api_report_unseen(const tp_listener *to, const tp_unseen *unseen) {
  if (unseen->located) api_report_list(to, "unseen_point", &unseen->place, 3, "%.3f");
  if (!unseen->has_camera) return;
  const tp_vec3 at = unseen->camera.origin;
  float q[4];
  tp_frame_quaternion(&unseen->camera, q);
  api_report_list(to, "camera_pose", (float[]){at.x, at.y, at.z, q[1], q[2], q[3], q[0]}, 7,
                  "%.4f");
}

tp_status api_report_risk(const tp_listener *to, tp_checker *checker, const tp_plan *plan,
                          float confidence, tp_error *error) {
  tp_approach approach;
  if (!to->hear) return TP_OK;
  TP_TRY(tp_closest_approach(checker, plan, &approach, error));
  if (isfinite(approach.clearance)) {
    api_report_text(to, "closest_part", approach.part);
    api_report_number(to, "closest_time", approach.time, "%.2f s");
    api_report_list(to, "closest_point", &approach.point, 3, "%.3f");
  }
  api_report_number(to, "confidence", confidence, "%.3f");
  api_report_number(to, "unseen_depth", plan->unseen_depth, "%.3f m");
  api_report_text(to, "opening", tp_passage_name(tp_plan_passage(checker, plan)));
  return TP_OK;
}

static void report_frame(const tp_listener *to, const char *at, const char *rpy,
                         const tp_frame *frame) {
  const tp_vec3 angles = tp_frame_rpy(frame);
  api_report_list(to, at, &frame->origin, 3, "%.4f");
  api_report_list(to, rpy, &angles, 3, "%.4f");
}

static void report_depth_camera(const tp_listener *to, int number, const tp_camera_pose *pose) {
  static const char *const items[] = {"at", "rpy", "position_error", "angle_error"};
  char keys[4][48];
  if (isnan(pose->position_error)) return;
  for (int i = 0; i < 4; i++)
    snprintf(keys[i], sizeof *keys, "depth_camera_%d_%s", number + 1, items[i]);
  report_frame(to, keys[0], keys[1], &pose->frame);
  api_report_number(to, keys[2], pose->position_error, "%.5f m");
  api_report_number(to, keys[3], pose->angle_error, "%.4f rad");
}

void api_report_calibration(const tp_listener *to, const tp_rig_calibration *model) {
  api_report_flag(to, "emulated", model->emulated);
  const int segments = model->network.robot.arm.segment_count;
  const bool senses_tip = segments > 0 && model->soft.sensing == TP_SENSES_TIP;
  if (senses_tip) report_frame(to, "source_at", "source_rpy", &model->frames.source);
  if (senses_tip) report_frame(to, "sensor_at", "sensor_rpy", &model->frames.sensor);
  if (model->soft.sensing == TP_SENSES_POINTS)
    report_frame(to, "shape_at", "shape_rpy", &model->frames.shape);
  if (segments > 0) api_report_number(to, "position_error", model->position_error, "%.5f m");
  if (senses_tip) api_report_number(to, "angle_error", model->angle_error, "%.4f rad");
  if (isfinite(model->focal)) {
    report_frame(to, "camera_at", "camera_rpy", &model->frames.camera);
    api_report_number(to, "focal", model->focal, "%.1f pixels");
    api_report_number(to, "pixel_error", model->pixel_error, "%.2f pixels");
  }
  for (int i = 0; i < TP_MAX_DEPTH_CAMERAS; i++) report_depth_camera(to, i, &model->depth[i]);
  if (segments == 0) return;
  if (model->soft.takes_shapes) {
    api_report_list(to, "gains", model->gains, 3 * segments, "%.2f");
  } else {
    api_report_number(to, "samples", tp_policy_fact(&model->network, "samples", NAN), "%.0f");
    api_report_number(to, "pressure_error", model->pressure_error, "%.1f kPa");
  }
  api_report_number(to, "lag", model->lag, "%.3f s");
  api_report_list(to, "max_curvature", model->max_curvature, segments, "%.1f");
  api_report_number(to, "max_strain", model->max_strain, "%.3f");
}
