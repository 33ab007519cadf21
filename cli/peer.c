#include "cli/peer.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/files.h"
#include "core/hdf5.h"
#include "infer/tokens.h"
#include "kernels/tensor_ops.h"
#include "train/examples.h"

extern char **environ;

enum { JOB, COMPACT, FULL, RESULTS, FILE_COUNT, CHECKED_STEPS = 4, NAME_SIZE = 32 };

typedef struct {
  char folder[TP_PATH_SIZE];
  char paths[FILE_COUNT][TP_PATH_SIZE + NAME_SIZE];
} workspace;

static tp_status open_workspace(workspace *work, tp_error *error) {
  static const char *const names[FILE_COUNT] = {"job.h5", "compact.h5", "full.h5", "results.json"};
  const char *temporary = getenv("TMPDIR");
  (void)snprintf(work->folder, sizeof work->folder, "%s/thread-XXXXXX",
                 temporary ? temporary : "/tmp");
  if (!mkdtemp(work->folder)) return tp_file_failure(work->folder, "create", errno, error);
  for (int i = 0; i < FILE_COUNT; i++) {
    (void)snprintf(work->paths[i], sizeof work->paths[i], "%s/%s", work->folder, names[i]);
  }
  return TP_OK;
}

static void write_in(tp_h5 *file, const char *group, const char *name, tp_h5_shape shape,
                     const void *values) {
  char path[2 * NAME_SIZE];
  (void)snprintf(path, sizeof path, "%s/%s", group, name);
  tp_h5_write_floats(file, path, shape, values);
}

// A few guided steps on the first scene, which the peer must reproduce before it is timed.
static void write_check(tp_h5 *file, const tp_speed_scenes *scenes, const char *group,
                        const tp_model *model, tp_recipe recipe) {
  float keep_off[TP_BACKBONE_POINTS];  // wide enough to reach any hole's rim
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) keep_off[k] = scenes->keep_off[k] + 0.1F;
  recipe.steps = CHECKED_STEPS;
  recipe.keep_off = keep_off;
  recipe.samples = tp_h5_allocate(file, (size_t)recipe.candidates * TP_PATH_FRAMES,
                                  TP_BACKBONE_POINTS * sizeof(tp_vec3));
  if (!recipe.samples) return;
  file->status = tp_run_recipe(scenes, model, &recipe, file->error);
  tp_vec3 tokens[TP_MAX_KEYS];
  tp_choose_tokens(&model->config.network, &scenes->scans[0], scenes->demos.goals[0], 0, tokens);
  write_in(file, group, "tokens", TP_H5_SHAPE(model->config.network.scene_tokens, 3), tokens);
  write_in(file, group, "start", TP_H5_SHAPE(TP_BACKBONE_POINTS, 3), recipe.start);
  write_in(file, group, "keep_off", TP_H5_SHAPE(TP_BACKBONE_POINTS), keep_off);
  write_in(file, group, "samples",
           TP_H5_SHAPE(recipe.candidates, TP_PATH_FRAMES, TP_BACKBONE_POINTS, 3), recipe.samples);
  free(recipe.samples);
}

static tp_status write_job(const cli_peer *peer, const char *path, tp_error *error) {
  const tp_speed_scenes *scenes = peer->scenes;
  const tp_demos *demos = &scenes->demos;
  tp_loss_settings losses;
  tp_loss_settings_of(peer->full, &losses);
  tp_h5 file;
  tp_h5_create(&file, path, "thread.peer", error);
  tp_h5_write_integer(&file, "threads", scenes->backend->threads);
  tp_h5_write_integer(&file, "compile", !peer->eager);
  tp_h5_write_integer(&file, "checked_steps", CHECKED_STEPS);
  tp_h5_write_number(&file, "spacing", losses.spacing);
  tp_h5_write_floats(&file, "straight", TP_H5_SHAPE(TP_STENCILS, 3), losses.straight);
  tp_h5_write_floats(&file, "keep_off", TP_H5_SHAPE(TP_BACKBONE_POINTS), scenes->keep_off);
  tp_h5_write_floats(&file, "goal", TP_H5_SHAPE(demos->count, 3), demos->goals);
  tp_h5_write_floats(&file, "backbone",
                     TP_H5_SHAPE(demos->count, TP_PATH_FRAMES, TP_BACKBONE_POINTS, 3),
                     demos->backbones);
  for (int i = 0; i < demos->count; i++) {
    char number[NAME_SIZE];
    (void)snprintf(number, sizeof number, "%d", i);
    write_in(&file, "scans", number, TP_H5_SHAPE(scenes->scans[i].count, 3),
             scenes->scans[i].points);
  }
  write_check(&file, scenes, "compact", peer->compact,
              (tp_recipe){.candidates = peer->candidates, .start = demos->backbones});
  write_check(&file, scenes, "full", peer->full,
              (tp_recipe){.candidates = 1, .start = tp_hold_at_goal(peer->full, scenes, 0)});
  return tp_h5_close(&file);
}

static tp_status run_script(const char *python, const char *folder, tp_error *error) {
  char script[TP_PATH_SIZE];
  (void)snprintf(script, sizeof script, "%s/bench/peer.py", tp_data_folder());
  char *const arguments[] = {(char *)python, script, (char *)folder, NULL};
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) != 0) return TP_NO_MEMORY(error);
  pid_t child = 0;
  // Standard output is for results alone.
  int code = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (code == 0) code = posix_spawnp(&child, python, &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) return tp_file_failure(python, "run", code, error);

  // Ctrl-C then ends only the peer, and its files are still removed.
  void (*const handler)(int) = signal(SIGINT, SIG_IGN);
  int outcome = 0;
  const bool ended = waitpid(child, &outcome, 0) == child;
  (void)signal(SIGINT, handler);
  if (ended && WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0) return TP_OK;
  return TP_FAIL(error, TP_SYSTEM, "peer_failed",
                 "%s did not finish under %s; it needs the packages of bench/requirements.txt",
                 script, python);
}

static tp_status run_in(const workspace *work, const cli_peer *peer, cJSON **results,
                        tp_error *error) {
  TP_TRY(write_job(peer, work->paths[JOB], error));
  TP_TRY(tp_model_save(work->paths[COMPACT], peer->compact, error));
  TP_TRY(tp_model_save(work->paths[FULL], peer->full, error));
  TP_TRY(run_script(peer->python, work->folder, error));
  char *text = NULL;
  TP_TRY(tp_file_read(work->paths[RESULTS], 1U << 20U, &text, NULL, error));
  *results = cJSON_Parse(text);
  free(text);
  if (*results) return TP_OK;
  return TP_FAIL(error, TP_SYSTEM, "peer_failed", "the peer's results are not JSON");
}

tp_status cli_peer_run(const cli_peer *peer, cJSON **results, tp_error *error) {
  workspace work;
  TP_TRY(open_workspace(&work, error));
  const tp_status status = run_in(&work, peer, results, error);
  for (int i = 0; i < FILE_COUNT; i++) (void)remove(work.paths[i]);
  (void)remove(work.folder);
  return status;
}
