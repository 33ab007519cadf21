// Reading whole files, writing files that appear whole or not at all, and finding shipped data.
#ifndef CORE_UTIL_FILES_H_
#define CORE_UTIL_FILES_H_

#include <stdbool.h>
#include <stdio.h>

#include "core/util/status.h"

enum { TP_PATH_SIZE = 4096 };

// Reads a file or a pipe of at most `limit` bytes, and adds a NUL. The caller frees `*data`, which
// is NULL after a failure. `size` may be NULL.
tp_status tp_file_read(const char *path, size_t limit, char **data, size_t *size, tp_error *error);
// Reports a failed system call: as bad input if the path is to blame, else as the system's failure.
tp_status tp_file_failure(const char *path, const char *verb, int code, tp_error *error);
bool tp_file_exists(const char *path);
// True if both exist and are one file, under whatever names.
bool tp_same_file(const char *a, const char *b);
// `relative` as seen from the folder that holds `file`. An absolute path stays as it is.
tp_status tp_path_beside(const char *file, const char *relative, char path[TP_PATH_SIZE],
                         tp_error *error);
// `relative` as seen from the working directory. It need not exist.
tp_status tp_path_absolute(const char *relative, char path[TP_PATH_SIZE], tp_error *error);
// As snprintf, but refuses a path that does not fit.
tp_status tp_path_format(char path[TP_PATH_SIZE], tp_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// In any letter case. `extensions` have their dots, and spaces between them.
bool tp_path_ends_in(const char *path, const char *extensions);
bool tp_is_folder(const char *path);
// Whether it has an entry that matches one of the shell's `patterns`, which have spaces between
// them.
bool tp_folder_holds(const char *folder, const char *patterns);
// Makes a folder and its parents, unless they exist.
tp_status tp_folder_make(const char *path, tp_error *error);

// A file under construction. Whatever has its name stays as it was until the commit succeeds.
typedef struct {
  FILE *stream;
  const char *path;
  char target[TP_PATH_SIZE];          // `path`, with symbolic links followed
  char temporary[TP_PATH_SIZE + 32];  // empty for a device or a pipe, which is written directly
} tp_output;

// After success, end with either a commit or a discard.
tp_status tp_output_open(const char *path, tp_output *output, tp_error *error);
// Notices any earlier failed write to the stream too.
tp_status tp_output_commit(tp_output *output, tp_error *error);
void tp_output_discard(tp_output *output);
// Open, write and commit in one.
tp_status tp_file_write(const char *path, const void *data, size_t size, tp_error *error);
// For a long job to call first. Leaves nothing behind.
tp_status tp_file_check_writable(const char *path, tp_error *error);

// A user's name for an output. While it is open, this thread's commits to `path` replace only a
// file that passes `replaces`, which may be NULL, or that they wrote themselves.
typedef bool tp_file_test(const char *path);
typedef struct tp_claim {
  const char *path;  // borrowed
  tp_file_test *replaces;
  bool owned;  // whatever is there may go
  struct tp_claim *next;
} tp_claim;

// Fails at once if the path cannot be written, or holds what must stay. The claim must not move.
tp_status tp_claim_open(const char *path, tp_file_test *replaces, bool force, tp_claim *claim,
                        tp_error *error);
// Safe on one that is not open.
void tp_claim_close(tp_claim *claim);

// Shipped files of one kind, such as {"robot", "configs/robots", ".yaml"}.
typedef struct {
  const char *noun, *folder, *extension;
} tp_data_kind;

// Holds configs/ and models/: $THREAD_DATA, the one installed with the library, or the source tree.
const char *tp_data_folder(void);
// The user's ~/.cache/threadplan, or its place under $XDG_CACHE_HOME. It need not exist.
tp_status tp_cache_folder(char path[TP_PATH_SIZE], tp_error *error);
// Text with a slash or a dot is a path. Anything else names a shipped file, or failing that a file
// in the working directory.
tp_status tp_data_find(tp_data_kind kind, const char *name_or_path, char path[TP_PATH_SIZE],
                       tp_error *error);

#endif
