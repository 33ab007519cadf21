// The checker's scene: its map, its margin, and its copy on the back end.
#include "infer/check/checker.h"
#include "infer/planning/ik.h"
#include "infer/views/noise.h"
#include "infer/world/blind_passage.h"
#include "infer/world/placement.h"
#include "kernels/cpu/cpu.h"

// The arm's own place is free this far beyond its margin. No arm of arcs can withdraw along exactly
// its own shape. m
static const float kTrackSlack = 0.003F;

static float margin_with(const tp_checker *checker, float noise) {
  const tp_safety *safety = &checker->safety;
  return tp_max(
      tp_margin_before_noise(safety) + (isnan(safety->margin) ? noise : 0) + 2 * checker->deviation,
      safety->min_margin);
}

tp_status tp_checker_see(tp_checker *checker, const tp_evidence *evidence,
                         tp_motion_context context, tp_error *error) {
  const tp_arm *arm = &checker->robot->arm;
  const tp_safety *safety = &checker->safety;
  const tp_backend *backend = checker->backend;
  checker->deviation = evidence->cloud.deviation;
  const tp_map_settings settings = {
      .arm = arm,
      .reach = tp_reach_bound(arm) + margin_with(checker, TP_MAX_SENSOR_NOISE) + TP_COMFORT,
      .floor = safety->floor,
      .complete = safety->complete,
      .empty_world = safety->empty_world,
      .keep_out = safety->keep_out,
      .declared_free = safety->declared_free,
      .threads = backend->on_host ? tp_cpu_useful_threads(backend) : backend->threads,
      .first_goal = context.goal};
  TP_TRY(tp_check_units(arm, &evidence->cloud, error));
  TP_TRY(tp_map_build(evidence, &settings, &checker->map, error));
  TP_TRY(tp_check_placement(evidence, &checker->map, error));
  if (!checker->backend->on_host)
    TP_TRY(tp_device_map_begin(checker->backend, &checker->map, &checker->device_map, error));
  return tp_checker_place(checker, context, error);
}

static void open_passage(tp_checker *checker, tp_vec3 tip) {
  const tp_passage_request request = {tip, checker->margin, checker->safety.declared_open};
  tp_capsule passage;
  const int opening = tp_find_blind_passage(&checker->map, &request, &passage);
  if (opening < 0) return;
  tp_map_add_passage(&checker->map, passage);
  checker->trusts_declared_gap |= !checker->map.surfaces.openings[opening].proven;
}

// An arm that is through an opening may leave by its passage.
static tp_status open_way_out(tp_checker *checker, const float *config, tp_error *error) {
  const tp_vec3 tip = tp_tip_at(&checker->robot->arm, config);
  const tp_vec3 both[TP_MAX_PASSAGES] = {checker->map.goal_count ? checker->map.goals[0] : tip,
                                         tip};
  TP_TRY(tp_map_find_openings(&checker->map, both, TP_MAX_PASSAGES, error));
  open_passage(checker, tip);
  return TP_OK;
}

tp_status tp_checker_place(tp_checker *checker, tp_motion_context context, tp_error *error) {
  tp_map *map = &checker->map;
  const tp_arm *arm = &checker->robot->arm;
  const tp_plan *history = context.history && context.history->configs ? context.history : NULL;
  TP_TRY(tp_map_place_robot(map, history ? history->configs : context.start, error));
  checker->sensor_noise = checker->safety.sensor_noise;
  if (isnan(checker->sensor_noise)) {
    const tp_vec3 focus = context.goal ? *context.goal : tp_tip_at(arm, context.start);
    checker->sensor_noise =
        tp_min(tp_noise_near(map->images.all, map->images.count, focus), TP_MAX_SENSOR_NOISE);
  }
  checker->space.task.margin = checker->margin = margin_with(checker, checker->sensor_noise);
  checker->trusts_declared_gap = false;
  if (history) TP_TRY(tp_checker_add_track(checker, history->configs, history->frame_count, error));
  TP_TRY(tp_map_find_openings(map, context.goal, context.goal != NULL, error));
  if (context.goal) open_passage(checker, *context.goal);
  if (history) TP_TRY(open_way_out(checker, context.start, error));
  return tp_checker_stand(checker, context.start, error);
}

tp_status tp_checker_add_track(tp_checker *checker, const float *configs, int count,
                               tp_error *error) {
  if (checker->map.complete) return TP_OK;
  return tp_map_add_track(&checker->map, configs, count, checker->margin + kTrackSlack, error);
}

tp_status tp_checker_stand(tp_checker *checker, const float *config, tp_error *error) {
  tp_first_unseen unseen;
  TP_TRY(tp_find_first_unseen(checker, config, 1, &unseen, error));
  if (unseen.frame == 0) return TP_OK;
  TP_TRY(open_way_out(checker, config, error));
  return tp_checker_add_track(checker, config, 1, error);
}
