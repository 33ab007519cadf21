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
#define CLI_SCENE_OPTIONS(seen, planning) CLI_GROUP(CLI_FILES_GROUP, \
  {"--units", "UNIT", "the files' unit: m, cm, mm, in, ft or a number of metres (default: m; mm for depths that are integers)", .text = &(seen)->options.units}, \
  {"--pose", "X,Y,Z,QX,QY,QZ,QW", "where the files' frame is in the robot's base frame, in metres, with w last", .text = &(seen)->pose}, \
  {"--from-sensor", NULL, "the origin of the files' frame is where the sensor was", .on = &(seen)->options.from_sensor}, \
  {"--opengl-frame", NULL, "the same, for a sensor that looked along that frame's -z", .on = &(seen)->options.opengl_frame}, \
  {"--columns", "X,Y,Z", "the columns of a table, by name or by number from 1 (default: by its header)", .text = &(seen)->options.columns}, \
  {"--camera-info", "FILE", "a depth image's intrinsics, from ROS or OpenCV", .input = &(seen)->options.camera_info}, \
  {"--rectified", "yes|no", "whether that image's distortion is undone already", .text = &(seen)->options.rectified}, \
  {"--topics", "TOPIC,...", "the topics to read from a ROS bag (default: every cloud and depth image)", .text = &(seen)->options.topics}, \
  {"--base-frame", "FRAME", "the robot's base in that bag's TF (default: base_link)", .text = &(seen)->options.base_frame}, \
  {"--crop", "X0,Y0,Z0,X1,Y1,Z1", "keep only the points in this box of the base frame; it frees no space", .numbers = &(seen)->crop, .low = 6, .high = 6}, \
  {"--seen-joints", "Q1,Q2,...", "remove the robot, which the files show at these joints", .numbers = &(seen)->seen_joints}, \
  {"--degrees", NULL, "the joints that flags give are in degrees", .on = &call->degrees, .needs = "--joints --goal-joints --seen-joints"}, \
  {"--seen-soft", "KX,KY,STRAIN,...", "the soft arm's shape in the files (default: straight)", .numbers = &(seen)->seen_soft}, \
  {"--raw", NULL, "keep flying pixels and stray points", .on = &(planning)->settings.raw}), \
  CLI_GROUP(CLI_VISION_GROUP, \
  {"--depth-model", "NAME|FOLDER", "finds depth in photographs (default: onnx-community/depth-anything-v2-small)", .text = &(seen)->options.depth_model})
#define CLI_GOAL_OPTIONS(seen) CLI_GROUP(CLI_GOAL_GROUP, \
  {"--goal", "X,Y,Z|hole:N", "where the tip ends, in metres in the base frame, or past a hole that 'thread holes' lists", .text = &(seen)->goal}, \
  {"--goal-text", "WORDS", "or end past the opening that these words describe in the photographs", .text = &(seen)->words}), \
  CLI_GROUP(CLI_DETAIL_GROUP, \
  {"--direction", "X,Y,Z", "the way that the tip points at the goal (default: any)", .numbers = &(seen)->direction, .low = 3, .high = 3}), \
  CLI_GROUP(CLI_VISION_GROUP, \
  {"--detector", "NAME|FOLDER", "finds the words of --goal-text in photographs (default: onnx-community/owlv2-base-patch16-ensemble-ONNX)", .text = &(seen)->detector}, \
  {"--text-model", "NAME|FOLDER", "reads the words for a YOLO-World detector (default: Xenova/clip-vit-base-patch32)", .text = &(seen)->text_model})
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
