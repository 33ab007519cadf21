#include <stdlib.h>

#include "cable/perception/eyes.h"
#include "cli/options.h"
#include "cli/report.h"
#include "core/sensor/scan_manifest.h"

typedef struct {
  const char *image_path, *depth_path, *camera_info, *units, *rectified, *model;
  cli_numbers pose;
  tp_depth_picture depth;
  tp_shot shot;
  tp_eyes eyes;
} job;

static void report(cli_call *call, const tp_board *board, int seen) {
  cJSON *particles = cli_report_rows(call, "particles"), *clips = cli_report_rows(call, "clips");
  for (const tp_vec3 *at = board->particles; at < board->particles + TP_PARTICLES; at++)
    cJSON_AddItemToArray(particles, cJSON_CreateFloatArray((float[]){at->x, at->y, at->z}, 3));
  for (const tp_clip *clip = board->clips; clip < board->clips + TP_CLIPS; clip++) {
    cJSON_AddItemToArray(
        clips, cJSON_CreateFloatArray((float[]){clip->x, clip->y, clip->yaw, clip->base}, 4));
    cli_report_line(call, "clip at %.4f, %.4f, turned by %.3f, %s", clip->x, clip->y, clip->yaw,
                    clip->base > 0 ? "on a base" : "open");
  }
  cJSON *labels = cli_report_rows(call, "labels");
  for (int i = 0; i < TP_CLIPS; i++)
    cJSON_AddItemToArray(labels, cJSON_CreateNumber(TP_MASK_FIRST_CLIP + board->colours[i]));
  cli_report_vec3(call, "head", board->particles[0], "%.4f");
  cli_report_count(call, "seen_particles", seen);
  cli_report_count(call, "routed", tp_routed_count(board));
  cli_report_message(call, "Found the cable and %d clips", TP_CLIPS);
}

static tp_status read_shot(job *work, tp_error *error) {
  tp_shot *shot = &work->shot;
  float unit = 0;
  TP_TRY(tp_unit_parse(work->units, &unit, error));
  TP_TRY(tp_pose_parse(work->pose.values, &shot->pose, error));
  tp_rectification state = TP_MAYBE_RECTIFIED;
  if (work->rectified) TP_TRY(tp_rectification_parse(work->rectified, &state, error));
  TP_TRY(tp_camera_read_as(work->camera_info, state, &shot->lens, error));
  TP_TRY(tp_picture_read(work->image_path, &shot->colour, error));
  TP_TRY(tp_depth_read(work->depth_path, &work->depth, error));
  TP_TRY(tp_camera_suits(&shot->lens, shot->colour.width, shot->colour.height, work->image_path,
                         error));
  TP_TRY(
      tp_camera_suits(&shot->lens, work->depth.width, work->depth.height, work->depth_path, error));
  TP_TRY(tp_depth_widen(&work->depth, &shot->depth, error));
  for (size_t i = 0; i < (size_t)shot->depth.width * shot->depth.height; i++)
    shot->depth.values[i] *= work->depth.values[i] == UINT16_MAX ? 0 : unit;
  return TP_OK;
}

static tp_status sense(cli_call *call, job *work, tp_error *error) {
  const tp_shot *shot = &work->shot;
  TP_TRY(read_shot(work, error));
  // The segmenter could tell no clips apart in a grey image.
  const bool masked = tp_is_mask(&shot->colour);
  if (masked && work->model)
    return CLI_MISUSE(call, error, "--model is for a colour image, and %s is a mask",
                      work->image_path);
  if (masked) work->eyes.masker = tp_fixed_masker(&shot->colour);
  if (!masked) TP_TRY(tp_eyes_open(work->model, &work->eyes, error));
  tp_board board = {0};
  int seen = 0;
  TP_TRY(tp_eyes_label(&work->eyes, shot, error));
  TP_TRY(tp_eyes_find_cable(&work->eyes, shot, &board, &seen, error));
  TP_TRY(tp_eyes_find_clips(&work->eyes, shot, &board, error));
  report(call, &board, seen);
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.units = "mm"};
  const cli_option options[] = {
      {"IMAGE.png", .input = &work.image_path, .required = true},
      {"DEPTH.png", .input = &work.depth_path, .required = true},
      {"--camera-info", "FILE", "their ROS intrinsics", .input = &work.camera_info,
       .required = true},
      {"--pose", "X,Y,Z,QX,QY,QZ,QW", "of the optical frame in the board's", .numbers = &work.pose,
       .low = 7, .high = 7, .required = true},
      {"--rectified", "yes|no", "whether their distortion is undone already",
       .text = &work.rectified},
      {"--units", "UNIT", "of the depths (default: mm)", .text = &work.units},
      {"--model", "SEGMENTER.h5", "for a colour image (default: the shipped one)",
       .input = &work.model},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = sense(call, &work, error);
  tp_picture_free(&work.shot.colour);
  free(work.shot.depth.values);
  free(work.depth.values);
  tp_eyes_close(&work.eyes);
  return status;
}

const cli_command cli_cable = {
    .name = "cable",
    .usage = "IMAGE.png DEPTH.png --camera-info FILE --pose X,Y,Z,QX,QY,QZ,QW",
    .summary =
        "Find a cable's particles and the clips' poses in a colour image or a mask, with depths",
    .example = "thread cable mask.png depth.png --camera-info camera.yaml --pose 0.1,0,0.5,1,0,0,0",
    .run = run,
};
