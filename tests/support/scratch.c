#include "tests/support/scratch.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/files.h"
#include "tests/support/expect.h"

enum { KEPT_PATHS = 8 };

static char folder[TP_PATH_SIZE / 2];

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  return remove(path);
}

static void remove_folder(void) {
  nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
  static char paths[KEPT_PATHS][TP_PATH_SIZE];
  static unsigned next;
  if (!folder[0]) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/thread-test-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(folder));
    atexit(remove_folder);
  }
  char *path = paths[next++ % KEPT_PATHS];
  snprintf(path, TP_PATH_SIZE, "%s/%s", folder, name);
  return path;
}

const char *scratch_bytes(const char *name, const void *data, size_t size) {
  const char *path = scratch_path(name);
  remove(path);  // some file systems flush a file that is cut and written again
  FILE *stream = fopen(path, "wb");
  assert_non_null(stream);
  assert_int_equal(fwrite(data, 1, size, stream), size);
  assert_int_equal(fclose(stream), 0);
  return path;
}

const char *scratch_text(const char *name, const char *text) {
  return scratch_bytes(name, text, strlen(text));
}

const char *test_data_path(const char *name) {
  static char path[TP_PATH_SIZE];
  snprintf(path, sizeof path, "%s/tests/data/%s", tp_data_folder(), name);
  return path;
}
