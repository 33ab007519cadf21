// The family `unseen`: kinds of scene with no wall, on which no model has been trained or tuned.
#include "envs/drawing.h"
#include "envs/scan.h"

static const float kBoard = 0.015F;

// Each kind is built in a frame at the middle of its way in, with x leading through.
typedef struct {
  tp_drawing *d;
  tp_frame frame;
  float yaw;
} site;

static void add_box(const site *at, tp_vec3 low, tp_vec3 high) {
  const tp_vec3 centre = tp_transform(&at->frame, tp_lerp(low, high, 0.5F));
  tp_scene_add_solid(at->d->scene,
                     tp_solid_at(centre, tp_vec(0, 0, at->yaw), tp_sub(high, low), false));
}

// Across the way, and upright at a roll of 0.
static void add_bar(const site *at, tp_vec3 centre, float roll, float radius, float length) {
  tp_scene_add_solid(at->d->scene,
                     tp_solid_at(tp_transform(&at->frame, centre), tp_vec(roll, 0, at->yaw),
                                 tp_vec(2 * radius, 2 * radius, length), true));
}

static float draw_gap(const site *at, float low, float high) {
  return at->d->hole_scale * tp_draw_between(at->d, low, high);
}

// Four boards round a space of that length, half width and half height.
static void add_sleeve(const site *at, float length, float y, float z) {
  add_box(at, tp_vec(0, -y - kBoard, -z - kBoard), tp_vec(length, y + kBoard, -z));
  add_box(at, tp_vec(0, -y - kBoard, z), tp_vec(length, y + kBoard, z + kBoard));
  add_box(at, tp_vec(0, -y - kBoard, -z), tp_vec(length, -y, z));
  add_box(at, tp_vec(0, y, -z), tp_vec(length, y + kBoard, z));
}

// Each returns its goal.
static tp_vec3 draw_duct(const site *at) {
  const float length = tp_draw_between(at->d, 0.14F, 0.22F), half = draw_gap(at, 0.07F, 0.12F) / 2;
  add_sleeve(at, length, half, half);
  return tp_vec(length - 0.03F, 0, 0);
}

static tp_vec3 draw_grille(const site *at) {
  const float radius = tp_draw_between(at->d, 0.006F, 0.014F);
  const float across = draw_gap(at, 0.06F, 0.09F) + 2 * radius;
  const float up = draw_gap(at, 0.08F, 0.14F) + 2 * radius;
  for (int i = -4; i < 4; i++)
    add_bar(at, tp_vec(0, ((float)i + 0.5F) * across, 0), 0, radius, 0.6F);
  for (int i = -2; i < 2; i++)
    add_bar(at, tp_vec(2 * radius, 0, ((float)i + 0.5F) * up), TP_PI / 2, radius, 8 * across);
  return tp_add(tp_vec(0.1F, 0, 0), tp_draw_sideways(at->d, 0, 0.02F));
}

// The goal is deep in one compartment, beside and behind a can.
static tp_vec3 draw_shelf(const site *at) {
  const float depth = 0.24F, half_width = 0.16F, half = draw_gap(at, 0.09F, 0.15F) / 2;
  add_sleeve(at, depth, half_width, half);
  add_box(at, tp_vec(depth, -half_width, -half), tp_vec(depth + kBoard, half_width, half));
  const float side = tp_draw_either_sign(at->d, 0.05F, 0.08F);
  add_bar(at, tp_vec(0.05F, side / 4, 0), 0, 0.025F, 2 * half);
  return tp_vec(tp_draw_between(at->d, 0.13F, 0.18F), -side, 0);
}

// Two crates under a third.
static tp_vec3 draw_crates(const site *at) {
  const float half = draw_gap(at, 0.06F, 0.1F) / 2, top = draw_gap(at, 0.04F, 0.08F);
  const float floor = -at->frame.origin.z, depth = tp_draw_between(at->d, 0.08F, 0.14F);
  const float set_back = tp_draw_between(at->d, 0, 0.04F);
  add_box(at, tp_vec(0, half, floor), tp_vec(depth, 0.4F, top));
  add_box(at, tp_vec(set_back, -0.4F, floor), tp_vec(depth, -half, top));
  add_box(at, tp_vec(0, -0.2F, top), tp_vec(depth, 0.2F, top + 0.25F));
  return tp_vec(depth + 0.05F, 0, 0);
}

// Open at the top, so the tip must come down over its rim.
static tp_vec3 draw_bin(const site *at) {
  const float side = tp_draw_between(at->d, 0.18F, 0.26F), half = side / 2;
  const float floor = -at->frame.origin.z, rim = -tp_draw_between(at->d, 0.08F, 0.12F);
  add_box(at, tp_vec(-kBoard, -half, floor), tp_vec(0, half, rim));
  add_box(at, tp_vec(side, -half, floor), tp_vec(side + kBoard, half, rim));
  add_box(at, tp_vec(-kBoard, -half - kBoard, floor), tp_vec(side + kBoard, -half, rim));
  add_box(at, tp_vec(-kBoard, half, floor), tp_vec(side + kBoard, half + kBoard, rim));
  return tp_vec(0.6F * side, 0, rim - tp_draw_between(at->d, 0.03F, 0.06F));
}

// Three pipes, one behind another, that leave a triangular window.
static tp_vec3 draw_pipes(const site *at) {
  const float window = draw_gap(at, 0.06F, 0.1F) / 2, turn = tp_draw_between(at->d, 0, 2 * TP_PI);
  for (int i = 0; i < 3; i++) {
    const float radius = tp_draw_between(at->d, 0.015F, 0.03F),
                roll = turn + 2 * TP_PI * (float)i / 3;
    const float away = window + radius;
    add_bar(at, tp_vec(0.045F * (float)i, away * cosf(roll), away * sinf(roll)), roll, radius,
            0.7F);
  }
  return tp_vec(0.17F, 0, 0);
}

bool tp_draw_unseen(tp_drawing *d) {
  enum { STARTS = 12 };
  static tp_vec3 (*const kinds[])(const site *) = {draw_duct,   draw_grille, draw_shelf,
                                                   draw_crates, draw_bin,    draw_pipes};
  *d->scene = (tp_scene){.scan = {.x = 0.4F, .scale = 1}};
  site at = {d, .yaw = tp_draw_between(d, -20 * TP_DEGREE, 20 * TP_DEGREE)};
  tp_vec3 mouth = tp_vec(tp_draw_between(d, 0.74F, 0.82F), 0, 0);
  mouth.y = tp_draw_between(d, -0.2F, 0.2F);
  mouth.z = tp_draw_between(d, 0.28F, 0.45F);
  at.frame = tp_frame_at(mouth, tp_vec(0, 0, at.yaw));
  const int kind = tp_random_below(&d->random, sizeof kinds / sizeof *kinds);
  d->scene->goal = tp_transform(&at.frame, kinds[kind](&at));
  tp_draw_to_scale(d);
  for (int start = 0; start < STARTS; start++) {
    tp_draw_start(d, 0.25F);
    tp_error unused;
    if (tp_start_is_clear(d)) return tp_scene_check_scan(d->scene, &unused) == TP_OK;
  }
  return false;
}
