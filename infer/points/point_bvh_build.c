#include "infer/points/point_bvh_build.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/math/aabb.h"
#include "core/util/clones.h"

enum {
  MAX_AXIS_BITS = 8,
  MAX_BUCKETS = 1U << (3U * MAX_AXIS_BITS / 2),
  LONGEST_TIE = 2 * TP_BVH_LEAF,
  KEY_BITS = 3 * MAX_AXIS_BITS,
  FIRST_LEAP_FLOOR = 9 * KEY_BITS,
  LEAF_SLACK = 3,
  AHEAD = 64,  // points that are fetched early, since the curve visits them out of order
};

typedef struct {
  uint32_t key;
  int point;
} entry;

// Moves bit k of a byte to bit 3 k.
static uint32_t spread(uint32_t bits) {
  bits = (bits | (bits << 8U)) & 0x00F00FU;
  bits = (bits | (bits << 4U)) & 0x0C30C3U;
  return (bits | (bits << 2U)) & 0x249249U;
}

// Gives each entry its place along the Morton curve through the entries' own bounding cube. False
// if they all coincide.
static bool assign_keys(const tp_vec3 *points, entry *entries, int count, unsigned axis_bits) {
  tp_box box = tp_box_empty();
  for (int i = 0; i < count; ++i) box = tp_box_add(box, points[entries[i].point]);
  const float side = tp_box_longest(box);
  if (side < 1e-9F || isinf(side)) return false;

  uint32_t spreads[1U << MAX_AXIS_BITS] = {0};
  for (uint32_t i = 0; i < 1U << axis_bits; ++i) spreads[i] = spread(i);
  const float scale = ((float)(1U << axis_bits) - 0.01F) / side;
  for (int i = 0; i < count; ++i) {
    const tp_vec3 at = tp_scale(tp_sub(points[entries[i].point], box.low), scale);
    entries[i].key = spreads[(int)at.x] | spreads[(int)at.y] << 1U | spreads[(int)at.z] << 2U;
  }
  return true;
}

// A radix sort of keys that have two digits of `bits` each.
static void sort_keys(entry *entries, entry *spare, int count, unsigned bits) {
  const uint32_t mask = (1U << bits) - 1;
  int low[MAX_BUCKETS + 1];
  int high[MAX_BUCKETS + 1];
  memset(low, 0, (mask + 2) * sizeof *low);
  memset(high, 0, (mask + 2) * sizeof *high);
  for (int i = 0; i < count; ++i) {
    ++low[(entries[i].key & mask) + 1];
    ++high[(entries[i].key >> bits) + 1];
  }
  for (uint32_t i = 0; i < mask; ++i) {
    low[i + 1] += low[i];
    high[i + 1] += high[i];
  }
  for (int i = 0; i < count; ++i) spare[low[entries[i].key & mask]++] = entries[i];
  for (int i = 0; i < count; ++i) entries[high[spare[i].key >> bits]++] = spare[i];
}

// Long runs of one key are sorted again at their own scale, so an outlier cannot flatten the order.
// Each level is several times smaller than the last, so a float's range bounds the depth. An
// entry's *leap* grows with the largest cube that the curve leaves to reach it; those set here lie
// above `floor`.
static void sort_along_curve(const tp_vec3 *points, entry *entries, entry *spare, int count,
                             int floor, uint8_t *leaps) {
  unsigned axis_bits = 3;
  while (axis_bits < MAX_AXIS_BITS && 1U << (2 * axis_bits) < (unsigned)count) ++axis_bits;
  if (!assign_keys(points, entries, count, axis_bits)) return;
  const unsigned digit = (3 * axis_bits + 1) / 2;
  sort_keys(entries, spare, count, digit);
  for (int i = 1; i < count; ++i)
    leaps[i] =
        (uint8_t)(floor + 31 - __builtin_clz((entries[i].key ^ entries[i - 1].key) << 1U | 1U));

  for (int first = 0; first + LONGEST_TIE < count; ++first) {
    int end = first + LONGEST_TIE;
    if (entries[end].key != entries[first].key) continue;
    while (end < count && entries[end].key == entries[first].key) ++end;
    sort_along_curve(points, entries + first, spare, end - first, floor > 0 ? floor - KEY_BITS : 0,
                     leaps + first);
    first = end - 1;
  }
}

// By halves, which vectorises. values: [TP_BVH_LEAF]
static void find_range(const float *values, float *low, float *high) {
  float least[TP_BVH_LEAF / 4], most[TP_BVH_LEAF / 4];
  TP_LANES
  for (int k = 0; k < TP_BVH_LEAF / 4; ++k) {
    least[k] = tp_min(tp_min(values[k], values[k + 4]), tp_min(values[k + 8], values[k + 12]));
    most[k] = tp_max(tp_max(values[k], values[k + 4]), tp_max(values[k + 8], values[k + 12]));
  }
  *low = tp_min(tp_min(least[0], least[1]), tp_min(least[2], least[3]));
  *high = tp_max(tp_max(most[0], most[1]), tp_max(most[2], most[3]));
}

TP_CLONED_WIDE tp_box tp_bvh_fill_leaf(const tp_vec3 *points, int count, tp_bvh_leaf *leaf) {
  tp_vec3 padded[TP_BVH_LEAF];
  for (int k = 0; count < TP_BVH_LEAF && k < TP_BVH_LEAF; ++k)
    padded[k] = points[k < count ? k : 0];
  const tp_vec3 *full = count < TP_BVH_LEAF ? padded : points;
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_BVH_LEAF; ++k) {
    leaf->x[k] = full[k].x;
    leaf->y[k] = full[k].y;
    leaf->z[k] = full[k].z;
  }
  tp_box box;
  find_range(leaf->x, &box.low.x, &box.high.x);
  find_range(leaf->y, &box.low.y, &box.high.y);
  find_range(leaf->z, &box.low.z, &box.high.z);
  for (int k = count; k < TP_BVH_LEAF; ++k) leaf->x[k] = leaf->y[k] = leaf->z[k] = TP_BVH_FAR;
  return box;
}

void tp_bvh_set_box(tp_bvh_node *node, int child, tp_box box) {
  node->low[0][child] = box.low.x;
  node->low[1][child] = box.low.y;
  node->low[2][child] = box.low.z;
  node->high[0][child] = box.high.x;
  node->high[1][child] = box.high.y;
  node->high[2][child] = box.high.z;
}

tp_box tp_bvh_fill_node(const tp_box *boxes, int count, tp_bvh_node *node) {
  const tp_vec3 nowhere = {INFINITY, INFINITY, INFINITY};
  tp_box whole = tp_box_empty();
  for (int k = 0; k < TP_BVH_FAN; ++k) {
    if (k < count) whole = tp_box_join(whole, boxes[k]);
    tp_bvh_set_box(node, k, k < count ? boxes[k] : (tp_box){nowhere, nowhere});
  }
  return whole;
}

// What a tree's leaves hold. `fill` writes one from `count` entries, and returns their bounds.
typedef struct {
  const void *items;
  int per_leaf;
  size_t leaf_size;
  tp_box (*fill)(const void *items, const entry *entries, int count, void *leaf);
} leaf_kind;

static tp_box fill_points(const void *items, const entry *entries, int count, void *leaf) {
  const tp_vec3 *points = items;
  tp_vec3 own[TP_BVH_LEAF];
  for (int k = 0; k < count; ++k) {
    __builtin_prefetch(&points[entries[k + AHEAD].point]);
    own[k] = points[entries[k].point];
  }
  return tp_bvh_fill_leaf(own, count, leaf);
}

static void set_lane(float values[3][TP_TRIANGLE_LEAF], int lane, tp_vec3 vector) {
  values[0][lane] = vector.x;
  values[1][lane] = vector.y;
  values[2][lane] = vector.z;
}

// In doubles, since the sides of a long, thin triangle nearly cancel.
static tp_vec3 normal_of(tp_vec3 a, tp_vec3 b) {
  const double x = (double)a.y * b.z - (double)a.z * b.y;
  const double y = (double)a.z * b.x - (double)a.x * b.z;
  const double z = (double)a.x * b.y - (double)a.y * b.x;
  const double scale = 1 / (sqrt(x * x + y * y + z * z) + 1e-300);
  return tp_vec((float)(x * scale), (float)(y * scale), (float)(z * scale));
}

static tp_box fill_triangles(const void *items, const entry *entries, int count, void *memory) {
  const tp_triangle *triangles = items;
  tp_triangle_leaf *leaf = memory;
  tp_box box = tp_box_empty();
  for (int k = 0; k < TP_TRIANGLE_LEAF; ++k) {
    const tp_vec3 *corners = triangles[entries[k < count ? k : 0].point].corners;
    const tp_vec3 first = tp_sub(corners[1], corners[0]), second = tp_sub(corners[2], corners[0]);
    set_lane(leaf->corner, k, corners[0]);
    set_lane(leaf->first, k, first);
    set_lane(leaf->second, k, second);
    set_lane(leaf->normal, k, normal_of(first, second));
    box = tp_box_join(box, tp_box_around(corners, 3));
  }
  return box;
}

// Cuts a row of items into groups of at most `most`, and counts them. One that spanned a long leap
// would have a box that every search enters, so none holds a leap longer by `slack` than that to
// its own first item. `sizes` gets the groups' sizes, and `leaps` becomes theirs.
static int group(uint8_t *leaps, int count, int most, int slack, uint8_t *sizes) {
  int groups = 0;
  for (int first = 0, end = 1; first < count; first = end++) {
    const int longest = leaps[first] + slack;
    for (int i = end + 1; i <= first + most && end < count && leaps[end] <= longest; ++i) {
      end = i == count || leaps[i] >= leaps[end] ? i : end;
    }
    leaps[groups] = leaps[first];
    sizes[groups++] = (uint8_t)(end - first);
  }
  return groups;
}

typedef struct {
  entry *entries;  // [2 count + AHEAD]
  uint8_t *leaps, *sizes;
  tp_box *boxes;
  tp_bvh_node *nodes;
  int node_count;
  char *leaves;
} builder;

// From the leaves' boxes up to the root. False when memory has run out.
static bool add_nodes(builder *b, int children) {
  for (int level = 0, first_child = 0; level == 0 || children > 1; ++level) {
    if (level >= TP_BVH_LOOSE_LEVELS) memset(b->leaps, 0, children);
    const int parents = group(b->leaps, children, TP_BVH_FAN, 0, b->sizes);
    tp_bvh_node *nodes = realloc(b->nodes, (size_t)(b->node_count + parents) * sizeof *nodes);
    if (!nodes) return false;
    b->nodes = nodes;
    for (int i = 0, first = 0; i < parents; first += b->sizes[i++]) {
      tp_bvh_node *node = &nodes[b->node_count + i];
      b->boxes[i] = tp_bvh_fill_node(&b->boxes[first], b->sizes[i], node);
      node->first_child = first_child + first;
      node->has_leaves = level == 0;
    }
    first_child = b->node_count;
    b->node_count += parents;
    children = parents;
  }
  return true;
}

static tp_point_bvh build(const tp_vec3 *places, int count, leaf_kind kind, builder *b,
                          tp_pool *host) {
  for (int i = 0; i < count; ++i) b->entries[i] = (entry){.point = i};
  b->leaps[0] = UINT8_MAX;
  sort_along_curve(places, b->entries, b->entries + count, count, FIRST_LEAP_FLOOR, b->leaps);
  memset(b->entries + count, 0, AHEAD * sizeof *b->entries);
  const int leaf_count = group(b->leaps, count, kind.per_leaf, LEAF_SLACK, b->sizes);
  b->leaves = tp_pool_adopt(host, aligned_alloc(TP_LEAF_ALIGNMENT, leaf_count * kind.leaf_size));
  b->boxes = calloc(leaf_count, sizeof *b->boxes);
  if (!b->leaves || !b->boxes) return (tp_point_bvh){0};
  for (int i = 0, first = 0; i < leaf_count; first += b->sizes[i++]) {
    b->boxes[i] =
        kind.fill(kind.items, &b->entries[first], b->sizes[i], b->leaves + i * kind.leaf_size);
  }
  const bool built = add_nodes(b, leaf_count);
  const tp_bvh_node *nodes = tp_pool_adopt(host, b->nodes);
  if (!built || !nodes) return (tp_point_bvh){0};
  return (tp_point_bvh){count, b->node_count, leaf_count, nodes, NULL, b->node_count - 1};
}

// The tree over items that lie at `places`, and its leaves.
static tp_point_bvh build_tree(const tp_vec3 *places, int count, leaf_kind kind,
                               const void **leaves, tp_pool *host) {
  *leaves = NULL;
  if (count <= 0) return (tp_point_bvh){0};
  builder b = {.entries = malloc(sizeof(entry) * (2 * (size_t)count + AHEAD)),
               .leaps = calloc(count, 1),
               .sizes = malloc(count)};
  const tp_point_bvh index = places && b.entries && b.leaps && b.sizes
                                 ? build(places, count, kind, &b, host)
                                 : (tp_point_bvh){0};
  host->failed |= index.count == 0;
  *leaves = b.leaves;
  free(b.entries);
  free(b.leaps);
  free(b.sizes);
  free(b.boxes);
  return index;
}

tp_point_bvh tp_point_bvh_build(const tp_vec3 *points, int count, tp_pool *host) {
  const leaf_kind kind = {points, TP_BVH_LEAF, sizeof(tp_bvh_leaf), fill_points};
  const void *leaves = NULL;
  tp_point_bvh index = build_tree(points, count, kind, &leaves, host);
  index.leaves = leaves;
  return index;
}

tp_triangle_bvh tp_triangle_bvh_build(const tp_triangle *triangles, int count, tp_pool *host) {
  const leaf_kind kind = {triangles, TP_TRIANGLE_LEAF, sizeof(tp_triangle_leaf), fill_triangles};
  tp_vec3 *middles = malloc(sizeof *middles * ((size_t)count + 1));
  for (int i = 0; middles && i < count; ++i) {
    const tp_box box = tp_box_around(triangles[i].corners, 3);
    middles[i] = tp_lerp(box.low, box.high, 0.5F);
  }
  const void *leaves = NULL;
  const tp_point_bvh tree = build_tree(middles, count, kind, &leaves, host);
  free(middles);
  return (tp_triangle_bvh){tree, leaves};
}

tp_point_bvh tp_point_bvh_upload(const tp_point_bvh *index, tp_pool *pool) {
  if (index->count == 0) return (tp_point_bvh){0};
  tp_point_bvh copy = *index;
  copy.nodes = tp_pool_copy(pool, index->nodes, index->node_count, sizeof *index->nodes);
  if (index->leaves)
    copy.leaves = tp_pool_copy(pool, index->leaves, index->leaf_count, sizeof *index->leaves);
  return copy;
}

tp_triangle_bvh tp_triangle_bvh_upload(const tp_triangle_bvh *bvh, tp_pool *pool) {
  if (bvh->tree.count == 0) return (tp_triangle_bvh){0};
  return (tp_triangle_bvh){
      tp_point_bvh_upload(&bvh->tree, pool),
      tp_pool_copy(pool, bvh->leaves, bvh->tree.leaf_count, sizeof *bvh->leaves)};
}
