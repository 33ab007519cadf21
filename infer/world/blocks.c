#include "infer/world/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clones.h"
#include "infer/surfaces/surfaces.h"
#include "infer/world/clearing.h"

enum { MAX_REGIONS = 128, REGION_STEPS = TP_REGION_SIDE * TP_BLOCK_SIDE, BATCH = 256 };
static const float kHalfDiagonal = 0.8661F;  // of a unit cube

tp_status tp_blocks_open(float reach, float floor, float step, tp_blocks *blocks, tp_error *error) {
  const float farthest = step * REGION_STEPS * (MAX_REGIONS / 2.0F - 1);
  if (!(reach > 0 && reach <= farthest)) {
    return TP_REJECT(error, "the robot's reach must be above 0 and at most %.1f m, not %g",
                     farthest, reach);
  }
  const int regions = (int)(2 * reach / (step * REGION_STEPS)) + 2;
  // No two of the lattice's axes and the base's are within 25 degrees of each other.
  tp_frame frame = tp_frame_at(tp_vec(0, 0, 0), tp_vec(0.47F, 0.39F, 0.55F));
  frame.origin =
      tp_rotate(&frame, tp_scale(tp_vec(1, 1, 1), -step * REGION_STEPS * (float)regions / 2));
  int levels = 1;
  while (1 << levels < regions * TP_REGION_SIDE) levels++;
  *blocks = (tp_blocks){.lattice = {frame, step, regions},
                        .reach = reach,
                        .floor = floor,
                        .region_of = calloc((size_t)regions * regions * regions, sizeof(int)),
                        .returns.levels = levels,
                        .thinned.levels = levels,
                        .frontier.levels = levels};
  return blocks->region_of ? TP_OK : TP_NO_MEMORY(error);
}

void tp_blocks_free(tp_blocks *blocks) {
  tp_block_index_free(&blocks->returns);
  tp_block_index_free(&blocks->thinned);
  tp_block_index_free(&blocks->frontier);
  free(blocks->region_of);
  free(blocks->regions);
  free(blocks->listed);
  free(blocks->views);
  free(blocks->local.images);
  free((void *)blocks->local.capsules);
  free(blocks->scratch);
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

void tp_blocks_reserve(tp_blocks *blocks, int count) {
  if (blocks->count + count <= blocks->capacity) return;
  const int capacity = blocks->count + (count > blocks->count ? count : blocks->count);
  blocks->listed = resize(blocks, blocks->listed, capacity, sizeof *blocks->listed);
  blocks->views = resize(blocks, blocks->views, capacity, sizeof *blocks->views);
  if (!blocks->failed) blocks->capacity = capacity;
}

void tp_blocks_add_returns(tp_blocks *blocks, const tp_vec3 *points, int count, int view) {
  blocks->has_all_returns = false;
  tp_blocks_reserve(blocks, count);
  for (int first = 0; first < count && !blocks->failed; first += BATCH) {
    int keys[BATCH];
    const int size = count - first < BATCH ? count - first : BATCH;
    locate(blocks, points + first, size, keys);
    for (int i = 0; i < size; i++) {
      if (keys[i] < 0) continue;
      const int place = keys[i] / TP_REGION_BLOCKS, number = blocks->region_of[place];
      tp_region *region = number ? &blocks->regions[number - 1] : region_at(blocks, place);
      if (!region) return;
      const int block = keys[i] % TP_REGION_BLOCKS;
      blocks->listed[blocks->count] = (tp_listed_return){points[first + i], region->first[block]};
      blocks->views[blocks->count] = view;
      region->first[block] = ++blocks->count;
      region->occupied |= 1ULL << block;
    }
  }
}

void tp_blocks_forget(tp_blocks *blocks, tp_map_layer layer) {
  for (tp_region *region = blocks->regions; region < blocks->regions + blocks->region_count;
       region++) {
    region->built[layer] = 0;
    region->classified &= layer != TP_LAYER_FRONTIER;
  }
  memset(blocks->built_round[layer], 0, sizeof blocks->built_round[layer]);
  tp_block_index_clear(layer == TP_LAYER_FRONTIER ? &blocks->frontier : &blocks->returns);
  if (layer == TP_LAYER_RETURNS) tp_block_index_clear(&blocks->thinned);
  blocks->has_all_returns &= layer != TP_LAYER_RETURNS;
  blocks->changes++;
}

static bool reserve_scratch(tp_blocks *blocks, int count) {
  if (count <= blocks->scratch_capacity) return true;
  blocks->scratch = resize(blocks, blocks->scratch, 2 * (size_t)count, sizeof *blocks->scratch);
  if (!blocks->failed) blocks->scratch_capacity = 2 * count;
  return !blocks->failed;
}

static tp_vec3 middle_of(const tp_lattice *lattice, const int block[3], int side) {
  const float half = (float)side / 2;
  return tp_lattice_point(lattice, tp_add(tp_block_corner(block), tp_vec(half, half, half)));
}

// Copies the block's returns that have not been cleared to the scratch, and counts them.
static int list_returns(tp_blocks *blocks, const tp_free_space *space, const int block[3],
                        int first) {
  const tp_vec3 middle = middle_of(&blocks->lattice, block, TP_BLOCK_SIDE);
  tp_clearing clearing =
      tp_clearing_start(space->images, space->image_count, middle, blocks->local.images);
  int count = 0;
  for (int link = first; link; link = blocks->listed[link - 1].next) {
    const tp_vec3 point = blocks->listed[link - 1].point;
    if (tp_is_cleared(&clearing, point, blocks->views[link - 1])) continue;
    if (!reserve_scratch(blocks, count + 1)) break;
    blocks->scratch[count++] = point;
  }
  return count;
}

static int cell_of(const tp_lattice *lattice, tp_vec3 corner, tp_vec3 point) {
  const tp_vec3 at = tp_sub(tp_lattice_place(lattice, point), corner);
  const float last = TP_BLOCK_SIDE - 1;
  return tp_block_cell((int)tp_clamp(at.x, 0, last), (int)tp_clamp(at.y, 0, last),
                       (int)tp_clamp(at.z, 0, last));
}

static void build_returns(tp_blocks *blocks, const tp_free_space *space, const int block[3],
                          int first) {
  const int count = list_returns(blocks, space, block, first);
  if (!reserve_scratch(blocks, 3 * count)) return;
  const tp_vec3 *points = blocks->scratch, corner = tp_block_corner(block);
  tp_vec3 *sorted = blocks->scratch + count, thinned[TP_BLOCK_CELLS];
  int *cells = (int *)(sorted + count), starts[TP_BLOCK_CELLS + 1] = {0};
  for (int i = 0; i < count; i++) cells[i] = cell_of(&blocks->lattice, corner, points[i]);
  for (int i = 0; i < count; i++) starts[cells[i] + 1]++;
  int firsts[TP_BLOCK_CELLS + 1], used = 0;
  for (int cell = 0; cell < TP_BLOCK_CELLS; cell++) {
    firsts[used] = starts[cell];
    used += starts[cell + 1] > 0;
    starts[cell + 1] += starts[cell];
  }
  for (int i = 0; i < count; i++) sorted[starts[cells[i]]++] = points[i];
  for (int i = 0; i < used; i++) thinned[i] = sorted[firsts[i]];
  tp_block_index_add(&blocks->returns, block, sorted, count);
  tp_block_index_add(&blocks->thinned, block, thinned, used);
  blocks->changes++;
}

static bool is_mixed(tp_blocks *blocks, const tp_free_space *space, const int block[3], int side) {
  return tp_free_space_is_mixed(space, middle_of(&blocks->lattice, block, side),
                                kHalfDiagonal * (float)side * blocks->lattice.step, &blocks->local);
}

static void build_frontier(tp_blocks *blocks, const tp_free_space *space, const int block[3]) {
  if (!is_mixed(blocks, space, block, TP_BLOCK_SIDE)) return;
  tp_vec3 points[TP_MAX_BLOCK_FRONTIER + 1];
  const int count = tp_block_frontier(space, &blocks->local, &blocks->lattice, block, points);
  tp_block_index_add(&blocks->frontier, block, points, count);
  blocks->changes += count > 0;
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

// The ball is in blocks, and so are the bounds round it.
typedef struct {
  const tp_free_space *space;
  tp_map_layer layer;
  tp_vec3 centre;
  float radius;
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

static void build_region(tp_blocks *blocks, const request *asked, tp_region *region,
                         const int first[3]) {
  uint64_t *built = &region->built[asked->layer];
  if (asked->layer == TP_LAYER_RETURNS) {
    *built |= ~region->occupied;
  } else if (!region->classified) {
    region->classified = true;
    if (!is_mixed(blocks, asked->space, first, REGION_STEPS)) *built = ~0ULL;
  }
  if (!~*built) return;
  for (uint64_t left = blocks_within(asked, first) & ~*built; left; left &= left - 1) {
    const int number = __builtin_ctzll(left);
    const int block[3] = {first[0] + (number & 3), first[1] + (number >> 2 & 3),
                          first[2] + (number >> 4)};
    const tp_vec3 low = tp_vec((float)block[0], (float)block[1], (float)block[2]);
    if (tp_box_gap((tp_box){low, tp_add(low, tp_vec(1, 1, 1))}, asked->centre) >
        asked->radius * asked->radius)
      continue;
    *built |= 1ULL << number;
    if (asked->layer == TP_LAYER_RETURNS) {
      build_returns(blocks, asked->space, block, region->first[number]);
    } else {
      build_frontier(blocks, asked->space, block);
    }
  }
}

void tp_blocks_build(tp_blocks *blocks, const tp_free_space *space, tp_map_layer layer,
                     tp_vec3 centre, float radius) {
  if ((layer == TP_LAYER_RETURNS && blocks->has_all_returns) || !reserve_lists(blocks, space))
    return;
  const int regions = blocks->lattice.regions;
  request asked = {
      .space = space,
      .layer = layer,
      .centre = tp_scale(tp_lattice_place(&blocks->lattice, centre), 1.0F / TP_BLOCK_SIDE),
      .radius = radius / (TP_BLOCK_SIDE * blocks->lattice.step)};
  const float at[3] = {asked.centre.x, asked.centre.y, asked.centre.z};
  const float last = (float)(regions * TP_REGION_SIDE - 1);
  for (int axis = 0; axis < 3; axis++) {
    asked.low[axis] = (int)tp_min(tp_max(at[axis] - asked.radius, 0), last);
    asked.high[axis] = (int)tp_min(tp_max(at[axis] + asked.radius, 0), last);
  }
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

bool tp_blocks_are_built(const tp_blocks *blocks, tp_capsule around, bool with_frontier) {
  const tp_lattice *lattice = &blocks->lattice;
  const tp_vec3 ends[2] = {tp_lattice_place(lattice, around.from),
                           tp_lattice_place(lattice, around.to)};
  const tp_box box = tp_box_around(ends, 2);
  const float lows[3] = {box.low.x, box.low.y, box.low.z},
              highs[3] = {box.high.x, box.high.y, box.high.z};
  const float radius = around.radius / lattice->step, last = (float)(lattice->regions - 1);
  int low[3], high[3];
  for (int axis = 0; axis < 3; axis++) {
    low[axis] = (int)tp_clamp((lows[axis] - radius) / REGION_STEPS, 0, last);
    high[axis] = (int)tp_clamp((highs[axis] + radius) / REGION_STEPS, 0, last);
  }
  for (int z = low[2]; z <= high[2]; z++) {
    for (int y = low[1]; y <= high[1]; y++) {
      const int *numbers = &blocks->region_of[(z * lattice->regions + y) * lattice->regions];
      for (int x = low[0]; x <= high[0]; x++) {
        const tp_region *region = numbers[x] ? &blocks->regions[numbers[x] - 1] : NULL;
        if (region && (region->occupied & ~region->built[TP_LAYER_RETURNS])) return false;
        if (with_frontier && (!region || ~region->built[TP_LAYER_FRONTIER])) return false;
      }
    }
  }
  return true;
}
