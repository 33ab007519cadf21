#include "api/run.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api/findings.h"
#include "api/placement.h"
#include "api/rig.h"
#include "api/task.h"
#include "core/records/cheap_files.h"
#include "host/control/departure.h"
#include "infer/display/map_samples.h"
#include "infer/planning/retime.h"
#include "threadplan/run.h"
#include "train/rl/adaptation.h"

typedef struct {
  const tp_run_request *request;
  tp_loaded_task task;  // unless a motion is given
  tp_goal goal;
  bool withdraws;         // by the controller, and not by a step
  tp_plan plan;           // a copy of the request's motion, or the task's whole plan; or empty
  tp_step_records steps;  // of that plan
  tp_scene scene;         // a borrowing copy
  char output[TP_PATH_SIZE];
  tp_claim claim;
  tp_journal journal;
  tp_episode episode;
  tp_outcome outcome;
  tp_experience experience;
  tp_replay_data replay;
} job;

static tp_status ready_agent(tp_context *context, bool declared_open, tp_error *error) {
  tp_safety safety = api_safety(context);
  safety.declared_open |= declared_open;
  context->mapped = false;
  if (context->agent.planner) TP_TRY(tp_checker_set_safety(api_checker(context), &safety, error));
  return api_ready_to_move(context, error);
}

tp_status api_roll_out(tp_context *context, tp_rollout rollout, tp_episode *episode,
                       tp_outcome *outcome, tp_error *error) {
  tp_planner *planner = context->agent.planner;
  tp_controller_close(&context->controller);
  TP_TRY(ready_agent(context, false, error));
  rollout.agent = &context->agent;
  rollout.looks = !context->no_camera;
  if (planner) tp_planner_uncheck(planner, true);
  const tp_status status = tp_roll_out(&rollout, episode, outcome, error);
  if (planner) tp_planner_uncheck(planner, false);
  return status;
}

tp_status api_write_episode(const char *path, tp_episode episode, const tp_robot *robot,
                            const tp_scene *scene, tp_error *error) {
  api_enter_files();
  tp_status status = scene ? tp_scene_format(scene, &robot->arm, &episode.scene, error) : TP_OK;
  if (scene) episode.scene_mesh = scene->meshes.mesh;
  if (status == TP_OK) status = tp_episode_write(path, &episode, robot, error);
  free(episode.scene);
  return api_leave_files(status);
}

// Of several goals the run takes one that it can plan to, if need be through hidden space.
static tp_status choose_goal(tp_context *context, job *work, tp_safety safety,
                             tp_plan_request request, tp_error *error) {
  tp_status status = api_plan_steps(context, &work->task, safety, request, error);
  request.through_hidden = true;
  if (status == TP_UNSAFE && !context->no_camera && !api_checker(context)->map.complete)
    status = api_plan_steps(context, &work->task, safety, request, error);
  TP_TRY(status);
  work->goal = tp_goal_of(&context->robot.arm, work->task.steps, context->latest_steps.all->goal);
  api_report_steps(&context->listener, &context->robot.arm, context->latest_steps);
  return TP_OK;
}

static bool is_pursued(const tp_context *context, const job *work) {
  return tp_task_is_one_reach(&work->task) && api_max_jerk(context, &work->task) == 0;
}

static bool plans_first(const tp_context *context, const job *work) {
  return work->task.count > 0 && (!is_pursued(context, work) || work->task.steps->given.count > 1);
}

// Does what planning must come before the run, from `start` [dof].
static tp_status plan_first(tp_context *context, job *work, const float *start, tp_error *error) {
  const tp_plan_request request = {start, .seed = work->request->seed};
  tp_safety safety = api_safety(context);
  safety.declared_open |= context->has_rig && work->request->person->declared_open;
  TP_TRY(api_require_planner(context, error));
  const tp_status status = is_pursued(context, work)
                               ? choose_goal(context, work, safety, request, error)
                               : api_plan_steps(context, &work->task, safety, request, error);
  context->mapped = false;
  if (status != TP_OK) api_report_unseen(&context->listener, &context->report.unseen);
  if (status != TP_OK || is_pursued(context, work)) return status;
  work->goal = (tp_goal){context->latest.goal, .direction = context->latest.direction};
  api_report_steps(&context->listener, &context->robot.arm, context->latest_steps);
  TP_TRY(tp_steps_copy(context->latest_steps, &work->steps, error));
  return tp_plan_copy(&context->latest, context->robot.arm.dof, &work->plan, error);
}

static bool has_own_goal(const tp_context *context, const job *work) {
  return work->request->task || work->steps.count || (context->has_rig && work->withdraws);
}

// Returns why the run has failed its own goal, its steps or its way out, if `reason` is set.
static tp_error judge(const tp_context *context, job *work) {
  const tp_arm *arm = &context->robot.arm;
  tp_episode *episode = &work->episode;
  const bool ended = !work->outcome.cut_short;
  api_verdict verdict = {episode->success, episode->tip_distance, .deviation = NAN};
  if (episode->frame_count == 0) return verdict.fault;
  if (has_own_goal(context, work))
    verdict = work->steps.count && ended ? api_judge_steps(arm, episode, work->steps)
                                         : api_judge_goal(arm, episode, &work->goal);
  if (work->request->withdraw) {
    const bool left =
        ended && verdict.success &&
        (!work->withdraws || api_require_return(arm, episode, &verdict.fault) == TP_OK);
    api_report_flag(&context->listener, "withdrew", verdict.success = left);
  }
  episode->success = ended && verdict.success;
  episode->tip_distance = verdict.distance;
  if (!isnan(verdict.deviation))
    api_report_number(&context->listener, "tracked_deviation", verdict.deviation, "%.5f m");
  return verdict.fault;
}

// Only a file needs the cameras' images.
static tp_camera_log *camera_log_of(job *work) {
  return work->output[0] ? &work->replay.cameras : NULL;
}

// The record of a run is worth more than its pictures, so it does not fail for want of them.
static void gather_replay(tp_context *context, job *work) {
  const tp_episode *episode = &work->episode;
  tp_replay_data *replay = &work->replay;
  api_enter_files();
  if (context->robot_name[0])
    tp_link_meshes_load(context->robot_name, &context->robot, &replay->meshes);
  (void)api_leave_files(TP_OK);
  work->episode.replay_data = replay;
  if (replay->cameras.image_count == 0 || episode->frame_count == 0) return;
  const tp_work_area area =
      tp_find_work_area(&context->robot.arm, episode->states->backbone, &work->goal.point, NULL);
  (void)tp_sample_map_growth(&api_checker(context)->map, &context->evidence.cloud, area,
                             episode->frame_count, replay, &(tp_error){0});
}

// The place stays solid in the context's scene, for its later plans.
static tp_status mark_touch(tp_context *context, const tp_touch *touch, tp_error *error) {
  tp_triangle mark[TP_TOUCH_TRIANGLES];
  if (touch->frame == 0) return TP_OK;
  tp_touch_mark(&context->robot.arm, touch, mark);
  const tp_box box = tp_box_around((const tp_vec3 *)mark, 3 * TP_TOUCH_TRIANGLES);
  api_report_list(&context->listener, "touched", &touch->place, 3, "%.4f");
  api_report_list(&context->listener, "keep_out", &box, 6, "%.4f");
  context->mapped = false;
  return tp_mesh_append(&context->evidence.mesh, mark, TP_TOUCH_TRIANGLES, error);
}

// Writes and reports the episode. With no simulated scene, nothing is known of collisions.
static tp_status conclude(tp_context *context, job *work, tp_error *error) {
  const tp_listener *to = &context->listener;
  const tp_outcome *outcome = &work->outcome;
  tp_episode *episode = &work->episode;
  const bool judged = context->has_simulated_scene;
  episode->simulated = !context->has_rig;
  const tp_error fault = judge(context, work);
  if (has_own_goal(context, work)) work->scene.goal = work->goal.point;
  episode->display_data =
      (tp_display_data){&context->evidence.cloud, .candidates = &outcome->report.candidates};
  if (work->output[0]) {
    gather_replay(context, work);
    TP_TRY(api_write_episode(work->output, *episode, &context->robot, judged ? &work->scene : NULL,
                             error));
  }
  tp_journal_close(&work->journal, true);
  TP_TRY(mark_touch(context, &outcome->touch, error));
  api_report_flag(to, "success", episode->success);
  api_report_number(to, "tip_distance", episode->tip_distance, "%.4f m");
  if (judged) {
    api_report_flag(to, "collision", outcome->score.collision);
    api_report_flag(to, "backbone_in_wall", outcome->score.backbone_in_wall);
    api_report_number(to, "clearance", outcome->score.clearance, "%.4f m");
    api_report_number(to, "smoothness", outcome->score.smoothness, "%.5f m^2");
  } else {
    api_report_number(to, "collision", NAN, NULL);
  }
  api_report_number(to, "duration", (episode->frame_count - 1) * context->robot.arm.period,
                    "%.2f s");
  api_report_number(to, "plans", episode->plan_count, "%.0f");
  if (context->agent.planner && !work->plan.configs && episode->plan_count > 0)
    api_report_text(to, "opening", tp_passage_name(outcome->report.passage));
  if (!outcome->cut_short && (episode->collision || !fault.reason))
    return tp_episode_verdict(episode, error);
  api_report_unseen(to, &outcome->report.unseen);
  *error = outcome->cut_short ? outcome->cause : fault;
  return TP_UNSAFE;
}

static tp_status simulate(tp_context *context, job *work, tp_error *error) {
  const size_t bytes = sizeof(float) * context->robot.arm.dof;
  if (work->request->adapt)
    return TP_REJECT(error, "a policy is adapted on a rig, so name one (--rig)");
  if (!context->has_simulated_scene)
    return TP_REJECT(error, "the context's settings name no rig, scene or family");
  if (plans_first(context, work)) TP_TRY(plan_first(context, work, work->scene.start, error));
  const tp_plan *plan = work->plan.configs ? &work->plan : NULL;
  if (plan && memcmp(work->scene.start, plan->configs, bytes) != 0) {
    api_report_text(&context->listener, NULL,
                    "the arm is placed at the plan's start, which is not the scene's");
    memcpy(work->scene.start, plan->configs, bytes);
  }
  if (!plan) api_report_text(&context->listener, "backend", context->backend->name);
  if (!plan && context->why_cpu[0])
    api_report_text(&context->listener, "why_cpu", context->why_cpu);
  TP_TRY(api_require_scene(context, true, error));
  const tp_rollout rollout = {&context->robot,
                              &work->scene,
                              work->request->seed,
                              .evidence = &context->evidence,
                              plan,
                              &work->goal,
                              .withdraws = work->withdraws,
                              .dynamics = context->dynamics,
                              camera_log_of(work)};
  const tp_status status =
      plan ? tp_roll_out(&rollout, &work->episode, &work->outcome, error)
           : api_roll_out(context, rollout, &work->episode, &work->outcome, error);
  if (status == TP_BAD_INPUT && context->scene_name[0])
    tp_error_prefix(error, "%s", context->scene_name);
  TP_TRY(status);
  return conclude(context, work, error);
}

static tp_status open_adapted_policy(tp_context *context, const char *path, tp_error *error) {
  tp_agent_settings settings = context->settings;
  if (settings.policy_path || settings.constant_residual || !context->agent.traits.feedback)
    return TP_REJECT(error,
                     "a policy that is adapted (--adapt) stands in for any other, and is for the "
                     "methods default and no-prior");
  settings.blank_policy = !tp_file_exists(path);
  settings.policy_path = settings.blank_policy ? NULL : path;
  context->has_residual = true;
  return API_AMONG_FILES(tp_agent_add_residual(&settings, &context->agent, error));
}

static tp_status adapt(tp_context *context, job *work, tp_error *error) {
  tp_policy *policy = &context->agent.residual.policy;
  TP_TRY(API_AMONG_FILES(tp_adapt_residual(&work->experience, &context->robot,
                                           context->calibration.lag, work->request->seed, policy,
                                           error)));
  TP_TRY(API_AMONG_FILES(tp_policy_save(work->request->adapt, policy, error)));
  api_report_number(&context->listener, "online_updates",
                    tp_policy_fact(policy, "online_updates", 0), "%.0f");
  return TP_OK;
}

static tp_status check_on_rig(tp_context *context, job *work, tp_error *error) {
  const int frames = work->plan.frame_count;
  TP_TRY(tp_slow_plan(&api_checker(context)->slowed.arm, &work->plan, error));
  tp_steps_rescale(work->steps, work->plan.frame_count);
  if (work->steps.count && work->plan.frame_count > frames)
    api_report_text(&context->listener, NULL,
                    "the plan is slowed to this rig's limits, and its paths and dwells with it");
  const tp_status status = api_check_plan(context, &work->plan, work->steps,
                                          work->request->person->declared_open, error);
  if (status != TP_OK) tp_error_prefix(error, "on this rig");
  context->mapped = false;
  return status;
}

static tp_status prepare_rig(tp_context *context, job *work, tp_control *control, tp_error *error) {
  const tp_run_request *request = work->request;
  TP_TRY(api_require_planner(context, error));
  if (!context->agent.traits.feedback && !tp_rig_is_internal(&context->session.rig))
    return TP_FAIL(error, TP_BAD_INPUT, "unchecked_method",
                   "the method %s has no feedback, so the arm could stray from what was checked. "
                   "It runs only in simulation; on a rig use default or no-prior",
                   context->agent.traits.name);
  TP_TRY(api_require_scene(context, true, error));
  if (request->adapt) TP_TRY(open_adapted_policy(context, request->adapt, error));
  context->simulated.goal = work->scene.goal = work->goal.point;
  TP_TRY(api_connect(context, request->person, request->seed, control, error));
  api_report_text(&context->listener, "robot", context->robot.name);
  api_report_flag(&context->listener, "emulated", context->calibration.emulated);
  api_report_number(&context->listener, "margin",
                    api_safety(context).margin + 2 * context->evidence.cloud.deviation, "%.4f m");
  TP_TRY(ready_agent(context, request->person->declared_open, error));
  if (plans_first(context, work)) {
    float start[TP_MAX_DOF] = {0};
    TP_TRY(tp_sense_start(control, start, error));
    TP_TRY(plan_first(context, work, start, error));
  }
  if (work->plan.configs) TP_TRY(check_on_rig(context, work, error));
  return tp_journal_open(work->output, &context->robot, work->goal.point, NULL, &work->journal,
                         error);
}

static tp_status drive_rig(tp_context *context, job *work, tp_error *error) {
  tp_control control;
  TP_TRY(prepare_rig(context, work, &control, error));
  control.agent = &context->agent;
  control.evidence = &context->evidence;
  control.goal = work->goal;
  control.withdraws = work->withdraws;
  control.seed = work->request->seed;
  control.looks = !context->no_camera;
  control.plan = work->plan.configs ? &work->plan : NULL;
  control.keeps_time = work->steps.count > 0;
  control.checker = api_checker(context);
  control.journal = &work->journal;
  control.experience = &work->experience;
  control.camera_log = camera_log_of(work);
  tp_outcome *outcome = &work->outcome;
  control.touch = &outcome->touch;
  const tp_status status = tp_control_run(&control, &work->episode, &outcome->report, error);
  outcome->cut_short = status != TP_OK;
  if (status != TP_OK) outcome->cause = *error;
  // After a fault the devices are left alone, unless a vented arm may now lie on a rim.
  const tp_rig *rig = &context->session.rig;
  context->session.rest_is_known &=
      status == TP_OK || (rig->limits.vents && !tp_driver_is_whole(rig));
  if (work->episode.frame_count < 2) {
    api_report_unseen(&context->listener, &outcome->report.unseen);
    return status;
  }
  if (control.sim) outcome->score = tp_sim_score(control.sim);
  tp_episode_conclude(&work->episode, &context->robot.arm, TP_SUCCESS_DISTANCE);
  work->episode.collision = outcome->score.collision;
  api_report_text(&context->listener, "episode", work->output);
  api_report_number(&context->listener, "late_steps", context->session.guard.late_steps, "%.0f");
  const tp_status verdict = conclude(context, work, error);
  if (verdict == TP_OK && work->request->adapt) return adapt(context, work, error);
  return status != TP_OK && verdict == TP_UNSAFE ? status : verdict;
}

// A rig's episode is always written, by default under a name from the time.
static tp_status claim_output(const tp_context *context, job *work, tp_error *error) {
  const char *given = work->request->episode;
  if (!given && !context->has_rig) return TP_OK;
  char stamp[TP_NAME_SIZE];
  strftime(stamp, sizeof stamp, "episode-%Y%m%d-%H%M%S",
           localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
  TP_TRY(tp_path_format(work->output, error, given ? "%s" : "%s.h5", given ? given : stamp));
  for (int more = 2; !given && tp_file_exists(work->output); more++)
    TP_TRY(tp_path_format(work->output, error, "%s-%d.h5", stamp, more));
  return API_AMONG_FILES(
      tp_claim_open(work->output, tp_is_simulated_episode, context->force, &work->claim, error));
}

// A plain goal is a task of one step.
static tp_status take_task(tp_context *context, job *work, tp_error *error) {
  const tp_run_request *request = work->request;
  if (!request->task && !request->goal && !context->has_simulated_scene)
    return TP_REJECT(error, "a run needs a goal (--goal) or a motion (--plan)");
  const tp_task_step step = {TP_TASK_REACH, 1, &work->goal.point,
                             .direction = work->goal.direction};
  TP_TRY(api_load_task(context,
                       request->task ? request->task : &(tp_task_request){&step, .step_count = 1},
                       &work->task, error));
  if (work->task.steps->targets) work->goal = tp_goal_of(&context->robot.arm, work->task.steps, 0);
  api_report_text(&context->listener, "method", context->agent.traits.name);
  if (!request->withdraw) return TP_OK;
  TP_TRY(api_require_planner(context, error));
  work->withdraws = is_pursued(context, work);
  if (work->withdraws) return TP_OK;
  if (work->task.count == TP_MAX_TASK_STEPS)
    return TP_REJECT(error, "the task has no room for a step that withdraws");
  return tp_task_add_step(&context->robot, &(tp_task_step){.action = TP_TASK_RETRACE}, &work->task,
                          error);
}

static tp_status take_motion(tp_context *context, job *work, tp_error *error) {
  tp_plan view;
  if (work->request->withdraw)
    return TP_REJECT(error,
                     "a given plan is followed as it is; to withdraw, plan it with a retrace");
  TP_TRY(api_plan_of(context, work->request->motion, context->robot.arm.dof, &view, error));
  TP_TRY(tp_plan_copy(&view, context->robot.arm.dof, &work->plan, error));
  TP_TRY(tp_steps_copy(api_steps_of(work->request->motion), &work->steps, error));
  if (context->has_rig || work->steps.count)
    work->goal = (tp_goal){view.goal, .direction = view.direction};
  return TP_OK;
}

static tp_status carry_out(tp_context *context, job *work, tp_error *error) {
  const tp_run_request *request = work->request;
  if (request->task && (request->goal || request->direction || request->motion))
    return TP_REJECT(error, "a run with a task takes no goal, direction or motion");
  work->scene = context->simulated;
  work->goal = request->goal ? (tp_goal){.point = *request->goal}
                             : (tp_goal){work->scene.goal, .direction = work->scene.direction};
  if (request->direction) work->goal.direction = *request->direction;
  TP_TRY(claim_output(context, work, error));
  TP_TRY((request->motion ? take_motion : take_task)(context, work, error));
  return (context->has_rig ? drive_rig : simulate)(context, work, error);
}

tp_status tp_run(tp_context *context, const tp_run_request *request, tp_error *error) {
  job *work = calloc(1, sizeof *work);
  if (!work) return TP_NO_MEMORY(error);
  work->request = request;
  const tp_status status = carry_out(context, work, error);
  api_disconnect(context);
  // The arm has gone its own way, and another run opens its own policy.
  tp_plan_free(&context->latest);
  tp_steps_free(&context->latest_steps);
  if (request->adapt) context->has_residual = context->agent.traits.residual = false;
  tp_journal_close(&work->journal, work->episode.frame_count < 2);
  tp_claim_close(&work->claim);
  tp_episode_free(&work->episode);
  tp_replay_data_free(&work->replay);
  tp_plan_free(&work->plan);
  tp_steps_free(&work->steps);
  tp_loaded_task_free(&work->task);
  free(work);
  return status;
}

tp_status tp_rig_run(tp_context *context, const tp_operator *person, const tp_request *request,
                     const char *episode, tp_error *error) {
  if (!context->has_rig) return TP_REJECT(error, "the context's settings name no rig");
  return tp_run(context,
                &(tp_run_request){&request->goal, &request->direction, .seed = request->seed,
                                  person, .episode = episode},
                error);
}
