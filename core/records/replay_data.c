#include "core/records/replay_data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TIMED_VALUES = sizeof(tp_timed_point) / sizeof(float) };
enum { PIXELS = TP_LOGGED_ROWS * TP_LOGGED_COLUMNS };
// So that a file's numbers fit an int, and its cameras a page.
static const float kLastFrame = 1e9F, kLastCamera = 15;

// The images' fields, as a file keeps them apart.
typedef struct {
  float frames[TP_MAX_LOGGED_IMAGES], cameras[TP_MAX_LOGGED_IMAGES], focals[TP_MAX_LOGGED_IMAGES];
  tp_frame poses[TP_MAX_LOGGED_IMAGES];
  float depths[TP_MAX_LOGGED_IMAGES][PIXELS];
} image_table;

typedef struct {
  const char *name;
  tp_h5_shape shape;
  void *values;
} column;

enum { COLUMNS = 5 };

static column column_of(image_table *table, int count, int which) {
  const column all[COLUMNS] = {
      {"images/frame", TP_H5_SHAPE(count), table->frames},
      {"images/camera", TP_H5_SHAPE(count), table->cameras},
      {"images/focal", TP_H5_SHAPE(count), table->focals},
      {"images/pose", TP_H5_SHAPE(count, 4, 3), table->poses},
      {"images/depth", TP_H5_SHAPE(count, TP_LOGGED_ROWS, TP_LOGGED_COLUMNS), table->depths}};
  return all[which];
}

static void write_images(tp_h5 *file, const tp_camera_log *log) {
  image_table *table = log->image_count ? tp_h5_allocate(file, 1, sizeof *table) : NULL;
  if (!table) return;
  for (int i = 0; i < log->image_count; i++) {
    const tp_logged_image *image = &log->images[i];
    table->frames[i] = (float)image->frame;
    table->cameras[i] = (float)image->camera;
    table->focals[i] = image->focal;
    table->poses[i] = image->pose;
    memcpy(table->depths[i], image->depths, sizeof image->depths);
  }
  for (int which = 0; which < COLUMNS; which++) {
    const column one = column_of(table, log->image_count, which);
    tp_h5_write_floats(file, one.name, one.shape, one.values);
  }
  free(table);
}

static void read_images(tp_h5 *file, tp_camera_log *log) {
  if (!tp_h5_has(file, "images")) return;
  const int count = tp_h5_shape_of(file, "images/frame", TP_H5_SHAPE(TP_H5_ANY)).sizes[0];
  if (count > TP_MAX_LOGGED_IMAGES)
    tp_h5_reject(file, "it has over %d images", TP_MAX_LOGGED_IMAGES);
  image_table *table = tp_h5_allocate(file, 1, sizeof *table);
  if (!table) return;
  for (int which = 0; which < COLUMNS; which++) {
    const column one = column_of(table, count, which);
    tp_h5_read_floats(file, one.name, one.shape, one.values);
  }
  log->images = tp_h5_allocate(file, (size_t)count, sizeof *log->images);
  for (int i = 0; log->images && i < count; i++) {
    tp_logged_image *image = &log->images[log->image_count++];
    image->frame = (int)tp_clamp(table->frames[i], 0, kLastFrame);
    image->camera = (int)tp_clamp(table->cameras[i], 0, kLastCamera);
    image->focal = table->focals[i];
    image->pose = table->poses[i];
    memcpy(image->depths, table->depths[i], sizeof image->depths);
  }
  free(table);
}

static void write_timed(tp_h5 *file, const char *name, tp_timed_points points) {
  if (points.count)
    tp_h5_write_floats(file, name, TP_H5_SHAPE(points.count, TIMED_VALUES), points.all);
}

static tp_timed_points read_timed(tp_h5 *file, const char *name) {
  if (!tp_h5_has(file, name)) return (tp_timed_points){0};
  const tp_h5_shape shape = tp_h5_shape_of(file, name, TP_H5_SHAPE(TP_H5_ANY, TIMED_VALUES));
  tp_timed_point *all = tp_h5_load_floats(file, name, shape);
  return (tp_timed_points){all, all ? shape.sizes[0] : 0};
}

static const char *mesh_name(int link, char name[TP_NAME_SIZE]) {
  snprintf(name, TP_NAME_SIZE, "link_meshes/%d", link);
  return name;
}

void tp_h5_write_replay_data(tp_h5 *file, const tp_replay_data *data) {
  write_images(file, &data->cameras);
  write_timed(file, "map/returns", data->returns);
  write_timed(file, "map/hidden", data->hidden);
  for (int link = 0; link <= TP_MAX_JOINTS; link++) {
    const tp_mesh *mesh = &data->meshes.links[link];
    if (mesh->count == 0) continue;
    tp_h5_write_floats(file, mesh_name(link, (char[TP_NAME_SIZE]){0}),
                       TP_H5_SHAPE(mesh->count, 3, 3), mesh->triangles);
  }
}

tp_status tp_replay_data_read(const char *path, tp_replay_data *data, tp_error *error) {
  tp_h5 file;
  tp_h5_open(&file, path, NULL, error);
  read_images(&file, &data->cameras);
  data->returns = read_timed(&file, "map/returns");
  data->hidden = read_timed(&file, "map/hidden");
  for (int link = 0; link <= TP_MAX_JOINTS; link++) {
    char name[TP_NAME_SIZE];
    if (!tp_h5_has(&file, mesh_name(link, name))) continue;
    const tp_h5_shape shape = tp_h5_shape_of(&file, name, TP_H5_SHAPE(TP_H5_ANY, 3, 3));
    data->meshes.links[link] = (tp_mesh){tp_h5_load_floats(&file, name, shape), shape.sizes[0]};
  }
  return tp_h5_close(&file);
}

void tp_replay_data_free(tp_replay_data *data) {
  tp_camera_log_free(&data->cameras);
  tp_link_meshes_free(&data->meshes);
  free(data->returns.all);
  free(data->hidden.all);
  data->returns = data->hidden = (tp_timed_points){0};
}
