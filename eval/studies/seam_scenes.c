// A seam is laid across the end of a grown scene's witness, whose shapes are left out. Walls are
// put across the arm, with holes round it. The witness then traces the seam by plain least squares,
// which know nothing of the planner, and the scene is kept if the score finds all of that clear.
#include <string.h>

#include "envs/generators/witness.h"
#include "eval/studies/seams.h"
#include "infer/check/limits.h"
#include "kernels/trajopt/goal_cost.h"

enum {
  STREAM = 0x5EA3,
  MAX_WITNESSES = 400,
  DRAWS_PER_WITNESS = 6,
  FIT_STEPS = 8,
  MIDDLE = TP_SEAM_ROWS / 2
};
static const float kRoom = 0.006F;   // m, at least, between the witness and the scene
static const float kSheet = 0.01F;   // m, of every plate
static const float kLongArm = 0.5F;  // m, from which it goes deep, and a box has a rib too

// These are kept while the rest is drawn again, so that hard seams are no rarer.
typedef struct {
  float length, turn;  // m, and rad from one end to the other
  bool waves;          // it turns one way and then the other
  float hole;          // in widths of the arm
  float stand_off;     // m, from the tip's surface to the plate that the seam is on
} seam_sizes;

typedef struct {
  tp_sampling sampling;
  seam_sizes sizes;
  tp_seam *seam;
  tp_witness witness;
  float trace[TP_SEAM_ROWS * TP_MAX_DOF];
} draft;

static const float *end_of(const draft *own) {
  return own->witness.configs + (TP_WITNESS_FRAMES - 1) * own->sampling.arm->dof;
}

// Where the soft arm crosses a wall's middle, last before the tip.
static tp_place crossing(const tp_arm *arm, const tp_pose *pose, const tp_wall *wall) {
  float arc = tp_arm_length(arm);
  while (arc > tp_arm_length(arm) - tp_soft_length(arm) &&
         tp_pose_point(arm, pose, tp_place_at(arm, arc)).x > wall->distance + kSheet / 2)
    arc -= 0.001F;
  return tp_place_at(arm, arc);
}

static tp_vec3 hole_centre(const tp_wall *wall) {
  return tp_vec(wall->distance + kSheet / 2, wall->offset + wall->holes->y,
                wall->elevation + wall->holes->z);
}

static void add_wall(draft *own, const tp_pose *pose, float behind_tip) {
  const tp_arm *arm = own->sampling.arm;
  tp_scene *scene = &own->seam->scene;
  const tp_vec3 at = tp_pose_point(arm, pose, tp_place_at(arm, tp_arm_length(arm) - behind_tip));
  scene->walls[scene->wall_count++] =
      (tp_wall){.distance = at.x - kSheet / 2,
                .thickness = kSheet,
                .width = TP_DEFAULT_WIDTH,
                .height = TP_DEFAULT_HEIGHT,
                .hole_count = 1,
                .holes = {{at.y, at.z, .diameter = own->sizes.hole * 2 * tp_tip_radius(arm)}}};
}

// In the plane across `normal`, with its middle at `middle`.
static void lay_seam(draft *own, tp_vec3 middle, tp_vec3 normal) {
  const tp_frame plane = tp_frame_across(middle, normal);
  const float heading = tp_sample_between(&own->sampling, 0, 2 * TP_PI);
  tp_vec3 *points = own->seam->points;
  points[MIDDLE] = middle;
  for (int way = -1; way <= 1; way += 2) {
    for (int k = 1; k <= MIDDLE; k++) {
      const float along = (float)way * ((float)k - 0.5F) / (TP_SEAM_ROWS - 1);
      const float angle =
          heading + own->sizes.turn * (own->sizes.waves ? cosf(2 * TP_PI * along) / 4 : along);
      points[MIDDLE + way * k] = tp_along(points[MIDDLE + way * (k - 1)],
                                          tp_rotate(&plane, tp_vec(cosf(angle), sinf(angle), 0)),
                                          (float)way * own->sizes.length / (TP_SEAM_ROWS - 1));
    }
  }
}

// Draws the tip to a row, and the arm to the middle of each hole. Returns whether it got there.
static bool fit_row(const draft *own, int row, float *config) {
  const tp_arm *arm = own->sampling.arm;
  const tp_scene *scene = &own->seam->scene;
  const tp_goal goal = {own->seam->points[row], .direction = own->seam->direction};
  for (int step = 0; step < FIT_STEPS; step++) {
    tp_quadratic model;
    tp_twist twists[TP_MAX_DOF];
    const tp_pose pose = tp_pose_at(arm, config);
    tp_pose_twists(arm, &pose, twists);
    tp_quadratic_clear(&model, arm->dof);
    tp_add_position_cost(arm, &pose, twists, &goal, INFINITY, 1000, tp_alone(), &model);
    tp_add_attitude_cost(arm, &pose, twists, &goal, 10, tp_alone(), &model);
    for (const tp_wall *wall = scene->walls; wall < scene->walls + scene->wall_count; wall++) {
      tp_vec3 columns[TP_MAX_DOF];
      const tp_place place = crossing(arm, &pose, wall);
      const int count = tp_pose_jacobian(arm, &pose, twists, place, columns);
      tp_vec3 off = tp_sub(tp_pose_point(arm, &pose, place), hole_centre(wall));
      off.x = 0;
      for (int i = 0; i < count; i++) columns[i].x = 0;
      tp_quadratic_add_vector(&model, arm->dof, columns, count, off, 1);
    }
    for (int i = 0; i < arm->dof; i++)
      tp_quadratic_add_coordinate(&model, arm->dof, i, 0, 0.5F * tp_coordinate_weight(arm, i));
    tp_quadratic_descend(&model, arm, config);
  }
  const tp_pose pose = tp_pose_at(arm, config);
  const tp_goal_miss miss = tp_goal_miss_of(arm, &pose, &goal);
  return miss.distance <= 1e-4F && miss.angle <= 0.01F;
}

static bool trace_seam(draft *own) {
  const tp_arm *arm = own->sampling.arm;
  const float time = own->sizes.length / (TP_SEAM_ROWS - 1) / own->seam->speed;
  memcpy(own->trace + MIDDLE * arm->dof, end_of(own), sizeof(float) * arm->dof);
  for (int way = -1; way <= 1; way += 2) {
    for (int row = MIDDLE + way; row >= 0 && row < TP_SEAM_ROWS; row += way) {
      float *config = own->trace + row * arm->dof, move[TP_MAX_DOF] = {0};
      const float *last = config - way * arm->dof;
      memcpy(config, last, sizeof *config * arm->dof);
      if (!fit_row(own, row, config)) return false;
      for (int i = 0; i < arm->dof; i++) move[i] = config[i] - last[i];
      for (int i = 0; i < arm->dof; i++) {
        if (tp_coordinate_size(arm, move, i) > 0.85F * arm->max_speed[i] * time) return false;
      }
    }
  }
  return true;
}

// Round all of the soft arm that goes past the first wall.
static tp_box swept_inside(const draft *own) {
  const tp_arm *arm = own->sampling.arm;
  const tp_wall *wall = own->seam->scene.walls;
  tp_box box = tp_box_around(own->seam->points, TP_SEAM_ROWS);
  for (int frame = 1; frame < TP_WITNESS_FRAMES + TP_SEAM_ROWS; frame++) {
    tp_vec3 backbone[TP_MAX_BACKBONE_POINTS];
    const int row = frame - TP_WITNESS_FRAMES;
    tp_backbone_at(arm,
                   row < 0 ? own->witness.configs + frame * arm->dof : own->trace + row * arm->dof,
                   backbone);
    for (int k = 0; k < tp_backbone_count(arm); k++) {
      if (backbone[k].x > wall->distance) box = tp_box_add(box, backbone[k]);
    }
  }
  return box;
}

// The seam's plate is the far end. The four sides stand 12 to 40 mm off the arm.
static void close_box(draft *own, float far_x) {
  tp_sampling *d = &own->sampling;
  tp_box inside = swept_inside(own);
  float *sides[] = {&inside.low.y, &inside.high.y, &inside.low.z, &inside.high.z};
  for (int i = 0; i < 4; i++)
    *sides[i] +=
        (i % 2 ? 1.0F : -1.0F) * (tp_tip_radius(d->arm) + tp_sample_between(d, 0.012F, 0.04F));
  inside.low.x = d->scene->walls->distance + kSheet;
  inside.high.x = far_x;
  const tp_vec3 middle = tp_lerp(inside.low, inside.high, 0.5F), size = tp_box_size(inside);
  const tp_vec3 outer = tp_add(size, tp_vec(kSheet, 2 * kSheet, 2 * kSheet)), level = {0};
  for (int side = -1; side <= 1; side += 2) {
    const tp_vec3 off = tp_scale(tp_add(size, tp_vec(0, kSheet, kSheet)), (float)side / 2);
    tp_scene_add_solid(d->scene, tp_solid_at(tp_add(middle, tp_vec(0, off.y, 0)), level,
                                             tp_vec(outer.x, kSheet, outer.z), false));
    tp_scene_add_solid(d->scene, tp_solid_at(tp_add(middle, tp_vec(0, 0, off.z)), level,
                                             tp_vec(outer.x, outer.y, kSheet), false));
  }
  tp_scene_add_solid(d->scene, tp_solid_at(tp_vec(far_x + kSheet / 2, middle.y, middle.z), level,
                                           tp_vec(kSheet, outer.y, outer.z), false));
  d->scene->region = inside;
}

static bool draw(draft *own) {
  tp_sampling *d = &own->sampling;
  const tp_arm *arm = d->arm;
  tp_seam *seam = own->seam;
  const tp_pose pose = tp_pose_at(arm, end_of(own));
  const tp_frame tip = pose.bases[arm->segment_count];
  const bool is_long = tp_soft_length(arm) >= kLongArm;
  seam->scene = (tp_scene){.goal = tip.origin, .scan = TP_FINE_SCAN, .long_episode = true};
  memcpy(seam->scene.start, own->witness.configs, sizeof(float) * arm->dof);
  const float depth = tp_soft_length(arm) * tp_sample_between(d, 0.4F, 0.52F);
  add_wall(own, &pose, depth);
  if (is_long && seam->in_box) add_wall(own, &pose, depth / 2);
  const tp_vec3 tilt = seam->in_box ? (tp_vec3){0}
                                    : tp_vec(0, tp_sample_between(d, -0.4F, 0.4F),
                                             tp_sample_between(d, -0.4F, 0.4F));
  const tp_vec3 normal = tp_frame_at(tip.origin, tilt).x;
  seam->direction = seam->directed ? tip.z : (tp_vec3){0};
  lay_seam(own, tip.origin, normal);
  if (!trace_seam(own)) return false;
  const float stand_off = tp_tip_radius(arm) + own->sizes.stand_off;
  if (seam->in_box) {
    close_box(own, tip.origin.x + stand_off);
  } else {
    tp_scene_add_solid(d->scene, tp_solid_at(tp_along(tip.origin, normal, stand_off + kSheet / 2),
                                             tilt, tp_vec(kSheet, 0.25F, 0.25F), false));
  }
  return tp_start_is_clear(d) && tp_motion_is_clear(d, own->trace, TP_SEAM_ROWS, kRoom) &&
         tp_motion_is_clear(d, own->witness.configs, TP_WITNESS_FRAMES, kRoom);
}

tp_status tp_seam_sample(const tp_arm *arm, uint64_t seed, tp_seam *seam, tp_error *error) {
  draft own = {{arm, tp_random_stream(seed, STREAM), 1, 1, .scene = &seam->scene}, .seam = seam};
  tp_sampling *d = &own.sampling;
  seam->in_box = seed & 1U;
  seam->curved = seed & 2U;
  seam->directed = seed & 4U;
  seam->speed = tp_sample_between(d, 0.01F, 0.05F);
  own.sizes.length = tp_sample_between(d, 0.08F, 0.16F);
  own.sizes.turn = seam->curved ? tp_sample_either_sign(d, 1.5F, 5) : 0;
  own.sizes.waves = tp_sample_chance(d, 0.5F);
  own.sizes.hole = tp_sample_between(d, 2.5F, 4);
  own.sizes.stand_off = tp_sample_between(d, 0.008F, 0.015F);
  const tp_family family = tp_soft_length(arm) >= kLongArm ? TP_FAMILY_WING_BOX : TP_FAMILY_GROWN;
  for (uint64_t witness = 1; witness <= MAX_WITNESSES; witness++) {
    TP_TRY(tp_scene_witness(family, seed + (witness << 40U), arm, &(tp_scene){0}, &own.witness,
                            error));
    for (int i = 0; i < DRAWS_PER_WITNESS; i++) {
      if (draw(&own)) return TP_OK;
    }
  }
  return TP_REJECT(error, "no seam was found that this arm can trace");
}
