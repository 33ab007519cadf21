#include "train/rl/batch_sim.h"

#include <stdlib.h>
#include <string.h>

#include "envs/sim/sensors.h"
#include "envs/sim/soft_links.h"

typedef enum { NO_ORDER, TO_SETTLE, TO_MOVE } order_kind;

// All that a run reads of an arm lies together, apart from the large rest.
typedef struct {
  order_kind kind;
  bool unsensed;  // it has moved since it was last looked at
  float command[TP_MAX_DOF];
} order;

typedef struct {
  tp_batch_sim *sims;
  int number;
  tp_arm_conditions conditions;
  tp_vec3 goal;
  tp_score score;
  tp_state truth;
  tp_sim_sensors sensors;
} simulation;

struct tp_batch_sim {
  tp_backend *backend;
  const tp_arm *arm;
  int count, link_count;
  order *waiting;
  simulation *arms;
  float *orders;  // these three are the host's copies of those in `args`
  tp_arm_outcome *outcomes;
  tp_frame *frames;
  tp_move_arms_args args;
  tp_pool host_memory, memory;
};

tp_status tp_batch_sim_suits(const tp_robot *robot, tp_error *error) {
  const tp_arm *arm = &robot->arm;
  bool suits = arm->segment_count > 0;
  for (int i = 0; i < arm->attachment_count; i++) suits &= arm->attachments[i].link != TP_ON_TIP;
  if (suits) return TP_OK;
  return TP_REJECT(error, "the batched simulator needs a soft arm with no tool, which %s is not",
                   robot->name);
}

tp_status tp_batch_sim_open(tp_backend *backend, const tp_robot *robot, int count,
                            tp_batch_sim **made, tp_error *error) {
  *made = NULL;
  TP_TRY(tp_batch_sim_suits(robot, error));
  tp_batch_sim *sims = *made = malloc(sizeof *sims);
  if (!sims) return TP_NO_MEMORY(error);
  const tp_arm *arm = &robot->arm;
  const int groups = (count + TP_GROUP_ARMS - 1) / TP_GROUP_ARMS;
  const size_t lanes = (size_t)groups * TP_GROUP_ARMS, order_size = sizeof(float) * (1 + arm->dof);
  const size_t links = (size_t)arm->segment_count * TP_SEGMENT_LINKS;
  *sims = (tp_batch_sim){backend, arm, count, (int)links, .memory.backend = backend};
  tp_pool *host = &sims->host_memory, *memory = &sims->memory;
  sims->waiting = tp_pool_take(host, count, sizeof(order));
  sims->arms = tp_pool_take(host, count, sizeof(simulation));
  sims->orders = tp_pool_take(host, count, order_size);
  sims->outcomes = tp_pool_take(host, count, sizeof(tp_arm_outcome));
  sims->frames = tp_pool_take(host, count, links * sizeof(tp_frame));
  sims->args =
      (tp_move_arms_args){.count = groups,
                          .arm = tp_pool_copy(memory, arm, 1, sizeof *arm),
                          .conditions = tp_pool_take(memory, lanes, sizeof(tp_arm_conditions)),
                          .orders = tp_pool_take(memory, lanes, order_size),
                          .drives = tp_pool_take(memory, lanes, sizeof(tp_arm_drives)),
                          .groups = tp_pool_take(memory, groups, sizeof(tp_group_lanes)),
                          .links = tp_pool_take(memory, groups, links * sizeof(tp_link_lanes)),
                          .outcomes = tp_pool_take(memory, lanes, sizeof(tp_arm_outcome)),
                          .frames = tp_pool_take(memory, lanes, links * sizeof(tp_frame))};
  TP_TRY(tp_pool_status(host, error));
  return tp_pool_status(memory, error);
}

void tp_batch_sim_close(tp_batch_sim *sims) {
  if (!sims) return;
  tp_pool_release(&sims->memory);
  tp_pool_release(&sims->host_memory);
  free(sims);
}

tp_status tp_batch_sim_start(tp_batch_sim *sims, int number, tp_dynamics dynamics,
                             const tp_scene *scene, uint64_t seed, tp_error *error) {
  if (scene->wall_count > 1 || tp_scene_solid_count(scene) > 0 || scene->meshes.mesh.count > 0)
    return TP_REJECT(error, "the batched simulator takes one wall, and no other shape");
  const tp_sim_hidden hidden = tp_sim_draw(dynamics, seed);
  simulation *own = &sims->arms[number];
  *own =
      (simulation){sims, number, {.stiffness = hidden.stiffness, hidden.load}, .goal = scene->goal};
  memcpy(own->conditions.gains, hidden.gains, sizeof hidden.gains);
  memcpy(own->conditions.backlash, hidden.backlash, sizeof hidden.backlash);
  if (scene->wall_count > 0)
    own->conditions.wall = (tp_placed_wall){scene->walls[0], tp_wall_frame(scene->walls)};
  tp_sim_sensors_start(&own->sensors, sims->arm, dynamics, seed);
  sims->waiting[number] = (order){.kind = TO_SETTLE};
  memcpy(sims->waiting[number].command, scene->start, sizeof scene->start);
  return TP_OK;
}

// Returns whether there were any orders of that kind.
static bool carry_out(tp_batch_sim *sims, order_kind kind) {
  tp_backend *backend = sims->backend;
  tp_move_arms_args *args = &sims->args;
  const size_t width = 1 + (size_t)sims->arm->dof;
  bool any = false;
  for (int i = 0; i < sims->count; i++) {
    order *own = &sims->waiting[i];
    sims->orders[i * width] = own->kind == kind ? 1 : 0;
    if (own->kind != kind) continue;
    memcpy(&sims->orders[i * width + 1], own->command, (width - 1) * sizeof(float));
    if (kind == TO_SETTLE)
      backend->ops->upload(backend, (void *)&args->conditions[i], &sims->arms[i].conditions,
                           sizeof(tp_arm_conditions));
    own->kind = NO_ORDER;
    own->unsensed = any = true;
  }
  if (!any) return false;
  backend->ops->upload(backend, (void *)args->orders, sims->orders,
                       sims->count * width * sizeof(float));
  args->settles = kind == TO_SETTLE;
  backend->ops->move_arms(backend, args);
  return true;
}

tp_status tp_batch_sim_run(tp_batch_sim *sims, tp_error *error) {
  tp_backend *backend = sims->backend;
  const bool settled = carry_out(sims, TO_SETTLE);
  if (!carry_out(sims, TO_MOVE) && !settled) return TP_OK;
  backend->ops->download(backend, sims->outcomes, sims->args.outcomes,
                         sims->count * sizeof(tp_arm_outcome));
  backend->ops->download(backend, sims->frames, sims->args.frames,
                         sizeof(tp_frame) * sims->count * sims->link_count);
  return backend->ops->finish(backend, error);
}

// This waits until the arm is asked about, so that its own thread does it. An arm whose numbers
// have blown up stays as it last was.
static simulation *sense(tp_batch_sim *sims, int number) {
  simulation *own = &sims->arms[number];
  if (!sims->waiting[number].unsensed) return own;
  sims->waiting[number].unsensed = false;
  const tp_arm *arm = sims->arm;
  const tp_arm_outcome *outcome = &sims->outcomes[number];
  float config[TP_MAX_DOF] = {0};
  tp_frame links[TP_MAX_LINKS];
  memcpy(config, outcome->joints, sizeof(float) * arm->joint_count);
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  memcpy(links, pose.links, sizeof pose.links);
  memcpy(links + 1 + arm->joint_count, sims->frames + (ptrdiff_t)number * sims->link_count,
         sizeof(tp_frame) * sims->link_count);
  const tp_frame tip = tp_links_tip(arm, links);
  own->score.diverged |= !(tp_distance(tip.origin, pose.bases[0].origin) < 2 * tp_soft_length(arm));
  own->score.success = false;
  if (own->score.diverged) return own;
  tp_centerline body;
  tp_links_centerline(arm, links, &body);
  tp_centerline_backbone(arm, &body, own->truth.backbone);
  memcpy(own->truth.joints, outcome->joints, sizeof outcome->joints);
  own->truth.time = own->sensors.steps * arm->period;
  tp_sim_sense(&own->sensors, &own->truth, &tip);
  own->score.collision = outcome->touched;
  own->score.tip_distance = tp_distance(tip.origin, own->goal);
  own->score.success = own->score.tip_distance <= TP_SUCCESS_DISTANCE;
  return own;
}

static tp_status read_state(void *self, tp_state *state, tp_error *error) {
  (void)error;
  const simulation *own = self;
  *state = sense(own->sims, own->number)->sensors.sensed;
  return TP_OK;
}

static tp_status send_command(void *self, const tp_command *command, tp_error *error) {
  const simulation *own = self;
  const tp_arm *arm = own->sims->arm;
  order *waiting = &own->sims->waiting[own->number];
  if (sense(own->sims, own->number)->score.diverged)
    return TP_FAIL(error, TP_DEVICE, "diverged", "the simulation diverged after %.2f s",
                   own->truth.time);
  if (waiting->kind != NO_ORDER)
    return TP_REJECT(error, "arm %d has not yet carried out its last order", own->number);
  waiting->kind = TO_MOVE;
  memcpy(waiting->command, command->joints, sizeof(float) * arm->joint_count);
  memcpy(waiting->command + arm->joint_count, command->soft, sizeof(float[3]) * arm->segment_count);
  return TP_OK;
}

// Time passes only in a run, so the arm already stands where it is.
static void stop(void *self) {
  (void)self;
}

tp_driver tp_batch_sim_driver(tp_batch_sim *sims, int number) {
  return (tp_driver){&sims->arms[number], read_state, send_command, .stop = stop};
}

void tp_batch_sim_truth(tp_batch_sim *sims, int number, tp_state *state) {
  *state = sense(sims, number)->truth;
}

tp_score tp_batch_sim_score(tp_batch_sim *sims, int number) {
  return sense(sims, number)->score;
}
