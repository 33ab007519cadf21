#include "infer/world/inner_view.h"

static void forget_inward_shadows(tp_vec3 base, tp_range_image *image) {
  const tp_vec3 origin = image->camera.origin;
  for (int row = 0; row < image->rows; row++) {
    for (int column = 0; column < image->columns; column++) {
      const tp_vec3 ahead = tp_range_image_lift(image, (float)column + 0.5F, (float)row + 0.5F, 1);
      if (tp_dot(tp_sub(ahead, origin), tp_sub(origin, base)) < 0)
        image->hidden_from[row * image->columns + column] = TP_NEVER_HIDDEN;
    }
  }
  tp_range_image_bound(image);
}

// Adding a view forgets all of the frontier, so none has yet been built from it.
tp_status tp_map_add_inner_view(tp_map *map, const tp_cloud *view, const tp_view_returns *rays,
                                tp_error *error) {
  const int first = map->images.count;
  TP_TRY(tp_map_add_rays(map, view, rays, error));
  for (int i = first; i < map->images.count; i++) {
    forget_inward_shadows(map->space.cell_centre, &map->images.all[i]);
    map->extents[i].any = false;
  }
  return TP_OK;
}
