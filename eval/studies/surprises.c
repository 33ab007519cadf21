#include "eval/studies/surprises.h"

#include <stdlib.h>
#include <string.h>

#include "core/math/rotation.h"
#include "core/util/quantile.h"
#include "core/util/random.h"
#include "envs/sim/rods.h"
#include "host/safety/shape_estimator.h"

enum { BALL_STREAM = 0x5B01, PANE_STREAM, DRAWS = 200 };

static const float kLeastBall = 0.03F, kGreatestBall = 0.08F;  // m, of its radius
static const float kShortestStay = 1, kLongestStay = 3;        // s, of a ball that leaves
static const tp_vec3 kPane = {0.2F, 0.2F, 0.006F};             // m
static const float kPaneTilt = 0.5F;                           // rad, from square to the tip's way

// Whether the whole body, with what rides on its links, stays clear in frames `from` to `to`.
static bool is_clear_of(const tp_arm *arm, const tp_episode *episode, int from, int to,
                        const tp_intruder *ball) {
  const tp_arm loose = tp_loosened_arm(arm);
  for (int frame = from; frame <= to && frame < episode->frame_count; frame++) {
    float config[TP_MAX_DOF] = {0};
    tp_centerline body;
    tp_rods rods;
    tp_fit_config(&loose, &episode->states[frame], config);
    tp_centerline_pose(&loose, config, &body);
    tp_rods_of_arm(arm, &body, &rods);
    if (tp_rods_distance(&rods, ball->centre) <= ball->radius) return false;
  }
  return true;
}

static bool draw_ball(const tp_rollout *rollout, const tp_episode *undisturbed, tp_intruder *ball) {
  const tp_arm *arm = &rollout->robot->arm;
  const int frames = undisturbed->frame_count, stopping = tp_steps_in(arm, TP_STOPPING_TIME);
  tp_random random = tp_random_stream(rollout->seed, BALL_STREAM);
  for (int i = 0; i < DRAWS; i++) {
    const int moment = 1 + tp_random_below(&random, frames - 1);
    const tp_state *later =
        &undisturbed->states[moment + tp_random_below(&random, frames - moment)];
    ball->centre = later->backbone[tp_random_below(&random, tp_backbone_count(arm))];
    ball->radius = tp_random_uniform(&random, kLeastBall, kGreatestBall);
    if (tp_scene_distance(rollout->scene, ball->centre) < ball->radius ||
        !is_clear_of(arm, undisturbed, moment, moment + stopping, ball))
      continue;
    // The emulator counts from the first command, which leads to frame 1.
    ball->at =
        (float)(undisturbed->states[moment].time - undisturbed->states[1].time + arm->period);
    ball->lasts =
        rollout->seed % 2 ? tp_random_uniform(&random, kShortestStay, kLongestStay) : INFINITY;
    return true;
  }
  return false;
}

static tp_status try_ball(void *self, int job, tp_rollout rollout, tp_error *error) {
  tp_intruder_study *found = (tp_intruder_study *)self + job;
  tp_episode episode = {0};
  tp_outcome outcome;
  tp_rig rig = *rollout.rig;
  tp_intruder *ball = rig.emulator.intruders;
  tp_status status = tp_roll_out(&rollout, &episode, &outcome, error);
  found->runs = status == TP_OK && outcome.score.success && !outcome.score.collision &&
                draw_ball(&rollout, &episode, ball);
  tp_episode_free(&episode);
  if (!found->runs) return status;
  rig.emulator.intruder_count = 1;
  rollout.rig = &rig;
  status = tp_roll_out(&rollout, &episode, &outcome, error);
  tp_episode_free(&episode);
  found->touched = outcome.score.collision;
  found->brief = isfinite(ball->lasts);
  found->brief_arrived = found->brief && outcome.score.success;
  found->lasting_arrived = !found->brief && outcome.score.success;
  return status;
}

tp_status tp_study_intruders(const tp_benchmark *benchmark, tp_intruder_study *study,
                             tp_error *error) {
  tp_intruder_study *all = calloc((size_t)benchmark->episodes, sizeof *all);
  if (!all) return TP_NO_MEMORY(error);
  const tp_status status = tp_benchmark_each(benchmark, try_ball, all, error);
  if (status == TP_OK)
    tp_ranks_merge(benchmark->device.ranks, all, benchmark->episodes, sizeof *all);
  *study = (tp_intruder_study){0};
  for (const tp_intruder_study *one = all; one < all + benchmark->episodes; one++) {
    study->runs += one->runs;
    study->touched += one->touched;
    study->brief += one->brief;
    study->brief_arrived += one->brief_arrived;
    study->lasting_arrived += one->lasting_arrived;
  }
  free(all);
  return status;
}

// From the true backbone's skin. `nearest` is its point.
static float pane_gap(const tp_arm *arm, const tp_state *state, const tp_solid *pane,
                      int *nearest) {
  float least = INFINITY;
  for (int k = 0; k < tp_backbone_count(arm); k++) {
    const float gap = tp_solid_distance(pane, state->backbone[k]) -
                      tp_piece_radius(arm, tp_backbone_place(arm, k).piece);
    if (gap < least) least = gap, *nearest = k;
  }
  return least;
}

static tp_vec3 tip_at(const tp_arm *arm, const tp_episode *episode, int frame) {
  return tp_backbone_tip(arm, episode->states[frame].backbone);
}

// The frame at which the tip has come so much of its way.
static int frame_at_share(const tp_arm *arm, const tp_episode *episode, float share) {
  float way = 0;
  int frame = 1;
  for (; frame < episode->frame_count; frame++)
    way += tp_distance(tip_at(arm, episode, frame), tip_at(arm, episode, frame - 1));
  for (way *= 1 - share; frame > 2 && way > 0; frame--)
    way -= tp_distance(tip_at(arm, episode, frame - 1), tip_at(arm, episode, frame - 2));
  return frame < episode->frame_count - 1 ? frame : episode->frame_count - 2;
}

// Across the tip's way, where the soft arm is the first to meet it. Returns that frame, or 0.
static int draw_pane(const tp_rollout *rollout, const tp_episode *undisturbed, tp_solid *pane) {
  const tp_arm *arm = &rollout->robot->arm;
  tp_random random = tp_random_stream(rollout->seed, PANE_STREAM);
  for (int i = 0; i < DRAWS; i++) {
    const int frame = frame_at_share(arm, undisturbed, tp_random_uniform(&random, 0.1F, 0.9F));
    const tp_vec3 way =
        tp_sub(tip_at(arm, undisturbed, frame + 1), tip_at(arm, undisturbed, frame - 1));
    const tp_frame square = tp_frame_across(tip_at(arm, undisturbed, frame), tp_unit(way));
    const float tilt = tp_random_uniform(&random, 0, kPaneTilt);
    const tp_frame tilted = tp_frame_at(tp_vec(0, 0, tp_tip_radius(arm)),
                                        tp_vec(tilt, 0, tp_random_uniform(&random, -TP_PI, TP_PI)));
    const tp_frame placed = tp_compose(&square, &tilted);
    *pane = tp_solid_at(placed.origin, tp_frame_rpy(&placed), kPane, false);
    pane->glass = true;
    int point = 0, contact = 0;
    while (contact < undisturbed->frame_count &&
           pane_gap(arm, &undisturbed->states[contact], pane, &point) > 0)
      contact++;
    if (abs(contact - frame) <= 2 && tp_soft_share(arm, point) > 0) return contact;
  }
  return 0;
}

static tp_status try_pane(void *self, int job, tp_rollout rollout, tp_error *error) {
  tp_glass_study *found = (tp_glass_study *)self + job;
  const tp_arm *arm = &rollout.robot->arm;
  tp_episode episode = {0};
  tp_outcome outcome;
  tp_scene scene = *rollout.scene;
  tp_solid pane;
  tp_status status = tp_roll_out(&rollout, &episode, &outcome, error);
  found->false_stops = outcome.touch.frame > 0 && !outcome.score.collision;
  const bool is_clean = status == TP_OK && outcome.score.success && !outcome.score.collision;
  const int contact = is_clean ? draw_pane(&rollout, &episode, &pane) : 0;
  tp_episode_free(&episode);
  if (contact == 0) return status;
  tp_scene_add_solid(&scene, pane);
  rollout.scene = &scene;
  status = tp_roll_out(&rollout, &episode, &outcome, error);
  found->runs = 1;
  found->noticed = status == TP_OK && outcome.touch.frame >= contact;
  found->timely = found->noticed && outcome.touch.frame <= contact + TP_TIMELY_STEPS;
  found->backed_off = found->noticed &&
                      pane_gap(arm, &episode.states[episode.frame_count - 1], &pane, &(int){0}) > 0;
  found->mark_error = fabsf(tp_solid_distance(&pane, outcome.touch.place));
  tp_episode_free(&episode);
  return status;
}

tp_status tp_study_glass(const tp_benchmark *benchmark, tp_glass_study *study, tp_error *error) {
  tp_glass_study *all = calloc((size_t)benchmark->episodes, sizeof *all);
  double *misses = calloc((size_t)benchmark->episodes, sizeof *misses);
  const tp_status status =
      all && misses ? tp_benchmark_each(benchmark, try_pane, all, error) : TP_NO_MEMORY(error);
  if (status == TP_OK)
    tp_ranks_merge(benchmark->device.ranks, all, benchmark->episodes, sizeof *all);
  *study = (tp_glass_study){0};
  for (int i = 0; status == TP_OK && i < benchmark->episodes; i++) {
    if (all[i].noticed) misses[study->noticed++] = all[i].mark_error;
    study->runs += all[i].runs;
    study->false_stops += all[i].false_stops;
    study->timely += all[i].timely;
    study->backed_off += all[i].backed_off;
  }
  if (status == TP_OK) study->mark_error = tp_quantile(misses, study->noticed, 0.5);
  free(all);
  free(misses);
  return status;
}
