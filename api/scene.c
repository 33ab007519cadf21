// The context's scene.
#include <stdlib.h>
#include <string.h>

#include "api/findings.h"
#include "api/placement.h"
#include "core/records/ros_bag.h"
#include "core/util/process.h"
#include "infer/check/limits.h"
#include "infer/perception/detector.h"
#include "infer/world/placement.h"

static tp_gathering gathering_of(const tp_context *context) {
  tp_gathering gathering = context->gathering;
  gathering.safety = api_safety(context);
  return gathering;
}

// Takes `evidence` over, whatever `status` its making had.
static tp_status adopt(tp_context *context, tp_status status, tp_evidence *evidence,
                       tp_error *error) {
  if (status == TP_OK && !context->gathering.points_only)
    status = tp_check_units(&context->robot.arm, &evidence->cloud, error);
  if (status == TP_OK && tp_evidence_is_empty(evidence) &&
      !context->settings.planner.safety.empty_world)
    status = TP_FAIL(error, TP_BAD_INPUT, "empty_cloud", "the cloud has no valid point");
  tp_evidence_free(status == TP_OK ? &context->evidence : evidence);
  TP_TRY(status);
  context->evidence = *evidence;
  context->mapped = false;
  context->scene_name[0] = 0;
  context->sources.count = 0;
  context->counts = (tp_gathered){0};
  return api_restore_map(context, TP_OK);
}

static tp_status check_layout(const tp_cloud *cloud, tp_error *error) {
  if (cloud->count < 0 || cloud->view_count < 0 || !(cloud->deviation >= 0))
    return TP_REJECT(error, "a cloud's counts and deviation may not be negative");
  bool sound = cloud->view_count == 0 || tp_cloud_views_cover(cloud);
  for (int i = 0; sound && i < cloud->view_count; i++)
    sound = isfinite(tp_norm(cloud->views[i].origin));
  if (sound) return TP_OK;
  return TP_REJECT(error, "a cloud's views must have finite origins and cover its points in order");
}

static tp_status join(tp_context *context, const tp_evidence *earlier, const tp_cloud *cloud,
                      tp_error *error) {
  TP_TRY(check_layout(cloud, error));
  const tp_gathering settings = gathering_of(context);
  tp_evidence whole = {0};
  tp_cloud part = {0};
  tp_status status = tp_cloud_copy(cloud, &part, error);
  if (status == TP_OK) status = tp_evidence_copy(earlier, &whole, error);
  for (int i = 0; status == TP_OK && i < part.count; i++) {
    const tp_vec3 point = part.points[i];
    if (!isfinite(point.x + point.y + point.z)) part.points[i].x = NAN;
  }
  if (status == TP_OK)
    status =
        tp_gather_points(&(tp_source){0}, &settings, &part, 0, &whole, &(tp_gathered){0}, error);
  tp_cloud_free(&part);
  return adopt(context, status, &whole, error);
}

tp_status tp_set_cloud(tp_context *context, const tp_cloud *cloud, tp_error *error) {
  return join(context, &(tp_evidence){0}, cloud, error);
}

tp_status tp_add_cloud(tp_context *context, const tp_cloud *cloud, tp_error *error) {
  return join(context, &context->evidence, cloud, error);
}

static tp_status describe_source(const tp_scene_options *options, const tp_arm *arm,
                                 tp_source *source, tp_error *error) {
  *source = (tp_source){.from_sensor = options->from_sensor,
                        .opengl_frame = options->opengl_frame,
                        .shows_robot = options->seen_at != NULL};
  if (options->units) TP_TRY(tp_source_set_unit(source, options->units, error));
  if (options->pose) TP_TRY(tp_source_place(source, options->pose, error));
  if (options->camera_info)
    TP_TRY(tp_path_format(source->camera_info, error, "%s", options->camera_info));
  if (options->rectified)
    TP_TRY(tp_rectification_parse(options->rectified, &source->rectified, error));
  if (options->columns) TP_TRY(tp_source_set_columns(source, options->columns, error));
  if (options->seen_at) memcpy(source->config, options->seen_at, sizeof(float) * arm->dof);
  return TP_OK;
}

// What is found while a scene's files are read.
typedef struct {
  tp_sources sources;
  tp_evidence evidence;
  tp_gathered counts;
  char scratch[TP_PATH_SIZE];  // for the bags' views
  tp_bag_facts bag;            // of the last one
} reading;

// `flags` say what a bag cannot.
static tp_status add_bag(const tp_bag_request *request, const tp_source *flags, reading *found,
                         tp_error *error) {
  if (flags->posed && request->base_frame)
    return TP_FAIL(error, TP_BAD_INPUT, "bad_usage", "give --pose or --base-frame, not both");
  TP_TRY(tp_reject_keys(
      tp_source_keys(flags) & (TP_KEY_CAMERA_INFO | TP_KEY_COLUMNS | TP_KEY_OPENGL_FRAME), "a bag",
      error));
  const int first = found->sources.count;
  char folder[TP_PATH_SIZE];
  if (!found->scratch[0]) TP_TRY(tp_scratch_make(found->scratch, error));
  TP_TRY(tp_path_format(folder, error, "%s/%d", found->scratch, first));
  TP_TRY(tp_bag_unpack(request, folder, &found->sources, &found->bag, error));
  for (tp_source *view = found->sources.all + first;
       view < found->sources.all + found->sources.count; view++) {
    if (flags->posed) TP_TRY(tp_source_place(view, flags->given_pose, error));
    view->unit = flags->unit;
    view->from_sensor |= flags->from_sensor;
    if (view->camera_info[0] && flags->rectified != TP_MAYBE_RECTIFIED)
      view->rectified = flags->rectified;
    if (flags->shows_robot) memcpy(view->config, flags->config, sizeof view->config);
    view->shows_robot |= flags->shows_robot;
  }
  return TP_OK;
}

static tp_status list_sources(const tp_scene_options *options, const tp_robot *robot,
                              reading *found, tp_error *error) {
  tp_source source;
  TP_TRY(describe_source(options, &robot->arm, &source, error));
  const bool described = source.posed || source.shows_robot || tp_source_keys(&source);
  for (int i = 0; i < options->count; i++) {
    const char *path = options->paths[i];
    if (tp_is_bag(path)) {
      TP_TRY(add_bag(
          &(tp_bag_request){path, options->topics, options->base_frame, source.posed, robot},
          &source, found, error));
      continue;
    }
    if (tp_is_views_file(path) && described)
      return TP_REJECT(
          error, "%s gives its views' units, poses and joints, so leave out those flags", path);
    TP_TRY(tp_sources_add_path(path, &source, &robot->arm, &found->sources, error));
  }
  if ((options->topics || options->base_frame) && !found->scratch[0])
    return TP_FAIL(error, TP_BAD_INPUT, "bad_usage", "--topics and --base-frame are for a ROS bag");
  return TP_OK;
}

// The robot is cut out of the scan there, so wrong joints would delete real obstacles.
static tp_status check_seen_joints(const tp_robot *robot, const tp_source *source,
                                   tp_error *error) {
  float config[TP_MAX_DOF] = {0};
  memcpy(config, source->config, sizeof *config * robot->arm.joint_count);
  // The robot file's ranges may be narrower than the real arm's, but no turn is as large as this.
  bool plausible = true;
  for (int j = 0; j < robot->arm.joint_count; j++) plausible &= fabsf(config[j]) <= 2 * TP_PI + 1;
  if (!source->shows_robot || plausible || tp_check_range(robot, config, error) == TP_OK)
    return TP_OK;
  tp_error_prefix(error, "where the scan shows the robot");
  return TP_BAD_INPUT;
}

static tp_status read_scene(const tp_context *context, const tp_scene_options *options,
                            reading *found, tp_error *error) {
  const tp_sources *sources = &found->sources;
  tp_evidence *evidence = &found->evidence;
  tp_gathered *counts = &found->counts;
  tp_gathering gathering = gathering_of(context);
  if (options->count < 1) return TP_REJECT(error, "no file is named");
  TP_TRY(list_sources(options, &context->robot, found, error));
  for (const tp_source *source = sources->all; source < sources->all + sources->count; source++)
    TP_TRY(check_seen_joints(&context->robot, source, error));
  gathering.depth_model = options->depth_model;
  gathering.crops = options->crop != NULL;
  if (options->crop) gathering.crop = tp_box_around(options->crop, 2);
  TP_TRY(tp_check_box_units(gathering.arm, "--crop", &gathering.crop, gathering.crops, error));
  TP_TRY(tp_gather(sources, &gathering, evidence, counts, error));
  if (evidence->cloud.count > 0 || evidence->mesh.count > 0 || gathering.safety.empty_world)
    return TP_OK;
  return TP_FAIL(
      error, TP_BAD_INPUT, counts->read ? "empty_cloud" : "cloud_out_of_reach",
      "%s: no point is left, of %lld near enough to read; check its units, its pose and the crop",
      options->paths[0], (long long)counts->read);
}

// A view's file is gone by now, so a message about one names the bag's view alone.
static void name_bag(const reading *found, tp_error *error) {
  char *path = strstr(error->message, found->scratch);
  const char *view = path ? strstr(path + strlen(found->scratch), "/view") : NULL;
  if (view) memmove(path, view + 1, strlen(view + 1) + 1);
}

static void report_bag(const tp_listener *to, const tp_bag_facts *bag, bool posed) {
  api_report_text(to, posed ? "sensor_frame" : "base_frame", bag->base_frame);
  api_report_text(to, "topics", bag->topics);
  api_report_number(to, "bag_views", bag->views, "%.0f");
  api_report_number(to, "unplaced_messages", bag->unplaced, bag->unplaced ? "%.0f" : NULL);
}

tp_status tp_load_scene(tp_context *context, const tp_scene_options *options, tp_error *error) {
  reading found = {0};
  const tp_status read = API_AMONG_FILES(read_scene(context, options, &found, error));
  tp_scratch_remove(found.scratch);
  if (read != TP_OK && found.scratch[0]) name_bag(&found, error);
  const tp_status status = adopt(context, read, &found.evidence, error);
  if (status != read) tp_error_prefix(error, "%s", options->paths[0]);
  free(status == TP_OK ? context->sources.all : found.sources.all);
  TP_TRY(status);
  context->sources = found.sources;
  const tp_gathered counts = context->counts = found.counts;
  if (found.scratch[0]) report_bag(&context->listener, &found.bag, options->pose != NULL);
  snprintf(context->scene_name, sizeof context->scene_name, "%s", options->paths[0]);
  if (counts.columns[0] && !found.scratch[0])
    api_report_text(&context->listener, "columns", counts.columns);
  const int64_t removed[] = {counts.invalid, counts.flying, counts.body, counts.cropped};
  static const char *const keys[] = {"invalid_points", "flying_points", "robot_points",
                                     "cropped_points"};
  for (int i = 0; i < 4; i++)
    api_report_number(&context->listener, keys[i], (double)removed[i], removed[i] ? "%.0f" : NULL);
  if (found.evidence.cloud.deviation > 0)
    api_report_number(&context->listener, "cloud_deviation", found.evidence.cloud.deviation,
                      "%.4f m");
  return TP_OK;
}

tp_status tp_load_cloud(tp_context *context, const char *path, tp_error *error) {
  return tp_load_scene(context, &(tp_scene_options){&path, .count = 1}, error);
}

tp_status tp_list_holes(tp_context *context, tp_found_hole *holes, int most, int *count,
                        tp_error *error) {
  const tp_safety safety = api_safety(context);
  tp_holes found;
  *count = 0;
  TP_TRY(tp_find_holes(&context->evidence, &context->robot.arm, &safety, &found, error));
  for (; *count < most && *count < found.count; ++*count) holes[*count] = found.all[*count];
  return TP_OK;
}

tp_status tp_find_hole(tp_context *context, const char *words, const char *detector,
                       const char *text_model, int *hole, tp_error *error) {
  const tp_query query = {words, detector, text_model, context->backend->threads};
  tp_holes holes;
  tp_sighting sighting;
  TP_TRY(tp_list_holes(context, holes.all, TP_MAX_OPENINGS, &holes.count, error));
  TP_TRY(API_AMONG_FILES(tp_find_by_words(&query, &context->sources, &context->evidence.cloud,
                                          &holes, &sighting, error)));
  api_report_number(&context->listener, "detector_score", sighting.score, "%.2f");
  api_report_list(&context->listener, "detected_at", &sighting.lifted, 3, "%.4f");
  *hole = sighting.hole;
  return TP_OK;
}
