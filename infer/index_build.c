#include "infer/index_build.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/box.h"

enum {
  MOST_AXIS_BITS = 8,
  MOST_BUCKETS = 1U << (3U * MOST_AXIS_BITS / 2),
  LONGEST_TIE = 2 * TP_INDEX_LEAF,
  KEY_BITS = 3 * MOST_AXIS_BITS,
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

  uint32_t spreads[1U << MOST_AXIS_BITS] = {0};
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
  int low[MOST_BUCKETS + 1];
  int high[MOST_BUCKETS + 1];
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
  while (axis_bits < MOST_AXIS_BITS && 1U << (2 * axis_bits) < (unsigned)count) ++axis_bits;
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

// Fills a leaf from `count` entries, and returns their bounds.
static tp_box fill_leaf(const tp_vec3 *points, const entry *entries, int count,
                        tp_index_leaf *leaf) {
  tp_box box = tp_box_empty();
  for (int k = 0; k < TP_INDEX_LEAF; ++k) {
    tp_vec3 point = {TP_INDEX_FAR, TP_INDEX_FAR, TP_INDEX_FAR};
    if (k < count) {
      point = points[entries[k].point];
      box = tp_box_add(box, point);
    }
    leaf->x[k] = point.x;
    leaf->y[k] = point.y;
    leaf->z[k] = point.z;
  }
  return box;
}

// Fills a node from `count` children's boxes, and returns their bounds.
static tp_box fill_node(const tp_box *boxes, int count, tp_index_node *node) {
  const tp_vec3 nowhere = {INFINITY, INFINITY, INFINITY};
  tp_box whole = tp_box_empty();
  for (int k = 0; k < TP_INDEX_FAN; ++k) {
    const tp_box box = k < count ? boxes[k] : (tp_box){nowhere, nowhere};
    if (k < count) whole = tp_box_join(whole, box);
    node->low[0][k] = box.low.x;
    node->low[1][k] = box.low.y;
    node->low[2][k] = box.low.z;
    node->high[0][k] = box.high.x;
    node->high[1][k] = box.high.y;
    node->high[2][k] = box.high.z;
  }
  return whole;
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
  entry *entries;  // [2 count]
  uint8_t *leaps, *sizes;
  tp_box *boxes;
  tp_index_node *nodes;
  int node_count;
} builder;

// From the leaves' boxes up to the root. False when memory has run out.
static bool add_nodes(builder *b, int children) {
  for (int level = 0, first_child = 0; level == 0 || children > 1; ++level) {
    if (level >= TP_INDEX_LOOSE_LEVELS) memset(b->leaps, 0, children);
    const int parents = group(b->leaps, children, TP_INDEX_FAN, 0, b->sizes);
    tp_index_node *nodes = realloc(b->nodes, (size_t)(b->node_count + parents) * sizeof *nodes);
    if (!nodes) return false;
    b->nodes = nodes;
    for (int i = 0, first = 0; i < parents; first += b->sizes[i++]) {
      tp_index_node *node = &nodes[b->node_count + i];
      b->boxes[i] = fill_node(&b->boxes[first], b->sizes[i], node);
      node->first_child = first_child + first;
      node->has_leaves = level == 0;
    }
    first_child = b->node_count;
    b->node_count += parents;
    children = parents;
  }
  return true;
}

static tp_index build(const tp_vec3 *points, int count, builder *b, tp_pool *host) {
  for (int i = 0; i < count; ++i) b->entries[i] = (entry){.point = i};
  b->leaps[0] = UINT8_MAX;
  sort_along_curve(points, b->entries, b->entries + count, count, FIRST_LEAP_FLOOR, b->leaps);
  const int leaf_count = group(b->leaps, count, TP_INDEX_LEAF, LEAF_SLACK, b->sizes);
  tp_index_leaf *leaves =
      tp_pool_adopt(host, aligned_alloc(sizeof leaves->x, leaf_count * sizeof *leaves));
  b->boxes = calloc(leaf_count, sizeof *b->boxes);
  if (!leaves || !b->boxes) return (tp_index){0};
  for (int i = 0, first = 0; i < leaf_count; first += b->sizes[i++]) {
    for (int k = first + AHEAD; k < first + AHEAD + b->sizes[i] && k < count; ++k)
      __builtin_prefetch(&points[b->entries[k].point]);
    b->boxes[i] = fill_leaf(points, &b->entries[first], b->sizes[i], &leaves[i]);
  }
  const bool built = add_nodes(b, leaf_count);
  const tp_index_node *nodes = tp_pool_adopt(host, b->nodes);
  return built && nodes ? (tp_index){count, b->node_count, leaf_count, nodes, leaves}
                        : (tp_index){0};
}

tp_index tp_index_build(const tp_vec3 *points, int count, tp_pool *host) {
  if (count <= 0) return (tp_index){0};
  builder b = {.entries = malloc(2 * sizeof(entry) * count),
               .leaps = calloc(count, 1),
               .sizes = malloc(count)};
  const tp_index index =
      b.entries && b.leaps && b.sizes ? build(points, count, &b, host) : (tp_index){0};
  host->failed |= index.count == 0;
  free(b.entries);
  free(b.leaps);
  free(b.sizes);
  free(b.boxes);
  return index;
}

tp_index tp_index_upload(const tp_index *index, tp_pool *pool) {
  tp_index copy = {index->count, index->node_count, index->leaf_count, NULL, NULL};
  if (index->node_count > 0) {
    copy.nodes = tp_pool_copy(pool, index->nodes, index->node_count, sizeof *index->nodes);
  }
  if (index->leaf_count > 0) {
    copy.leaves = tp_pool_copy(pool, index->leaves, index->leaf_count, sizeof *index->leaves);
  }
  return copy;
}
