#include "api/context.h"
#include "cli/report.h"
#include "cli/scene_input.h"

typedef struct {
  const char *output;
  float voxel;
  cli_planning planning;
  cli_scene_input seen;
} job;

static tp_status fuse(cli_call *call, job *work, tp_error *error) {
  if (!tp_path_ends_in(work->output, ".ply"))
    return CLI_MISUSE(call, error, "%s: the output's name must end in .ply", work->output);
  TP_TRY(cli_open(call, &work->planning, error));
  tp_context *context = work->planning.context;
  context->gathering.only_counts_cropped = context->gathering.points_only = true;
  context->gathering.voxel = work->voxel;
  TP_TRY(cli_load_scene(call, &work->seen, context, error));
  const tp_cloud *cloud = &context->evidence.cloud;
  const tp_sources *sources = &context->sources;
  for (int i = 0; i < sources->count; i++) {
    if (tp_same_file(sources->all[i].path, work->output))
      return TP_REJECT(error, "%s: the output would replace one of the views", work->output);
  }
  const tp_box box = tp_box_around((const tp_vec3 *)work->seen.crop.values, 2),
               *crop = work->seen.crop.count ? &box : NULL;
  const int64_t count = cloud->count - context->counts.cropped;
  if (count == 0) {
    return TP_FAIL(error, TP_BAD_INPUT, "empty_cloud",
                   "no point is left inside the crop; check the units, the pose and the crop");
  }
  const tp_cloud_notes notes = {crop, context->counts.has_near_limit};
  TP_TRY(tp_cloud_write(work->output, cloud, &notes, error));
  tp_box bounds = tp_box_empty();
  for (int i = 0; i < cloud->count; i++) {
    if (!crop || tp_box_gap(*crop, cloud->points[i]) == 0)
      bounds = tp_box_add(bounds, cloud->points[i]);
  }
  cli_report_count(call, "thinned_points", context->counts.thinned);
  cli_report_count(call, "points", count);
  cli_report_count(call, "sensor_origins", tp_cloud_has_origins(cloud) ? cloud->view_count : 0);
  cli_report_vec3(call, "min", bounds.low, "%.4f");
  cli_report_vec3(call, "max", bounds.high, "%.4f");
  cli_report_message(call, "Wrote %s", work->output);
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.voxel = 0.0015F, cli_planning_defaults(CLI_NO_MODEL)};
  const cli_option options[] = {
      CLI_CLOUD_ARGUMENT(&work.seen),
      {"--output", "OUT.ply", "the cloud to write", .output = &work.output, .required = true},
      {"--voxel", "M",
       "keep one point of each view in each cube of this size; 0 keeps all (default: 0.0015)",
       .number = &work.voxel, .high = 0.1},
      CLI_SCENE_OPTIONS(&work.seen, &work.planning),
      CLI_ROBOT_OPTION(&work.planning.settings.robot),
      CLI_FLOOR_OPTION(&work.planning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  if (work.voxel > 0 && work.voxel < 1e-4F)
    return CLI_MISUSE(call, error, "--voxel is 0, or at least 0.0001");
  const tp_status status = fuse(call, &work, error);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_cloud = {
    .name = "cloud",
    .usage = "FILE... -o OUT.ply",
    .summary = "Fuse, clean, crop and thin clouds, meshes, depth images or photographs",
    .example = "thread cloud part.stl --units mm --pose 0.8,0,0,0,0,0,1 -o scene.ply",
    .run = run,
};
