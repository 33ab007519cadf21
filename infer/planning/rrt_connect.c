#include "infer/planning/rrt_connect.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clones.h"
#include "infer/planning/goal.h"
#include "kernels/collision/sweep.h"

// As tp_config_distance measures. m
static const float kSweptAtOnce = 0.04F;
static const float kSampleSpread = 0.35F;  // beyond the two ends, on each coordinate

enum { MAX_NODES = 4096, TRIED_ALONG_A_WAY = 4 };

static void between(const tp_arm *arm, const float *from, const float *to, float share,
                    float *config) {
  for (int i = 0; i < arm->dof; i++) config[i] = from[i] + share * (to[i] - from[i]);
}

bool tp_move_is_clear(tp_workspace *space, const float *from, const float *to, float spare) {
  const tp_task *task = &space->task;
  const tp_arm *arm = task->arm;
  float ends[2 * TP_MAX_DOF] = {0};
  tp_contact least[TP_HAZARD_COUNT];
  const float wanted = task->margin + spare;
  const float own = tp_min(tp_min(task->margin, wanted), TP_MAX_OWN_MARGIN);
  tp_sweep_args args = {1,
                        arm,
                        .floor = task->floor,
                        .configs = ends,
                        .contacts = least,
                        .first_only = true,
                        task->blind_segments};
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++)
    args.limit[hazard] = hazard == TP_HAZARD_FLOOR || hazard == TP_HAZARD_SELF ? own : wanted;
  const int parts = 1 + (int)(tp_config_distance(arm, from, to) / kSweptAtOnce);
  // From the middle outwards, where a blocked move is most often blocked.
  for (int k = 0; k < parts; k++) {
    const int part = (parts - 1) / 2 + (k % 2 ? (k + 1) / 2 : -k / 2);
    between(arm, from, to, (float)part / (float)parts, ends);
    between(arm, from, to, (float)(part + 1) / (float)parts, ends + arm->dof);
    tp_reveal_move(space, ends, ends + arm->dof, wanted);
    args.obstacles = task->obstacles;
    tp_sweep_on_host(&args);
    for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
      if (least[hazard].clearance < args.limit[hazard]) return false;
    }
  }
  return true;
}

typedef struct {
  float *configs;          // [MAX_NODES, dof]
  int parents[MAX_NODES];  // -1 at the root
  int count;
  int first_open;  // the nodes before it lie deep in a narrow place, and do not branch
} tree;

typedef struct {
  tp_workspace *space;
  tp_join_request request;
  int dof;
  float weights[TP_MAX_DOF];  // see tp_coordinate_weight
  tree trees[2];
  int meeting[2];  // a node of each, with a clear move between them
} trees;

static float *node_of(const trees *f, const tree *t, int at) {
  return t->configs + (ptrdiff_t)at * f->dof;
}

static bool is_open(const trees *f, const float *from, const float *to) {
  const tp_join_request *request = &f->request;
  return request->sampled
             ? tp_move_seems_clear(request->sampled, f->space, from, to, request->spare)
             : tp_move_is_clear(f->space, from, to, request->spare);
}

static int add_node(const trees *f, tree *t, const float *config, int parent) {
  memcpy(node_of(f, t, t->count), config, sizeof *config * f->dof);
  t->parents[t->count] = parent;
  return t->count++;
}

static void plant(const trees *f, const tp_waypoints *way, tree *t) {
  t->count = t->first_open = 0;
  add_node(f, t, way->configs[0], -1);
  for (int i = 1; i < way->count; i++) add_node(f, t, way->configs[i], i - 1);
  for (int i = way->count - 1; i >= 0 && way->count > 1; i--) {
    if (!is_open(f, way->configs[i], way->configs[i])) break;
    t->first_open = i;
  }
}

static int open_node(const tree *t, int step) {
  return t->first_open + (t->count - 1 - t->first_open) * step / (TRIED_ALONG_A_WAY - 1);
}

// The shortest ways are tried first.
static bool meet_directly(trees *f) {
  for (int sum = 0; sum < 2 * TRIED_ALONG_A_WAY - 1; sum++) {
    for (int step = 0; step < TRIED_ALONG_A_WAY; step++) {
      if (sum - step < 0 || sum - step >= TRIED_ALONG_A_WAY) continue;
      const int steps[2] = {step, sum - step};
      bool tried = false;
      for (int side = 0; side < 2; side++) {
        const tree *t = &f->trees[side];
        f->meeting[side] = open_node(t, steps[side]);
        tried |= steps[side] > 0 && f->meeting[side] == open_node(t, steps[side] - 1);
      }
      if (!tried && is_open(f, node_of(f, &f->trees[0], f->meeting[0]),
                            node_of(f, &f->trees[1], f->meeting[1])))
        return true;
    }
  }
  return false;
}

static int nearest_node(const trees *f, const tree *t, const float *target, float *distance) {
  int nearest = t->first_open;
  float least = INFINITY;
  for (int at = t->first_open; at < t->count; at++) {
    const float *config = node_of(f, t, at);
    float squared = 0;
    for (int i = 0; i < f->dof; i++)
      squared += f->weights[i] * (config[i] - target[i]) * (config[i] - target[i]);
    nearest = squared < least ? at : nearest;
    least = tp_min(squared, least);
  }
  *distance = sqrtf(least);
  return nearest;
}

// Grows by up to `strides` towards the target. Returns the last node on the way.
static int grow(trees *f, tree *t, const float *target, int strides, bool *arrived) {
  const float stride = f->request.stride;
  float left = 0;
  int at = nearest_node(f, t, target, &left);
  for (; strides > 0 && left > 0 && t->count < MAX_NODES; strides--) {
    float next[TP_MAX_DOF];
    between(f->space->task.arm, node_of(f, t, at), target, tp_min(stride / left, 1), next);
    if (!is_open(f, node_of(f, t, at), next)) break;
    at = add_node(f, t, next, at);
    left -= stride;
  }
  *arrived = left <= 0;
  return at;
}

static void draw_target(trees *f, float *target) {
  const tp_arm *arm = f->space->task.arm;
  tp_random *random = &f->request.random;
  between(arm, f->request.from->configs[f->request.from->count - 1],
          f->request.to->configs[f->request.to->count - 1], tp_random_uniform(random, 0, 1),
          target);
  const float spread = tp_random_uniform(random, 0, kSampleSpread);
  for (int i = 0; i < arm->dof; i++)
    target[i] += spread * tp_random_uniform(random, -1, 1) / sqrtf(f->weights[i]);
  // The rigid arm may have to go a long way round.
  if (tp_random_uniform(random, 0, 1) < f->request.roaming) {
    float near[TP_MAX_DOF];
    memcpy(near, target, sizeof *target * arm->dof);
    tp_draw_joints(arm, near, random, target);
  }
  tp_clamp_config(arm, target);
}

static bool meet_by_sampling(trees *f) {
  for (int sample = 0; sample < f->request.samples; sample++) {
    // The smaller tree is the one in a narrow place, and needs the more samples.
    const int side = sample % 4 ? f->trees[1].count < f->trees[0].count : sample / 4 % 2;
    tree *own = &f->trees[side];
    float target[TP_MAX_DOF] = {0};
    draw_target(f, target);
    const int known = own->count;
    bool arrived = false;
    f->meeting[side] = grow(f, own, target, f->request.sampled ? 1 : 2, &arrived);
    if (own->count == known) continue;
    f->meeting[1 - side] =
        grow(f, &f->trees[1 - side], node_of(f, own, f->meeting[side]), MAX_NODES, &arrived);
    if (arrived) return true;
  }
  return false;
}

static int depth_of(const tree *t, int at) {
  int depth = 0;
  for (; at >= 0; at = t->parents[at]) depth++;
  return depth;
}

static bool read_way(const trees *f, tp_waypoints *way) {
  const int middle = depth_of(&f->trees[0], f->meeting[0]);
  way->count = middle + depth_of(&f->trees[1], f->meeting[1]);
  if (way->count > TP_MAX_WAYPOINTS) return false;
  for (int side = 0; side < 2; side++) {
    const tree *t = &f->trees[side];
    int place = side ? middle : middle - 1;
    for (int at = f->meeting[side]; at >= 0; at = t->parents[at], place += side ? 1 : -1) {
      memcpy(way->configs[place], node_of(f, t, at), sizeof(float) * f->dof);
    }
  }
  return true;
}

// A sampled move that is blocked costs little, so those are tried from the far end.
static int farthest_reached(const trees *f, const tp_waypoints *way, int at, int last) {
  int next = f->request.sampled ? last : at + 1;
  while (f->request.sampled && next > at + 1 && !is_open(f, way->configs[at], way->configs[next]))
    next--;
  while (!f->request.sampled && next < last && is_open(f, way->configs[at], way->configs[next + 1]))
    next++;
  return next;
}

// Drops the waypoints that a straight move can pass over.
static void straighten(const trees *f, tp_waypoints *way) {
  const int last_open = way->count - 1 - f->trees[1].first_open;
  int kept = 0;
  for (int at = 0; at < way->count;) {
    int next = at + 1;
    if (at >= f->trees[0].first_open && at < last_open)
      next = farthest_reached(f, way, at, last_open);
    memmove(way->configs[kept++], way->configs[at], sizeof *way->configs);
    at = next;
  }
  way->count = kept;
}

tp_status tp_rrt_connect(tp_workspace *space, tp_join_request request, tp_waypoints *joined,
                         tp_error *error) {
  const tp_arm *arm = space->task.arm;
  float *nodes = malloc(sizeof(float[2][MAX_NODES]) * arm->dof);
  if (!nodes) return TP_NO_MEMORY(error);
  trees f;  // most of it is never touched, so it is not zeroed
  f.space = space;
  f.request = request;
  f.dof = arm->dof;
  for (int i = 0; i < arm->dof; i++) f.weights[i] = tp_coordinate_weight(arm, i);
  for (int side = 0; side < 2; side++) {
    f.trees[side].configs = nodes + (ptrdiff_t)side * MAX_NODES * arm->dof;
    plant(&f, side ? request.to : request.from, &f.trees[side]);
  }
  const bool direct = meet_directly(&f);
  const bool found = (direct || meet_by_sampling(&f)) && read_way(&f, joined);
  if (found && !direct) straighten(&f, joined);
  free(nodes);
  return found ? TP_OK
               : TP_FAIL(error, TP_UNSAFE, "no_plan",
                         "the search found no way from the start to the goal's approach");
}
