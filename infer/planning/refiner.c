#include "infer/planning/refiner.h"

#include <string.h>

#include "infer/plugin/callbacks.h"

enum { MAX_ITERATIONS = 40, RANKING_STRIDE = 2 };
// A GPU refines a path again, so many times at most, while it has moved to where more is revealed.
enum { MAX_PASSES = 3 };
// A frame's surroundings are revealed again once it has moved this far. What it misses meanwhile is
// at the rim of its comfort, where nothing pushes hard. m
static const float kRevealAgain = 0.012F;

// The block holds the states, the tips, the trials and the best paths.
static void take_view(tp_refiner *refiner, size_t paths, size_t floats) {
  const size_t tips = paths * sizeof(tp_refinement), trials = tips + paths * sizeof(tp_vec3);
  const size_t best = trials + floats * sizeof(float);
  refiner->view_bytes = best + floats * sizeof(float);
  char *device = tp_pool_take(&refiner->memory, refiner->view_bytes, 1);
  char *host = refiner->backend->on_host
                   ? device
                   : tp_pool_take(&refiner->host_memory, refiner->view_bytes, 1);
  if (!device || !host) return;
  refiner->batch.refinements = (void *)device;
  refiner->device_tips = (void *)(device + tips);
  refiner->batch.trials = (void *)(device + trials);
  refiner->batch.best = (void *)(device + best);
  refiner->states = (void *)host;
  refiner->tips = (void *)(host + tips);
  refiner->trials = (void *)(host + trials);
  refiner->best = (void *)(host + best);
}

tp_status tp_refiner_open(tp_checker *checker, int max_paths, tp_refiner *refiner,
                          tp_error *error) {
  const int dof = checker->robot->arm.dof;
  *refiner = (tp_refiner){.checker = checker,
                          .backend = checker->backend,
                          .dof = dof,
                          .memory = {.backend = checker->backend}};
  const size_t paths = (size_t)max_paths;
  const size_t rows =
      (size_t)tp_max((float)max_paths * TP_PATH_WAYPOINTS, TP_MAX_REFINED_WAYPOINTS);
  tp_pool *memory = &refiner->memory;
  refiner->device_start = tp_pool_take(memory, (size_t)dof, sizeof(float));
  refiner->batch = (tp_refine_batch){
      .waypoints = TP_PATH_WAYPOINTS,
      TP_LENGTH_WEIGHT,
      TP_SETTLED,
      .costs = tp_pool_take(memory, rows, sizeof(tp_waypoint_cost[2])),
      .scratch = tp_pool_take(memory, rows, sizeof(float) * tp_refine_scratch(1, dof))};
  take_view(refiner, paths, rows * dof);
  if (!refiner->backend->on_host) {
    refiner->waypoint_memory =
        tp_pool_take(memory, paths, sizeof(tp_waypoint_memory[TP_REFINE_WARPS]));
    refiner->settled_at = tp_pool_take(&refiner->host_memory, paths, sizeof(uint64_t));
    refiner->seeds = tp_pool_take(&refiner->host_memory, rows, sizeof(float) * dof);
  }
  TP_TRY(tp_pool_status(memory, error));
  return tp_pool_status(&refiner->host_memory, error);
}

void tp_refiner_close(tp_refiner *refiner) {
  tp_pool_release(&refiner->memory);
  tp_pool_release(&refiner->host_memory);
}

void tp_refiner_aim(tp_refiner *refiner, tp_goal goal) {
  const tp_checker *checker = refiner->checker;
  refiner->batch.task = (tp_task){.arm = checker->device_arm,
                                  .goal = goal,
                                  .floor = checker->safety.floor,
                                  .margin = checker->margin};
}

// The batch that begins at `path`.
static tp_refine_batch batch_from(const tp_refiner *refiner, int path) {
  tp_refine_batch batch = refiner->batch;
  const ptrdiff_t frames = (ptrdiff_t)path * refiner->batch.waypoints;
  batch.refinements += path;
  batch.trials += frames * refiner->dof;
  batch.best += frames * refiner->dof;
  batch.costs += 2 * frames;
  batch.scratch += frames * tp_refine_scratch(1, refiner->dof);
  return batch;
}

static ptrdiff_t path_floats(const tp_refiner *refiner) {
  return (ptrdiff_t)refiner->batch.waypoints * refiner->dof;
}

static size_t path_bytes(const tp_refiner *refiner) {
  return sizeof(float) * path_floats(refiner);
}

static const float *trial_of(const tp_refiner *refiner, int path) {
  return refiner->trials + path * path_floats(refiner);
}

const float *tp_refiner_best(const tp_refiner *refiner, int path) {
  return refiner->best + path * path_floats(refiner);
}

static void renew_view(tp_refiner *refiner) {
  tp_backend *backend = refiner->backend;
  if (!backend->on_host)
    backend->ops->download(backend, refiner->states, refiner->batch.refinements,
                           refiner->view_bytes);
  refiner->view_is_behind = false;
}

void tp_refiner_fetch(tp_refiner *refiner) {
  if (refiner->view_is_behind) renew_view(refiner);
}

// Passes on what the host has written to a part of its view.
static void send(tp_refiner *refiner, const void *part, size_t bytes) {
  tp_backend *backend = refiner->backend;
  const ptrdiff_t offset = (const char *)part - (const char *)refiner->states;
  if (!backend->on_host)
    backend->ops->upload(backend, (char *)refiner->batch.refinements + offset, part, bytes);
}

void tp_refiner_fit(tp_refiner *refiner, const float *start, const tp_vec3 *backbones, int count,
                    float stretch) {
  tp_backend *backend = refiner->backend;
  backend->ops->upload(backend, refiner->device_start, start, (size_t)refiner->dof * sizeof(float));
  TP_RUN(backend, fit, .count = count, .arm = refiner->batch.task.arm,
         .start = refiner->device_start, .backbones = backbones, .stretch = stretch,
         .paths = refiner->batch.trials, .tips = refiner->device_tips);
  refiner->ranked_ahead = 0;
  refiner->view_is_behind = true;
}

static void set_trial(tp_refiner *refiner, int path, const float *configs) {
  float *trial = refiner->trials + path * path_floats(refiner);
  memcpy(trial, configs, path_bytes(refiner));
  send(refiner, trial, path_bytes(refiner));
}

void tp_refiner_seed(tp_refiner *refiner, int path, const float *configs) {
  refiner->ranked_ahead = 0;
  set_trial(refiner, path, configs);
}

// Reveals what evaluating a path [waypoints, dof] will feel.
static void reveal(tp_refiner *refiner, const float *configs, bool afresh) {
  tp_workspace *space = &refiner->checker->space;
  if (space->map->complete && space->map->blocks.count == 0) return;
  for (int frame = 1; frame < refiner->batch.waypoints; frame++) {
    const float *config = configs + frame * refiner->dof;
    if (!afresh && tp_body_travel(space->task.arm, refiner->revealed[frame], config) < kRevealAgain)
      continue;
    tp_reveal_comfort(space, config);
    memcpy(refiner->revealed[frame], config, sizeof *config * refiner->dof);
  }
}

static bool has_plugin_cost(const tp_refiner *refiner) {
  return refiner->plugin && refiner->plugin->cost;
}

// The plug-in runs on the host, so each waypoint's model is brought there and back.
static tp_status add_plugin_costs(tp_refiner *refiner, int first, int count, tp_pool *memory,
                                  tp_error *error) {
  tp_backend *backend = refiner->backend;
  const tp_arm *arm = &refiner->checker->robot->arm;
  const tp_refine_batch batch = batch_from(refiner, first);
  tp_cost_batch added = {count * batch.waypoints, .configs = trial_of(refiner, first)};
  TP_TRY(tp_plugin_costs(refiner->plugin, arm, &added, memory, error));
  for (int index = 0; index < added.count; index++) {
    if (added.costs[index] == 0) continue;
    const int path = index / batch.waypoints, set = 2 * path + refiner->states[first + path].trial;
    tp_quadratic *held = &batch.costs[set * batch.waypoints + index % batch.waypoints].model;
    const size_t used = offsetof(tp_quadratic, hessian) + sizeof(float) * arm->dof * arm->dof;
    tp_quadratic model;
    backend->ops->download(backend, &model, held, used);
    tp_add_plugin_cost(&added, index, arm, &model);
    backend->ops->upload(backend, held, &model, used);
  }
  return TP_OK;
}

// One step of Levenberg-Marquardt: the cost of each waypoint, and then a step of each path.
static tp_status iterate(tp_refiner *refiner, int first, int count, tp_error *error) {
  tp_backend *backend = refiner->backend;
  refiner->batch.task.obstacles = tp_checker_obstacles(refiner->checker);
  const tp_refine_batch batch = batch_from(refiner, first);
  TP_RUN(backend, evaluate, .count = count * refiner->batch.waypoints, .batch = batch);
  if (has_plugin_cost(refiner)) {
    tp_pool memory = {0};
    const tp_status status = add_plugin_costs(refiner, first, count, &memory, error);
    tp_pool_release(&memory);
    TP_TRY(status);
  }
  TP_RUN(backend, lm_step, .count = count, .batch = batch);
  renew_view(refiner);
  return TP_OK;
}

static bool more_promising(const tp_refinement *a, const tp_refinement *b) {
  return a->blocked != b->blocked ? b->blocked : a->cost < b->cost;
}

static void restart(tp_refiner *refiner, int first, int count) {
  tp_refinement *states = refiner->states + first;
  for (int path = 0; path < count; path++) states[path] = (tp_refinement){0};
  send(refiner, states, (size_t)count * sizeof *states);
}

static bool loops_on_device(const tp_refiner *refiner) {
  return !refiner->backend->on_host && !has_plugin_cost(refiner);
}

// Refines paths from their trials until they settle, against what has been revealed.
static void settle(tp_refiner *refiner, int first, int count) {
  restart(refiner, first, count);
  refiner->batch.task.obstacles = tp_checker_obstacles(refiner->checker);
  TP_RUN(refiner->backend, refine, .count = count, .batch = batch_from(refiner, first),
         .iterations = MAX_ITERATIONS, .waypoint_memory = refiner->waypoint_memory);
  for (int path = first; path < first + count; path++)
    refiner->settled_at[path] = refiner->checker->map.blocks.changes;
  renew_view(refiner);
}

static void settle_seeds(tp_refiner *refiner, int first, int count) {
  memcpy(refiner->seeds + first * path_floats(refiner), trial_of(refiner, first),
         count * path_bytes(refiner));
  for (int path = first; path < first + count; path++)
    reveal(refiner, trial_of(refiner, path), path == first);
  settle(refiner, first, count);
}

// Where a GPU has every return, the host does not wait to see where the samples go. It builds the
// frontier that they are sure to meet while they are drawn, and the rest for the best one alone.
static void settle_unseen_seeds(tp_refiner *refiner, int count) {
  tp_reveal_passages(&refiner->checker->space);
  settle(refiner, 0, count);
}

// Most seeds are never refined, so the frontier is not built for them.
static tp_status evaluate_seeds(tp_refiner *refiner, int count, tp_error *error) {
  tp_workspace *space = &refiner->checker->space;
  const bool through_hidden = space->through_hidden;
  restart(refiner, 0, count);
  space->through_hidden = true;
  for (int path = 0; path < count; path++) {
    for (int frame = refiner->batch.waypoints - 1; frame > 0; frame -= RANKING_STRIDE)
      tp_reveal_comfort(space, trial_of(refiner, path) + frame * refiner->dof);
  }
  const tp_status status = iterate(refiner, 0, count, error);
  space->through_hidden = through_hidden;
  return status;
}

tp_status tp_refiner_rank(tp_refiner *refiner, int count, bool to_refine, int *order,
                          tp_error *error) {
  const tp_refinement *states = refiner->states;
  refiner->ranked_ahead = to_refine && loops_on_device(refiner) ? count : 0;
  if (!refiner->ranked_ahead || !refiner->checker->map.blocks.has_all_returns)
    tp_refiner_fetch(refiner);
  refiner->has_seeds = !refiner->view_is_behind;
  if (refiner->view_is_behind) {
    settle_unseen_seeds(refiner, count);
  } else if (refiner->ranked_ahead > 0) {
    settle_seeds(refiner, 0, count);
  } else {
    TP_TRY(evaluate_seeds(refiner, count, error));
  }
  for (int path = 0; path < count; path++) {
    int place = path;
    for (; place > 0 && more_promising(&states[path], &states[order[place - 1]]); place--) {
      order[place] = order[place - 1];
    }
    order[place] = path;
  }
  return TP_OK;
}

// The host reveals the map round each trial before it is evaluated.
static tp_status refine_by_steps(tp_refiner *refiner, int path, tp_error *error) {
  restart(refiner, path, 1);
  for (int i = 0; i < MAX_ITERATIONS && !refiner->states[path].done; i++) {
    reveal(refiner, trial_of(refiner, path), i == 0);
    TP_TRY(iterate(refiner, path, 1, error));
  }
  return TP_OK;
}

// A settled path stands if nothing more is to be revealed round it. Otherwise it settles again.
// False if it has strayed into what it could not feel, or is still finding more.
static bool settles_in_sight(tp_refiner *refiner, int path) {
  for (int pass = 1;; pass++) {
    reveal(refiner, tp_refiner_best(refiner, path), pass == 1);
    if (refiner->checker->map.blocks.changes == refiner->settled_at[path]) return true;
    if (pass == MAX_PASSES) return false;
    set_trial(refiner, path, tp_refiner_best(refiner, path));
    settle(refiner, path, 1);
    if (refiner->states[path].blocked) return false;
  }
}

tp_status tp_refiner_refine(tp_refiner *refiner, int path, tp_error *error) {
  tp_refiner_fetch(refiner);
  const bool has_seed =
      refiner->has_seeds || path >= refiner->ranked_ahead || refiner->batch.task.exact;
  if (!loops_on_device(refiner)) return refine_by_steps(refiner, path, error);
  if (path >= refiner->ranked_ahead || refiner->batch.task.exact) settle_seeds(refiner, path, 1);
  if (settles_in_sight(refiner, path) || !has_seed) return TP_OK;
  set_trial(refiner, path, refiner->seeds + path * path_floats(refiner));
  return refine_by_steps(refiner, path, error);
}

tp_status tp_refiner_polish(tp_refiner *refiner, int path, tp_error *error) {
  set_trial(refiner, path, tp_refiner_best(refiner, path));
  refiner->batch.task.exact = true;
  const tp_status status = tp_refiner_refine(refiner, path, error);
  refiner->batch.task.exact = false;
  return status;
}
