// The denoiser's losses (the paper's Eqs. 3 to 7) and their gradients. docs/denoiser.md has the
// formulas and says why each has its unit.
#ifndef KERNELS_DIFFUSION_LOSSES_H_
#define KERNELS_DIFFUSION_LOSSES_H_

#include "kernels/diffusion/steps.h"

typedef enum {
  TP_LOSS_DATA,
  TP_LOSS_CURVATURE,
  TP_LOSS_TEMPORAL,
  TP_LOSS_RIGID,
  TP_LOSS_TIP,
  TP_LOSS_TERMS,
} tp_loss_term;

// Stencil k is the second difference of deltas k, k + 1 and k + 2.
enum { TP_STENCILS = TP_DELTAS - 2, TP_STENCIL_VALUES = 3 * TP_STENCILS };

typedef struct {
  float weights[TP_LOSS_TERMS];
  float tip_track;  // what the tip's mean miss over all waypoints counts for, beside its last
  float spacing;    // between backbone points, m
  float spread;     // the normaliser's root-mean-square deviation, m
  // Each coordinate's share of the rigid loss: 0 where its stencil leaves one straight link.
  float straight[TP_STENCIL_VALUES];
} tp_loss_settings;

// An element is a waypoint. The loss is the weighted sum of all `terms`.
typedef struct {
  int count;
  bool predicts_noise, anchored;
  const tp_loss_settings *settings;
  const tp_normaliser *normaliser;
  const tp_noise_level *levels;  // [trajectories]
  const float *clean, *noise, *output, *estimate;
  float *terms;  // [count, TP_LOSS_TERMS]
  float *doutput;
} tp_diffusion_loss_args;

// Sums in eight lanes, which vectorises and keeps one order on every back end.
TP_INLINE float tp_lane_dot(const float *a, const float *b, int count) {
  float lanes[8] = {0};
  int i = 0;
  for (; i + 8 <= count; i += 8) {
    for (int lane = 0; lane < 8; lane++) lanes[lane] += a[i + lane] * b[i + lane];
  }
  float sum = 0;
  for (; i < count; i++) sum += a[i] * b[i];
  for (int lane = 0; lane < 8; lane++) sum += lanes[lane];
  return sum;
}

// One coordinate of a waypoint's stencil. m
TP_INLINE float tp_waypoint_bend(const tp_normaliser *normaliser, const float *frame, int i) {
  const float *mean = normaliser->mean + i;
  const float *deviation = normaliser->deviation + i;
  return (mean[0] + deviation[0] * frame[i]) - 2 * (mean[3] + deviation[3] * frame[i + 3]) +
         (mean[6] + deviation[6] * frame[i + 6]);
}

// One waypoint's losses under way. `scale` turns a sum over waypoints into a mean over the batch.
typedef struct {
  int frame;
  const float *estimate, *clean;
  float scale;
  float terms[TP_LOSS_TERMS];
  float *ddeltas;  // with respect to the estimate in metres; it borrows the row of `doutput`
} tp_waypoint_loss;

TP_INLINE void tp_bending_losses(const tp_diffusion_loss_args *args, tp_waypoint_loss *loss,
                                 tp_team team) {
  const tp_loss_settings *settings = args->settings;
  const tp_normaliser *normaliser = args->normaliser;
  const float *estimate = loss->estimate;
  const float *clean = loss->clean;
  float excess = 0;
  float bent = 0;
  TP_LANES_SUM(excess, bent)
  TP_EACH(i, TP_STENCIL_VALUES, team) {
    const float bend = tp_waypoint_bend(normaliser, estimate, i);
    const float true_bend = tp_waypoint_bend(normaliser, clean, i);
    excess += (bend - true_bend) * (bend + true_bend);
    bent += settings->straight[i] * bend * bend;
  }
  excess = tp_team_sum(excess);
  const float curved = loss->scale / (TP_STENCILS * settings->spacing * settings->spacing);
  const float rigid = loss->scale / (settings->spread * settings->spread);
  loss->terms[TP_LOSS_CURVATURE] = curved * fabsf(excess);
  loss->terms[TP_LOSS_RIGID] = rigid * tp_team_sum(bent);

  const float of_all = 2 * settings->weights[TP_LOSS_CURVATURE] * copysignf(curved, excess);
  const float of_straight = 2 * settings->weights[TP_LOSS_RIGID] * rigid;
  for (int place = 0; place < 3; place++) {  // of a delta in its stencil
    float *ddeltas = loss->ddeltas + 3 * place;
    const float factor = place == 1 ? -2.0F : 1.0F;
    tp_team_wait();
    TP_LANES
    TP_EACH(i, TP_STENCIL_VALUES, team) {
      ddeltas[i] += factor * (of_all + of_straight * settings->straight[i]) *
                    tp_waypoint_bend(normaliser, estimate, i);
    }
  }
  tp_team_wait();
}

TP_INLINE void tp_temporal_loss(const tp_diffusion_loss_args *args, tp_waypoint_loss *loss,
                                tp_team team) {
  const float spread = args->settings->spread;
  const float scale =
      loss->scale * TP_PATH_WAYPOINTS / ((TP_PATH_WAYPOINTS - 2) * TP_DELTAS * spread * spread);
  const float *deviation = args->normaliser->deviation;
  float *ddeltas = loss->ddeltas;
  for (int shift = -1; shift <= 1; shift++) {  // the three accelerations that this waypoint is in
    const int centre = loss->frame + shift;
    if (centre < 1 || centre > TP_PATH_WAYPOINTS - 2) continue;
    const float *at = loss->estimate + (ptrdiff_t)shift * TP_WAYPOINT_SIZE;
    const float slope = (shift == 0 ? -4.0F : 2.0F) * scale;
    const float weighted = slope * args->settings->weights[TP_LOSS_TEMPORAL];
    float squares = 0;
    TP_LANES_SUM(squares)
    TP_EACH(i, TP_WAYPOINT_SIZE, team) {
      const float acceleration =
          deviation[i] * (at[i - TP_WAYPOINT_SIZE] - 2 * at[i] + at[i + TP_WAYPOINT_SIZE]);
      ddeltas[i] += weighted * acceleration;
      squares += acceleration * acceleration;
    }
    if (shift == 0) loss->terms[TP_LOSS_TEMPORAL] = scale * tp_team_sum(squares);
  }
}

TP_INLINE void tp_tip_loss(const tp_diffusion_loss_args *args, tp_waypoint_loss *loss, float weight,
                           tp_team team) {
  weight *= args->settings->tip_track + (loss->frame == TP_PATH_WAYPOINTS - 1) * TP_PATH_WAYPOINTS;
  if (weight == 0) return;
  const float scale = weight / (args->settings->spacing * args->settings->spacing);
  const float slope = 2 * scale * args->settings->weights[TP_LOSS_TIP];
  for (int axis = 0; axis < 3; axis++) {
    float miss = 0;
    TP_EACH(k, TP_DELTAS, team) {
      const int i = 3 * k + axis;
      miss += args->normaliser->deviation[i] * (loss->estimate[i] - loss->clean[i]);
    }
    miss = tp_team_sum(miss);
    loss->terms[TP_LOSS_TIP] += scale * miss * miss;
    tp_team_wait();
    TP_EACH(k, TP_DELTAS, team) loss->ddeltas[3 * k + axis] += slope * miss;
  }
}

TP_INLINE void tp_diffusion_loss_element(const tp_diffusion_loss_args *args, int index,
                                         tp_team team) {
  const tp_noise_level level = args->levels[index / TP_PATH_WAYPOINTS];
  const float share = 1 / (float)args->count;
  const size_t row = (size_t)index * TP_WAYPOINT_SIZE;
  float *doutput = args->doutput + row;
  tp_waypoint_loss loss = {index % TP_PATH_WAYPOINTS,
                           args->estimate + row,
                           args->clean + row,
                           share * level.signal * level.signal,
                           {0},
                           doutput};
  TP_EACH(i, TP_WAYPOINT_SIZE, team) doutput[i] = 0;
  tp_temporal_loss(args, &loss, team);
  tp_tip_loss(args, &loss, args->predicts_noise ? loss.scale : share, team);
  tp_bending_losses(args, &loss, team);

  const float *predicted = args->predicts_noise ? args->output + row : loss.estimate;
  const float *wanted = args->predicts_noise ? args->noise + row : loss.clean;
  const float scale = share * (1 + 2 * tp_waypoint_phase(loss.frame)) / TP_DELTAS;
  const float of_estimate =
      tp_output_share(args->predicts_noise, args->anchored, level, loss.frame);
  const float of_error =
      2 * scale * args->settings->weights[TP_LOSS_DATA] * (args->predicts_noise ? 1 : of_estimate);
  const float *deviation = args->normaliser->deviation;
  float squares = 0;
  TP_LANES_SUM(squares)
  TP_EACH(i, TP_WAYPOINT_SIZE, team) {
    const float miss = predicted[i] - wanted[i];
    squares += miss * miss;
    doutput[i] = of_error * miss + of_estimate * deviation[i] * doutput[i];
  }
  loss.terms[TP_LOSS_DATA] = scale * tp_team_sum(squares);
  if (team.lane > 0) return;
  for (int i = 0; i < TP_LOSS_TERMS; i++)
    args->terms[(size_t)index * TP_LOSS_TERMS + i] = loss.terms[i];
}

#endif
