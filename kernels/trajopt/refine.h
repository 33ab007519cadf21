// Refinement: Levenberg-Marquardt on whole paths. One iteration is `evaluate`, over every waypoint,
// and then `lm_step`, over every path. `refine` runs many iterations without the host. A path's
// first waypoint stays where it is.
#ifndef KERNELS_TRAJOPT_REFINE_H_
#define KERNELS_TRAJOPT_REFINE_H_

#include "kernels/trajopt/waypoint_cost.h"

#define TP_BEND_WEIGHT 10.0F   // on second differences between waypoints
#define TP_LENGTH_WEIGHT 0.3F  // of a whole path
#define TP_SETTLED 0.97F       // likewise
#define TP_MIN_DAMPING 0.003F
#define TP_LONGEST_STEP 0.12F  // m, as tp_coordinate_weight measures it

// A path that is still through a surface after so many steps will not come out.
enum { TP_MAX_BLOCKED_STEPS = 6 };
enum { TP_MAX_REFINED_WAYPOINTS = 4 * TP_PATH_WAYPOINTS };
// So many waypoints of a path are priced at once by `refine`.
enum { TP_REFINE_WARPS = 16, TP_REFINE_THREADS = TP_REFINE_WARPS * TP_WARP };
// A block's own memory holds normal equations up to this size: 48 waypoints of 10 unknowns.
enum { TP_NEAR_BAND_FLOATS = 11264 };

// One path's progress. Start from zeros.
typedef struct {
  float cost;  // of the best path so far
  float damping;
  int trial;  // which of the two sets of waypoint costs the next `evaluate` fills
  int blocked_steps;
  bool evaluated;  // whether `cost` holds
  bool blocked;
  bool done;
  float clearances[TP_MAX_REFINED_WAYPOINTS];  // of the best path
} tp_refinement;

typedef struct {
  tp_task task;
  int waypoints;        // of each path. A single pose is the second of two, drawn to the first
  float length_weight;  // on first differences
  float settled;        // a step that leaves more than this share of the cost is the last
  bool free_end;        // the last waypoint need not be at the goal
  tp_refinement *refinements;  // [paths]
  float *trials;               // [paths, waypoints, dof], seeded by the caller
  float *best;                 // the same shape
  tp_waypoint_cost *costs;     // [paths, 2, waypoints]
  float *scratch;              // [paths, tp_refine_scratch(waypoints, dof)]
} tp_refine_batch;

typedef struct {
  int count;  // paths x waypoints
  tp_refine_batch batch;
} tp_evaluate_args;

typedef struct {
  int count;  // paths
  tp_refine_batch batch;
} tp_lm_step_args;

typedef struct {
  int count;  // paths
  tp_refine_batch batch;
  int iterations;                       // at most
  tp_waypoint_memory *waypoint_memory;  // [paths, TP_REFINE_WARPS]
} tp_refine_args;

// The coordinates that may move. A tendon arm's strains are left out of the normal equations, whose
// cost is cubic in these.
typedef struct {
  int count;
  int coordinates[TP_MAX_DOF];
  float weights[TP_MAX_DOF];
} tp_unknowns;

typedef struct {
  tp_unknowns unknowns;
  bool improved;
  union {
    float band[TP_NEAR_BAND_FLOATS];
    struct {
      tp_team_pose posed;
      tp_quadratic model;
    } end;
  };
} tp_lm_step_memory;

typedef tp_waypoint_memory tp_evaluate_memory;
typedef tp_lm_step_memory tp_refine_memory;

// The band of the normal equations, and then their right-hand side.
TP_INLINE int tp_refine_scratch(int waypoints, int dof) {
  return waypoints * dof * (2 * dof + 2);
}

TP_INLINE void tp_price_trial(const tp_refine_batch *batch, int path, int at, tp_team warp,
                              tp_waypoint_memory *memory) {
  const long row = (long)path * batch->waypoints + at;
  const int set = 2 * path + batch->refinements[path].trial;
  tp_price_waypoint(&batch->task, batch->trials + row * batch->task.arm->dof,
                    at == batch->waypoints - 1, warp, memory,
                    &batch->costs[set * batch->waypoints + at]);
}

TP_INLINE void tp_evaluate_element(const tp_evaluate_args *args, int index, tp_team warp,
                                   tp_evaluate_memory *memory) {
  const tp_refine_batch *batch = &args->batch;
  const int path = index / batch->waypoints;
  if (!batch->refinements[path].done)
    tp_price_trial(batch, path, index % batch->waypoints, warp, memory);
}

TP_INLINE void tp_list_unknowns(const tp_arm *arm, tp_unknowns *unknowns) {
  int count = 0;
  for (int i = 0; i < arm->dof; i++) {
    if (tp_coordinate_locked(arm, i)) continue;
    unknowns->coordinates[count] = i;
    unknowns->weights[count++] = tp_coordinate_weight(arm, i);
  }
  unknowns->count = count;
}

// One coordinate's first and second differences from a waypoint on, or 0 past either end.
// values: [waypoints], `dof` floats apart.
TP_INLINE float tp_path_slope(const float *values, int waypoints, int dof, int at) {
  return at >= 0 && at + 1 < waypoints ? values[(at + 1) * dof] - values[at * dof] : 0;
}

TP_INLINE float tp_path_bend(const float *values, int waypoints, int dof, int at) {
  if (at < 0 || at + 2 >= waypoints) return 0;
  return values[at * dof] - 2 * values[(at + 1) * dof] + values[(at + 2) * dof];
}

// This lane's share of a path's roughness.
TP_INLINE float tp_roughness_cost(const tp_refine_batch *batch, const tp_unknowns *unknowns,
                                  const float *path, tp_team team) {
  const int dof = batch->task.arm->dof;
  float cost = 0;
  TP_EACH(at, batch->waypoints, team) {
    for (int u = 0; u < unknowns->count; u++) {
      const float *values = path + unknowns->coordinates[u];
      const float slope = tp_path_slope(values, batch->waypoints, dof, at);
      const float bend = tp_path_bend(values, batch->waypoints, dof, at);
      cost += 0.5F * unknowns->weights[u] *
              (batch->length_weight * slope * slope + TP_BEND_WEIGHT * bend * bend);
    }
  }
  return cost;
}

// The row of the normal equations for unknown `u` of waypoint `at`: that waypoint's own model, the
// path's roughness and the damping. Returns its right-hand side.
TP_INLINE float tp_fill_band_row(const tp_refine_batch *batch, const tp_unknowns *unknowns,
                                 const tp_quadratic *model, const float *path, int at, int u,
                                 float damping, float *entries) {
  const int dof = batch->task.arm->dof, count = unknowns->count, waypoints = batch->waypoints;
  const int i = unknowns->coordinates[u];
  for (int k = 0; k < count - u; k++)
    entries[k] = model->hessian[i * dof + unknowns->coordinates[u + k] - i];
  for (int k = count - u; k < 2 * count; k++) entries[k] = 0;
  // Whether there is a second difference that ends at this waypoint, is centred on it, or starts.
  const float ends = at >= 2, centred = at + 1 < waypoints, starts = at + 2 < waypoints;
  const float length = batch->length_weight * unknowns->weights[u];
  const float bend = TP_BEND_WEIGHT * unknowns->weights[u];
  entries[0] += damping * unknowns->weights[u] + length * (1 + centred) +
                bend * (ends + 4 * centred + starts);
  entries[count] = -length * centred - 2 * bend * (centred + starts);
  entries[2 * count] = bend * starts;
  const float *values = path + i;
  return model->gradient[i] +
         length * (tp_path_slope(values, waypoints, dof, at - 1) -
                   tp_path_slope(values, waypoints, dof, at)) +
         bend * (tp_path_bend(values, waypoints, dof, at - 2) -
                 2 * tp_path_bend(values, waypoints, dof, at - 1) +
                 tp_path_bend(values, waypoints, dof, at));
}

// Writes the damped Gauss-Newton step from the path's best to its trial. Row
// (waypoint - 1) count + u of `band` is unknown u of that waypoint.
TP_INLINE void tp_propose(const tp_refine_batch *batch, int path, const tp_unknowns *unknowns,
                          float *band, tp_team team) {
  const tp_arm *arm = batch->task.arm;
  const tp_refinement *state = &batch->refinements[path];
  const int dof = arm->dof, count = unknowns->count;
  const tp_waypoint_cost *costs = batch->costs + (2L * path + 1 - state->trial) * batch->waypoints;
  const float *best = batch->best + (long)path * batch->waypoints * dof;
  float *trial = batch->trials + (long)path * batch->waypoints * dof;
  const int size = (batch->waypoints - 1) * count;
  const int width = 2 * count + 1;
  float *step = band + size * width;
  TP_EACH(row, size, team) {
    const int at = 1 + row / count;
    step[row] = tp_fill_band_row(batch, unknowns, &costs[at].model, best, at, row % count,
                                 state->damping, band + row * width);
  }
  tp_team_sync(team);
  tp_band_solve_as_team(band, size, width, step, team);

  float longest = TP_LONGEST_STEP * TP_LONGEST_STEP;
  TP_EACH(at, batch->waypoints - 1, tp_team_row(team, TP_WARP)) {
    const float *own = step + at * count;
    for (int u = 0; u < count; u++)
      longest = tp_max(unknowns->weights[u] * own[u] * own[u], longest);
  }
  const float scale = TP_LONGEST_STEP / sqrtf(tp_team_most(longest));
  TP_EACH(row, size, team) {
    const int at = (1 + row / count) * dof + unknowns->coordinates[row % count];
    trial[at] = best[at] - scale * step[row];
  }
  tp_team_sync(team);
  TP_EACH_FROM(at, 1, batch->waypoints, team) tp_clamp_config(arm, trial + at * dof);
  tp_team_sync(team);
}

// A step that keeps the tip on the goal to first order leaves it at second, and the goal's weight
// would have every long step rejected for that. So a tip that is nearly there is put back.
TP_INLINE void tp_return_to_goal(const tp_task *task, float *config, tp_team team,
                                 tp_team_pose *posed, tp_quadratic *model) {
  const tp_arm *arm = task->arm;
  if (task->goal.is_config) {
    TP_EACH(i, arm->dof, team) config[i] = task->goal.config[i];
    return;
  }
  tp_quadratic_clear_as_team(model, arm->dof, team);
  tp_pose_as_team(arm, config, team, posed);
  if (tp_distance(tp_pose_tool(arm, &posed->pose, &task->goal), task->goal.point) > TP_COMFORT)
    return;
  tp_add_goal_cost(task, config, &posed->pose, posed->twists, team, model);
  TP_EACH(i, arm->dof, team) {
    model->hessian[i * arm->dof] += TP_BEND_WEIGHT * tp_coordinate_weight(arm, i);
  }
  tp_quadratic_descend_as_team(model, arm, config, team);
}

// Takes the verdict on a trial into the path's state, and returns whether the trial is better.
TP_INLINE bool tp_judge_trial(float settled, float cost, bool blocked, tp_refinement *state) {
  const bool improved = !state->evaluated || cost < state->cost;
  if (improved) {
    state->done =
        state->evaluated && !blocked && cost > settled * state->cost && state->damping < 1;
    state->damping = state->evaluated ? tp_max(state->damping / 4, TP_MIN_DAMPING) : 0.03F;
    state->evaluated = true;
    state->cost = cost;
    state->blocked = blocked;
    state->trial = 1 - state->trial;
  } else {
    state->damping *= 10;
    state->done = state->damping > 300;
  }
  if (state->blocked && ++state->blocked_steps > TP_MAX_BLOCKED_STEPS) state->done = true;
  return improved;
}

// Keeps the evaluated trial if it is better.
TP_INLINE void tp_keep_better(const tp_refine_batch *batch, int path, tp_team team,
                              tp_lm_step_memory *memory) {
  tp_refinement *state = &batch->refinements[path];
  const int floats = batch->waypoints * batch->task.arm->dof;
  const float *trial = batch->trials + (long)path * floats;
  const tp_waypoint_cost *costs = batch->costs + (2L * path + state->trial) * batch->waypoints;
  tp_team_sync(team);
  if (tp_in_first_warp(team)) {
    const tp_team warp = tp_team_row(team, TP_WARP);
    float cost = tp_roughness_cost(batch, &memory->unknowns, trial, warp), blocked = 0;
    TP_EACH_FROM(at, 1, batch->waypoints, warp) {
      cost += costs[at].model.cost;
      blocked += costs[at].blocked ? 1.0F : 0;
    }
    cost = tp_team_sum(cost);
    blocked = tp_team_sum(blocked);
    if (tp_team_leads(team))
      memory->improved = tp_judge_trial(batch->settled, cost, blocked > 0, state);
  }
  tp_team_sync(team);
  if (!memory->improved) return;
  TP_EACH(i, floats, team) batch->best[(long)path * floats + i] = trial[i];
  TP_EACH(at, batch->waypoints, team) state->clearances[at] = costs[at].clearance;
  tp_team_sync(team);
}

// Judges the evaluated trial, and proposes the next.
TP_INLINE void tp_step_path(const tp_refine_batch *batch, int path, tp_team team,
                            tp_lm_step_memory *memory) {
  const int dof = batch->task.arm->dof;
  tp_keep_better(batch, path, team, memory);
  if (batch->refinements[path].done) return;
  const bool fits =
      tp_refine_scratch(batch->waypoints - 1, memory->unknowns.count) <= TP_NEAR_BAND_FLOATS;
  float *far = batch->scratch + (long)path * tp_refine_scratch(batch->waypoints, dof);
  // Two calls, so that a GPU's compiler knows which kind of memory each band is in.
  if (fits) {
    tp_propose(batch, path, &memory->unknowns, memory->band, team);
  } else {
    tp_propose(batch, path, &memory->unknowns, far, team);
  }
  if (batch->free_end) return;
  tp_return_to_goal(&batch->task, batch->trials + ((path + 1L) * batch->waypoints - 1) * dof, team,
                    &memory->end.posed, &memory->end.model);
}

TP_INLINE void tp_lm_step_element(const tp_lm_step_args *args, int path, tp_team team,
                                  tp_lm_step_memory *memory) {
  if (args->batch.refinements[path].done) return;
  if (tp_team_leads(team)) tp_list_unknowns(args->batch.task.arm, &memory->unknowns);
  tp_step_path(&args->batch, path, team, memory);
}

TP_INLINE void tp_refine_element(const tp_refine_args *args, int path, tp_team team,
                                 tp_refine_memory *memory) {
  const tp_refine_batch *batch = &args->batch;
  const tp_team warps = tp_team_rows(team, TP_WARP);
  tp_waypoint_memory *own = &args->waypoint_memory[path * TP_REFINE_WARPS + warps.lane];
  if (tp_team_leads(team)) tp_list_unknowns(batch->task.arm, &memory->unknowns);
  for (int i = 0; i < args->iterations && !batch->refinements[path].done; i++) {
    TP_EACH(at, batch->waypoints, warps) {
      tp_price_trial(batch, path, at, tp_team_row(team, TP_WARP), own);
    }
    tp_step_path(batch, path, team, memory);
    tp_team_sync(team);
  }
}

#endif
