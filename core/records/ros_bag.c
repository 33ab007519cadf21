#include "core/records/ros_bag.h"

#include <cJSON.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/records/plan_export.h"
#include "core/robot/kinematics.h"
#include "core/util/process.h"

enum { MOST_RESULT_BYTES = 1 << 20 };

bool tp_is_bag(const char *path) {
  if (!tp_is_folder(path)) return tp_path_ends_in(path, ".bag .mcap .db3");
  return tp_folder_holds(path, "metadata.yaml *.mcap *.db3") &&
         !tp_folder_holds(path, "views.yaml");
}

static tp_status leave(const char *folder, const char *name, const void *data, size_t size,
                       tp_error *error) {
  char path[TP_PATH_SIZE];
  TP_TRY(tp_path_format(path, error, "%s/%s", folder, name));
  return tp_file_write(path, size ? data : "", size, error);
}

static tp_status run_script(const char *folder, char **results, tp_error *error) {
  const char *chosen = getenv("THREAD_PYTHON"), *python = chosen && *chosen ? chosen : "python3";
  char script[TP_PATH_SIZE], path[TP_PATH_SIZE];
  TP_TRY(tp_path_format(script, error, "%s/ros/bags.py", tp_data_folder()));
  TP_TRY(tp_path_format(path, error, "%s/results.json", folder));
  pid_t process = 0;
  // A program that ignores SIGCHLD never learns how its child ended, so the results alone say.
  if (tp_process_start((const char *[]){python, "-B", script, folder, NULL}, true, &process,
                       error) == TP_OK)
    (void)tp_process_succeeds(process);
  if (tp_file_exists(path)) return tp_file_read(path, MOST_RESULT_BYTES, results, NULL, error);
  return TP_FAIL(
      error, TP_SYSTEM, "no_bag_reader",
      "'%s' did not run %s; set THREAD_PYTHON to a Python 3.10 or later that has rosbags", python,
      script);
}

static const char *text_at(const cJSON *object, const char *key) {
  const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
  return text ? text : "";
}

// Deletes the request. The caller deletes the results either way.
static tp_status ask(cJSON *request, const char *folder, cJSON **results, tp_error *error) {
  char *text = cJSON_PrintUnformatted(request), *answer = NULL;
  cJSON_Delete(request);
  tp_status status =
      text ? leave(folder, "request.json", text, strlen(text), error) : TP_NO_MEMORY(error);
  cJSON_free(text);
  if (status == TP_OK) status = run_script(folder, &answer, error);
  *results = cJSON_Parse(answer);
  free(answer);
  TP_TRY(status);
  if (!*results)
    return TP_FAIL(error, TP_SYSTEM, "no_bag_reader", "the bags' script was cut short");
  const char *reason = text_at(*results, "reason"), *message = text_at(*results, "error");
  if (strcmp(reason, "bad_bag") == 0) return TP_FAIL(error, TP_BAD_INPUT, "bad_bag", "%s", message);
  return *reason ? TP_FAIL(error, TP_SYSTEM, "no_bag_reader", "%s", message) : TP_OK;
}

static cJSON *request_for(const tp_robot *robot) {
  cJSON *request = cJSON_CreateObject(), *names = cJSON_AddArrayToObject(request, "coordinates");
  for (int i = 0; i < robot->arm.dof; i++)
    cJSON_AddItemToArray(names,
                         cJSON_CreateString(tp_exported_name(robot, i, (char[TP_NAME_SIZE]){0})));
  cJSON_AddNumberToObject(request, "joint_count", robot->arm.joint_count);
  return request;
}

tp_status tp_bag_unpack(const tp_bag_request *request, const char *folder, tp_sources *sources,
                        tp_bag_facts *facts, tp_error *error) {
  if (access(request->path, R_OK) != 0) return tp_file_failure(request->path, "open", errno, error);
  TP_TRY(tp_folder_make(folder, error));
  cJSON *asked = request_for(request->robot), *results = NULL;
  cJSON_AddStringToObject(asked, "bag", request->path);
  cJSON_AddStringToObject(asked, "topics", request->topics ? request->topics : "");
  cJSON_AddStringToObject(asked, "base_frame", request->base_frame ? request->base_frame : "");
  cJSON_AddBoolToObject(asked, "posed", request->posed);
  tp_status status = ask(asked, folder, &results, error);
  if (status == TP_OK) {
    snprintf(facts->base_frame, sizeof facts->base_frame, "%s", text_at(results, "base_frame"));
    snprintf(facts->topics, sizeof facts->topics, "%s", text_at(results, "topics"));
    facts->views = (int)cJSON_GetNumberValue(cJSON_GetObjectItem(results, "views"));
    facts->unplaced = (int)cJSON_GetNumberValue(cJSON_GetObjectItem(results, "unplaced"));
    status = tp_sources_read(folder, &request->robot->arm, sources, error);
  }
  cJSON_Delete(results);
  if (status != TP_OK) tp_error_prefix(error, "%s", request->path);
  return status;
}

// A row for each frame: its joints, its backbone, and the command that followed it.
static tp_status leave_frames(const char *folder, const tp_episode *episode, const tp_arm *arm,
                              tp_error *error) {
  char path[TP_PATH_SIZE];
  tp_output output;
  TP_TRY(tp_path_format(path, error, "%s/frames", folder));
  TP_TRY(tp_output_open(path, &output, error));
  for (int frame = 0; frame < episode->frame_count; frame++) {
    const tp_command *command =
        frame + 1 < episode->frame_count ? &episode->commands[frame] : &(tp_command){0};
    fwrite(episode->states[frame].joints, sizeof(float), arm->joint_count, output.stream);
    fwrite(episode->states[frame].backbone, sizeof(tp_vec3), tp_backbone_count(arm), output.stream);
    fwrite(command->joints, sizeof(float), arm->joint_count, output.stream);
    fwrite(command->soft, sizeof(float[3]), arm->segment_count, output.stream);
  }
  return tp_output_commit(&output, error);
}

static tp_status write_mcap(const char *folder, const tp_episode *episode, const tp_robot *robot,
                            const tp_cloud *scene, tp_error *error) {
  TP_TRY(leave_frames(folder, episode, &robot->arm, error));
  TP_TRY(leave(folder, "goal", &episode->goal, sizeof episode->goal, error));
  TP_TRY(leave(folder, "scene", scene->points, scene->count * sizeof *scene->points, error));
  cJSON *asked = request_for(robot), *results = NULL;
  cJSON_AddNumberToObject(asked, "period", robot->arm.period);
  cJSON_AddNumberToObject(asked, "backbone_points", tp_backbone_count(&robot->arm));
  const tp_status status = ask(asked, folder, &results, error);
  cJSON_Delete(results);
  return status;
}

tp_status tp_episode_export(const char *path, const tp_episode *episode, const tp_robot *robot,
                            const tp_cloud *scene, tp_error *error) {
  char folder[TP_PATH_SIZE], made[TP_PATH_SIZE], *bytes = NULL;
  size_t size = 0;
  TP_TRY(tp_scratch_make(folder, error));
  tp_status status = write_mcap(folder, episode, robot, scene, error);
  if (status == TP_OK) status = tp_path_format(made, error, "%s/episode.mcap", folder);
  if (status == TP_OK) status = tp_file_read(made, SIZE_MAX / 2, &bytes, &size, error);
  tp_scratch_remove(folder);
  if (status == TP_OK) status = tp_file_write(path, bytes, size, error);
  free(bytes);
  return status;
}
