// Opening and closing. Datasets are in hdf5_arrays.c, the rest in hdf5_values.c.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/io/hdf5_internal.h"
#include "core/util/files.h"

enum { IMAGE_GROWTH = 1 << 20 };

// HDF5 cannot close a file once a write to it has failed, and then crashes at exit. So a new file
// is built in memory, and these callbacks take that image over without a copy.
static void *grow_image(void *image, size_t size, H5FD_file_image_op_t step, void *file) {
  (void)step, (void)file;
  return realloc(image, size);
}

static herr_t keep_image(void *image, H5FD_file_image_op_t step, void *file) {
  (void)step;
  ((tp_h5 *)file)->image = image;
  return 0;
}

static void *share_file(void *file) {
  return file;
}

static herr_t leave_file(void *file) {
  (void)file;
  return 0;
}

void tp_h5_create(tp_h5 *file, const char *path, const char *format, tp_error *error) {
  *file = (tp_h5){.path = path, .error = error, .writing = true};
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  H5FD_file_image_callbacks_t callbacks = {.image_realloc = grow_image,
                                           .image_free = keep_image,
                                           .udata_copy = share_file,
                                           .udata_free = leave_file,
                                           .udata = file};
  const hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_obj_track_times(creation, false);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);  // whose structure has checksums
  H5Pset_fapl_core(access, IMAGE_GROWTH, false);
  H5Pset_file_image_callbacks(access, &callbacks);
  char name[TP_PATH_SIZE];  // of no real file, which the library would load first
  snprintf(name, sizeof name, "%s/in-memory", path);
  file->id = tp_h5_check(file, "the file", H5Fcreate(name, H5F_ACC_TRUNC, creation, access));
  tp_h5_release(creation);
  tp_h5_release(access);
  tp_h5_write_format(file, format);
  tp_h5_write_integer(file, "version", TP_H5_VERSION);
}

bool tp_h5_recognise(const char *path) {
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && H5Fis_hdf5(path) > 0;
}

static void check_format(tp_h5 *file, const char *format) {
  tp_h5_read_format(file);
  if (format && file->format[0] && strcmp(format, file->format) != 0) {
    tp_h5_reject(file, "its format is '%s'; expected '%s'", file->format, format);
  }
  const int64_t version = tp_h5_read_integer(file, "version", TP_H5_VERSION);
  if (version != TP_H5_VERSION) {
    tp_h5_reject(file, "its version is %lld, and this program reads version %d%s",
                 (long long)version, TP_H5_VERSION,
                 version > TP_H5_VERSION ? "; use a newer release" : "");
  }
}

void tp_h5_open(tp_h5 *file, const char *path, const char *format, tp_error *error) {
  *file = (tp_h5){.path = path, .error = error};
  if (access(path, R_OK) != 0) {
    file->status = tp_file_failure(path, "read", errno, error);
  } else if (!tp_h5_recognise(path)) {
    tp_h5_reject(file, "not an HDF5 file");
  } else {
    file->id = tp_h5_check(file, "the file", H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    check_format(file, format);
  }
}

tp_status tp_h5_close(tp_h5 *file) {
  if (file->id <= 0) return file->status;
  size_t size = 0;
  if (file->writing) {
    tp_h5_check(file, "the file", H5Fflush(file->id, H5F_SCOPE_LOCAL));
    size = (size_t)tp_h5_check(file, "the file", H5Fget_file_image(file->id, NULL, 0));
  }
  tp_h5_check(file, "the file", H5Fclose(file->id));
  if (file->writing && file->status == TP_OK) {
    file->status = tp_file_write(file->path, file->image, size, file->error);
  }
  free(file->image);
  file->image = NULL;
  file->id = 0;
  return file->status;
}
