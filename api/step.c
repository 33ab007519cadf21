// The controller in a caller's own loop. Its driver reads and writes the arguments of tp_step.
#include "api/placement.h"
#include "api/task.h"
#include "host/policy/observation.h"

// Of the caller's tracking error, within which its arm is not taken to have touched.
static const float kTouchDeviations = 6;

static tp_status read_state(void *self, tp_state *state, tp_error *error) {
  (void)error;
  *state = *((tp_context *)self)->state;
  return TP_OK;
}

static tp_status send_command(void *self, const tp_command *command, tp_error *error) {
  (void)error;
  *((tp_context *)self)->command = *command;
  return TP_OK;
}

// The caller is told to, by the step's failure.
static void stop(void *self) {
  (void)self;
}

static tp_status look(void *self, tp_cloud *image, tp_error *error) {
  tp_context *context = self;
  context->mapped = false;  // the image joins the map, and not the scene
  return context->camera.look(context->camera.self, image, error);
}

static tp_status begin(tp_context *context, tp_control control, tp_error *error) {
  if (context->has_rig) return TP_REJECT(error, "a rig is moved by tp_run");
  TP_TRY(api_ready_to_move(context, error));
  control.robot = &context->robot;
  control.driver = (tp_driver){context, read_state, send_command, stop,
                               .look = context->camera.look ? look : NULL};
  control.actuation = tp_rest_shape_actuation();
  control.tip_sensor = tp_tip_sensor_under(context->dynamics);
  control.least_touch = kTouchDeviations * context->tracking_error;
  control.agent = &context->agent;
  control.evidence = &context->evidence;
  control.looks = true;
  const tp_status status = tp_controller_open(&control, NULL, &context->controller, error);
  if (status != TP_OK) tp_controller_close(&context->controller);
  return status;
}

void tp_set_camera(tp_context *context, tp_look *camera, void *self) {
  tp_controller_close(&context->controller);
  context->camera = (tp_driver){self, .look = camera};
}

tp_status tp_follow(tp_context *context, const tp_motion *motion, bool declared_open,
                    tp_error *error) {
  tp_plan view;
  tp_controller_close(&context->controller);
  TP_TRY(api_require_planner(context, error));
  TP_TRY(api_plan_of(context, motion, context->robot.arm.dof, &view, error));
  context->declared_open = declared_open;
  TP_TRY(tp_steps_copy(api_steps_of(motion), &context->followed_steps, error));
  TP_TRY(api_check_plan(context, &view, context->followed_steps, declared_open, error));
  TP_TRY(begin(context,
               (tp_control){.goal = {view.goal, .direction = view.direction},
                            .plan = &view,
                            .checker = api_checker(context)},
               error));
  api_reveal_for_steps(api_checker(context), &view);
  // A rehearsal, so that whatever the back end makes at first use is made now.
  return tp_residual_run(&context->agent.residual, (float[TP_MAX_OBSERVATIONS]){0},
                         (float[TP_MAX_ACTIONS]){0}, error);
}

static tp_status pursue(tp_context *context, const tp_loaded_task *task, uint64_t seed,
                        tp_error *error) {
  const tp_safety safety = api_safety(context);
  if (!tp_task_is_one_reach(task) || task->steps->given.count > 1 || context->max_jerk > 0)
    return TP_REJECT(error,
                     "only one goal is pursued, and with no bound on jerk; plan anything else "
                     "first, and follow that");
  TP_TRY(api_require_planner(context, error));
  TP_TRY(api_require_scene(context, true, error));
  TP_TRY(tp_checker_set_safety(api_checker(context), &safety, error));
  context->mapped = false;
  return begin(context,
               (tp_control){.goal = tp_goal_of(&context->robot.arm, task->steps, 0), .seed = seed},
               error);
}

tp_status tp_pursue_step(tp_context *context, const tp_task_step *step, uint64_t seed,
                         tp_error *error) {
  tp_loaded_task task;
  tp_controller_close(&context->controller);
  tp_status status =
      api_load_task(context, &(tp_task_request){step, .step_count = 1}, &task, error);
  if (status == TP_OK) status = pursue(context, &task, seed, error);
  tp_loaded_task_free(&task);
  return status;
}

tp_status tp_pursue(tp_context *context, const tp_request *request, tp_error *error) {
  const tp_task_step step = api_step_of(request);
  return tp_pursue_step(context, &step, request->seed, error);
}

tp_status tp_step(tp_context *context, const tp_state *state, tp_command *command, bool *done,
                  tp_error *error) {
  tp_controller *run = &context->controller;
  *done = false;
  if (!run->control.robot) return TP_REJECT(error, "no motion is being followed");
  context->state = state;
  context->command = command;
  const tp_status status = tp_controller_step(run, done, error);
  if (*done) *command = run->command;
  if (status != TP_OK || *done) tp_controller_close(run);
  return status;
}
