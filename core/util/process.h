// Running another program on the files of a temporary folder.
#ifndef CORE_UTIL_PROCESS_H_
#define CORE_UTIL_PROCESS_H_

#include <sys/types.h>

#include "core/util/files.h"

// Makes a folder under $TMPDIR that only this user can read. The name is empty after a failure.
tp_status tp_scratch_make(char folder[TP_PATH_SIZE], tp_error *error);
// With all that it holds. An empty name does nothing.
void tp_scratch_remove(const char *folder);

// `arguments` end with NULL, and the first is sought on the PATH. What the program prints goes to
// standard error, or nowhere if it is to be `quiet`.
tp_status tp_process_start(const char *const *arguments, bool quiet, pid_t *process,
                           tp_error *error);
// Whether it then exited with 0.
bool tp_process_succeeds(pid_t process);

#endif
