#include "host/policy/recurrent.h"

#include <string.h>

#include "core/math/rotation.h"

enum { N = TP_SHORT_CHANNELS };

static const float kUnit = 0.07F;                       // of a channel's greatest command
static const float kUsualLoad = 0.02F;                  // kg
static const double kAhead = 0.3;                       // s, about what it takes to find a backlash
static const double kClockTimes[3] = {0.1, 0.3, 0.75};  // s
// What scales each part of the observation to about 1.
static const float kMissScale = 0.3F, kMisshapeScale = 6, kShapeScale = 0.3F;
static const float kActionScale = 4, kMemoryScale = 2;
// How far an action reaches: the first two in units, and the rest as shares.
static const float kShiftReach = 2.5F, kDitherReach = 2.5F;
static const float kGainReach = 0.2F, kComplianceReach = 1, kLoadReach = 2.5F;

static float deviation_of(tp_tip_sensor sensor, int value) {
  return value < 3 ? sensor.position_noise : sensor.angle_noise;
}

// Least squares, with each channel taken to be within about a unit of its plan.
static void invert_slopes(tp_preview *preview) {
  for (int k = 0; k < TP_MISS_VALUES; k++) {
    float band[N][N] = {0};
    for (int i = 0; i < preview->count; i++) {
      band[i][0] = 1 / (preview->unit[i] * preview->unit[i]);
      for (int v = 0; v < TP_MISS_VALUES; v++) {
        const float *slopes = preview->miss_by_shape[v];
        for (int j = i; j < preview->count; j++) band[i][j - i] += slopes[i] * slopes[j];
      }
    }
    memcpy(preview->shape_by_miss[k], preview->miss_by_shape[k], sizeof(tp_by_channel));
    tp_band_solve(band[0], preview->count, N, preview->shape_by_miss[k]);
  }
}

static void preview_reading(const tp_arm *arm, const tp_channels *channels, const float *config,
                            tp_preview *preview) {
  tp_twist twists[TP_MAX_DOF];
  const tp_pose pose = tp_pose_at(arm, config);
  const tp_frame *tip = &pose.bases[arm->segment_count];
  tp_pose_twists(arm, &pose, twists);
  preview->tip = *tip;
  for (int i = 0; i < channels->count; i++) {
    const tp_twist *twist = &twists[channels->at[i]];
    const tp_vec3 shift = tp_unrotate(tip, tp_twist_velocity(twist, tip->origin));
    const tp_vec3 turn = tp_unrotate(tip, twist->angular);
    const float slopes[TP_MISS_VALUES] = {shift.x, shift.y, shift.z, turn.x, turn.y};
    for (int k = 0; k < TP_MISS_VALUES; k++)
      preview->miss_by_shape[k][i] = slopes[k] / deviation_of(preview->sensor, k);
  }
  invert_slopes(preview);
}

static void preview_commands(const tp_arm *arm, const tp_channels *channels,
                             const tp_reference *reference, float frame, tp_preview *preview) {
  float commands[3][3 * TP_MAX_SEGMENTS];
  tp_soft_belief belief = {0};
  const tp_arm loaded = tp_loaded_arm(arm, kUsualLoad);
  for (int i = 0; i < N; i++) belief.model.gains[i] = 1;
  for (int part = 0; part < 3; part++) {
    belief.model.compliance = part > 0 ? 1 : 0;
    tp_soft_command(part == 2 ? &loaded : arm, &belief, reference, frame, NULL, commands[part]);
  }
  for (int i = 0; i < channels->count; i++) {
    const int at = channels->at[i] - arm->joint_count;
    preview->weightless[i] = commands[0][at];
    preview->for_mass[i] = commands[1][at] - commands[0][at];
    preview->for_load[i] = commands[2][at] - commands[1][at];
  }
}

void tp_preview_at(const tp_arm *arm, tp_tip_sensor sensor, const tp_reference *reference,
                   float frame, tp_preview *preview) {
  const tp_channels channels = tp_channels_of(arm);
  float read[TP_MAX_DOF] = {0}, now[TP_MAX_DOF] = {0}, ahead[TP_MAX_DOF] = {0};
  tp_reference_at(arm, reference, frame - (float)tp_steps_in(arm, sensor.delay), read);
  tp_reference_at(arm, reference, frame, now);
  tp_reference_at(arm, reference, frame + (float)(kAhead / arm->period), ahead);
  *preview = (tp_preview){channels.count, .sensor = sensor};
  for (int i = 0; i < channels.count; i++) {
    const int at = channels.at[i];
    preview->unit[i] = kUnit * tp_channel_limit(arm, at);
    preview->side[i] = (at - arm->joint_count) / 3 % 2 ? 1 : -1;  // as feedback's own
    preview->shape[i] = now[at];
    preview->coming[i] = ahead[at] - now[at];
  }
  preview_reading(arm, &channels, read, preview);
  preview_commands(arm, &channels, reference, frame, preview);
}

void tp_preview_miss(const tp_preview *preview, const tp_frame *reading,
                     float miss[TP_MISS_VALUES]) {
  const tp_vec3 shift = tp_untransform(&preview->tip, reading->origin);
  const tp_vec3 turn = tp_frame_turn(&preview->tip, reading);
  const float values[TP_MISS_VALUES] = {shift.x, shift.y, shift.z, turn.x, turn.y};
  for (int k = 0; k < TP_MISS_VALUES; k++) miss[k] = values[k] / deviation_of(preview->sensor, k);
}

void tp_recurrent_observe(tp_recurrent_state *state, const tp_preview *preview, double period,
                          const float miss[TP_MISS_VALUES]) {
  tp_recurrent_observation *seen = &state->seen;
  if (state->steps == 0) memcpy(state->first_shape, preview->shape, sizeof(tp_by_channel));
  seen->side = state->steps % 2 ? -1 : 1;
  for (int i = 0; i < 3; i++) {
    const float left = expf((float)(-state->steps * period / kClockTimes[i]));
    seen->clocks[i] = left > 1e-6F ? 2 * left : 0;  // denormal numbers are slow
  }
  for (int k = 0; k < TP_MISS_VALUES; k++) seen->miss[k] = kMissScale * miss[k];
  for (int i = 0; i < preview->count; i++) {
    const float per_unit = 1 / preview->unit[i];
    float misshape = 0;
    for (int k = 0; k < TP_MISS_VALUES; k++) misshape += preview->shape_by_miss[k][i] * miss[k];
    seen->misshape[i] = kMisshapeScale * misshape * per_unit;
    seen->shape[i] = kShapeScale * preview->shape[i] * per_unit;
    seen->coming[i] = preview->coming[i] * per_unit;
    // It matters only while a channel may still be where it began.
    seen->moved[i] = seen->clocks[2] * (preview->weightless[i] - state->first_shape[i]) * per_unit;
    seen->for_mass[i] = preview->for_mass[i] * per_unit;
  }
}

void tp_recurrent_act(tp_recurrent_state *state, const tp_preview *preview,
                      const tp_recurrent_action *action, tp_by_channel command) {
  tp_recurrent_observation *seen = &state->seen;
  for (int i = 0; i < preview->count; i++) {
    const float dither = seen->side * preview->side[i] * (1 + kDitherReach * action->dither[i]);
    command[i] = (1 + kGainReach * action->gain[i]) * preview->weightless[i] +
                 (1 + kComplianceReach * action->compliance) * preview->for_mass[i] +
                 (1 + kLoadReach * action->load) * preview->for_load[i] +
                 (kShiftReach * action->shift[i] + dither) * preview->unit[i];
    seen->shift[i] = kActionScale * action->shift[i];
    seen->dither[i] = kActionScale * action->dither[i];
  }
  for (int i = 0; i < TP_MEMORY_VALUES; i++)
    seen->memory[i] +=
        (1 + action->gate[i]) / 2 * (kMemoryScale * action->content[i] - seen->memory[i]);
  state->steps++;
}

void tp_recurrent_act_backward(const tp_recurrent_state *before, const tp_preview *preview,
                               const tp_recurrent_action *action, const tp_by_channel dcommand,
                               const tp_recurrent_observation *dnext,
                               tp_recurrent_action *daction) {
  const tp_recurrent_observation *seen = &before->seen;
  *daction = (tp_recurrent_action){0};
  for (int i = 0; i < preview->count; i++) {
    const float dunits = dcommand[i] * preview->unit[i];
    daction->shift[i] = kShiftReach * dunits + kActionScale * dnext->shift[i];
    daction->dither[i] =
        kDitherReach * seen->side * preview->side[i] * dunits + kActionScale * dnext->dither[i];
    daction->gain[i] = kGainReach * preview->weightless[i] * dcommand[i];
    daction->compliance += kComplianceReach * preview->for_mass[i] * dcommand[i];
    daction->load += kLoadReach * preview->for_load[i] * dcommand[i];
  }
  for (int i = 0; i < TP_MEMORY_VALUES; i++) {
    daction->content[i] = dnext->memory[i] * (1 + action->gate[i]) / 2 * kMemoryScale;
    daction->gate[i] = dnext->memory[i] * (kMemoryScale * action->content[i] - seen->memory[i]) / 2;
  }
}

void tp_recurrent_observe_backward(const tp_preview *preview, const tp_recurrent_action *action,
                                   const tp_recurrent_observation *dnext,
                                   tp_recurrent_observation *dseen, double *dshape) {
  for (int i = 0; i < TP_MEMORY_VALUES; i++)
    dseen->memory[i] += dnext->memory[i] * (1 - action->gate[i]) / 2;
  for (int k = 0; k < TP_MISS_VALUES; k++) {
    float dmiss = kMissScale * dseen->miss[k];
    for (int i = 0; i < preview->count; i++)
      dmiss +=
          kMisshapeScale * dseen->misshape[i] * preview->shape_by_miss[k][i] / preview->unit[i];
    for (int i = 0; i < preview->count; i++) dshape[i] += dmiss * preview->miss_by_shape[k][i];
  }
}
