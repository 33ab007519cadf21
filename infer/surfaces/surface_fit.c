#include "infer/surfaces/surface_fit.h"

#include <stdlib.h>

#include "core/math/aabb.h"
#include "core/util/clones.h"
#include "core/util/random.h"

static const float kMinTolerance = 0.003F;
static const float kMaxTolerance = 0.04F;
static const float kDeviations = 3.5F;     // of the residuals, in a tolerance
static const float kMinWidth = 0.09F;      // samples span a little less than their 0.1 m face
static const float kTightestBend = 0.15F;  // radius
static const float kMinShare = 0.3F;       // of a patch: less than one of a wall's two faces
static const float kMaxUnexplained = 0.2F;
static const float kBendGain = 0.8F;  // the cut in the residuals that earns a curved face

enum { TERMS = 6, PLANE_TERMS = 3, TRIALS = 24, OWN_ROUNDS = 4, ROUNDS = 8 };

TP_CLONED_WIDE void tp_field_flatten_all(const tp_height_field *face, const tp_vec3 *points,
                                         int count, tp_vec3 *flat) {
  const tp_height_field own = *face;
  for (int i = 0; i < count; ++i) flat[i] = tp_field_flatten(&own, points[i]);
}

// The plane through three of the points that most others lie close to. False if all are in line.
static bool guess_plane(const tp_vec3 *points, int count, tp_frame *plane) {
  tp_random random = {0};
  float best = 0;
  for (int trial = 0; trial < TRIALS; ++trial) {
    const tp_vec3 a = points[tp_random_below(&random, count)];
    const tp_vec3 b = tp_sub(points[tp_random_below(&random, count)], a);
    const tp_vec3 c = tp_sub(points[tp_random_below(&random, count)], a);
    if (tp_norm(tp_cross(b, c)) <= 0.1F * tp_norm(b) * tp_norm(c)) continue;
    const tp_vec3 normal = tp_unit(tp_cross(b, c));
    float score = 0;
    for (int i = 0; i < count; ++i) {
      const float off = tp_dot(tp_sub(points[i], a), normal) / kMinTolerance;
      score += 1 / (1 + off * off);
    }
    if (score > best) *plane = tp_frame_across(a, normal);
    best = tp_max(score, best);
  }
  return best > 0;
}

// Lists the points on the face, in its frame.
static int gather(const tp_field_fit *fit, const tp_vec3 *points, int count, tp_vec3 *local) {
  int found = 0;
  for (int i = 0; i < count; ++i) {
    if (fabsf(tp_field_flatten(&fit->face, points[i]).z) > fit->tolerance) continue;
    local[found++] = tp_untransform(&fit->face.frame, points[i]);
  }
  return found;
}

// Least squares for the height of the points, both as a plane and as a quadratic.
typedef struct {
  float plane[TERMS], curved[TERMS];
  float plane_error, curved_error;  // root mean squares
} regression;

// After elimination the leading rows and columns are the system of the leading terms alone.
static void substitute(double system[TERMS + 1][TERMS + 1], int used, float *terms) {
  for (int row = used - 1; row >= 0; --row) {
    double value = system[row][TERMS];
    for (int k = row + 1; k < used; ++k) value -= system[row][k] * terms[k];
    terms[row] = (float)(value / system[row][row]);
  }
}

static regression regress(const tp_vec3 *local, int count) {
  double system[TERMS + 1][TERMS + 1] = {{0}};  // the upper triangle; the height is the last term
  for (int i = 0; i < count; ++i) {
    const double x = local[i].x;
    const double y = local[i].y;
    const double row[TERMS + 1] = {1, x, y, x * x, x * y, y * y, local[i].z};
    for (int j = 0; j <= TERMS; ++j) {
      for (int k = j; k <= TERMS; ++k) system[j][k] += row[j] * row[k];
    }
  }
  regression result = {0};
  for (int pivot = 0; pivot < TERMS; ++pivot) {
    system[pivot][pivot] += 1e-9 * count;  // a term that the points leave open stays near zero
    for (int j = pivot + 1; j <= TERMS; ++j) {
      const double factor = system[pivot][j] / system[pivot][pivot];
      for (int k = j; k <= TERMS; ++k) system[j][k] -= factor * system[pivot][k];
    }
    result.curved_error = (float)sqrt(fmax(system[TERMS][TERMS], 0) / (count - pivot - 1));
    if (pivot == PLANE_TERMS - 1) result.plane_error = result.curved_error;
  }
  substitute(system, PLANE_TERMS, result.plane);
  substitute(system, TERMS, result.curved);
  return result;
}

// Refits the face to the points now on it. A curved face may reach `growth` of its size farther.
static bool refit(const tp_vec3 *points, int count, float growth, tp_field_fit *fit) {
  tp_vec3 local[TP_FIT_SAMPLES];
  const int found = gather(fit, points, count, local);
  if (found < TP_MIN_FIT_POINTS) return false;
  regression best = regress(local, found);
  const bool curved = best.curved_error + 1e-4F < kBendGain * best.plane_error;
  const tp_box before = tp_box_around(local, found);
  tp_vec3 centre = tp_lerp(before.low, before.high, 0.5F);
  centre.z = best.plane[0] + best.plane[1] * centre.x + best.plane[2] * centre.y;
  const tp_frame old = fit->face.frame;
  const tp_vec3 normal = tp_unit(tp_vec(-best.plane[1], -best.plane[2], 1));
  fit->face = (tp_height_field){
      .frame = tp_frame_across(tp_transform(&old, centre), tp_rotate(&old, normal))};
  fit->tolerance =
      tp_max(kDeviations * (curved ? best.curved_error : best.plane_error), kMinTolerance);
  if (!curved) return true;

  for (int i = 0; i < found; ++i) {
    local[i] = tp_untransform(&fit->face.frame, tp_transform(&old, local[i]));
  }
  best = regress(local, found);
  for (int k = 0; k < TERMS; ++k) fit->face.terms[k] = best.curved[k];
  const tp_box bounds = tp_box_around(local, found);
  const tp_vec3 margin = tp_scale(tp_box_size(bounds), growth);
  fit->face.low[0] = bounds.low.x - margin.x;
  fit->face.low[1] = bounds.low.y - margin.y;
  fit->face.high[0] = bounds.high.x + margin.x;
  fit->face.high[1] = bounds.high.y + margin.y;
  return true;
}

// Whether the points span a face's width along (x, y) and reach its middle, as two posts do not.
static bool spans(const tp_vec3 *local, int count, float x, float y, float width) {
  float low = INFINITY;
  float high = -INFINITY;
  for (int i = 0; i < count; ++i) {
    low = tp_min(local[i].x * x + local[i].y * y, low);
    high = tp_max(local[i].x * x + local[i].y * y, high);
  }
  int central = 0;
  for (int i = 0; i < count; ++i) {
    central += fabsf(local[i].x * x + local[i].y * y - (low + high) / 2) < 0.22F * (high - low);
  }
  return high - low >= width && central * 16 >= count;
}

static bool is_wide(const tp_vec3 *local, int count, float width) {
  enum { DIRECTIONS = 24 };
  for (int k = 0; k < DIRECTIONS; ++k) {
    const float angle = TP_PI * (float)k / DIRECTIONS;
    if (!spans(local, count, cosf(angle), sinf(angle), width)) return false;
  }
  return true;
}

static float greatest_curvature(const tp_height_field *face) {
  const float *t = face->terms;
  return fabsf(t[3] + t[5]) + hypotf(t[3] - t[5], t[4]);
}

bool tp_field_may_shine(const tp_field_fit *fit) {
  return tp_field_is_level(&fit->face) && fit->tolerance > 2 * kMinTolerance;
}

static bool fit_largest_face(const tp_fit_samples *samples, tp_field_fit *fit) {
  *fit = (tp_field_fit){.tolerance = kMinTolerance};
  if (samples->own < TP_MIN_FIT_POINTS) return false;
  if (!guess_plane(samples->points, samples->own, &fit->face.frame)) return false;
  tp_vec3 local[TP_FIT_SAMPLES];
  const int needed = (int)tp_max(kMinShare * (float)samples->own, TP_MIN_FIT_POINTS);
  while (gather(fit, samples->points, samples->own, local) < needed) {
    fit->tolerance *= 1.5F;
    if (fit->tolerance > kMaxTolerance) return false;
  }
  for (int round = 0; round < ROUNDS; ++round) {
    const int count = round < OWN_ROUNDS ? samples->own : samples->count;
    if (!refit(samples->points, count, round < ROUNDS - 1 ? 0.4F : 0.05F, fit)) return false;
  }
  const int found = gather(fit, samples->points, samples->own, local);
  return found >= needed && fit->tolerance <= kMaxTolerance &&
         greatest_curvature(&fit->face) * kTightestBend < 1 &&
         is_wide(local, found, tp_field_may_shine(fit) ? kMinWidth / 2 : kMinWidth);
}

// Lists the samples that lie more than the tolerance before the face or, if `behind_too`, off it.
static void set_aside(const tp_fit_samples *samples, const tp_field_fit *fit, bool behind_too,
                      tp_fit_samples *rest) {
  rest->count = rest->own = 0;
  for (int i = 0; i < samples->count; ++i) {
    const float height = tp_field_flatten(&fit->face, samples->points[i]).z;
    if ((behind_too ? fabsf(height) : height) <= fit->tolerance) continue;
    rest->points[rest->count++] = samples->points[i];
    rest->own += i < samples->own;
  }
}

static bool explains(const tp_fit_samples *samples, const tp_field_fit *fit) {
  const int spare = (int)(kMaxUnexplained * (float)samples->own);
  tp_fit_samples rest;
  set_aside(samples, fit, true, &rest);
  if (rest.own <= spare) return true;
  tp_field_fit second;
  if (!fit_largest_face(&rest, &second)) return false;
  tp_vec3 local[TP_FIT_SAMPLES];
  return rest.own - gather(&second, rest.points, rest.own, local) <= spare;
}

static void flip(tp_height_field *face) {
  // Half a turn about y, which negates x and the height.
  face->frame.x = tp_scale(face->frame.x, -1);
  face->frame.z = tp_scale(face->frame.z, -1);
  const float signs[TERMS] = {-1, 1, -1, -1, 1, -1};
  for (int k = 0; k < TERMS; ++k) face->terms[k] *= signs[k];
  const float low = face->low[0];
  face->low[0] = -face->high[0];
  face->high[0] = -low;
}

// A sensor on the far side still sees a board's edge, and a few points of other things.
static void face_front(const tp_cloud *cloud, tp_vec3 viewpoint, tp_field_fit *fit) {
  enum { TESTED = 2000, MAJORITY = 4 };  // points of a view
  tp_height_field *face = &fit->face;
  const bool before = tp_field_flatten(face, viewpoint).z > 0;
  int seen[2] = {0};  // from the viewpoint's side, and from the other
  for (const tp_view *view = cloud->views; view < cloud->views + cloud->view_count; ++view) {
    const int side = (tp_field_flatten(face, view->origin).z > 0) != before;
    const int stride = view->count / TESTED + 1;
    for (int i = view->first; i < view->first + view->count; i += stride)
      seen[side] += stride * (fabsf(tp_field_flatten(face, cloud->points[i]).z) <= fit->tolerance);
  }
  if (before == (seen[1] > MAJORITY * seen[0])) flip(face);
}

bool tp_field_fit_samples(const tp_fit_samples *samples, const tp_cloud *cloud, tp_vec3 viewpoint,
                          tp_field_fit *fit) {
  if (!fit_largest_face(samples, fit) || (samples->doubtful && !explains(samples, fit)))
    return false;
  face_front(cloud, viewpoint, fit);
  // Of a wall's two faces the front one comes first, so that its slab takes in the other.
  tp_fit_samples before;
  set_aside(samples, fit, false, &before);
  tp_field_fit nearer;
  // Depths in whole millimetres make the tail of a face's own noise a perfect plane.
  if (before.own * 8 > samples->own && fit_largest_face(&before, &nearer) &&
      tp_field_flatten(&fit->face, nearer.face.frame.origin).z > 2 * kMinTolerance) {
    *fit = nearer;
    face_front(cloud, viewpoint, fit);
  }
  return true;
}
