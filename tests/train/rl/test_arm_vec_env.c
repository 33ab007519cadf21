// The curriculum, the pool of scenes, and the residual policy's parallel arms.
#include <stdlib.h>
#include <string.h>

#include "tests/support/device.h"
#include "tests/support/robots.h"
#include "train/rl/residual_task.h"

enum { ARMS = 3, SCENES = 8, STEPS = 130, SEEN = ARMS * TP_RESIDUAL_OBSERVATIONS };

static void record_many(tp_curriculum *curriculum, int count, bool success) {
  for (int i = 0; i < count; i++) tp_curriculum_record(curriculum, curriculum->stage, success);
}

static void a_stage_ends_after_200_episodes_with_over_30_percent_of_the_last_50(void **state) {
  (void)state;
  tp_curriculum curriculum = {0};
  record_many(&curriculum, 199, true);
  assert_int_equal(curriculum.stage, 0);
  record_many(&curriculum, 1, false);
  assert_int_equal(curriculum.stage, 1);

  record_many(&curriculum, 150, true);
  record_many(&curriculum, 35, false);
  record_many(&curriculum, 15, true);  // exactly 30%
  assert_int_equal(curriculum.stage, 1);
  tp_curriculum_record(&curriculum, 0, true);  // begun at the stage before
  assert_int_equal(curriculum.stage, 1);
  record_many(&curriculum, 1, true);
  assert_int_equal(curriculum.stage, 2);
  record_many(&curriculum, 2000, true);
  assert_int_equal(curriculum.stage, TP_STAGES - 1);
}

static void each_stage_draws_its_own_diameter_with_no_crowded_holes(void **state) {
  const float diameters[] = {0.20F, 0.15F, 0.12F, 0.10F, 0.05F};
  const tp_scene_pool_settings settings = {
      .robot = shared_robot(ROBOT_UR5), .count = 19, .curriculum = true, .points = 64};
  tp_scene_pool pool;
  tp_error error;
  expect_ok(tp_scene_pool_open(*state, &settings, &pool, &error));
  tp_random random = tp_random_stream(0, 0);
  for (int i = 0; i < 500; i++) {
    const int stage = i % TP_STAGES;
    const tp_wall *wall = pool.scenes[tp_scene_pool_draw(&pool, stage, &random)].scene.walls;
    const tp_hole *holes = wall->holes;
    expect_near(holes[0].diameter, diameters[stage], 0);
    for (int k = 1; k < wall->hole_count; k++) {
      expect_between(hypotf(holes[k].y - holes[0].y, holes[k].z - holes[0].z),
                     0.75 * (holes[k].diameter + holes[0].diameter), 1);
    }
  }
  tp_scene_pool_close(&pool);
}

typedef struct {
  tp_backend *backend;
  bool batched;
  tp_scene_pool pool;
  tp_arm_vec_env *arms;
  tp_vec_env environments;
  float *actions;
  tp_episode_sums ended;
} rig;

typedef struct {
  float observation[SEEN], reached[SEEN], reward[ARMS];
  int ending[ARMS];
} snapshot;

static void open_arms(rig *r) {
  tp_error error;
  tp_arm_task task = tp_residual_task(r->pool.settings.robot, tp_paper_rewards());
  task.batched = r->batched;
  tp_arm_vec_env_close(r->arms);
  expect_ok(tp_arm_vec_env_open(r->backend, &r->pool, &task, ARMS, &r->arms, &error));
  r->environments = *tp_arm_vec_env_batch(r->arms);
}

static void open_rig(rig *r, const tp_backend *like, int threads, bool batched) {
  static const tp_agent_settings agent = {.method = TP_METHOD_DIFFUSION,
                                          .planner = {.unchecked = true}};
  const tp_scene_pool_settings settings = {.robot = shared_robot(ROBOT_UR5),
                                           .seed = 4,
                                           .count = SCENES,
                                           .curriculum = true,
                                           .agent = &agent};
  tp_error error;
  *r = (rig){.batched = batched};
  expect_ok(tp_backend_open(like->device, threads, &r->backend, &error));
  expect_ok(tp_scene_pool_open(r->backend, &settings, &r->pool, &error));
  r->actions = r->backend->ops->allocate(r->backend, sizeof(float[ARMS][3]));
  open_arms(r);
}

static void close_rig(rig *r) {
  tp_arm_vec_env_close(r->arms);
  tp_scene_pool_close(&r->pool);
  r->backend->ops->release(r->backend, r->actions);
  tp_backend_close(r->backend);
}

static snapshot take_step(rig *r, int step) {
  tp_backend *backend = r->backend;
  const tp_vec_env *all = &r->environments;
  tp_random random = tp_random_stream(9, (uint64_t)step);
  float actions[ARMS * 3];
  for (int i = 0; i < ARMS * 3; i++) actions[i] = tp_random_uniform(&random, -0.5F, 0.5F);
  backend->ops->upload(backend, r->actions, actions, sizeof actions);
  tp_error error;
  expect_ok(all->step(all->self, r->actions, &r->ended, &error));
  snapshot taken;
  backend->ops->download(backend, taken.observation, all->outcome.observation,
                         sizeof taken.observation);
  backend->ops->download(backend, taken.reached, all->outcome.reached, sizeof taken.reached);
  backend->ops->download(backend, taken.reward, all->outcome.reward, sizeof taken.reward);
  backend->ops->download(backend, taken.ending, all->outcome.ending, sizeof taken.ending);
  return taken;
}

static void reopen_from_saved_state(rig *r) {
  tp_error error;
  void *saved = malloc(r->environments.state_size);
  expect_ok(r->environments.save(r->environments.self, saved, &error));
  open_arms(r);
  expect_ok(r->environments.restore(r->environments.self, saved, &error));
  free(saved);
}

static void expect_repeats(const tp_backend *like, bool batched) {
  rig plain, other;
  open_rig(&plain, like, 1, batched);
  open_rig(&other, like, 2, batched);
  assert_int_equal(plain.environments.fingerprint, other.environments.fingerprint);
  for (int step = 0; step < STEPS; step++) {
    const snapshot wanted = take_step(&plain, step);
    const snapshot actual = take_step(&other, step);
    assert_memory_equal(&actual, &wanted, sizeof wanted);
    // Once a bonus has been paid, and again as an episode ends.
    if (wanted.reward[0] > 10 || wanted.ending[1] != TP_GOES_ON) {
      float seen[SEEN];
      reopen_from_saved_state(&other);
      other.backend->ops->download(other.backend, seen, other.environments.outcome.observation,
                                   sizeof seen);
      assert_memory_equal(seen, wanted.observation, sizeof seen);
    }
  }
  expect_between(plain.ended.episodes, ARMS, 3 * ARMS);
  assert_memory_equal(&other.ended, &plain.ended, sizeof plain.ended);
  close_rig(&plain);
  close_rig(&other);
}

static void neither_threads_nor_resuming_change_a_bit(void **state) {
  expect_repeats(*state, false);
  expect_repeats(*state, true);
}

// The first holes are wide, so nothing is touched.
static void both_simulators_give_the_same_episodes(void **state) {
  rig reference, batched;
  open_rig(&reference, *state, 1, false);
  open_rig(&batched, *state, 1, true);
  for (int step = 0; step < STEPS; step++) {
    const snapshot wanted = take_step(&reference, step), actual = take_step(&batched, step);
    assert_memory_equal(actual.ending, wanted.ending, sizeof wanted.ending);
    for (int i = 0; i < SEEN; i++) {
      expect_near(actual.observation[i], wanted.observation[i], 3e-4);
      expect_near(actual.reached[i], wanted.reached[i], 3e-4);
    }
  }
  expect_between(batched.ended.episodes, ARMS, 3 * ARMS);
  expect_near(batched.ended.successes, reference.ended.successes, 0);
  expect_near(batched.ended.reward, reference.ended.reward, 0.05);
  close_rig(&reference);
  close_rig(&batched);
}

static void success_ends_neither_the_episode_nor_its_reward(void **state) {
  rig r;
  open_rig(&r, *state, 1, true);
  const int frames = tp_arm_vec_env_at(r.arms, 0)->pooled->plan.frame_count;
  int bonuses = 0, steps = 0;
  snapshot now = {0};
  while (now.ending[0] == TP_GOES_ON) {
    now = take_step(&r, steps++);
    if (bonuses > 0) expect_between(now.reward[0], 0.35, 0.39);
    bonuses += now.reward[0] > 10;
  }
  assert_int_equal(bonuses, 1);
  assert_int_equal(steps, frames - 1 + 12);
  assert_int_equal(now.ending[0], TP_TRUNCATED);
  expect_near(now.reached[TP_SEES_PHASE], 1, 0);
  expect_near(now.reached[TP_SEES_THREADED], 1, 0);
  expect_near(now.observation[TP_SEES_PHASE], 0, 0);
  expect_near(now.observation[TP_SEES_THREADED], 0, 0);
  close_rig(&r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_stage_ends_after_200_episodes_with_over_30_percent_of_the_last_50),
      cmocka_unit_test(each_stage_draws_its_own_diameter_with_no_crowded_holes),
      cmocka_unit_test(neither_threads_nor_resuming_change_a_bit),
      cmocka_unit_test(both_simulators_give_the_same_episodes),
      cmocka_unit_test(success_ends_neither_the_episode_nor_its_reward),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
