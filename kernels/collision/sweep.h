// The swept check: the least clearance of the whole body, at every moment between two frames.
//
// A piece of the centre line sweeps a surface in (fraction, time). Patches of that surface are
// halved until a bound from their corners rules them out, so nothing slips between samples. Points
// are measured from the whole piece at once, so for them time alone is halved.
#ifndef KERNELS_COLLISION_SWEEP_H_
#define KERNELS_COLLISION_SWEEP_H_

#include "kernels/collision/arc_nearest.h"
#include "kernels/collision/capsules.h"
#include "kernels/collision/obstacles.h"

typedef enum {
  TP_HAZARD_SURFACE,  // returns and triangles
  TP_HAZARD_KEEP_OUT,
  TP_HAZARD_FLOOR,
  TP_HAZARD_SELF,
  TP_HAZARD_HIDDEN,
  TP_HAZARD_COUNT,
} tp_hazard;

// A positive clearance found here is at most this far above the true least one. m
#define TP_SWEEP_TOLERANCE 1e-4F

// A robot's own links pass the floor and each other closely by design, and no sensor's error
// applies to them, so no wider margin is asked of them. m
#define TP_MAX_OWN_MARGIN 0.01F

typedef struct {
  float clearance;       // the hazard's `limit` where nothing is nearer
  float time;            // in frames
  float arc, other_arc;  // along the centre line; the second for TP_HAZARD_SELF
} tp_contact;

typedef struct {
  int count;  // of intervals, times their shares
  const tp_arm *arm;
  tp_obstacles obstacles;
  float floor;
  float limit[TP_HAZARD_COUNT];  // the lower, the faster
  const float *configs;          // [intervals + 1, dof]
  tp_contact *contacts;          // [count, TP_HAZARD_COUNT]
  bool first_only;               // an interval ends at the first contact that is under its limit
  int blind_segments;            // the last ones, which may enter hidden space
  // Each interval's work is dealt to so many elements, which tp_merge_shares then joins. 0 is 1.
  int shares;
} tp_sweep_args;

// Bounds on how any point of a piece moves through an interval, with time from 0 to 1.
typedef struct {
  float speed, acceleration;
  float bend;  // the second derivative along the piece, by fraction
} tp_motion_bound;

// Corner 2 i + j is at time[i] and fraction[j].
typedef struct {
  float time[2], fraction[2];
  tp_vec3 corners[4];
  float distances[4];  // lower bounds, and exact wherever they matter
} tp_sweep_cell;

// A stretch of time, and a piece's distance from some points at either end of it, likewise.
typedef struct {
  float time[2], distances[2];
} tp_sweep_span;

enum { TP_SWEEP_STACK = 40 };
// Where an interval has several shares, each soft segment is dealt in so many parts.
enum { TP_SWEEP_PARTS = 4 };

typedef struct {
  const tp_sweep_args *args;
  const float *from, *to;
  tp_motion_bound bounds[TP_MAX_PIECES];
  tp_pose poses[2];  // the two last asked for
  float pose_times[2];
  union {
    tp_sweep_cell stack[TP_SWEEP_STACK];
    tp_sweep_span spans[TP_SWEEP_STACK];
    tp_body body;
  };
} tp_interval;

typedef tp_interval tp_sweep_memory;

// With every joint's turning summed to `turn`, no point accelerates by more than 2 turn speed.
TP_INLINE void tp_bound_motion(const tp_arm *arm, const float *from, const float *to,
                               tp_motion_bound *bounds) {
  float speeds[TP_MAX_JOINTS + 1] = {0};  // of each link's origin
  float turns[TP_MAX_JOINTS + 1] = {0};
  for (int j = 0; j < arm->joint_count; j++) {
    const tp_joint *joint = &arm->joints[j];
    const float change = fabsf(to[j] - from[j]);
    const float travel = joint->slides ? tp_max(fabsf(from[j]), fabsf(to[j])) : 0;
    speeds[j + 1] = speeds[j] + turns[j] * (tp_norm(joint->origin.origin) + travel) +
                    (joint->slides ? change : 0);
    turns[j + 1] = turns[j] + (joint->slides ? 0 : change);
  }
  float speed = 0;
  for (int n = 0; n < arm->node_count; n++) {
    const tp_node *node = &arm->nodes[n];
    speed = tp_max(speed, speeds[node->link] + turns[node->link] * tp_norm(node->at));
    const tp_motion_bound bound = {speed, 2 * turns[node->link] * speed, 0};
    if (n > 0) bounds[n - 1] = bound;
  }
  float turn = turns[arm->joint_count];
  float twist = 0;  // curvature and length that change together speed the turning up
  float coupled = 0;
  for (int s = 0; s < arm->segment_count; s++) {
    const int at = arm->joint_count + 3 * s;
    const tp_vec3 first = tp_vec(from[at], from[at + 1], 0);
    const tp_vec3 last = tp_vec(to[at], to[at + 1], 0);
    const float rest = arm->segments[s].length;
    const float length = rest * (1 + tp_max(from[at + 2], to[at + 2]));
    const float stretch = rest * fabsf(to[at + 2] - from[at + 2]);
    const float curvature = tp_max(tp_norm(first), tp_norm(last));
    const float own_turn = tp_distance(first, last) * length + curvature * stretch;
    speed += (turn + own_turn / 2) * length + stretch;
    turn += own_turn;
    twist += 2 * tp_distance(first, last) * stretch;
    coupled += twist * length;
    const tp_motion_bound bound = {speed, 2 * turn * speed + coupled, curvature * length * length};
    bounds[tp_rigid_pieces(arm) + s] = bound;
  }
  for (int f = 0; f < arm->attachment_count; f++) {
    const tp_attachment *attachment = &arm->attachments[f];
    const bool on_tip = attachment->link == TP_ON_TIP;
    const float extent = tp_max(tp_norm(attachment->from), tp_norm(attachment->to));
    const float own_turn = on_tip ? turn : turns[attachment->link];
    const float own_speed = (on_tip ? speed : speeds[attachment->link]) + own_turn * extent;
    const tp_motion_bound bound = {
        own_speed, 2 * own_turn * own_speed + (on_tip ? coupled + twist * extent : 0), 0};
    bounds[tp_piece_count(arm) + f] = bound;
  }
}

// The pose holds until `slot` is asked for another time.
TP_INLINE const tp_pose *tp_interval_pose(tp_interval *interval, int slot, float time) {
  if (interval->pose_times[slot] != time) {
    const tp_arm *arm = interval->args->arm;
    float config[TP_MAX_DOF];
    config[0] = 0;
    for (int i = 0; i < arm->dof; i++) {
      config[i] = interval->from[i] + time * (interval->to[i] - interval->from[i]);
    }
    tp_pose_arm(arm, config, &interval->poses[slot]);
    interval->pose_times[slot] = time;
  }
  return &interval->poses[slot];
}

// To the triangles, or to the keep-out boxes.
TP_CALLED float tp_hazard_distance(const tp_obstacles *obstacles, int hazard, tp_vec3 point,
                                   float limit) {
  return hazard == TP_HAZARD_SURFACE
             ? tp_triangle_nearest(&obstacles->triangles, point, limit).distance
             : tp_keep_out_distance(obstacles, point, limit);
}

// How far from an obstacle all four corners must be for all of the cell to be `distance` from it.
// The squared distance to any set is x.x plus a concave function, so within the corners' hull it
// falls below their least by no more than the hull's squared radius. The cell bulges out of that
// hull by an eighth of its second derivatives.
TP_INLINE float tp_sweep_cell_needs(const tp_sweep_cell *cell, const tp_motion_bound *bound,
                                    float distance) {
  const tp_vec3 *c = cell->corners;
  const tp_vec3 centre = tp_scale(tp_add(tp_add(c[0], c[1]), tp_add(c[2], c[3])), 0.25F);
  float radius_squared = 0;
  for (int k = 0; k < 4; k++) {
    const tp_vec3 spoke = tp_sub(c[k], centre);
    radius_squared = tp_max(radius_squared, tp_dot(spoke, spoke));
  }
  const float duration = cell->time[1] - cell->time[0];
  const float span = cell->fraction[1] - cell->fraction[0];
  const float hull =
      distance + (bound->acceleration * duration * duration + bound->bend * span * span) / 8;
  return sqrtf(hull * hull + radius_squared);
}

// What is left to rule out. Once the body is in collision, a rough depth is enough.
TP_INLINE float tp_sweep_threshold(float clearance) {
  return clearance - TP_SWEEP_TOLERANCE + 0.1F * tp_min(clearance, 0);
}

TP_INLINE void tp_sweep_cell_place(tp_interval *interval, int piece, tp_sweep_cell *cell,
                                   int corner) {
  const tp_pose *pose = tp_interval_pose(interval, corner / 2, cell->time[corner / 2]);
  cell->corners[corner] =
      tp_pose_point(interval->args->arm, pose, tp_place_on(piece, cell->fraction[corner % 2]));
}

// Distances past `limit` are cut to it.
TP_INLINE void tp_sweep_cell_measure(const tp_sweep_args *args, int hazard, int piece, float limit,
                                     int corner, tp_sweep_cell *cell, tp_contact *least) {
  const float distance = tp_hazard_distance(&args->obstacles, hazard, cell->corners[corner], limit);
  const float clearance = distance - tp_piece_radius(args->arm, piece);
  cell->distances[corner] = distance;
  if (distance >= limit || clearance >= least->clearance) return;
  least->clearance = clearance;
  least->time = cell->time[corner / 2];
  least->arc = tp_piece_arc(args->arm, piece) +
               cell->fraction[corner % 2] * tp_piece_length(args->arm, piece);
}

TP_INLINE float tp_sweep_cell_nearest(const tp_sweep_cell *cell) {
  return tp_min(tp_min(cell->distances[0], cell->distances[1]),
                tp_min(cell->distances[2], cell->distances[3]));
}

// Halves halves[0] across its longer way, into halves[0] and halves[1], the nearer one last.
TP_INLINE void tp_sweep_cell_halve(tp_interval *interval, int hazard, int piece, float limit,
                                   tp_sweep_cell *halves, tp_contact *least) {
  const tp_motion_bound *bound = &interval->bounds[piece];
  tp_sweep_cell first = halves[0];
  tp_sweep_cell second = first;
  const float duration = first.time[1] - first.time[0];
  const float span = first.fraction[1] - first.fraction[0];
  const float travel = tp_max(tp_distance(first.corners[0], first.corners[2]),
                              tp_distance(first.corners[1], first.corners[3]));
  const float length = tp_max(tp_distance(first.corners[0], first.corners[1]),
                              tp_distance(first.corners[2], first.corners[3]));
  // Each side is what its way costs the bound.
  const bool in_time = travel * travel + limit * bound->acceleration * duration * duration >
                       length * length + limit * bound->bend * span * span;
  if (in_time) {
    first.time[1] = second.time[0] = first.time[0] + duration / 2;
  } else {
    first.fraction[1] = second.fraction[0] = first.fraction[0] + span / 2;
  }
  const int across = in_time ? 2 : 1;
  for (int k = 0; k < 2; k++) {
    const int corner = k == 0 ? across : 3;
    tp_sweep_cell_place(interval, piece, &first, corner);
    tp_sweep_cell_measure(interval->args, hazard, piece, limit, corner, &first, least);
    second.corners[corner - across] = first.corners[corner];
    second.distances[corner - across] = first.distances[corner];
  }
  const bool first_nearer = tp_sweep_cell_nearest(&first) < tp_sweep_cell_nearest(&second);
  halves[0] = first_nearer ? second : first;
  halves[1] = first_nearer ? first : second;
}

TP_INLINE bool tp_sweep_is_over(const tp_sweep_args *args, int hazard, const tp_contact *least) {
  return args->first_only && least->clearance < args->limit[hazard];
}

// A length of a piece.
typedef struct {
  int piece;
  float fraction[2];
} tp_stretch;

// What cannot be ruled out counts as touching.
TP_INLINE tp_contact tp_assumed_contact(const tp_arm *arm, int piece, float time) {
  const tp_contact contact = {-tp_piece_radius(arm, piece), time, tp_piece_arc(arm, piece), 0};
  return contact;
}

TP_INLINE void tp_sweep_solids(tp_interval *interval, int hazard, tp_stretch stretch,
                               tp_contact *least) {
  const int piece = stretch.piece;
  const tp_motion_bound *bound = &interval->bounds[piece];
  const float radius = tp_piece_radius(interval->args->arm, piece);
  tp_sweep_cell *stack = interval->stack;
  stack[0].time[0] = 0;
  stack[0].time[1] = 1;
  stack[0].fraction[0] = stretch.fraction[0];
  stack[0].fraction[1] = stretch.fraction[1];
  for (int k = 0; k < 4; k++) tp_sweep_cell_place(interval, piece, stack, k);
  // Most of the arm is in the open, which one query of a ball round the whole cell shows. The tip
  // seldom is.
  const tp_vec3 middle = tp_lerp(stack->corners[0], stack->corners[3], 0.5F);
  float spoke = 0;
  for (int k = 0; k < 3; k++) spoke = tp_max(spoke, tp_distance(stack->corners[k], middle));
  const float reach =
      spoke + (bound->acceleration + bound->bend) / 8 + radius + tp_max(least->clearance, 0);
  if (piece != tp_piece_count(interval->args->arm) - 1 &&
      tp_hazard_distance(&interval->args->obstacles, hazard, middle, reach) >= reach)
    return;
  const float first_limit = tp_sweep_cell_needs(stack, bound, radius + least->clearance);
  for (int k = 0; k < 4; k++) {
    tp_sweep_cell_measure(interval->args, hazard, piece, first_limit, k, stack, least);
  }
  for (int size = 1; size > 0;) {
    tp_sweep_cell *cell = &stack[size - 1];
    const float distance = radius + tp_sweep_threshold(least->clearance);
    if (distance <= 0 || tp_sweep_is_over(interval->args, hazard, least)) return;
    const float needed = tp_sweep_cell_needs(cell, bound, distance);
    if (tp_sweep_cell_nearest(cell) >= needed) {
      size--;
    } else if (size < TP_SWEEP_STACK) {
      tp_sweep_cell_halve(interval, hazard, piece, needed + TP_SWEEP_TOLERANCE, cell, least);
      size++;
    } else {
      *least = tp_assumed_contact(interval->args->arm, piece, cell->time[0]);
    }
  }
}

// As tp_sweep_cell_needs, for the cell that each point of a piece sweeps in so long.
TP_INLINE float tp_sweep_span_needs(const tp_motion_bound *bound, float duration, float distance) {
  const float hull = distance + bound->acceleration * duration * duration / 8;
  const float radius = bound->speed * duration / 2;
  return sqrtf(hull * hull + radius * radius);
}

// The distance from some points at one time, cut to `limit`.
TP_INLINE float tp_sweep_arc_measure(tp_interval *interval, const tp_point_bvh *points,
                                     tp_stretch stretch, float time, float limit,
                                     tp_contact *least) {
  const tp_arm *arm = interval->args->arm;
  const float *fraction = stretch.fraction;
  tp_arc arc;
  tp_set_piece_arc(arm, tp_interval_pose(interval, time > 0, time), stretch.piece, fraction[0],
                   fraction[1], &arc);
  const tp_neighbour nearest = tp_arc_nearest(points, &arc, limit);
  const float clearance = nearest.distance - tp_piece_radius(arm, stretch.piece);
  if (nearest.distance >= limit || clearance >= least->clearance) return nearest.distance;
  const float at = fraction[0] + (fraction[1] - fraction[0]) * tp_arc_fraction(&arc, nearest.point);
  least->clearance = clearance;
  least->time = time;
  least->arc = tp_piece_arc(arm, stretch.piece) + at * tp_piece_length(arm, stretch.piece);
  return nearest.distance;
}

TP_INLINE void tp_sweep_points(tp_interval *interval, int hazard, const tp_point_bvh *points,
                               tp_stretch stretch, tp_contact *least) {
  const tp_sweep_args *args = interval->args;
  const tp_motion_bound *bound = &interval->bounds[stretch.piece];
  const float radius = tp_piece_radius(args->arm, stretch.piece);
  // Most of the arm is farther from every point than it can move. The tip seldom is.
  const float limit = tp_sweep_span_needs(bound, 1, radius + least->clearance);
  const bool is_tip = stretch.piece == tp_piece_count(args->arm) - 1;
  const float first =
      tp_sweep_arc_measure(interval, points, stretch, 0,
                           is_tip ? limit : radius + least->clearance + bound->speed, least);
  if (first - bound->speed >= radius + tp_sweep_threshold(least->clearance)) return;
  const tp_sweep_span whole = {
      {0, 1}, {first, tp_sweep_arc_measure(interval, points, stretch, 1, limit, least)}};
  tp_sweep_span *stack = interval->spans;
  stack[0] = whole;
  for (int size = 1; size > 0;) {
    const tp_sweep_span span = stack[--size];
    const float distance = radius + tp_sweep_threshold(least->clearance);
    if (distance <= 0 || tp_sweep_is_over(args, hazard, least)) return;
    const float duration = span.time[1] - span.time[0], time = span.time[0] + duration / 2;
    if (tp_min(span.distances[0], span.distances[1]) >=
        tp_sweep_span_needs(bound, duration, distance))
      continue;
    if (size + 2 > TP_SWEEP_STACK) {
      *least = tp_assumed_contact(args->arm, stretch.piece, span.time[0]);
      return;
    }
    const float needed = tp_sweep_span_needs(bound, duration / 2, distance + TP_SWEEP_TOLERANCE);
    const float middle = tp_sweep_arc_measure(interval, points, stretch, time, needed, least);
    const tp_sweep_span early = {{span.time[0], time}, {span.distances[0], middle}};
    const tp_sweep_span late = {{time, span.time[1]}, {middle, span.distances[1]}};
    const bool early_is_nearer = span.distances[0] < span.distances[1];
    stack[size++] = early_is_nearer ? late : early;
    stack[size++] = early_is_nearer ? early : late;
  }
}

TP_INLINE void tp_sweep_stretch(tp_interval *interval, int hazard, tp_stretch stretch,
                                tp_contact *least) {
  const tp_obstacles *obstacles = &interval->args->obstacles;
  const bool is_surface = hazard == TP_HAZARD_SURFACE;
  const tp_point_bvh *points = is_surface ? &obstacles->returns : &obstacles->frontier;
  if (hazard != TP_HAZARD_KEEP_OUT && points->count > 0)
    tp_sweep_points(interval, hazard, points, stretch, least);
  if (hazard == TP_HAZARD_KEEP_OUT || (is_surface && obstacles->triangles.tree.count > 0))
    tp_sweep_solids(interval, hazard, stretch, least);
}

// Steps through time by as much as the gaps could not have closed in.
TP_INLINE void tp_sweep_body(tp_interval *interval, tp_contact *to_floor, tp_contact *to_self) {
  const tp_arm *arm = interval->args->arm;
  float speed = 0;
  for (int piece = tp_piece_count(arm) - 1; piece < tp_body_pieces(arm); piece++)
    speed = tp_max(interval->bounds[piece].speed, speed);
  for (float time = 0;;) {
    tp_body *body = &interval->body;
    tp_body_of(arm, tp_interval_pose(interval, 0, time), body);
    float spare = INFINITY;
    for (int k = 0; k < 2; k++) {
      tp_contact *least = k == 0 ? to_floor : to_self;
      const tp_separation gap = k == 0 ? tp_floor_gap(arm, body, interval->args->floor)
                                       : tp_self_gap(arm, body, least->clearance + speed);
      if (gap.clearance < least->clearance) {
        const tp_contact contact = {gap.clearance, time, gap.arc, gap.other_arc};
        *least = contact;
      }
      spare = tp_min(spare, gap.clearance - tp_sweep_threshold(least->clearance));
    }
    if (!(spare < speed * (1 - time)) ||
        tp_sweep_is_over(interval->args, TP_HAZARD_FLOOR, to_floor) ||
        tp_sweep_is_over(interval->args, TP_HAZARD_SELF, to_self))
      return;
    time += spare / speed;
  }
}

// Sweeps the parts, pieces and hazards that fall to one share. Returns whether the interval is
// over.
TP_INLINE bool tp_sweep_share(tp_interval *interval, int share, int shares, tp_contact *least) {
  const tp_sweep_args *args = interval->args;
  const tp_arm *arm = args->arm;
  const bool present[TP_HAZARD_COUNT] = {true, args->obstacles.box_count > 0, false, false,
                                         args->obstacles.frontier.count > 0};
  // The tip is most often the nearest, and what it finds spares the search of the rest.
  for (int k = 0, dealt = 0; k < tp_body_pieces(arm); k++) {
    const int piece = k < tp_piece_count(arm) ? tp_piece_count(arm) - 1 - k : k;
    const int parts = shares > 1 && k < arm->segment_count ? TP_SWEEP_PARTS : 1;
    for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
      if (!present[hazard] ||
          (hazard == TP_HAZARD_HIDDEN && tp_piece_leads(arm, piece, args->blind_segments)))
        continue;
      for (int part = 0; part < parts; part++, dealt = dealt + 1 < shares ? dealt + 1 : 0) {
        const tp_stretch stretch = {piece,
                                    {(float)part / (float)parts, (float)(part + 1) / (float)parts}};
        if (dealt == share) tp_sweep_stretch(interval, hazard, stretch, &least[hazard]);
      }
      if (tp_sweep_is_over(args, hazard, &least[hazard])) return true;
    }
  }
  return false;
}

// The configurations are finite, and a step apart that the robot's speed limits allow.
TP_INLINE void tp_sweep_element(const tp_sweep_args *args, int index, tp_team alone,
                                tp_sweep_memory *interval) {
  (void)alone;
  const tp_arm *arm = args->arm;
  const int shares = args->shares > 1 ? args->shares : 1;
  const int frame = index / shares, share = index % shares;
  interval->args = args;
  interval->from = args->configs + (long)frame * arm->dof;
  interval->to = interval->from + arm->dof;
  interval->pose_times[0] = interval->pose_times[1] = -1;
  tp_bound_motion(arm, interval->from, interval->to, interval->bounds);

  tp_contact least[TP_HAZARD_COUNT];
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
    const tp_contact none = {args->limit[hazard], 0, 0, 0};
    least[hazard] = none;
  }
  if (!tp_sweep_share(interval, share, shares, least) && share == shares - 1)
    tp_sweep_body(interval, &least[TP_HAZARD_FLOOR], &least[TP_HAZARD_SELF]);
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
    least[hazard].time += (float)frame;
    args->contacts[index * TP_HAZARD_COUNT + hazard] = least[hazard];
  }
}

// The least of one interval's contacts [shares, TP_HAZARD_COUNT] with a hazard. A NaN is kept.
TP_INLINE tp_contact tp_merge_shares(const tp_contact *contacts, int shares, int hazard) {
  tp_contact least = contacts[hazard];
  for (int share = 1; share < shares; share++) {
    const tp_contact other = contacts[share * TP_HAZARD_COUNT + hazard];
    if (other.clearance < least.clearance || isnan(other.clearance)) least = other;
  }
  return least;
}

#endif
