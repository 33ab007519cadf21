// On a plane, inverse depth is linear in the ray, and a stereo camera's noise is even in it.
#include "rig/calibration/flat_surface.h"

#include "core/util/random.h"
#include "kernels/trajopt/least_squares.h"

enum { SAMPLES = 4096, TRIES = 100, REFITS = 3, LEAST_RETURNS = 150 };
static const float kFarthest = 1.5F;     // m
static const float kRoughness = 0.002F;  // m, beside the camera's noise

// Rays as x / z, y / z and 1 / z. A plane is the p for which the last is p . (x / z, y / z, 1).
typedef struct {
  tp_vec3 rays[SAMPLES];
  int count;
  float noise;
} sample;

static bool lies_on(const sample *all, tp_vec3 ray, tp_vec3 plane) {
  const float miss = plane.x * ray.x + plane.y * ray.y + plane.z - ray.z;
  return fabsf(miss) < 3 * (all->noise + kRoughness * ray.z * ray.z);
}

static int count_on(const sample *all, tp_vec3 plane) {
  int count = 0;
  for (int i = 0; i < all->count; i++) count += lies_on(all, all->rays[i], plane);
  return count;
}

// To the rays that lie on `near`, or with NULL to all of them.
static tp_vec3 fit_plane(const sample *all, const tp_vec3 *rays, int count, const tp_vec3 *near) {
  tp_quadratic fit;
  tp_quadratic_clear(&fit, 3);
  for (const tp_vec3 *ray = rays; ray < rays + count; ray++) {
    if (!near || lies_on(all, *ray, *near))
      tp_quadratic_add(&fit, 3, (float[]){ray->x, ray->y, 1}, 3, ray->z, 1);
  }
  tp_band_solve(fit.hessian, 3, 3, fit.gradient);
  return tp_vec(fit.gradient[0], fit.gradient[1], fit.gradient[2]);
}

static tp_vec3 largest_plane(const sample *all, tp_random *random) {
  tp_vec3 best = {0};
  for (int i = 0, most = 0; i < TRIES; i++) {
    tp_vec3 three[3];
    for (int k = 0; k < 3; k++) three[k] = all->rays[tp_random_below(random, all->count)];
    const tp_vec3 plane = fit_plane(all, three, 3, NULL);
    const int count = count_on(all, plane);
    if (count > most) most = count, best = plane;
  }
  for (int i = 0; i < REFITS; i++) best = fit_plane(all, all->rays, all->count, &best);
  return best;
}

static tp_vec3 point_on(tp_vec3 plane, float x, float y) {
  return tp_scale(tp_vec(x, y, 1), 1 / (plane.x * x + plane.y * y + plane.z));
}

// Removes the plane's rays from the sample.
static tp_flat_surface take_surface(sample *all, tp_vec3 plane) {
  tp_flat_surface flat = {.normal = tp_scale(tp_unit(plane), -1)};
  double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  int kept = 0;
  for (int i = 0; i < all->count; i++) {
    const tp_vec3 ray = all->rays[i];
    if (!lies_on(all, ray, plane)) {
      all->rays[kept++] = ray;
      continue;
    }
    x += ray.x, y += ray.y, xx += ray.x * ray.x, xy += ray.x * ray.y, yy += ray.y * ray.y;
  }
  const int count = flat.returns = all->count - kept;
  all->count = kept;
  x /= count, y /= count;
  // The Cholesky factor of the rays' covariance.
  const double wide = sqrt(xx / count - x * x), skew = (xy / count - x * y) / wide;
  const double high = sqrt(yy / count - y * y - skew * skew);
  flat.middle = point_on(plane, (float)x, (float)y);
  for (int k = 0; k < TP_FLAT_POINTS; k++) {
    const double u = k % 2 ? 1 : -1, v = k / 2 ? 1 : -1;
    flat.points[k] = point_on(plane, (float)(x + u * wide), (float)(y + u * skew + v * high));
  }
  return flat;
}

static bool is_sound(const tp_flat_surface *flat) {
  bool sound = flat->returns >= LEAST_RETURNS;
  for (int k = 0; k < TP_FLAT_POINTS; k++)
    sound &= flat->points[k].z > 0 && flat->points[k].z < 2 * kFarthest;
  return sound;
}

int tp_find_flat_surfaces(const tp_placed_frame *frame, tp_flat_surface flats[TP_FLATS]) {
  sample all = {.noise = frame->camera->noise};
  const int stride = (frame->returns.count / SAMPLES + 1) | 1;
  for (int i = 0; i < frame->returns.count; i += stride) {
    const tp_vec3 point = frame->returns.points[i];
    if (frame->depths[i] > 0 && point.z < kFarthest)
      all.rays[all.count++] = tp_scale(tp_vec(point.x, point.y, 1), 1 / point.z);
  }
  tp_random random = tp_random_stream(0, 0);
  int count = 0;
  for (int i = 0; i < TP_FLATS && all.count >= LEAST_RETURNS; i++) {
    flats[count] = take_surface(&all, largest_plane(&all, &random));
    count += is_sound(&flats[count]);
  }
  return count;
}
