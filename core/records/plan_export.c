#include "core/records/plan_export.h"

#include <cJSON.h>

#include "core/io/csv.h"

const char *tp_exported_name(const tp_robot *robot, int coordinate, char name[TP_NAME_SIZE]) {
  static const char *const parts[] = {"kx", "ky", "strain"};
  const int soft = coordinate - robot->arm.joint_count;
  if (soft < 0) return robot->joint_names[coordinate];
  snprintf(name, TP_NAME_SIZE, "segment%d_%s", soft / 3 + 1, parts[soft % 3]);
  return name;
}

// Always with a point and never with an exponent, or YAML 1.1 would not read a float.
static void put_row(FILE *stream, const tp_plan *plan, const tp_arm *arm, int frame, int columns,
                    bool velocities, const char *between) {
  for (int i = 0; i < columns; i++) {
    fprintf(stream, "%s%.9f", i ? between : "",
            velocities ? tp_plan_velocity(plan, arm, frame, i)
                       : plan->configs[(ptrdiff_t)frame * arm->dof + i]);
  }
}

static void put_csv(FILE *stream, const tp_plan *plan, const tp_robot *robot, int columns) {
  fputs("time", stream);
  for (int i = 0; i < columns; i++) {
    fputc(',', stream);
    tp_csv_put_text(stream, tp_exported_name(robot, i, (char[TP_NAME_SIZE]){0}));
  }
  for (int frame = 0; frame < plan->frame_count; frame++) {
    fprintf(stream, "\n%.*f,", llround(1e6 * robot->arm.period) % 10000 ? 6 : 2,
            frame * robot->arm.period);
    put_row(stream, plan, &robot->arm, frame, columns, false, ",");
  }
  fputc('\n', stream);
}

static bool put_trajectory(FILE *stream, const tp_plan *plan, const tp_robot *robot, int columns,
                           bool ros1) {
  cJSON *names = cJSON_CreateArray();
  for (int i = 0; i < columns; i++)
    cJSON_AddItemToArray(names,
                         cJSON_CreateString(tp_exported_name(robot, i, (char[TP_NAME_SIZE]){0})));
  char *list = cJSON_GetArraySize(names) == columns ? cJSON_PrintUnformatted(names) : NULL;
  cJSON_Delete(names);
  if (!list) return false;
  fprintf(stream, "joint_names: %s\npoints:\n", list);
  cJSON_free(list);
  for (int frame = 0; frame < plan->frame_count; frame++) {
    const long long nanoseconds = frame * llround(1e9 * robot->arm.period), second = 1000000000;
    fputs("  - positions: [", stream);
    put_row(stream, plan, &robot->arm, frame, columns, false, ", ");
    fputs("]\n    velocities: [", stream);
    put_row(stream, plan, &robot->arm, frame, columns, true, ", ");
    fprintf(stream, "]\n    time_from_start: {%s: %lld, %s: %lld}\n", ros1 ? "secs" : "sec",
            nanoseconds / second, ros1 ? "nsecs" : "nanosec", nanoseconds % second);
  }
  return true;
}

tp_status tp_plan_export(const char *path, const tp_plan *plan, const tp_robot *robot,
                         tp_export settings, tp_error *error) {
  if (!tp_is_plan_text(path)) return TP_REJECT(error, "%s: must end in .csv or .yaml", path);
  if (isnan(plan->clearance))
    return TP_FAIL(error, TP_UNSAFE, "unchecked",
                   "only a plan that has passed the check is exported; check it against its scene "
                   "first, as with 'thread check PLAN.h5 CLOUD -o CHECKED.h5'");
  const int columns = settings.rigid_only ? robot->arm.joint_count : robot->arm.dof;
  tp_output output;
  TP_TRY(tp_output_open(path, &output, error));
  if (tp_path_ends_in(path, ".csv")) {
    put_csv(output.stream, plan, robot, columns);
  } else if (!put_trajectory(output.stream, plan, robot, columns, settings.ros1)) {
    tp_output_discard(&output);
    return TP_NO_MEMORY(error);
  }
  return tp_output_commit(&output, error);
}
