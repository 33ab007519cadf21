#include "host/control/tip_observer.h"

#include <stdlib.h>
#include <string.h>

#include "core/math/rotation.h"
#include "host/control/soft_command.h"
#include "host/control/soft_load.h"
#include "host/safety/shape_estimator.h"

enum { N = TP_SHORT_CHANNELS, KEPT_STEPS = 64 };  // more than a delay has, at the shortest period

// Where each part of the state starts. Only those before GAIN are moved by the model.
enum {
  SHAPE = 0,
  SPEED = N,
  REST = 2 * N,
  OUTPUT = 3 * N,  // of the backlash
  GAIN = 4 * N,
  PLAY = 5 * N,
  BIAS = 6 * N,
  COMPLIANCE = 7 * N,
  LOAD,
  SIZE,
};

// What is assumed at first, and its deviation. A channel's values are shares of its command's
// limit.
static const double kPlaySpread = 0.021, kGainSpread = 0.07;
static const double kCompliance = 1.3, kComplianceSpread = 0.25;
static const double kLoad = 0.017, kLoadSpread = 0.0145;  // kg
static const double kBiasSpread = 0.0035, kShapeSpread = 0.04;
// How much these change unforeseen in a second.
static const double kBiasDrift = 0.0003, kShapeDrift = 0.0045, kGainDrift = 0.001;
// A backlash's output is far from Gaussian, so the variance that it gains is counted this often.
static const double kPlayCaution = 1.2;
// Beyond these it is contact or a fault, and must not be wound up against.
static const double kLeastFactor = 0.5, kGreatestFactor = 2, kGreatestShare = 0.15;
static const double kGreatestLoad = 0.06;  // kg
static const float kCredibleNoise = 4;     // deviations

// Of a channel's backlash.
typedef struct {
  double output, both, play;
} variances;

struct tp_tip_observer {
  const tp_arm *arm;
  tp_tip_sensor sensor;
  tp_driver inner;
  tp_channels channels;
  tp_arm loaded;
  int delay, steps;  // control steps: of the readings, and so far
  int read_at;       // the step of the latest reading, or -1
  bool distrusts;
  tp_frame reading;
  tp_vec3 miss, misfit;  // from the filter's tip to that, before and after it was believed
  // For the miss: each channel's effect on the tip, and their covariance.
  tp_vec3 levers[N];
  double doubts[N][N];
  // In a ring by step, the command that led to each. Its joints are the sensed ones, once known.
  tp_command commands[KEPT_STEPS];
  float joint_errors[TP_MAX_JOINTS];           // sensed less commanded
  double state[SIZE], covariance[SIZE][SIZE];  // a delay ago
  double present[SIZE];
  variances spreads[N];                   // likewise
  float configs[KEPT_STEPS][TP_MAX_DOF];  // as estimated, in the same ring
};

static int slot_of(int step) {
  return step > 0 ? step % KEPT_STEPS : 0;
}

static int soft_index(const tp_tip_observer *self, int channel) {
  return self->channels.at[channel] - self->arm->joint_count;
}

static double limit_of(const tp_tip_observer *self, int channel) {
  return tp_channel_limit(self->arm, self->channels.at[channel]);
}

static tp_soft_motion motion_of(const double *state) {
  tp_soft_motion motion;
  memcpy(&motion, state, sizeof motion);
  return motion;
}

// Of the step that leads to `step`.
static tp_soft_step step_to(const tp_tip_observer *self, int step, const double *state) {
  const float *joints[3];
  for (int i = 0; i < 3; i++) joints[i] = self->commands[slot_of(step - 2 + i)].joints;
  const tp_soft_motion motion = motion_of(state);
  return tp_soft_step_at(self->arm, &self->channels, joints, &motion);
}

// How a backlash's output changes, as nearly as a linear map and further noise can say.
typedef struct {
  double output, by_output, by_play, variance;
} linear_play;

// The command pushes the output by as much as it is beyond the play. That excess is Gaussian, so
// the push has the moments of a rectified one.
static linear_play play(double command, double output, double width, variances spread) {
  linear_play next = {output, .by_output = 1};
  for (int side = -1; side <= 1; side += 2) {
    const double excess = side * (command - output) - width;
    const double variance = fmax(spread.output + spread.play + 2 * side * spread.both, 1e-18);
    const double deviation = sqrt(variance), z = excess / deviation;
    const double chance = erfc(-z / sqrt(2)) / 2, density = exp(-z * z / 2) / sqrt(2.0 * TP_PI);
    const double push = excess * chance + deviation * density;
    next.output += side * push;
    next.by_output -= chance;
    next.by_play -= side * chance;
    next.variance += fmax(excess * push + variance * chance * (1 - chance) - push * push, 0);
  }
  return next;
}

static void swing(const tp_soft_step *step, double *state) {
  double targets[N];
  tp_soft_motion motion = motion_of(state);
  for (int i = 0; i < N; i++) targets[i] = state[GAIN + i] * state[OUTPUT + i] + state[BIAS + i];
  tp_soft_advance(step, targets, state[COMPLIANCE], state[LOAD], &motion);
  memcpy(state, &motion, sizeof motion);
}

static variances spread_of(const tp_tip_observer *self, int channel) {
  const double *output = self->covariance[OUTPUT + channel];
  return (variances){output[OUTPUT + channel], output[PLAY + channel],
                     self->covariance[PLAY + channel][PLAY + channel]};
}

// The first `count` parts of the state become `slopes` [count, SIZE] times all of it.
static void map_covariance(double (*covariance)[SIZE], double (*slopes)[SIZE], int count) {
  double rows[OUTPUT + N][SIZE] = {0};
  for (int r = 0; r < count; r++) {
    for (int k = 0; k < SIZE; k++) {
      if (slopes[r][k] == 0) continue;
      for (int c = 0; c < SIZE; c++) rows[r][c] += slopes[r][k] * covariance[k][c];
    }
  }
  for (int r = 0; r < count; r++) {
    for (int c = count; c < SIZE; c++) covariance[r][c] = covariance[c][r] = rows[r][c];
    for (int c = 0; c <= r; c++) {
      double sum = 0;
      for (int k = 0; k < SIZE; k++) sum += rows[r][k] * slopes[c][k];
      covariance[r][c] = covariance[c][r] = sum;
    }
  }
}

// Applies `change` to the state, and its finite differences to the covariance.
static void transform(tp_tip_observer *self, const tp_soft_step *step,
                      void (*change)(const tp_soft_step *, double *), int count) {
  const double nudge = 1e-6;
  double before[SIZE], nudged[SIZE], slopes[GAIN][SIZE] = {0};
  memcpy(before, self->state, sizeof before);
  change(step, self->state);
  for (int c = 0; c < SIZE; c++) {
    if (self->covariance[c][c] == 0 || (c >= PLAY && c < BIAS)) continue;
    memcpy(nudged, before, sizeof nudged);
    nudged[c] += nudge;
    change(step, nudged);
    for (int r = 0; r < count; r++) slopes[r][c] = (nudged[r] - self->state[r]) / nudge;
  }
  map_covariance(self->covariance, slopes, count);
}

static void add_deviation(tp_tip_observer *self, int at, double deviation) {
  self->covariance[at][at] += deviation * deviation;
}

// Moves the filter on to `step`.
static void predict(tp_tip_observer *self, int step) {
  const double root_time = sqrt(self->arm->period);
  for (int i = 0; i < self->channels.count; i++) {
    const linear_play next =
        play(self->commands[slot_of(step)].soft[soft_index(self, i)], self->state[OUTPUT + i],
             self->state[PLAY + i], spread_of(self, i));
    double *row = self->covariance[OUTPUT + i];
    for (int c = 0; c < SIZE; c++)
      row[c] = next.by_output * row[c] + next.by_play * self->covariance[PLAY + i][c];
    row[OUTPUT + i] = next.by_output * row[OUTPUT + i] + next.by_play * row[PLAY + i] +
                      kPlayCaution * next.variance;
    for (int c = 0; c < SIZE; c++) self->covariance[c][OUTPUT + i] = row[c];
    self->state[OUTPUT + i] = next.output;
    add_deviation(self, BIAS + i, kBiasDrift * limit_of(self, i) * root_time);
    add_deviation(self, SHAPE + i, kShapeDrift * limit_of(self, i) * root_time);
    add_deviation(self, GAIN + i, kGainDrift * root_time);
  }
  const tp_soft_step terms = step_to(self, step, self->state);
  transform(self, &terms, swing, OUTPUT);
}

static void note_config(tp_tip_observer *self, int step, const double *state) {
  tp_soft_config(self->arm, &self->channels, self->commands[slot_of(step)].joints, state + SHAPE,
                 self->configs[slot_of(step)]);
}

// Moves the estimate of the present on to `step`.
static void foresee(tp_tip_observer *self, int step) {
  double *state = self->present;
  for (int i = 0; i < self->channels.count; i++) {
    variances *spread = &self->spreads[i];
    const linear_play next = play(self->commands[slot_of(step)].soft[soft_index(self, i)],
                                  state[OUTPUT + i], state[PLAY + i], *spread);
    const double both = next.by_output * spread->both + next.by_play * spread->play;
    spread->output =
        next.by_output * (next.by_output * spread->output + next.by_play * spread->both) +
        next.by_play * both + next.variance;
    spread->both = both;
    state[OUTPUT + i] = next.output;
  }
  const tp_soft_step terms = step_to(self, step, state);
  swing(&terms, state);
  note_config(self, step, state);
}

static double within(double value, double least, double greatest) {
  return fmin(fmax(value, least), greatest);
}

// What is correlated with the value comes back with it. If a load below zero were only cut off, the
// compliance that made up for it would stay, and would grow with each reading.
static void project(tp_tip_observer *self, int at, double least, double greatest) {
  const double change = within(self->state[at], least, greatest) - self->state[at];
  for (int r = 0; change != 0 && r < SIZE; r++)
    self->state[r] += change * self->covariance[at][r] / self->covariance[at][at];
}

static void bound(tp_tip_observer *self) {
  double *state = self->state;
  project(self, LOAD, 0, kGreatestLoad);
  for (int i = 0; i < self->channels.count; i++) {
    const double most = kGreatestShare * limit_of(self, i);
    state[GAIN + i] = within(state[GAIN + i], kLeastFactor, kGreatestFactor);
    state[PLAY + i] = within(state[PLAY + i], 0, most);
    state[BIAS + i] = within(state[BIAS + i], -most, most);
  }
  state[COMPLIANCE] = within(state[COMPLIANCE], kLeastFactor, kGreatestFactor);
}

// One number that has `slopes` in the shape, and was `miss` off its forecast at shape `from`.
static void measure(tp_tip_observer *self, const double *slopes, const double *from, double miss,
                    double noise) {
  double shared[SIZE] = {0}, variance = noise * noise;
  for (int i = 0; i < N; i++) {
    miss -= slopes[i] * (self->state[SHAPE + i] - from[i]);
    for (int c = 0; c < SIZE; c++) shared[c] += slopes[i] * self->covariance[SHAPE + i][c];
  }
  for (int i = 0; i < N; i++) variance += slopes[i] * shared[SHAPE + i];
  for (int r = 0; r < SIZE; r++) {
    const double gain = shared[r] / variance;
    self->state[r] += gain * miss;
    for (int c = 0; c < SIZE; c++) self->covariance[r][c] -= gain * shared[c];
  }
}

// The reading's position and turn, along each axis of the tip.
static void correct(tp_tip_observer *self, int step) {
  const tp_arm *arm = self->arm;
  const tp_soft_motion from = motion_of(self->state);
  tp_twist twists[TP_MAX_DOF];
  note_config(self, step, self->state);
  const tp_pose pose = tp_pose_at(arm, self->configs[slot_of(step)]);
  const tp_frame *tip = &pose.bases[arm->segment_count];
  const tp_vec3 axes[3] = {tip->x, tip->y, tip->z};
  const tp_vec3 shift = tp_sub(self->reading.origin, tip->origin);
  const tp_vec3 turn = tp_rotate(tip, tp_frame_turn(tip, &self->reading));
  tp_pose_twists(arm, &pose, twists);
  self->miss = shift;
  for (int i = 0; i < self->channels.count; i++) {
    self->levers[i] = tp_twist_velocity(&twists[self->channels.at[i]], tip->origin);
    memcpy(self->doubts[i], self->covariance[SHAPE + i] + SHAPE, sizeof self->doubts[i]);
  }
  for (int k = 0; k < 3; k++) {
    double moves[N] = {0}, turns[N] = {0};
    for (int i = 0; i < self->channels.count; i++) {
      moves[i] = tp_dot(self->levers[i], axes[k]);
      turns[i] = tp_dot(twists[self->channels.at[i]].angular, axes[k]);
    }
    measure(self, moves, from.shape, tp_dot(shift, axes[k]), self->sensor.position_noise);
    if (k < 2) measure(self, turns, from.shape, tp_dot(turn, axes[k]), self->sensor.angle_noise);
  }
  bound(self);
  note_config(self, step, self->state);
  self->misfit = tp_sub(self->reading.origin, tp_tip_at(arm, self->configs[slot_of(step)]));
}

// The rest values and the outputs that hold the shape still.
static void hold(const tp_soft_step *step, double *state) {
  for (int i = 0; i < step->channels->count; i++) {
    const double sag = step->own.weight[i] + state[LOAD] * step->per_kilogram.weight[i];
    state[REST + i] = state[SHAPE + i] - state[COMPLIANCE] * sag;
    state[OUTPUT + i] = (state[REST + i] - state[BIAS + i]) / state[GAIN + i];
  }
}

// What was commanded before is not known, but the arm is at rest.
static void begin(tp_tip_observer *self) {
  const tp_arm loose = tp_loosened_arm(self->arm);
  float config[TP_MAX_DOF] = {0};
  memcpy(config, self->commands->joints, (size_t)loose.joint_count * sizeof *config);
  if (loose.segment_count > 0) tp_fit_tip(&loose, &self->reading, 0, config);
  for (int i = 0; i < self->channels.count; i++) {
    const double limit = limit_of(self, i);
    self->state[SHAPE + i] = config[self->channels.at[i]];
    self->state[GAIN + i] = 1;
    self->state[PLAY + i] = TP_USUAL_PLAY * limit;
    add_deviation(self, SHAPE + i, kShapeSpread * limit);
    add_deviation(self, GAIN + i, kGainSpread);
    add_deviation(self, PLAY + i, kPlaySpread * limit);
    add_deviation(self, BIAS + i, kBiasSpread * limit);
  }
  self->state[COMPLIANCE] = kCompliance;
  self->state[LOAD] = kLoad;
  add_deviation(self, COMPLIANCE, kComplianceSpread);
  add_deviation(self, LOAD, kLoadSpread);
  const tp_soft_step terms = step_to(self, 0, self->state);
  transform(self, &terms, hold, GAIN);
}

static void take_reading(tp_tip_observer *self, const tp_state *late) {
  const int then = self->steps - self->delay;
  float *joints = self->commands[slot_of(then)].joints;
  for (int j = 0; j < self->arm->joint_count; j++) {
    if (then > 0) self->joint_errors[j] = late->joints[j] - joints[j];
    joints[j] = late->joints[j];
  }
  self->reading = late->tip;
  if (self->read_at < 0) begin(self);
  self->read_at = self->steps;
  correct(self, then);
  memcpy(self->present, self->state, sizeof self->present);
  for (int i = 0; i < N; i++) self->spreads[i] = spread_of(self, i);
  for (int step = then > 0 ? then + 1 : 1; step <= self->steps; step++) foresee(self, step);
}

// A joint that was off its command is taken to be so still. What the filter has not believed of the
// tip's reading, beyond its noise, is given to the guards all the same.
static void write_present(const tp_tip_observer *self, tp_state *state) {
  const tp_arm *arm = self->arm;
  float config[TP_MAX_DOF];
  memcpy(config, self->configs[slot_of(self->steps)], sizeof config);
  for (int j = 0; j < arm->joint_count; j++) state->joints[j] = config[j] += self->joint_errors[j];
  const tp_pose pose = tp_pose_at(arm, config);
  tp_pose_backbone(arm, &pose, state->backbone);
  state->tip = pose.bases[arm->segment_count];
  state->time += self->delay * arm->period;
  const float excess = tp_norm(self->misfit) - kCredibleNoise * self->sensor.position_noise;
  for (int k = tp_backbone_count(arm) - 1; excess > 0 && tp_offset_share(arm, k) > 0; k--)
    state->backbone[k] =
        tp_along(state->backbone[k], tp_unit(self->misfit), excess * tp_offset_share(arm, k));
}

static tp_status read_state(void *observer, tp_state *state, tp_error *error) {
  tp_tip_observer *self = observer;
  TP_TRY(self->inner.read(self->inner.self, state, error));
  if (!tp_frame_is_rigid(&state->tip, 0.02F))
    return TP_FAIL(error, TP_DEVICE, "absurd_reading", "stopped: the tip's reading is not a pose");
  if (self->read_at < self->steps && !self->distrusts) take_reading(self, state);
  write_present(self, state);
  return TP_OK;
}

static tp_status send_command(void *observer, const tp_command *command, tp_error *error) {
  tp_tip_observer *self = observer;
  tp_command *kept = &self->commands[slot_of(++self->steps)];
  *kept = *command;
  tp_clip_rest_shape(self->arm, kept->soft);
  if (self->distrusts) {
    foresee(self, self->steps);
  } else if (self->steps > self->delay) {
    predict(self, self->steps - self->delay);
  }
  return self->inner.send(self->inner.self, command, error);
}

static tp_status look(void *observer, tp_cloud *image, tp_error *error) {
  const tp_tip_observer *self = observer;
  tp_state now = {0};
  TP_TRY(self->inner.look(self->inner.self, image, error));
  write_present(self, &now);
  tp_cloud_move(image, &self->reading, &now.tip);
  return TP_OK;
}

static void stop(void *observer) {
  const tp_tip_observer *self = observer;
  self->inner.stop(self->inner.self);
}

tp_status tp_tip_observer_open(const tp_arm *arm, tp_tip_sensor sensor, tp_driver inner,
                               tp_tip_observer **observer, tp_error *error) {
  tp_tip_observer *self = *observer = calloc(1, sizeof *self);
  if (!self) return TP_NO_MEMORY(error);
  self->arm = arm;
  self->sensor = sensor;
  self->inner = inner;
  self->channels = tp_channels_of(arm);
  self->delay = tp_steps_in(arm, sensor.delay);
  self->read_at = -1;
  self->loaded = tp_loaded_arm(arm, 0);
  return TP_OK;
}

tp_driver tp_observed_driver(tp_tip_observer *self) {
  return (tp_driver){self, read_state, send_command, stop, .look = self->inner.look ? look : NULL};
}

// A command that no reading has followed is not yet in the estimate of the present.
void tp_tip_observer_distrust(tp_tip_observer *self) {
  if (!self->distrusts && self->read_at >= 0 && self->read_at < self->steps)
    foresee(self, self->steps);
  self->distrusts = true;
}

tp_frame tp_tip_observer_reading(const tp_tip_observer *self) {
  return self->reading;
}

tp_vec3 tp_tip_observer_miss(const tp_tip_observer *self) {
  return self->miss;
}

float tp_tip_observer_surprise(const tp_tip_observer *self, tp_vec3 direction) {
  double variance = (double)self->sensor.position_noise * self->sensor.position_noise;
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++)
      variance += self->doubts[i][j] * tp_dot(self->levers[i], direction) *
                  tp_dot(self->levers[j], direction);
  }
  return tp_dot(self->miss, direction) / (float)sqrt(variance);
}

void tp_tip_observer_belief(tp_tip_observer *self, tp_tip_belief *belief) {
  const double *state = self->present;
  const int count = self->arm->attachment_count;
  if (count < TP_MAX_ATTACHMENTS) self->loaded.attachments[count].mass = (float)state[LOAD];
  *belief = (tp_tip_belief){
      {.model.compliance = (float)state[COMPLIANCE],
       .latest = self->configs[slot_of(self->steps)],
       .earlier = self->configs[slot_of(self->steps - tp_observer_stride(self->arm))]},
      &self->loaded,
      (float)state[LOAD],
      .steps = self->steps};
  for (int i = 0; i < N; i++) belief->soft.model.gains[i] = 1;
  for (int i = 0; i < self->channels.count; i++) {
    const int at = soft_index(self, i);
    belief->soft.model.gains[at] = (float)state[GAIN + i];
    belief->soft.model.biases[at] = (float)state[BIAS + i];
    belief->soft.rest[at] = (float)state[REST + i];
    belief->backlash[at] = (tp_backlash){(float)state[OUTPUT + i], (float)state[PLAY + i],
                                         (float)sqrt(self->spreads[i].play)};
  }
}
