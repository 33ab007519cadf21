#include "infer/refiner.h"

enum { MOST_ITERATIONS = 40 };

tp_status tp_refiner_open(const tp_checker *checker, int most_paths, tp_refiner *refiner,
                          tp_error *error) {
  const int dof = checker->robot->arm.dof;
  *refiner = (tp_refiner){
      .backend = checker->backend, .dof = dof, .memory = {.backend = checker->backend}};
  const size_t paths = (size_t)most_paths;
  const size_t path_bytes = (size_t)dof * sizeof(float[TP_PATH_FRAMES]);
  tp_pool *memory = &refiner->memory;
  refiner->states = tp_pool_take(&refiner->host_memory, paths, sizeof(tp_refinement));
  refiner->device_start = tp_pool_take(memory, (size_t)dof, sizeof(float));
  refiner->batch = (tp_refine_batch){
      .refinements = tp_pool_take(memory, paths, sizeof(tp_refinement)),
      .trials = tp_pool_take(memory, paths, path_bytes),
      .best = tp_pool_take(memory, paths, path_bytes),
      .costs = tp_pool_take(memory, paths, sizeof(tp_frame_cost[2][TP_PATH_FRAMES])),
      .scratch = tp_pool_take(memory, paths, (size_t)tp_refine_scratch(dof) * sizeof(float))};
  TP_TRY(tp_pool_status(memory, error));
  return tp_pool_status(&refiner->host_memory, error);
}

void tp_refiner_close(tp_refiner *refiner) {
  tp_pool_release(&refiner->memory);
  tp_pool_release(&refiner->host_memory);
}

void tp_refiner_aim(tp_refiner *refiner, const tp_checker *checker, tp_goal goal) {
  refiner->batch.task = (tp_task){.arm = checker->device_arm,
                                  .obstacles = checker->world.device,
                                  .goal = goal.point,
                                  .direction = goal.direction,
                                  .floor = checker->safety.floor,
                                  .margin = checker->safety.margin};
}

// The batch that begins at `path`.
static tp_refine_batch batch_from(const tp_refiner *refiner, int path) {
  tp_refine_batch batch = refiner->batch;
  const ptrdiff_t frames = (ptrdiff_t)path * TP_PATH_FRAMES;
  batch.refinements += path;
  batch.trials += frames * refiner->dof;
  batch.best += frames * refiner->dof;
  batch.costs += 2 * frames;
  batch.scratch += (ptrdiff_t)path * tp_refine_scratch(refiner->dof);
  return batch;
}

void tp_refiner_fit(tp_refiner *refiner, const float *start, const tp_vec3 *backbones, int count,
                    float stretch) {
  tp_backend *backend = refiner->backend;
  backend->ops->upload(backend, refiner->device_start, start, (size_t)refiner->dof * sizeof(float));
  TP_RUN(backend, fit, .count = count, .arm = refiner->batch.task.arm,
         .start = refiner->device_start, .backbones = backbones, .stretch = stretch,
         .paths = refiner->batch.trials);
}

void tp_refiner_seed(tp_refiner *refiner, int path, const float *configs) {
  refiner->backend->ops->upload(refiner->backend, batch_from(refiner, path).trials, configs,
                                (size_t)refiner->dof * sizeof(float[TP_PATH_FRAMES]));
}

void tp_refiner_fetch(tp_refiner *refiner, int path, float *configs) {
  refiner->backend->ops->download(refiner->backend, configs, batch_from(refiner, path).best,
                                  (size_t)refiner->dof * sizeof(float[TP_PATH_FRAMES]));
}

static void iterate(tp_refiner *refiner, int first, int count) {
  tp_backend *backend = refiner->backend;
  const tp_refine_batch batch = batch_from(refiner, first);
  TP_RUN(backend, price, .count = count * TP_PATH_FRAMES, .batch = batch);
  TP_RUN(backend, improve, .count = count, .batch = batch);
  backend->ops->download(backend, &refiner->states[first], batch.refinements,
                         (size_t)count * sizeof(tp_refinement));
}

static bool more_promising(const tp_refinement *a, const tp_refinement *b) {
  return a->blocked != b->blocked ? b->blocked : a->cost < b->cost;
}

void tp_refiner_rank(tp_refiner *refiner, const tp_route *routes, int count, int *order) {
  tp_refinement *states = refiner->states;
  for (int path = 0; path < count; path++) states[path] = (tp_refinement){.route = routes[path]};
  refiner->backend->ops->upload(refiner->backend, refiner->batch.refinements, states,
                                (size_t)count * sizeof *states);
  iterate(refiner, 0, count);
  for (int path = 0; path < count; path++) {
    int place = path;
    for (; place > 0 && more_promising(&states[path], &states[order[place - 1]]); place--) {
      order[place] = order[place - 1];
    }
    order[place] = path;
  }
}

void tp_refiner_refine(tp_refiner *refiner, int path) {
  for (int i = 0; i < MOST_ITERATIONS && !refiner->states[path].done; i++)
    iterate(refiner, path, 1);
}

void tp_refiner_polish(tp_refiner *refiner, int path) {
  tp_refinement *state = &refiner->states[path];
  float configs[TP_PATH_FRAMES * TP_MAX_DOF];
  tp_refiner_fetch(refiner, path, configs);
  tp_refiner_seed(refiner, path, configs);
  *state = (tp_refinement){.route = state->route};
  refiner->backend->ops->upload(refiner->backend, batch_from(refiner, path).refinements, state,
                                sizeof *state);
  refiner->batch.task.exact = true;
  tp_refiner_refine(refiner, path);
  refiner->batch.task.exact = false;
}
