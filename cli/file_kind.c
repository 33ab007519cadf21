#include "cli/file_kind.h"

#include <string.h>

#include "core/io/hdf5.h"
#include "core/io/yaml.h"
#include "core/util/files.h"
#include "core/util/text.h"

// A file made elsewhere may state no format.
static tp_status kind_of_hdf5(const char *path, cli_file_kind *kind, tp_error *error) {
  static const cli_file_kind kinds[] = {CLI_FILE_PLAN,     CLI_FILE_EPISODE,     CLI_FILE_DEMOS,
                                        CLI_FILE_MODEL,    CLI_FILE_CALIBRATION, CLI_FILE_ROUTER,
                                        CLI_FILE_ROLLOUTS, CLI_FILE_ROUTER};
  tp_h5 file;
  tp_h5_open(&file, path, NULL, error);
  *kind = tp_h5_has(&file, "cloud") && !tp_h5_has(&file, "start") ? CLI_FILE_DEMOS : CLI_FILE_PLAN;
  TP_TRY(tp_h5_close(&file));
  if (!file.format[0]) return TP_OK;
  const int at = tp_word_index(
      "thread.plan thread.episode thread.demos thread.model thread.calibration thread.router "
      "thread.rollouts thread.segmenter",
      file.format);
  if (at < 0) {
    return TP_REJECT(error, "%s: its format, '%s', is not one of this program's", path,
                     file.format);
  }
  *kind = kinds[at];
  return TP_OK;
}

static tp_status kind_of_yaml(const char *path, cli_file_kind *kind, tp_error *error) {
  tp_yaml yaml;
  const tp_yaml_node root = tp_yaml_open(&yaml, path, error);
  const bool is_robot = tp_yaml_present(tp_yaml_get(root, "rigid_model")) ||
                        tp_yaml_present(tp_yaml_get(root, "segments")) ||
                        tp_yaml_present(tp_yaml_get(root, "extends"));
  *kind = is_robot ? CLI_FILE_ROBOT : CLI_FILE_SCENE;
  if (tp_yaml_present(tp_yaml_get(root, "network"))) *kind = CLI_FILE_CONFIG;
  if (tp_yaml_present(tp_yaml_get(root, "calibration"))) *kind = CLI_FILE_RIG;
  if (tp_yaml_present(tp_yaml_get(root, "views"))) *kind = CLI_FILE_CLOUD;
  return tp_yaml_close(&yaml);
}

tp_status cli_file_kind_of(const char *path, cli_file_kind *kind, tp_error *error) {
  if (tp_h5_recognise(path) || tp_path_ends_in(path, ".h5 .hdf5")) {
    return kind_of_hdf5(path, kind, error);
  }
  if (tp_path_ends_in(path, ".yaml .yml .json")) {
    return kind_of_yaml(path, kind, error);
  }
  *kind = strpbrk(path, "/.") || tp_file_exists(path) ? CLI_FILE_CLOUD : CLI_FILE_ROBOT;
  return TP_OK;
}
