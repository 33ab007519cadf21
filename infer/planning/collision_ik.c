#include "infer/planning/collision_ik.h"

#include <string.h>

#include "core/util/clones.h"
#include "infer/planning/goal.h"
#include "infer/planning/ik.h"
#include "kernels/trajopt/refine.h"

enum { PULLS = 3 };
static const float kHarder = 15;      // each pull than the one before
static const float kSettled = 0.99F;  // see tp_refine_batch

// What a pose is drawn to, beside its own costs.
typedef struct {
  tp_vec3 points[TP_MAX_GUIDE_POINTS + 1];  // for the soft arm, from the tip
  float weights[TP_MAX_GUIDE_POINTS + 1];
  float anchor[TP_MAX_DOF];
  float anchor_weight;
  bool at_goal;
  bool blind;  // to the points, which would pin a body that is still through them
} targets;

static tp_place place_of(const tp_arm *arm, int point) {
  return tp_place_at(arm, tp_arm_length(arm) -
                              tp_leading_length(arm) * (float)point / (float)tp_guide_points(arm));
}

TP_CLONED static void evaluate(tp_workspace *space, const targets *wanted, const float *config,
                               tp_waypoint_cost *cost) {
  const tp_arm *arm = space->task.arm;
  if (!wanted->blind) tp_reveal_comfort(space, config);
  tp_task task = space->task;
  if (wanted->blind) task.obstacles = (tp_obstacles){0};
  tp_price_pose(&task, config, wanted->at_goal, cost);
  tp_twist twists[TP_MAX_DOF];
  const tp_pose pose = tp_pose_at(arm, config);
  tp_pose_twists(arm, &pose, twists);
  for (int k = 0; k <= tp_guide_points(arm); k++) {
    if (wanted->weights[k] == 0) continue;
    tp_vec3 columns[TP_MAX_DOF];
    const tp_place place = place_of(arm, k);
    const int count = tp_pose_jacobian(arm, &pose, twists, place, columns);
    tp_quadratic_add_vector(&cost->model, arm->dof, columns, count,
                            tp_sub(tp_pose_point(arm, &pose, place), wanted->points[k]),
                            wanted->weights[k]);
  }
}

// Refines a path from the anchor to the pose, on the host.
TP_CLONED static void settle(tp_workspace *space, const targets *wanted, int max_steps,
                             float *config) {
  const int dof = space->task.arm->dof;
  float trial[2 * TP_MAX_DOF], best[2 * TP_MAX_DOF], scratch[2 * TP_MAX_DOF * (2 * TP_MAX_DOF + 2)];
  tp_waypoint_cost costs[2][2];
  tp_refinement state = {0};
  tp_lm_step_memory memory;
  const tp_lm_step_args args = {1,
                                {space->task, 2, wanted->anchor_weight, kSettled, !wanted->at_goal,
                                 &state, trial, best, costs[0], scratch}};
  memcpy(trial, wanted->anchor, sizeof *trial * dof);
  memcpy(trial + dof, config, sizeof *trial * dof);
  costs[0][0].clearance = costs[1][0].clearance = 0;
  for (int step = 0; step <= max_steps && !state.done; step++) {
    evaluate(space, wanted, trial + dof, &costs[state.trial][1]);
    tp_lm_step_element(&args, 0, tp_alone(), &memory);
  }
  memcpy(config, best + dof, sizeof *best * dof);
}

bool tp_pose_along(tp_workspace *space, const tp_guide_path *line, bool is_near, float *config) {
  const tp_task *task = &space->task;
  const tp_arm *arm = task->arm;
  const tp_vec3 chord = tp_unit(tp_sub(line->points[0], line->points[tp_guide_points(arm)]));
  targets wanted = {.anchor_weight = 1e-3F, .at_goal = true, .blind = true};
  memcpy(wanted.anchor, config, sizeof *config * (is_near ? arm->dof : arm->joint_count));
  if (!is_near) tp_ik(arm, &(tp_tip_target){line->points[0], chord, .hold_soft = true}, config);
  for (int k = 1; k <= tp_guide_points(arm); k++) {
    const float tightness = tp_tip_radius(arm) / line->distances[k];
    wanted.points[k] = line->points[k];
    wanted.weights[k] = 4 * tightness * tightness * tightness * tightness;
  }
  settle(space, &wanted, 25, config);
  memset(wanted.weights, 0, sizeof wanted.weights);
  wanted.blind = false;
  wanted.anchor_weight = 2e-4F;
  settle(space, &wanted, 25, config);
  return tp_check_arrival(arm, &task->goal, config, &(float){0}, &(tp_error){0}) == TP_OK;
}

// Draws every other point `distance` along the body, towards the tip or if negative away from it.
static void slide(const tp_arm *arm, const float *config, float distance, targets *wanted) {
  const tp_pose pose = tp_pose_at(arm, config);
  memcpy(wanted->anchor, config, (size_t)arm->dof * sizeof *config);
  wanted->anchor_weight = 0.02F;
  for (int k = 0; k < tp_guide_points(arm); k += 2) {
    const tp_vec3 point = tp_pose_point(arm, &pose, place_of(arm, k));
    const int next = distance < 0 ? k + 1 : k - (k > 0);
    wanted->points[k] =
        tp_along(point, tp_unit(tp_sub(tp_pose_point(arm, &pose, place_of(arm, next)), point)),
                 fabsf(distance));
    wanted->weights[k] = k == 0 ? 1 : 0.1F;
  }
}

// In a tight hole the cost ripples as the body's samples pass the rim, by more than a gentle pull
// gains. A body that is held fast by that is pulled harder.
void tp_pose_back(tp_workspace *space, float distance, float *config) {
  const tp_arm *arm = space->task.arm;
  const tp_vec3 tip = tp_tip_at(arm, config);
  targets wanted = {0};
  slide(arm, config, -distance, &wanted);
  for (int pull = 0; pull < PULLS; pull++) {
    settle(space, &wanted, 3, config);
    if (tp_distance(tp_tip_at(arm, config), tip) > distance / 2) return;
    wanted.anchor_weight *= kHarder;
    for (int k = 0; k < tp_guide_points(arm); k++) wanted.weights[k] *= kHarder;
  }
}

void tp_pose_on(tp_workspace *space, tp_vec3 step, bool to_goal, float *config) {
  targets wanted = {.at_goal = to_goal};
  slide(space->task.arm, config, tp_norm(step), &wanted);
  wanted.points[0] = tp_add(wanted.points[0], step);
  settle(space, &wanted, to_goal ? 10 : 3, config);
}
