#include "eval/speed/search_peer.h"

#include <stdlib.h>

#include "core/util/random.h"
#include "eval/speed/run_python.h"

static tp_vec3 draw_on_box(tp_vec3 half, tp_random *random) {
  tp_vec3 point = {0};
  point.x = tp_random_uniform(random, -half.x, half.x);
  point.y = tp_random_uniform(random, -half.y, half.y);
  point.z = tp_random_uniform(random, -half.z, half.z);
  const float x_face = half.y * half.z, y_face = half.z * half.x, z_face = half.x * half.y;
  const float face = tp_random_uniform(random, 0, x_face + y_face + z_face);
  if (face < x_face) return tp_vec(copysignf(half.x, point.x), point.y, point.z);
  if (face < x_face + y_face) return tp_vec(point.x, copysignf(half.y, point.y), point.z);
  return tp_vec(point.x, point.y, copysignf(half.z, point.z));
}

static tp_vec3 draw_on_cylinder(tp_vec3 half, tp_random *random) {
  const float angle = tp_random_uniform(random, 0, 2 * TP_PI);
  const float z = tp_random_uniform(random, -half.z, half.z);
  const bool on_end = tp_random_uniform(random, 0, half.x + 2 * half.z) < half.x;
  const float radius = half.x * (on_end ? sqrtf(tp_random_uniform(random, 0, 1)) : 1);
  return tp_vec(radius * cosf(angle), radius * sinf(angle), on_end ? copysignf(half.z, z) : z);
}

tp_status tp_sample_shapes(const tp_scene *scene, tp_cloud *cloud, tp_error *error) {
  const int count = scene->solid_count * TP_POINTS_PER_SHAPE;
  *cloud = (tp_cloud){malloc(sizeof(tp_vec3) * ((size_t)count + 1)), .count = count};
  if (!cloud->points) return TP_NO_MEMORY(error);
  tp_random random = tp_random_stream(0, 0);
  for (int i = 0; i < count; i++) {
    const tp_solid *solid = &scene->solids[i / TP_POINTS_PER_SHAPE];
    const tp_vec3 half = tp_scale(solid->size, 0.5F);
    cloud->points[i] =
        tp_transform(&solid->frame, (solid->round ? draw_on_cylinder : draw_on_box)(half, &random));
  }
  return TP_OK;
}

static void print_floats(FILE *file, const void *floats, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(float); i++)
    (void)fprintf(file, " %.9g", ((const float *)floats)[i]);
}

// A pair that has points too near along the arm to count is left out, which spares the peer.
static bool counts_throughout(const tp_search_peer *peer, const tp_sampled_pair *pair) {
  const tp_capsule *capsules = peer->body->body.capsules, *near = &capsules[pair->near];
  return near->arc + pair->to * near->length + peer->arm->self_gap <= capsules[pair->far].arc;
}

static void print_robot(FILE *file, const tp_search_peer *peer) {
  const tp_arm *arm = peer->arm;
  const tp_sampled_check *body = peer->body;
  const tp_pose home = tp_pose_at(arm, arm->home);
  for (int j = 0; j < arm->joint_count; j++) {
    (void)fprintf(file, "\njoint %.9g %.9g", arm->lower[j], arm->upper[j]);
    print_floats(file, &arm->joints[j].origin, sizeof(tp_frame));
    print_floats(file, &arm->joints[j].axis, sizeof(tp_vec3));
  }
  for (int piece = 0; piece < body->body.count; piece++) {
    const tp_capsule *capsule = &body->body.capsules[piece];
    const int link = tp_link_of_piece(arm, piece);
    const tp_vec3 ends[2] = {tp_untransform(&home.links[link], capsule->from),
                             tp_untransform(&home.links[link], capsule->to)};
    (void)fprintf(file, "\ncapsule %d %.9g", link, capsule->radius);
    print_floats(file, ends, sizeof ends);
  }
  for (const tp_sampled_pair *pair = body->pairs; pair < body->pairs + body->pair_count; pair++) {
    if (counts_throughout(peer, pair))
      (void)fprintf(file, "\npair %d %d %.9g %.9g", pair->near, pair->far, pair->from, pair->to);
  }
}

static tp_status write_cloud(const tp_scene *scene, const char *path, tp_error *error) {
  tp_cloud cloud;
  tp_status status = tp_sample_shapes(scene, &cloud, error);
  if (status == TP_OK)
    status = tp_file_write(path, cloud.points, sizeof(tp_vec3) * cloud.count, error);
  tp_cloud_free(&cloud);
  return status;
}

static tp_status print_problem(FILE *file, const tp_search_peer *peer, int number,
                               const char *folder, tp_error *error) {
  const tp_search_trial *trial = &peer->trials[number];
  tp_mbm_problem problem;
  const tp_scene *scene = &problem.scene;
  TP_TRY(tp_mbm_read(peer->problems, trial->problem, peer->arm, &problem, error));
  (void)fprintf(file, "\nproblem %s", problem.set);
  print_floats(file, scene->start, sizeof problem.goal_joints);
  print_floats(file, problem.goal_joints, sizeof problem.goal_joints);
  for (const tp_solid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
    (void)fprintf(file, "\n%s", solid->round ? "cylinder" : "box");
    print_floats(file, &solid->frame, sizeof solid->frame);
    print_floats(file, &solid->size, sizeof solid->size);
  }
  if (!trial->from_cloud) return TP_OK;
  char path[TP_PATH_SIZE];
  TP_TRY(tp_path_format(path, error, "%s/%d.f32", folder, number));
  (void)fprintf(file, "\ncloud %d.f32", number);
  return write_cloud(scene, path, error);
}

static tp_status write_input(const void *context, const char *folder, tp_error *error) {
  const tp_search_peer *peer = context;
  char path[TP_PATH_SIZE];
  tp_output output;
  TP_TRY(tp_output_open(tp_path_in(folder, "problems.txt", path), &output, error));
  print_robot(output.stream, peer);
  tp_status status = TP_OK;
  for (int i = 0; i < peer->count && status == TP_OK; i++)
    status = print_problem(output.stream, peer, i, folder, error);
  if (status == TP_OK) return tp_output_commit(&output, error);
  tp_output_discard(&output);
  return status;
}

tp_status tp_search_peer_run(const tp_search_peer *peer, cJSON **results, tp_error *error) {
  char prepared[TP_PATH_SIZE];
  *results = NULL;
  tp_path_in(tp_data_folder(), ".deps/peer/ompl_peer", prepared);
  if (!peer->program && !tp_file_exists(prepared)) return TP_OK;
  const tp_script script = {peer->program ? peer->program : prepared, NULL, write_input, peer};
  return tp_run_script(&script, results, error);
}
