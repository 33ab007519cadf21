// What an episode's file keeps only for its replay page: the cameras' images, how the map grew, and
// the robot's meshes. Any of them may be empty.
#ifndef CORE_RECORDS_REPLAY_DATA_H_
#define CORE_RECORDS_REPLAY_DATA_H_

#include "core/io/hdf5.h"
#include "core/records/camera_log.h"
#include "core/records/link_meshes.h"

// It is there from one frame up to, and without, another.
typedef struct {
  tp_vec3 place;
  float from, until;
} tp_timed_point;

typedef struct {
  tp_timed_point *all;
  int count;
} tp_timed_points;

// Starts zeroed.
typedef struct tp_replay_data {
  tp_camera_log cameras;    // of which a file keeps the images
  tp_timed_points returns;  // that the cameras added to the map
  tp_timed_points hidden;   // a sample of hidden space
  tp_link_meshes meshes;
} tp_replay_data;

void tp_h5_write_replay_data(tp_h5 *file, const tp_replay_data *data);
// The caller frees it either way.
tp_status tp_replay_data_read(const char *path, tp_replay_data *data, tp_error *error);
void tp_replay_data_free(tp_replay_data *data);

#endif
