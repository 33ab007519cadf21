// The family `unseen`: kinds of scene on which nothing has been trained or tuned.
#include "envs/site.h"

// Of the floor, in the site's frame.
static float floor_of(const tp_site *at) {
  return -at->frame.origin.z;
}

static void add_panel(const tp_site *at, tp_vec3 centre, float pitch, float yaw, tp_vec3 size) {
  tp_scene_add_solid(at->d->scene, tp_solid_at(tp_transform(&at->frame, centre),
                                               tp_vec(0, pitch, at->yaw + yaw), size, false));
}

static tp_vec3 draw_ladder(const tp_site *at) {
  const float half = tp_draw_between(at->d, 0.08F, 0.16F),
              rung = tp_draw_between(at->d, 0.008F, 0.016F);
  const float pitch = tp_site_gap(at, 0.06F, 0.11F) + 2 * rung;
  tp_site_box(at, tp_vec(-0.025F, half, floor_of(at)), tp_vec(0.025F, half + 0.025F, 0.4F));
  tp_site_box(at, tp_vec(-0.025F, -half - 0.025F, floor_of(at)), tp_vec(0.025F, -half, 0.4F));
  for (int i = -2; i < 3; i++)
    tp_site_bar(at, tp_vec(0, 0, ((float)i + 0.5F) * pitch), TP_PI / 2, rung, 2 * half);
  return tp_vec(0.12F, tp_draw_between(at->d, -0.04F, 0.04F), 0);
}

// The way is between a table's top and the rail that joins its front legs.
static tp_vec3 draw_table(const tp_site *at) {
  const float half = tp_site_gap(at, 0.07F, 0.13F) / 2, side = tp_draw_between(at->d, 0.15F, 0.25F);
  tp_site_box(at, tp_vec(-0.02F, -side - 0.04F, half), tp_vec(0.34F, side + 0.04F, half + 0.03F));
  tp_site_box(at, tp_vec(0, -side, -half - 0.05F), tp_vec(0.02F, side, -half));
  for (int leg = 0; leg < 4; leg++) {
    const tp_vec3 top = tp_vec(leg < 2 ? 0.01F : 0.31F, leg % 2 ? side : -side, half);
    tp_site_bar(at, tp_vec(top.x, top.y, (half + floor_of(at)) / 2), 0, 0.018F,
                half - floor_of(at));
  }
  return tp_vec(0.15F, tp_draw_between(at->d, -0.06F, 0.06F), -tp_draw_between(at->d, 0, 0.04F));
}

// Two rings on poles, one behind the other and not quite in line.
static tp_vec3 draw_hoops(const tp_site *at) {
  enum { SIDES = 10 };
  const tp_vec3 second = tp_add(tp_vec(0.09F, 0, 0), tp_draw_sideways(at->d, 0, 0.02F));
  for (int hoop = 0; hoop < 2; hoop++) {
    const tp_vec3 centre = tp_scale(second, (float)hoop);
    const float radius = tp_site_gap(at, 0.07F, 0.12F) / 2 + 0.008F, foot = centre.z - radius;
    for (int i = 0; i < SIDES; i++) {
      const float roll = 2 * TP_PI * (float)i / SIDES;
      tp_site_bar(at, tp_along(centre, tp_vec(0, cosf(roll), sinf(roll)), radius), roll, 0.008F,
                  0.7F * radius);
    }
    tp_site_bar(at, tp_vec(centre.x, centre.y, (foot + floor_of(at)) / 2), 0, 0.008F,
                foot - floor_of(at));
  }
  return tp_scale(second, 1.6F);
}

static tp_vec3 draw_louvres(const tp_site *at) {
  const float tilt = tp_draw_either_sign(at->d, 10 * TP_DEGREE, 30 * TP_DEGREE);
  const float pitch = (tp_site_gap(at, 0.06F, 0.1F) + 0.008F) / cosf(tilt);
  for (int i = -3; i < 3; i++)
    add_panel(at, tp_vec(0.03F, 0, ((float)i + 0.5F) * pitch), tilt, 0,
              tp_vec(0.07F, 0.6F, 0.008F));
  return tp_vec(0.13F, 0, -0.08F * tanf(tilt));
}

// Two doors that have swung away from the robot, and left a gap between their edges.
static tp_vec3 draw_doors(const tp_site *at) {
  const float half = tp_site_gap(at, 0.06F, 0.11F) / 2 + 0.01F, width = 0.28F, height = 0.75F;
  for (int door = 0; door < 2; door++) {
    const float side = door ? 1 : -1, swing = tp_draw_between(at->d, 5 * TP_DEGREE, 25 * TP_DEGREE);
    add_panel(at,
              tp_vec(0.06F - width / 2 * sinf(swing), side * (half + width / 2 * cosf(swing)),
                     floor_of(at) + height / 2),
              0, side * swing, tp_vec(0.02F, width, height));
  }
  return tp_vec(0.15F, 0, 0);
}

static tp_vec3 draw_drums(const tp_site *at) {
  const float half = tp_site_gap(at, 0.06F, 0.1F) / 2, height = 0.7F;
  for (int drum = 0; drum < 2; drum++) {
    const float radius = tp_draw_between(at->d, 0.08F, 0.16F);
    tp_site_bar(at,
                tp_vec(0.1F, (drum ? 1.0F : -1.0F) * (half + radius), floor_of(at) + height / 2), 0,
                radius, height);
  }
  return tp_vec(0.17F, 0, 0);
}

bool tp_draw_unseen(tp_drawing *d) {
  static tp_site_kind *const kinds[] = {draw_ladder,  draw_table, draw_hoops,
                                        draw_louvres, draw_doors, draw_drums};
  return tp_draw_site(d, kinds, sizeof kinds / sizeof *kinds);
}
