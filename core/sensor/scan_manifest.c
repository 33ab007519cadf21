#include "core/sensor/scan_manifest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/io/yaml.h"
#include "core/math/rotation.h"
#include "core/util/text.h"

tp_status tp_source_set_unit(tp_source *source, const char *text, tp_error *error) {
  static const double units[] = {1, 0.01, 0.001, 0.0254, 0.3048};
  const int index = tp_word_index("m cm mm in ft", text);
  double value = index >= 0 ? units[index] : 0;
  if (index < 0 && !(tp_parse_number(text, &value) && value >= 1e-9 && value <= 1e3))
    return TP_REJECT(error, "'%.32s' is not m, cm, mm, in, ft or a number of metres", text);
  source->unit = value;
  return TP_OK;
}

tp_status tp_unit_parse(const char *text, float *unit, tp_error *error) {
  tp_source source = {0};
  TP_TRY(tp_source_set_unit(&source, text, error));
  *unit = (float)source.unit;
  return TP_OK;
}

tp_status tp_source_set_columns(tp_source *source, const char *columns, tp_error *error) {
  if (*columns && snprintf(source->columns, TP_COLUMNS_SIZE, "%s", columns) < TP_COLUMNS_SIZE)
    return TP_OK;
  return TP_REJECT(error, "columns are three names or numbers, of under %d letters in all",
                   TP_COLUMNS_SIZE);
}

static double quaternion_length(const double pose[7]) {
  return hypot(hypot(pose[3], pose[4]), hypot(pose[5], pose[6]));
}

tp_status tp_source_place(tp_source *source, const double pose[7], tp_error *error) {
  const tp_vec3 origin = {(float)pose[0], (float)pose[1], (float)pose[2]};
  const double length = quaternion_length(pose);
  if (!isfinite(origin.x + origin.y + origin.z))
    return TP_REJECT(error, "a pose's position must be finite");
  if (!(fabs(length - 1) <= 0.01))
    return TP_REJECT(
        error, "a pose is x, y, z, qx, qy, qz, qw, and this one's quaternion has a length of %g",
        length);
  float w_first[4];
  for (int i = 0; i < 4; i++) w_first[(i + 1) % 4] = (float)(pose[3 + i] / length);
  source->posed = true;
  source->pose = tp_frame_of_quaternion(origin, w_first);
  memcpy(source->given_pose, pose, sizeof source->given_pose);
  return TP_OK;
}

tp_status tp_pose_parse(const float *values, tp_frame *pose, tp_error *error) {
  tp_source source = {0};
  double wide[7];
  for (int i = 0; i < 7; i++) wide[i] = values[i];
  TP_TRY(tp_source_place(&source, wide, error));
  *pose = source.pose;
  return TP_OK;
}

static void cross(const double a[3], const double b[3], double product[3]) {
  for (int i = 0; i < 3; i++)
    product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

// The inverse of a unit quaternion (v, w) turns t into t - 2 w (v x t) + 2 v x (v x t).
void tp_source_base(const tp_source *source, double base[3]) {
  const double *t = source->given_pose, *v = t + 3, w = t[6], length = quaternion_length(t);
  double once[3], twice[3];
  cross(v, t, once);
  cross(v, once, twice);
  for (int i = 0; i < 3; i++)
    base[i] = length > 0 ? -t[i] - 2 * (twice[i] - w * once[i]) / (length * length) : 0;
}

unsigned tp_source_keys(const tp_source *source) {
  return (source->camera_info[0] ? TP_KEY_CAMERA_INFO : 0U) |
         (source->rectified != TP_MAYBE_RECTIFIED ? TP_KEY_RECTIFIED : 0U) |
         (source->unit > 0 ? TP_KEY_UNITS : 0U) | (source->columns[0] ? TP_KEY_COLUMNS : 0U) |
         (source->from_sensor ? TP_KEY_FROM_SENSOR : 0U) |
         (source->opengl_frame ? TP_KEY_OPENGL_FRAME : 0U);
}

tp_status tp_reject_keys(unsigned keys, const char *what, tp_error *error) {
  static const char *const names[][3] = {{"--camera-info", "camera_info", "images"},
                                         {"--rectified", "rectified", "images"},
                                         {"--units", "units", "clouds, meshes and depth images"},
                                         {"--columns", "columns", "tables of points"},
                                         {"--from-sensor", "from_sensor", "scans"},
                                         {"--opengl-frame", "opengl_frame", "clouds and meshes"}};
  if (keys == 0) return TP_OK;
  const char *const *name = names[__builtin_ctz(keys)];
  return TP_FAIL(error, TP_BAD_INPUT, "bad_usage",
                 "%s (`%s` in a views file) is for %s, and cannot apply to %s", name[0], name[1],
                 name[2], what);
}

bool tp_is_views_file(const char *path) {
  return tp_path_ends_in(path, ".yaml .yml .json") || tp_is_folder(path);
}

tp_status tp_sources_add(tp_sources *sources, const tp_source *source, tp_error *error) {
  if (sources->count == TP_MAX_SOURCES)
    return TP_REJECT(error, "a scene has at most %d views", TP_MAX_SOURCES);
  tp_source *grown = realloc(sources->all, (sources->count + 1) * sizeof *grown);
  if (!grown) return TP_NO_MEMORY(error);
  sources->all = grown;
  grown[sources->count++] = *source;
  return TP_OK;
}

static void read_path(tp_yaml_node node, const char *file, char *path) {
  if (tp_yaml_present(node)) tp_yaml_path(node, file, path);
}

// What a view may also take from the top of the file.
#define SHARED_KEYS "camera_info rectified units columns from_sensor opengl_frame"

static void read_columns(tp_yaml_node node, tp_source *source) {
  if (!tp_yaml_present(node) || !tp_yaml_count(node, 3, 3)) return;
  char joined[TP_COLUMNS_SIZE + 1];
  tp_error error;
  snprintf(joined, sizeof joined, "%s,%s,%s", tp_yaml_text(tp_yaml_item(node, 0)),
           tp_yaml_text(tp_yaml_item(node, 1)), tp_yaml_text(tp_yaml_item(node, 2)));
  if (tp_source_set_columns(source, joined, &error) != TP_OK)
    tp_yaml_reject(node, "%s", error.message);
}

// Returns the TP_KEY_ values that the node gives.
static unsigned read_shared(tp_yaml_node node, const char *file, tp_source *source) {
  const tp_yaml_node units = tp_yaml_get(node, "units"), rectified = tp_yaml_get(node, "rectified");
  tp_error error;
  read_path(tp_yaml_get(node, "camera_info"), file, source->camera_info);
  if (tp_yaml_present(rectified) &&
      tp_rectification_parse(tp_yaml_text(rectified), &source->rectified, &error) != TP_OK)
    tp_yaml_reject(rectified, "%s", error.message);
  if (tp_yaml_present(units) && tp_source_set_unit(source, tp_yaml_text(units), &error) != TP_OK)
    tp_yaml_reject(units, "%s", error.message);
  read_columns(tp_yaml_get(node, "columns"), source);
  source->from_sensor = tp_yaml_bool_or(tp_yaml_get(node, "from_sensor"), source->from_sensor);
  source->opengl_frame = tp_yaml_bool_or(tp_yaml_get(node, "opengl_frame"), source->opengl_frame);
  unsigned given = 0;
  for (int i = 0; 1U << i <= TP_KEY_OPENGL_FRAME; i++) {
    char key[TP_HINT_SIZE];
    if (tp_yaml_present(tp_yaml_get(node, tp_word_at(SHARED_KEYS, i, key)))) given |= 1U << i;
  }
  return given;
}

static void read_view(tp_yaml_node node, const char *file, const tp_arm *arm, tp_source *source) {
  tp_yaml_keys(node, "file image pose joints soft near_limit " SHARED_KEYS);
  source->shared &= ~read_shared(node, file, source);
  read_path(tp_yaml_get(node, "file"), file, source->path);
  read_path(tp_yaml_get(node, "image"), file, source->image);
  if (!source->path[0] && !source->image[0]) tp_yaml_reject(node, "needs a `file` or an `image`");
  const tp_yaml_node pose = tp_yaml_get(node, "pose"), soft = tp_yaml_get(node, "soft");
  if (tp_yaml_present(pose) || source->image[0]) {
    double values[7];
    tp_error error;
    tp_yaml_doubles(pose, 7, values);
    if (tp_source_place(source, values, &error) != TP_OK) tp_yaml_reject(pose, "%s", error.message);
  }
  source->has_near_limit = tp_yaml_bool_or(tp_yaml_get(node, "near_limit"), false);
  source->shows_robot = tp_yaml_present(tp_yaml_get(node, "joints")) || tp_yaml_present(soft);
  if (source->shows_robot)
    tp_yaml_floats(tp_yaml_get(node, "joints"), arm->joint_count, source->config);
  for (int s = 0;
       tp_yaml_present(soft) && s < tp_yaml_count(soft, arm->segment_count, arm->segment_count);
       s++)
    tp_yaml_floats(tp_yaml_item(soft, s), 3, source->config + arm->joint_count + 3 * s);
}

tp_status tp_sources_parse(const char *path, const char *text, const tp_arm *arm,
                           tp_sources *sources, tp_error *error) {
  tp_yaml yaml;
  const tp_yaml_node root = tp_yaml_parse(&yaml, text, path, error);
  const tp_yaml_node views = tp_yaml_get(root, "views");
  tp_source usual = {0};
  tp_yaml_keys(root, "views " SHARED_KEYS);
  usual.shared = read_shared(root, path, &usual);
  const int count = tp_yaml_count(views, 1, TP_MAX_SOURCES);
  for (int i = 0; i < count && yaml.status == TP_OK; i++) {
    tp_source source = usual;
    read_view(tp_yaml_item(views, i), path, arm, &source);
    if (yaml.status == TP_OK) yaml.status = tp_sources_add(sources, &source, error);
  }
  return tp_yaml_close(&yaml);
}

tp_status tp_sources_read(const char *path, const tp_arm *arm, tp_sources *sources,
                          tp_error *error) {
  char file[TP_PATH_SIZE], *text = NULL;
  TP_TRY(tp_path_format(file, error, "%s%s", path, tp_is_folder(path) ? "/views.yaml" : ""));
  TP_TRY(tp_yaml_read_text(file, &text, error));
  const tp_status status = tp_sources_parse(file, text, arm, sources, error);
  free(text);
  return status;
}

tp_status tp_sources_add_path(const char *path, tp_source *source, const tp_arm *arm,
                              tp_sources *sources, tp_error *error) {
  if (tp_is_views_file(path)) return tp_sources_read(path, arm, sources, error);
  TP_TRY(tp_path_format(source->path, error, "%s", path));
  return tp_sources_add(sources, source, error);
}
