#include "train/tracking/muon.h"

#include <string.h>

enum { ITERATIONS = 5 };
static const float kMomentum = 0.9F;
static const float kAdamSize = 0.2F;  // the RMS of Adam's steps, over their rate
// Of the Newton-Schulz iteration, which brings every singular value to between 0.7 and 1.2.
static const float kLinear = 3.4445F, kCubic = -4.775F, kQuintic = 2.0315F;

static int longer_side(const tp_parameter *matrix) {
  return matrix->rows > matrix->width ? matrix->rows : matrix->width;
}

tp_status tp_muon_open(tp_backend *backend, const tp_network *network, tp_muon *muon,
                       tp_error *error) {
  *muon = (tp_muon){network, .memory.backend = backend};
  size_t side = 0;
  for (int p = 0; p < network->parameter_count; p++)
    side = (size_t)fmax((double)side, longer_side(&network->parameters[p]));
  muon->momentum = tp_pool_take(&muon->memory, network->size, sizeof(float));
  for (int i = 0; i < 4; i++)
    muon->scratch[i] = tp_pool_take(&muon->memory, side * side, sizeof(float));
  return tp_pool_status(&muon->memory, error);
}

void tp_muon_close(tp_muon *muon) {
  tp_pool_release(&muon->memory);
}

// x becomes x (a + b G + c G G), where G = x^T x. Its norm must be at most 1.
static void orthogonalise(tp_muon *muon, int rows, int width) {
  tp_backend *backend = muon->memory.backend;
  float *x = muon->scratch[0], *other = muon->scratch[1];
  float *gram = muon->scratch[2], *squared = muon->scratch[3];
  for (int iteration = 0; iteration < ITERATIONS; iteration++) {
    for (int r = 0; r < rows; r++) {
      for (int c = 0; c < width; c++) other[c * rows + r] = x[r * width + c];
    }
    TP_RUN(backend, linear, .rows = width, .inputs = rows, .outputs = width, .x = other,
           .weight = other, .y = gram);
    TP_RUN(backend, linear, .rows = width, .inputs = width, .outputs = width, .x = gram,
           .weight = gram, .y = squared);
    for (int i = 0; i < width * width; i++) gram[i] = kCubic * gram[i] + kQuintic * squared[i];
    TP_RUN(backend, linear, .rows = rows, .inputs = width, .outputs = width, .x = x, .weight = gram,
           .y = other);
    for (int i = 0; i < rows * width; i++) x[i] = kLinear * x[i] + other[i];
  }
}

void tp_muon_step(tp_muon *muon, float learning_rate, float *gradient, float *weights) {
  const tp_network *network = muon->network;
  for (const tp_layer *layer = network->layers; layer < network->layers + network->layer_count;
       layer++) {
    if (layer->kind != TP_LAYER_LINEAR) continue;
    const tp_parameter *matrix = &network->parameters[layer->weight];
    const int size = tp_parameter_size(matrix);
    float *own = gradient + matrix->offset, *momentum = muon->momentum + matrix->offset;
    float *direction = muon->scratch[0], squares = 1e-30F;
    for (int i = 0; i < size; i++) {
      momentum[i] = kMomentum * momentum[i] + own[i];
      direction[i] = own[i] + kMomentum * momentum[i];  // Nesterov's
      squares += direction[i] * direction[i];
    }
    memset(own, 0, size * sizeof *own);
    const float scale = 1 / sqrtf(squares);
    for (int i = 0; i < size; i++) direction[i] *= scale;
    orthogonalise(muon, matrix->rows, matrix->width);
    const float rate = learning_rate * kAdamSize * sqrtf((float)longer_side(matrix));
    for (int i = 0; i < size; i++) weights[matrix->offset + i] -= rate * direction[i];
  }
}
