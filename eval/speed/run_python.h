// Runs one of the Python scripts in bench/, which time other libraries.
#ifndef EVAL_SPEED_RUN_PYTHON_H_
#define EVAL_SPEED_RUN_PYTHON_H_

#include <cJSON.h>

#include "core/util/files.h"

// The script is given a temporary folder, where it finds its input and leaves results.json.
typedef struct {
  const char *python;  // NULL takes that of bench/setup.sh
  const char *script;  // as "peer.py"; with NULL, `python` is a peer's own program
  tp_status (*write_input)(const void *context, const char *folder, tp_error *error);
  const void *context;
} tp_script;

// The caller deletes `*results`. With no Python they stay NULL.
tp_status tp_run_script(const tp_script *script, cJSON **results, tp_error *error);
#define TP_NO_PEER \
  "There is no peer to compare with: run bench/setup.sh, or name a Python with --python."

// Returns `path`.
const char *tp_path_in(const char *folder, const char *name, char path[TP_PATH_SIZE]);

#endif
