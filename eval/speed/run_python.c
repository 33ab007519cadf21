#include "eval/speed/run_python.h"

#include <signal.h>
#include <stdlib.h>

#include "core/util/process.h"

const char *tp_path_in(const char *folder, const char *name, char path[TP_PATH_SIZE]) {
  if (snprintf(path, TP_PATH_SIZE, "%s/%s", folder, name) >= TP_PATH_SIZE) path[0] = '\0';
  return path;
}

static tp_status spawn(const char *python, const char *name, const char *folder, tp_error *error) {
  char script[TP_PATH_SIZE];
  (void)snprintf(script, sizeof script, "%s/bench/%s", tp_data_folder(), name ? name : "");
  const char *const arguments[] = {python, name ? script : folder, name ? folder : NULL, NULL};
  pid_t child = 0;
  TP_TRY(tp_process_start(arguments, false, &child, error));

  // Ctrl-C then ends only the script, and its files are still removed.
  void (*const handler)(int) = signal(SIGINT, SIG_IGN);
  const bool succeeded = tp_process_succeeds(child);
  (void)signal(SIGINT, handler);
  if (succeeded) return TP_OK;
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

tp_status tp_run_script(const tp_script *script, cJSON **results, tp_error *error) {
  *results = NULL;
  char prepared[TP_PATH_SIZE];
  tp_path_in(tp_data_folder(), ".deps/peer/bin/python", prepared);
  if (!script->python && !tp_file_exists(prepared)) return TP_OK;
  char folder[TP_PATH_SIZE];
  TP_TRY(tp_scratch_make(folder, error));
  const tp_status status =
      run_in(folder, script->python ? script->python : prepared, script, results, error);
  tp_scratch_remove(folder);
  return status;
}
