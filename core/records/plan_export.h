// A plan as CSV, or as a ROS JointTrajectory in YAML.
#ifndef CORE_RECORDS_PLAN_EXPORT_H_
#define CORE_RECORDS_PLAN_EXPORT_H_

#include "core/records/plan.h"
#include "core/util/files.h"

typedef struct {
  bool rigid_only;  // leave out the soft arm's coordinates
  bool ros1;        // whose times are `secs` and `nsecs`
} tp_export;

static inline bool tp_is_plan_text(const char *path) {
  return tp_path_ends_in(path, ".csv .yaml .yml");
}

// A joint's name, or one such as "segment1_kx", which is written to `name`.
const char *tp_exported_name(const tp_robot *robot, int coordinate, char name[TP_NAME_SIZE]);

tp_status tp_plan_export(const char *path, const tp_plan *plan, const tp_robot *robot,
                         tp_export settings, tp_error *error);

#endif
