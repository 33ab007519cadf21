#include "infer/sheet_ends.h"

#include <stddef.h>

#include "core/quantile.h"

static const float kPastReach = 0.05F;  // a silhouette is seen within this of its side
static const float kPastWidth = 0.02F;  // and over an area, unlike another surface seen edge on
static const float kCornerReach = 0.035F;
// A surface that turns a corner fills bands 1 to 3 of this depth. One that lies parallel cannot.
static const float kBandDepth = 0.025F;
static const unsigned kAllBands = 0xEU;
static const float kShortSide = 0.5F;
static const float kElbowRoom = 0.05F;  // that a sheet leaves the robot to move off in
static const double kNever = 1e3;

enum { FEWEST_STRETCHES = 10, FEWEST_PROOFS = 2 };
static const float kLookedBin = 0.01F;

static float past_side(const tp_ends *ends, int side, tp_vec3 point) {
  const tp_vec3 past =
      side < 2 ? tp_sub(ends->bounds.low, point) : tp_sub(point, ends->bounds.high);
  return side % 2 ? past.y : past.x;
}

static float side_length(const tp_ends *ends, int side) {
  const tp_vec3 size = tp_box_size(ends->bounds);
  return side % 2 ? size.x : size.y;
}

// The stretch abreast of the point, or NULL.
static tp_stretch *stretch_at(tp_ends *ends, int side, tp_vec3 point) {
  const tp_vec3 offset = tp_sub(point, ends->bounds.low);
  const float at = (side % 2 ? offset.x : offset.y) / side_length(ends, side) * TP_SIDE_STRETCHES;
  return at >= 0 && at < TP_SIDE_STRETCHES ? &ends->stretches[side][(int)at] : NULL;
}

void tp_ends_start(tp_box bounds, float spacing, tp_ends *ends) {
  *ends = (tp_ends){.bounds = bounds, .spacing = spacing};
  for (int side = 0; side < TP_SIDES; ++side) {
    ends->to_body[side] = INFINITY;
    for (int k = 0; k < TP_SIDE_STRETCHES; ++k)
      ends->stretches[side][k] = (tp_stretch){.nearest = INFINITY, .first_clear = INFINITY};
  }
}

void tp_ends_see_past(tp_ends *ends, tp_vec3 place, float parallax) {
  for (int side = 0; side < TP_SIDES; ++side) {
    const float past = past_side(ends, side, place);
    tp_stretch *stretch = past > 0 ? stretch_at(ends, side, place) : NULL;
    if (!stretch) continue;
    stretch->first_clear = tp_min(past, stretch->first_clear);
    stretch->last_clear = tp_max(past, stretch->last_clear);
    if (past > kPastReach + 2 * ends->spacing + parallax) continue;
    stretch->nearest = tp_min(past, stretch->nearest);
    stretch->farthest = tp_max(past, stretch->farthest);
  }
}

void tp_ends_see_ray(tp_ends *ends, tp_vec3 place) {
  for (int side = 0; side < TP_SIDES; ++side) {
    const float bin = past_side(ends, side, place) / kLookedBin;
    tp_stretch *stretch = bin > 0 && bin < 32 ? stretch_at(ends, side, place) : NULL;
    if (stretch) stretch->looked |= 1U << (unsigned)bin;
  }
}

void tp_ends_see_point(tp_ends *ends, tp_vec3 point) {
  const float band = fabsf(point.z) / kBandDepth;
  if (!(band >= 1 && band < 4)) return;
  for (int side = 0; side < TP_SIDES; ++side) {
    if (fabsf(past_side(ends, side, point)) > kCornerReach + ends->spacing) continue;
    tp_stretch *stretch = stretch_at(ends, side, point);
    if (stretch) *(point.z < 0 ? &stretch->behind : &stretch->before) |= 1U << (unsigned)band;
  }
}

static int side_towards(const tp_ends *ends, tp_vec3 place) {
  int best = 0;
  for (int side = 1; side < TP_SIDES; ++side) {
    if (past_side(ends, side, place) > past_side(ends, best, place)) best = side;
  }
  return best;
}

void tp_ends_see_body(tp_ends *ends, tp_vec3 from, tp_vec3 to) {
  if ((from.z > 0) == (to.z > 0)) return;
  const tp_vec3 place = tp_lerp(from, to, from.z / (from.z - to.z));
  const int side = side_towards(ends, place);
  if (past_side(ends, side, place) > 0) ends->to_body[side] = 0;
}

void tp_ends_see_ball(tp_ends *ends, tp_vec3 centre, float radius) {
  const int side = side_towards(ends, centre);
  const float room = past_side(ends, side, centre) - radius;
  if (room > 0) ends->to_body[side] = tp_min(tp_max(room - kElbowRoom, 0), ends->to_body[side]);
}

static int count_proofs(const tp_ends *ends, int side) {
  int proofs = 0;
  for (int k = 0; k < TP_SIDE_STRETCHES; ++k)
    proofs += ends->stretches[side][k].farthest - ends->stretches[side][k].nearest > kPastWidth;
  return proofs;
}

bool tp_ends_show_an_object(const tp_ends *ends) {
  bool shown = false;
  for (int side = 0; side < TP_SIDES; ++side) {
    const bool opposite_too = count_proofs(ends, (side + 2) % TP_SIDES) >= FEWEST_PROOFS;
    shown |= count_proofs(ends, side) >= FEWEST_PROOFS &&
             (opposite_too || side_length(ends, (side + 1) % TP_SIDES) < kShortSide);
  }
  return shown;
}

// Three empty centimetres beside the sheet, with something beyond them: the sensor looked there.
static bool shows_slit(const tp_ends *ends, uint32_t looked) {
  for (unsigned first = 0; first < 4 && ends->spacing < kLookedBin; ++first) {
    if ((looked >> first & 7U) == 0) return looked >> first != 0;
  }
  return false;
}

float tp_ends_overhang(const tp_ends *ends, int side, bool either_way) {
  const float length = side_length(ends, side);
  // On a short or sparsely sampled side, a stretch is too short to be judged alone.
  const int joined = (int)tp_clamp(1.5F * ends->spacing * TP_SIDE_STRETCHES / length, 1, 4);
  // One return through a slit proves all of it, as it does a hole.
  const bool proven = count_proofs(ends, side) >= FEWEST_PROOFS;
  int shown = 0;
  double clear_from[TP_SIDE_STRETCHES];
  for (int k = 0; k < TP_SIDE_STRETCHES; ++k) {
    tp_stretch all = {.nearest = INFINITY, .first_clear = INFINITY};
    for (int i = k; i < k + joined && i < TP_SIDE_STRETCHES; ++i) {
      const tp_stretch *one = &ends->stretches[side][i];
      all = (tp_stretch){tp_min(one->nearest, all.nearest),
                         tp_max(one->farthest, all.farthest),
                         tp_min(one->first_clear, all.first_clear),
                         tp_max(one->last_clear, all.last_clear),
                         all.looked | one->looked,
                         all.behind | one->behind,
                         all.before | one->before};
    }
    shown += all.farthest - all.nearest > kPastWidth || all.behind == kAllBands ||
             (proven && shows_slit(ends, all.looked)) ||
             (either_way && length < kShortSide && all.before == kAllBands);
    const bool clear = !either_way && all.last_clear - all.first_clear > kPastWidth;
    clear_from[k] = clear ? all.first_clear : kNever;
  }
  if (shown >= FEWEST_STRETCHES) return 0;
  const double clear = tp_quantile(clear_from, TP_SIDE_STRETCHES,
                                   (FEWEST_STRETCHES - 1.0) / (TP_SIDE_STRETCHES - 1));
  return clear < kNever / 2 ? (float)clear : INFINITY;
}
