// Refinement's cost of one waypoint of a path, as a quadratic model.
#ifndef KERNELS_TRAJOPT_WAYPOINT_COST_H_
#define KERNELS_TRAJOPT_WAYPOINT_COST_H_

#include <stddef.h>

#include "kernels/collision/capsules.h"
#include "kernels/collision/obstacles.h"
#include "kernels/trajopt/goal_cost.h"
#include "kernels/trajopt/team_pose.h"

// Refinement seeks this much more clearance than the margin. m
#define TP_COMFORT 0.018F
// From hidden space it seeks less, or the sides of a blind passage would bend the arm in it. m
#define TP_HIDDEN_COMFORT 0.01F
// What an exact task's second term seeks, and what lengths count for in it.
#define TP_CLOSE 0.003F
#define TP_CLOSE_GAIN 2000.0F

// Costs are in m^2; these weigh them against the path's smoothness.
#define TP_POINT_WEIGHT (1.0F / (TP_COMFORT * TP_COMFORT))
#define TP_GAP_WEIGHT 30.0F
#define TP_GOAL_WEIGHT 1000.0F
#define TP_DIRECTION_WEIGHT 10.0F
#define TP_LIMIT_WEIGHT 20.0F
#define TP_RELAX_WEIGHT 0.002F

// The body is evaluated at points this far apart, in its radii; closer for an exact task.
#define TP_SAMPLE_SPACING 0.7F
#define TP_EXACT_SAMPLE_SPACING 0.3F
// A centre line that crosses a surface has a point within half a spacing of that surface, and so
// within this many radii of one of its thinned points.
#define TP_CROSSING_DISTANCE 0.5F

typedef struct {
  const tp_arm *arm;
  tp_obstacles obstacles;
  tp_goal goal;
  float floor, margin;
  bool exact;          // also feel every point that is very close, and not only the thinned ones
  int blind_segments;  // the last ones, which feel no hidden space
} tp_task;

typedef struct {
  tp_quadratic model;
  float clearance;  // from the thinned obstacles, up to the margin plus TP_COMFORT
  bool blocked;     // the centre line crosses a surface, so no push can free it
} tp_waypoint_cost;

typedef struct {
  tp_team_pose posed;
  int queries[TP_MAX_PIECES];  // of the obstacles, that each piece needs
  union {
    tp_springs springs;
    tp_body body;
  };
} tp_waypoint_memory;

// The team is a warp at most.
typedef struct {
  const tp_task *task;
  const tp_pose *pose;
  const tp_twist *twists;
  tp_team team;
  tp_waypoint_cost *cost;
} tp_waypoint_view;

// What one lane has felt of the obstacles.
typedef struct {
  float cost, clearance;
  bool blocked;
} tp_felt;

// Adds the slopes of `direction` . point to `slopes`, for the point `arc` along the centre line.
TP_INLINE void tp_add_slopes(const tp_waypoint_view *view, float arc, tp_vec3 direction,
                             float *slopes) {
  const tp_arm *arm = view->task->arm;
  tp_vec3 columns[TP_MAX_DOF];
  const int count = tp_pose_jacobian(arm, view->pose, view->twists, tp_place_at(arm, arc), columns);
  for (int i = 0; i < count; i++) slopes[i] += tp_dot(columns[i], direction);
}

// Adds the cost of the narrowest of the lanes' gaps, if it is narrower than wanted. A gap with
// `other_arc` 0 has one moving side.
TP_CALLED void tp_add_separation_cost(const tp_waypoint_view *view, tp_separation gap, float wanted,
                                      float weight) {
  const float least = tp_team_least(gap.clearance);
  if (least >= wanted) return;
  const float lane = (float)TP_TEAM(view->team).lane;
  if (tp_team_least(gap.clearance > least ? (float)TP_WARP : lane) == lane) {
    const int dof = view->task->arm->dof;
    float slopes[TP_MAX_DOF] = {0};
    tp_add_slopes(view, gap.arc, gap.away, slopes);
    if (gap.other_arc > 0) tp_add_slopes(view, gap.other_arc, tp_scale(gap.away, -1), slopes);
    tp_quadratic_add(&view->cost->model, dof, slopes, dof, gap.clearance - wanted, weight);
  }
  tp_team_wait();
}

// From inside a box, the way out is through its nearest face.
TP_INLINE void tp_box_push(tp_box box, tp_vec3 point, float reach, tp_push *push) {
  const tp_vec3 from_middle = tp_sub(point, tp_lerp(box.low, box.high, 0.5F));
  const tp_vec3 sign =
      tp_vec(copysignf(1, from_middle.x), copysignf(1, from_middle.y), copysignf(1, from_middle.z));
  const tp_vec3 past = tp_vec(fabsf(from_middle.x) - (box.high.x - box.low.x) / 2,
                              fabsf(from_middle.y) - (box.high.y - box.low.y) / 2,
                              fabsf(from_middle.z) - (box.high.z - box.low.z) / 2);
  const float most = tp_max(past.x, tp_max(past.y, past.z));
  const tp_vec3 out = most > 0 ? tp_vec(tp_max(past.x, 0), tp_max(past.y, 0), tp_max(past.z, 0))
                               : tp_vec(past.x == most, past.y == most, past.z == most);
  tp_push_add(tp_unit(tp_vec(sign.x * out.x, sign.y * out.y, sign.z * out.z)),
              most > 0 ? tp_norm(out) : most, reach, TP_SURFACE_POINTS, push);
}

// Every nearby point pushes, not the nearest alone, which centres the body in a narrow opening.
TP_INLINE tp_push tp_obstacles_push(const tp_obstacles *obstacles, const tp_point_bvh *returns,
                                    tp_vec3 point, float reach, float hidden_reach) {
  tp_push push = {0, {0, 0, 0}, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, reach};
  tp_bvh_push(returns, point, reach, &push);
  if (hidden_reach > 0) tp_bvh_push(&obstacles->frontier, point, hidden_reach, &push);
  tp_triangle_push(&obstacles->triangles, point, reach, &push);
  for (int i = 0; i < obstacles->box_count; i++)
    tp_box_push(obstacles->boxes[i], point, reach, &push);
  return push;
}

// Notes a push's cost, and returns it as a spring.
TP_INLINE tp_spring tp_feel_push(const tp_arm *arm, tp_push push, float gain, tp_place place,
                                 tp_felt *felt) {
  const float radius = tp_piece_radius(arm, place.piece);
  felt->clearance = tp_min(felt->clearance, push.nearest - radius);
  if (place.fraction <= 1 && push.nearest < TP_CROSSING_DISTANCE * radius) felt->blocked = true;
  // Past a light touch the cost grows as its root. Otherwise waypoints would crowd outside a tight
  // hole, whose cost no path avoids, and leap through it unpriced.
  const float light_touch = 5e-9F;  // m^4
  const float root = sqrtf(1 + gain * push.cost / light_touch);
  const float weight = gain * TP_POINT_WEIGHT / root;
  felt->cost += 2 * gain * TP_POINT_WEIGHT * push.cost / (1 + root);
  const tp_spring spring = {tp_scale(push.gradient, weight),
                            {tp_scale(push.hessian[0], weight), tp_scale(push.hessian[1], weight),
                             tp_scale(push.hessian[2], weight)}};
  return spring;
}

TP_INLINE float tp_comfort_reach(const tp_task *task, int piece) {
  return tp_piece_radius(task->arm, piece) + task->margin + TP_COMFORT;
}

// The gaps between the samples of a piece.
TP_INLINE int tp_piece_samples(const tp_task *task, int piece) {
  const float spacing = task->exact ? TP_EXACT_SAMPLE_SPACING : TP_SAMPLE_SPACING;
  return (int)ceilf(tp_piece_length(task->arm, piece) /
                    (spacing * tp_piece_radius(task->arm, piece)));
}

// As tp_pose_jacobian, in rows [3, dof].
TP_CALLED int tp_place_jacobian(const tp_arm *arm, const tp_pose *pose, const tp_twist *twists,
                                tp_place place, float *rows) {
  tp_vec3 columns[TP_MAX_DOF];
  const int count = tp_pose_jacobian(arm, pose, twists, place, columns);
  tp_lay_out_jacobian(columns, count, count, arm->dof, rows);
  return count;
}

// One of a piece's queries: a sample each, or for an exact task two, of which the second is close.
// Returns how many coordinates move the spring that it leaves, or 0 if nothing pushes.
TP_INLINE int tp_query_obstacles(const tp_waypoint_view *view, int piece, int query, tp_felt *felt,
                                 tp_spring *spring, float *jacobian) {
  const tp_task *task = view->task;
  const tp_arm *arm = task->arm;
  const bool close = task->exact && query % 2 == 1;
  const int samples = tp_piece_samples(task, piece);
  const int k = (task->exact ? query / 2 : query) + (piece < tp_piece_count(arm));
  const tp_place place = tp_place_on(piece, (float)k / (float)samples);
  const bool blind = k > samples || tp_piece_leads(arm, piece, task->blind_segments);
  const float reach = tp_comfort_reach(task, piece);
  const float solid = close ? reach - TP_COMFORT + TP_CLOSE : reach;
  const float hidden = close ? solid : reach - TP_COMFORT + TP_HIDDEN_COMFORT;
  const tp_obstacles *all = &task->obstacles;
  const tp_push push =
      tp_obstacles_push(all, close ? &all->returns : &all->thinned,
                        tp_pose_point(arm, view->pose, place), solid, blind ? 0 : hidden);
  if (push.cost <= 0) return 0;
  *spring = tp_feel_push(arm, push, close ? TP_CLOSE_GAIN : 1, place, felt);
  return tp_place_jacobian(arm, view->pose, view->twists, place, jacobian);
}

// Whether nothing lies within `reach` of a piece, which one query of its middle shows. The last
// soft one seldom is in the open, and feels ahead of itself.
TP_CALLED bool tp_piece_is_in_the_open(const tp_waypoint_view *view, int piece, float reach) {
  const tp_arm *arm = view->task->arm;
  const int segment = piece - tp_rigid_pieces(arm);
  const bool soft = segment >= 0 && segment < arm->segment_count;
  if (soft && segment == arm->segment_count - 1) return false;
  const tp_vec3 middle = tp_pose_point(arm, view->pose, tp_place_on(piece, 0.5F));
  const float half =
      soft ? arm->segments[segment].length * (1 + view->pose->soft[segment].z) / 2
           : tp_distance(middle, tp_pose_point(arm, view->pose, tp_place_on(piece, 0)));
  return tp_obstacles_distance(&view->task->obstacles, middle, reach + half) >= reach + half;
}

TP_INLINE int tp_piece_queries(const tp_waypoint_view *view, int piece, bool last) {
  const tp_arm *arm = view->task->arm;
  if (tp_piece_is_in_the_open(view, piece, tp_comfort_reach(view->task, piece))) return 0;
  // The tip feels its way ahead, or it would cut a rim's corner between this waypoint and the next.
  const int ahead = !last && arm->segment_count > 0 && piece == tp_piece_count(arm) - 1 ? 2 : 0;
  const int samples = tp_piece_samples(view->task, piece) + ahead + (piece >= tp_piece_count(arm));
  return view->task->exact ? 2 * samples : samples;
}

// Adds the spring that each lane has left in its slot, which `count` coordinates move.
TP_INLINE void tp_add_lanes_springs(const tp_waypoint_view *view, int count, int lanes,
                                    tp_springs *springs) {
  const int dof = view->task->arm->dof, lane = TP_TEAM(view->team).lane;
  const int most = (int)tp_team_most((float)count);
  if (most == 0) return;
  if (count == 0) springs->springs[lane] = tp_even_spring(tp_vec(0, 0, 0), 0);
  tp_lay_out_jacobian(NULL, 0, most - count, dof, springs->jacobians + lane * 3 * dof + count);
  tp_team_wait();
  tp_quadratic_add_springs(&view->cost->model, dof, most, springs->springs, lanes,
                           springs->jacobians, view->team);
  tp_team_wait();
}

// The lanes take the queries of all the pieces in turn.
TP_INLINE void tp_add_obstacle_costs(const tp_waypoint_view *view, bool last,
                                     tp_waypoint_memory *memory) {
  const tp_arm *arm = view->task->arm;
  const int lane = TP_TEAM(view->team).lane, size = TP_TEAM(view->team).size;
  tp_springs *springs = &memory->springs;
  int own = 0;
  TP_EACH(piece, tp_body_pieces(arm), view->team) {
    own += memory->queries[piece] = tp_piece_queries(view, piece, last);
  }
  const int total = (int)tp_team_sum((float)own);
  tp_team_wait();
  tp_felt felt = {0, view->task->margin + TP_COMFORT, false};
  for (int first = 0, piece = 0, before = 0; first < total; first += size) {
    int count = 0;
    if (first + lane < total) {
      while (first + lane >= before + memory->queries[piece]) before += memory->queries[piece++];
      count = tp_query_obstacles(view, piece, first + lane - before, &felt, &springs->springs[lane],
                                 springs->jacobians + lane * 3 * arm->dof);
    }
    tp_add_lanes_springs(view, count, total - first < size ? total - first : size, springs);
  }
  const tp_felt all = {tp_team_sum(felt.cost), tp_team_least(felt.clearance),
                       tp_team_sum(felt.blocked) > 0};
  if (tp_team_leads(view->team)) {
    view->cost->model.cost += all.cost;
    view->cost->clearance = all.clearance;
    view->cost->blocked = all.blocked;
  }
  tp_team_wait();
}

// Keeps coordinates off their limits, and the soft arm relaxed, where its errors are least.
TP_INLINE void tp_add_coordinate_costs(const tp_arm *arm, const float *config, tp_team warp,
                                       tp_quadratic *model) {
  const float share = 0.95F;
  float cost = 0;
  TP_EACH(i, arm->dof, warp) {
    const float weight = tp_coordinate_weight(arm, i);
    const float inset = tp_min((1 - share) / 2 * (arm->upper[i] - arm->lower[i]), 0.05F);
    const float over =
        config[i] - tp_clamp(config[i], arm->lower[i] + inset, arm->upper[i] - inset);
    const float limit = over != 0 ? TP_LIMIT_WEIGHT * weight : 0;
    const float relax = i >= arm->joint_count ? TP_RELAX_WEIGHT * weight : 0;
    cost += 0.5F * (limit * over * over + relax * config[i] * config[i]);
    model->gradient[i] += limit * over + relax * config[i];
    model->hessian[i * arm->dof] += limit + relax;
  }
  cost = tp_team_sum(cost);
  tp_team_wait();
  if (!tp_team_leads(warp)) return;
  model->cost += cost;
  for (int s = 0; s < arm->segment_count; s++) {
    const int at = arm->joint_count + 3 * s;
    const float curvature = tp_norm(tp_vec(config[at], config[at + 1], 0));
    const float over = curvature - share * arm->segments[s].max_curvature;
    if (over <= 0) continue;
    float slopes[TP_MAX_DOF] = {0};
    slopes[at] = config[at] / curvature;
    slopes[at + 1] = config[at + 1] / curvature;
    tp_quadratic_add(model, arm->dof, slopes, at + 2, over,
                     TP_LIMIT_WEIGHT * tp_coordinate_weight(arm, at));
  }
}

TP_CALLED void tp_add_goal_cost(const tp_task *task, const float *config, const tp_pose *pose,
                                const tp_twist *twists, tp_team team, tp_quadratic *model) {
  const tp_arm *arm = task->arm;
  const tp_goal *goal = &task->goal;
  for (int i = 0; goal->is_config && tp_team_leads(team) && i < arm->dof; i++)
    tp_quadratic_add_coordinate(model, arm->dof, i, config[i] - goal->config[i],
                                TP_GOAL_WEIGHT * tp_coordinate_weight(arm, i));
  if (goal->is_config) return;
  tp_add_position_cost(arm, pose, twists, goal, INFINITY, TP_GOAL_WEIGHT, team, model);
  tp_add_attitude_cost(arm, pose, twists, goal, TP_DIRECTION_WEIGHT, team, model);
}

// `warp` is a whole warp on a GPU.
TP_INLINE void tp_price_waypoint(const tp_task *task, const float *config, bool last, tp_team warp,
                                 tp_waypoint_memory *memory, tp_waypoint_cost *cost) {
  const tp_arm *arm = task->arm;
  const tp_waypoint_view view = {task, &memory->posed.pose, memory->posed.twists, warp, cost};
  tp_quadratic_clear_as_team(&cost->model, arm->dof, warp);
  tp_pose_as_team(arm, config, warp, &memory->posed);
  tp_add_obstacle_costs(&view, last, memory);

  tp_body_as_team(arm, view.pose, warp, &memory->body);
  tp_add_separation_cost(&view, tp_lane_floor_gap(arm, &memory->body, task->floor, warp),
                         TP_COMFORT, TP_GAP_WEIGHT);
  tp_add_separation_cost(&view, tp_lane_self_gap(arm, &memory->body, TP_COMFORT, warp), TP_COMFORT,
                         TP_GAP_WEIGHT);
  tp_add_coordinate_costs(arm, config, warp, &cost->model);
  tp_team_wait();
  if (last) tp_add_goal_cost(task, config, view.pose, view.twists, warp, &cost->model);
  tp_team_wait();
}

#endif
