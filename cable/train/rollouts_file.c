// docs/routing.md lists what the file holds.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "cable/train/rollouts.h"
#include "core/io/hdf5.h"

// A field of each turn: floats of this shape, or with none one whole number within a range.
typedef struct {
  const char *name;
  size_t offset;
  tp_h5_shape shape;
  int low, high;
} column;

static const column kColumns[] = {
    {"clips", offsetof(tp_turn, snapshot.clips), .shape = {2, {TP_CLIPS, 4}}},
    {"particles", offsetof(tp_turn, snapshot.particles), .shape = {3, {3, TP_PARTICLES, 3}}},
    {"zoomed_clip", offsetof(tp_turn, snapshot.clip), .high = TP_CLIPS - 1},
    {"episode", offsetof(tp_turn, episode), .high = TP_MAX_ROLLOUTS},
    {"hint", offsetof(tp_turn, hint), .high = TP_HINTS - 1},
    {"stiff", offsetof(tp_turn, stiff), .high = 1},
    {"misled", offsetof(tp_turn, misled), .high = 1},
    {"decision", offsetof(tp_turn, decision), .high = TP_ROUTE_DONE},
    {"successful", offsetof(tp_turn, successful), .high = 1},
    {"label", offsetof(tp_turn, label), .low = TP_DROPPED, .high = TP_ROUTE_DONE},
};
enum { COLUMNS = sizeof kColumns / sizeof *kColumns };

static tp_h5_shape shape_of(const column *one, int count) {
  const int *sizes = one->shape.sizes;
  return (tp_h5_shape){one->shape.rank + 1, {count, sizes[0], sizes[1], sizes[2]}};
}

static void write_colours(tp_h5 *file, const tp_rollouts *rollouts) {
  float *values = tp_h5_allocate(file, (size_t)rollouts->count, sizeof(float[TP_CLIPS]));
  for (int turn = 0; values && turn < rollouts->count; turn++) {
    for (int i = 0; i < TP_CLIPS; i++)
      values[TP_CLIPS * turn + i] = (float)rollouts->turns[turn].snapshot.colours[i];
  }
  tp_h5_write_floats(file, "colours", TP_H5_SHAPE(rollouts->count, TP_CLIPS), values);
  free(values);
}

// A file with none has red, green and blue along the route.
static void read_colours(tp_h5 *file, const tp_rollouts *rollouts) {
  float *values = tp_h5_has(file, "colours")
                      ? tp_h5_load_floats(file, "colours", TP_H5_SHAPE(rollouts->count, TP_CLIPS))
                      : NULL;
  for (int i = 0; file->status == TP_OK && i < TP_CLIPS * rollouts->count; i++) {
    const float colour = values ? values[i] : (float)(i % TP_CLIPS);
    if (colour >= 0 && colour <= TP_CLIPS - 1) {
      rollouts->turns[i / TP_CLIPS].snapshot.colours[i % TP_CLIPS] = (int)colour;
    } else {
      tp_h5_reject(file, "colours[%d] are not from 0 to %d", i / TP_CLIPS, TP_CLIPS - 1);
    }
  }
  free(values);
}

tp_status tp_rollouts_write(const char *path, const tp_rollouts *rollouts, tp_error *error) {
  tp_h5 file;
  tp_h5_create(&file, path, TP_ROLLOUTS_FORMAT, error);
  write_colours(&file, rollouts);
  for (const column *one = kColumns; one < kColumns + COLUMNS; one++) {
    const size_t width = tp_h5_count(one->shape);
    float *values = tp_h5_allocate(&file, width * rollouts->count, sizeof *values);
    for (int i = 0; values && i < rollouts->count; i++) {
      const void *field = (const char *)&rollouts->turns[i] + one->offset;
      memcpy(values + i * width, one->shape.rank ? field : &(float){(float)*(const int *)field},
             width * sizeof *values);
    }
    tp_h5_write_floats(&file, one->name, shape_of(one, rollouts->count), values);
    free(values);
  }
  return tp_h5_close(&file);
}

tp_status tp_rollouts_read(const char *path, tp_rollouts *rollouts, tp_error *error) {
  tp_h5 file;
  tp_h5_open(&file, path, TP_ROLLOUTS_FORMAT, error);
  const int count = tp_h5_shape_of(&file, "label", TP_H5_SHAPE(TP_H5_ANY)).sizes[0];
  *rollouts = (tp_rollouts){count, tp_h5_allocate(&file, (size_t)count, sizeof(tp_turn))};
  read_colours(&file, rollouts);
  for (const column *one = kColumns; one < kColumns + COLUMNS; one++) {
    const size_t width = tp_h5_count(one->shape);
    float *values = tp_h5_load_floats(&file, one->name, shape_of(one, count));
    for (int i = 0; file.status == TP_OK && i < count; i++) {
      void *field = (char *)&rollouts->turns[i] + one->offset;
      if (one->shape.rank) {
        memcpy(field, values + i * width, width * sizeof *values);
      } else if (values[i] >= (float)one->low && values[i] <= (float)one->high) {
        *(int *)field = (int)values[i];
      } else {
        tp_h5_reject(&file, "%s[%d] is not from %d to %d", one->name, i, one->low, one->high);
      }
    }
    free(values);
  }
  return tp_h5_close(&file);
}
