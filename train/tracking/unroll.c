#include "train/tracking/unroll.h"

#include <stdlib.h>
#include <string.h>

#include "host/control/soft_load.h"
#include "host/policy/recurrent.h"
#include "train/rl/batch_sim.h"
#include "train/tracking/course.h"

// Previewing a course costs more than moving an arm, so several arms share each.
enum { N = TP_SHORT_CHANNELS, ARMS = TP_UNROLLED_ARMS, COURSES = 4, POINTS = 3 };

// The tip and two points behind it. By the tip alone, the policy would let the body stray.
static const float kPointShares[POINTS] = {1, 0.75F, 0.5F},
                   kPointWeights[POINTS] = {1, 0.25F, 0.25F};
static const tp_tip_sensor kSensor = {TP_ROUGH_DELAY, TP_ROUGH_POSITION_NOISE,
                                      TP_ROUGH_ANGLE_NOISE};

typedef struct {
  tp_preview preview;
  tp_soft_step terms;
  // At the step's end:
  float joints[TP_MAX_JOINTS];
  tp_vec3 points[POINTS], points_by_shape[POINTS][N];
} course_step;

typedef struct {
  tp_recurrent_state before;
  tp_by_channel passes;  // the channel's gain, or 0 if the command stayed within its backlash
  tp_by_channel dshape;  // the gradient of this step's own error, in the shape that it ends at
} arm_step;

typedef struct {
  tp_sim_hidden hidden;
  tp_recurrent_state state;
  tp_segment_drive drives[TP_MAX_SENSED_SEGMENTS];
  // In use a plan starts at the shape that is first sensed, so each arm's course is moved by this.
  // As it was drawn, its start would tell how far the arm has sagged.
  tp_by_channel offset;

  tp_soft_motion dmotion;
  tp_by_channel dplayed;
  tp_recurrent_observation dnext;
} arm_episode;

struct tp_unroll {
  const tp_policy *policy;
  const tp_arm *arm;
  int steps, done;  // of a stretch, and of the episodes before the next one
  tp_channels channels;
  int points[POINTS];  // of the backbone
  tp_backend *backend;
  tp_network network;      // the policy's, with a gradient for its input
  tp_executor *executors;  // [steps]
  tp_batch_sim *sims;
  tp_course courses[COURSES];
  arm_episode episodes[ARMS];
  course_step (*course_steps)[COURSES];  // these four are [steps]
  arm_step (*arm_steps)[ARMS];
  tp_recurrent_action (*actions)[ARMS];
  double (*dread)[ARMS][N];  // the gradient of each step's last shape, through its reading
  tp_pool memory;
};

static int soft_index(const tp_unroll *self, int channel) {
  return self->channels.at[channel] - self->arm->joint_count;
}

tp_status tp_unroll_open(const tp_policy *policy, int steps, tp_unroll **made, tp_error *error) {
  tp_unroll *self = *made = calloc(1, sizeof *self);
  if (!self) return TP_NO_MEMORY(error);
  const tp_arm *arm = self->arm = &policy->robot.arm;
  self->policy = policy;
  self->steps = steps;
  self->channels = tp_channels_of(arm);
  for (int p = 0, k = tp_backbone_count(arm) - 1; p < POINTS; p++) {
    while (tp_soft_share(arm, k - 1) >= kPointShares[p]) k--;
    self->points[p] = k;
  }
  self->network = *policy->network;
  self->network.buffers[policy->input].needs_gradient = true;
  self->executors = tp_pool_take(&self->memory, steps, sizeof *self->executors);
  self->course_steps = tp_pool_take(&self->memory, steps, sizeof *self->course_steps);
  self->arm_steps = tp_pool_take(&self->memory, steps, sizeof *self->arm_steps);
  self->actions = tp_pool_take(&self->memory, steps, sizeof *self->actions);
  self->dread = tp_pool_take(&self->memory, steps, sizeof *self->dread);
  TP_TRY(tp_pool_status(&self->memory, error));
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &self->backend, error));
  const tp_executor_settings settings = {ARMS, .trains = true};
  for (int i = 0; i < steps; i++)
    TP_TRY(tp_executor_open(self->backend, &self->network, settings, &self->executors[i], error));
  return tp_batch_sim_open(self->backend, &policy->robot, ARMS, &self->sims, error);
}

void tp_unroll_close(tp_unroll *self) {
  if (!self) return;
  for (int i = 0; self->executors && i < self->steps; i++) tp_executor_close(&self->executors[i]);
  for (int i = 0; i < COURSES; i++) tp_plan_free(&self->courses[i].plan);
  tp_batch_sim_close(self->sims);
  tp_backend_close(self->backend);
  tp_pool_release(&self->memory);
  free(self);
}

// Under the command that lets it sag to about the course's start, whatever its hidden values are.
static tp_status begin_arm(tp_unroll *self, int number, uint64_t seed, tp_scene *room,
                           tp_error *error) {
  const tp_course *course = &self->courses[number % COURSES];
  const tp_reference reference = tp_course_reference(course);
  arm_episode *own = &self->episodes[number];
  *own = (arm_episode){.hidden = tp_sim_draw(TP_DYNAMICS_ROUGH, seed)};
  const tp_arm loaded = tp_loaded_arm(self->arm, own->hidden.load);
  float sag[3 * TP_MAX_SEGMENTS], *soft = room->start + loaded.joint_count;
  tp_reference_at(&loaded, &reference, (float)-course->lead_frames, room->start);
  const tp_pose pose = tp_pose_at(&loaded, room->start);
  tp_soft_deflection(&loaded, &pose, NULL, sag);
  for (int i = 0; i < 3 * loaded.segment_count; i++)
    soft[i] = (soft[i] - sag[i] / own->hidden.stiffness) / own->hidden.gains[i];
  for (int s = 0; s < loaded.segment_count; s++)
    tp_command_segment(&loaded.segments[s], &soft[3 * s], NULL, &own->drives[s],
                       &own->hidden.gains[3 * s]);
  return tp_batch_sim_start(self->sims, number, TP_DYNAMICS_ROUGH, room, seed, error);
}

tp_status tp_unroll_begin(tp_unroll *self, int stretches, tp_random random, tp_error *error) {
  tp_scene room = {0};
  self->done = 0;
  for (int i = 0; i < COURSES; i++)
    TP_TRY(tp_course_draw(self->arm, stretches * self->steps, &random, &self->courses[i], error));
  for (int i = 0; i < ARMS; i++)
    TP_TRY(begin_arm(self, i, (uint64_t)tp_random_below(&random, TP_FIRST_SCORING_SEED), &room,
                     error));
  return tp_batch_sim_run(self->sims, error);
}

static void preview_course(const tp_unroll *self, const tp_course *course, course_step *step) {
  const tp_arm *arm = self->arm;
  const tp_reference reference = tp_course_reference(course);
  const int frame = self->done - course->lead_frames, *at = self->channels.at;
  float configs[3][TP_MAX_DOF] = {0};
  for (int i = 0; i < 3; i++) tp_reference_at(arm, &reference, (float)(frame - 1 + i), configs[i]);
  tp_preview_at(arm, kSensor, &reference, (float)frame, &step->preview);
  tp_soft_motion motion = {0};
  for (int i = 0; i < self->channels.count; i++) motion.shape[i] = configs[1][at[i]];
  step->terms = tp_soft_step_at(arm, &self->channels,
                                (const float *[]){configs[0], configs[1], configs[2]}, &motion);
  memcpy(step->joints, configs[2], sizeof step->joints);
  tp_twist twists[TP_MAX_DOF];
  const tp_pose pose = tp_pose_at(arm, configs[2]);
  tp_pose_twists(arm, &pose, twists);
  for (int p = 0; p < POINTS; p++) {
    tp_vec3 columns[TP_MAX_DOF];
    const tp_place place = tp_backbone_place(arm, self->points[p]);
    const int moving = tp_pose_jacobian(arm, &pose, twists, place, columns);
    step->points[p] = tp_pose_point(arm, &pose, place);
    for (int i = 0; i < self->channels.count; i++)
      step->points_by_shape[p][i] = at[i] < moving ? columns[at[i]] : tp_vec(0, 0, 0);
  }
}

// The course's preview, as this arm has it.
static tp_preview moved_preview(const course_step *step, const arm_episode *own) {
  tp_preview preview = step->preview;
  for (int i = 0; i < N; i++) {
    preview.shape[i] += own->offset[i];
    preview.weightless[i] += own->offset[i];
  }
  return preview;
}

static tp_status observe_arm(tp_unroll *self, int number, const course_step *step,
                             tp_error *error) {
  arm_episode *own = &self->episodes[number];
  const tp_driver driver = tp_batch_sim_driver(self->sims, number);
  tp_state sensed;
  float miss[TP_MISS_VALUES];
  TP_TRY(driver.read(driver.self, &sensed, error));
  tp_preview_miss(&step->preview, &sensed.tip, miss);
  for (int k = 0; self->done == 0 && k < TP_MISS_VALUES; k++) {
    for (int i = 0; i < N; i++) own->offset[i] += step->preview.shape_by_miss[k][i] * miss[k];
  }
  for (int k = 0; k < TP_MISS_VALUES; k++) {
    for (int i = 0; i < N; i++) miss[k] -= step->preview.miss_by_shape[k][i] * own->offset[i];
  }
  const tp_preview preview = moved_preview(step, own);
  tp_recurrent_observe(&own->state, &preview, self->arm->period, miss);
  return TP_OK;
}

static tp_status command_arm(tp_unroll *self, int number, int time, tp_error *error) {
  const course_step *step = &self->course_steps[time][number % COURSES];
  arm_episode *own = &self->episodes[number];
  arm_step *kept = &self->arm_steps[time][number];
  const tp_preview preview = moved_preview(step, own);
  tp_by_channel values;
  tp_command command = {0};
  kept->before = own->state;
  tp_recurrent_act(&own->state, &preview, &self->actions[time][number], values);
  memcpy(command.joints, step->joints, sizeof step->joints);
  for (int i = 0; i < self->channels.count; i++) command.soft[soft_index(self, i)] = values[i];
  tp_segment_drive before[TP_MAX_SENSED_SEGMENTS];
  memcpy(before, own->drives, sizeof before);
  for (int s = 0; s < self->arm->segment_count; s++)
    tp_command_segment(&self->arm->segments[s], &command.soft[3 * s], &own->hidden.backlash[3 * s],
                       &own->drives[s], &own->hidden.gains[3 * s]);
  for (int i = 0; i < self->channels.count; i++) {
    const int at = soft_index(self, i);
    const bool pushed = own->drives[at / 3].played[at % 3] != before[at / 3].played[at % 3];
    kept->passes[i] = pushed ? own->hidden.gains[at] : 0;
  }
  const tp_driver driver = tp_batch_sim_driver(self->sims, number);
  return driver.send(driver.self, &command, error);
}

static void judge_arm(tp_unroll *self, int number, int time, tp_stretch_error *found) {
  const course_step *step = &self->course_steps[time][number % COURSES];
  const float *offset = self->episodes[number].offset, share = 1.0F / (float)(ARMS * self->steps);
  float *dshape = self->arm_steps[time][number].dshape;
  tp_state truth;
  tp_batch_sim_truth(self->sims, number, &truth);
  memset(dshape, 0, sizeof(tp_by_channel));
  for (int p = 0; p < POINTS; p++) {
    const tp_vec3 *columns = step->points_by_shape[p];
    tp_vec3 miss = tp_sub(truth.backbone[self->points[p]], step->points[p]);
    for (int i = 0; i < N; i++) miss = tp_along(miss, columns[i], -offset[i]);
    for (int i = 0; i < N; i++)
      dshape[i] += 2 * share * kPointWeights[p] * tp_dot(miss, columns[i]);
    found->loss += share * kPointWeights[p] * tp_dot(miss, miss);
    if (p == 0) found->tip += share * tp_dot(miss, miss);
  }
}

tp_status tp_unroll_forward(tp_unroll *self, const float *weights, tp_stretch_error *found,
                            tp_error *error) {
  *found = (tp_stretch_error){0};
  for (int time = 0; time < self->steps; time++, self->done++) {
    const tp_executor *executor = &self->executors[time];
    tp_recurrent_observation *seen = (void *)executor->values[self->policy->input];
    course_step *steps = self->course_steps[time];
    for (int i = 0; i < COURSES; i++) preview_course(self, &self->courses[i], &steps[i]);
    for (int i = 0; i < ARMS; i++) {
      TP_TRY(observe_arm(self, i, &steps[i % COURSES], error));
      seen[i] = self->episodes[i].state.seen;
    }
    tp_executor_forward(executor, weights, ARMS);
    TP_RUN(self->backend, squash, .count = ARMS, .actions = TP_RECURRENT_ACTIONS,
           .head = executor->values[self->policy->output], .action = (float *)self->actions[time],
           .stride = TP_RECURRENT_ACTIONS);
    for (int i = 0; i < ARMS; i++) TP_TRY(command_arm(self, i, time, error));
    TP_TRY(tp_batch_sim_run(self->sims, error));
    for (int i = 0; i < ARMS; i++) judge_arm(self, i, time, found);
  }
  return TP_OK;
}

// From the shape that a step ends at, to a row of the network's head.
static void command_backward(tp_unroll *self, int number, int time, float weight, float *dhead) {
  const course_step *step = &self->course_steps[time][number % COURSES];
  const arm_step *kept = &self->arm_steps[time][number];
  arm_episode *own = &self->episodes[number];
  double dtargets[N];
  tp_by_channel dcommand = {0};
  for (int i = 0; i < N; i++)
    own->dmotion.shape[i] += weight * kept->dshape[i] + self->dread[time][number][i];
  tp_soft_advance_backward(&step->terms, 1 / own->hidden.stiffness, own->hidden.load, &own->dmotion,
                           dtargets);
  // A target that was not pushed is still that of the latest command which did push it.
  for (int i = 0; i < self->channels.count; i++) {
    own->dplayed[i] += (float)dtargets[i];
    dcommand[i] = kept->passes[i] * own->dplayed[i];
    if (kept->passes[i] != 0) own->dplayed[i] = 0;
  }
  const tp_preview preview = moved_preview(step, own);
  const float *action = (const float *)&self->actions[time][number];
  tp_recurrent_act_backward(&kept->before, &preview, &self->actions[time][number], dcommand,
                            &own->dnext, (tp_recurrent_action *)dhead);
  for (int i = 0; i < TP_RECURRENT_ACTIONS; i++) {
    dhead[i] *= 1 - action[i] * action[i];
    dhead[TP_RECURRENT_ACTIONS + i] = 0;  // of a deviation, which this policy does not use
  }
}

void tp_unroll_backward(tp_unroll *self, const float *weights, float weight, float *gradient) {
  const int delay = tp_steps_in(self->arm, kSensor.delay);
  memset(self->dread, 0, self->steps * sizeof *self->dread);
  for (arm_episode *own = self->episodes; own < self->episodes + ARMS; own++) {
    own->dmotion = (tp_soft_motion){0};
    own->dnext = (tp_recurrent_observation){0};
    memset(own->dplayed, 0, sizeof own->dplayed);
  }
  for (int time = self->steps - 1; time >= 0; time--) {
    const tp_executor *executor = &self->executors[time];
    float *dhead = executor->gradients[self->policy->output];
    tp_recurrent_observation *dseen = (void *)executor->gradients[self->policy->input];
    for (ptrdiff_t i = 0; i < ARMS; i++)
      command_backward(self, (int)i, time, weight, dhead + i * 2 * TP_RECURRENT_ACTIONS);
    tp_executor_backward(executor, weights, ARMS, gradient);
    for (int i = 0; i < ARMS; i++) {
      double before_stretch[N] = {0};
      tp_recurrent_observe_backward(
          &self->course_steps[time][i % COURSES].preview, &self->actions[time][i],
          &self->episodes[i].dnext, &dseen[i],
          time > delay ? self->dread[time - delay - 1][i] : before_stretch);
      self->episodes[i].dnext = dseen[i];
    }
  }
}
