// A long job's progress, on standard error: a bar on a terminal, else a line now and then.
// A job that ends within a second shows nothing.
#ifndef CLI_PROGRESS_H_
#define CLI_PROGRESS_H_

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *label;
  int64_t first, total;
  double started, next_showing;  // s
  bool terminal, shown;
} cli_progress;

// `done` is above 0 for a resumed job.
cli_progress cli_progress_start(const char *label, int64_t done, int64_t total);
// Cheap enough for every step. Call from one thread at a time. `note`, as "loss 0.12", may be NULL.
void cli_progress_update(cli_progress *progress, int64_t done, const char *note);
// The same with no note, as a tp_job_watcher's `report`.
void cli_progress_show(void *progress, int done);
// Wipes the bar. Call at the end, and before printing anything meanwhile.
void cli_progress_clear(cli_progress *progress);

#endif
