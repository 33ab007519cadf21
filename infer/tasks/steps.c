#include "infer/tasks/steps.h"

#include <stdlib.h>
#include <string.h>

#include "core/robot/kinematics.h"
#include "core/util/quantile.h"
#include "infer/check/limits.h"
#include "infer/planning/ik.h"
#include "infer/planning/retime.h"
#include "infer/world/placement.h"

// A gap is a jump if it is longer than this, and so many times the path's usual one. Fewer rows
// have no usual gap.
static const float kShortestJump = 0.05F;  // m
enum { JUMP_RATIO = 10, ROWS_WITH_USUAL_GAP = 5 };
static const double kUsualGap = 0.65;  // a quantile; half the gaps of a raster are long
static const float kShortestPath = 0.001F, kLongestPath = 20;  // m
static const float kSamePoint = 1e-6F, kSameAxis = 1e-3F;      // m, and rad
static const float kReversed = 1.98F;  // between two unit vectors, 165 degrees apart

const char *tp_task_action_name(tp_task_action action) {
  static const char *const names[] = {"reach", "follow", "dwell", "retrace", "home"};
  return (unsigned)action <= TP_TASK_HOME ? names[action] : "unknown";
}

bool tp_seems_millimetres(const tp_arm *arm, tp_vec3 point) {
  return tp_norm(point) > TP_LARGEST_CELL * tp_max(tp_reach_bound(arm) / 2, 1);
}

void tp_blame_step(const tp_loaded_task *task, int step, tp_error *error) {
  if (task->count > 1 || task->file)
    tp_error_prefix(error, "step %d (%s)", step + 1,
                    tp_task_action_name(task->steps[step].given.action));
  if (task->file) tp_error_prefix(error, "%s", task->file);
}

void tp_blame_rows(const tp_loaded_step *step, int row, int next, tp_error *error) {
  const char *noun = step->table || step->given.action == TP_TASK_FOLLOW ? "row" : "goal";
  if (next != row) {
    tp_error_prefix(error, "between %s %d and %s %d", noun, row, noun, next);
  } else if (step->table || step->given.count > 1 || step->given.action == TP_TASK_FOLLOW) {
    tp_error_prefix(error, "%s %d", noun, row);
  }
  if (step->table) tp_error_prefix(error, "%s", step->table);
}

tp_goal tp_goal_of(const tp_arm *arm, const tp_loaded_step *step, int target) {
  const tp_target *own = &step->targets[target];
  const tp_task_step *given = &step->given;
  if (!step->in_joints)
    return (tp_goal){own->point,  own->direction,   own->x_axis,
                     given->tool, given->tolerance, .angle_tolerance = given->angle_tolerance};
  float config[TP_MAX_DOF] = {0};
  memcpy(config, own->joints, sizeof *config * arm->joint_count);
  return tp_goal_at(arm, config);
}

bool tp_task_is_one_reach(const tp_loaded_task *task) {
  return task->count == 1 && task->steps->given.action == TP_TASK_REACH;
}

static tp_status check_value(const char *name, float value, float low, float high, const char *unit,
                             tp_error *error) {
  if (value == 0 || (value >= low && value <= high)) return TP_OK;
  return TP_REJECT(error, "the %s is %g; give it in %s, from %g to %g", name, value, unit, low,
                   high);
}

static tp_status check_values(const tp_task_step *step, tp_error *error) {
  const bool follows = step->action == TP_TASK_FOLLOW;
  if ((unsigned)step->action > TP_TASK_HOME)
    return TP_REJECT(error, "its action is none of " TP_TASK_ACTIONS);
  if (step->moves < 0) return TP_REJECT(error, "the number of moves is negative");
  TP_TRY(
      check_value("tolerance", step->tolerance, 1e-4F, follows ? 0.05F : 0.25F, "metres", error));
  TP_TRY(check_value("angle's tolerance", step->angle_tolerance, 0.001F, TP_PI, "radians", error));
  TP_TRY(check_value("tool's offset", tp_norm(step->tool), 0, 1, "metres", error));
  TP_TRY(check_value("speed", step->speed, 1e-4F, 1e4F, "m/s", error));
  TP_TRY(check_value("longest gap", step->max_gap, 1e-4F, kLongestPath, "metres", error));
  return check_value("dwell", step->seconds, 0, TP_MAX_PLAN_TIME, "seconds", error);
}

static tp_status copy_targets(const tp_arm *arm, const tp_task_step *step, tp_loaded_step *loaded,
                              tp_error *error) {
  const int most = step->action == TP_TASK_FOLLOW ? TP_MAX_PATH_ROWS : TP_MAX_GOALS;
  if (!!step->points + !!step->joints + !!step->file != 1 ||
      (step->joints && step->action == TP_TASK_FOLLOW))
    return TP_REJECT(error, "it needs either points or a file, or to reach them joints");
  if (step->file) {
    loaded->table = strdup(step->file);
    if (!loaded->table) return TP_NO_MEMORY(error);
    return tp_read_targets(step->file, most, NULL, &loaded->targets, &loaded->given.count, error);
  }
  if (step->count < 1 || step->count > most)
    return TP_REJECT(error, "it has %d points, and may have from 1 to %d", step->count, most);
  loaded->targets = calloc((size_t)step->count, sizeof *loaded->targets);
  if (!loaded->targets) return TP_NO_MEMORY(error);
  for (int i = 0; i < step->count; i++) {
    tp_target *target = &loaded->targets[i];
    target->row = i + 1;
    if (step->points) target->point = step->points[i];
    if (step->directions) target->direction = step->directions[i];
    if (step->x_axes) target->x_axis = step->x_axes[i];
    if (step->joints)
      memcpy(target->joints, step->joints + i * arm->joint_count, sizeof(float) * arm->joint_count);
  }
  return TP_OK;
}

static tp_status settle_joints(const tp_robot *robot, const tp_task_step *step, tp_target *target,
                               tp_error *error) {
  if (tp_norm(target->direction) + tp_norm(target->x_axis) + tp_norm(step->tool) + step->tolerance +
          step->angle_tolerance !=
      0)
    return TP_REJECT(error, "joints are reached exactly, so they take no axes, tool or tolerance");
  float config[TP_MAX_DOF] = {0};
  memcpy(config, target->joints, sizeof *config * robot->arm.joint_count);
  if (tp_check_range(robot, config, error) != TP_OK) {
    tp_error_prefix(error, "at the goal");
    error->reason = "goal_past_limit";
    return TP_BAD_INPUT;
  }
  target->point = tp_tip_at(&robot->arm, config);
  return TP_OK;
}

// Makes the axes unit vectors at right angles.
static tp_status settle_pose(const tp_arm *arm, const tp_loaded_step *step, tp_target *target,
                             tp_error *error) {
  const tp_vec3 at = target->point;
  if (!isfinite(tp_norm(at) + tp_norm(target->direction) + tp_norm(target->x_axis)))
    return TP_REJECT(error, "the goal or its direction is not finite");
  if (tp_seems_millimetres(arm, at))
    return TP_FAIL(error, TP_BAD_INPUT, "goal_units",
                   "the goal is %g m away, so it may be in millimetres; give it in metres "
                   "(%s%g,%g,%g)%s",
                   tp_norm(at), step->given.count == 1 && !step->table ? "--goal " : "",
                   at.x / 1000, at.y / 1000, at.z / 1000,
                   step->table ? ", or head the columns x_mm, y_mm and z_mm" : "");
  target->direction = tp_unit(target->direction);
  if (tp_norm(target->x_axis) == 0) return TP_OK;
  const tp_vec3 across = tp_cross(target->direction, tp_unit(target->x_axis));
  if (tp_norm(across) < 0.1F)
    return TP_REJECT(error, "the tip's x axis needs a direction, and must lie across that");
  target->x_axis = tp_unit(tp_cross(across, target->direction));
  return TP_OK;
}

static tp_status settle_targets(const tp_robot *robot, tp_loaded_step *step, tp_error *error) {
  for (tp_target *target = step->targets; target < step->targets + step->given.count; target++) {
    if (tp_norm(target->direction) == 0) target->direction = step->given.direction;
    if (tp_norm(target->x_axis) == 0) target->x_axis = step->given.x_axis;
    const tp_status status = step->in_joints ? settle_joints(robot, &step->given, target, error)
                                             : settle_pose(&robot->arm, step, target, error);
    if (status != TP_OK) tp_blame_rows(step, target->row, target->row, error);
    TP_TRY(status);
  }
  return TP_OK;
}

// Leaves out each row that repeats the one before.
static tp_status drop_repeats(tp_loaded_step *step, tp_error *error) {
  tp_target *kept = step->targets;
  for (const tp_target *next = kept + 1; next < step->targets + step->given.count; next++) {
    const float turn = tp_max(tp_distance(kept->direction, next->direction),
                              tp_distance(kept->x_axis, next->x_axis));
    const bool moves = tp_distance(kept->point, next->point) > kSamePoint;
    const char *fault = NULL;
    if (!moves && turn > kSameAxis) fault = "the tip would have to stop and turn on the spot";
    if (turn > kReversed) fault = "the tip's direction or roll is reversed";
    if (fabsf(tp_norm(kept->direction) - tp_norm(next->direction)) > 0.5F ||
        fabsf(tp_norm(kept->x_axis) - tp_norm(next->x_axis)) > 0.5F)
      fault = "only one has a direction or a roll; give it to all rows or to none";
    if (fault) {
      tp_error_set(error, "bad_input", "%s", fault);
      tp_blame_rows(step, kept->row, next->row, error);
      return TP_BAD_INPUT;
    }
    if (moves) *++kept = *next;
  }
  step->given.count = (int)(kept - step->targets) + 1;
  return TP_OK;
}

// gaps: [count - 1], for scratch
static tp_status check_gaps(const tp_loaded_step *step, double *gaps, tp_error *error) {
  const tp_target *rows = step->targets;
  const int count = step->given.count;
  double length = 0;
  for (int i = 1; i < count; i++)
    length += gaps[i - 1] = tp_distance(rows[i - 1].point, rows[i].point);
  float longest = step->given.max_gap;
  if (longest == 0 && count >= ROWS_WITH_USUAL_GAP)
    longest = tp_max(kShortestJump, JUMP_RATIO * (float)tp_quantile(gaps, count - 1, kUsualGap));
  for (int i = 1; i < count && longest > 0; i++) {
    const float gap = tp_distance(rows[i - 1].point, rows[i].point);
    if (gap <= longest) continue;
    tp_error_set(
        error, "path_jump",
        "the path jumps by %.3f m, where %.3f m is the most that its rows may be apart; if "
        "a straight line is meant there, give --max-gap %.2f",
        gap, longest, gap + 0.01F);
    tp_blame_rows(step, rows[i - 1].row, rows[i].row, error);
    return TP_BAD_INPUT;
  }
  if (length >= kShortestPath && length <= kLongestPath) return TP_OK;
  if (count == 1) {
    tp_error_set(error, "bad_input", "the path has only this one point, and needs two or more");
  } else {
    tp_error_set(error, "bad_input", "the path is %g m long, and may be from %g to %g m", length,
                 kShortestPath, kLongestPath);
  }
  tp_blame_rows(step, rows->row, rows[count - 1].row, error);
  return TP_BAD_INPUT;
}

static tp_status settle_path(tp_loaded_step *step, tp_error *error) {
  if (step->given.tolerance == 0) step->given.tolerance = TP_PATH_TOLERANCE;
  if (step->given.speed == 0) step->given.speed = TP_PATH_SPEED;
  TP_TRY(drop_repeats(step, error));
  double *gaps = malloc(sizeof *gaps * step->given.count);
  const tp_status status = gaps ? check_gaps(step, gaps, error) : TP_NO_MEMORY(error);
  free(gaps);
  return status;
}

tp_status tp_task_add_step(const tp_robot *robot, const tp_task_step *step, tp_loaded_task *task,
                           tp_error *error) {
  tp_loaded_step *grown = realloc(task->steps, sizeof *grown * (task->count + 1));
  if (!grown) return TP_NO_MEMORY(error);
  task->steps = grown;
  tp_loaded_step *loaded = &grown[task->count++];
  *loaded = (tp_loaded_step){*step, .in_joints = step->joints != NULL};
  tp_task_step *given = &loaded->given;
  given->points = given->directions = given->x_axes = NULL;
  given->joints = NULL;
  given->file = NULL;
  TP_TRY(check_values(step, error));
  if (step->action > TP_TASK_FOLLOW) {
    given->count = 0;
    return TP_OK;
  }
  TP_TRY(copy_targets(&robot->arm, step, loaded, error));
  TP_TRY(settle_targets(robot, loaded, error));
  return step->action == TP_TASK_FOLLOW ? settle_path(loaded, error) : TP_OK;
}

void tp_loaded_task_free(tp_loaded_task *task) {
  for (int i = 0; i < task->count; i++) {
    free(task->steps[i].targets);
    free(task->steps[i].table);
  }
  free(task->steps);
  *task = (tp_loaded_task){0};
}
