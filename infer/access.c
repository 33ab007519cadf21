#include "infer/access.h"

#include <stdlib.h>

#include "core/random.h"
#include "infer/reach.h"

enum { REACH_ATTEMPTS = 24 };
static const float kReached = 0.001F;      // m
static const float kRadiusError = 0.003F;  // m, of an opening's measured radius

const char *tp_passage_name(tp_passage passage) {
  static const char *const names[] = {"none", "proven", "unproven"};
  return names[passage];
}

static tp_passage pose_passage(const tp_checker *checker, const float *config) {
  const tp_world *world = &checker->world;
  tp_pose pose;
  tp_body body;
  tp_pose_arm(&checker->robot->arm, config, &pose);
  tp_body_of(&checker->robot->arm, &pose, &body);
  tp_passage passage = TP_PASSAGE_NONE;
  for (int s = 0; s < world->host.sheet_count; s++) {
    for (const tp_capsule *capsule = body.capsules; capsule < body.capsules + body.count;
         capsule++) {
      const float before = tp_face_flatten(&world->host.sheets[s].face, capsule->from).z;
      const float after = tp_face_flatten(&world->host.sheets[s].face, capsule->to).z;
      if ((before > 0) == (after > 0)) continue;
      const tp_vec3 crossing = tp_lerp(capsule->from, capsule->to, before / (before - after));
      const int opening = tp_world_opening_at(world, s, crossing);
      if (opening >= 0 && !world->openings[opening].proven) return TP_PASSAGE_UNPROVEN;
      if (world->host.sheets[s].field) passage = TP_PASSAGE_PROVEN;
    }
  }
  return passage;
}

tp_passage tp_plan_passage(const tp_checker *checker, const tp_plan *plan) {
  tp_passage weakest = TP_PASSAGE_NONE;
  for (int frame = 0; frame < plan->frame_count; frame++) {
    const tp_passage passage =
        pose_passage(checker, plan->configs + (ptrdiff_t)frame * checker->robot->arm.dof);
    if (passage > weakest) weakest = passage;
  }
  return weakest;
}

static float tip_radius(const tp_checker *checker) {
  return tp_tip_radius(&checker->robot->arm);
}

static tp_status check_goal_reach(const tp_arm *arm, tp_vec3 goal, float *config, tp_error *error) {
  tp_random random = tp_random_stream(0, 0);
  float nearest = INFINITY;
  for (int attempt = 0; attempt < REACH_ATTEMPTS; attempt++) {
    nearest = tp_min(tp_reach(arm, &(tp_tip_target){.point = goal}, config), nearest);
    if (nearest <= kReached) return TP_OK;
    for (int i = 0; i < arm->joint_count; i++) {
      config[i] = tp_random_uniform(&random, arm->lower[i], arm->upper[i]);
    }
  }
  return TP_FAIL(error, TP_UNSAFE, "goal_out_of_reach",
                 "the goal (%g, %g, %g) is out of reach: the tip gets no nearer than %.3f m",
                 goal.x, goal.y, goal.z, nearest);
}

tp_status tp_check_goal(const tp_checker *checker, tp_vec3 goal, float *config, tp_error *error) {
  TP_TRY(check_goal_reach(&checker->robot->arm, goal, config, error));
  const float needed = tip_radius(checker) + checker->safety.margin;
  const float room = tp_obstacles_distance(&checker->world.host, goal, needed);
  if (room < needed) {
    return TP_FAIL(error, TP_UNSAFE, "goal_blocked",
                   "the goal (%g, %g, %g) is in a wall or another obstacle, or too near one: it "
                   "has %.1f mm of room and "
                   "the tip needs %.1f mm (a seen surface is taken to be at least %.0f mm thick)",
                   goal.x, goal.y, goal.z, 1000 * room, 1000 * needed,
                   1000 * checker->safety.wall_thickness);
  }
  if (goal.z - checker->safety.floor < tip_radius(checker)) {
    return TP_FAIL(error, TP_UNSAFE, "goal_blocked",
                   "the goal (%g, %g, %g) puts the tip in the floor, which is at z = %g", goal.x,
                   goal.y, goal.z, checker->safety.floor);
  }
  return TP_OK;
}

static bool must_cross(const tp_checker *checker, int sheet, tp_vec3 goal) {
  const tp_face *face = &checker->world.host.sheets[sheet].face;
  const tp_vec3 base = checker->robot->arm.nodes[0].at;
  return (tp_face_flatten(face, base).z > 0) != (tp_face_flatten(face, goal).z > 0);
}

typedef struct {
  tp_route route;
  bool proven;
  float distance;
} choice;

static int compare_choices(const void *left, const void *right) {
  const choice *a = left;
  const choice *b = right;
  if (a->proven != b->proven) return a->proven ? -1 : 1;
  return (a->distance > b->distance) - (a->distance < b->distance);
}

int tp_list_routes(const tp_checker *checker, tp_vec3 goal, bool proven_only, tp_route *routes) {
  choice choices[TP_MAX_OPENINGS];
  int count = 0;
  for (int i = 0; i < checker->world.opening_count; i++) {
    const tp_opening *opening = &checker->world.openings[i];
    if (!must_cross(checker, opening->sheet, goal) || (proven_only && !opening->proven) ||
        opening->radius + kRadiusError < tip_radius(checker) + checker->safety.margin) {
      continue;
    }
    choices[count++] = (choice){{opening->sheet, opening->centre, opening->radius},
                                opening->proven,
                                tp_distance(opening->centre, goal) - opening->radius};
  }
  qsort(choices, (size_t)count, sizeof *choices, compare_choices);
  for (int i = 0; i < count; i++) routes[i] = choices[i].route;
  return count;
}

static bool has_an_end(const tp_sheet *sheet) {
  return isfinite(sheet->ends[0]) || isfinite(sheet->ends[1]) || isfinite(sheet->ends[2]) ||
         isfinite(sheet->ends[3]);
}

tp_status tp_check_openings(const tp_checker *checker, tp_vec3 goal, tp_error *error) {
  const tp_world *world = &checker->world;
  const float needed = tip_radius(checker) + checker->safety.margin;
  for (int sheet = 0; sheet < world->host.sheet_count; sheet++) {
    if (!must_cross(checker, sheet, goal) || has_an_end(&world->host.sheets[sheet])) continue;
    const tp_opening *widest = NULL;
    for (const tp_opening *at = world->openings; at < world->openings + world->opening_count;
         at++) {
      if (at->sheet == sheet && (!widest || at->radius > widest->radius)) widest = at;
    }
    if (!widest) {
      return TP_FAIL(error, TP_UNSAFE, "no_opening",
                     "the goal lies behind a sealed surface: it shows no opening with a seen rim, "
                     "and it is taken to go on past the scan's edge and between its points");
    }
    if (widest->radius < needed + kRadiusError) {
      return TP_FAIL(error, TP_UNSAFE, "opening_too_narrow",
                     "the best opening, at (%.3f, %.3f, %.3f), is too narrow: it is about %.0f mm "
                     "across, and the arm needs over %.0f mm with its margin",
                     widest->centre.x, widest->centre.y, widest->centre.z, 2000 * widest->radius,
                     2000 * needed);
    }
  }
  return TP_OK;
}

tp_status tp_require_proven(const tp_checker *checker, const tp_plan *plan, tp_error *error) {
  if (tp_plan_passage(checker, plan) != TP_PASSAGE_UNPROVEN) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "unproven_opening",
                 "the plan enters a gap in the cloud that may be only a dark patch; scan into it, "
                 "or if you know that it is open declare so (--declare-open)");
}
