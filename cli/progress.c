#include "cli/progress.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/report.h"

enum { BAR_WIDTH = 20, LINE_SIZE = 256 };

// s
static const double first_delay = 1;
static const double bar_period = 0.2;
static const double line_period = 15;

cli_progress cli_progress_start(const char *label, int64_t done, int64_t total) {
  const double now = omp_get_wtime();
  return (cli_progress){.label = label,
                        .first = done,
                        .total = total,
                        .started = now,
                        .next_showing = cli_is_silent() ? INFINITY : now + first_delay,
                        .terminal = isatty(STDERR_FILENO)};
}

// A line that wraps cannot be redrawn.
static int terminal_width(void) {
  struct winsize size = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : 80;
}

void cli_progress_update(cli_progress *progress, int64_t done, const char *note) {
  const double now = omp_get_wtime();
  if (now < progress->next_showing || done <= progress->first || done > progress->total) return;
  progress->next_showing = now + (progress->terminal ? bar_period : line_period);
  const double pace = (now - progress->started) / (double)(done - progress->first);
  const long long left = (long long)(pace * (double)(progress->total - done) + 0.5);
  char state[LINE_SIZE];
  snprintf(state, sizeof state, "%lld/%lld, %lld:%02lld:%02lld left%s%s", (long long)done,
           (long long)progress->total, left / 3600, left / 60 % 60, left % 60, note ? ", " : "",
           note ? note : "");
  if (!progress->terminal) {
    fprintf(stderr, "%s: %s\n", progress->label, state);
    return;
  }
  char bar[BAR_WIDTH + 1] = "";
  for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < BAR_WIDTH * done / progress->total ? '#' : '.';
  char line[2 * LINE_SIZE];
  snprintf(line, sizeof line, "%s [%s] %s", progress->label, bar, state);
  fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, line);
  progress->shown = true;
}

void cli_progress_show(void *progress, int done) {
  cli_progress_update(progress, done, NULL);
}

void cli_progress_clear(cli_progress *progress) {
  if (progress->shown) fputs("\r\033[K", stderr);
  progress->shown = false;
}
