// Depth images as TIFF, through libtiff, which is loaded when it is first needed.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "core/sensor/cloud_reader.h"
#include "core/util/dynamic_library.h"

// 4.5 was the first to report errors without a handler for the whole process.
#if TIFFLIB_VERSION < 20221213
tp_status tp_depth_from_tiff(const char *bytes, size_t size, tp_depth_image *depth,
                             tp_error *error) {
  (void)bytes, (void)size, (void)depth;
  return TP_FAIL(error, TP_SYSTEM, "no_tiff_reader",
                 "TIFF images need a build with libtiff 4.5 or later, such as the wheel");
}
#else
// clang-format off
#define TIFF_CALLS(X) \
  X(OpenOptionsAlloc) X(OpenOptionsFree) X(OpenOptionsSetErrorHandlerExtR) \
  X(OpenOptionsSetWarningHandlerExtR) X(ClientOpenExt) X(Close) X(GetFieldDefaulted) X(IsTiled) \
  X(NumberOfDirectories) X(ReadEncodedStrip) X(ReadEncodedTile)
// clang-format on

typedef struct {
#define DECLARE(name) __typeof__(TIFF##name) *name;  // NOLINT(bugprone-macro-parentheses)
  TIFF_CALLS(DECLARE)
  TIFF *file;
  const char *bytes;
  size_t size, at;
  char cause[200];  // libtiff's first complaint
} tiff_reader;

static const tp_library kTiff = {"libtiff.so.6", "TIFF", TIFF_CALLS(TP_WORD), "no_tiff_reader",
                                 .need = "TIFF images need the library libtiff"};

static tmsize_t take_bytes(thandle_t self, void *to, tmsize_t wanted) {
  tiff_reader *tiff = self;
  const size_t left = tiff->at < tiff->size ? tiff->size - tiff->at : 0;
  const size_t count = (size_t)wanted < left ? (size_t)wanted : left;
  if (count > 0) memcpy(to, tiff->bytes + tiff->at, count);
  tiff->at += count;
  return (tmsize_t)count;
}

static toff_t seek(thandle_t self, toff_t offset, int whence) {
  tiff_reader *tiff = self;
  return tiff->at = offset + (whence == SEEK_CUR ? tiff->at : whence == SEEK_END ? tiff->size : 0);
}

static toff_t size_of(thandle_t self) {
  return ((tiff_reader *)self)->size;
}

static int close_nothing(thandle_t self) {
  (void)self;
  return 0;
}

// Warnings come with no reader.
static int note(TIFF *file, void *self, const char *module, const char *format, va_list values) {
  tiff_reader *tiff = self;
  (void)file, (void)module;
  if (tiff && !tiff->cause[0]) vsnprintf(tiff->cause, sizeof tiff->cause, format, values);
  return 1;
}

static tp_status reject(const char *cause, tp_error *error) {
  return TP_REJECT(error, "cannot be read as a depth image: %s", cause);
}

static int short_tag(const tiff_reader *tiff, uint32_t tag) {
  uint16_t value = 0;
  tiff->GetFieldDefaulted(tiff->file, tag, &value);
  return value;
}

// Sides past the limit give one more than it.
static int side_tag(const tiff_reader *tiff, uint32_t tag) {
  uint32_t value = 0;
  tiff->GetFieldDefaulted(tiff->file, tag, &value);
  return value > TP_MAX_PICTURE_SIDE ? TP_MAX_PICTURE_SIDE + 1 : (int)value;
}

static tp_status find_type(const tiff_reader *tiff, tp_cloud_type *type, tp_error *error) {
  const int format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT);
  const int bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE);
  *type = (tp_cloud_type){format == SAMPLEFORMAT_IEEEFP ? 'F' : 'U', bits / 8};
  if (format == SAMPLEFORMAT_INT) type->kind = 'I';
  if (short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL) != 1)
    return reject("it has several channels; save the depths alone, or x, y and z as .npy", error);
  if (format > SAMPLEFORMAT_IEEEFP ||
      !(bits == 32 || bits == 64 || (bits == 16 && type->kind != 'F')))
    return reject("its values are not integers of 16 bits or more, or floats of 32 or 64", error);
  if (short_tag(tiff, TIFFTAG_ORIENTATION) != ORIENTATION_TOPLEFT)
    return reject("it is tagged as turned or mirrored; save it as the camera saw it", error);
  if (tiff->NumberOfDirectories(tiff->file) != 1)
    return reject("it holds several images; save each in a file of its own", error);
  return TP_OK;
}

// A strip is a tile as wide as the image. Only strips are cut short at its end.
static bool read_tiles(const tiff_reader *tiff, tp_cloud_type type, const int side[2], char *tile,
                       tp_depth_image *depth) {
  const bool tiled = tiff->IsTiled(tiff->file);
  const int across = (depth->width + side[0] - 1) / side[0];
  for (int index = 0; index / across * side[1] < depth->height; index++) {
    const int left = index % across * side[0], top = index / across * side[1];
    const int columns = (int)fmin(side[0], depth->width - left);
    const int rows = (int)fmin(side[1], depth->height - top);
    const tmsize_t size = (tmsize_t)side[0] * (tiled ? side[1] : rows) * type.size;
    if ((tiled ? tiff->ReadEncodedTile : tiff->ReadEncodedStrip)(tiff->file, index, tile, size) !=
        size)
      return false;
    for (size_t row = 0; row < (size_t)rows; row++) {
      float *to = depth->values + (top + row) * depth->width + left;
      const char *from = tile + row * side[0] * type.size;
      for (int column = 0; column < columns; column++, from += type.size)
        to[column] = (float)tp_cloud_binary_value(from, type, false);
    }
  }
  return true;
}

static tp_status decode(tiff_reader *tiff, tp_depth_image *depth, tp_error *error) {
  tp_cloud_type type;
  TP_TRY(find_type(tiff, &type, error));
  TP_TRY(tp_depth_allocate(side_tag(tiff, TIFFTAG_IMAGEWIDTH), side_tag(tiff, TIFFTAG_IMAGELENGTH),
                           depth, error));
  depth->whole = type.kind != 'F';
  int side[2] = {depth->width, (int)fmin(side_tag(tiff, TIFFTAG_ROWSPERSTRIP), depth->height)};
  if (tiff->IsTiled(tiff->file)) {
    side[0] = side_tag(tiff, TIFFTAG_TILEWIDTH);
    side[1] = side_tag(tiff, TIFFTAG_TILELENGTH);
  }
  if (side[0] < 1 || side[1] < 1 || side[0] > TP_MAX_PICTURE_SIDE || side[1] > TP_MAX_PICTURE_SIDE)
    return reject("its tiles are empty or too large", error);
  char *tile = malloc((size_t)side[0] * side[1] * type.size);
  if (!tile) return TP_NO_MEMORY(error);
  const bool whole = read_tiles(tiff, type, side, tile, depth);
  free(tile);
  return whole ? TP_OK : reject(tiff->cause[0] ? tiff->cause : "it is cut off", error);
}

tp_status tp_depth_from_tiff(const char *bytes, size_t size, tp_depth_image *depth,
                             tp_error *error) {
  tiff_reader tiff = {.bytes = bytes, .size = size};
  TP_TRY(tp_load_library(&kTiff, &tiff, error));
  TIFFOpenOptions *options = tiff.OpenOptionsAlloc();
  if (!options) return TP_NO_MEMORY(error);
  tiff.OpenOptionsSetErrorHandlerExtR(options, note, &tiff);
  tiff.OpenOptionsSetWarningHandlerExtR(options, note, NULL);
  // It asks for a way to write, and in this mode never uses it.
  tiff.file = tiff.ClientOpenExt("TIFF", "rm", &tiff, take_bytes, take_bytes, seek, close_nothing,
                                 size_of, NULL, NULL, options);
  tiff.OpenOptionsFree(options);
  if (!tiff.file) return reject(tiff.cause, error);
  const tp_status status = decode(&tiff, depth, error);
  tiff.Close(tiff.file);
  return status;
}
#endif
