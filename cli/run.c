#include <string.h>

#include "cli/planning.h"
#include "cli/report.h"
#include "train/rollout.h"

typedef struct {
  const char *scene_path, *family_name, *cloud_path, *plan_path, *output;
  bool no_camera;
  cli_planning planning;
  tp_scene scene;
  tp_cloud cloud;
  tp_plan plan;
  tp_episode episode;
} job;

static tp_status load_scene(cli_call *call, job *work, tp_error *error) {
  const tp_arm *arm = &work->planning.robot.arm;
  if (work->scene_path) return tp_scene_read(work->scene_path, arm, &work->scene, error);
  tp_family families[TP_FAMILY_COUNT];
  int count = 0;
  TP_TRY(tp_families_parse(work->family_name ? work->family_name : "position", families, &count,
                           error));
  if (count != 1) return CLI_MISUSE(call, error, "--family takes one name here");
  cli_report_text(call, "family", tp_family_name(families[0]));
  return tp_scene_draw(families[0], call->seed, arm, &work->scene, error);
}

static tp_status load_with_plan(cli_call *call, job *work, tp_error *error) {
  cli_planning *planning = &work->planning;
  if (work->cloud_path || planning->settings.model_path || planning->method_name ||
      planning->settings.policy_path || planning->constant_residual.count ||
      planning->settings.planner.candidates || planning->settings.planner.steps) {
    return CLI_MISUSE(
        call, error,
        "with --plan nothing is planned, so leave out --cloud and the planner's flags");
  }
  if (planning->robot_name) TP_TRY(tp_robot_load(planning->robot_name, &planning->robot, error));
  TP_TRY(tp_plan_read(work->plan_path, &work->plan, &planning->robot, error));
  TP_TRY(load_scene(call, work, error));
  const size_t bytes = (size_t)planning->robot.arm.dof * sizeof(float);
  if (memcmp(work->scene.start, work->plan.configs, bytes) != 0) {
    cli_note("the arm is placed at the plan's start, which is not the scene's");
    memcpy(work->scene.start, work->plan.configs, bytes);
  }
  return TP_OK;
}

static tp_status load_with_planner(cli_call *call, job *work, tp_error *error) {
  work->planning.settings.planner.unchecked = true;
  TP_TRY(cli_planning_open(call, &work->planning, error));
  TP_TRY(load_scene(call, work, error));
  cli_report_text(call, "method", work->planning.agent.traits.name);
  cli_report_text(call, "backend", work->planning.backend->name);
  if (work->cloud_path) return tp_cloud_read(work->cloud_path, &work->cloud, error);
  return TP_OK;
}

static tp_status conclude(cli_call *call, const job *work, const tp_outcome *outcome,
                          tp_error *error) {
  const tp_score *score = &outcome->score;
  cli_report_bool(call, "success", score->success);
  cli_report_bool(call, "collision", score->collision);
  cli_report_bool(call, "backbone_in_wall", score->backbone_in_wall);
  cli_report_number(call, "tip_distance", score->tip_distance, "%.4f m");
  cli_report_number(call, "clearance", score->clearance, "%.4f m");
  cli_report_number(call, "smoothness", score->smoothness, "%.5f m^2");
  cli_report_number(call, "duration", (work->episode.frame_count - 1) * TP_CONTROL_PERIOD,
                    "%.2f s");
  cli_report_count(call, "plans", work->episode.plan_count);
  if (work->planning.agent.planner && work->episode.plan_count > 0) {
    cli_report_text(call, "opening", tp_passage_name(outcome->report.passage));
  }
  if (outcome->cut_short) {
    *error = outcome->cause;
    return TP_UNSAFE;
  }
  if (score->collision) {
    return TP_FAIL(error, TP_UNSAFE, "collision",
                   "the arm collided; its tip ended %.1f mm from the goal",
                   1000 * score->tip_distance);
  }
  if (!score->success) {
    return TP_FAIL(error, TP_UNSAFE, "missed_goal", "the tip ended %.1f mm from the goal",
                   1000 * score->tip_distance);
  }
  cli_report_message(call, "The arm reached the goal with no collision");
  return TP_OK;
}

static tp_status simulate(cli_call *call, job *work, tp_error *error) {
  if (work->scene_path && work->family_name) {
    return CLI_MISUSE(call, error, "give a scene file or --family, not both");
  }
  TP_TRY(work->plan_path ? load_with_plan(call, work, error)
                         : load_with_planner(call, work, error));
  const tp_rollout rollout = {.robot = &work->planning.robot,
                              .scene = &work->scene,
                              .seed = call->seed,
                              .agent = work->plan_path ? NULL : &work->planning.agent,
                              .cloud = work->cloud_path ? &work->cloud : NULL,
                              .plan = work->plan_path ? &work->plan : NULL,
                              .looks = !work->no_camera};
  tp_outcome outcome;
  const tp_status status = tp_roll_out(&rollout, &work->episode, &outcome, error);
  if (status == TP_BAD_INPUT && work->cloud_path) tp_error_prefix(error, "%s", work->cloud_path);
  TP_TRY(status);
  if (work->output) {
    TP_TRY(tp_scene_format(&work->scene, &rollout.robot->arm, &work->episode.scene, error));
    work->episode.scene_mesh = work->scene.meshes.mesh;
    work->scene.meshes.mesh = (tp_mesh){0};
    TP_TRY(tp_episode_write(work->output, &work->episode, rollout.robot, error));
  }
  return conclude(call, work, &outcome, error);
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.planning = CLI_PLANNING_DEFAULTS};
  const cli_option options[] = {
      {"SCENE.yaml", .input = &work.scene_path},
      {"--family", "NAME", "draw the scene from this family, by --seed (default: position)",
       .text = &work.family_name},
      {"--cloud", "FILE", "plan from this cloud in place of the simulated scan",
       .input = &work.cloud_path},
      {"--plan", "PLAN.h5", "track this plan", .input = &work.plan_path},
      {"--output", "EPISODE.h5", "the episode to write", .output = &work.output},
      {"--no-camera", NULL, "do not look through the tip's camera while moving",
       .on = &work.no_camera},
      CLI_METHOD_OPTION(&work.planning),
      CLI_SAMPLING_OPTIONS(&work.planning),
      CLI_POLICY_OPTIONS(&work.planning),
      CLI_SAFETY_OPTIONS(&work.planning.settings.planner.safety),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = simulate(call, &work, error);
  tp_episode_free(&work.episode);
  tp_plan_free(&work.plan);
  tp_scene_free(&work.scene);
  tp_cloud_free(&work.cloud);
  cli_planning_close(&work.planning);
  return status;
}

const cli_command cli_run = {
    .name = "run",
    .usage = "[SCENE.yaml | --family NAME]",
    .summary = "Scan a simulated scene, plan, and thread the arm in MuJoCo",
    .example = "thread run --family tight --seed 7 -o episode.h5",
    .run = run,
};
