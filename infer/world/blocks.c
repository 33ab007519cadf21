#include "infer/world/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clones.h"
#include "infer/surfaces/surfaces.h"
#include "infer/world/clearing.h"

enum { MAX_REGIONS = 128, REGION_STEPS = TP_REGION_SIDE * TP_BLOCK_SIDE, BATCH = 256 };

tp_status tp_blocks_open(float reach, float floor, float step, tp_blocks *blocks, tp_error *error) {
  const float farthest = step * REGION_STEPS * (MAX_REGIONS / 2.0F - 1);
  if (!(reach > 0 && reach <= farthest)) {
    return TP_REJECT(error, "the robot's reach must be above 0 and at most %.1f m, not %g",
                     farthest, reach);
  }
  if (blocks->failed) tp_blocks_free(blocks);
  const int regions = (int)(2 * reach / (step * REGION_STEPS)) + 2;
  // No two of the lattice's axes and the base's are within 25 degrees of each other.
  tp_frame frame = tp_frame_at(tp_vec(0, 0, 0), tp_vec(0.47F, 0.39F, 0.55F));
  frame.origin =
      tp_rotate(&frame, tp_scale(tp_vec(1, 1, 1), -step * REGION_STEPS * (float)regions / 2));
  int levels = 1;
  while (1 << levels < regions * TP_REGION_SIDE) levels++;
  blocks->lattice = (tp_lattice){frame, step, regions};
  blocks->reach = reach;
  blocks->floor = floor;
  blocks->count = blocks->point_count = blocks->run_count = blocks->region_count = 0;
  blocks->returns.levels = blocks->thinned.levels = blocks->frontier.levels = levels;
  tp_blocks_forget(blocks, TP_LAYER_RETURNS);
  tp_blocks_forget(blocks, TP_LAYER_FRONTIER);
  free(blocks->region_of);
  blocks->region_of = calloc((size_t)regions * regions * regions, sizeof(int));
  return blocks->region_of ? TP_OK : TP_NO_MEMORY(error);
}

void tp_blocks_free(tp_blocks *blocks) {
  tp_block_index_free(&blocks->returns);
  tp_block_index_free(&blocks->thinned);
  tp_block_index_free(&blocks->frontier);
  free(blocks->region_of);
  free(blocks->regions);
  free(blocks->points);
  free(blocks->runs);
  free(blocks->local.images);
  free((void *)blocks->local.capsules);
  free(blocks->scratch);
  free(blocks->found_ahead);
  *blocks = (tp_blocks){0};
}

// Returns the array, which is as it was if memory has run out.
static void *resize(tp_blocks *blocks, void *items, size_t count, size_t size) {
  void *resized = realloc(items, (count + 1) * size);
  blocks->failed |= !resized;
  return resized ? resized : items;
}

// NULL when memory has run out.
static tp_region *region_at(tp_blocks *blocks, int place) {
  int *number = &blocks->region_of[place];
  if (*number) return &blocks->regions[*number - 1];
  if (blocks->region_count == blocks->region_capacity) {
    const int capacity = 2 * blocks->region_capacity + 256;
    blocks->regions = resize(blocks, blocks->regions, capacity, sizeof *blocks->regions);
    if (blocks->failed) return NULL;
    blocks->region_capacity = capacity;
  }
  blocks->regions[blocks->region_count] = (tp_region){0};
  *number = ++blocks->region_count;
  return &blocks->regions[*number - 1];
}

// A region's place times TP_REGION_BLOCKS, plus the block's number in it; -1 if it is not kept.
TP_CLONED_WIDE static void locate(const tp_blocks *blocks, const tp_vec3 *points, int count,
                                  int *keys) {
  const tp_lattice lattice = blocks->lattice;
  const float reach = blocks->reach, floor = blocks->floor;
  const float last = (float)(lattice.regions * REGION_STEPS - 1), regions = (float)lattice.regions;
  for (int i = 0; i < count; i++) {
    const tp_vec3 place = tp_lattice_place(&lattice, points[i]);
    const int x = (int)tp_clamp(place.x, 0, last) >> 3, y = (int)tp_clamp(place.y, 0, last) >> 3,
              z = (int)tp_clamp(place.z, 0, last) >> 3;
    const int region = (int)(((float)(z >> 2) * regions + (float)(y >> 2)) * regions) + (x >> 2);
    const bool kept =
        (tp_dot(points[i], points[i]) <= reach * reach) & !tp_is_on_floor(floor, points[i]);
    keys[i] = (region * TP_REGION_BLOCKS | (z & 3) << 4 | (y & 3) << 2 | (x & 3)) | ((int)kept - 1);
  }
}

// Returns the array, with room for `wanted` items unless memory has run out.
static void *reserve(tp_blocks *blocks, void *items, int wanted, size_t size, int *capacity) {
  if (wanted <= *capacity) return items;
  if (wanted < 2LL * *capacity && *capacity < INT_MAX / 2) wanted = 2 * *capacity;
  items = resize(blocks, items, wanted, size);
  if (!blocks->failed) *capacity = wanted;
  return items;
}

void tp_blocks_reserve(tp_blocks *blocks, int count) {
  blocks->points = reserve(blocks, blocks->points, blocks->point_count + count, sizeof(tp_vec3),
                           &blocks->point_capacity);
}

static void add_run(tp_blocks *blocks, tp_return_run run) {
  const int place = run.key / TP_REGION_BLOCKS, block = run.key % TP_REGION_BLOCKS;
  const int number = blocks->region_of[place];
  tp_region *region = number ? &blocks->regions[number - 1] : region_at(blocks, place);
  if (!region) return;
  run.next = region->first[block];
  blocks->runs[blocks->run_count] = run;
  region->first[block] = ++blocks->run_count;
  region->occupied |= 1ULL << block;
  blocks->count += run.count;
}

static void add_batch(tp_blocks *blocks, const tp_vec3 *points, int count, int view) {
  int keys[BATCH], starts[BATCH + 1], runs = 1;
  locate(blocks, points, count, keys);
  starts[0] = 0;
  for (int i = 1; i < count; i++) {
    starts[runs] = i;
    runs += keys[i] != keys[i - 1];
  }
  starts[runs] = count;
  if (runs == 1 && keys[0] < 0) return;
  blocks->runs = reserve(blocks, blocks->runs, blocks->run_count + runs, sizeof(tp_return_run),
                         &blocks->run_capacity);
  if (blocks->failed) return;
  for (const int *start = starts; start < starts + runs; start++) {
    const tp_return_run run = {blocks->point_count + *start, start[1] - *start, view,
                               .key = keys[*start]};
    if (run.key >= 0) add_run(blocks, run);
  }
  memcpy(blocks->points + blocks->point_count, points, sizeof *points * count);
  blocks->point_count += count;
}

void tp_blocks_add_returns(tp_blocks *blocks, const tp_vec3 *points, int count, int view) {
  blocks->has_all_returns = false;
  tp_blocks_reserve(blocks, count);
  for (int first = 0; first < count && !blocks->failed; first += BATCH)
    add_batch(blocks, points + first, count - first < BATCH ? count - first : BATCH, view);
}

void tp_blocks_drop_runs(tp_blocks *blocks, int count) {
  for (; count > 0; count--) {
    const tp_return_run *run = &blocks->runs[--blocks->run_count];
    blocks->regions[blocks->region_of[run->key / TP_REGION_BLOCKS] - 1]
        .first[run->key % TP_REGION_BLOCKS] = run->next;
    blocks->count -= run->count;
    blocks->point_count = run->first;
  }
}

void tp_blocks_list_returns(const tp_blocks *blocks, tp_vec3 *points) {
  for (const tp_return_run *run = blocks->runs; run < blocks->runs + blocks->run_count; run++) {
    memcpy(points, blocks->points + run->first, sizeof *points * run->count);
    points += run->count;
  }
}

void tp_blocks_forget(tp_blocks *blocks, tp_map_layer layer) {
  for (tp_region *region = blocks->regions; region < blocks->regions + blocks->region_count;
       region++) {
    region->built[layer] = 0;
    region->classified &= layer != TP_LAYER_FRONTIER;
    if (layer == TP_LAYER_FRONTIER) region->found_ahead = 0;
  }
  if (layer == TP_LAYER_FRONTIER) {
    free(blocks->found_ahead);
    blocks->found_ahead = NULL;
  }
  memset(blocks->built_round[layer], 0, sizeof blocks->built_round[layer]);
  tp_block_index_clear(layer == TP_LAYER_FRONTIER ? &blocks->frontier : &blocks->returns);
  if (layer == TP_LAYER_RETURNS) tp_block_index_clear(&blocks->thinned);
  blocks->has_all_returns &= layer != TP_LAYER_RETURNS;
  blocks->changes++;
}

static bool reserve_scratch(tp_blocks *blocks, int count) {
  blocks->scratch =
      reserve(blocks, blocks->scratch, count, sizeof(tp_vec3), &blocks->scratch_capacity);
  return !blocks->failed;
}

// Copies the block's returns that have not been cleared to the scratch, and counts them.
static int list_returns(tp_blocks *blocks, const tp_free_space *space, const int block[3],
                        int first) {
  const tp_vec3 middle = tp_cube_middle(&blocks->lattice, block, TP_BLOCK_SIDE);
  tp_clearing clearing =
      tp_clearing_start(space->images, space->image_count, middle, blocks->local.images);
  int count = 0;
  for (int link = first; link; link = blocks->runs[link - 1].next) {
    const tp_return_run run = blocks->runs[link - 1];
    if (!reserve_scratch(blocks, count + run.count)) break;
    for (int i = run.first + run.count - 1; i >= run.first; i--) {
      const tp_vec3 point = blocks->points[i];
      if (tp_may_be_cleared(&clearing, run.view) && tp_is_cleared(&clearing, point, run.view))
        continue;
      blocks->scratch[count++] = point;
    }
  }
  return count;
}

TP_CLONED_WIDE static void find_cells(tp_lattice lattice, tp_vec3 corner, const tp_vec3 *points,
                                      int count, int *cells) {
  const float last = TP_BLOCK_SIDE - 1;
  for (int i = 0; i < count; i++) {
    const tp_vec3 at = tp_sub(tp_lattice_place(&lattice, points[i]), corner);
    cells[i] = tp_block_cell((int)tp_clamp(at.x, 0, last), (int)tp_clamp(at.y, 0, last),
                             (int)tp_clamp(at.z, 0, last));
  }
}

// A counting sort by cell, of which a surface meets few. The first return of each speaks for it.
static void build_returns(tp_blocks *blocks, const tp_free_space *space, const int block[3],
                          int first) {
  const int count = list_returns(blocks, space, block, first);
  if (!reserve_scratch(blocks, 3 * count)) return;
  const tp_vec3 *points = blocks->scratch;
  tp_vec3 *sorted = blocks->scratch + count, thinned[TP_BLOCK_CELLS];
  int *cells = (int *)(sorted + count), starts[TP_BLOCK_CELLS] = {0};
  uint64_t met[TP_BLOCK_CELLS / 64] = {0};
  find_cells(blocks->lattice, tp_block_corner(block), points, count, cells);
  for (int i = 0; i < count; i++) {
    starts[cells[i]]++;
    met[cells[i] / 64] |= 1ULL << cells[i] % 64;
  }
  int firsts[TP_BLOCK_CELLS], used = 0, placed = 0;
  for (int word = 0; word < TP_BLOCK_CELLS / 64; word++) {
    for (uint64_t left = met[word]; left; left &= left - 1) {
      int *start = &starts[64 * word + __builtin_ctzll(left)];
      const int size = *start;
      *start = firsts[used++] = placed;
      placed += size;
    }
  }
  for (int i = 0; i < count; i++) sorted[starts[cells[i]]++] = points[i];
  for (int i = 0; i < used; i++) thinned[i] = sorted[firsts[i]];
  tp_block_index_add(&blocks->returns, block, sorted, count);
  tp_block_index_add(&blocks->thinned, block, thinned, used);
  blocks->changes++;
}

TP_CLONED_WIDE static void find_crossings(const tp_frontier_block *block,
                                          tp_block_crossings *found) {
  tp_find_crossings(block, tp_alone(), found);
}

static void add_crossings(tp_blocks *blocks, const int block[3], const tp_crossing *crossings,
                          int count) {
  const tp_frame steps = tp_block_steps(&blocks->lattice, block);
  tp_vec3 points[TP_MAX_BLOCK_FRONTIER];
  for (int i = 0; i < count; i++) points[i] = tp_crossing_point(&steps, crossings[i]);
  tp_block_index_add(&blocks->frontier, block, points, count);
  blocks->changes += count > 0;
}

// The block has that number in its region.
static void build_frontier(tp_blocks *blocks, const tp_free_space *space, const tp_region *region,
                           int number, const int block[3]) {
  const tp_region_frontier *ahead = blocks->found_ahead && region->found_ahead
                                        ? &blocks->found_ahead[region->found_ahead - 1]
                                        : NULL;
  if (ahead && number < ahead->found_blocks) {
    const uint16_t *start = &ahead->starts[number];
    add_crossings(blocks, block, ahead->crossings + start[0], start[1] - start[0]);
  } else if (tp_cube_is_mixed(space, &blocks->lattice, block, TP_BLOCK_SIDE, &blocks->local)) {
    tp_block_crossings found;
    find_crossings(
        &(tp_frontier_block){space, &blocks->local, tp_block_steps(&blocks->lattice, block)},
        &found);
    add_crossings(blocks, block, found.crossings, found.count);
  }
}

// Marks it as built if the frontier cannot pass through it.
static void classify(tp_blocks *blocks, const tp_free_space *space, tp_region *region,
                     const int first[3]) {
  if (!region->classified &&
      !tp_cube_is_mixed(space, &blocks->lattice, first, REGION_STEPS, &blocks->local))
    region->built[TP_LAYER_FRONTIER] = ~0ULL;
  region->classified = true;
}

static bool reserve_lists(tp_blocks *blocks, const tp_free_space *space) {
  const int wanted = space->image_count + space->track_count + TP_MAX_PASSAGES;
  if (wanted <= blocks->local_capacity) return true;
  tp_local_evidence *local = &blocks->local;
  local->images = resize(blocks, local->images, 2 * (size_t)wanted, sizeof(int));
  local->capsules = resize(blocks, (void *)local->capsules, wanted, sizeof(tp_capsule *));
  if (blocks->failed) return false;
  local->extents = local->images + wanted;
  blocks->local_capacity = wanted;
  return true;
}

int tp_blocks_list_mixed(tp_blocks *blocks, const tp_free_space *space, int most, int *firsts) {
  const int side = blocks->lattice.regions;
  if (!reserve_lists(blocks, space)) return 0;
  int count = 0;
  for (int place = 0; place < side * side * side && count < most; place++) {
    int *first = firsts + 3L * count;
    first[0] = TP_REGION_SIDE * (place % side);
    first[1] = TP_REGION_SIDE * (place / side % side);
    first[2] = TP_REGION_SIDE * (place / side / side);
    if (tp_norm(tp_cube_middle(&blocks->lattice, first, REGION_STEPS)) > blocks->reach) continue;
    tp_region *region = region_at(blocks, place);
    if (!region) break;
    classify(blocks, space, region, first);
    if (~region->built[TP_LAYER_FRONTIER]) region->found_ahead = ++count;
  }
  return count;
}

// The balls are in blocks, and so are the bounds round them.
typedef struct {
  const tp_free_space *space;
  tp_map_layer layer;
  tp_balls balls;
  int low[3], high[3];
} request;

// The bits of the region's blocks that lie within the request's bounds.
static uint64_t blocks_within(const request *asked, const int first[3]) {
  // Along each axis, the blocks from each of the region's four on, and then none.
  static const uint64_t from[3][TP_REGION_SIDE + 1] = {
      {~0ULL, 0xEEEEEEEEEEEEEEEEU, 0xCCCCCCCCCCCCCCCCU, 0x8888888888888888U, 0},
      {~0ULL, 0xFFF0FFF0FFF0FFF0U, 0xFF00FF00FF00FF00U, 0xF000F000F000F000U, 0},
      {~0ULL, ~0ULL << 16U, ~0ULL << 32U, ~0ULL << 48U, 0}};
  uint64_t all = ~0ULL;
  for (int axis = 0; axis < 3; axis++) {
    const int low = asked->low[axis] - first[axis], end = asked->high[axis] + 1 - first[axis];
    all &= from[axis][low > 0 ? low : 0] & ~from[axis][end < TP_REGION_SIDE ? end : TP_REGION_SIDE];
  }
  return all;
}

static bool meets_block(const tp_balls *balls, const int block[3]) {
  const tp_vec3 low = tp_vec((float)block[0], (float)block[1], (float)block[2]);
  const tp_box box = {low, tp_add(low, tp_vec(1, 1, 1))};
  float least = INFINITY;
  for (int k = 0; k < balls->count; k++) least = tp_min(tp_box_gap(box, balls->centres[k]), least);
  return least <= balls->radius * balls->radius;
}

static void build_region(tp_blocks *blocks, const request *asked, tp_region *region,
                         const int first[3]) {
  uint64_t *built = &region->built[asked->layer];
  if (asked->layer == TP_LAYER_RETURNS) {
    *built |= ~region->occupied;
  } else {
    classify(blocks, asked->space, region, first);
  }
  if (!~*built) return;
  for (uint64_t left = blocks_within(asked, first) & ~*built; left; left &= left - 1) {
    const int number = __builtin_ctzll(left);
    int block[3];
    tp_region_block(first, number, block);
    if (!meets_block(&asked->balls, block)) continue;
    *built |= 1ULL << number;
    if (asked->layer == TP_LAYER_RETURNS) {
      build_returns(blocks, asked->space, block, region->first[number]);
    } else {
      build_frontier(blocks, asked->space, region, number, block);
    }
  }
}

static void place_balls(const tp_lattice *lattice, const tp_balls *balls, request *asked) {
  const float per_metre = 1 / (TP_BLOCK_SIDE * lattice->step), radius = balls->radius * per_metre;
  tp_box box = tp_box_empty();
  asked->balls.count = balls->count;
  asked->balls.radius = radius;
  for (int k = 0; k < balls->count; k++) {
    const tp_vec3 centre = tp_scale(tp_untransform(&lattice->frame, balls->centres[k]), per_metre);
    asked->balls.centres[k] = centre;
    box = tp_box_add(box, centre);
  }
  const float low[3] = {box.low.x, box.low.y, box.low.z};
  const float high[3] = {box.high.x, box.high.y, box.high.z};
  const float last = (float)(lattice->regions * TP_REGION_SIDE - 1);
  for (int axis = 0; axis < 3; axis++) {
    asked->low[axis] = (int)tp_min(tp_max(low[axis] - radius, 0), last);
    asked->high[axis] = (int)tp_min(tp_max(high[axis] + radius, 0), last);
  }
}

void tp_blocks_build(tp_blocks *blocks, const tp_free_space *space, tp_map_layer layer,
                     const tp_balls *balls) {
  if ((layer == TP_LAYER_RETURNS && blocks->has_all_returns) || !reserve_lists(blocks, space))
    return;
  const int regions = blocks->lattice.regions;
  request asked;  // few of its balls are used, so it is not zeroed
  asked.space = space;
  asked.layer = layer;
  place_balls(&blocks->lattice, balls, &asked);
  for (int z = asked.low[2] >> 2; z <= asked.high[2] >> 2; z++) {
    for (int y = asked.low[1] >> 2; y <= asked.high[1] >> 2; y++) {
      for (int x = asked.low[0] >> 2; x <= asked.high[0] >> 2; x++) {
        const int place = (z * regions + y) * regions + x;
        const int number = blocks->region_of[place];
        if (layer == TP_LAYER_RETURNS && !number) continue;
        tp_region *region = number ? &blocks->regions[number - 1] : region_at(blocks, place);
        if (region && ~region->built[layer])
          build_region(blocks, &asked, region, (int[]){4 * x, 4 * y, 4 * z});
      }
    }
  }
  blocks->failed |= blocks->returns.failed || blocks->thinned.failed || blocks->frontier.failed;
}
