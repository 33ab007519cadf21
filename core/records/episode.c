#include "core/records/episode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/records/hdf5_motion.h"
#include "core/records/replay_data.h"
#include "core/robot/kinematics.h"

static tp_h5_name plan_group(int index) {
  tp_h5_name group;
  snprintf(group.text, sizeof group.text, "plans/%d/", index);
  return group;
}

// An array's capacity is the power of two above its count.
static bool make_room(void *array, int count, size_t size) {
  if (((unsigned)count & ((unsigned)count - 1)) != 0) return true;
  void *block;
  memcpy(&block, array, sizeof block);
  block = realloc(block, size * (count ? 2 * (size_t)count : 1));
  if (block) memcpy(array, &block, sizeof block);
  return block != NULL;
}

tp_status tp_episode_add_frame(tp_episode *episode, const tp_command *command,
                               const tp_state *state, tp_error *error) {
  const int count = episode->frame_count;
  if (!make_room(&episode->states, count, sizeof *state) ||
      !make_room(&episode->commands, count, sizeof *command))
    return TP_NO_MEMORY(error);
  if (count > 0) episode->commands[count - 1] = *command;
  episode->states[episode->frame_count++] = *state;
  return TP_OK;
}

tp_status tp_episode_add_plan(tp_episode *episode, const tp_plan *plan, int dof, int first_frame,
                              tp_error *error) {
  const int count = episode->plan_count;
  if (!make_room(&episode->plans, count, sizeof *plan) ||
      !make_room(&episode->plan_starts, count, sizeof first_frame))
    return TP_NO_MEMORY(error);
  TP_TRY(tp_plan_copy(plan, dof, &episode->plans[count], error));
  episode->plan_starts[episode->plan_count++] = first_frame;
  return TP_OK;
}

void tp_episode_conclude(tp_episode *episode, const tp_arm *arm, float near) {
  const tp_state *last =
      &episode->states[episode->arrival ? episode->arrival : episode->frame_count - 1];
  episode->tip_distance = tp_distance(tp_backbone_tip(arm, last->backbone), episode->goal);
  episode->success = !episode->stopped && episode->tip_distance <= near;
}

tp_status tp_episode_verdict(const tp_episode *episode, tp_error *error) {
  if (episode->success && !episode->collision) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, episode->collision ? "collision" : "missed_goal",
                 "%s tip ended %.1f mm from the goal",
                 episode->collision ? "the arm collided; its" : "the",
                 1000 * episode->tip_distance);
}

static int command_count(const tp_episode *episode) {
  return episode->frame_count > 0 ? episode->frame_count - 1 : 0;
}

static void write_states(tp_h5 *file, const tp_episode *episode, const tp_arm *arm) {
  const int frames = episode->frame_count, joint_count = arm->joint_count;
  const int points = tp_backbone_count(arm);
  double *times = tp_h5_allocate(file, (size_t)frames, sizeof *times);
  float *joints = tp_h5_allocate(file, (size_t)frames * joint_count, sizeof *joints);
  tp_vec3 *backbones = tp_h5_allocate(file, (size_t)frames * points, sizeof *backbones);
  for (int f = 0; times && joints && backbones && f < frames; f++) {
    const tp_state *state = &episode->states[f];
    times[f] = state->time;
    memcpy(joints + f * joint_count, state->joints, joint_count * sizeof *joints);
    memcpy(backbones + (ptrdiff_t)f * points, state->backbone, points * sizeof *backbones);
  }
  tp_h5_write_doubles(file, "time", TP_H5_SHAPE(frames), times);
  tp_h5_write_floats(file, "joints", TP_H5_SHAPE(frames, joint_count), joints);
  tp_h5_write_floats(file, "backbone", TP_H5_SHAPE(frames, points, 3), backbones);
  free(times);
  free(joints);
  free(backbones);
}

static void write_commands(tp_h5 *file, const tp_episode *episode, const tp_arm *arm) {
  const int count = command_count(episode);
  float *rows = tp_h5_allocate(file, (size_t)count * arm->dof + TP_MAX_DOF, sizeof *rows);
  if (!rows) return;
  for (int i = 0; i < count; i++) {
    const tp_command *command = &episode->commands[i];
    float *row = rows + i * arm->dof;
    memcpy(row, command->joints, arm->joint_count * sizeof *row);
    memcpy(row + arm->joint_count, command->soft, 3 * sizeof *row * arm->segment_count);
  }
  tp_h5_write_configs(file, "commands/", TP_H5_SHAPE(count), arm, rows);
  free(rows);
}

tp_status tp_episode_write(const char *path, const tp_episode *episode, const tp_robot *robot,
                           tp_error *error) {
  tp_h5 file;
  tp_h5_create(&file, path, TP_EPISODE_FORMAT, error);
  write_states(&file, episode, &robot->arm);
  write_commands(&file, episode, &robot->arm);
  for (int i = 0; i < episode->plan_count; i++) {
    const tp_h5_name group = plan_group(i);
    tp_h5_write_plan(&file, group.text, &episode->plans[i], &robot->arm);
    tp_h5_write_integer(&file, tp_h5_join(group.text, "first_frame").text,
                        episode->plan_starts[i] < episode->frame_count ? episode->plan_starts[i]
                                                                       : episode->frame_count - 1);
  }
  tp_h5_write_floats(&file, "goal", TP_H5_SHAPE(3), &episode->goal);
  if (episode->scene) tp_h5_write_text(&file, "scene", episode->scene);
  if (episode->stopped) tp_h5_write_text(&file, "stopped", episode->stopped);
  const tp_mesh *mesh = &episode->scene_mesh;
  if (mesh->count)
    tp_h5_write_floats(&file, "scene_triangles", TP_H5_SHAPE(mesh->count, 3, 3), mesh->triangles);
  tp_h5_write_integer(&file, "success", episode->success);
  if (episode->scene || episode->collision) {
    tp_h5_write_integer(&file, "collision", episode->collision);
  } else {
    tp_h5_write_number(&file, "collision", NAN);
  }
  tp_h5_write_integer(&file, "simulated", episode->simulated);
  tp_h5_write_number(&file, "tip_distance", episode->tip_distance);
  tp_h5_write_display_data(&file, episode->display_data);
  if (episode->replay_data) tp_h5_write_replay_data(&file, episode->replay_data);
  tp_h5_write_robot(&file, robot);
  return tp_h5_close(&file);
}

static void read_states(tp_h5 *file, tp_episode *episode, const tp_robot *robot) {
  const int joint_count = robot->arm.joint_count, points = tp_backbone_count(&robot->arm);
  const int frames = tp_h5_frame_count(file, "", &robot->arm);
  int columns[TP_MAX_JOINTS];
  tp_h5_joint_columns(file, robot, columns);
  double *times = tp_h5_load_doubles(file, "time", TP_H5_SHAPE(frames));
  float *joints = tp_h5_load_floats(file, "joints", TP_H5_SHAPE(frames, joint_count));
  tp_vec3 *backbones = tp_h5_load_floats(file, "backbone", TP_H5_SHAPE(frames, points, 3));
  episode->frame_count = frames;
  episode->states = tp_h5_allocate(file, (size_t)frames, sizeof *episode->states);
  for (int f = 0; episode->states && f < frames; f++) {
    tp_state *state = &episode->states[f];
    state->time = times[f];
    if (!isfinite(times[f])) tp_h5_reject(file, "time[%d] is not a finite number", f);
    for (int j = 0; j < joint_count; j++) state->joints[j] = joints[f * joint_count + columns[j]];
    memcpy(state->backbone, backbones + (ptrdiff_t)f * points, points * sizeof *backbones);
  }
  free(times);
  free(joints);
  free(backbones);
}

static void read_commands(tp_h5 *file, tp_episode *episode, const tp_robot *robot) {
  const tp_arm *arm = &robot->arm;
  const int count = command_count(episode);
  float *rows = tp_h5_load_configs(file, "commands/", TP_H5_SHAPE(count), robot, tp_h5_load_floats);
  episode->commands = tp_h5_allocate(file, (size_t)count, sizeof *episode->commands);
  for (int i = 0; episode->commands && i < count; i++) {
    tp_command *command = &episode->commands[i];
    const float *row = rows + i * arm->dof;
    memcpy(command->joints, row, arm->joint_count * sizeof *row);
    memcpy(command->soft, row + arm->joint_count, 3 * sizeof *row * arm->segment_count);
  }
  free(rows);
}

static void read_plans(tp_h5 *file, tp_episode *episode, const tp_robot *robot) {
  int count = 0;
  while (tp_h5_has(file, plan_group(count).text)) count++;
  episode->plans = tp_h5_allocate(file, (size_t)count, sizeof *episode->plans);
  episode->plan_starts = tp_h5_allocate(file, (size_t)count, sizeof *episode->plan_starts);
  if (!episode->plans || !episode->plan_starts) return;
  episode->plan_count = count;
  for (int i = 0; i < count; i++) {
    const tp_h5_name group = plan_group(i);
    tp_h5_read_plan(file, group.text, &episode->plans[i], robot);
    const int64_t first = tp_h5_read_integer(file, tp_h5_join(group.text, "first_frame").text, 0);
    if (first < 0 || first >= episode->frame_count) {
      tp_h5_reject(file, "%sfirst_frame is not a frame of the episode", group.text);
    }
    episode->plan_starts[i] = (int)first;
  }
}

tp_status tp_episode_read(const char *path, tp_episode *episode, tp_robot *robot, tp_error *error) {
  *episode = (tp_episode){0};
  tp_h5 file;
  tp_h5_open(&file, path, TP_EPISODE_FORMAT, error);
  tp_h5_read_robot(&file, robot);
  read_states(&file, episode, robot);
  read_commands(&file, episode, robot);
  read_plans(&file, episode, robot);
  tp_h5_read_floats(&file, "goal", TP_H5_SHAPE(3), &episode->goal);
  if (tp_h5_has(&file, "scene")) episode->scene = tp_h5_read_text(&file, "scene");
  if (tp_h5_has(&file, "stopped")) episode->stopped = tp_h5_read_text(&file, "stopped");
  if (tp_h5_has(&file, "scene_triangles")) {
    const tp_h5_shape shape =
        tp_h5_shape_of(&file, "scene_triangles", TP_H5_SHAPE(TP_H5_ANY, 3, 3));
    episode->scene_mesh =
        (tp_mesh){tp_h5_load_floats(&file, "scene_triangles", shape), shape.sizes[0]};
  }
  episode->success = tp_h5_read_integer(&file, "success", 0) != 0;
  episode->collision = tp_h5_read_number(&file, "collision", 0) > 0;
  episode->simulated = tp_h5_read_integer(&file, "simulated", 0) != 0;
  episode->tip_distance = (float)tp_h5_read_number(&file, "tip_distance", NAN);
  if (tp_h5_close(&file) != TP_OK) tp_episode_free(episode);
  return file.status;
}

void tp_episode_free(tp_episode *episode) {
  for (int i = 0; i < episode->plan_count; i++) tp_plan_free(&episode->plans[i]);
  free(episode->states);
  free(episode->commands);
  free(episode->plans);
  free(episode->plan_starts);
  free(episode->scene);
  free(episode->stopped);
  tp_mesh_free(&episode->scene_mesh);
  *episode = (tp_episode){0};
}
