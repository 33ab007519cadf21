#include "cable/perception/trace.h"

#include <string.h>

enum { MAX_PIECES = 24, MAX_CORNERS = 192, MAX_NEAR = 256, MIN_SUPPORT = 4, TURNS = 5, FAN = 6 };
static const float kStride = 0.006F, kWindow = 0.0045F, kCovered = 0.0065F;  // m
static const float kTurn = 15 * TP_DEGREE;  // between the directions that a stride tries
static const float kLongestGap = 0.09F;     // m, that a clip or the hand hides
static const float kTurnCost = 0.02F, kDearest = 0.11F;  // m for a squared radian, and m
static const float kSpeckCost = 0.06F;   // m: a speck may be a stray label, so it is joined last
static const float kTipInset = 0.0033F;  // m, from the last point of a round end to its centre

typedef struct {
  int count;
  tp_vec3 corners[MAX_CORNERS];
} piece;

typedef struct {
  int count;
  tp_vec3 points[MAX_NEAR];
} neighbourhood;

static float squared(tp_vec3 vector) {
  return tp_dot(vector, vector);
}

static void gather(const tp_vec3 *points, int count, tp_vec3 centre, neighbourhood *near) {
  const float reach = 2 * kStride + kWindow;
  near->count = 0;
  for (int i = 0; i < count && near->count < MAX_NEAR; i++) {
    if (squared(tp_sub(points[i], centre)) < reach * reach) near->points[near->count++] = points[i];
  }
}

// Counts the points in the window, and moves its centre to their mean.
static int recentre(const neighbourhood *near, tp_vec3 *centre) {
  tp_vec3 sum = {0};
  int count = 0;
  for (const tp_vec3 *at = near->points; at < near->points + near->count; at++) {
    if (squared(tp_sub(*at, *centre)) < kWindow * kWindow) sum = tp_add(sum, *at), count++;
  }
  if (count > 0) *centre = tp_scale(sum, 1 / (float)count);
  return count;
}

static int support(const neighbourhood *near, tp_vec3 from, float yaw, float distance) {
  tp_vec3 centre = tp_along(from, tp_heading(yaw), distance);
  return recentre(near, &centre);
}

// False at an end. Of the directions with points ahead, it prefers the straighter.
static bool stride(const neighbourhood *near, tp_vec3 *at, float *yaw) {
  float best = 0, best_yaw = *yaw;
  for (int turn = -TURNS; turn <= TURNS; turn++) {
    const float angle = kTurn * (float)turn;
    const int close = support(near, *at, *yaw + angle, kStride);
    const float score = (float)(2 * close + support(near, *at, *yaw + angle, 2 * kStride)) /
                        (1 + 0.6F * angle * angle);
    if (close >= MIN_SUPPORT && score > best) best = score, best_yaw = *yaw + angle;
  }
  tp_vec3 next = tp_along(*at, tp_heading(best_yaw), kStride);
  recentre(near, &next);
  const tp_vec3 way = tp_sub(next, *at);
  if (best == 0 || tp_dot(way, tp_heading(*yaw)) < kStride / 3 || tp_norm(way) < 0.7F * kStride)
    return false;
  *yaw += 0.7F * tp_turn_between(*yaw, tp_yaw_of(way));
  *at = next;
  return true;
}

static bool meets_itself(const piece *line, tp_vec3 at) {
  for (int i = 0; i < line->count - 2; i++) {
    if (tp_distance(line->corners[i], at) < kWindow) return true;
  }
  return false;
}

// Goes on from the line's last corner, to the centre of the cable's end.
static void follow(const tp_vec3 *points, int count, float yaw, piece *line) {
  tp_vec3 at = line->corners[line->count - 1];
  neighbourhood near;
  gather(points, count, at, &near);
  while (line->count < MAX_CORNERS && stride(&near, &at, &yaw) && !meets_itself(line, at)) {
    line->corners[line->count++] = at;
    gather(points, count, at, &near);
  }
  tp_vec3 *last = &line->corners[line->count - 1];
  const tp_vec3 way = tp_heading(yaw);
  float farthest = 0;
  for (const tp_vec3 *point = near.points; point < near.points + near.count; point++) {
    const tp_vec3 apart = tp_sub(*point, *last);
    if (tp_norm(tp_cross(apart, way)) < 0.7F * kWindow && tp_dot(apart, way) < 1.5F * kStride)
      farthest = tp_max(farthest, tp_dot(apart, way));
  }
  const tp_vec3 end = tp_along(*last, way, farthest - kTipInset);
  if (farthest <= kTipInset || line->count == MAX_CORNERS) {
    *last = line->count > 1 ? end : *last;
  } else {
    line->corners[line->count++] = end;
  }
}

static void reverse(piece *line) {
  for (tp_vec3 *a = line->corners, *b = a + line->count - 1; a < b; a++, b--) {
    const tp_vec3 kept = *a;
    *a = *b, *b = kept;
  }
}

// Both ways from the first point. It has no corners if that point is a stray one.
static void trace_piece(const tp_vec3 *points, int count, piece *line) {
  neighbourhood near;
  tp_vec3 seed = points[0];
  gather(points, count, seed, &near);
  recentre(&near, &seed);
  recentre(&near, &seed);
  line->count = recentre(&near, &seed) >= MIN_SUPPORT;
  line->corners[0] = seed;
  if (line->count == 0) return;
  float yaw = 0;
  for (int i = 0, best = 0; i < 2 * FAN; i++) {
    const float angle = TP_PI * (float)i / (2 * FAN);
    const int score = support(&near, seed, angle, kStride) + support(&near, seed, angle, -kStride) +
                      support(&near, seed, angle, 2 * kStride) +
                      support(&near, seed, angle, -2 * kStride);
    if (score > best) best = score, yaw = angle;
  }
  follow(points, count, yaw, line);
  reverse(line);
  follow(points, count, yaw + TP_PI, line);
}

// Drops the first point and those that the line explains, and returns how many are left.
static int drop_covered(tp_vec3 *points, int count, const piece *line) {
  int left = 0;
  for (int i = 1; i < count; i++) {
    bool covered = false;
    for (int k = 0; k < line->count && !covered; k++)
      covered = squared(tp_sub(points[i], line->corners[k])) < kCovered * kCovered;
    if (!covered) points[left++] = points[i];
  }
  return left;
}

static float length_of(const piece *line) {
  float length = 0;
  for (int i = 1; i < line->count; i++)
    length += tp_distance(line->corners[i - 1], line->corners[i]);
  return length;
}

static tp_vec3 end_of(const piece *line, int last, int inward) {
  inward = inward < line->count ? inward : line->count - 1;
  return line->corners[last ? line->count - 1 - inward : inward];
}

// For leaving this end along `way`. A short piece has no sure direction, so it costs little.
static float turn_cost(const piece *line, int last, tp_vec3 way) {
  const tp_vec3 out = tp_sub(end_of(line, last, 0), end_of(line, last, 3));
  const float turn = tp_turn_between(tp_yaw_of(out), tp_yaw_of(way));
  return kTurnCost * turn * turn * tp_min(1, squared(out) / (4 * kStride * kStride));
}

// Joins the two ends that go on from each other best. False if none do.
static bool join_best(piece *pieces, int *count) {
  float least = kDearest;
  int best[2] = {-1, -1};
  for (int a = 0; a < 2 * *count; a++) {
    for (int b = a / 2 * 2 + 2; b < 2 * *count; b++) {
      const piece *one = &pieces[a / 2], *other = &pieces[b / 2];
      const float gap = tp_distance(end_of(one, a % 2, 0), end_of(other, b % 2, 0));
      const tp_vec3 way = tp_sub(end_of(other, b % 2, 1), end_of(one, a % 2, 1));
      float cost = gap + turn_cost(one, a % 2, way) + turn_cost(other, b % 2, tp_scale(way, -1));
      if (one->count < 2 || other->count < 2) cost += kSpeckCost;
      if (gap < kLongestGap && cost < least && one->count + other->count <= MAX_CORNERS)
        least = cost, best[0] = a, best[1] = b;
    }
  }
  if (best[0] < 0) return false;
  piece *one = &pieces[best[0] / 2], *other = &pieces[best[1] / 2];
  if (best[0] % 2 == 0) reverse(one);
  if (best[1] % 2 == 1) reverse(other);
  memcpy(one->corners + one->count, other->corners, sizeof(tp_vec3) * other->count);
  one->count += other->count;
  *other = pieces[--*count];
  return true;
}

static int lay_particles(const piece *line, tp_vec3 *particles) {
  int seen = 1, corner = 1;
  tp_vec3 at = particles[0] = line->corners[0];
  for (int link = 0; link < TP_LINKS; link++) {
    float left = tp_cable_link(link);
    while (corner < line->count && tp_distance(at, line->corners[corner]) < left) {
      left -= tp_distance(at, line->corners[corner]);
      at = line->corners[corner++];
    }
    const bool visible = corner < line->count;
    if (visible) at = tp_along(at, tp_unit(tp_sub(line->corners[corner], at)), left);
    particles[link + 1] = at;
    seen += visible;
  }
  return seen;
}

int tp_trace_cable(tp_vec3 *points, int count, tp_vec3 particles[TP_PARTICLES]) {
  piece pieces[MAX_PIECES];
  int found = 0;
  while (count > 0 && found < MAX_PIECES) {
    trace_piece(points, count, &pieces[found]);
    count = drop_covered(points, count, &pieces[found]);
    found += pieces[found].count > 0;
  }
  if (found == 0) return 0;
  while (join_best(pieces, &found)) continue;
  piece *longest = pieces;
  for (piece *line = pieces; line < pieces + found; line++) {
    if (length_of(line) > length_of(longest)) longest = line;
  }
  if (end_of(longest, 1, 0).x > end_of(longest, 0, 0).x) reverse(longest);
  return lay_particles(longest, particles);
}
