#include "infer/check/sampled_check.h"

#include "core/util/clones.h"
#include "core/util/random.h"
#include "infer/check/lane_body.h"
#include "kernels/collision/sweep.h"

enum { SURVEY_BATCHES = 256 / TP_LANE_COUNT, HALVINGS = 6 };

// In radii of the thinnest link. A corner then gets at most a twentieth of one into the body.
static const float kSpacing = 0.6F;
// A pair that the survey never finds this near is left out, and so is one that barely moves. m
static const float kNeverNear = 0.06F, kSteady = 0.001F;
static const float kFarthestAsked = 0.1F;  // m, beyond what a query of the map needs

typedef struct {
  const tp_sampled_check *check;
  tp_workspace *space;
  float wanted, own;  // clearances from the obstacles, and from the floor and itself
  tp_lane_body body;
} batch;

static float least_of(const float *values) {
  float least = values[0];
  for (int k = 1; k < TP_LANE_COUNT; k++) least = tp_min(values[k], least);
  return least;
}

static bool any_below(const float *values, float bound) {
  int count = 0;
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_LANE_COUNT; k++) count += values[k] < bound;
  return count > 0;
}

static void measure_pair(const tp_sampled_check *check, const tp_arm *arm, const tp_lane_body *body,
                         tp_sampled_pair pair, float *clearances) {
  const tp_lane_points *a = tp_lane_ends(arm, body, pair.near),
                       *b = tp_lane_ends(arm, body, pair.far);
  const tp_capsule whole = check->body.capsules[pair.near], later = check->body.capsules[pair.far];
  const float self_gap = arm->self_gap;
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_LANE_COUNT; k++) {
    tp_capsule near = whole, far = later;
    near.from = tp_lane_point(a, k);
    near.to = tp_lane_point(a + 1, k);
    far.from = tp_lane_point(b, k);
    far.to = tp_lane_point(b + 1, k);
    const tp_capsule stretch = tp_capsule_stretch(&near, pair.from, pair.to);
    clearances[k] = tp_capsule_separation(&stretch, &far, self_gap).clearance;
  }
}

// By the balls round the two whole capsules.
static bool pair_is_apart(const batch *at, tp_sampled_pair pair) {
  const tp_arm *arm = at->space->task.arm;
  const tp_capsule *near = &at->check->body.capsules[pair.near];
  const tp_capsule *far = &at->check->body.capsules[pair.far];
  const tp_lane_points *a = tp_lane_ends(arm, &at->body, pair.near);
  const tp_lane_points *b = tp_lane_ends(arm, &at->body, pair.far);
  const float reach = near->length + far->length + 2 * (near->radius + far->radius + at->own);
  float squared[TP_LANE_COUNT];  // of twice the distance
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_LANE_COUNT; k++) {
    const tp_vec3 between = tp_sub(tp_add(tp_lane_point(a, k), tp_lane_point(a + 1, k)),
                                   tp_add(tp_lane_point(b, k), tp_lane_point(b + 1, k)));
    squared[k] = tp_dot(between, between);
  }
  return !any_below(squared, reach * reach);
}

static bool clears_itself_and_floor(const batch *at) {
  const tp_task *task = &at->space->task;
  float clearances[TP_LANE_COUNT];
  for (int k = 0; k < TP_LANE_COUNT; k++) clearances[k] = INFINITY;
  for (int piece = 0; piece < tp_body_pieces(task->arm); piece++) {
    if (tp_piece_stands(task->arm, piece)) continue;
    const tp_lane_points *ends = tp_lane_ends(task->arm, &at->body, piece);
    const float lowest = task->floor + at->check->body.capsules[piece].radius;
    TP_INDEPENDENT_LANES
    for (int k = 0; k < TP_LANE_COUNT; k++)
      clearances[k] = tp_min(tp_min(ends[0].z[k], ends[1].z[k]) - lowest, clearances[k]);
  }
  if (any_below(clearances, at->own)) return false;
  for (int p = 0; p < at->check->pair_count; p++) {
    if (pair_is_apart(at, at->check->pairs[p])) continue;
    measure_pair(at->check, task->arm, &at->body, at->check->pairs[p], clearances);
    if (any_below(clearances, at->own)) return false;
  }
  return true;
}

// From the box to a point in its own frame.
static tp_vec3 offset_from_box(tp_vec3 half, tp_vec3 at) {
  return tp_sub(at, tp_vec(tp_clamp(at.x, -half.x, half.x), tp_clamp(at.y, -half.y, half.y),
                           tp_clamp(at.z, -half.z, half.z)));
}

static void measure_points(tp_cover_box box, const tp_lane_points *points, float *squared) {
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_LANE_COUNT; k++) {
    const tp_vec3 offset =
        offset_from_box(box.half, tp_untransform(&box.frame, tp_lane_point(points, k)));
    squared[k] = tp_dot(offset, offset);
  }
}

// The distance is convex along a stretch, so halving on the sign of its slope finds the least.
static void measure_stretches(tp_cover_box box, const tp_lane_points *ends, float *squared) {
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_LANE_COUNT; k++) {
    const tp_vec3 from = tp_untransform(&box.frame, tp_lane_point(ends, k));
    const tp_vec3 way = tp_sub(tp_untransform(&box.frame, tp_lane_point(ends + 1, k)), from);
    float fraction = 0.5F, step = 0.26F;  // a little over, so that it reaches the ends
#pragma GCC unroll 8
    for (int halving = 0; halving < HALVINGS; halving++) {
      fraction -=
          copysignf(step, tp_dot(offset_from_box(box.half, tp_along(from, way, fraction)), way));
      step /= 2;
    }
    const tp_vec3 offset = offset_from_box(box.half, tp_along(from, way, tp_clamp(fraction, 0, 1)));
    squared[k] = tp_dot(offset, offset);
  }
}

static float room_at(tp_workspace *space, tp_vec3 point, float limit) {
  tp_map_reveal(space->map, point, limit, !space->through_hidden);
  const tp_obstacles obstacles = tp_map_obstacles(space->map, !space->through_hidden);
  return tp_obstacles_distance(&obstacles, point, limit);
}

// Asks the map itself. Each ball that is empty holds a stretch of the capsule.
static bool clears_map(const batch *at, int piece, int lane) {
  const tp_lane_points *ends = tp_lane_ends(at->space->task.arm, &at->body, piece);
  const tp_vec3 from = tp_lane_point(ends + 1, lane), to = tp_lane_point(ends, lane);
  const float needed = at->check->body.capsules[piece].radius + at->wanted;
  const float length = tp_max(tp_distance(from, to), 1e-6F);
  for (float along = 0;;) {
    const float enough = tp_min(hypotf(needed, length - along), needed + kFarthestAsked);
    const float room = room_at(at->space, tp_lerp(from, to, along / length), enough + 1e-5F);
    if (room < needed) return false;
    const float held = sqrtf(room * room - needed * needed);
    if (along + held >= length) return true;
    along = tp_min(along + tp_max(held, needed / 4), length);
  }
}

static bool clears_box(const batch *at, const tp_link_group *group, const tp_cover_box *box) {
  for (int i = 0; i < group->count; i++) {
    const int piece = group->pieces[i];
    const float needed = at->check->body.capsules[piece].radius + at->wanted;
    float squared[TP_LANE_COUNT];
    measure_stretches(*box, tp_lane_ends(at->space->task.arm, &at->body, piece), squared);
    if (!any_below(squared, needed * needed)) continue;
    for (int k = 0; k < TP_LANE_COUNT; k++) {
      if (squared[k] < needed * needed && (box->solid || !clears_map(at, piece, k))) return false;
    }
  }
  return true;
}

static void find_centres(const tp_arm *arm, const tp_lane_body *body, const tp_link_group *group,
                         tp_lane_points *centres) {
  const tp_lane_points *ends = tp_lane_ends(arm, body, group->pieces[0]);
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_LANE_COUNT; k++)
    tp_set_lane_point(centres, k,
                      tp_lerp(tp_lane_point(ends, k), tp_lane_point(ends + 1, k), 0.5F));
}

// The coarse body is asked first: a ball for the link, and boxes for the meshes.
static bool group_clears_obstacles(const batch *at, const tp_link_group *group) {
  const tp_map *map = at->space->map;
  const float reach = group->radius + at->wanted;
  const bool meshes_alone = map->blocks.count == 0 && map->settings.keep_out.count == 0 &&
                            (map->complete || at->space->through_hidden);
  tp_lane_points centres;
  find_centres(at->space->task.arm, &at->body, group, &centres);
  for (int b = 0; meshes_alone && b < map->cover.count; b++) {
    float squared[TP_LANE_COUNT];
    measure_points(map->cover.boxes[b], &centres, squared);
    if (any_below(squared, reach * reach) && !clears_box(at, group, &map->cover.boxes[b]))
      return false;
  }
  for (int k = 0; !meshes_alone && k < TP_LANE_COUNT; k++) {
    if (room_at(at->space, tp_lane_point(&centres, k), reach) >= reach) continue;
    for (int i = 0; i < group->count; i++) {
      if (!clears_map(at, group->pieces[i], k)) return false;
    }
  }
  return true;
}

// Each batch is spread over the whole move, so that the first is likely to find a collision.
TP_CLONED_WIDE bool tp_move_seems_clear(const tp_sampled_check *check, tp_workspace *space,
                                        const float *from, const float *to, float spare) {
  const tp_arm *arm = space->task.arm;
  batch at;
  at.check = check;
  at.space = space;
  at.wanted = space->task.margin + spare;
  at.own = tp_min(tp_min(space->task.margin, at.wanted), TP_MAX_OWN_MARGIN);
  float squared = 0;
  for (int j = 0; j < arm->joint_count; j++)
    squared += check->levers[j] * check->levers[j] * (to[j] - from[j]) * (to[j] - from[j]);
  const int batches = 1 + (int)(sqrtf(squared) / (TP_LANE_COUNT * check->spacing));
  for (int b = 0; b < batches; b++) {
    const float back = (float)b / (float)batches;
    for (int j = 0; j < arm->joint_count; j++) {
      for (int k = 0; k < TP_LANE_COUNT; k++)
        at.body.joints[j][k] =
            from[j] + (to[j] - from[j]) * ((float)(k + 1) - back) / TP_LANE_COUNT;
    }
    tp_lane_pose(arm, &at.body);
    for (int link = arm->joint_count; link > 0; link--) {
      if (check->groups[link].count > 0 && !group_clears_obstacles(&at, &check->groups[link]))
        return false;
    }
    if (!clears_itself_and_floor(&at)) return false;
  }
  return true;
}

int tp_link_of_piece(const tp_arm *arm, int piece) {
  const tp_attachment *attachment = tp_attachment_of(arm, piece);
  if (!attachment) return arm->nodes[piece + 1].link;
  return attachment->link == TP_ON_TIP ? arm->joint_count : attachment->link;
}

// The longest piece comes first, since a ball about its middle is the smallest.
static void list_groups(const tp_arm *arm, tp_sampled_check *check) {
  for (int piece = 0; piece < tp_body_pieces(arm); piece++) {
    tp_link_group *group = &check->groups[tp_link_of_piece(arm, piece)];
    const int at = group->count++;
    group->pieces[at] = piece;
    if (tp_piece_length(arm, piece) <= tp_piece_length(arm, group->pieces[0])) continue;
    group->pieces[at] = group->pieces[0];
    group->pieces[0] = piece;
  }
}

static void survey_sizes(const tp_arm *arm, const tp_lane_body *body, tp_sampled_check *check) {
  for (int piece = 0; piece < tp_body_pieces(arm); piece++) {
    const int link = tp_link_of_piece(arm, piece);
    tp_link_group *group = &check->groups[link];
    tp_lane_points centres;
    find_centres(arm, body, group, &centres);
    for (int i = 0; i < 2 * TP_LANE_COUNT; i++) {
      const int k = i / 2;
      const tp_vec3 end = tp_lane_point(tp_lane_ends(arm, body, piece) + i % 2, k);
      const float radius = tp_piece_radius(arm, piece);
      group->radius = tp_max(tp_distance(end, tp_lane_point(&centres, k)) + radius, group->radius);
      for (int j = 0; j < link; j++) {
        const tp_frame frame = tp_lane_frame(&body->links[j + 1], k);
        const float lever = tp_norm(tp_cross(arm->joints[j].axis, tp_untransform(&frame, end)));
        check->levers[j] = tp_max(arm->joints[j].slides ? 1 : lever + radius, check->levers[j]);
      }
    }
  }
}

// Keeps the pair if the survey's poses [SURVEY_BATCHES] show that it can close.
static void offer_pair(const tp_arm *arm, const tp_lane_body *poses, tp_sampled_pair pair,
                       tp_sampled_check *check) {
  float least = INFINITY, most = -INFINITY;
  for (int b = 0; b < SURVEY_BATCHES; b++) {
    float clearances[TP_LANE_COUNT];
    measure_pair(check, arm, &poses[b], pair, clearances);
    least = tp_min(least_of(clearances), least);
    most = tp_max(clearances[0], most);
  }
  if (least > kNeverNear || most - least < kSteady) return;
  check->usable &= check->pair_count < TP_MAX_SAMPLED_PAIRS;
  if (check->usable) check->pairs[check->pair_count++] = pair;
}

static void list_pairs(const tp_arm *arm, const tp_lane_body *poses, tp_sampled_check *check) {
  const tp_capsule *capsules = check->body.capsules;
  for (int far = 0; far < check->body.count; far++) {
    const tp_attachment *attachment = tp_attachment_of(arm, far);
    for (int near = 0; near < far && tp_are_far_along(arm, &capsules[near], &capsules[far]);
         near++) {
      const unsigned parts = attachment ? attachment->meets[near] : (unsigned)TP_ALL_PARTS;
      tp_sampled_pair pair = {near, far, 0, 0};
      for (unsigned part = 0; tp_next_run(parts, &part, &pair.from, &pair.to);)
        offer_pair(arm, poses, pair, check);
    }
  }
}

void tp_sampled_check_prepare(const tp_arm *arm, tp_sampled_check *check) {
  *check = (tp_sampled_check){.usable = arm->segment_count == 0 && arm->furniture_count == 0};
  if (!check->usable) return;
  const tp_pose home = tp_pose_at(arm, arm->home);
  tp_body_of(arm, &home, &check->body);
  list_groups(arm, check);
  check->spacing = INFINITY;
  for (int piece = 0; piece < tp_piece_count(arm); piece++)
    check->spacing = tp_min(kSpacing * tp_max(tp_piece_radius(arm, piece), 0.02F), check->spacing);
  tp_lane_body poses[SURVEY_BATCHES];
  tp_random random = tp_random_stream(0, 0);
  for (tp_lane_body *body = poses; body < poses + SURVEY_BATCHES; body++) {
    for (int j = 0; j < arm->joint_count; j++) {
      for (int k = 0; k < TP_LANE_COUNT; k++)
        body->joints[j][k] = tp_random_uniform(&random, arm->lower[j], arm->upper[j]);
    }
    tp_lane_pose(arm, body);
    survey_sizes(arm, body, check);
  }
  list_pairs(arm, poses, check);
}
