#include "cable/skills/insertion.h"

enum { ENVS = 16, TRIAL_STREAM = 0x1A5E };
static const float kStepCost = 0.25F, kLengthWorth = 4,
                   kProgressWorth = 10;  // the last two a metre

static const float kKinkCost = 1;  // for each radian: a kink hinders at every later clip
static const float kNoise = 0.0005F, kClipNoise = 0.0004F, kClipTurnNoise = 0.03F;  // m, m, rad

static tp_status perform(tp_board_simulator *simulator, const tp_pinch *pinch, tp_error *error) {
  if (pinch->count < 2) return TP_OK;
  const tp_manipulator robot = tp_simulated_manipulator(simulator);
  TP_TRY(robot.carry(robot.self, pinch, error));
  return robot.release(robot.self, error);
}

// A scene that suits `skill`: at the first clip, or just pulled to a later one. One in four has had
// a push at random, as a wrong skill would give it, and one in five has then been flattened.
static tp_status draw_scene(tp_board_simulator *simulator, tp_skill skill, tp_random *random,
                            int *clip, tp_error *error) {
  const bool stiff = skill != TP_INSERT_FLEXIBLE, flattens = tp_random_below(random, 5) == 0;
  const tp_board *truth = &simulator->cable.board;
  *clip = tp_random_below(random, 3) > 0;
  tp_board board = tp_board_lay(random, stiff, flattens);
  if (*clip > 0 && tp_random_below(random, 2)) {  // the last two clips, with the first moved away
    board.clips[0] = board.clips[1], board.clips[1] = board.clips[2];
    board.clips[2].x += 0.13F;
  }
  if (stiff && tp_random_below(random, 3) == 0) board.clips[0].base = TP_CLIP_BASE;
  board.clips[*clip].base = skill == TP_INSERT_LIFT ? TP_CLIP_BASE : 0;
  if (*clip > 0) tp_board_thread_first(&board);
  TP_TRY(tp_board_simulator_start(simulator, &board, tp_random_bits(random), error));
  tp_pinch pinch = tp_pull_pinch(truth, *clip);
  TP_TRY(perform(simulator, &pinch, error));
  if (tp_random_below(random, 4) == 0) {
    float action[TP_SLIDING_ACTIONS];
    for (int i = 0; i < TP_SLIDING_ACTIONS; i++) action[i] = tp_random_uniform(random, -1, 1);
    pinch = tp_insertion_pinch(truth, *clip, false, action);
    TP_TRY(perform(simulator, &pinch, error));
  }
  pinch = tp_flatten_pinch(truth, *clip);
  return flattens ? perform(simulator, &pinch, error) : TP_OK;
}

static tp_status set_scene(tp_board_simulator *simulator, tp_skill skill, tp_random *random,
                           int *clip, tp_error *error) {
  for (;;) {
    const tp_status status = draw_scene(simulator, skill, random, clip, error);
    if (status == TP_OK ? !tp_is_routed(&simulator->cable.board, *clip) : status != TP_UNSAFE)
      return status;
  }
}

static tp_status try_once(tp_board_simulator *simulator, tp_eyes *eyes, const tp_skills *skills,
                          int clip, tp_skill policy, tp_board *sensed, bool first,
                          tp_error *error) {
  const tp_shot *shot = NULL;
  tp_pinch pinch;
  TP_TRY(tp_simulated_manipulator(simulator).look(simulator, &shot, error));
  TP_TRY(tp_eyes_label(eyes, shot, error));
  if (first) TP_TRY(tp_eyes_find_clips(eyes, shot, sensed, error));
  TP_TRY(tp_eyes_find_cable(eyes, shot, sensed, &(int){0}, error));
  TP_TRY(tp_skills_pinch(skills, sensed, clip, policy, &pinch, error));
  return perform(simulator, &pinch, error);
}

tp_status tp_insertion_try(tp_board_simulator *simulator, tp_eyes *eyes, const tp_skills *skills,
                           tp_skill scene, tp_skill policy, uint64_t seed,
                           tp_insertion_result *result, tp_error *error) {
  tp_random random = tp_random_stream(seed, TRIAL_STREAM);
  const tp_board *truth = &simulator->cable.board;
  tp_board sensed = {0};
  int clip = 0;
  TP_TRY(set_scene(simulator, scene, &random, &clip, error));
  tp_status status = TP_OK;
  *result = (tp_insertion_result){0};
  for (; status == TP_OK && !result->success && result->steps < TP_INSERTION_STEPS;
       result->steps++) {
    status = try_once(simulator, eyes, skills, clip, policy, &sensed, result->steps == 0, error);
    result->success = status == TP_OK && tp_is_routed(truth, clip);
  }
  tp_is_engaged(truth, clip, &result->length);
  return status == TP_UNSAFE ? TP_OK : status;
}

tp_learning_settings tp_insertion_learning(void) {
  tp_learning_settings settings = tp_learning_defaults();
  settings.steps = 16000;
  settings.warm_up = 1000;
  settings.updates = 2 * ENVS;
  settings.sac.batch = 128;
  settings.sac.discount = 0.8F;
  settings.sac.learning_rate = settings.sac.actor_learning_rate = 1e-3F;
  settings.sac.polyak = 0.02F;
  settings.sac.temperature = 0.1F;
  settings.sac.averaging = 0.999F;
  return settings;
}

// The cable is seen to end at the mouth while its head is under the roof.
static void sense(tp_insertion *task, tp_random *random) {
  const tp_board *truth = &task->simulator.cable.board;
  float past = 0, distance = 0;
  if (tp_is_engaged(truth, task->clip, &past) && past < 0)
    distance = past + TP_CHANNEL_LENGTH + TP_CABLE_RADIUS;
  for (int i = 0; i < TP_PARTICLES; distance += tp_cable_link(i++)) {
    tp_vec3 *at = &task->sensed.particles[i];
    *at = tp_point_along(truth, distance);
    for (int axis = 0; axis < 3; axis++) (&at->x)[axis] += kNoise * tp_random_normal(random);
  }
}

tp_status tp_insertion_begin(tp_insertion *task, tp_skill skill, tp_random *random,
                             tp_error *error) {
  *task = (tp_insertion){.skill = skill};
  TP_TRY(set_scene(&task->simulator, skill, random, &task->clip, error));
  task->sensed = task->simulator.cable.board;
  tp_clip *clip = &task->sensed.clips[task->clip];
  clip->y += kClipNoise * tp_random_normal(random);
  clip->yaw += kClipTurnNoise * tp_random_normal(random);
  sense(task, random);
  return TP_OK;
}

static float progress(const tp_insertion *task, float *length) {
  const bool engaged = tp_is_engaged(&task->simulator.cable.board, task->clip, length);
  return engaged ? kProgressWorth * (tp_min(*length, TP_SURE_LENGTH) + 2 * TP_CHANNEL_LENGTH) : 0;
}

static float kinks(const tp_insertion *task) {
  const tp_rod *rod = &task->simulator.cable.rod;
  float sum = 0;
  for (int i = 0; i < rod->links - 1; i++) sum += hypotf(rod->set[0][i], rod->set[1][i]);
  return sum;
}

tp_status tp_insertion_step(tp_insertion *task, const float *action, tp_random *random,
                            tp_env_step *taken, tp_error *error) {
  float length = 0;
  const float before = progress(task, &length) - kKinkCost * kinks(task);
  const tp_pinch pinch =
      tp_insertion_pinch(&task->sensed, task->clip, task->skill == TP_INSERT_LIFT, action);
  const tp_status status = perform(&task->simulator, &pinch, error);
  if (status == TP_UNSAFE) {
    *taken = (tp_env_step){.reward = -TP_INSERTION_STEPS * kStepCost, .ending = TP_TERMINATED};
    return TP_OK;
  }
  sense(task, random);
  const float gained = progress(task, &length) - kKinkCost * kinks(task) - before;
  taken->success = length >= TP_SURE_LENGTH;
  taken->reward = gained - kStepCost + (taken->success ? 1 + kLengthWorth * length : 0);
  taken->ending = taken->success                       ? TP_TERMINATED
                  : ++task->steps < TP_INSERTION_STEPS ? TP_GOES_ON
                                                       : TP_TRUNCATED;
  return status;
}

static tp_status begin(void *self, tp_env which, tp_error *error) {
  return tp_insertion_begin(which.state, ((const tp_insertion_task *)self)->skill, which.random,
                            error);
}

static tp_status step(void *self, tp_env which, const float *action, tp_env_step *taken,
                      tp_error *error) {
  (void)self;
  return tp_insertion_step(which.state, action, which.random, taken, error);
}

static void observe(const void *env, float *observation) {
  const tp_insertion *task = env;
  tp_insertion_observe(&task->sensed, task->clip, observation);
}

tp_status tp_insertion_task_open(tp_backend *backend, tp_skill skill, uint64_t seed,
                                 tp_insertion_task *task, tp_error *error) {
  task->skill = skill;
  const tp_env_task envs = {task,
                            ENVS,
                            TP_SKILL_OBSERVATIONS,
                            tp_insertion_shape(skill).actions,
                            sizeof(tp_insertion),
                            backend->threads,
                            seed,
                            skill,
                            begin,
                            step,
                            .observe = observe};
  return tp_vec_env_open(backend, &envs, &task->envs, error);
}

void tp_insertion_task_close(tp_insertion_task *task) {
  tp_vec_env_close(&task->envs);
}
