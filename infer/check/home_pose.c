#include "infer/check/home_pose.h"

#include <string.h>

#include "core/util/random.h"
#include "infer/check/checker.h"
#include "infer/planning/ik.h"

enum { TRIES = 180 };

// As shares of the arm's reach. They are where the benchmark's robot has its tip at home, and
// goals.
static const tp_vec3 kTipAtHome = {0.45F, 0, 0.27F};
static const tp_vec3 kWork[] = {{0.64F, -0.14F, 0.2F}, {0.64F, 0.14F, 0.3F}};
static const float kHangsBy = 0.35F;  // of the reach: how far below a high base the work lies

static const float kLimitRoom = 0.4F;  // rad; starts are drawn up to 0.25 from home
static const float kColliding = 100;   // outweighs every other cost

typedef struct {
  const tp_arm *arm;
  float reach, floor;
  tp_vec3 origin;  // on the floor under the base, or as far under it as suits
} setting;

// An arm whose shoulder is below z = 0 hangs from a ceiling there, and its floor is not known.
static setting setting_of(const tp_arm *arm) {
  tp_pose pose;
  tp_pose_arm(arm, arm->home, &pose);
  const float reach = tp_arm_reach(arm), shoulder = pose.links[1 + (arm->joint_count > 1)].origin.z;
  const float level = shoulder - (kHangsBy + kTipAtHome.z) * reach;
  const tp_vec3 base = pose.links[1].origin;
  return (setting){arm, reach, shoulder < 0 ? -INFINITY : 0,
                   tp_vec(base.x, base.y, shoulder < 0 ? level : tp_max(level, 0))};
}

static float clearance_at(const setting *s, const float *config) {
  tp_pose pose;
  tp_body body = {0};
  tp_pose_arm(s->arm, config, &pose);
  tp_body_of(s->arm, &pose, &body);
  return tp_min(tp_self_gap(s->arm, &body, TP_COMFORT).clearance,
                tp_floor_gap(s->arm, &body, s->floor).clearance);
}

static bool is_clear(float clearance) {
  return clearance > TP_DEFAULT_MARGIN + 2 * TP_SWEEP_TOLERANCE;
}

// Moves the tip to a place, pointing along x, and returns the cost of what it misses by.
static float move_to(const setting *s, tp_vec3 share, float *config) {
  const tp_tip_target target = {tp_along(s->origin, share, s->reach), {1, 0, 0}, true};
  const float miss = tp_ik(s->arm, &target, config);
  tp_pose pose;
  tp_pose_arm(s->arm, config, &pose);
  return 10 * miss / s->reach + 3 * (1 - pose.bases[s->arm->segment_count].z.x);
}

static float crowding_cost(const setting *s, const float *config) {
  const tp_arm *arm = s->arm;
  float cost = 1 - tp_min(clearance_at(s, config), TP_COMFORT) / TP_COMFORT;
  for (int j = 0; j < arm->joint_count; j++) {
    const float room = tp_min(config[j] - arm->lower[j], arm->upper[j] - config[j]);
    if (!arm->joints[j].slides) cost += tp_max(1 - room / kLimitRoom, 0);
  }
  return cost;
}

// Among poses that serve equally, one with its elbow up and its joints near the first home wins.
static float home_cost(const setting *s, const float *home) {
  const tp_arm *arm = s->arm;
  float cost = crowding_cost(s, home) + (is_clear(clearance_at(s, home)) ? 0 : kColliding);
  tp_pose pose;
  tp_pose_arm(arm, home, &pose);
  for (int j = 0; j < arm->joint_count; j++)
    cost += 0.05F * fabsf(home[j] - arm->home[j]) - 0.3F * pose.links[j + 1].origin.z / s->reach;
  for (size_t i = 0; i < sizeof kWork / sizeof *kWork; i++) {
    float config[TP_MAX_DOF];
    memcpy(config, home, sizeof config);
    cost += move_to(s, kWork[i], config);
    cost += tp_min(crowding_cost(s, config), 2) / 2;
    for (int j = 0; j < arm->joint_count; j++) cost += 0.1F * fabsf(config[j] - home[j]);
  }
  return cost;
}

static void draw_pose(const tp_arm *arm, float spread, tp_random *random, float *config) {
  for (int j = 0; j < arm->joint_count; j++) {
    config[j] = tp_random_uniform(random, tp_max(arm->lower[j], arm->home[j] - spread),
                                  tp_min(arm->upper[j], arm->home[j] + spread));
  }
}

bool tp_choose_home(const tp_arm *arm, bool has_keyframe, float *home) {
  const setting s = setting_of(arm);
  if (has_keyframe && is_clear(clearance_at(&s, arm->home))) return true;
  tp_random random = tp_random_stream(0, 0);
  // The first home stays if it is clear and nothing better is.
  float least = is_clear(clearance_at(&s, arm->home)) ? kColliding : INFINITY;
  for (int attempt = 0; attempt < TRIES; attempt++) {
    float config[TP_MAX_DOF] = {0};
    draw_pose(arm, TP_PI * (float)(attempt + 1) / TRIES, &random, config);
    // An arm that cannot fold as tightly as the benchmark's holds its tip higher.
    tp_vec3 tip = kTipAtHome;
    tip.z += 0.06F * (float)(attempt % 9);
    move_to(&s, tip, config);
    float cost = move_to(&s, tip, config) + 2 * (tip.z - kTipAtHome.z);
    for (int j = 0; j < arm->joint_count; j++) {  // in thousandths, and off the limits
      config[j] =
          tp_clamp(roundf(1000 * config[j]) / 1000, arm->lower[j] + 1e-4F, arm->upper[j] - 1e-4F);
    }
    cost += home_cost(&s, config);
    if (cost < least) memcpy(home, config, sizeof(float) * arm->joint_count);
    least = tp_min(cost, least);
  }
  return false;
}
