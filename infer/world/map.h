// What is solid, free and hidden round the robot. docs/map.md has the rules.
#ifndef INFER_WORLD_MAP_H_
#define INFER_WORLD_MAP_H_

#include "infer/points/voxel_hash.h"
#include "infer/surfaces/surfaces.h"
#include "infer/world/blocks.h"
#include "infer/world/box_cover.h"
#include "infer/world/evidence.h"
#include "kernels/collision/obstacles.h"

typedef struct {
  const tp_arm *arm;  // must outlive the map
  float reach;        // nothing farther than this from the base's origin can matter
  float floor;
  bool complete;     // the evidence shows every surface
  bool empty_world;  // whatever no return hides is free
  tp_boxes keep_out, declared_free;
  int threads;
  const tp_vec3 *first_goal;  // or NULL; its openings are sought while the map is built
} tp_map_settings;

// Its fields are for reading. It must not move.
typedef struct {
  tp_map_settings settings;
  bool complete;           // as given, or because the evidence is closed meshes alone
  bool has_virtual_views;  // some of the evidence had no origins
  const tp_cloud *cloud;
  tp_surfaces surfaces;  // with the openings that lead to the goals below
  tp_vec3 goals[TP_MAX_PASSAGES];
  int goal_count;
  tp_triangle_bvh triangles;
  tp_box_cover cover;  // of those, for a rigid arm alone
  tp_blocks blocks;
  tp_free_space space;

  tp_range_images images;  // all of them, in the order of their views, borrowing their pixels
  tp_range_images made;    // those whose pixels are the map's own
  tp_surface_extent *extents;
  bool is_placed;                 // all of those were found with every image in place,
  float first_start[TP_MAX_DOF];  // for this start
  tp_capsule *track;
  int next_view;
  int intruder_runs;  // the last of the blocks' runs
  tp_voxels known;    // where returns lie, once a view has been added
  tp_vec3 *known_points;
  tp_pool memory;
} tp_map;

// `map` is zeroed, or holds an earlier map, which is replaced. The evidence must outlive
// its use. Free the map even if this fails.
tp_status tp_map_build(const tp_evidence *evidence, const tp_map_settings *settings, tp_map *map,
                       tp_error *error);
void tp_map_free(tp_map *map);
// TP_OK unless memory has run out in any call since it was built.
tp_status tp_map_status(const tp_map *map, tp_error *error);

// Lays the cell round the arm's first start [dof], and forgets any track and passages. It must
// follow tp_map_build.
tp_status tp_map_place_robot(tp_map *map, const float *first_start, tp_error *error);
// Finds the openings that lead to goals [count], at most TP_MAX_PASSAGES, in place of any others.
tp_status tp_map_find_openings(tp_map *map, const tp_vec3 *goals, int count, tp_error *error);
// Frees what lies within `room` of the body at configs [count, dof].
tp_status tp_map_add_track(tp_map *map, const float *configs, int count, float room,
                           tp_error *error);
// Replaces the oldest if there are too many.
void tp_map_add_passage(tp_map *map, tp_capsule passage);
// A later view, from a camera that moves with the arm. It frees nothing unless it has an origin.
tp_status tp_map_add_view(tp_map *map, const tp_cloud *view, tp_error *error);
// The same with `rays`, unless NULL, in place of those of the view's own returns.
tp_status tp_map_add_rays(tp_map *map, const tp_cloud *view, const tp_view_returns *rays,
                          tp_error *error);
// Solids [count] that may leave again. They replace the earlier ones, and adding a view removes
// them.
tp_status tp_map_set_intruders(tp_map *map, const tp_vec3 *points, int count, tp_error *error);

// The obstacles hold only what has been revealed, and stay valid until the map is next touched.
tp_obstacles tp_map_obstacles(const tp_map *map, bool with_frontier);
void tp_map_reveal(tp_map *map, tp_vec3 centre, float radius, bool with_frontier);
// Reveals every return, unless there are very many. They then stay until a view is added.
void tp_map_reveal_returns(tp_map *map);

// Solids aside.
static inline tp_place_state tp_map_state_at(const tp_map *map, tp_vec3 point) {
  return map->complete ? TP_PLACE_FREE : tp_free_space_at(&map->space, point);
}

#endif
