// A colour image.
#ifndef CORE_PICTURE_H_
#define CORE_PICTURE_H_

#include <stddef.h>
#include <stdint.h>

#include "core/status.h"

enum { TP_MAX_PICTURE_SIDE = 16384 };

typedef struct {
  int width, height;
  uint8_t *rgb;  // [height, width, 3], owned
} tp_picture;

// The caller frees the picture either way.
tp_status tp_picture_allocate(int width, int height, tp_picture *picture, tp_error *error);
// Also takes a camera's frames that leave out their Huffman tables.
tp_status tp_picture_from_jpeg(const uint8_t *bytes, size_t size, tp_picture *picture,
                               tp_error *error);
void tp_picture_free(tp_picture *picture);

#endif
