#include "api/context.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "api/findings.h"
#include "envs/sim/depth_camera.h"
#include "infer/check/confidence.h"
#include "infer/tasks/task_file.h"
#include "infer/world/placement.h"
#include "rig/resting_tip.h"
#include "train/common/checkpoint.h"

static pthread_mutex_t files = PTHREAD_MUTEX_INITIALIZER;
static locale_t plain_locale, outer_locale;

void api_enter_files(void) {
  pthread_mutex_lock(&files);
  if (!plain_locale) plain_locale = newlocale(LC_ALL_MASK, "C", NULL);
  outer_locale = uselocale(plain_locale);
}

tp_status api_leave_files(tp_status status) {
  uselocale(outer_locale);
  pthread_mutex_unlock(&files);
  return status;
}

const char *tp_version(void) {
  return TP_VERSION;
}

tp_settings tp_default_settings(void) {
  return (tp_settings){.margin = TP_DEFAULT_MARGIN,
                       .floor = NAN,
                       .sensor_noise = NAN,
                       .tracking_error = TP_DEFAULT_TRACKING_ERROR};
}

tp_safety api_safety(const tp_context *context) {
  tp_safety safety = context->settings.planner.safety;
  if (context->has_rig) tp_rig_safety(&context->session.rig, context->session.model, &safety);
  return safety;
}

tp_status api_open_agent(tp_context *context, tp_error *error) {
  tp_rig_session *session = &context->session;
  tp_rig_calibration_free(&context->calibration);
  context->planned = context->robot;
  session->robot = &context->robot;
  session->model = NULL;
  // A rig must open without one, or it could never be calibrated anew.
  if (context->has_rig)
    (void)tp_rig_session_load_model(session, &context->calibration, &context->planned,
                                    &context->uncalibrated);
  tp_agent_settings settings = context->settings;
  settings.planner.safety = api_safety(context);
  settings.no_residual = true;
  context->mapped = context->has_residual = false;
  tp_agent_pool_close(&context->batch_agents);
  tp_agent_close(&context->agent);
  const tp_status status =
      tp_agent_open(context->backend, &context->planned, &settings, &context->agent, error);
  if (status == TP_OK) return TP_OK;
  tp_agent_close(&context->agent);
  context->agent = (tp_agent){0};
  return status;
}

tp_status api_ready_to_move(tp_context *context, tp_error *error) {
  if (context->has_residual) return TP_OK;
  TP_TRY(API_AMONG_FILES(tp_agent_add_residual(&context->settings, &context->agent, error)));
  context->has_residual = true;
  return TP_OK;
}

tp_status api_require_planner(const tp_context *context, tp_error *error) {
  if (!context->agent.planner)
    return TP_REJECT(error,
                     "the method %s has no planner and makes no checked plan, so it can only be "
                     "simulated, as by 'thread run'",
                     tp_method_traits_of(context->settings.method).name);
  if (!context->has_rig || context->session.model) return TP_OK;
  *error = context->uncalibrated;
  return TP_BAD_INPUT;
}

tp_status api_require_scene(tp_context *context, bool may_scan, tp_error *error) {
  if (!tp_evidence_is_empty(&context->evidence)) return TP_OK;
  if (may_scan && context->has_simulated_scene) {
    context->mapped = false;
    return tp_scene_scan(&context->simulated, context->seed, &context->evidence.cloud, error);
  }
  if (context->settings.planner.safety.empty_world) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "empty_cloud",
                 "there is no scene, and an arm moves only where it is checked: give a cloud "
                 "(--cloud), or say that nothing but the floor is within reach (--empty-world)");
}

static tp_status open_rig(const tp_settings *settings, tp_context *context, tp_error *error) {
  if (settings->robot || (!isnan(settings->floor) && settings->floor != 0))
    return TP_REJECT(error, "the rig gives its robot and its floor, so leave those out");
  context->has_rig = true;
  TP_TRY(tp_rig_session_read(&context->session, settings->rig, &context->robot, error));
  snprintf(context->robot_name, TP_PATH_SIZE, "%s", context->session.rig.robot);
  if (tp_rig_is_internal(&context->session.rig) || !(settings->scene || settings->family))
    return TP_OK;
  return TP_REJECT(error, "this rig's scene is not ours to choose; give it as a cloud (--cloud)");
}

// Release 0.1.0 shipped three robots whose capsules were thinner than the real arms. A file that
// holds one of those, unedited, is taken to be for today's.
static tp_status renew_shipped_robot(tp_robot *robot, tp_error *error) {
  static const uint64_t thin[] = {0x382788F46C96C431, 0x71342D53406E9BF5, 0xC1BCF402B8326402};
  const uint64_t stored = tp_fingerprint(0, robot->description, strlen(robot->description));
  if (stored != thin[0] && stored != thin[1] && stored != thin[2]) return TP_OK;
  const tp_robot old = *robot;
  tp_robot_free(robot);
  TP_TRY(tp_robot_load(old.name, robot, error));
  robot->arm.period = old.arm.period;
  return TP_OK;
}

static tp_status open_robot(const tp_settings *settings, tp_context *context, tp_error *error) {
  float *floor = &context->settings.planner.safety.floor;
  if (settings->rig) return open_rig(settings, context, error);
  snprintf(context->robot_name, TP_PATH_SIZE, "%s", settings->robot ? settings->robot : "");
  if (settings->robot || !settings->plan)
    TP_TRY(tp_robot_load(settings->robot ? settings->robot : tp_family_robot(settings->family),
                         &context->robot, error));
  if (!settings->plan) return TP_OK;
  tp_h5 file;
  tp_h5_open(&file, settings->plan, NULL, error);
  tp_h5_read_robot(&file, &context->robot);
  if (isnan(settings->floor)) *floor = (float)tp_h5_read_number(&file, "floor", 0);
  TP_TRY(tp_h5_close(&file));
  return settings->robot ? TP_OK : renew_shipped_robot(&context->robot, error);
}

static tp_status take_safety(const tp_settings *settings, tp_safety *safety, tp_error *error) {
  const bool adds_noise = settings->margin == TP_DEFAULT_MARGIN && !settings->exact_margin;
  *safety = (tp_safety){.margin = adds_noise ? NAN : settings->margin,
                        .sensor_noise = settings->sensor_noise,
                        .floor = isnan(settings->floor) ? 0 : settings->floor,
                        .empty_world = settings->empty_world,
                        .complete = settings->complete,
                        .declared_open = settings->declare_open};
  if (isnan(settings->margin)) return TP_REJECT(error, "the margin is not a number");
  if (!isfinite(safety->floor)) return TP_REJECT(error, "the floor's height is not finite");
  TP_TRY(tp_boxes_add(&safety->keep_out, settings->keep_out, settings->keep_out_count, error));
  return tp_boxes_add(&safety->declared_free, settings->free_boxes, settings->free_box_count,
                      error);
}

static tp_status check_units(const tp_arm *arm, const tp_safety *safety, tp_error *error) {
  if (fabsf(safety->floor) > TP_LARGEST_CELL)
    return TP_REJECT(error,
                     "the floor is %g m from the base, so it may be in millimetres; give it in "
                     "metres (--floor %g)",
                     fabsf(safety->floor), safety->floor / 1000);
  TP_TRY(
      tp_check_box_units(arm, "--keep-out", safety->keep_out.boxes, safety->keep_out.count, error));
  return tp_check_box_units(arm, "--free", safety->declared_free.boxes, safety->declared_free.count,
                            error);
}

// Files are named absolutely, since they may be opened after the program has changed its folder.
static tp_status take_method(const tp_settings *settings, tp_context *context, tp_error *error) {
  tp_agent_settings *agent = &context->settings;
  agent->planner =
      (tp_planner_settings){.candidates = settings->candidates, settings->steps, settings->timeout};
  agent->constant_residual = settings->constant_residual != NULL;
  if (settings->constant_residual) agent->residual = *settings->constant_residual;
  if (settings->method) TP_TRY(tp_method_parse(settings->method, &agent->method, error));
  if (settings->policy) {
    TP_TRY(tp_path_absolute(settings->policy, context->policy_path, error));
    agent->policy_path = context->policy_path;
  }
  if (!settings->model) return TP_OK;
  char found[TP_PATH_SIZE];
  TP_TRY(tp_model_find(settings->model, found, error));
  agent->model_path = context->model_path;
  return tp_path_absolute(found, context->model_path, error);
}

static tp_status open_context(const tp_settings *settings, tp_device device, tp_context *context,
                              tp_error *error) {
  context->listener = settings->listener;
  context->tracking_error = settings->tracking_error;
  context->seed = settings->seed;
  context->no_camera = settings->no_camera;
  context->force = settings->force;
  context->gathering = (tp_gathering){&context->robot.arm, .raw = settings->raw};
  context->max_jerk = settings->max_jerk;
  if (settings->max_jerk != 0 &&
      !(settings->max_jerk >= TP_MIN_JERK && settings->max_jerk <= TP_MAX_JERK))
    return TP_REJECT(error, "the bound on jerk must be from %g to %g rad/s^3", TP_MIN_JERK,
                     TP_MAX_JERK);
  TP_TRY(tp_dynamics_parse(settings->dynamics, &context->dynamics, error));
  if (settings->rig && context->dynamics != TP_DYNAMICS_ORDINARY)
    return TP_REJECT(error, "rough dynamics are the simulator's, and a rig has its own");
  context->settings.rough = context->dynamics == TP_DYNAMICS_ROUGH;
  TP_TRY(take_method(settings, context, error));
  TP_TRY(take_safety(settings, &context->settings.planner.safety, error));
  TP_TRY(open_robot(settings, context, error));
  TP_TRY(tp_dynamics_suit(context->dynamics, &context->robot, error));
  TP_TRY(check_units(&context->robot.arm, &context->settings.planner.safety, error));
  const tp_rig *rig = &context->session.rig;
  const char *scene = settings->scene;
  if (!scene && !settings->family && tp_rig_is_internal(rig) && rig->emulator.scene[0])
    scene = rig->emulator.scene;
  context->has_simulated_scene = scene || settings->family;
  if (context->has_simulated_scene)
    TP_TRY(tp_scene_choose(scene, settings->family, settings->seed, &context->robot.arm,
                           &context->simulated, error));
  TP_TRY(tp_backend_open(device, settings->threads, &context->backend, error));
  context->batch_device = context->backend->device;
  context->gathering.threads = context->backend->threads;
  return api_open_agent(context, error);
}

tp_status api_open(const tp_settings *settings, tp_device device, tp_context **context,
                   tp_error *error) {
  *context = calloc(1, sizeof **context);
  if (!*context) return TP_NO_MEMORY(error);
  const tp_status status = API_AMONG_FILES(open_context(settings, device, *context, error));
  if (status == TP_OK) return TP_OK;
  tp_close(*context);
  *context = NULL;
  return status;
}

tp_status api_open_for(const tp_settings *settings, double plans, tp_context **context,
                       tp_error *error) {
  tp_device wanted = {.fp32 = settings->fp32};
  *context = NULL;
  if (settings->device) TP_TRY(tp_device_parse(settings->device, &wanted, error));
  tp_device device = wanted;
  char why_cpu[TP_HINT_SIZE] = "a run is mostly control steps, which are too small for a GPU";
  if (!settings->rig && !settings->scene && !settings->family) {
    TP_TRY(tp_choose_device(&(tp_device_job){TP_PLAN_JOB, .units = plans}, &device,
                            settings->threads, why_cpu, error));
  } else if (wanted.kind != TP_ANY_DEVICE || !tp_has_cuda_driver()) {
    why_cpu[0] = '\0';
  }
  TP_TRY(api_open(settings, device, context, error));
  memcpy((*context)->why_cpu, why_cpu, sizeof why_cpu);
  (*context)->batch_device = wanted;
  return TP_OK;
}

tp_status tp_open(const tp_settings *settings, tp_context **context, tp_error *error) {
  const tp_settings chosen = settings ? *settings : tp_default_settings();
  return api_open_for(&chosen, INFINITY, context, error);
}

void api_disconnect(tp_context *context) {
  if (context->session.rest_is_known)
    (void)API_AMONG_FILES((tp_note_resting_tip(&context->session), TP_OK));
  tp_rig_session_close(&context->session);
  tp_sim_close(context->sim);
  context->sim = NULL;
}

void tp_close(tp_context *context) {
  if (!context) return;
  tp_controller_close(&context->controller);
  api_disconnect(context);
  tp_plan_free(&context->latest);
  tp_plan_free(&context->history);
  tp_plan_free(&context->attempt);
  tp_steps_free(&context->latest_steps);
  tp_steps_free(&context->followed_steps);
  tp_evidence_free(&context->evidence);
  free(context->sources.all);
  tp_agent_pool_close(&context->batch_agents);
  tp_agent_close(&context->agent);
  tp_backend_close(context->backend);
  tp_rig_calibration_free(&context->calibration);
  tp_scene_free(&context->simulated);
  tp_robot_free(&context->robot);
  free(context);
}

tp_robot_facts api_robot_facts(const tp_robot *robot) {
  const tp_arm *arm = &robot->arm;
  tp_robot_facts facts = {robot->name,
                          {0},
                          arm->joint_count,
                          arm->segment_count,
                          arm->dof,
                          arm->home,
                          arm->lower,
                          arm->upper,
                          arm->period,
                          {0},
                          tp_backbone_count(arm)};
  for (int j = 0; j < arm->joint_count; j++) {
    facts.joint_names[j] = robot->joint_names[j];
    facts.slides[j] = arm->joints[j].slides;
  }
  return facts;
}

tp_robot_facts tp_robot_of(const tp_context *context) {
  return api_robot_facts(&context->planned);
}

void tp_backbones(const tp_context *context, const float *configs, int count, tp_vec3 *backbones) {
  const tp_arm *arm = &context->robot.arm;
  for (ptrdiff_t i = 0; i < count; i++) {
    tp_backbone_at(arm, configs + i * arm->dof, backbones + i * tp_backbone_count(arm));
  }
}

void tp_configuration(const tp_context *context, const tp_state *state, float *config) {
  tp_estimate_config(&context->planned.arm, state, config);
}
