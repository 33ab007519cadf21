// The image is cut into blocks and those into tiles. Each keeps only the solids whose outline meets
// the cone round its rays, so a ray is tried against few of them.
#include "envs/sim/ray_cast.h"

#include "envs/scene/ray_interval.h"

enum { BLOCK_SIZE = 32, TILE_SIZE = 8, MAX_SOLIDS = TP_MAX_POSTS + TP_MAX_SOLIDS };

// A solid as the origin sees it.
typedef struct {
  tp_solid solid;
  tp_vec3 origin;  // in the solid's frame
  // A direction can meet the solid only if its product with each of these is not negative.
  int plane_count;
  tp_vec3 planes[6];
} target;

// Pixels, up to but not including the right and the bottom.
typedef struct {
  int left, top, right, bottom;
} region;

typedef struct {
  int count;
  const target *targets[MAX_SOLIDS];
} target_list;

static inline tp_ray_part within_hole(const tp_hole *hole, tp_vec3 origin, tp_vec3 direction) {
  const tp_vec3 offset = tp_vec(0, origin.y - hole->y, origin.z - hole->z);
  if (hole->diameter > 0) {
    return tp_within_round(TP_WHOLE_RAY, offset, tp_vec(0, direction.y, direction.z),
                           hole->diameter / 2);
  }
  const tp_ray_part across = tp_within_slab(TP_WHOLE_RAY, offset.y, direction.y, hole->width / 2);
  return tp_within_slab(across, offset.z, direction.z, hole->height / 2);
}

// The ray is in the wall's frame. One that enters by a hole can meet only that hole's bore.
static inline float wall_range(const tp_wall *wall, tp_vec3 origin, tp_vec3 direction) {
  const tp_vec3 half = tp_vec(wall->thickness / 2, wall->width / 2, wall->height / 2);
  const tp_ray_part inside =
      tp_within_box(tp_sub(origin, tp_vec(half.x, 0, half.z)), direction, half);
  if (inside.enter > inside.leave) return INFINITY;
  for (int h = 0; h < wall->hole_count; h++) {
    const tp_ray_part open = within_hole(&wall->holes[h], origin, direction);
    if (open.enter <= inside.enter && inside.enter < open.leave) {
      return open.leave < inside.leave ? open.leave : INFINITY;
    }
  }
  return inside.enter;
}

// The ray is in the solid's frame.
static inline float solid_range(const tp_solid *solid, tp_vec3 origin, tp_vec3 direction) {
  const tp_vec3 half = tp_scale(solid->size, 0.5F);
  if (!solid->round) return tp_entry(tp_within_box(origin, direction, half));
  const tp_ray_part along = tp_within_slab(TP_WHOLE_RAY, origin.z, direction.z, half.z);
  return tp_entry(tp_within_round(along, tp_vec(origin.x, origin.y, 0),
                                  tp_vec(direction.x, direction.y, 0), half.x));
}

// Seen along one of its axes, the solid's box is a rectangle with the half-sides `a` and `b`. From
// outside, it fills a wedge. The three wedges together give the box's exact outline.
static void add_wedge(target *seen, tp_vec3 to_centre, tp_vec3 axis, tp_vec3 a, tp_vec3 b) {
  const float margin = 1e-4F;  // m; nearer than this the wedge is too close to a half-space
  if (fabsf(tp_dot(to_centre, tp_unit(a))) <= tp_norm(a) + margin &&
      fabsf(tp_dot(to_centre, tp_unit(b))) <= tp_norm(b) + margin)
    return;
  tp_vec3 first = to_centre, last = to_centre;
  for (int i = 0; i < 4; i++) {
    const tp_vec3 corner = tp_along(tp_along(to_centre, a, i & 1 ? 1 : -1), b, i & 2 ? 1 : -1);
    if (tp_dot(tp_cross(axis, first), corner) < 0) first = corner;
    if (tp_dot(tp_cross(last, axis), corner) < 0) last = corner;
  }
  seen->planes[seen->plane_count++] = tp_unit(tp_cross(axis, first));
  seen->planes[seen->plane_count++] = tp_unit(tp_cross(last, axis));
}

static target target_of(tp_solid solid, tp_vec3 origin) {
  const tp_frame *frame = &solid.frame;
  target seen = {.solid = solid, .origin = tp_untransform(frame, origin)};
  const tp_vec3 to_centre = tp_sub(frame->origin, origin);
  const tp_vec3 x = tp_scale(frame->x, solid.size.x / 2);
  const tp_vec3 y = tp_scale(frame->y, solid.size.y / 2);
  const tp_vec3 z = tp_scale(frame->z, solid.size.z / 2);
  add_wedge(&seen, to_centre, frame->z, x, y);
  add_wedge(&seen, to_centre, frame->x, y, z);
  add_wedge(&seen, to_centre, frame->y, z, x);
  return seen;
}

// Keeps the targets that some ray of the region may meet.
static void cull(const tp_ray_grid *rays, region area, const target_list *all, target_list *kept) {
  kept->count = 0;
  if (all->count == 0) return;
  const tp_vec3 middle =
      rays->directions[(area.top + area.bottom) / 2 * rays->width + (area.left + area.right) / 2];
  float squared = 0;
  for (int row = area.top; row < area.bottom; row++) {
    for (int column = area.left; column < area.right; column++) {
      const tp_vec3 apart = tp_sub(rays->directions[row * rays->width + column], middle);
      squared = tp_max(squared, tp_dot(apart, apart));
    }
  }
  const float spread = sqrtf(squared) + 1e-3F;  // the rest is for rounding
  for (int i = 0; i < all->count; i++) {
    const target *seen = all->targets[i];
    int plane = 0;
    while (plane < seen->plane_count && tp_dot(seen->planes[plane], middle) >= -spread) plane++;
    if (plane == seen->plane_count) kept->targets[kept->count++] = seen;
  }
}

static void cast_tile(const tp_ray_grid *rays, region tile, const target *seen) {
  for (int row = tile.top; row < tile.bottom; row++) {
    for (int i = row * rays->width + tile.left; i < row * rays->width + tile.right; i++) {
      const tp_vec3 direction = tp_unrotate(&seen->solid.frame, rays->directions[i]);
      rays->ranges[i] = tp_min(rays->ranges[i], solid_range(&seen->solid, seen->origin, direction));
    }
  }
}

static region square_at(const tp_ray_grid *rays, int left, int top, int size) {
  return (region){left, top, left + size < rays->width ? left + size : rays->width,
                  top + size < rays->height ? top + size : rays->height};
}

static void cast_block(const tp_ray_grid *rays, region block, const target_list *all) {
  target_list in_block, in_tile;
  cull(rays, block, all, &in_block);
  for (int top = block.top; top < block.bottom; top += TILE_SIZE) {
    for (int left = block.left; left < block.right; left += TILE_SIZE) {
      const region tile = square_at(rays, left, top, TILE_SIZE);
      cull(rays, tile, &in_block, &in_tile);
      for (int i = 0; i < in_tile.count; i++) cast_tile(rays, tile, in_tile.targets[i]);
    }
  }
}

static void cast_solids(const tp_scene *scene, const tp_ray_grid *rays) {
  target targets[MAX_SOLIDS];
  target_list all;
  all.count = 0;
  for (int i = 0; i < tp_scene_solid_count(scene); i++) {
    targets[i] = target_of(tp_scene_solid(scene, i), rays->origin);
    if (!targets[i].solid.glass) all.targets[all.count++] = &targets[i];
  }
  for (int top = 0; top < rays->height; top += BLOCK_SIZE) {
    for (int left = 0; left < rays->width; left += BLOCK_SIZE)
      cast_block(rays, square_at(rays, left, top, BLOCK_SIZE), &all);
  }
}

// To whichever of two facing sides of the room lies ahead.
static inline float room_range(float origin, float direction) {
  return (copysignf(TP_ROOM_HALF_SIZE, direction) - origin) / direction;
}

static void cast_background(const tp_scene *scene, bool in_room, const tp_ray_grid *rays) {
  const tp_vec3 from = rays->origin;
  in_room &= tp_max(tp_max(fabsf(from.x), fabsf(from.y)), from.z) < TP_ROOM_HALF_SIZE;
  const float ceiling = in_room ? TP_ROOM_HALF_SIZE : INFINITY;
  for (int i = 0; i < rays->width * rays->height; i++) {
    const tp_vec3 way = rays->directions[i];
    float range = (way.z < 0 ? from.z - scene->floor : ceiling - from.z) / fabsf(way.z);
    if (in_room)
      range = tp_min(range, tp_min(room_range(from.x, way.x), room_range(from.y, way.y)));
    rays->ranges[i] = range;
  }
}

__attribute__((flatten)) void tp_cast_rays(const tp_scene *scene, bool in_room,
                                           const tp_ray_grid *rays) {
  const int count = rays->width * rays->height;
  float *ranges = rays->ranges;
  cast_background(scene, in_room, rays);
  for (const tp_wall *wall = scene->walls; wall < scene->walls + scene->wall_count; wall++) {
    const tp_frame frame = tp_wall_frame(wall);
    const tp_vec3 origin = tp_untransform(&frame, rays->origin);
    for (int i = 0; i < count; i++)
      ranges[i] =
          tp_min(ranges[i], wall_range(wall, origin, tp_unrotate(&frame, rays->directions[i])));
  }
  cast_solids(scene, rays);
  for (int i = 0; i < count && scene->meshes.boxes; i++)
    ranges[i] = tp_mesh_ray(&scene->meshes, rays->origin, rays->directions[i], ranges[i]);
}
