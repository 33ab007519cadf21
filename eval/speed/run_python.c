#include "eval/speed/run_python.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

const char *tp_path_in(const char *folder, const char *name, char path[TP_PATH_SIZE]) {
  if (snprintf(path, TP_PATH_SIZE, "%s/%s", folder, name) >= TP_PATH_SIZE) path[0] = '\0';
  return path;
}

static tp_status spawn(const char *python, const char *name, const char *folder, tp_error *error) {
  char script[TP_PATH_SIZE];
  (void)snprintf(script, sizeof script, "%s/bench/%s", tp_data_folder(), name ? name : "");
  char *const arguments[] = {(char *)python, name ? script : (char *)folder,
                             name ? (char *)folder : NULL, NULL};
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) != 0) return TP_NO_MEMORY(error);
  pid_t child = 0;
  // Standard output is for results alone.
  int code = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (code == 0) code = posix_spawnp(&child, python, &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) return tp_file_failure(python, "run", code, error);

  // Ctrl-C then ends only the script, and its files are still removed.
  void (*const handler)(int) = signal(SIGINT, SIG_IGN);
  int outcome = 0;
  const bool ended = waitpid(child, &outcome, 0) == child;
  (void)signal(SIGINT, handler);
  if (ended && WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0) return TP_OK;
  if (!name) return TP_FAIL(error, TP_SYSTEM, "peer_failed", "%s did not finish", python);
  return TP_FAIL(error, TP_SYSTEM, "peer_failed",
                 "%s did not finish under %s; it needs the packages of bench/requirements.txt",
                 script, python);
}

static tp_status run_in(const char *folder, const char *python, const tp_script *script,
                        cJSON **results, tp_error *error) {
  TP_TRY(script->write_input(script->context, folder, error));
  TP_TRY(spawn(python, script->script, folder, error));
  char path[TP_PATH_SIZE];
  char *text = NULL;
  TP_TRY(tp_file_read(tp_path_in(folder, "results.json", path), 1U << 20U, &text, NULL, error));
  *results = cJSON_Parse(text);
  free(text);
  if (*results) return TP_OK;
  return TP_FAIL(error, TP_SYSTEM, "peer_failed", "the peer's results are not JSON");
}

static void remove_folder(const char *folder) {
  DIR *files = opendir(folder);
  if (!files) return;
  for (const struct dirent *file = readdir(files); file; file = readdir(files)) {
    (void)unlinkat(dirfd(files), file->d_name, 0);
  }
  (void)closedir(files);
  (void)rmdir(folder);
}

tp_status tp_run_script(const tp_script *script, cJSON **results, tp_error *error) {
  *results = NULL;
  char prepared[TP_PATH_SIZE];
  tp_path_in(tp_data_folder(), ".deps/peer/bin/python", prepared);
  if (!script->python && !tp_file_exists(prepared)) return TP_OK;
  const char *temporary = getenv("TMPDIR");
  char folder[TP_PATH_SIZE];
  tp_path_in(temporary ? temporary : "/tmp", "thread-XXXXXX", folder);
  if (!mkdtemp(folder)) return tp_file_failure(folder, "create", errno, error);
  const tp_status status =
      run_in(folder, script->python ? script->python : prepared, script, results, error);
  remove_folder(folder);
  return status;
}
