// Datasets, and arrays of numbers in them.
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/io/hdf5_internal.h"
#include "core/util/files.h"

enum { SHAPE_TEXT_SIZE = 128 };

// A dataset may declare any size and store nothing. Past FREE_BYTES its size must be one that the
// file could hold under gzip, which packs 1,032 to 1 at best.
#define FREE_BYTES 64e6
#define BEST_PACKING 1032.0

static void check_filters(tp_h5 *file, const char *name, hid_t dataset) {
  const hid_t creation = H5Dget_create_plist(dataset);
  for (int i = 0; i < H5Pget_nfilters(creation); i++) {
    char filter[TP_NAME_SIZE] = "";
    const H5Z_filter_t id =
        H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof filter, filter, NULL);
    if (H5Zfilter_avail(id) > 0) continue;
    tp_h5_reject(file, "%s is compressed with '%s', which HDF5 lacks; use gzip", name, filter);
  }
  tp_h5_release(creation);
}

static void check_declared_size(tp_h5 *file, const char *name, hid_t dataset) {
  const hid_t space = H5Dget_space(dataset);
  const hid_t type = H5Dget_type(dataset);
  hsize_t sizes[H5S_MAX_RANK];
  hsize_t stored = 0;
  double bytes = (double)H5Tget_size(type);
  const int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
  for (int i = 0; i < rank; i++) bytes *= (double)sizes[i];
  H5Fget_filesize(file->id, &stored);
  if (bytes > FREE_BYTES && bytes > BEST_PACKING * (double)stored) {
    tp_h5_reject(file, "%s declares %.3g bytes, far more than the file holds", name, bytes);
  }
  tp_h5_release(type);
  tp_h5_release(space);
}

hid_t tp_h5_open_dataset(tp_h5 *file, const char *name) {
  if (!tp_h5_has(file, name)) {
    tp_h5_reject(file, "has no dataset '%s'", name);
    return H5I_INVALID_HID;
  }
  const hid_t dataset = tp_h5_check(file, name, H5Dopen2(file->id, name, H5P_DEFAULT));
  if (dataset < 0) return dataset;
  check_filters(file, name, dataset);
  check_declared_size(file, name, dataset);
  if (file->status == TP_OK) return dataset;
  tp_h5_release(dataset);
  return H5I_INVALID_HID;
}

static hid_t space_of(tp_h5_shape shape) {
  hsize_t sizes[TP_H5_MAX_RANK] = {0};
  for (int i = 0; i < shape.rank; i++) sizes[i] = (hsize_t)shape.sizes[i];
  return H5Screate_simple(shape.rank, sizes, NULL);
}

size_t tp_h5_count(tp_h5_shape shape) {
  size_t count = 1;
  for (int i = 0; i < shape.rank; i++) count *= (size_t)shape.sizes[i];
  return count;
}

// The library would make them itself, but then stamps each with the time.
static void make_groups(tp_h5 *file, const char *name) {
  const hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
  H5Pset_obj_track_times(creation, false);
  for (const char *end = strchr(name, '/'); end; end = strchr(end + 1, '/')) {
    char group[TP_PATH_SIZE];
    snprintf(group, sizeof group, "%.*s", (int)(end - name), name);
    if (H5Lexists(file->id, group, H5P_DEFAULT) > 0) continue;
    tp_h5_release(
        tp_h5_check(file, name, H5Gcreate2(file->id, group, H5P_DEFAULT, creation, H5P_DEFAULT)));
  }
  tp_h5_release(creation);
}

void tp_h5_write_dataset(tp_h5 *file, const char *name, tp_h5_shape shape, hid_t type,
                         const void *values) {
  if (file->status != TP_OK) return;
  const hid_t space = space_of(shape);
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  make_groups(file, name);
  H5Pset_obj_track_times(creation, false);  // so that equal results are equal files
  const hid_t dataset = tp_h5_check(
      file, name, H5Dcreate2(file->id, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
  if (tp_h5_count(shape) > 0) {
    tp_h5_check(file, name, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  }
  tp_h5_release(dataset);
  tp_h5_release(creation);
  tp_h5_release(space);
}

// Writes "[2, any, 3]".
static const char *shape_text(int rank, const long long *sizes, char text[SHAPE_TEXT_SIZE]) {
  snprintf(text, SHAPE_TEXT_SIZE, "[");
  for (int i = 0; i <= rank; i++) {
    const size_t used = strlen(text);
    const char *comma = i ? ", " : "";
    if (i == rank) {
      snprintf(text + used, SHAPE_TEXT_SIZE - used, "]");
    } else if (sizes[i] == TP_H5_ANY) {
      snprintf(text + used, SHAPE_TEXT_SIZE - used, "%sN", comma);
    } else {
      snprintf(text + used, SHAPE_TEXT_SIZE - used, "%s%lld", comma, sizes[i]);
    }
  }
  return text;
}

static tp_h5_shape match_shape(tp_h5 *file, const char *name, hid_t space, tp_h5_shape wanted) {
  hsize_t stored[H5S_MAX_RANK] = {0};
  long long sizes[H5S_MAX_RANK] = {0};
  long long wanted_sizes[TP_H5_MAX_RANK] = {0};
  const int rank = H5Sget_simple_extent_dims(space, stored, NULL);
  bool fits = rank == wanted.rank && H5Sget_simple_extent_type(space) != H5S_NULL;
  for (int i = 0; i < rank; i++) sizes[i] = (long long)stored[i];
  for (int i = 0; i < wanted.rank; i++) {
    wanted_sizes[i] = wanted.sizes[i];
    if (wanted.sizes[i] == TP_H5_ANY && sizes[i] > 0 && sizes[i] <= INT_MAX) {
      wanted.sizes[i] = (int)sizes[i];
    }
    fits = fits && sizes[i] == wanted.sizes[i];
  }
  if (fits) return wanted;
  char texts[2][SHAPE_TEXT_SIZE];
  tp_h5_reject(file, "%s has shape %s; expected %s", name, shape_text(rank, sizes, texts[0]),
               shape_text(wanted.rank, wanted_sizes, texts[1]));
  return (tp_h5_shape){0};
}

tp_h5_shape tp_h5_shape_of(tp_h5 *file, const char *name, tp_h5_shape wanted) {
  const hid_t dataset = tp_h5_open_dataset(file, name);
  if (dataset < 0) return (tp_h5_shape){0};
  const hid_t space = H5Dget_space(dataset);
  const hid_t type = H5Dget_type(dataset);
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_FLOAT && kind != H5T_INTEGER)
    tp_h5_reject(file, "%s does not hold numbers", name);
  const tp_h5_shape shape = match_shape(file, name, space, wanted);
  tp_h5_release(type);
  tp_h5_release(space);
  tp_h5_release(dataset);
  return file->status == TP_OK ? shape : (tp_h5_shape){0};
}

// `shape` is the dataset's own.
static void read_numbers(tp_h5 *file, const char *name, tp_h5_shape shape, hid_t type,
                         void *values) {
  if (file->status != TP_OK || tp_h5_count(shape) == 0) return;
  const hid_t dataset = H5Dopen2(file->id, name, H5P_DEFAULT);
  tp_h5_check(file, name, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  tp_h5_release(dataset);
}

static void reject_value(tp_h5 *file, const char *name, tp_h5_shape shape, size_t index) {
  long long place[TP_H5_MAX_RANK] = {0};
  for (int i = shape.rank - 1; i >= 0; i--) {
    place[i] = (long long)(index % (size_t)shape.sizes[i]);
    index /= (size_t)shape.sizes[i];
  }
  char text[SHAPE_TEXT_SIZE];
  tp_h5_reject(file, "%s%s is not a finite number", name, shape_text(shape.rank, place, text));
}

void tp_h5_write_floats(tp_h5 *file, const char *name, tp_h5_shape shape, const void *values) {
  tp_h5_write_dataset(file, name, shape, H5T_NATIVE_FLOAT, values);
}

void tp_h5_read_floats(tp_h5 *file, const char *name, tp_h5_shape shape, void *values) {
  shape = tp_h5_shape_of(file, name, shape);
  read_numbers(file, name, shape, H5T_NATIVE_FLOAT, values);
  const size_t count = file->status == TP_OK ? tp_h5_count(shape) : 0;
  size_t index = 0;
  while (index < count && isfinite(((const float *)values)[index])) index++;
  if (index < count) reject_value(file, name, shape, index);
}

static void *keep_if_ok(const tp_h5 *file, void *values) {
  if (file->status == TP_OK) return values;
  free(values);
  return NULL;
}

void *tp_h5_load_floats(tp_h5 *file, const char *name, tp_h5_shape shape) {
  shape = tp_h5_shape_of(file, name, shape);
  float *values = tp_h5_allocate(file, tp_h5_count(shape), sizeof *values);
  if (values) tp_h5_read_floats(file, name, shape, values);
  return keep_if_ok(file, values);
}

void tp_h5_write_doubles(tp_h5 *file, const char *name, tp_h5_shape shape, const double *values) {
  tp_h5_write_dataset(file, name, shape, H5T_NATIVE_DOUBLE, values);
}

static void *load_numbers(tp_h5 *file, const char *name, tp_h5_shape shape, hid_t type) {
  shape = tp_h5_shape_of(file, name, shape);
  void *values = tp_h5_allocate(file, tp_h5_count(shape), H5Tget_size(type));
  read_numbers(file, name, shape, type, values);
  return keep_if_ok(file, values);
}

void *tp_h5_load_padded(tp_h5 *file, const char *name, tp_h5_shape shape) {
  return load_numbers(file, name, shape, H5T_NATIVE_FLOAT);
}

double *tp_h5_load_doubles(tp_h5 *file, const char *name, tp_h5_shape shape) {
  return load_numbers(file, name, shape, H5T_NATIVE_DOUBLE);
}

void tp_h5_write_bytes(tp_h5 *file, const char *name, int size, const void *bytes) {
  tp_h5_write_dataset(file, name, TP_H5_SHAPE(size), H5T_NATIVE_UCHAR, bytes);
}

void tp_h5_read_bytes(tp_h5 *file, const char *name, int size, void *bytes) {
  read_numbers(file, name, tp_h5_shape_of(file, name, TP_H5_SHAPE(size)), H5T_NATIVE_UCHAR, bytes);
}
