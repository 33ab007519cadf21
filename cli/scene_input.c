#include "cli/scene_input.h"

#include <math.h>
#include <string.h>

#include "cli/report.h"
#include "core/util/text.h"

static tp_status refuse_idle_flags(const cli_call *call, const cli_scene_input *seen,
                                   tp_error *error) {
  const tp_scene_options *given = &seen->options;
  if (!seen->words && (seen->detector || seen->text_model))
    return CLI_MISUSE(call, error, "--detector and --text-model are for --goal-text");
  if (!cli_has_files(seen) &&
      (seen->pose || seen->crop.count || seen->seen_joints.count || seen->seen_soft.count ||
       given->units || given->from_sensor || given->opengl_frame || given->columns ||
       given->camera_info || given->rectified || given->depth_model || given->topics ||
       given->base_frame))
    return CLI_MISUSE(call, error, "flags such as --pose and --units are for --cloud's file");
  return TP_OK;
}

tp_status cli_take_scene_flags(const cli_call *call, cli_scene_input *seen, tp_robot_facts robot,
                               tp_error *error) {
  tp_scene_options *options = &seen->options;
  if (seen->seen_soft.count && !seen->seen_joints.count)
    return CLI_MISUSE(call, error, "--seen-soft needs --seen-joints");
  TP_TRY(cli_take_joints(call, "--seen-joints", &seen->seen_joints, robot, seen->seen_at, error));
  TP_TRY(cli_take_config(call, "--seen-soft", &seen->seen_soft, 3 * robot.segment_count,
                         seen->seen_at + robot.joint_count, error));
  options->paths = seen->files.paths;
  options->count = seen->files.count ? seen->files.count : 1;
  const cli_option pose = {"--pose", "X,Y,Z,QX,QY,QZ,QW", .numbers = &seen->pose_values, .low = 7,
                           .high = 7};
  if (seen->pose) TP_TRY(cli_parse_numbers(call, &pose, seen->pose, error));
  options->pose = seen->pose ? seen->pose_values.exact : NULL;
  options->crop = cli_given(&seen->crop);
  options->seen_at = seen->seen_joints.count ? seen->seen_at : NULL;
  return TP_OK;
}

tp_status cli_load_scene(const cli_call *call, cli_scene_input *seen, tp_context *context,
                         tp_error *error) {
  TP_TRY(refuse_idle_flags(call, seen, error));
  if (!cli_has_files(seen)) return TP_OK;
  TP_TRY(cli_take_scene_flags(call, seen, tp_robot_of(context), error));
  return tp_load_scene(context, &seen->options, error);
}

static tp_status choose_hole(const cli_call *call, const cli_scene_input *seen, tp_context *context,
                             int count, int *chosen, tp_error *error) {
  if (seen->words)
    return tp_find_hole(context, seen->words, seen->detector, seen->text_model, chosen, error);
  double number = 0;
  if (!tp_parse_number(seen->goal + strlen("hole:"), &number) || number < 1 ||
      number != floor(number))
    return CLI_MISUSE(call, error, "--goal: '%s' is not hole:1, hole:2 and so on", seen->goal);
  if (number > count)
    return TP_FAIL(error, TP_UNSAFE, "goal_not_found", "there is no %s; the cloud shows %d",
                   seen->goal, count);
  *chosen = (int)number - 1;
  return TP_OK;
}

tp_status cli_find_goal(cli_call *call, const cli_scene_input *seen, tp_context *context,
                        tp_vec3 *goal, tp_error *error) {
  const float *way = seen->direction.values;
  if (seen->direction.count && hypotf(way[0], hypotf(way[1], way[2])) <= 1e-6F)
    return CLI_MISUSE(call, error, "--direction points nowhere");
  if (seen->goal && seen->words)
    return CLI_MISUSE(call, error, "give --goal or --goal-text, not both");
  if (!cli_has_goal(seen)) return TP_OK;
  if (seen->goal && strncmp(seen->goal, "hole:", strlen("hole:")) != 0) {
    cli_numbers point;
    const cli_option option = {"--goal", "X,Y,Z or hole:N", .numbers = &point, .low = 3, .high = 3};
    TP_TRY(cli_parse_numbers(call, &option, seen->goal, error));
    memcpy(goal, point.values, sizeof *goal);
    return TP_OK;
  }
  if (!cli_has_files(seen))
    return CLI_MISUSE(call, error, "that goal is sought in a scene's files, so give --cloud");
  tp_found_hole holes[CLI_MAX_HOLES];
  int count = 0, chosen = 0;
  TP_TRY(tp_list_holes(context, holes, CLI_MAX_HOLES, &count, error));
  TP_TRY(choose_hole(call, seen, context, count, &chosen, error));
  *goal = holes[chosen].goal;
  cli_report_count(call, "hole", chosen + 1);
  cli_report_vec3(call, "goal", *goal, "%.4f");
  return TP_OK;
}
