#include "envs/sim/sim.h"

#include <stdlib.h>
#include <string.h>

#include "core/robot/rig_config.h"
#include "core/util/clock.h"
#include "core/util/random.h"
#include "envs/sim/collision_monitor.h"
#include "envs/sim/depth_camera.h"
#include "envs/sim/free_motion.h"
#include "envs/sim/sensors.h"
#include "envs/sim/servo.h"

enum { HIDDEN_STREAM = 0x51D0, ROUGH_STREAM = 0x51D2, MAX_STEP_PARTS = 8 };

#define CONTACT_TRAVEL 0.002F  // m, in one part of a step
#define FASTEST 1e4            // rad/s or m/s; beyond it the numbers have blown up

struct tp_sim {
  const tp_robot *robot;
  tp_scene scene;
  tp_sim_hidden hidden;
  tp_physics physics;
  bool has_scene;  // in the physics
  bool touches;    // it, so that MuJoCo itself must take the step
  tp_servo servo;
  tp_collision_monitor monitor;
  tp_sim_sensors sensors;
  uint64_t seed;
  tp_segment_drive drives[TP_MAX_SEGMENTS];
  tp_state truth;
  tp_vec3 *history;  // the backbone at each control step
  int frame_count, frame_capacity;
  double engine_seconds;
};

tp_sim_hidden tp_sim_draw_hidden(uint64_t seed) {
  tp_random random = tp_random_stream(seed, HIDDEN_STREAM);
  tp_sim_hidden hidden = {.stiffness = tp_random_uniform(&random, 0.8F, 1.2F)};
  for (int i = 0; i < 3 * TP_MAX_SEGMENTS; i++) {
    hidden.gains[i] = tp_random_uniform(&random, 0.9F, 1.1F);
  }
  return hidden;
}

tp_sim_hidden tp_sim_draw(tp_dynamics dynamics, uint64_t seed) {
  tp_sim_hidden hidden = tp_sim_draw_hidden(seed);
  if (dynamics == TP_DYNAMICS_ORDINARY) return hidden;
  tp_random random = tp_random_stream(seed, ROUGH_STREAM);
  hidden.dynamics = dynamics;
  hidden.stiffness = tp_random_uniform(&random, 0.6F, 1.4F);
  hidden.load = tp_random_uniform(&random, 0, 0.04F);
  for (int i = 0; i < 3 * TP_MAX_SEGMENTS; i++)
    hidden.backlash[i] = tp_random_uniform(&random, 0.03F, 0.1F);
  return hidden;
}

const char *tp_dynamics_name(tp_dynamics dynamics) {
  return dynamics == TP_DYNAMICS_ROUGH ? "rough" : "ordinary";
}

tp_status tp_dynamics_parse(const char *name, tp_dynamics *dynamics, tp_error *error) {
  const bool rough = name && strcmp(name, tp_dynamics_name(TP_DYNAMICS_ROUGH)) == 0;
  *dynamics = rough ? TP_DYNAMICS_ROUGH : TP_DYNAMICS_ORDINARY;
  if (!name || strcmp(name, tp_dynamics_name(*dynamics)) == 0) return TP_OK;
  return TP_REJECT(error, "there are no dynamics '%s'; choose ordinary or rough", name);
}

tp_status tp_dynamics_suit(tp_dynamics dynamics, const tp_robot *robot, tp_error *error) {
  if (dynamics == TP_DYNAMICS_ORDINARY || robot->arm.segment_count <= TP_MAX_SENSED_SEGMENTS)
    return TP_OK;
  return TP_REJECT(error,
                   "rough dynamics sense only the tip's pose, which tells the shape of at most "
                   "%d segments, and %s has %d",
                   TP_MAX_SENSED_SEGMENTS, robot->name, robot->arm.segment_count);
}

tp_dynamics tp_sim_dynamics(const tp_sim *sim) {
  return sim->hidden.dynamics;
}

static void run_engine(tp_sim *sim, void (*stage)(const mjModel *, mjData *)) {
  const double started = tp_real_time();
  stage(sim->physics.model, sim->physics.data);
  sim->engine_seconds += tp_real_time() - started;
}

static tp_status rebuild(tp_sim *sim, const tp_scene *scene, tp_error *error) {
  const double started = tp_real_time();
  tp_physics_free(&sim->physics);
  const tp_soft_material material = {sim->hidden.stiffness, sim->hidden.load};
  TP_TRY(tp_physics_build(sim->robot, scene, material, &sim->physics, error));
  sim->engine_seconds += tp_real_time() - started;
  return TP_OK;
}

static void command_soft(tp_sim *sim, const float *soft) {
  const tp_arm *arm = &sim->robot->arm;
  for (int s = 0; s < arm->segment_count; s++) {
    const float *backlash = sim->frame_count > 0 ? &sim->hidden.backlash[3 * s] : NULL;
    tp_command_segment(&arm->segments[s], &soft[3 * s], backlash, &sim->drives[s],
                       &sim->hidden.gains[3 * s]);
  }
}

// Lets the rest shapes follow their targets, and writes the values [links, 3] that lay the chain
// along them.
static void lag_soft(tp_sim *sim, float seconds, mjtNum *joints) {
  const tp_arm *arm = &sim->robot->arm;
  tp_link_walk walk = {tp_frame_identity(), tp_frame_identity()};
  for (int s = 0; s < arm->segment_count; s++) {
    const tp_segment *segment = &arm->segments[s];
    tp_lag_segment(tp_lag_left(segment, seconds), &sim->drives[s]);
    const tp_frame arc = tp_link_arc(segment, sim->drives[s].rest);
    for (int i = 0; i < TP_SEGMENT_LINKS; i++, joints += 3)
      tp_to_mujoco(tp_lay_link(&walk, segment, &arc), joints);
  }
}

// The model's springs rest at zero, so a rest shape is a force of stiffness times that shape.
static void drive_soft(tp_sim *sim, double step) {
  const tp_arm *arm = &sim->robot->arm;
  const mjModel *model = sim->physics.model;
  mjtNum *forces = sim->physics.data->qfrc_applied;
  lag_soft(sim, (float)step, forces + arm->joint_count);
  for (int i = arm->joint_count; i < model->nv; i++) forces[i] *= model->jnt_stiffness[i];
}

// Most episodes touch nothing, so the walls are built, and contacts sought, only once the monitor
// finds the body near something.
static tp_status build_scene(tp_sim *sim, tp_error *error) {
  mjtNum positions[TP_MAX_PHYSICS_DOF];
  mjtNum velocities[TP_MAX_PHYSICS_DOF];
  tp_physics *physics = &sim->physics;
  const int count = (int)physics->model->nv;
  const mjOption options = physics->model->opt;
  mju_copy(positions, physics->data->qpos, count);
  mju_copy(velocities, physics->data->qvel, count);
  TP_TRY(rebuild(sim, &sim->scene, error));
  physics->model->opt = options;
  mju_copy(physics->data->qpos, positions, count);
  mju_copy(physics->data->qvel, velocities, count);
  sim->has_scene = true;
  return TP_OK;
}

static void find_contacts(const mjModel *model, mjData *data) {
  mj_flex(model, data);
  mj_collision(model, data);
}

// From the present kinematics.
static void seek_contacts(tp_sim *sim) {
  const bool near = !(sim->physics.model->opt.disableflags & mjDSBL_CONSTRAINT);
  if (near) run_engine(sim, find_contacts);
  sim->touches = near && sim->physics.data->ncon > 0;
  if (sim->touches) run_engine(sim, mj_step1);
}

static tp_status switch_contacts(tp_sim *sim, tp_error *error) {
  const bool were_on = !(sim->physics.model->opt.disableflags & mjDSBL_CONSTRAINT);
  if (sim->monitor.near_contact == were_on) return TP_OK;
  if (!sim->has_scene) TP_TRY(build_scene(sim, error));
  sim->physics.model->opt.disableflags ^= mjDSBL_CONSTRAINT;
  run_engine(sim, tp_free_step1);
  seek_contacts(sim);
  return TP_OK;
}

// MuJoCo also warns when it drops contacts for want of memory.
static bool is_sound(const tp_physics *physics) {
  bool sound = true;
  for (int w = 0; w < mjNWARNING; w++) sound &= physics->data->warning[w].number == 0;
  for (int i = 0; i < physics->model->nv; i++) sound &= fabs(physics->data->qvel[i]) < FASTEST;
  return sound;
}

static tp_status report_divergence(const tp_sim *sim, tp_error *error) {
  return TP_FAIL(error, TP_DEVICE, "diverged", "the simulation diverged after %.2f s",
                 sim->truth.time);
}

// Starts and ends with the first half of a step done. A fast body near the scene, such as a
// buckling soft arm, takes the step in parts, so that it cannot leap into a wall.
static tp_status step_physics(tp_sim *sim, double step, tp_error *error) {
  TP_TRY(switch_contacts(sim, error));
  tp_servo_drive(&sim->servo, &sim->physics, step);
  drive_soft(sim, step);
  const float travel = sim->monitor.near_contact ? sim->monitor.travel : 0;
  const int parts = 1 + (int)tp_min(travel / CONTACT_TRAVEL, MAX_STEP_PARTS - 1);
  sim->physics.model->opt.timestep = step / parts;
  for (int part = 0; part < parts; part++) {
    run_engine(sim, sim->touches ? mj_step2 : tp_free_step2);
    if (!is_sound(&sim->physics)) return report_divergence(sim, error);
    if (sim->touches) {
      run_engine(sim, mj_step1);
      sim->touches = sim->physics.data->ncon > 0;
      continue;
    }
    run_engine(sim, tp_free_step1);
    seek_contacts(sim);
  }
  tp_centerline body;
  tp_physics_centerline(&sim->physics, &sim->robot->arm, &body);
  tp_monitor_observe(&sim->monitor, &body);
  return TP_OK;
}

static tp_status record_frame(tp_sim *sim, tp_error *error) {
  const tp_arm *arm = &sim->robot->arm;
  const int points = tp_backbone_count(arm);
  if (sim->frame_count == sim->frame_capacity) {
    const int capacity = 2 * sim->frame_capacity + 256;
    tp_vec3 *grown = realloc(sim->history, sizeof *grown * points * capacity);
    if (!grown) return TP_NO_MEMORY(error);
    sim->history = grown;
    sim->frame_capacity = capacity;
  }
  sim->truth.time = sim->frame_count * arm->period;
  tp_sim_truth(sim, &sim->truth);
  memcpy(sim->history + (ptrdiff_t)points * sim->frame_count++, sim->truth.backbone,
         points * sizeof(tp_vec3));
  const tp_frame tip = tp_sim_tip(sim);
  tp_sim_sense(&sim->sensors, &sim->truth, &tip);
  return TP_OK;
}

static void restart_monitor(tp_sim *sim) {
  tp_centerline body;
  tp_physics_centerline(&sim->physics, &sim->robot->arm, &body);
  tp_monitor_start(&sim->monitor, &sim->scene, &sim->robot->arm, &body);
}

static tp_status settle(void *context, tp_error *error) {
  tp_sim *sim = context;
  const tp_arm *arm = &sim->robot->arm;
  TP_TRY(rebuild(sim, NULL, error));
  sim->physics.model->opt.disableflags |= mjDSBL_CONSTRAINT;
  mjtNum *positions = sim->physics.data->qpos;
  for (int j = 0; j < arm->joint_count; j++) positions[j] = sim->scene.start[j];
  command_soft(sim, sim->scene.start + arm->joint_count);
  lag_soft(sim, INFINITY, positions + arm->joint_count);
  tp_servo_start(&sim->servo, sim->robot, &sim->physics);
  run_engine(sim, tp_free_step1);
  restart_monitor(sim);
  for (long left = lround(TP_SAGGING_TIME / TP_PHYSICS_PERIOD); left > 0; left--) {
    TP_TRY(step_physics(sim, TP_PHYSICS_PERIOD, error));
  }
  restart_monitor(sim);
  return record_frame(sim, error);
}

tp_status tp_sim_open_with(const tp_robot *robot, const tp_scene *scene,
                           const tp_sim_hidden *hidden, uint64_t seed, tp_sim **sim,
                           tp_error *error) {
  *sim = NULL;
  TP_TRY(tp_dynamics_suit(hidden->dynamics, robot, error));
  tp_sim *made = *sim = calloc(1, sizeof *made);
  if (!made) return TP_NO_MEMORY(error);
  made->robot = robot;
  made->scene = *scene;
  made->hidden = *hidden;
  made->seed = seed;
  tp_sim_sensors_start(&made->sensors, &robot->arm, hidden->dynamics, seed);
  const tp_status status = tp_mujoco_guard(settle, made, error);
  if (status != TP_OK) {
    tp_sim_close(made);
    *sim = NULL;
  }
  return status;
}

tp_status tp_sim_open_under(tp_dynamics dynamics, const tp_robot *robot, const tp_scene *scene,
                            uint64_t seed, tp_sim **sim, tp_error *error) {
  const tp_sim_hidden hidden = tp_sim_draw(dynamics, seed);
  return tp_sim_open_with(robot, scene, &hidden, seed, sim, error);
}

tp_status tp_sim_open(const tp_robot *robot, const tp_scene *scene, uint64_t seed, tp_sim **sim,
                      tp_error *error) {
  return tp_sim_open_under(TP_DYNAMICS_ORDINARY, robot, scene, seed, sim, error);
}

void tp_sim_close(tp_sim *sim) {
  if (!sim) return;
  tp_physics_free(&sim->physics);
  free(sim->history);
  free(sim);
}

static tp_status run_period(void *context, tp_error *error) {
  const tp_arm *arm = &((tp_sim *)context)->robot->arm;
  const int steps = tp_physics_steps(arm);
  for (int step = 0; step < steps; step++)
    TP_TRY(step_physics(context, arm->period / steps, error));
  return record_frame(context, error);
}

static bool is_finite(const tp_arm *arm, const tp_command *command) {
  bool finite = true;
  for (int j = 0; j < arm->joint_count; j++) finite &= isfinite(command->joints[j]) != 0;
  for (int i = 0; i < 3 * arm->segment_count; i++) finite &= isfinite(command->soft[i]) != 0;
  return finite;
}

static tp_status send_command(void *self, const tp_command *command, tp_error *error) {
  tp_sim *sim = self;
  if (sim->monitor.score.diverged) return report_divergence(sim, error);
  if (!is_finite(&sim->robot->arm, command)) {
    return TP_FAIL(error, TP_DEVICE, "bad_command", "the command at %.2f s is not finite",
                   sim->truth.time);
  }
  tp_servo_command(&sim->servo, command->joints);
  command_soft(sim, command->soft);
  const tp_status status = tp_mujoco_guard(run_period, sim, error);
  sim->monitor.score.diverged = status != TP_OK;
  return status;
}

static tp_status run_tick(void *context, tp_error *error) {
  return step_physics(context, TP_PHYSICS_PERIOD, error);
}

tp_status tp_sim_tick(tp_sim *sim, const double *velocities, const float *soft, tp_error *error) {
  if (sim->monitor.score.diverged) return report_divergence(sim, error);
  for (int j = 0; j < sim->robot->arm.joint_count; j++)
    sim->servo.joints[j].course.next_velocity = velocities[j];
  command_soft(sim, soft);
  const tp_status status = tp_mujoco_guard(run_tick, sim, error);
  sim->monitor.score.diverged = status != TP_OK;
  return status;
}

tp_status tp_sim_record(tp_sim *sim, tp_error *error) {
  return record_frame(sim, error);
}

static tp_status read_state(void *self, tp_state *state, tp_error *error) {
  (void)error;
  *state = ((const tp_sim *)self)->sensors.sensed;
  return TP_OK;
}

// Time passes only during a command, so the arm already stands where it is.
static void stop(void *self) {
  (void)self;
}

tp_frame tp_sim_tip(const tp_sim *sim) {
  return tp_physics_tip(&sim->physics, &sim->robot->arm);
}

static tp_status look(void *self, tp_cloud *image, tp_error *error) {
  const tp_sim *sim = self;
  const tp_frame camera = tp_sim_tip(sim);
  tp_random random = tp_random_stream(sim->seed, (uint64_t)sim->frame_count);
  TP_TRY(tp_scene_image(&sim->scene, &camera, tp_random_bits(&random), image, error));
  if (sim->hidden.dynamics == TP_DYNAMICS_ROUGH)
    tp_cloud_move(image, &camera, &sim->sensors.sensed.tip);
  return TP_OK;
}

tp_driver tp_sim_driver(tp_sim *sim) {
  return (tp_driver){
      .self = sim, .read = read_state, .send = send_command, .stop = stop, .look = look};
}

void tp_sim_truth(const tp_sim *sim, tp_state *state) {
  const tp_arm *arm = &sim->robot->arm;
  state->time = sim->truth.time;
  for (int j = 0; j < arm->joint_count; j++) state->joints[j] = (float)sim->physics.data->qpos[j];
  tp_centerline_backbone(arm, &sim->monitor.body, state->backbone);
}

static void recorded_backbone(const void *self, int frame, tp_vec3 *backbone) {
  const tp_sim *sim = self;
  const int points = tp_backbone_count(&sim->robot->arm);
  memcpy(backbone, sim->history + (ptrdiff_t)frame * points, points * sizeof *backbone);
}

tp_score tp_sim_score(const tp_sim *sim) {
  return tp_monitor_score(&sim->monitor, recorded_backbone, sim, sim->frame_count);
}

void tp_sim_note_gap(tp_sim *sim, float gap) {
  sim->monitor.score.collision |= gap <= 0;
}

double tp_sim_engine_seconds(const tp_sim *sim) {
  return sim->engine_seconds;
}

tp_physics *tp_sim_physics(tp_sim *sim) {
  return &sim->physics;
}
