// What refinement charges for one frame of a path, as a quadratic model.
#ifndef KERNELS_FRAME_COST_H_
#define KERNELS_FRAME_COST_H_

#include <stddef.h>

#include "kernels/capsules.h"
#include "kernels/least_squares.h"
#include "kernels/obstacles.h"

// Refinement seeks this much more clearance than the margin. m
#define TP_COMFORT 0.018F
// The same for an exact task's second term, and what lengths count for in it.
#define TP_CLOSE 0.003F
#define TP_CLOSE_GAIN 2000.0F

// Costs are in m^2; these weigh them against the path's smoothness.
#define TP_POINT_WEIGHT (1.0F / (TP_COMFORT * TP_COMFORT))
#define TP_SURFACE_WEIGHT 4.0F
#define TP_CROSSING_WEIGHT 30.0F
#define TP_GOAL_WEIGHT 1000.0F
#define TP_DIRECTION_WEIGHT 10.0F
#define TP_LIMIT_WEIGHT 20.0F
#define TP_RELAX_WEIGHT 0.002F

// An opening that a path is told to take.
typedef struct {
  int sheet;
  tp_vec3 centre;
  float radius;  // 0 lets the path take the nearest
} tp_route;

typedef struct {
  const tp_arm *arm;
  tp_obstacles obstacles;
  tp_vec3 goal, direction;  // see tp_goal
  float floor, margin;
  bool exact;  // also feel every point that is very close, and not only the thinned ones
} tp_task;

typedef struct {
  tp_quadratic model;
  float clearance;  // from the thinned points, up to the margin plus TP_COMFORT
  bool blocked;     // the centre line crosses a sheet's solid, or misses its route
} tp_frame_cost;

typedef struct {
  const tp_task *task;
  tp_pose pose;
  tp_twist twists[TP_MAX_DOF];
  tp_frame_cost *cost;
} tp_frame_view;

// Adds the slopes of `direction` . point to `slopes`, for the point `arc` along the centre line.
TP_INLINE void tp_add_slopes(const tp_frame_view *view, float arc, tp_vec3 direction,
                             float *slopes) {
  const tp_arm *arm = view->task->arm;
  tp_vec3 columns[TP_MAX_DOF];
  const int count =
      tp_pose_jacobian(arm, &view->pose, view->twists, tp_place_at(arm, arc), columns);
  for (int i = 0; i < count; i++) slopes[i] += tp_dot(columns[i], direction);
}

// Charges for a gap that is narrower than wanted. A gap with `other_arc` 0 has one moving side.
TP_INLINE void tp_charge_gap(const tp_frame_view *view, tp_gap gap, float wanted, float weight) {
  if (gap.clearance >= wanted) return;
  const int dof = view->task->arm->dof;
  float slopes[TP_MAX_DOF] = {0};
  tp_add_slopes(view, gap.arc, gap.away, slopes);
  if (gap.other_arc > 0) tp_add_slopes(view, gap.other_arc, tp_scale(gap.away, -1), slopes);
  tp_quadratic_add(&view->cost->model, dof, slopes, dof, gap.clearance - wanted, weight);
}

// Distances cannot lead a body that is through a wall to its hole, so its crossing is slid there.
TP_INLINE void tp_charge_crossing(const tp_frame_view *view, const tp_sheet *sheet,
                                  const tp_route *route, const tp_capsule *capsule, float fraction,
                                  bool steering) {
  const tp_vec3 point = tp_lerp(capsule->from, capsule->to, fraction);
  tp_sheet_place place = tp_sheet_locate(sheet, point);
  float wanted = capsule->radius + (steering ? 0.008F : 0);
  if (route) {
    const tp_vec3 offset = tp_sub(route->centre, point);
    const tp_vec3 way = tp_along(offset, place.normal, -tp_dot(offset, place.normal));
    place.opening = route->radius - tp_norm(way);
    place.toward = tp_unit(way);
    wanted = tp_min(wanted, route->radius);
  }
  if (place.opening < 0.6F * capsule->radius) view->cost->blocked = true;
  // A slanting body's crossing also slides when the body moves along the normal.
  const tp_vec3 tangent = tp_unit(tp_sub(capsule->to, capsule->from));
  const float facing = tp_dot(tangent, place.normal);
  const float slide =
      tp_dot(tangent, place.toward) / copysignf(tp_max(fabsf(facing), 0.5F), facing);
  const tp_gap gap = {place.opening, capsule->arc + fraction * capsule->length, 0,
                      tp_along(place.toward, place.normal, -slide)};
  tp_charge_gap(view, gap, wanted, TP_CROSSING_WEIGHT);
}

TP_INLINE void tp_charge_crossings(const tp_frame_view *view, const tp_body *body,
                                   const tp_route *route, bool steering) {
  const tp_obstacles *obstacles = &view->task->obstacles;
  for (int s = 0; s < obstacles->sheet_count; s++) {
    const tp_sheet *sheet = &obstacles->sheets[s];
    const tp_route *own_route = route->radius > 0 && route->sheet == s ? route : NULL;
    float before = 0;
    for (int i = 0; i < body->count; i++) {
      if (i == 0 || i >= body->chained)
        before = tp_face_flatten(&sheet->face, body->capsules[i].from).z;
      const float after = tp_face_flatten(&sheet->face, body->capsules[i].to).z;
      for (int side = 0; side < 2; side++) {
        const float level = side == 0 ? 0 : -sheet->thickness;
        if ((before > level) == (after > level)) continue;
        tp_charge_crossing(view, sheet, own_route, &body->capsules[i],
                           (level - before) / (after - before), steering);
      }
      before = after;
    }
  }
}

// Keeps a point of the body off the flat of the sheets; the points look after the rims.
TP_INLINE void tp_charge_sheets(const tp_frame_view *view, tp_vec3 point, float arc, float reach) {
  const tp_obstacles *obstacles = &view->task->obstacles;
  for (int s = 0; s < obstacles->sheet_count; s++) {
    const tp_sheet *sheet = &obstacles->sheets[s];
    const float middle = tp_face_flatten(&sheet->face, point).z + sheet->thickness / 2;
    const float off = fabsf(middle) - sheet->thickness / 2;
    if (off >= reach) continue;
    const tp_sheet_place place = tp_sheet_locate(sheet, point);
    const tp_vec3 out = tp_scale(place.normal, copysignf(1, middle));
    // At an opening's very middle `toward` is zero, so the distance is not that of `away`.
    const tp_vec3 sides = tp_vec(tp_max(off, 0), tp_max(place.opening, 0), 0);
    const tp_vec3 away = tp_along(tp_scale(out, sides.x), place.toward, sides.y);
    const bool inside = off <= 0 && place.opening <= 0;
    const tp_gap gap = {inside ? off : tp_norm(sides), arc, 0, inside ? out : tp_unit(away)};
    // A coarse field must not pull against the points in a narrow opening.
    tp_charge_gap(view, gap, reach - tp_clamp(place.opening, 0, 0.8F * TP_COMFORT),
                  TP_SURFACE_WEIGHT);
  }
}

// Every nearby point pushes, not the nearest alone, which centres the body in a narrow opening.
TP_INLINE void tp_charge_index(const tp_frame_view *view, const tp_index *points, float gain,
                               tp_vec3 point, tp_place place, float reach) {
  const tp_arm *arm = view->task->arm;
  tp_push push = {0, {0, 0, 0}, {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, reach};
  tp_index_push(points, point, reach, &push);
  if (push.cost <= 0) return;
  tp_frame_cost *cost = view->cost;
  cost->clearance = tp_min(cost->clearance, push.nearest - tp_piece_radius(arm, place.piece));
  // Past a light touch the cost grows as its root. Otherwise frames would crowd outside a tight
  // hole, whose cost no path avoids, and leap through it unpriced.
  const float light_touch = 5e-9F;  // m^4
  const float root = sqrtf(1 + gain * push.cost / light_touch);
  const float weight = gain * TP_POINT_WEIGHT / root;
  cost->model.cost += 2 * gain * TP_POINT_WEIGHT * push.cost / (1 + root);
  tp_vec3 columns[TP_MAX_DOF];
  const int count = tp_pose_jacobian(arm, &view->pose, view->twists, place, columns);
  for (int i = 0; i < count; i++) {
    const tp_vec3 c = tp_scale(columns[i], weight);
    const tp_vec3 bent =
        tp_vec(tp_dot(push.hessian[0], c), tp_dot(push.hessian[1], c), tp_dot(push.hessian[2], c));
    cost->model.gradient[i] += tp_dot(push.gradient, c);
    for (int j = i; j < count; j++) {
      cost->model.hessian[i * arm->dof + j - i] += tp_dot(bent, columns[j]);
    }
  }
}

TP_INLINE void tp_charge_points(const tp_frame_view *view, tp_vec3 point, tp_place place,
                                float reach) {
  const tp_obstacles *all = &view->task->obstacles;
  const tp_index *const sets[] = {&all->sparse, &all->seen, &all->hidden};
  for (int i = 0; i < (view->task->exact ? 3 : 1); i++)
    tp_charge_index(view, sets[i], i ? TP_CLOSE_GAIN : 1, point, place,
                    reach - (i ? TP_COMFORT - TP_CLOSE : 0));
}

TP_INLINE void tp_charge_obstacles(const tp_frame_view *view, bool last) {
  const tp_arm *arm = view->task->arm;
  for (int piece = 0; piece < tp_body_pieces(arm); piece++) {
    const float radius = tp_piece_radius(arm, piece);
    const float reach = radius + view->task->margin + TP_COMFORT;
    const float length = tp_piece_length(arm, piece);
    const int samples = (int)ceilf(length / ((view->task->exact ? 0.3F : 0.7F) * radius));
    for (int k = piece < tp_piece_count(arm); k <= samples; k++) {
      const tp_place place = tp_place_on(piece, (float)k / (float)samples);
      const tp_vec3 point = tp_pose_point(arm, &view->pose, place);
      tp_charge_points(view, point, place, reach);
      tp_charge_sheets(view, point, tp_piece_arc(arm, piece) + place.fraction * length, reach);
    }
    // The tip feels its way ahead, or it would cut a rim's corner between this frame and the next.
    for (int k = 1; k <= 2 && !last && piece == tp_piece_count(arm) - 1; k++) {
      const tp_place place = tp_place_on(piece, 1 + (float)k / (float)samples);
      tp_charge_points(view, tp_pose_point(arm, &view->pose, place), place, reach);
    }
  }
}

// Keeps coordinates off their limits, and the soft arm relaxed, where its errors are least.
TP_INLINE void tp_charge_coordinates(const tp_arm *arm, const float *config, tp_quadratic *model) {
  const float share = 0.95F;
  for (int i = 0; i < arm->dof; i++) {
    const float weight = tp_coordinate_weight(arm, i);
    const float inset = tp_min((1 - share) / 2 * (arm->upper[i] - arm->lower[i]), 0.05F);
    const float over =
        config[i] - tp_clamp(config[i], arm->lower[i] + inset, arm->upper[i] - inset);
    if (over != 0) tp_quadratic_add_coordinate(model, arm->dof, i, over, TP_LIMIT_WEIGHT * weight);
    if (i >= arm->joint_count) {
      tp_quadratic_add_coordinate(model, arm->dof, i, config[i], TP_RELAX_WEIGHT * weight);
    }
  }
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

TP_INLINE void tp_charge_goal(const tp_task *task, const tp_pose *pose, const tp_twist *twists,
                              tp_quadratic *model) {
  const tp_arm *arm = task->arm;
  tp_vec3 columns[TP_MAX_DOF];
  const int count = tp_pose_jacobian(arm, pose, twists, tp_tip_place(arm), columns);
  tp_quadratic_add_vector(model, arm->dof, columns, count,
                          tp_sub(tp_pose_tip(arm, pose), task->goal), TP_GOAL_WEIGHT);
  if (tp_dot(task->direction, task->direction) > 0)
    tp_charge_pointing(arm, pose, twists, task->direction, TP_DIRECTION_WEIGHT, model);
}

// While `steering`, the points are left out: they would pin a blocked body where it is.
TP_INLINE void tp_charge_frame(const tp_task *task, const tp_route *route, const float *config,
                               bool steering, bool last, tp_frame_cost *cost) {
  const tp_arm *arm = task->arm;
  tp_frame_view view;
  view.task = task;
  view.cost = cost;
  tp_pose_arm(arm, config, &view.pose);
  tp_pose_twists(arm, &view.pose, view.twists);
  tp_quadratic_clear(&cost->model, arm->dof);
  cost->clearance = task->margin + TP_COMFORT;
  cost->blocked = false;

  tp_body body;
  tp_body_of(arm, &view.pose, &body);
  tp_charge_crossings(&view, &body, route, steering);
  if (!steering) tp_charge_obstacles(&view, last);
  tp_charge_gap(&view, tp_floor_gap(arm, &body, task->floor), TP_COMFORT, TP_CROSSING_WEIGHT);
  tp_charge_gap(&view, tp_self_gap(arm, &body, TP_COMFORT), TP_COMFORT, TP_CROSSING_WEIGHT);
  tp_charge_coordinates(arm, config, &cost->model);
  if (last) tp_charge_goal(task, &view.pose, view.twists, &cost->model);
}

#endif
