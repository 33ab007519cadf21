// The trace is grown from its anchor, each pose from the last. Levenberg-Marquardt then moves all
// its poses at once, for room and for a short way between them. Every trial is put back on the
// path, so both act only in the freedom that the path leaves the arm.
#include "infer/tasks/trace.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clones.h"
#include "infer/planning/goal.h"
#include "infer/planning/ik.h"
#include "kernels/trajopt/refine.h"

enum { MAX_STEPS = 25 };
static const float kOnPath = 4e-5F;  // m
// What a move between two stations weighs, times their distance in metres. The soft arm strays by a
// share of each change in its shape, so the joints are to do the work where there is room for that.
// Each stage is tried if the one before is not clear, and only the first holds the anchor. Chosen
// on tuning scenes.
typedef struct {
  float joints, soft;
  bool exact;         // see tp_task
  int growing_steps;  // at each station, of a trace that is grown anew; or 0
} stage;

enum { STAGES = 3 };
static const stage kStages[STAGES] = {
    {0.03F, 0.12F, false, 1}, {0.003F, 0.003F, false, 3}, {0.003F, 0.003F, true, 0}};
// Beside the waypoint's own, which is a hundredth of that of the point.
static const float kAttitudeWeight = 100;
static const float kShortestSpan = 2e-4F;  // m; under it, a move's weight would swamp the others

typedef struct {
  tp_workspace space;
  const tp_trace *trace;
  int dof, width, size;       // the band is [size, width], and couples each pose to the next
  float weights[TP_MAX_DOF];  // of a move
  int held;                   // the station that stays where it is, or -1
  bool whole;                 // every station has a configuration
  tp_waypoint_cost cost;
  float *trial, *gradient, *step;  // [size]
  float *band, *scratch;
} solver;

static float angle_allowed(const tp_goal *goal) {
  return goal->angle_tolerance > 0 ? goal->angle_tolerance : TP_ANGLE_TOLERANCE;
}

bool tp_put_on_station(const tp_arm *arm, const tp_tip_path *path, int station, float *config) {
  const tp_goal goal = tp_station_goal(path, station);
  const tp_goal position = {goal.point, .tool = goal.tool};
  const tp_pose pose = tp_pose_at(arm, config);
  // Axes that are within a given tolerance stay, and the point comes before any that cannot be had.
  const bool turned = tp_goal_miss_of(arm, &pose, &goal).angle >= 0.9F * goal.angle_tolerance;
  if (!turned || !(tp_ik_to_goal(arm, &goal, false, config).distance <= kOnPath))
    tp_ik_to_goal(arm, &position, false, config);
  const tp_pose moved = tp_pose_at(arm, config);
  const tp_goal_miss miss = tp_goal_miss_of(arm, &moved, &goal);
  return miss.distance <= kOnPath && miss.angle <= 0.95F * angle_allowed(&goal);
}

static float move_weight(const tp_tip_path *path, int span) {
  return 1 / tp_max(path->stations[span + 1].arc - path->stations[span].arc, kShortestSpan);
}

static void price(solver *own, int station, const float *config) {
  own->space.task.goal = tp_station_goal(own->trace->path, station);
  tp_reveal_comfort(&own->space, config);
  tp_price_pose(&own->space.task, config, true, &own->cost);
  // A step that left the path to gain room would lose that room when it was put back.
  const tp_arm *arm = own->space.task.arm;
  const tp_pose pose = tp_pose_at(arm, config);
  tp_twist twists[TP_MAX_DOF];
  tp_pose_twists(arm, &pose, twists);
  tp_add_attitude_cost(arm, &pose, twists, &own->space.task.goal, kAttitudeWeight, tp_alone(),
                       &own->cost.model);
}

// Returns the station that it cannot get to, or -1.
static int grow(solver *own, int way, int steps) {
  const tp_trace *trace = own->trace;
  const tp_tip_path *path = trace->path;
  const tp_arm *arm = own->space.task.arm;
  for (int station = trace->anchor + way; station >= 0 && station < path->count; station += way) {
    float *config = trace->configs + (ptrdiff_t)station * own->dof;
    const float weight = move_weight(path, way > 0 ? station - 1 : station);
    memcpy(config, config - way * own->dof, sizeof *config * own->dof);
    for (int step = 0; step < steps; step++) {
      price(own, station, config);
      for (int i = 0; i < own->dof; i++)
        tp_quadratic_add_coordinate(&own->cost.model, own->dof, i, 0, weight * own->weights[i]);
      tp_quadratic_descend(&own->cost.model, arm, config);
      if (!tp_put_on_station(arm, path, station, config)) return station;
    }
  }
  return -1;
}

static float add_moves(solver *own, const float *configs, float *band, float *gradient) {
  const int dof = own->dof;
  float cost = 0;
  for (int span = 0; span + 1 < own->trace->path->count; span++) {
    for (int i = 0; i < dof; i++) {
      const ptrdiff_t row = (ptrdiff_t)span * dof + i;
      const float weight = move_weight(own->trace->path, span) * own->weights[i];
      const float move = configs[row + dof] - configs[row];
      cost += 0.5F * weight * move * move;
      gradient[row] -= weight * move;
      gradient[row + dof] += weight * move;
      band[row * own->width] += weight;
      band[row * own->width + dof] -= weight;
      band[(row + dof) * own->width] += weight;
    }
  }
  return cost;
}

// Writes the normal equations at `configs`, and returns the cost.
static float evaluate(solver *own, const float *configs, float *band, float *gradient) {
  const int dof = own->dof;
  float cost = 0;
  memset(band, 0, sizeof *band * own->size * own->width);
  for (int station = 0; station < own->trace->path->count; station++) {
    const ptrdiff_t first = (ptrdiff_t)station * dof;
    price(own, station, configs + first);
    cost += own->cost.model.cost;
    memcpy(gradient + first, own->cost.model.gradient, sizeof *gradient * dof);
    for (int i = 0; i < dof; i++)
      memcpy(band + (first + i) * own->width, own->cost.model.hessian + i * dof,
             sizeof *band * (dof - i));
  }
  return cost + add_moves(own, configs, band, gradient);
}

// Writes the trial. Returns whether it is on the path.
TP_CLONED static bool propose(solver *own, float damping) {
  const tp_trace *trace = own->trace;
  const tp_arm *arm = own->space.task.arm;
  memcpy(own->scratch, own->band, sizeof *own->band * own->size * own->width);
  memcpy(own->step, own->gradient, sizeof *own->step * own->size);
  for (ptrdiff_t row = 0; row < own->size; row++) {
    const int i = (int)(row % own->dof);
    const bool held = row / own->dof == own->held || tp_coordinate_locked(arm, i);
    own->scratch[row * own->width] += held ? TP_LOCK_WEIGHT : damping * own->weights[i];
  }
  tp_band_solve(own->scratch, own->size, own->width, own->step);
  for (ptrdiff_t row = 0; row < own->size; row++)
    own->trial[row] = trace->configs[row] - (row / own->dof == own->held ? 0 : own->step[row]);
  for (int station = 0; station < trace->path->count; station++) {
    float *config = own->trial + (ptrdiff_t)station * own->dof;
    if (station == own->held) continue;
    tp_clamp_config(arm, config);
    if (!tp_put_on_station(arm, trace->path, station, config)) return false;
  }
  return true;
}

static void swap(float **a, float **b) {
  float *was = *a;
  *a = *b;
  *b = was;
}

static void improve(solver *own) {
  float *best = own->trace->configs, damping = 0.03F;
  float cost = evaluate(own, best, own->band, own->gradient);
  for (int step = 0; step < MAX_STEPS && damping < 300; step++) {
    const float tried =
        propose(own, damping) ? evaluate(own, own->trial, own->scratch, own->step) : INFINITY;
    if (!(tried < cost)) {
      damping *= 10;
      continue;
    }
    memcpy(best, own->trial, sizeof *best * own->size);
    swap(&own->band, &own->scratch);
    swap(&own->gradient, &own->step);
    if (tried > TP_SETTLED * cost && damping < 1) return;
    cost = tried;
    damping = tp_max(damping / 4, TP_MIN_DAMPING);
  }
}

// The fault is at the first station that cannot be come to.
static tp_status check(tp_checker *checker, tp_trace *trace, tp_error *error) {
  const int dof = checker->robot->arm.dof, count = trace->path->count;
  tp_status status = tp_check_pose(checker, trace->configs, error);
  trace->fault = 0;
  if (status != TP_OK) return status;
  status = tp_check_motion(checker, trace->configs, count, error);
  if (status != TP_UNSAFE) return status;
  while (++trace->fault < count) {
    const float *config = trace->configs + (ptrdiff_t)trace->fault * dof;
    TP_TRY(tp_check_pose(checker, config, error));
  }
  trace->fault = count / 2;
  return TP_FAIL(error, TP_UNSAFE, "no_plan", "the body does not stay clear between two poses");
}

static tp_status try_stage(tp_checker *checker, solver *own, const stage *next, tp_trace *trace,
                           tp_error *error) {
  const tp_arm *arm = &checker->robot->arm;
  own->space.task.exact = next->exact;
  for (int i = 0; i < arm->dof; i++)
    own->weights[i] =
        tp_coordinate_weight(arm, i) * (i < arm->joint_count ? next->joints : next->soft);
  float *anchor = trace->configs + (ptrdiff_t)trace->anchor * arm->dof;
  trace->fault = trace->pinned || tp_put_on_station(arm, trace->path, trace->anchor, anchor)
                     ? -1
                     : trace->anchor;
  for (int way = 1; way >= -1 && next->growing_steps && trace->fault < 0; way -= 2)
    trace->fault = grow(own, way, next->growing_steps);
  own->whole = trace->fault < 0;
  if (!own->whole)
    return TP_FAIL(error, TP_UNSAFE, "no_plan",
                   "the arm cannot keep the tip on the path and pointing as it should");
  improve(own);
  return check(checker, trace, error);
}

static tp_status solve(tp_checker *checker, solver *own, tp_trace *trace, tp_error *error) {
  tp_status status = TP_UNSAFE;
  for (const stage *next = kStages; next < kStages + STAGES && status == TP_UNSAFE; next++) {
    if (next->growing_steps || own->whole) status = try_stage(checker, own, next, trace, error);
    if (!trace->pinned) own->held = -1;
  }
  return status;
}

tp_status tp_trace_solve(tp_checker *checker, tp_trace *trace, tp_error *error) {
  const int dof = checker->robot->arm.dof;
  solver own = {checker->space,       trace, dof, dof + 1, .size = trace->path->count * dof,
                .held = trace->anchor};
  const size_t size = (size_t)own.size;
  float *memory = malloc(sizeof *memory * size * (3 + 2 * own.width));
  if (!memory) return TP_NO_MEMORY(error);
  own.trial = memory;
  own.gradient = memory + size;
  own.step = memory + 2 * size;
  own.band = memory + 3 * size;
  own.scratch = own.band + size * own.width;
  const tp_status status = solve(checker, &own, trace, error);
  free(memory);
  if (status != TP_UNSAFE) return status;
  if (strcmp(error->reason, "unseen") != 0) error->reason = "no_plan";
  tp_blame_station(trace->path, trace->fault, error);
  return status;
}
