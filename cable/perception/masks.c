#include "cable/perception/masks.h"

#include <stdlib.h>

#include "core/util/process.h"

bool tp_is_mask(const tp_picture *picture) {
  const uint8_t *end = picture->rgb + (size_t)3 * picture->width * picture->height;
  for (const uint8_t *rgb = picture->rgb; rgb < end; rgb += 3) {
    if (rgb[1] != rgb[2] || (rgb[1] != rgb[0] && rgb[1] != 0)) return false;
  }
  return true;
}

static tp_status copy_labels(const void *self, const tp_shot *shot, uint8_t *labels,
                             tp_error *error) {
  const tp_picture *mask = self;
  TP_TRY(tp_camera_suits(&shot->lens, mask->width, mask->height, "the mask", error));
  for (size_t i = 0; i < (size_t)mask->width * mask->height; i++) labels[i] = mask->rgb[3 * i];
  return TP_OK;
}

tp_masker tp_fixed_masker(const tp_picture *mask) {
  return (tp_masker){mask, copy_labels};
}

static tp_status write_depth(const char *path, const tp_depth_image *depth, tp_error *error) {
  const size_t pixels = (size_t)depth->width * depth->height;
  tp_depth_picture millimetres = {depth->width, depth->height, malloc(pixels * sizeof(uint16_t))};
  if (!millimetres.values) return TP_NO_MEMORY(error);
  for (size_t i = 0; i < pixels; i++) {
    const float rounded = 1000 * depth->values[i] + 0.5F;
    millimetres.values[i] = rounded > 0 && rounded < UINT16_MAX ? (uint16_t)rounded : 0;
  }
  const tp_status status = tp_depth_write(path, &millimetres, error);
  free(millimetres.values);
  return status;
}

// The caller frees the mask either way.
static tp_status ask_in(const char *folder, const char *program, const tp_shot *shot,
                        tp_picture *mask, tp_error *error) {
  char path[TP_PATH_SIZE];
  pid_t process = 0;
  TP_TRY(tp_path_format(path, error, "%s/colour.png", folder));
  TP_TRY(tp_picture_write(path, &shot->colour, error));
  TP_TRY(tp_path_format(path, error, "%s/depth.png", folder));
  TP_TRY(write_depth(path, &shot->depth, error));
  TP_TRY(tp_process_start((const char *[]){program, folder, NULL}, false, &process, error));
  if (!tp_process_succeeds(process)) return TP_REJECT(error, "%s failed", program);
  TP_TRY(tp_path_format(path, error, "%s/mask.png", folder));
  TP_TRY(tp_picture_read(path, mask, error));
  return tp_is_mask(mask) ? TP_OK : TP_REJECT(error, "mask.png is in colour, and a mask is grey");
}

// Each shot has a new folder, so an old mask never passes for its own.
static tp_status ask_program(const void *self, const tp_shot *shot, uint8_t *labels,
                             tp_error *error) {
  char folder[TP_PATH_SIZE];
  tp_picture mask = {0};
  TP_TRY(tp_scratch_make(folder, error));
  tp_status status = ask_in(folder, self, shot, &mask, error);
  tp_scratch_remove(folder);
  if (status == TP_OK) status = copy_labels(&mask, shot, labels, error);
  tp_picture_free(&mask);
  if (status == TP_OK) return TP_OK;
  tp_error_prefix(error, "the outside model gave no mask");
  error->reason = "device_failed";
  return TP_DEVICE;
}

tp_masker tp_program_masker(const char *program) {
  return (tp_masker){program, ask_program};
}
