// The family `clutter`: ducts, grilles, shelves, crates, bins and pipes. No model is trained on it.
#include "envs/site.h"

static const float kBoard = 0.015F;

// Four boards round a space of that length, half width and half height.
static void add_sleeve(const tp_site *at, float length, float y, float z) {
  tp_site_box(at, tp_vec(0, -y - kBoard, -z - kBoard), tp_vec(length, y + kBoard, -z));
  tp_site_box(at, tp_vec(0, -y - kBoard, z), tp_vec(length, y + kBoard, z + kBoard));
  tp_site_box(at, tp_vec(0, -y - kBoard, -z), tp_vec(length, -y, z));
  tp_site_box(at, tp_vec(0, y, -z), tp_vec(length, y + kBoard, z));
}

static tp_vec3 draw_duct(const tp_site *at) {
  const float length = tp_draw_between(at->d, 0.14F, 0.22F),
              half = tp_site_gap(at, 0.07F, 0.12F) / 2;
  add_sleeve(at, length, half, half);
  return tp_vec(length - 0.03F, 0, 0);
}

static tp_vec3 draw_grille(const tp_site *at) {
  const float radius = tp_draw_between(at->d, 0.006F, 0.014F);
  const float across = tp_site_gap(at, 0.06F, 0.09F) + 2 * radius;
  const float up = tp_site_gap(at, 0.08F, 0.14F) + 2 * radius;
  for (int i = -4; i < 4; i++)
    tp_site_bar(at, tp_vec(0, ((float)i + 0.5F) * across, 0), 0, radius, 0.6F);
  for (int i = -2; i < 2; i++)
    tp_site_bar(at, tp_vec(2 * radius, 0, ((float)i + 0.5F) * up), TP_PI / 2, radius, 8 * across);
  return tp_add(tp_vec(0.1F, 0, 0), tp_draw_sideways(at->d, 0, 0.02F));
}

// The goal is deep in one compartment, beside and behind a can.
static tp_vec3 draw_shelf(const tp_site *at) {
  const float depth = 0.24F, half_width = 0.16F, half = tp_site_gap(at, 0.09F, 0.15F) / 2;
  add_sleeve(at, depth, half_width, half);
  tp_site_box(at, tp_vec(depth, -half_width, -half), tp_vec(depth + kBoard, half_width, half));
  const float side = tp_draw_either_sign(at->d, 0.05F, 0.08F);
  tp_site_bar(at, tp_vec(0.05F, side / 4, 0), 0, 0.025F, 2 * half);
  return tp_vec(tp_draw_between(at->d, 0.13F, 0.18F), -side, 0);
}

// Two crates under a third.
static tp_vec3 draw_crates(const tp_site *at) {
  const float half = tp_site_gap(at, 0.06F, 0.1F) / 2, top = tp_site_gap(at, 0.04F, 0.08F);
  const float floor = -at->frame.origin.z, depth = tp_draw_between(at->d, 0.08F, 0.14F);
  const float set_back = tp_draw_between(at->d, 0, 0.04F);
  tp_site_box(at, tp_vec(0, half, floor), tp_vec(depth, 0.4F, top));
  tp_site_box(at, tp_vec(set_back, -0.4F, floor), tp_vec(depth, -half, top));
  tp_site_box(at, tp_vec(0, -0.2F, top), tp_vec(depth, 0.2F, top + 0.25F));
  return tp_vec(depth + 0.05F, 0, 0);
}

// Open at the top, so the tip must come down over its rim.
static tp_vec3 draw_bin(const tp_site *at) {
  const float side = tp_draw_between(at->d, 0.18F, 0.26F), half = side / 2;
  const float floor = -at->frame.origin.z, rim = -tp_draw_between(at->d, 0.08F, 0.12F);
  tp_site_box(at, tp_vec(-kBoard, -half, floor), tp_vec(0, half, rim));
  tp_site_box(at, tp_vec(side, -half, floor), tp_vec(side + kBoard, half, rim));
  tp_site_box(at, tp_vec(-kBoard, -half - kBoard, floor), tp_vec(side + kBoard, -half, rim));
  tp_site_box(at, tp_vec(-kBoard, half, floor), tp_vec(side + kBoard, half + kBoard, rim));
  return tp_vec(0.6F * side, 0, rim - tp_draw_between(at->d, 0.03F, 0.06F));
}

// Three pipes, one behind another, that leave a triangular window.
static tp_vec3 draw_pipes(const tp_site *at) {
  const float window = tp_site_gap(at, 0.06F, 0.1F) / 2,
              turn = tp_draw_between(at->d, 0, 2 * TP_PI);
  for (int i = 0; i < 3; i++) {
    const float radius = tp_draw_between(at->d, 0.015F, 0.03F),
                roll = turn + 2 * TP_PI * (float)i / 3;
    const float away = window + radius;
    tp_site_bar(at, tp_vec(0.045F * (float)i, away * cosf(roll), away * sinf(roll)), roll, radius,
                0.7F);
  }
  return tp_vec(0.17F, 0, 0);
}

bool tp_draw_clutter(tp_drawing *d) {
  static tp_site_kind *const kinds[] = {draw_duct,   draw_grille, draw_shelf,
                                        draw_crates, draw_bin,    draw_pipes};
  return tp_draw_site(d, kinds, sizeof kinds / sizeof *kinds);
}
