#include "infer/world/placement.h"

#include <stdio.h>

#include "core/util/quantile.h"
#include "infer/planning/ik.h"

enum { SAMPLED = 2048, FEW_POINTS = 32, STRAY_POINTS = 100, POSE_TEXT = 160 };
static const float kUnderFloor = 0.05F;  // m, which no noise or slope explains
static const float kOnFloor = 0.1F;      // m, within which a scene's lowest point rests on it
// Most of a scene lies this many reaches away if it is in inches or centimetres, or in millimetres.
// Past the last it has a surveyor's origin.
static const float kInchReaches = 7, kMillimetreReaches = 100, kSurveyReaches = 5000;
// Of a mesh that is given no units, of anything in millimetres, and from the base to a sensor. m
static const float kLargestPart = 20, kSmallestScene = 0.01F, kFarthestSensor = 30;
// Shares of a file's points. The first is more than a scene that stands on the floor has under it.
static const float kSunken = 0.2F, kNearlyAll = 0.9F, kAll = 0.98F;

typedef struct {
  int count;
  tp_vec3 points[2 * SAMPLED];
} sample;

// Sensors write a missing return as NaN, or as their origin.
static void draw(const tp_vec3 *points, int count, sample *drawn) {
  // A stride that is prime to 6 meets each corner of triangles, and most columns of an image.
  const int stride =
      count <= SAMPLED ? 1 : 6 * (count / SAMPLED / 6) + (count < 5 * SAMPLED ? 5 : 7);
  for (int i = 0; i < count && drawn->count < 2 * SAMPLED; i += stride) {
    if (tp_norm(points[i]) > 0) drawn->points[drawn->count++] = points[i];
  }
}

static float median_distance(const sample *drawn, const tp_frame *pose) {
  double distances[2 * SAMPLED];
  for (int i = 0; i < drawn->count; i++)
    distances[i] = tp_norm(tp_transform(pose, drawn->points[i]));
  return drawn->count ? (float)tp_quantile(distances, drawn->count, 0.5) : 0;
}

static int count_within(const tp_cloud *cloud, const tp_frame *pose, float reach) {
  int count = 0;
  for (int i = 0; i < cloud->count; i++)
    count +=
        tp_norm(cloud->points[i]) > 0 && tp_norm(tp_transform(pose, cloud->points[i])) <= reach;
  return count;
}

static float reaches_away(const tp_cloud *cloud, float reach) {
  const tp_frame identity = tp_frame_identity();
  sample drawn = {0};
  draw(cloud->points, cloud->count, &drawn);
  return median_distance(&drawn, &identity) / reach;
}

// It spares nearly every cloud the sort that its median takes.
static bool is_mostly_within(const tp_cloud *cloud, float distance) {
  sample drawn;
  drawn.count = 0;
  draw(cloud->points, cloud->count, &drawn);
  int within = 0;
  for (int i = 0; i < drawn.count; i++)
    within += tp_dot(drawn.points[i], drawn.points[i]) < distance * distance;
  return 2 * within > drawn.count + 1;
}

static tp_status reject_far(float distance, float reach, tp_error *error) {
  const char *cause =
      "it seems to be in centimetres or inches; give --units cm or --units in, or "
      "--units m if it really is so far";
  if (distance > kMillimetreReaches * reach)
    cause = "it seems to be in millimetres; give --units mm, and any pose in metres";
  if (distance > kSurveyReaches * reach)
    cause =
        "it seems to have a surveyor's origin; give the --pose that brings it to the base, with "
        "its quaternion's w last";
  return TP_FAIL(error, TP_BAD_INPUT,
                 distance > kSurveyReaches * reach ? "cloud_out_of_reach" : "cloud_units",
                 "most of it lies about %.0f m from the base, so %s", distance, cause);
}

// A few stray points near the origin do not hide the units, but a large site may hold the robot.
tp_status tp_check_units(const tp_arm *arm, const tp_cloud *cloud, tp_error *error) {
  const tp_frame identity = tp_frame_identity();
  const float reach = tp_reach_bound(arm);
  if (is_mostly_within(cloud, kMillimetreReaches * reach)) return TP_OK;
  const float reaches = reaches_away(cloud, reach);
  if (reaches <= kMillimetreReaches || reaches > kSurveyReaches ||
      count_within(cloud, &identity, reach) > STRAY_POINTS)
    return TP_OK;
  return reject_far(reaches * reach, reach, error);
}

static bool is_seen_from_origin(const tp_source *source, const tp_scan_file *file) {
  const tp_cloud *points = &file->points;
  return source->from_sensor || (points->view_count == 1 && tp_norm(points->views->origin) == 0);
}

static tp_status check_size(const tp_source *source, const tp_scan_file *file, const sample *drawn,
                            tp_error *error) {
  const bool has_sensor = is_seen_from_origin(source, file);
  tp_box box = tp_box_around(drawn->points, drawn->count);
  if (has_sensor && !file->shifted) box = tp_box_add(box, tp_vec(0, 0, 0));
  const float size = tp_box_longest(box), unit = (float)file->facts.unit;
  if (has_sensor && tp_norm(source->pose.origin) > kFarthestSensor) {
    return TP_FAIL(
        error, TP_BAD_INPUT, "cloud_units",
        "its pose puts the sensor %.0f m from the base; a pose is in metres, whatever the "
        "file's units",
        tp_norm(source->pose.origin));
  }
  if (unit > 0 && unit <= 0.001F && drawn->count > 3 && size < kSmallestScene) {
    return TP_FAIL(error, TP_BAD_INPUT, "cloud_units",
                   "in units of %g m it is %.2g mm across, so it seems to be in metres; give "
                   "--units m",
                   unit, 1000 * size);
  }
  if (file->mesh.count == 0 || unit > 0 || file->shifted || size <= kLargestPart) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "cloud_units",
                 "it is %.0f m across, so it seems to be in millimetres or centimetres; give "
                 "--units mm or --units cm, or --units m if it really is so large",
                 size);
}

static tp_status check_distance(const tp_scan_file *file, const tp_source *source,
                                const sample *drawn, const tp_site *site, tp_error *error) {
  const float reach = site->reach;
  float distance = median_distance(drawn, &file->pose);
  if (file->mesh.count > 0 && distance > kInchReaches * reach) {
    const tp_box box = tp_box_around((const tp_vec3 *)file->mesh.triangles, 3 * file->mesh.count);
    distance = sqrtf(tp_box_gap(box, tp_untransform(&file->pose, tp_vec(0, 0, 0))));
  }
  const float least = source->unit > 0 ? kMillimetreReaches : kInchReaches;
  if (site->empty_world || distance <= least * reach ||
      (file->mesh.count == 0 && drawn->count < FEW_POINTS) ||
      count_within(&file->points, &file->pose, reach) > 0)
    return TP_OK;
  return reject_far(distance, reach, error);
}

static float share_in_field(const sample *drawn, float way) {
  return tp_share_in_camera_field(drawn->points, drawn->count, way);
}

// Of a scan that says nothing of its sensor. A CAD part may lie anywhere about its origin.
static bool looks_like_an_image(const tp_scan_file *file, const sample *drawn, float way) {
  return file->facts.format && file->points.view_count == 0 &&
         tp_fills_camera_field(drawn->points, drawn->count, way);
}

static const char *pose_text(const double pose[7], char text[POSE_TEXT]) {
  snprintf(text, POSE_TEXT, "%.12g,%.12g,%.12g,%.9g,%.9g,%.9g,%.9g", pose[0], pose[1], pose[2],
           pose[3] + 0, pose[4] + 0, pose[5] + 0, pose[6] + 0);
  return text;
}

static tp_status check_axes(const tp_source *source, const tp_scan_file *file, const sample *drawn,
                            tp_error *error) {
  const double *given = source->given_pose;
  const bool is_turned = given[3] != 0 || given[4] != 0;
  if (file->kind == TP_SCAN_DEPTH || file->shifted) return TP_OK;
  if (tp_scan_has_unapplied_viewpoint(file)) {
    return TP_FAIL(
        error, TP_BAD_INPUT, "cloud_needs_pose",
        "its points seem to be in the sensor's own frame, and a VIEWPOINT does not move "
        "them; give --from-sensor, and the sensor's --pose with its quaternion's w last");
  }
  if (!source->posed &&
      (is_seen_from_origin(source, file) || looks_like_an_image(file, drawn, 1))) {
    return TP_FAIL(error, TP_BAD_INPUT, "cloud_needs_pose",
                   "it seems to be in its sensor's own frame; give that frame's --pose with "
                   "--from-sensor, or --pose 0,0,0,0,0,0,1 if it really is the base's");
  }
  if (source->opengl_frame && share_in_field(drawn, 1) > share_in_field(drawn, -1))
    return tp_reject_keys(TP_KEY_OPENGL_FRAME, "points that lie along +z", error);
  const bool behind = is_seen_from_origin(source, file)
                          ? share_in_field(drawn, -1) > kNearlyAll
                          : is_turned && looks_like_an_image(file, drawn, -1);
  if (!behind || source->opengl_frame) return TP_OK;
  const double half_turned[] = {given[0], given[1],  given[2], given[6],
                                given[5], -given[4], -given[3]};
  char text[POSE_TEXT];
  return TP_FAIL(error, TP_BAD_INPUT, "cloud_behind_sensor",
                 "its points lie along -z, behind a camera's optical frame, as OpenGL and the "
                 "RealSense Viewer save them. If the pose is the optical frame's, give "
                 "--opengl-frame --pose %s; if it is the file's own, add --opengl-frame",
                 pose_text(half_turned, text));
}

typedef struct {
  float under;   // the share of the points that lie under the floor
  float lowest;  // m, above it
  int near;      // points above it and within reach
} footing;

static footing footing_of(const sample *drawn, const tp_frame *pose, const tp_site *site) {
  footing found = {.lowest = INFINITY};
  int count = 0, under = 0;
  for (int i = 0; i < drawn->count; i++) {
    const tp_vec3 point = tp_transform(pose, drawn->points[i]);
    const float height = point.z - site->floor;
    if (site->crop && tp_box_gap(*site->crop, point) > 0) continue;
    count++;
    under += height < -kUnderFloor;
    found.near += height >= -kUnderFloor && tp_norm(point) <= site->reach;
    found.lowest = tp_min(found.lowest, height);
  }
  found.under = count ? (float)under / (float)count : 0;
  return found;
}

// Furniture may well reach under the floor, so a file without a sensor is refused only if reading
// its quaternion w first stands it on the floor.
static tp_status check_floor(const tp_source *source, const tp_scan_file *file, const sample *drawn,
                             const tp_site *site, tp_error *error) {
  const double *given = source->given_pose;
  const double w_last[] = {given[0], given[1], given[2], given[4], given[5], given[6], given[3]};
  const footing now = footing_of(drawn, &file->pose, site);
  footing other = {.under = 1};
  tp_source meant = {0};
  if (source->posed && !file->shifted && tp_source_place(&meant, w_last, error) == TP_OK)
    other = footing_of(drawn, &meant.pose, site);
  const bool has_sensor = is_seen_from_origin(source, file);
  const bool explains =
      other.near > 0 &&
      (has_sensor ? other.under < 0.5F : other.under == 0 && other.lowest < kOnFloor);
  if (has_sensor && source->pose.origin.z < site->floor - kUnderFloor) {
    return TP_FAIL(error, TP_BAD_INPUT, "cloud_under_floor",
                   "its pose puts the sensor under the floor, which is at z = %g. A pose is the "
                   "sensor's in the base's frame, and not its inverse; a robot on a stand needs "
                   "--floor",
                   site->floor);
  }
  if (has_sensor ? now.under <= kNearlyAll : now.under < kSunken || !explains) return TP_OK;
  char text[POSE_TEXT];
  return TP_FAIL(
      error, TP_BAD_INPUT, "cloud_under_floor",
      "%.0f%% of it lies under the floor, which is at z = %g. %s%s. If the pose is right, "
      "give --floor, or --crop to what is above it",
      100 * now.under, site->floor,
      explains ? "Its quaternion seems to have been typed w first; give --pose "
               : "A pose's quaternion is x, y, z, w, and may have been typed w first; an "
                 "image's pose is that of its optical frame, with z forward",
      explains ? pose_text(w_last, text) : "");
}

// Depths in a finer unit than was assumed swell the view, until it clears the arm's reach and cuts
// into the ground.
static tp_status check_depth_unit(const tp_source *source, const tp_scan_file *file,
                                  const sample *drawn, const tp_site *site, tp_error *error) {
  if (file->kind != TP_SCAN_DEPTH || source->unit > 0 || site->empty_world) return TP_OK;
  const footing found =
      footing_of(drawn, &file->pose, &(tp_site){site->reach, .floor = site->floor});
  if (found.under < kSunken || (float)found.near > (1 - kAll) * (float)drawn->count) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "cloud_units",
                 "next to nothing is within reach and %.0f%% lies under the floor, so its depths "
                 "seem to be in a finer unit; give --units, such as 0.0001 for tenths of a "
                 "millimetre, or %g if they really are in that",
                 100 * found.under, file->facts.unit);
}

tp_status tp_check_source(const tp_source *source, const tp_scan_file *file, const tp_site *site,
                          tp_error *error) {
  sample drawn = {0};
  draw(file->points.points, file->points.count, &drawn);
  draw((const tp_vec3 *)file->mesh.triangles, 3 * file->mesh.count, &drawn);
  if (drawn.count == 0) return TP_OK;
  TP_TRY(check_size(source, file, &drawn, error));
  TP_TRY(check_distance(file, source, &drawn, site, error));
  TP_TRY(check_axes(source, file, &drawn, error));
  TP_TRY(check_floor(source, file, &drawn, site, error));
  return check_depth_unit(source, file, &drawn, site, error);
}

// Counts those within reach alone: a robot on a table sees the real floor far below its own.
static void tally(const tp_map_settings *settings, const tp_vec3 *points, int count, int *near,
                  int *under) {
  for (int i = 0; i < count; i += 1 + count / SAMPLED) {
    if (tp_norm(points[i]) > settings->reach) continue;
    ++*near;
    *under += points[i].z < settings->floor - kUnderFloor;
  }
}

tp_status tp_check_placement(const tp_evidence *evidence, const tp_map *map, tp_error *error) {
  const tp_map_settings *settings = &map->settings;
  const bool has_obstacles = map->blocks.count > 0 || map->triangles.tree.count > 0;
  int near = 0, under = 0;
  tally(settings, evidence->cloud.points, evidence->cloud.count, &near, &under);
  if (!has_obstacles)
    tally(settings, (const tp_vec3 *)evidence->mesh.triangles, 3 * evidence->mesh.count, &near,
          &under);
  if (2 * under > near) {
    return TP_FAIL(
        error, TP_BAD_INPUT, "cloud_under_floor",
        "%d%% of what is within reach lies under the floor, which is at z = %g. A pose's "
        "quaternion is x, y, z, w, and may have been typed w first; a camera's own frame "
        "needs --pose; a robot on a stand needs --floor",
        100 * under / near, settings->floor);
  }
  // Real rays that end far away are evidence that nothing is near.
  const bool sees_far = map->images.count > 0 && !map->has_virtual_views;
  if (has_obstacles || settings->empty_world || sees_far ||
      (settings->complete && near == 0 &&
       reaches_away(&evidence->cloud, settings->reach) <= kInchReaches))
    return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "cloud_out_of_reach",
                 "nothing lies above the floor within the arm's reach of %.2f m; the scene must be "
                 "in metres and in the base frame, or have --units and --pose (if the world really "
                 "is empty, say so with --empty-world)",
                 tp_reach_bound(settings->arm));
}

// A box may stand for a half space, and go on for ever on five sides. Then its sixth is near.
tp_status tp_check_box_units(const tp_arm *arm, const char *flag, const tp_box *boxes, int count,
                             tp_error *error) {
  const float reach = tp_reach_bound(arm);
  for (const tp_box *box = boxes; box < boxes + count; box++) {
    const float sides[] = {box->low.x,  box->low.y,  box->low.z,
                           box->high.x, box->high.y, box->high.z};
    float nearest = INFINITY, farthest = 0;
    for (int i = 0; i < 6; i++) {
      if (sides[i] != 0) nearest = tp_min(nearest, fabsf(sides[i]));
      farthest = tp_max(farthest, fabsf(sides[i]));
    }
    if (nearest <= reach || farthest <= TP_LARGEST_CELL * tp_max(reach / 2, 1)) continue;
    return TP_FAIL(error, TP_BAD_INPUT, "box_units",
                   "a box reaches %g m from the base, so it may be in millimetres. Give it in "
                   "metres (%s %g,%g,%g,%g,%g,%g), or cut it down to the robot's cell",
                   farthest, flag, sides[0] / 1000, sides[1] / 1000, sides[2] / 1000,
                   sides[3] / 1000, sides[4] / 1000, sides[5] / 1000);
  }
  return TP_OK;
}
