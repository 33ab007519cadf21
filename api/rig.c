#include "api/rig.h"

#include "api/findings.h"
#include "api/placement.h"
#include "rig/calibration/calibrate.h"
#include "rig/resting_tip.h"

static tp_status confirm(void *self, const tp_plan *plan, tp_error *error) {
  const tp_context *context = self;
  const tp_operator *person = context->person;
  const tp_motion motion = api_motion_of(plan, context->robot.arm.dof);
  if (person->confirm(person->self, &motion)) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "not_confirmed", "the plan was not confirmed");
}

static tp_status open_devices(tp_context *context, const tp_operator *person, const tp_scene *scene,
                              uint64_t seed, tp_error *error) {
  tp_rig_session *session = &context->session;
  if (!person || !person->confirm) return TP_REJECT(error, "a rig moves only with a `confirm`");
  session->rig.driver = person->driver;
  session->rig.supplied = person->depth_cameras;
  session->rig.supplied_count = person->depth_camera_count;
  session->signal = person->stop;
  TP_TRY(tp_rig_session_open(session, (tp_emulation){&context->robot, scene, .seed = seed}, error));
  context->person = person;
  session->hardware.self = context;
  session->hardware.confirm = confirm;
  return session->model ? API_AMONG_FILES(tp_check_resting_tip(session, error)) : TP_OK;
}

tp_status api_connect(tp_context *context, const tp_operator *person, uint64_t seed,
                      tp_control *control, tp_error *error) {
  const tp_scene *scene = context->has_simulated_scene ? &context->simulated : NULL;
  TP_TRY(api_require_planner(context, error));
  TP_TRY(context->has_rig
             ? open_devices(context, person, scene, seed, error)
             : tp_sim_open(&context->robot, &context->simulated, seed, &context->sim, error));
  *control = context->has_rig ? tp_rig_session_control(&context->session)
                              : tp_simulated_control(&context->robot, context->sim);
  return TP_OK;
}

// An emulated rig is taken to its empty room.
static tp_status calibrate(tp_context *context, const tp_operator *person, int samples,
                           tp_rig_calibration *model, tp_error *error) {
  tp_rig_session *session = &context->session;
  TP_TRY(API_AMONG_FILES(tp_rig_calibration_may_replace(&session->rig, error)));
  if (!tp_rig_is_internal(&session->rig)) TP_TRY(api_require_scene(context, false, error));
  session->robot = &context->robot;
  session->model = NULL;
  TP_TRY(open_devices(context, person, NULL, context->seed, error));
  tp_calibration_run request = {session,
                                &context->evidence,
                                api_safety(context),
                                samples,
                                context->no_camera,
                                context->seed,
                                {context->listener.progress, .label = "calibrating"}};
  request.safety.empty_world |= tp_rig_is_internal(&session->rig);
  TP_TRY(tp_calibrate(&request, model, error));
  TP_TRY(API_AMONG_FILES(tp_rig_calibration_save(session->rig.calibration, model, error)));
  api_report_calibration(&context->listener, model);
  api_report_number(&context->listener, "margin", tp_rig_margin(model, &session->rig), "%.4f m");
  api_report_text(&context->listener, "calibration", session->rig.calibration);
  return TP_OK;
}

tp_status tp_rig_calibrate(tp_context *context, const tp_operator *person, int samples,
                           tp_error *error) {
  if (!context->has_rig) return TP_REJECT(error, "the context's settings name no rig");
  if (samples != 0 && (samples < TP_MIN_SAMPLES || samples > TP_MAX_SAMPLES))
    return TP_REJECT(error, "take from %d to %d samples", TP_MIN_SAMPLES, TP_MAX_SAMPLES);
  tp_rig_calibration model = {0};
  const tp_status status =
      calibrate(context, person, samples ? samples : TP_DEFAULT_SAMPLES, &model, error);
  api_disconnect(context);
  tp_rig_calibration_free(&model);
  const tp_status reopened =
      API_AMONG_FILES(api_open_agent(context, status == TP_OK ? error : &(tp_error){0}));
  return status == TP_OK ? reopened : status;
}
