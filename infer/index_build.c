#include "infer/index_build.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/box.h"

enum {
  MOST_AXIS_BITS = 8,
  MOST_BUCKETS = 1U << (3U * MOST_AXIS_BITS / 2),
  LONGEST_TIE = 2 * TP_INDEX_LEAF,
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
// Each level is several times smaller than the last, so a float's range bounds the depth.
static void sort_along_curve(const tp_vec3 *points, entry *entries, entry *spare, int count) {
  unsigned axis_bits = 3;
  while (axis_bits < MOST_AXIS_BITS && 1U << (2 * axis_bits) < (unsigned)count) ++axis_bits;
  if (!assign_keys(points, entries, count, axis_bits)) return;
  const unsigned digit = (3 * axis_bits + 1) / 2;
  sort_keys(entries, spare, count, digit);

  for (int first = 0; first + LONGEST_TIE < count; ++first) {
    int end = first + LONGEST_TIE;
    if (entries[end].key != entries[first].key) continue;
    while (end < count && entries[end].key == entries[first].key) ++end;
    sort_along_curve(points, entries + first, spare, end - first);
    first = end - 1;
  }
}

static int groups_of(int count, int size) {
  return (count - 1) / size + 1;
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

// From the leaves' boxes up to the root. Each level lies just before the one below it.
static void fill_nodes(tp_box *boxes, int children, tp_index_node *nodes, int node_count) {
  for (int first_child = node_count; first_child > 0;) {
    const int parents = groups_of(children, TP_INDEX_FAN);
    tp_index_node *level = &nodes[first_child - parents];
    for (int i = 0; i < parents; ++i) {
      const int first = i * TP_INDEX_FAN;
      boxes[i] = fill_node(&boxes[first], children - first, &level[i]);
      level[i].first_child = first_child + first;
    }
    first_child -= parents;
    children = parents;
  }
}

tp_index tp_index_build(const tp_vec3 *points, int count, tp_pool *host) {
  if (count == 0) return (tp_index){0};
  const int leaf_count = groups_of(count, TP_INDEX_LEAF);
  int node_count = 0;
  for (int level = leaf_count; level > 1; node_count += level) {
    level = groups_of(level, TP_INDEX_FAN);
  }
  tp_index_leaf *leaves = tp_pool_take(host, leaf_count, sizeof *leaves);
  tp_index_node *nodes = tp_pool_take(host, node_count, sizeof *nodes);
  entry *entries = malloc(2 * sizeof *entries * count);
  tp_box *boxes = calloc(leaf_count, sizeof *boxes);
  tp_index index = {0};
  if (!entries || !boxes || host->failed) {
    host->failed = true;
  } else {
    for (int i = 0; i < count; ++i) entries[i] = (entry){.point = i};
    sort_along_curve(points, entries, entries + count, count);
    for (int i = 0; i < leaf_count; ++i) {
      const int first = i * TP_INDEX_LEAF;
      boxes[i] = fill_leaf(points, &entries[first], count - first, &leaves[i]);
    }
    fill_nodes(boxes, leaf_count, nodes, node_count);
    index = (tp_index){count, node_count, leaf_count, nodes, leaves};
  }
  free(entries);
  free(boxes);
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
