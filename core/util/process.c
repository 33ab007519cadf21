#include "core/util/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

tp_status tp_scratch_make(char folder[TP_PATH_SIZE], tp_error *error) {
  const char *chosen = getenv("TMPDIR");
  tp_status status =
      tp_path_format(folder, error, "%s/thread-XXXXXX", chosen && *chosen ? chosen : "/tmp");
  if (status == TP_OK && !mkdtemp(folder)) status = tp_file_failure(folder, "create", errno, error);
  if (status != TP_OK) folder[0] = '\0';
  return status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  (void)remove(path);
  return 0;
}

void tp_scratch_remove(const char *folder) {
  enum { OPEN_FOLDERS = 4 };
  if (folder[0]) (void)nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

tp_status tp_process_start(const char *const *arguments, bool quiet, pid_t *process,
                           tp_error *error) {
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) != 0) return TP_NO_MEMORY(error);
  int code =
      quiet ? posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0)
            : 0;
  // Standard output is for results alone.
  if (code == 0) code = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (code == 0)
    code = posix_spawnp(process, arguments[0], &actions, NULL, (char *const *)arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  return code == 0 ? TP_OK : tp_file_failure(arguments[0], "run", code, error);
}

bool tp_process_succeeds(pid_t process) {
  int outcome = 0;
  pid_t ended = 0;
  do {
    ended = waitpid(process, &outcome, 0);
  } while (ended < 0 && errno == EINTR);
  return ended == process && WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0;
}
