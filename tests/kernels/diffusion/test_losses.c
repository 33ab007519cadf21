#include "tests/support/diffusion.h"

enum { ITEMS = 2, FRAMES = ITEMS * TP_PATH_WAYPOINTS, VALUES = ITEMS * TP_TRAJECTORY_SIZE };

static const tp_noise_level levels[ITEMS] = {{0.6F, 0.8F, 0}, {0.96F, 0.28F, 0}};

typedef struct {
  bool predicts_noise, anchored;
  tp_loss_settings settings;
  tensor normaliser, clean, noise, output, estimate, terms;
} problem;

static double bend(const problem *p, tensor frames, int at) {
  return in_metres(p->normaliser, frames, at) - 2 * in_metres(p->normaliser, frames, at + 3) +
         in_metres(p->normaliser, frames, at + 6);
}

static void plain_estimate(const problem *p) {
  for (int i = 0; i < VALUES; i++) {
    const tp_noise_level level = levels[i / TP_TRAJECTORY_SIZE];
    const double s = (i / TP_WAYPOINT_SIZE % TP_PATH_WAYPOINTS) / 31.0;
    const double share = p->anchored * pow(1 - s * s, 4);
    const double noisy = level.signal * p->clean.host[i] + level.noise * p->noise.host[i];
    p->estimate.host[i] = p->predicts_noise
                              ? (noisy - level.noise * p->output.host[i]) / level.signal
                              : (1 - share) * p->output.host[i];
  }
}

static void plain_frame(const problem *p, int row, double *terms) {
  const int frame = row % TP_PATH_WAYPOINTS;
  const double signal = pow(levels[row / TP_PATH_WAYPOINTS].signal, 2);
  const double *predicted = p->predicts_noise ? p->output.host : p->estimate.host;
  const double *wanted = p->predicts_noise ? p->noise.host : p->clean.host;
  double errors = 0;
  double excess = 0;
  double rigid = 0;
  double accelerations = 0;
  double miss[3] = {0};
  for (int i = 0, at = row * TP_WAYPOINT_SIZE; i < TP_WAYPOINT_SIZE; i++, at++) {
    const double delta = in_metres(p->normaliser, p->estimate, at);
    errors += pow(predicted[at] - wanted[at], 2);
    miss[i % 3] += delta - in_metres(p->normaliser, p->clean, at);
    if (frame > 0 && frame < 31) {
      accelerations +=
          pow(in_metres(p->normaliser, p->estimate, at - TP_WAYPOINT_SIZE) - 2 * delta +
                  in_metres(p->normaliser, p->estimate, at + TP_WAYPOINT_SIZE),
              2);
    }
    if (i >= TP_STENCIL_VALUES) continue;
    excess += pow(bend(p, p->estimate, at), 2) - pow(bend(p, p->clean, at), 2);
    rigid += p->settings.straight[i] * pow(bend(p, p->estimate, at), 2);
  }
  const double spacing = pow(p->settings.spacing, 2);
  const double spread = pow(p->settings.spread, 2);
  const double tip = (miss[0] * miss[0] + miss[1] * miss[1] + miss[2] * miss[2]) *
                     ((frame == 31) + p->settings.tip_track / 32);
  terms[TP_LOSS_DATA] = (1 + 2 * frame / 31.0) * errors / (FRAMES * 63);
  terms[TP_LOSS_CURVATURE] = signal * fabs(excess) / spacing / (FRAMES * 61);
  terms[TP_LOSS_TEMPORAL] = signal * accelerations / spread / (ITEMS * 30 * 63);
  terms[TP_LOSS_RIGID] = signal * rigid / spread / FRAMES;
  terms[TP_LOSS_TIP] = (p->predicts_noise ? signal : 1) * tip / spacing / ITEMS;
}

static void plain_losses(const void *context) {
  const problem *p = context;
  plain_estimate(p);
  for (int row = 0; row < FRAMES; row++) plain_frame(p, row, &p->terms.host[row * TP_LOSS_TERMS]);
}

static problem make_problem(tp_backend *backend, int kind) {
  problem p = {.predicts_noise = kind == 0,
               .anchored = kind == 1,
               .settings = {.tip_track = kind == 1 ? 0.5F : 0, .spacing = 0.03F, .spread = 0.005F}};
  p.normaliser = random_normaliser(backend);
  p.clean = tensor_random(backend, VALUES, 1);
  p.noise = tensor_random(backend, VALUES, 1);
  p.output = tensor_random(backend, VALUES, 1);
  p.estimate = tensor_blank(backend, VALUES);
  p.terms = tensor_blank(backend, FRAMES * TP_LOSS_TERMS);
  for (int i = 0; i < TP_STENCIL_VALUES; i++) p.settings.straight[i] = i / 3 % 5 < 2 ? 0.04F : 0;
  plain_estimate(&p);
  tensor_send(backend, p.estimate);
  return p;
}

static void each_term_and_its_gradient_match_a_plain_loop(void **state) {
  tp_backend *backend = *state;
  for (int trial = 0; trial < 3 * TP_LOSS_TERMS; trial++) {
    problem p = make_problem(backend, trial % 3);
    // Large enough for the gradient's check to be a relative one.
    p.settings.weights[trial / 3] = 1000;
    const tensor doutput = tensor_blank(backend, VALUES);
    TP_RUN(backend, diffusion_loss, .count = FRAMES, .predicts_noise = p.predicts_noise,
           .anchored = p.anchored, .settings = device_put(backend, &p.settings, sizeof p.settings),
           .normaliser = (tp_normaliser *)p.normaliser.device,
           .levels = device_put(backend, levels, sizeof levels), .clean = p.clean.device,
           .noise = p.noise.device, .output = p.output.device, .estimate = p.estimate.device,
           .terms = p.terms.device, .doutput = doutput.device);
    plain_losses(&p);
    expect_tensor(backend, p.terms, 1e-6);

    const tensor weights = tensor_blank(backend, p.terms.count);
    for (int i = 0; i < weights.count; i++) weights.host[i] = p.settings.weights[i % TP_LOSS_TERMS];
    const tensor_function loss = {plain_losses, &p, p.terms, weights};
    expect_gradient(backend, &loss, p.output, doutput);
    tensors_clear(backend);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_term_and_its_gradient_match_a_plain_loop)};
  return cmocka_run_group_tests(tests, device_open, device_close);
}
