#include "infer/world/surface_extent.h"

#include "infer/surfaces/surfaces.h"

// Pixels. The last return must lie this near the view's edge, and its line is fitted over the
// longest of these stretches that is straight.
enum { EDGE_BAND = 8, LONGEST_STRETCH = 48, SHORTEST_STRETCH = 6 };
static const float kStraight = 0.012F;  // of the range: three deviations of a stereo camera's noise
// Something too thin or rough to show its direction is taken to go on this far, across the view. m
static const float kStub = 0.1F;
static const float kPastTheEdge = 0.03F;  // m, at which another view is asked

static tp_vec3 sector_direction(const tp_frame *axis, int sector) {
  const float angle = ((float)sector + 0.5F) * 4 / TP_EXTENT_SECTORS;
  const float x = fabsf(angle - 2) - 1;
  const float y = copysignf(1 - fabsf(x), 2 - angle);
  return tp_unit(tp_rotate(axis, tp_vec(x, y, 0)));
}

// A line of pixels from the middle of the image.
typedef struct {
  const tp_range_image *image;
  tp_vec3 middle, step;
} spoke;

static int pixel_on(const spoke *line, int steps) {
  const tp_vec3 at = tp_along(line->middle, line->step, (float)steps);
  return tp_range_image_entry(line->image, tp_vec(at.x, at.y, 1));
}

// False where the pixel has no return, or one that hides nothing.
static bool return_on(const spoke *line, int steps, tp_vec3 *point) {
  const int pixel = steps >= 0 ? pixel_on(line, steps) : -1;
  if (pixel < 0 || !line->image->measured[pixel] ||
      line->image->hidden_from[pixel] == TP_NEVER_HIDDEN)
    return false;
  const tp_vec3 at = tp_along(line->middle, line->step, (float)steps);
  *point = tp_range_image_lift(line->image, floorf(at.x) + 0.5F, floorf(at.y) + 0.5F,
                               TP_DEPTH_UNIT * (float)line->image->measured[pixel]);
  return true;
}

// The steps to the return that the edge cuts, or -1.
static int find_cut(const spoke *line, tp_vec3 *cut) {
  const tp_range_image *image = line->image;
  int steps = (int)tp_min(line->middle.x / tp_max(fabsf(line->step.x), 1e-6F),
                          line->middle.y / tp_max(fabsf(line->step.y), 1e-6F));
  for (int covered = 0; steps >= 0 && covered < EDGE_BAND; steps--) {
    if (return_on(line, steps, cut)) return steps;
    const int pixel = pixel_on(line, steps);
    covered += pixel >= 0 && image->free_to[pixel] > 0;
  }
  return -1;
}

// The unit direction in which the surface runs out of the view, or zero.
static tp_vec3 find_direction(const spoke *line, int steps, tp_vec3 cut) {
  const float range = tp_distance(cut, line->image->camera.origin);
  for (int stretch = LONGEST_STRETCH; stretch >= SHORTEST_STRETCH; stretch /= 2) {
    tp_vec3 inner, between;
    bool straight = return_on(line, steps - stretch, &inner);
    for (int third = 1; third <= 2 && straight; third++) {
      straight = return_on(line, steps - stretch * third / 3, &between) &&
                 tp_distance(between, tp_nearest_between(inner, cut, between)) <
                     tp_min(kStraight * range, tp_distance(inner, cut) / 8) &&
                 tp_min(tp_distance(between, inner), tp_distance(between, cut)) >
                     tp_distance(inner, cut) / 8;
    }
    if (straight) return tp_unit(tp_sub(cut, inner));
  }
  return (tp_vec3){0};
}

static bool is_covered(const tp_extent_context *context, int own, tp_vec3 point) {
  for (int i = 0; i < context->image_count; i++) {
    const tp_range_image *image = &context->images[i];
    const int entry =
        i == own ? -1 : tp_range_image_entry(image, tp_range_image_project(image, point));
    if (entry >= 0 && image->free_to[entry] > 0) return true;
  }
  return false;
}

static void end_short_of_body(const tp_extent_context *context, const tp_frame *axis,
                              tp_vec3 outward, tp_continued_line *line) {
  enum { BALLS = 4 };
  const tp_body *body = context->body;
  for (int i = 0; i < body->count * (BALLS + 1); i++) {
    const tp_capsule *capsule = &body->capsules[i / (BALLS + 1)];
    const tp_vec3 at =
        tp_sub(tp_lerp(capsule->from, capsule->to, (float)(i % (BALLS + 1)) / BALLS), axis->origin);
    const float x = tp_max(tp_dot(at, outward), 0), y = tp_dot(at, axis->z);
    const float room = capsule->radius + context->body_room;
    if (tp_dot(at, at) - x * x - y * y > room * room ||
        line->back[0] * x + line->back[1] * y < line->face - capsule->radius)
      continue;
    line->end = tp_min(line->end, line->along[0] * x + line->along[1] * y - room);
  }
}

static bool continue_line(const tp_extent_context *context, int image, const tp_frame *axis,
                          int sector, tp_continued_line *found) {
  const tp_vec3 outward = sector_direction(axis, sector);
  spoke line = {.image = &context->images[image]};
  const tp_vec3 ahead = tp_add(axis->origin, axis->z);
  line.middle = tp_range_image_project(line.image, ahead);
  const tp_vec3 aside =
      tp_sub(tp_range_image_project(line.image, tp_along(ahead, outward, 0.1F)), line.middle);
  line.step = tp_unit(tp_vec(aside.x, aside.y, 0));
  tp_vec3 cut;
  const int steps = find_cut(&line, &cut);
  // A pixel's centre may lie a little above the floor that it saw at a slant.
  if (steps < 0 || tp_is_on_floor(context->floor + kStraight, cut)) return false;
  const tp_vec3 fitted = find_direction(&line, steps, cut);
  const bool is_stub = tp_norm(fitted) == 0;
  const tp_vec3 way = is_stub ? outward : fitted;
  if (is_covered(context, image, tp_along(cut, way, kPastTheEdge))) return false;
  const tp_vec3 from_camera = tp_sub(cut, axis->origin);
  const float x = tp_dot(from_camera, outward), y = tp_dot(from_camera, axis->z);
  const float dx = tp_dot(way, outward), dy = tp_dot(way, axis->z);
  const float sign = copysignf(1, dx * y - dy * x);
  *found = (tp_continued_line){{dx, dy},
                               {-sign * dy, sign * dx},
                               is_stub ? dx * x + dy * y + kStub : INFINITY,
                               sign * (dx * y - dy * x)};
  end_short_of_body(context, axis, outward, found);
  return true;
}

void tp_surface_extent_find(const tp_extent_context *context, int image,
                            tp_surface_extent *extent) {
  const tp_range_image *own = &context->images[image];
  const tp_vec3 middle =
      tp_range_image_lift(own, (float)(own->columns - 1) / 2, (float)(own->rows - 1) / 2, 1);
  *extent = (tp_surface_extent){
      .axis = tp_frame_across(own->camera.origin, tp_unit(tp_sub(middle, own->camera.origin)))};
  for (int sector = 0; sector < TP_EXTENT_SECTORS; sector++)
    extent->any |= continue_line(context, image, &extent->axis, sector, &extent->lines[sector]);
}
