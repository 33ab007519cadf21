#include "cable/train/segmenter_train.h"

#include <stdlib.h>
#include <string.h>

#include "cable/perception/eyes.h"
#include "train/common/optimiser.h"

enum { SHOT_STREAM = 0x5E6, POOL = 1 << 16, PIXELS_A_SHOT = 128, FIRST_SHOTS = 64 };
enum { LEVEL = 4, LEVELS = 256 / LEVEL };  // of brightness, in a lamp's curves
static const float kLearningRate = 5e-3F, kWarmUp = 0.03F;

typedef struct {
  tp_backend *backend;
  tp_optimiser optimiser;
  tp_executor runner;
  tp_board_camera camera;
  tp_eyes eyes;
  tp_cable cable;
  tp_random random;
  int stored;  // examples so far, of which the pool holds the latest
  float features[POOL][TP_PIXEL_FEATURES];
  int labels[POOL];
} workshop;

static float within(workshop *shop, float most) {
  return tp_random_uniform(&shop->random, -most, most);
}

// The cable need not have settled, and may lie raised. The fingers stand beside it.
static void arrange(workshop *shop) {
  tp_random *random = &shop->random;
  tp_cable *cable = &shop->cable;
  tp_board *board = &cable->board;
  *board = tp_board_lay(random, false, tp_random_below(random, 2));
  for (int i = 0; i < TP_CLIPS; i++)
    board->clips[i].base = TP_CLIP_BASE * (float)tp_random_below(random, 2);
  if (tp_random_below(random, 2)) tp_board_thread_first(board);
  const float lift = tp_max(0, within(shop, 0.03F));
  for (int i = 0; i < TP_SHORT_LINKS; i++)
    board->particles[i].z += lift * (1 - (float)i / TP_SHORT_LINKS);
  tp_rod_lay(&cable->rod, board, (tp_material){0}, 0);
  const tp_vec3 held = board->particles[tp_random_below(random, TP_SHORT_LINKS)];
  cable->hand = tp_grip_frame((tp_grip){held, within(shop, TP_WRIST_RANGE), 0});
  cable->closure = tp_random_uniform(random, 0, 1);
  const float x = within(shop, 0.2F), y = within(shop, 0.35F), z = within(shop, 0.15F);
  shop->camera.shot.pose = tp_camera_aimed(tp_vec(0.08F + x, y, 0.5F + z), tp_vec(0.08F, 0, 0));
}

// As under another lamp and with other materials: the board takes any colour, and each thing gets a
// contrast of its own, which can all but blacken the sides that face away.
static void relight(workshop *shop) {
  const float light = tp_random_uniform(&shop->random, 0.6F, 1.3F);
  uint8_t curves[TP_MASK_LABELS][3][LEVELS];
  for (int label = 0; label < TP_MASK_LABELS; label++) {
    const float contrast =
        expf(tp_random_uniform(&shop->random, -0.3F, label == TP_MASK_CABLE ? 0.3F : 0.9F));
    const bool is_clip = label >= TP_MASK_FIRST_CLIP && label < TP_MASK_HAND;
    for (int i = 0; i < 3; i++) {
      const float gain = label == TP_MASK_BOARD ? tp_random_uniform(&shop->random, 0.15F, 1.1F)
                                                : light * (1 + within(shop, 0.12F));
      const float full = is_clip ? (float)tp_clip_colours[label - TP_MASK_FIRST_CLIP][i] : 150;
      for (int level = 0; level < LEVELS; level++)
        curves[label][i][level] = (uint8_t)tp_min(
            UINT8_MAX, gain * full * powf(LEVEL * ((float)level + 0.5F) / full, contrast));
    }
  }
  const tp_picture *colour = &shop->camera.shot.colour;
  for (int pixel = 0; pixel < colour->width * colour->height; pixel++) {
    uint8_t *rgb = colour->rgb + 3 * pixel;
    for (int i = 0; i < 3; i++) rgb[i] = curves[shop->camera.labels[pixel]][i][rgb[i] / LEVEL];
  }
}

static tp_status add_shot(workshop *shop, tp_error *error) {
  const tp_shot *shot = &shop->camera.shot;
  arrange(shop);
  tp_board_camera_shoot(&shop->camera, &shop->cable, NULL, 0, tp_random_bits(&shop->random));
  if (tp_random_below(&shop->random, 4)) relight(shop);
  TP_TRY(tp_eyes_lift(&shop->eyes, shot, error));
  const float blur = tp_random_uniform(&shop->random, 0, 0.15F);  // more noise on the heights
  for (int taken = 0; taken < PIXELS_A_SHOT;) {
    const int pixel = tp_random_below(&shop->random, shop->eyes.rays.count);
    if (!tp_is_raised(shop->eyes.heights[pixel])) continue;
    const int row = shop->stored++ % POOL;
    float *features = shop->features[row];
    tp_pixel_features((tp_relief){shot, shop->eyes.heights}, pixel, features);
    for (int i = 3; i < TP_PIXEL_FEATURES; i += 4)
      features[i] = tp_max(0, features[i] + within(shop, blur));
    shop->labels[row] = shop->camera.labels[pixel];
    taken++;
  }
  return TP_OK;
}

static void learn(workshop *shop, const tp_classifier *segmenter, int steps) {
  const tp_executor *runner = &shop->runner;
  tp_optimiser *optimiser = &shop->optimiser;
  int labels[TP_PIXEL_BATCH];
  float losses[TP_PIXEL_BATCH];
  for (int i = 0; i < TP_PIXEL_BATCH; i++) {
    const int row = tp_random_below(&shop->random, shop->stored < POOL ? shop->stored : POOL);
    memcpy(runner->values[segmenter->inputs[0]] + i * TP_PIXEL_FEATURES, shop->features[row],
           sizeof shop->features[row]);
    labels[i] = shop->labels[row];
  }
  tp_executor_forward(runner, optimiser->weights, TP_PIXEL_BATCH);
  TP_RUN(shop->backend, cross_entropy, .count = TP_PIXEL_BATCH, .classes = TP_MASK_LABELS,
         .scores = runner->values[segmenter->scores], .labels = labels, .losses = losses,
         .dscores = runner->gradients[segmenter->scores]);
  tp_executor_backward(runner, optimiser->weights, TP_PIXEL_BATCH, optimiser->gradient);
  tp_optimiser_step(optimiser,
                    kLearningRate * tp_learning_rate_share(optimiser->steps, steps, kWarmUp), 0);
}

static tp_status fit(workshop *shop, int steps, tp_classifier *segmenter, tp_error *error) {
  const tp_optimiser_settings adam = {.beta1 = 0.9F, .beta2 = 0.99F, .gradient_clip = 1};
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &shop->backend, error));
  TP_TRY(tp_board_camera_open(NULL, NULL, &shop->camera, error));
  TP_TRY(tp_optimiser_open(shop->backend, segmenter->network, segmenter->weights, adam,
                           &shop->optimiser, error));
  TP_TRY(tp_executor_open(shop->backend, segmenter->network,
                          (tp_executor_settings){.max_items = TP_PIXEL_BATCH, .trains = true},
                          &shop->runner, error));
  for (int step = -FIRST_SHOTS; step < steps; step++) {
    TP_TRY(add_shot(shop, error));
    if (step >= 0) learn(shop, segmenter, steps);
  }
  memcpy(segmenter->weights, shop->optimiser.weights, sizeof(float) * segmenter->network->size);
  segmenter->trained_steps = steps;
  return TP_OK;
}

tp_status tp_segmenter_train(int steps, uint64_t seed, tp_classifier *segmenter, tp_error *error) {
  TP_TRY(tp_classifier_create(&tp_segmenter_kind, seed, segmenter, error));
  workshop *shop = calloc(1, sizeof *shop);
  if (!shop) return TP_NO_MEMORY(error);
  shop->random = tp_random_stream(seed, SHOT_STREAM);
  const tp_status status = fit(shop, steps, segmenter, error);
  tp_eyes_close(&shop->eyes);
  tp_board_camera_close(&shop->camera);
  tp_executor_close(&shop->runner);
  tp_optimiser_close(&shop->optimiser);
  tp_backend_close(shop->backend);
  free(shop);
  return status;
}
