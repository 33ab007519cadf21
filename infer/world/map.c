#include "infer/world/map.h"

#include <stdlib.h>
#include <string.h>

#include "infer/points/point_bvh_build.h"
#include "infer/views/noise.h"
#include "infer/views/reflections.h"
#include "infer/world/bare_cloud.h"

// The lattice's step, at most. A ball as wide as the tip then sinks under 0.03 of its radius
// between the frontier's points.
static const float kMaxStep = 0.006F, kStepPerRadius = 0.32F;
// Close views are far denser than a scan, and their noise would thicken what is known. So a new
// return must lie this far from the old ones, and farther by twice its view's deviation. m
static const float kKnownRange = 0.004F;

// Building so many returns takes about 10 ms.
enum { MOST_WHOLE_RETURNS = 500000 };

// The work of a build, in jobs that run side by side: the surfaces, the solids, then the views.
enum { FIRST_VIEW_JOB = 2 };

typedef struct {
  tp_range_images images;
  tp_status status;
  tp_error error;
} job_result;

typedef struct {
  const tp_evidence *evidence;
  tp_map *map;
  tp_bare_cloud bare;
  job_result *results;
  int job_count;
} construction;

static tp_surface_settings surface_settings_of(const tp_map *map) {
  return tp_surface_settings_for(map->settings.arm, map->settings.reach, map->settings.floor);
}

// They serve hidden space and the denoiser, and a rigid arm is planned without that.
static bool needs_surfaces(const tp_map *map) {
  return !map->complete || map->settings.arm->segment_count > 0;
}

tp_status tp_map_find_openings(tp_map *map, const tp_vec3 *goals, int count, tp_error *error) {
  if (!needs_surfaces(map)) return TP_OK;
  if (count == map->goal_count && (count == 0 || !memcmp(goals, map->goals, sizeof *goals * count)))
    return TP_OK;
  const tp_surface_settings settings = surface_settings_of(map);
  for (int i = 0; i < count; i++) map->goals[i] = goals[i];
  map->goal_count = -1;
  TP_TRY(tp_surfaces_open(map->cloud, &settings, map->goals, count, &map->surfaces, error));
  map->goal_count = count;
  return TP_OK;
}

static tp_status find_surfaces(const construction *work, tp_error *error) {
  tp_map *map = work->map;
  const tp_surface_settings settings = surface_settings_of(map);
  if (needs_surfaces(map)) TP_TRY(tp_surfaces_sketch(map->cloud, &settings, &map->surfaces, error));
  return tp_map_find_openings(map, map->settings.first_goal, map->settings.first_goal != NULL,
                              error);
}

static bool matters(const tp_map_settings *settings, const tp_triangle *triangle) {
  const tp_box box = tp_box_around(triangle->corners, 3);
  return !tp_is_on_floor(settings->floor, box.high) &&
         tp_box_gap(box, tp_vec(0, 0, 0)) <= settings->reach * settings->reach;
}

static tp_status add_solids(const construction *work, tp_error *error) {
  tp_map *map = work->map;
  const tp_cloud *cloud = &work->evidence->cloud;
  tp_blocks_reserve(&map->blocks, cloud->count + work->bare.shell_count);
  if (cloud->view_count == 0)
    tp_blocks_add_returns(&map->blocks, cloud->points, cloud->count, TP_NO_VIEW);
  for (int i = 0; i < cloud->view_count; i++) {
    const tp_view *view = &cloud->views[i];
    tp_blocks_add_returns(&map->blocks, cloud->points + view->first, view->count,
                          tp_view_has_origin(view) ? i : TP_NO_VIEW);
  }
  tp_blocks_add_returns(&map->blocks, work->bare.shells, work->bare.shell_count, TP_NO_VIEW);
  const tp_mesh *mesh = &work->evidence->mesh;
  tp_triangle *near = malloc(sizeof *near * ((size_t)mesh->count + 1));
  if (!near) return TP_NO_MEMORY(error);
  int count = 0;
  for (int i = 0; i < mesh->count; i++) {
    if (matters(&map->settings, &mesh->triangles[i])) near[count++] = mesh->triangles[i];
  }
  map->triangles = tp_triangle_bvh_build(near, count, &map->memory);
  const tp_mesh covered = {near, map->settings.arm->segment_count == 0 ? count : 0};
  const tp_status status = tp_cover_mesh(&covered, map->space.cell_centre, &map->cover, error);
  free(near);
  return status == TP_OK ? tp_map_status(map, error) : status;
}

static bool has_image(const tp_evidence *evidence, int view) {
  for (int i = 0; i < evidence->images.count; i++) {
    if (evidence->images.all[i].view == view) return true;
  }
  return false;
}

static tp_view_returns returns_of(const tp_cloud *cloud, const tp_view *view, int number) {
  return (tp_view_returns){number, cloud->points + view->first, view->count,
                           .camera.origin = view->origin};
}

// The virtual views follow the real ones.
static tp_status make_view(const construction *work, int number, tp_range_images *images,
                           tp_error *error) {
  const tp_cloud *cloud = &work->evidence->cloud;
  tp_view_returns returns;
  if (number >= cloud->view_count) {
    returns = tp_bare_cloud_view(&work->bare, work->map->settings.arm, number - cloud->view_count);
    returns.view = number;
  } else if (tp_view_has_origin(&cloud->views[number]) && !has_image(work->evidence, number)) {
    returns = returns_of(cloud, &cloud->views[number], number);
  } else {
    return TP_OK;
  }
  return tp_range_images_add(images, &returns, error);
}

static void cut_reflections(const tp_map *map, tp_range_images *images) {
  for (tp_range_image *image = images->all; image < images->all + images->count; image++) {
    if (tp_has_reflections(&map->surfaces, image)) tp_cut_reflections(&map->surfaces, image);
  }
}

// The evidence's own images of a view stay as they are, so where one must be cut all are copied.
static tp_status cut_view(const construction *work, int view, tp_range_images *images,
                          tp_error *error) {
  const tp_range_images *given = &work->evidence->images;
  const tp_range_image *end = given->all + given->count;
  bool reflects = false;
  cut_reflections(work->map, images);
  for (const tp_range_image *image = given->all; image < end && !reflects; image++)
    reflects = image->view == view && tp_has_reflections(&work->map->surfaces, image);
  for (const tp_range_image *image = given->all; image < end && reflects; image++) {
    tp_range_image copy;
    if (image->view != view) continue;
    if (!tp_range_image_copy(image, &copy)) return TP_NO_MEMORY(error);
    tp_cut_reflections(&work->map->surfaces, &copy);
    TP_TRY(tp_range_images_take(images, &copy, error));
  }
  return TP_OK;
}

static void run_jobs(construction *work) {
#pragma omp parallel num_threads(work->map->settings.threads)
  {
#pragma omp for schedule(dynamic)
    for (int job = 0; job < work->job_count; job++) {
      job_result *result = &work->results[job];
      if (job >= FIRST_VIEW_JOB) {
        result->status = make_view(work, job - FIRST_VIEW_JOB, &result->images, &result->error);
      } else {
        result->status = (job == 0 ? find_surfaces : add_solids)(work, &result->error);
      }
    }
    // Reflections can be told only once the surfaces are known.
#pragma omp for schedule(dynamic)
    for (int job = FIRST_VIEW_JOB; job < work->job_count; job++) {
      job_result *result = &work->results[job];
      if (result->status == TP_OK && work->results[0].status == TP_OK)
        result->status = cut_view(work, job - FIRST_VIEW_JOB, &result->images, &result->error);
    }
  }
}

static tp_status list_image(tp_map *map, const tp_range_image *image, tp_error *error) {
  tp_range_image *grown = realloc(map->images.all, sizeof *grown * (map->images.count + 1));
  if (!grown) return TP_NO_MEMORY(error);
  map->images.all = grown;
  grown[map->images.count++] = *image;
  map->space.images = grown;
  return TP_OK;
}

// Takes the images over, and leaves their list empty.
static tp_status adopt_images(tp_map *map, tp_range_images *images, tp_error *error) {
  tp_status status = TP_OK;
  for (tp_range_image *image = images->all; image < images->all + images->count; image++) {
    const tp_status taken = tp_range_images_take(&map->made, image, error);
    if (status == TP_OK) status = taken;
    if (status == TP_OK) status = list_image(map, image, error);
  }
  images->count = 0;
  return status;
}

static tp_status collect(construction *work, tp_error *error) {
  const tp_range_images *given = &work->evidence->images;
  int next = 0;
  for (int job = 0; job < work->job_count; job++) {
    job_result *result = &work->results[job];
    if (result->status != TP_OK) *error = result->error;
    TP_TRY(result->status);
    for (; next < given->count && given->all[next].view == job - FIRST_VIEW_JOB; next++) {
      if (result->images.count == 0) TP_TRY(list_image(work->map, &given->all[next], error));
    }
    TP_TRY(adopt_images(work->map, &result->images, error));
  }
  return TP_OK;
}

static tp_status construct(construction *work, tp_error *error) {
  tp_map *map = work->map;
  const tp_map_settings *settings = &map->settings;
  const tp_cloud *cloud = &work->evidence->cloud;
  const float step = tp_min(kMaxStep, kStepPerRadius * tp_tip_radius(settings->arm));
  TP_TRY(tp_blocks_open(settings->reach, settings->floor, step, &map->blocks, error));
  const tp_bare_request bare = {settings->arm, settings->reach, !map->complete, settings->threads};
  if (!tp_cloud_has_origins(cloud)) TP_TRY(tp_bare_cloud_make(cloud, bare, &work->bare, error));
  map->has_virtual_views = work->bare.count > 0 && !map->complete;
  map->next_view = cloud->view_count + (map->has_virtual_views ? TP_SCAN_POSES : 0);
  work->results = calloc(FIRST_VIEW_JOB + map->next_view, sizeof *work->results);
  if (!work->results) return TP_NO_MEMORY(error);
  work->job_count = FIRST_VIEW_JOB + map->next_view;
  run_jobs(work);
  return collect(work, error);
}

// About the base, which for an arm on a wall or a ceiling is far from the origin.
static void lay_cell(const tp_arm *arm, tp_free_space *space) {
  tp_body body = {0};
  const tp_pose home = tp_pose_at(arm, arm->home);
  tp_body_of(arm, &home, &body);
  const tp_vec3 base = space->cell_centre = home.nodes[0];
  for (const tp_capsule *capsule = body.capsules; capsule < body.capsules + body.count; capsule++) {
    const float farthest = tp_max(tp_distance(capsule->from, base), tp_distance(capsule->to, base));
    space->cell_radius = tp_max(space->cell_radius, farthest + capsule->radius + TP_CELL_ROOM);
  }
}

tp_status tp_map_build(const tp_evidence *evidence, const tp_map_settings *settings, tp_map *map,
                       tp_error *error) {
  const tp_blocks earlier = map->blocks;
  map->blocks = (tp_blocks){0};
  tp_map_free(map);
  map->blocks = earlier;
  map->settings = *settings;
  map->cloud = &evidence->cloud;
  map->complete = settings->complete || (!tp_evidence_has_scans(evidence) &&
                                         (evidence->mesh.count > 0 || settings->empty_world));
  map->space = (tp_free_space){.floor = settings->floor,
                               .cell_radius = settings->empty_world ? INFINITY : 0,
                               .declared = settings->declared_free};
  lay_cell(settings->arm, &map->space);
  construction work = {.evidence = evidence, .map = map};
  const tp_status status = construct(&work, error);
  for (int job = 0; job < work.job_count; job++) tp_range_images_free(&work.results[job].images);
  free(work.results);
  map->settings.first_goal = NULL;
  tp_pool_release(&work.bare.memory);
  return status;
}

void tp_map_free(tp_map *map) {
  tp_surfaces_free(&map->surfaces);
  tp_blocks_free(&map->blocks);
  tp_range_images_free(&map->made);
  tp_voxels_free(&map->known);
  tp_pool_release(&map->memory);
  free(map->images.all);
  free(map->extents);
  free(map->track);
  free(map->known_points);
  *map = (tp_map){0};
}

tp_status tp_map_status(const tp_map *map, tp_error *error) {
  return map->blocks.failed || map->memory.failed ? TP_NO_MEMORY(error) : TP_OK;
}

// Brings the images from `first` on into the free space.
static tp_status find_extents(tp_map *map, int first, tp_error *error) {
  tp_surface_extent *grown = realloc(map->extents, sizeof *grown * (map->images.count + 1));
  if (!grown) return TP_NO_MEMORY(error);
  map->space.extents = map->extents = grown;
  map->space.image_count = map->images.count;
  const tp_extent_context context = {map->images.all, map->images.count, &map->space.first_body,
                                     TP_CELL_ROOM, map->settings.floor};
#pragma omp parallel for schedule(dynamic) \
    num_threads(map->settings.threads) if (map->images.count - first > 1)
  for (int i = first; i < map->images.count; i++) tp_surface_extent_find(&context, i, &grown[i]);
  return TP_OK;
}

tp_status tp_map_place_robot(tp_map *map, const float *first_start, tp_error *error) {
  const tp_pose pose = tp_pose_at(map->settings.arm, first_start);
  tp_body_of(map->settings.arm, &pose, &map->space.first_body);
  map->space.track_count = map->space.passage_count = 0;
  // A layer that is built in part would make a plan depend on the plans before it.
  if (!map->blocks.has_all_returns) tp_blocks_forget(&map->blocks, TP_LAYER_RETURNS);
  tp_blocks_forget(&map->blocks, TP_LAYER_FRONTIER);
  const size_t bytes = sizeof *first_start * map->settings.arm->dof;
  if (map->is_placed && memcmp(map->first_start, first_start, bytes) == 0) return TP_OK;
  TP_TRY(find_extents(map, 0, error));
  memcpy(map->first_start, first_start, bytes);
  map->is_placed = true;
  return TP_OK;
}

// A capsule is added once it has moved by half a step of the lattice.
tp_status tp_map_add_track(tp_map *map, const float *configs, int count, float room,
                           tp_error *error) {
  const tp_arm *arm = map->settings.arm;
  tp_body last, body;
  for (int frame = 0; frame < count; frame++) {
    const tp_pose pose = tp_pose_at(arm, configs + (ptrdiff_t)frame * arm->dof);
    tp_body_of(arm, &pose, &body);
    tp_capsule *grown = realloc(map->track, sizeof *grown * (map->space.track_count + body.count));
    if (!grown) return TP_NO_MEMORY(error);
    map->space.track = map->track = grown;
    for (int i = 0; i < body.count; i++) {
      const tp_capsule *now = &body.capsules[i], *before = &last.capsules[i];
      if (frame > 0 && frame < count - 1 &&
          tp_max(tp_distance(now->from, before->from), tp_distance(now->to, before->to)) <
              map->blocks.lattice.step / 2)
        continue;
      grown[map->space.track_count] = last.capsules[i] = *now;
      grown[map->space.track_count++].radius += room;
    }
  }
  tp_blocks_forget(&map->blocks, TP_LAYER_FRONTIER);
  return TP_OK;
}

void tp_map_add_passage(tp_map *map, tp_capsule passage) {
  tp_free_space *space = &map->space;
  space->passage_count += space->passage_count < TP_MAX_PASSAGES;
  space->passages[space->passage_count - 1] = passage;
  tp_blocks_forget(&map->blocks, TP_LAYER_FRONTIER);
}

// Returns whether it lies apart from the first return of each voxel round it.
static bool note_return(tp_map *map, tp_vec3 point, float range) {
  const int before = map->known.count;
  int own = 0, around[TP_VOXEL_BLOCK];
  tp_voxels_assign(&map->known, &point, 1, &own);
  if (own == before) {
    map->known_points[own] = point;
  } else if (tp_distance(map->known_points[own], point) < range) {
    return false;
  }
  for (int k = tp_voxels_around(&map->known, own, around) - 1; k >= 0; k--) {
    if (around[k] == own || !(tp_distance(map->known_points[around[k]], point) < range)) continue;
    // It is not kept, so it must not speak for later ones.
    if (own == before) map->known_points[own] = map->known_points[around[k]];
    return false;
  }
  return true;
}

// `image` is the view's, or NULL.
static tp_status add_new_returns(tp_map *map, const tp_cloud *view, const tp_range_image *image,
                                 tp_error *error) {
  const tp_map_settings *settings = &map->settings;
  const tp_blocks *blocks = &map->blocks;
  const bool first = map->known.per_metre == 0;
  const float range = kKnownRange + 2 * view->deviation;
  const size_t most = (size_t)(first ? blocks->count : map->known.count) + view->count + 1;
  tp_vec3 *grown = realloc(map->known_points, sizeof *grown * most);
  if (!grown) return TP_NO_MEMORY(error);
  map->known_points = grown;
  if (first) {
    map->known = tp_voxels_make(range);
    tp_blocks_list_returns(blocks, grown);
    tp_voxels_keep_first(&map->known, grown, blocks->count, grown);
  }
  for (const tp_vec3 *point = view->points; point < view->points + view->count; point++) {
    if (!(tp_norm(*point) <= settings->reach) || tp_is_on_floor(settings->floor, *point)) continue;
    if (!note_return(map, *point, range) ||
        tp_triangle_nearest(&map->triangles, *point, range).distance < range)
      continue;
    const tp_vec3 settled = image ? tp_denoise_return(image, *point) : *point;
    tp_blocks_add_returns(&map->blocks, &settled, 1, map->next_view);
  }
  return map->known.failed ? TP_NO_MEMORY(error) : tp_map_status(map, error);
}

tp_status tp_map_set_intruders(tp_map *map, const tp_vec3 *points, int count, tp_error *error) {
  if (map->intruder_runs == 0 && count == 0) return TP_OK;
  tp_blocks_drop_runs(&map->blocks, map->intruder_runs);
  const int lasting = map->blocks.run_count;
  tp_blocks_add_returns(&map->blocks, points, count, TP_NO_VIEW);
  map->intruder_runs = map->blocks.run_count - lasting;
  tp_blocks_forget(&map->blocks, TP_LAYER_RETURNS);
  return tp_map_status(map, error);
}

tp_status tp_map_add_view(tp_map *map, const tp_cloud *view, tp_error *error) {
  return tp_map_add_rays(map, view, NULL, error);
}

tp_status tp_map_add_rays(tp_map *map, const tp_cloud *view, const tp_view_returns *rays,
                          tp_error *error) {
  const int first = map->images.count;
  tp_range_images images = {0};
  tp_status status = tp_map_set_intruders(map, NULL, 0, error);
  for (int i = 0; i < view->view_count && status == TP_OK; i++) {
    tp_view_returns returns = rays ? *rays : returns_of(view, &view->views[i], 0);
    returns.view = map->next_view;
    status = tp_range_images_add(&images, &returns, error);
  }
  if (status == TP_OK)
    status = add_new_returns(map, view, images.count == 1 ? images.all : NULL, error);
  cut_reflections(map, &images);
  if (status == TP_OK) status = adopt_images(map, &images, error);
  tp_range_images_free(&images);
  map->next_view++;
  map->is_placed = false;
  tp_blocks_forget(&map->blocks, TP_LAYER_RETURNS);
  tp_blocks_forget(&map->blocks, TP_LAYER_FRONTIER);
  return status == TP_OK ? find_extents(map, first, error) : status;
}

tp_obstacles tp_map_obstacles(const tp_map *map, bool with_frontier) {
  const tp_blocks *blocks = &map->blocks;
  return (tp_obstacles){.returns = blocks->returns.index,
                        .thinned = blocks->thinned.index,
                        .frontier = with_frontier ? blocks->frontier.index : (tp_point_bvh){0},
                        .triangles = map->triangles,
                        .box_count = map->settings.keep_out.count,
                        .boxes = map->settings.keep_out.boxes};
}

void tp_map_reveal_returns(tp_map *map) {
  if (map->blocks.count > MOST_WHOLE_RETURNS) return;
  tp_map_reveal(map, tp_vec(0, 0, 0), map->settings.reach, false);
  map->blocks.has_all_returns = true;
}

void tp_map_reveal(tp_map *map, tp_vec3 centre, float radius, bool with_frontier) {
  tp_balls ball;
  ball.count = 1;
  ball.radius = radius;
  ball.centres[0] = centre;
  if (map->blocks.count > 0) tp_blocks_build(&map->blocks, &map->space, TP_LAYER_RETURNS, &ball);
  if (with_frontier && !map->complete)
    tp_blocks_build(&map->blocks, &map->space, TP_LAYER_FRONTIER, &ball);
}
