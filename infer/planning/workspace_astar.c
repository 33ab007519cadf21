// A* over a grid of cubes, whose distances are measured only as they are reached.
#include "infer/planning/workspace_astar.h"

#include <stdlib.h>

#include "infer/points/voxel_hash.h"

enum { MAX_CELLS = 60000, MAX_QUEUED = 4 * MAX_CELLS };

// In radii of the tip. Two neighbours with that room cannot have a surface between them.
static const float kCell = 0.6F;
static const float kMinRoom = 0.8F;
static const float kCoarseCell = 1.25F, kCoarseMinRoom = 1.15F;
static const float kRoomyMinRoom = 1.65F;  // but for a line's two ends, which may be anywhere
static const float kAmpleRoom = 3;
// A step costs its length times 1 + kNarrowness (radius / room)^2.
static const float kNarrowness = 2;
// What hidden space adds to that, where a line may cross it at all.
static const float kHiddenCost = 3;
// A line that the tip's camera is to explore keeps to the middle of what is known, and hidden space
// costs it as the edge of that does. What is hidden as seen from the open is mostly the inside of
// something, which will turn out to be closed on that side. So such an entry costs a long detour
// (m), and one from a passage nothing.
static const float kExploredCost = 1.5F, kOpenEntryCost = 1, kExploringGreed = 3;
static const float kGreed = 1.8F;  // the cost of a metre that the search expects

typedef struct {
  tp_vec3 centre;
  float room, cost, length;
  float toll;  // on each metre here, for narrowness and hidden space
  int parent;
  bool closed, hidden;
  float entry_cost;  // of hidden space from here; negative until it is needed
} cell;

typedef struct {
  float rank;
  int cell;
} entry;

typedef struct {
  tp_workspace *space;
  const tp_task *task;
  const tp_guide_request *request;
  float radius, longest;
  float step, min_room;
  tp_voxels voxels;  // of places less the goal, so that it is a cell's centre
  cell *cells;
  entry *heap;
  int queued;
} astar;

static void push(astar *w, entry added) {
  int at = w->queued++;
  for (; at > 0 && w->heap[(at - 1) / 2].rank > added.rank; at = (at - 1) / 2)
    w->heap[at] = w->heap[(at - 1) / 2];
  w->heap[at] = added;
}

static int pop(astar *w) {
  const int first = w->heap[0].cell;
  const entry last = w->heap[--w->queued];
  int at = 0;
  for (int child = 1; child < w->queued; at = child, child = 2 * at + 1) {
    child += child + 1 < w->queued && w->heap[child + 1].rank < w->heap[child].rank;
    if (w->heap[child].rank >= last.rank) break;
    w->heap[at] = w->heap[child];
  }
  w->heap[at] = last;
  return first;
}

static float room_at(const astar *w, tp_vec3 point) {
  const tp_guide_request *request = w->request;
  for (int i = 0; i < request->blocked_count; i++) {
    if (tp_distance(point, request->blocked[i].centre) < request->blocked[i].radius) return 0;
  }
  float room = tp_clamp(point.z - w->task->floor, 0, kAmpleRoom * w->radius);
  for (int i = 0; i < request->shunned_count; i++)
    room = tp_min(room, tp_distance(point, request->shunned[i]));
  return tp_workspace_distance(w->space, point, room);
}

static float narrowness(const astar *w, float room) {
  const float tightness = w->radius / tp_max(room, w->min_room);
  return kNarrowness * tightness * tightness;
}

static float toll_at(const astar *w, const cell *at) {
  if (!w->request->explores) return narrowness(w, at->room) + (at->hidden ? kHiddenCost : 0);
  if (at->hidden) return narrowness(w, at->room) + kExploredCost;
  tp_workspace known = *w->space;
  known.through_hidden = false;
  return narrowness(w, tp_workspace_distance(&known, at->centre, at->room));
}

static float room_needed(const astar *w, tp_vec3 point) {
  const float from_ends =
      tp_min(tp_distance(point, w->request->tip), tp_distance(point, w->request->anchor));
  const bool roomy = w->request->grid == TP_GRID_ROOMY && from_ends > kAmpleRoom * w->radius;
  return roomy ? kRoomyMinRoom * w->radius : w->min_room;
}

// Numbers the cells at these centres, and measures the new ones.
static void locate(astar *w, const tp_vec3 *centres, int count, int *numbers) {
  const float half = w->step / 2;
  tp_vec3 offsets[TP_VOXEL_BLOCK];
  for (int k = 0; k < count; k++)
    offsets[k] = tp_add(tp_sub(centres[k], w->request->tip), tp_vec(half, half, half));
  const int known = w->voxels.count;
  tp_voxels_assign(&w->voxels, offsets, count, numbers);
  for (int k = 0; k < count; k++) {
    if (numbers[k] < known) continue;
    const float room = room_at(w, centres[k]);
    w->cells[numbers[k]] = (cell){centres[k], room, .cost = INFINITY,
                                  .closed = room < room_needed(w, centres[k]), .entry_cost = -1};
    cell *added = &w->cells[numbers[k]];
    added->hidden = w->space->through_hidden && !added->closed &&
                    tp_map_state_at(w->space->map, centres[k]) == TP_PLACE_HIDDEN;
    if (!added->closed) added->toll = toll_at(w, added);
  }
}

enum { PASSAGE_AXES = 7 };
// How far a ray goes, in radii of the tip.
static const float kPassageRange = 12;

static bool ray_meets_surface(tp_workspace *space, tp_vec3 origin, tp_vec3 direction) {
  const float radius = tp_tip_radius(space->task.arm), range = kPassageRange * radius;
  for (float along = 0; along < range;) {
    const float room =
        tp_workspace_surface(space, tp_along(origin, direction, along), 4 * radius).distance;
    if (room < radius / 2) return true;
    along += room;
  }
  return false;
}

static bool is_closed_along(tp_workspace *space, tp_vec3 point, int axis) {
  const tp_vec3 direction = tp_spiral_direction(axis, 2 * PASSAGE_AXES);
  return ray_meets_surface(space, point, direction) &&
         ray_meets_surface(space, point, tp_scale(direction, -1));
}

bool tp_is_in_a_passage(tp_workspace *space, tp_vec3 point) {
  for (int axis = 0; axis < PASSAGE_AXES; axis++) {
    if (is_closed_along(space, point, axis)) return true;
  }
  return false;
}

// The line runs from the goal, so it leaves hidden space where the arm will enter.
static float entry_cost(astar *w, const cell *from, cell *to) {
  if (!w->request->explores || to->hidden || !from->hidden) return 0;
  if (to->entry_cost < 0)
    to->entry_cost = tp_is_in_a_passage(w->space, to->centre) ? 0 : kOpenEntryCost;
  return to->entry_cost;
}

static void expand(astar *w, int from) {
  const cell own = w->cells[from];
  tp_vec3 centres[TP_VOXEL_BLOCK];
  int numbers[TP_VOXEL_BLOCK];
  int count = 0;
  for (int x = -1; x <= 1; x++) {
    for (int y = -1; y <= 1; y++) {
      for (int z = -1; z <= 1; z++)
        centres[count++] = tp_along(own.centre, tp_vec((float)x, (float)y, (float)z), w->step);
    }
  }
  locate(w, centres, count, numbers);
  for (int k = 0; k < count; k++) {
    cell *next = &w->cells[numbers[k]];
    if (next->closed) continue;
    const float step = tp_distance(own.centre, next->centre);
    const float left = tp_distance(next->centre, w->request->anchor);
    if (own.length + step + left > w->longest) continue;
    const float cost = own.cost + step * (1 + next->toll) + entry_cost(w, &own, next);
    if (cost >= next->cost) continue;
    next->cost = cost;
    next->length = own.length + step;
    next->parent = from;
    push(w, (entry){cost + (w->request->explores ? kExploringGreed : kGreed) * left, numbers[k]});
  }
}

// The cell at the anchor, or -1.
static int spread(astar *w) {
  int first = 0;
  locate(w, &w->request->tip, 1, &first);
  w->cells[0] =
      (cell){w->request->tip, w->cells[0].room, .parent = -1, .hidden = w->cells[0].hidden};
  push(w, (entry){0, 0});
  while (w->queued > 0 && w->queued <= MAX_QUEUED - TP_VOXEL_BLOCK &&
         w->voxels.count <= MAX_CELLS - TP_VOXEL_BLOCK && !w->voxels.failed) {
    const int at = pop(w);
    if (w->cells[at].closed) continue;
    w->cells[at].closed = true;
    if (tp_distance(w->cells[at].centre, w->request->anchor) <
        (w->request->to_anchor_itself ? w->cells[at].room : kAmpleRoom * w->radius))
      return at;
    expand(w, at);
  }
  return -1;
}

static void trace(const astar *w, int end, tp_guide_path *line) {
  const float spacing = tp_leading_length(w->task->arm) / (float)tp_guide_points(w->task->arm);
  float least = INFINITY;
  const cell *at = &w->cells[end];
  line->length = at->length + tp_distance(at->centre, w->request->anchor);
  for (int k = tp_guide_points(w->task->arm); k >= 0; k--) {
    const float length = spacing * (float)k;
    while (at->parent >= 0 && w->cells[at->parent].length >= length) at = &w->cells[at->parent];
    const cell *before = at->parent >= 0 ? &w->cells[at->parent] : at;
    const float share = (length - before->length) / tp_max(at->length - before->length, 1e-9F);
    line->points[k] = tp_lerp(before->centre, at->centre, tp_min(share, 1));
    line->distances[k] = at->room;
    if (k < 2 || at->room >= least) continue;
    least = at->room;
    line->narrowest = (tp_blocked_region){
        at->centre, tp_min(1.3F * at->room, tp_distance(at->centre, w->request->tip) - w->radius)};
  }
}

tp_status tp_guide_path_find(tp_workspace *space, const tp_guide_request *request,
                             tp_guide_path *line, tp_error *error) {
  const tp_task *task = &space->task;
  const float radius = tp_tip_radius(task->arm);
  const float step = radius * (request->grid != TP_GRID_FINE ? kCoarseCell : kCell);
  astar w = {.space = space,
             .task = task,
             .request = request,
             .radius = radius,
             .longest = 1.2F * tp_distance(request->tip, request->anchor) +
                        1.5F * tp_leading_length(task->arm),
             .step = step,
             .min_room = radius * (request->grid != TP_GRID_FINE ? kCoarseMinRoom : kMinRoom),
             .voxels = tp_voxels_make(step),
             .cells = malloc(MAX_CELLS * sizeof(cell)),
             .heap = malloc(MAX_QUEUED * sizeof(entry))};
  const int end = w.cells && w.heap ? spread(&w) : -1;
  const bool failed = !w.cells || !w.heap || w.voxels.failed;
  if (end >= 0 && !failed) trace(&w, end, line);
  tp_voxels_free(&w.voxels);
  free(w.cells);
  free(w.heap);
  if (failed) return TP_NO_MEMORY(error);
  return end >= 0
             ? TP_OK
             : TP_FAIL(error, TP_UNSAFE, "no_plan", "no way near the goal is as wide as the tip");
}
