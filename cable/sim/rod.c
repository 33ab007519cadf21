#include "cable/sim/rod.h"

#include "core/util/clones.h"

static const float kMass = TP_ROD_DENSITY * TP_SHORT_LINK, kGravity = 9.81F;
// The next four are near the most that the step allows. A link's inertia about its axis is four
// times the true one, which changes no shape at rest.
static const float kStretch = 800, kStretchDamping = 0.06F;  // N/m and N s/m, of a link
static const float kBendDamping = 2.5e-6F;                   // N m s, of a joint
static const float kInertia = 2 * kMass * TP_CABLE_RADIUS * TP_CABLE_RADIUS;
static const float kDrag = 4, kSpinDrag = 200;  // 1/s: the losses that still a swinging cable

// 1 for a lane before `count`, else 0.
static float live(int lane, int count) {
  return lane < count ? 1.0F : 0.0F;
}

// 2 sin(angle / 2) about the joint's axis, which stays finite in a fold.
static tp_vec3 bend_between(tp_vec3 before, tp_vec3 after) {
  return tp_scale(tp_cross(before, after),
                  1 / sqrtf(tp_max(0.5F + 0.5F * tp_dot(before, after), 1e-4F)));
}

static tp_vec3 across(tp_vec3 vector, tp_vec3 way) {
  return tp_unit(tp_along(vector, way, -tp_dot(vector, way)));
}

void tp_rod_lay(tp_rod *rod, const tp_board *board, tp_material material, float curvature) {
  *rod = (tp_rod){material, .links = TP_ROD_LINKS - (int)lroundf(board->cut_off / TP_SHORT_LINK)};
  for (int i = 0; i < TP_ROD_LANES + 2; i++)
    tp_set_lane(
        &rod->at, i,
        i <= rod->links ? tp_point_along(board, TP_SHORT_LINK * (float)i) : tp_vec((float)i, 0, 1));
  for (int i = 0; i <= TP_ROD_LANES; i++) {
    const tp_vec3 way = tp_unit(tp_sub(tp_lane(&rod->at, i + 1), tp_lane(&rod->at, i)));
    tp_set_lane(&rod->way, i, way);
    tp_set_lane(&rod->normal, i, across(tp_vec(0, 0, 1), way));
  }
  for (int i = 0; i < TP_ROD_LANES; i++) {
    tp_set_lane(&rod->bend, i, bend_between(tp_lane(&rod->way, i), tp_lane(&rod->way, i + 1)));
    rod->set[0][i] = curvature * TP_SHORT_LINK;
  }
}

// What the passes of a step hand on. Entry i + 1 is that of joint or link i, and the first is 0.
typedef struct {
  tp_lanes moment, pull;
  float length[TP_ROD_LANES];
} loads;

// Each mark turns with its link, and by the link's spin.
static void follow_links(tp_rod *restrict rod, loads *restrict now) {
  for (int i = 0; i < TP_ROD_LANES; i++) {
    const tp_vec3 link = tp_sub(tp_lane(&rod->at, i + 1), tp_lane(&rod->at, i));
    const tp_vec3 way = tp_unit(link), normal = tp_lane(&rod->normal, i);
    now->length[i] = tp_norm(link);
    tp_set_lane(&rod->way, i, way);
    tp_set_lane(&rod->normal, i,
                across(tp_along(normal, tp_cross(way, normal), rod->spin[i] * TP_ROD_STEP), way));
  }
}

// Kirchhoff's law, with perfect plasticity in bending.
static void load_joints(tp_rod *restrict rod, loads *restrict now) {
  const tp_material material = rod->material;
  for (int i = 0; i < TP_ROD_LANES; i++) {
    const tp_vec3 before = tp_lane(&rod->way, i), after = tp_lane(&rod->way, i + 1);
    const tp_vec3 way = tp_unit(tp_add(before, after)), bend = bend_between(before, after);
    const tp_vec3 first = across(tp_lane(&rod->normal, i), way),
                  second = across(tp_lane(&rod->normal, i + 1), way);
    const tp_vec3 normal = tp_unit(tp_add(first, second)), binormal = tp_cross(way, normal);
    const float twist = tp_dot(tp_cross(first, second), way);
    const float strain[2] = {tp_dot(bend, normal) - rod->set[0][i],
                             tp_dot(bend, binormal) - rod->set[1][i]};
    const float elastic =
        tp_min(1, material.yield * TP_SHORT_LINK /
                      sqrtf(strain[0] * strain[0] + strain[1] * strain[1] + 1e-12F));
    rod->set[0][i] += (1 - elastic) * strain[0];
    rod->set[1][i] += (1 - elastic) * strain[1];
    tp_vec3 moment = tp_scale(tp_along(tp_scale(normal, strain[0]), binormal, strain[1]),
                              elastic * material.bending / TP_SHORT_LINK);
    moment = tp_along(moment, way, twist * material.twisting / TP_SHORT_LINK);
    moment = tp_along(moment, tp_sub(bend, tp_lane(&rod->bend, i)), kBendDamping / TP_ROD_STEP);
    tp_set_lane(&rod->bend, i, bend);
    tp_set_lane(&now->moment, i + 1, tp_scale(moment, live(i, rod->links - 1)));
  }
}

// A link's torque spins it, and across its axis becomes a couple on its nodes.
static void load_links(tp_rod *restrict rod, loads *restrict now) {
  const float rubbing =
      rod->material.friction * kMass * kGravity * TP_CABLE_RADIUS * TP_ROD_STEP / kInertia;
  for (int i = 0; i < TP_ROD_LANES; i++) {
    const tp_vec3 way = tp_lane(&rod->way, i);
    const tp_vec3 torque = tp_sub(tp_lane(&now->moment, i + 1), tp_lane(&now->moment, i));
    const float rate =
        tp_dot(way, tp_sub(tp_lane(&rod->velocity, i + 1), tp_lane(&rod->velocity, i)));
    const float tension = kStretch * (now->length[i] - TP_SHORT_LINK) + kStretchDamping * rate;
    const tp_vec3 pull =
        tp_along(tp_scale(tp_cross(torque, way), 1 / now->length[i]), way, -tension);
    tp_set_lane(&now->pull, i + 1, tp_scale(pull, live(i, rod->links)));
    const float spin =
        rod->spin[i] + TP_ROD_STEP * ((tp_dot(torque, way) + rod->torque[i]) / kInertia -
                                      kSpinDrag * rod->spin[i]);
    const float most = rod->at.z[i] < 1.05F * TP_CABLE_RADIUS ? rubbing : 0;
    rod->spin[i] = spin - tp_clamp(spin, -most, most);
    rod->torque[i] = 0;
  }
}

// The board gives the impulse that keeps a node out of it, and Coulomb's friction for that.
static void move_nodes(tp_rod *restrict rod, const loads *restrict now) {
  const float friction = rod->material.friction;
  for (int i = 0; i < TP_ROD_LANES; i++) {
    const tp_vec3 at = tp_lane(&rod->at, i), was = tp_lane(&rod->velocity, i);
    const tp_vec3 force =
        tp_add(tp_sub(tp_lane(&now->pull, i), tp_lane(&now->pull, i + 1)), tp_lane(&rod->force, i));
    tp_vec3 change = tp_along(tp_scale(force, 1 / kMass), was, -kDrag);
    change.z -= kGravity;
    tp_vec3 velocity = tp_along(was, change, TP_ROD_STEP * live(i, rod->links + 1));
    const float support = tp_max(0, tp_min(TP_CABLE_RADIUS - at.z, 0) / TP_ROD_STEP - velocity.z);
    const float sliding = sqrtf(velocity.x * velocity.x + velocity.y * velocity.y + 1e-16F);
    const float rubbed = tp_min(1, friction * support / sliding);
    velocity = tp_add(velocity, tp_vec(-rubbed * velocity.x, -rubbed * velocity.y, support));
    tp_set_lane(&rod->velocity, i, velocity);
    tp_set_lane(&rod->at, i, tp_along(at, velocity, TP_ROD_STEP));
    tp_set_lane(&rod->force, i, tp_vec(0, 0, 0));
  }
}

TP_CLONED void tp_rod_step(tp_rod *rod) {
  loads now;
  tp_set_lane(&now.moment, 0, tp_vec(0, 0, 0));
  tp_set_lane(&now.pull, 0, tp_vec(0, 0, 0));
  follow_links(rod, &now);
  load_joints(rod, &now);
  load_links(rod, &now);
  move_nodes(rod, &now);
}

float tp_rod_speed(const tp_rod *rod) {
  float sum = 0;
  for (int i = 0; i <= rod->links; i++)
    sum += tp_dot(tp_lane(&rod->velocity, i), tp_lane(&rod->velocity, i));
  return sqrtf(sum);
}
