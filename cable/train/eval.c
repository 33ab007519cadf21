#include "cable/train/eval.h"

#include <stdlib.h>

#include "cable/skills/insertion.h"
#include "cable/train/episode.h"

typedef struct {
  uint64_t first_seed;
  tp_skill scene, policy;
  tp_insertion_result *results;
} insertions;

static tp_status insert(void *self, int job, tp_worker *worker, tp_error *error) {
  const insertions *all = self;
  return tp_insertion_try(&worker->simulator, &worker->eyes, &worker->skills, all->scene,
                          all->policy, all->first_seed + job, &all->results[job], error);
}

tp_status tp_study_insertion(const tp_workers *workers, tp_route_trials trials, tp_skill scene,
                             tp_skill policy, tp_insertion_row *row, tp_error *error) {
  insertions all = {trials.first_seed, scene, policy,
                    calloc((size_t)trials.episodes, sizeof(tp_insertion_result))};
  if (!all.results) return TP_NO_MEMORY(error);
  const tp_status status = tp_workers_run(workers, trials.episodes, insert, &all, error);
  *row = (tp_insertion_row){0};
  for (const tp_insertion_result *one = all.results; one < all.results + trials.episodes; one++) {
    row->successes += one->success;
    row->length += (double)one->length / trials.episodes;
    row->steps += (double)one->steps / trials.episodes;
  }
  free(all.results);
  return status;
}

typedef struct {
  uint64_t first_seed;
  tp_setting setting;
  const tp_router *router;
  tp_routing_row *rows;  // of one episode each
} routings;

static tp_status route(void *self, int job, tp_worker *worker, tp_error *error) {
  const routings *all = self;
  tp_routing routing = {.setting = all->setting, .seed = all->first_seed + job};
  worker->stage.skips_key_frames = all->router && all->router->view_width == 0;
  TP_TRY(tp_route_cable(worker, all->router ? *all->router : worker->router, &routing, error));
  all->rows[job] = (tp_routing_row){!routing.ending.reason, routing.routed,
                                    routing.failed_insertions, routing.count};
  return TP_OK;
}

tp_status tp_study_routing(const tp_workers *workers, tp_route_trials trials, tp_setting setting,
                           const tp_router *router, tp_routing_row *row, tp_error *error) {
  routings all = {trials.first_seed, setting, router, calloc((size_t)trials.episodes, sizeof *row)};
  if (!all.rows) return TP_NO_MEMORY(error);
  const tp_status status = tp_workers_run(workers, trials.episodes, route, &all, error);
  *row = (tp_routing_row){0};
  for (const tp_routing_row *one = all.rows; one < all.rows + trials.episodes; one++) {
    row->successes += one->successes;
    row->routed_clips += one->routed_clips;
    row->failed_insertions += one->failed_insertions;
    row->decisions += one->decisions / trials.episodes;
  }
  free(all.rows);
  return status;
}

static tp_status mark_decisions(tp_router router, const tp_rollouts *rollouts,
                                const tp_picture *views, tp_open_loop_row *rows, tp_error *error) {
  for (const tp_turn *turn = rollouts->turns; turn < rollouts->turns + rollouts->count; turn++) {
    if (turn->label == TP_DROPPED) continue;
    tp_router_views(router, &turn->snapshot, (uint64_t)turn->episode, views);
    const tp_situation now = {turn->hint, .views = views, .colours = turn->snapshot.colours};
    int decision = TP_ROUTE_DONE;
    TP_TRY(router.decide(router.self, &now, &decision, error));
    tp_open_loop_row *row = &rows[turn->episode % TP_SETTINGS];
    const bool done_agrees = (decision == TP_ROUTE_DONE) == (turn->label == TP_ROUTE_DONE);
    row->decisions++;
    row->done += done_agrees;
    row->clip += decision / TP_SKILLS == turn->label / TP_SKILLS;
    row->skill += done_agrees && decision % TP_SKILLS == turn->label % TP_SKILLS;
    row->exact += decision == turn->label;
  }
  return TP_OK;
}

tp_status tp_study_open_loop(const tp_workers *workers, const tp_rollouts *rollouts,
                             tp_open_loop_row rows[TP_SETTINGS], tp_error *error) {
  tp_worker *worker = calloc(1, sizeof *worker);
  if (!worker) return TP_NO_MEMORY(error);
  for (int i = 0; i < TP_SETTINGS; i++) rows[i] = (tp_open_loop_row){0};
  tp_picture views[TP_ROUTE_VIEWS] = {0};
  tp_status status = tp_worker_open(workers, worker, error);
  if (status == TP_OK) status = tp_views_allocate(worker->router.view_width, views, error);
  if (status == TP_OK) status = mark_decisions(worker->router, rollouts, views, rows, error);
  tp_views_free(views);
  tp_worker_close(worker);
  free(worker);
  return status;
}
