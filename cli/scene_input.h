// What the commands that read a scene share: their flags for it, and for the goal in it.
#ifndef CLI_SCENE_INPUT_H_
#define CLI_SCENE_INPUT_H_

#include "cli/planning.h"

enum { CLI_MAX_HOLES = 64 };

// Starts zeroed.
typedef struct {
  cli_paths files;
  tp_scene_options options;
  cli_numbers crop, seen_joints, seen_soft, direction;
  const char *pose, *goal, *words, *detector, *text_model;
  cli_numbers pose_values;  // these two are what the options point to
  float seen_at[CLI_MAX_NUMBERS];
} cli_scene_input;

// Rows for a table of options.
// clang-format off
#define CLI_CLOUD_ARGUMENT(seen) {"CLOUD", .inputs = &(seen)->files, .required = true}
#define CLI_CLOUD_OPTION(seen, help) {"--cloud", "FILE", help, .input = (seen)->files.paths}
#define CLI_SCENE_OPTIONS(seen, planning) \
  {"--units", "UNIT", "of the files: m, cm, mm, in, ft or a number of metres (default: m; mm for depths that are integers)", .text = &(seen)->options.units}, \
  {"--pose", "X,Y,Z,QX,QY,QZ,QW", "of the files' frame in the base's, in metres", .text = &(seen)->pose}, \
  {"--from-sensor", NULL, "that frame's origin is where the sensor was", .on = &(seen)->options.from_sensor}, \
  {"--opengl-frame", NULL, "the same, of a sensor that looked along that frame's -z", .on = &(seen)->options.opengl_frame}, \
  {"--columns", "X,Y,Z", "of a table, by name or by number from 1 (default: by its header)", .text = &(seen)->options.columns}, \
  {"--camera-info", "FILE", "a depth image's intrinsics, from ROS or OpenCV", .input = &(seen)->options.camera_info}, \
  {"--rectified", "yes|no", "whether that image's distortion is undone already", .text = &(seen)->options.rectified}, \
  {"--topics", "TOPIC,...", "of a ROS bag (default: every cloud and depth image)", .text = &(seen)->options.topics}, \
  {"--base-frame", "FRAME", "the robot's base in that bag's TF (default: base_link)", .text = &(seen)->options.base_frame}, \
  {"--crop", "X0,Y0,Z0,X1,Y1,Z1", "keep only the points in this box of the base frame; it frees no space", .numbers = &(seen)->crop, .low = 6, .high = 6}, \
  {"--seen-joints", "Q1,Q2,...", "remove the robot, which the files show at these joints", .numbers = &(seen)->seen_joints}, \
  {"--degrees", NULL, "the joints that flags give are in degrees", .on = &call->degrees, .needs = "--joints --goal-joints --seen-joints"}, \
  {"--seen-soft", "KX,KY,STRAIN,...", "and with this soft shape (default: straight)", .numbers = &(seen)->seen_soft}, \
  {"--raw", NULL, "keep flying pixels and stray points", .on = &(planning)->settings.raw}, \
  {"--depth-model", "NAME|FOLDER", "for photographs (default: onnx-community/depth-anything-v2-small)", .text = &(seen)->options.depth_model}
#define CLI_GOAL_OPTIONS(seen) \
  {"--goal", "X,Y,Z|hole:N", "where the tip ends, in metres in the base frame, or past a hole that 'thread holes' lists", .text = &(seen)->goal}, \
  {"--goal-text", "WORDS", "or past the opening that the photographs show as this", .text = &(seen)->words}, \
  {"--direction", "X,Y,Z", "the way that the tip then points (default: any)", .numbers = &(seen)->direction, .low = 3, .high = 3}, \
  {"--detector", "NAME|FOLDER", "for the words (default: onnx-community/owlv2-base-patch16-ensemble-ONNX)", .text = &(seen)->detector}, \
  {"--text-model", "NAME|FOLDER", "for a YOLO-World detector (default: Xenova/clip-vit-base-patch32)", .text = &(seen)->text_model}
// clang-format on

static inline bool cli_has_files(const cli_scene_input *seen) {
  return seen->files.paths[0] != NULL;
}
static inline bool cli_has_goal(const cli_scene_input *seen) {
  return seen->goal || seen->words;
}

// Completes the options from the flags.
tp_status cli_take_scene_flags(const cli_call *call, cli_scene_input *seen, tp_robot_facts robot,
                               tp_error *error);
// Loads the files, if any are named.
tp_status cli_load_scene(const cli_call *call, cli_scene_input *seen, tp_context *context,
                         tp_error *error);
// Follows that. With no goal among the flags, `goal` stays as it is.
tp_status cli_find_goal(cli_call *call, const cli_scene_input *seen, tp_context *context,
                        tp_vec3 *goal, tp_error *error);

#endif
