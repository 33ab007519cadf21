// The replay page of an arm.
#include <stdlib.h>

#include "core/records/plan.h"
#include "host/policy/action_space.h"
#include "host/safety/shape_estimator.h"
#include "infer/points/point_bvh_build.h"
#include "viz/html.h"
#include "viz/replay.h"

enum { MAX_FRAMES = 2000, MAX_POINTS = 60000 };
static const float kFarthest = 0.1F, kSampling = 0.002F, kOnFloor = 0.005F;  // m

typedef struct {
  const tp_playback *replay;
  FILE *stream;
  bool has_shapes;
  tp_point_bvh cloud;  // unless the shapes are the true scene
} page;

static void put_edge(void *stream, tp_vec3 from, tp_vec3 to) {
  tp_page_point(stream, from);
  tp_page_point(stream, to);
}

static void put_cloud(const char *key, const tp_cloud *cloud, FILE *stream) {
  fprintf(stream, "\n%s:", key);
  tp_page_points(stream, cloud->points, cloud->count, 1 + cloud->count / MAX_POINTS);
}

static void put_map(const tp_playback *replay, FILE *stream) {
  put_cloud("frontier", &replay->clouds[TP_DRAWN_FRONTIER], stream);
  put_cloud("missed", &replay->clouds[TP_DRAWN_MISSED], stream);
  put_cloud("hidden", &replay->clouds[TP_DRAWN_HIDDEN], stream);
  fprintf(stream, "\nrefused:%d,unseen:", replay->refusal.reason != NULL);
  tp_page_points(stream, &replay->unseen.place, replay->unseen.located, 1);
  fputs("camera:[", stream);
  tp_camera_edges(replay, put_edge, stream);
  fputs("],", stream);
}

static tp_status put_scene(const tp_playback *replay, FILE *stream, tp_error *error) {
  const tp_scene *scene = &replay->scene;
  fprintf(stream, "enclosed:%d,triangles:[", tp_scene_has_region(scene));
  for (int w = 0; w < scene->wall_count; w++) {
    tp_vec3 *corners = NULL;
    int count = 0;
    TP_TRY(tp_wall_surface(&scene->walls[w], &corners, &count, error));
    for (int i = 0; i < count; i++) tp_page_point(stream, corners[i]);
    free(corners);
  }
  const tp_mesh *mesh = &scene->meshes.mesh;
  for (int i = 0; i < mesh->count; i += 1 + mesh->count / TP_MAX_DRAWN_TRIANGLES) {
    for (int k = 0; k < 3; k++) tp_page_point(stream, mesh->triangles[i].corners[k]);
  }
  fputs("],\nedges:[", stream);
  tp_wall_edges(scene, put_edge, stream);
  fputs("],\nsolids:[", stream);
  for (int i = 0; i < tp_scene_solid_count(scene); i++) {
    const tp_solid solid = tp_scene_solid(scene, i);
    tp_page_solid(stream, &solid, NULL);
  }
  const tp_arm *arm = &replay->robot.arm;
  for (const tp_furniture *f = arm->furniture; f < arm->furniture + arm->furniture_count; f++) {
    const tp_vec3 size = tp_scale(tp_along(f->half, tp_vec(1, 1, 1), f->rounding), 2);
    tp_page_solid(stream, &(tp_solid){f->round || f->rounding > 0, size, .frame = f->frame}, NULL);
  }
  fputs("],", stream);
  put_cloud("cloud", &replay->clouds[TP_DRAWN_RETURNS], stream);
  fputs("\ncandidates:[", stream);
  for (int i = 0; i < replay->candidates.count; i++)
    tp_page_points(stream, replay->candidates.tips[i], TP_PATH_WAYPOINTS, 1);
  fprintf(stream, "],\nfloor:%ld,goal:", tp_page_units(replay->floor));
  tp_page_points(stream, &scene->goal, replay->has_goal, 1);
  return TP_OK;
}

static float distance_from(const page *all, tp_vec3 point, float limit) {
  if (all->cloud.count > 0) limit = tp_bvh_nearest(&all->cloud, point, limit).distance;
  return all->has_shapes ? tp_min(tp_scene_distance(&all->replay->scene, point), limit) : limit;
}

// Lowers `*least` to the body's clearance if that is less, and then sets the place on its surface.
static void approach(const page *all, const tp_state *state, float *least, tp_vec3 *place) {
  tp_drawn_capsule body[TP_MAX_DRAWN_CAPSULES];
  const int count = tp_body_capsules(&all->replay->robot.arm, state, body);
  for (const tp_drawn_capsule *part = body; part < body + count; part++) {
    const float length = tp_clamp(tp_distance(part->from, part->to), 1e-6F, 10);
    const float limit = part->radius + 2 * kFarthest;
    float along = 0;
    while (along < length) {
      const tp_vec3 point = tp_lerp(part->to, part->from, along / length);
      const float centre = tp_min(distance_from(all, point, limit), limit);
      along += tp_max(centre - part->radius - *least, kSampling);
      if (!(centre - part->radius < *least)) continue;
      *least = centre - part->radius;
      float slope[3];
      for (int axis = 0; axis < 3; axis++) {
        const tp_vec3 step = tp_scale(tp_vec(axis == 0, axis == 1, axis == 2), 1e-4F);
        slope[axis] = distance_from(all, tp_add(point, step), limit) - centre;
      }
      *place = tp_along(point, tp_unit(tp_vec(slope[0], slope[1], slope[2])), -part->radius);
    }
  }
}

// Each joint has a plot, and then each segment's curvature.
static void put_plots(const tp_robot *robot, FILE *stream) {
  fputs("\nplots:[", stream);
  for (int j = 0; j < robot->arm.joint_count; j++) {
    fputc('{', stream);
    tp_page_text(stream, "name", robot->joint_names[j]);
    fprintf(stream, "unit:'%s'},", robot->arm.joints[j].slides ? "m" : "rad");
  }
  for (int s = 0; s < robot->arm.segment_count; s++)
    fprintf(stream, "{name:'segment %d curvature',unit:'/m'},", s + 1);
  fputs("],", stream);
}

static void put_plotted(const char *key, const tp_arm *arm, const float *config, FILE *stream) {
  fprintf(stream, "%s:[", key);
  for (int j = 0; j < arm->joint_count; j++) fprintf(stream, "%ld,", tp_page_units(config[j]));
  for (const float *soft = config + arm->joint_count; soft < config + arm->dof; soft += 3)
    fprintf(stream, "%ld,", tp_page_units(hypotf(soft[0], soft[1])));
  fputs("],", stream);
}

// Its plots' values, and the links' frames if there are meshes to place.
static void put_configuration(const tp_playback *replay, const tp_state *state, FILE *stream) {
  const tp_arm *arm = &replay->robot.arm, loose = tp_loosened_arm(arm);
  float config[TP_MAX_DOF] = {0};
  tp_estimate_config(&loose, state, config);
  put_plotted("values", arm, config, stream);
  if (tp_link_triangle_count(&replay->recorded.meshes) == 0) return;
  const tp_pose pose = tp_pose_at(arm, config);
  fputs("links:[", stream);
  for (int link = 0; link <= arm->joint_count; link++) tp_page_frame(stream, &pose.links[link]);
  fputs("],", stream);
}

// What the plan then in force asked for.
static void put_planned(const tp_playback *replay, int frame, FILE *stream) {
  const tp_episode *episode = &replay->episode;
  int latest = 0;
  while (latest + 1 < episode->plan_count && episode->plan_starts[latest + 1] <= frame) latest++;
  float config[TP_MAX_DOF] = {0};
  tp_plan_at(&episode->plans[latest], replay->robot.arm.dof,
             (float)(frame - episode->plan_starts[latest]), config);
  const tp_state planned = tp_ideal_state(&replay->robot.arm, config);
  put_plotted("wanted", &replay->robot.arm, config, stream);
  fputs("planned:", stream);
  tp_page_points(stream, planned.backbone, tp_backbone_count(&replay->robot.arm), 1);
}

// Where frames are left out, each that is kept has the least clearance since the one before.
static void put_frames(const page *all) {
  const tp_playback *replay = all->replay;
  FILE *stream = all->stream;
  const bool measures = all->has_shapes || all->cloud.count > 0;
  const int last = replay->frame_count - 1, stride = 1 + last / MAX_FRAMES;
  tp_drawn_capsule body[TP_MAX_DRAWN_CAPSULES];
  const int count = tp_body_capsules(&replay->robot.arm, replay->frames, body);
  fputs("\nparts:[", stream);
  for (int i = 0; i < count; i++)
    fprintf(stream, "{radius:%ld,kind:%d},", tp_page_units(body[i].radius), body[i].kind);
  fputs("],frames:[", stream);
  float least = kFarthest;
  tp_vec3 place = {0};
  for (int frame = 0; frame <= last; frame++) {
    const tp_state *state = &replay->frames[frame];
    if (measures) approach(all, state, &least, &place);
    if (frame % stride != 0 && frame != last) continue;
    fprintf(stream, "\n{time:%.3f,ends:[", state->time);
    tp_body_capsules(&replay->robot.arm, state, body);
    for (int i = 0; i < count; i++) put_edge(stream, body[i].from, body[i].to);
    fputs("],tip:", stream);
    tp_page_points(stream, &state->backbone[tp_backbone_count(&replay->robot.arm) - 1], 1, 1);
    put_configuration(replay, state, stream);
    if (measures) fprintf(stream, "clearance:%ld,closest:", tp_page_units(least));
    if (measures) tp_page_points(stream, &place, least < kFarthest, 1);
    if (replay->episode.plan_count > 0) put_planned(replay, frame, stream);
    fputs("},", stream);
    least = kFarthest;
  }
  fputs("],", stream);
}

static tp_status index_cloud(page *all, tp_pool *pool, tp_error *error) {
  const tp_cloud *cloud = &all->replay->clouds[TP_DRAWN_RETURNS];
  tp_vec3 *points = tp_pool_take(pool, (size_t)cloud->count, sizeof *points);
  TP_TRY(tp_pool_status(pool, error));
  int count = 0;
  for (int i = 0; i < cloud->count; i++) {
    if (cloud->points[i].z > all->replay->floor + kOnFloor) points[count++] = cloud->points[i];
  }
  all->cloud = tp_point_bvh_build(points, count, pool);
  return tp_pool_status(pool, error);
}

static tp_status put_replay(page *all, bool is_first, tp_error *error) {
  const tp_playback *replay = all->replay;
  const tp_episode *episode = &replay->episode;
  FILE *stream = all->stream;
  const bool refused = replay->refusal.reason != NULL;
  (is_first ? tp_page_begin : tp_page_next)(
      stream, replay->title, replay->outcome, refused ? replay->refusal.message : episode->stopped,
      refused || (replay->is_episode && (!episode->success || episode->collision)));
  fprintf(stream, "collided:%d,hasShapes:%d,points:%d,\n", episode->collision, all->has_shapes,
          replay->clouds[TP_DRAWN_RETURNS].count);
  TP_TRY(put_scene(replay, stream, error));
  put_map(replay, stream);
  tp_put_recorded(replay, stream);
  put_plots(&replay->robot, stream);
  put_frames(all);
  return TP_OK;
}

tp_status tp_write_page(const tp_playback *replays, int count, FILE *stream, tp_error *error) {
  for (const tp_playback *replay = replays; replay < replays + count; replay++) {
    page all = {replay, stream, .has_shapes = tp_has_shapes(&replay->scene)};
    tp_pool pool = {0};
    tp_status status = replay->has_true_scene ? TP_OK : index_cloud(&all, &pool, error);
    if (status == TP_OK) status = put_replay(&all, replay == replays, error);
    tp_pool_release(&pool);
    TP_TRY(status);
  }
  tp_page_end(stream);
  return TP_OK;
}
