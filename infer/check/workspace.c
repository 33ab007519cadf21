#include "infer/check/workspace.h"

#include "core/util/clones.h"

// A longer move is revealed in parts, since its middle's surroundings would be far too many. m
static const float kLongestPart = 0.04F;

static const float kSpare = 0.03F;  // m, about what a link moves over a few waypoints

static void renew(tp_workspace *space) {
  space->task.obstacles = tp_map_obstacles(space->map, !space->through_hidden);
}

static bool lacks_returns(const tp_map *map) {
  return map->blocks.count > 0 && !map->blocks.has_all_returns;
}

static bool has_blocks(const tp_workspace *space) {
  return lacks_returns(space->map) || !(space->through_hidden || space->map->complete);
}

static inline bool holds(const tp_capsule *outer, tp_vec3 from, tp_vec3 to, float radius) {
  const float spare = outer->radius - radius;
  const tp_vec3 first = tp_sub(outer->from, from), last = tp_sub(outer->to, to);
  return spare >= 0 && tp_max(tp_dot(first, first), tp_dot(last, last)) <= spare * spare;
}

// The balls along a piece that is so long lie about one and a half of this radius apart.
static int count_balls(float length, float radius) {
  return 2 + (int)tp_min(length / (1.5F * radius), TP_MAX_BALLS - 2);
}

static void build_round(tp_map *map, tp_map_layer layer, const tp_capsule *around) {
  const float length = tp_distance(around->from, around->to);
  tp_balls balls;
  balls.count = count_balls(length, around->radius);
  const float share = 1 / (float)(balls.count - 1), half = share * length / 2;
  // Balls at the ends of a chord hold its capsule.
  balls.radius = sqrtf(around->radius * around->radius + half * half);
  for (int k = 0; k < balls.count; k++)
    balls.centres[k] = tp_lerp(around->from, around->to, share * (float)k);
  tp_blocks_build(&map->blocks, &map->space, layer, &balls);
}

// A straight piece gets some room to spare, so that the next few poses need nothing more.
static inline void reveal_straight(tp_map *map, tp_map_layer layer, int piece, tp_vec3 from,
                                   tp_vec3 to, float radius) {
  tp_capsule *built = &map->blocks.built_round[layer][piece];
  if (holds(built, from, to, radius)) return;
  built->from = from;
  built->to = to;
  built->radius = radius + kSpare;
  build_round(map, layer, built);
}

// radii: [TP_LAYER_COUNT], or 0 for a layer that is not wanted
static void reveal_arc(tp_map *map, const tp_pose *pose, int piece, const float *radii) {
  const tp_arm *arm = map->settings.arm;
  const int segment = piece - tp_rigid_pieces(arm);
  const tp_vec3 soft = pose->soft[segment];
  const float length = arm->segments[segment].length * (1 + soft.z);
  tp_balls balls;
  balls.count = count_balls(fabsf(length), tp_max(radii[0], radii[1]));
  const float share = 1 / (float)(balls.count - 1), half = share * length / 2;
  const float bulge = sqrtf(soft.x * soft.x + soft.y * soft.y) * half * half / 2;
  for (int k = 0; k < balls.count; k++)
    balls.centres[k] = tp_pose_point(arm, pose, tp_place_on(piece, share * (float)k));
  for (int layer = 0; layer < TP_LAYER_COUNT; layer++) {
    const float chord = radii[layer] + bulge;
    balls.radius = sqrtf(chord * chord + half * half);
    if (radii[layer] > 0) tp_blocks_build(&map->blocks, &map->space, layer, &balls);
  }
}

// Each piece may stray from the pose by `share` of its speed in `bounds`, which may be NULL.
// The frontier is wanted up to `hidden_room`, which is no more than `room`.
static void reveal_body(tp_workspace *space, const float *config, const tp_motion_bound *bounds,
                        float share, float room, float hidden_room) {
  const tp_arm *arm = space->task.arm;
  // An optimiser's trial may have diverged. Its cost rejects it.
  for (int i = 0; i < arm->dof; i++) {
    if (!isfinite(config[i])) return;
  }
  tp_map *map = space->map;
  const bool hides = !space->through_hidden && !map->complete;
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  for (int piece = 0; piece < tp_body_pieces(arm); piece++) {
    const float own = tp_piece_radius(arm, piece) + (bounds ? share * bounds[piece].speed : 0);
    const bool blind = tp_piece_leads(arm, piece, space->task.blind_segments);
    const float radii[TP_LAYER_COUNT] = {
        [TP_LAYER_RETURNS] = lacks_returns(map) ? own + room : 0,
        [TP_LAYER_FRONTIER] = hides && !blind ? own + hidden_room : 0};
    if (radii[0] == 0 && radii[1] == 0) continue;
    if (piece >= tp_rigid_pieces(arm) && piece < tp_piece_count(arm)) {
      reveal_arc(map, &pose, piece, radii);
      continue;
    }
    const tp_attachment *attachment = tp_attachment_of(arm, piece);
    const tp_frame *carrier = attachment ? tp_pose_carrier(arm, &pose, attachment) : NULL;
    const tp_vec3 from = carrier ? tp_transform(carrier, attachment->from) : pose.nodes[piece];
    const tp_vec3 to = carrier ? tp_transform(carrier, attachment->to) : pose.nodes[piece + 1];
    for (int layer = 0; layer < TP_LAYER_COUNT; layer++) {
      if (radii[layer] > 0) reveal_straight(map, layer, piece, from, to, radii[layer]);
    }
  }
}

static void reveal_pose(tp_workspace *space, const float *config, float room) {
  if (has_blocks(space)) reveal_body(space, config, NULL, 0, room, room);
  renew(space);
}

void tp_reveal_comfort(tp_workspace *space, const float *config) {
  const float margin = space->task.margin;
  if (has_blocks(space))
    reveal_body(space, config, NULL, 0, margin + TP_COMFORT, margin + TP_HIDDEN_COMFORT);
  renew(space);
}

void tp_reveal_passages(tp_workspace *space) {
  tp_map *map = space->map;
  for (int i = 0; i < map->space.passage_count && !space->through_hidden; i++) {
    const tp_capsule *passage = &map->space.passages[i];
    reveal_straight(map, TP_LAYER_FRONTIER, tp_piece_count(space->task.arm) - 1, passage->from,
                    passage->to, passage->radius);
  }
  renew(space);
}

static float fastest(const tp_arm *arm, const tp_motion_bound *bounds) {
  float speed = 0;
  for (int piece = 0; piece < tp_body_pieces(arm); piece++)
    speed = tp_max(bounds[piece].speed, speed);
  return speed;
}

void tp_reveal_move(tp_workspace *space, const float *from, const float *to, float room) {
  const tp_arm *arm = space->task.arm;
  tp_motion_bound bounds[TP_MAX_PIECES] = {0};
  tp_bound_motion(arm, from, to, bounds);
  const int parts = has_blocks(space) ? 1 + (int)(fastest(arm, bounds) / kLongestPart) : 0;
  for (int part = 0; part < parts; part++) {
    float config[TP_MAX_DOF] = {0};
    const float share = ((float)part + 0.5F) / (float)parts;
    for (int i = 0; i < arm->dof; i++) config[i] = from[i] + share * (to[i] - from[i]);
    reveal_body(space, config, bounds, 0.5F / (float)parts, room, room);
  }
  renew(space);
}

// Adds the move that starts at `from` to the sums, unless that would make them too long.
static bool add_move(const tp_arm *arm, const float *from, tp_motion_bound *sums) {
  tp_motion_bound bounds[TP_MAX_PIECES] = {0};
  tp_bound_motion(arm, from, from + arm->dof, bounds);
  if (fastest(arm, sums) + fastest(arm, bounds) > kLongestPart / 2) return false;
  for (int piece = 0; piece < tp_body_pieces(arm); piece++)
    sums[piece].speed += bounds[piece].speed;
  return true;
}

// Slow frames are taken together: those before a pose and after it stray from it by no more than
// the sum of their moves.
void tp_reveal_motion(tp_workspace *space, const float *configs, int count, float room) {
  const tp_arm *arm = space->task.arm;
  const ptrdiff_t dof = arm->dof;
  if (count == 1 || !has_blocks(space)) reveal_pose(space, configs, room);
  for (int frame = 0; frame < count - 1 && has_blocks(space);) {
    tp_motion_bound sums[2][TP_MAX_PIECES] = {0};
    const int first = frame;
    int middle = frame;
    for (int side = 0; side < 2; side++) {
      middle = frame;
      while (frame < count - 1 && add_move(arm, configs + frame * dof, sums[side])) frame++;
    }
    if (frame == first) {
      tp_reveal_move(space, configs + frame * dof, configs + (frame + 1) * dof, room);
      frame++;
      continue;
    }
    for (int piece = 0; piece < tp_body_pieces(arm); piece++)
      sums[0][piece].speed = tp_max(sums[0][piece].speed, sums[1][piece].speed);
    reveal_body(space, configs + middle * dof, sums[0], 1, room, room);
  }
  renew(space);
}

float tp_body_travel(const tp_arm *arm, const float *from, const float *to) {
  tp_motion_bound bounds[TP_MAX_PIECES] = {0};
  tp_bound_motion(arm, from, to, bounds);
  return fastest(arm, bounds);
}

TP_CLONED void tp_price_pose(const tp_task *task, const float *config, bool last,
                             tp_waypoint_cost *cost) {
  tp_waypoint_memory memory;
  tp_price_waypoint(task, config, last, tp_alone(), &memory, cost);
}

TP_CLONED void tp_sweep_on_host(const tp_sweep_args *args) {
  tp_sweep_memory memory;
  for (int i = 0; i < args->count; i++) tp_sweep_element(args, i, tp_alone(), &memory);
}

TP_CLONED float tp_workspace_distance(tp_workspace *space, tp_vec3 point, float limit) {
  tp_map_reveal(space->map, point, limit, !space->through_hidden);
  renew(space);
  const tp_arm *arm = space->task.arm;
  limit = tp_max(tp_arm_furniture_distance(arm, tp_tip_place(arm).piece, point, limit), 0);
  return tp_obstacles_distance(&space->task.obstacles, point, limit);
}

TP_CLONED tp_neighbour tp_workspace_surface(tp_workspace *space, tp_vec3 point, float limit) {
  tp_map_reveal(space->map, point, limit, false);
  renew(space);
  return tp_nearest_surface(&space->task.obstacles, point, limit);
}
