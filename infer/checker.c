#include "infer/checker.h"

#include <stdio.h>
#include <string.h>

#include "core/frames.h"
#include "infer/limits.h"
#include "infer/reach.h"

enum { INTERVALS_AT_ONCE = 256 };

static const float kLargestMargin = 0.5F;

tp_status tp_checker_open(tp_backend *backend, const tp_robot *robot, const tp_safety *safety,
                          tp_checker *checker, tp_error *error) {
  *checker = (tp_checker){
      .backend = backend, .robot = robot, .safety = *safety, .memory = {.backend = backend}};
  if (!(safety->margin >= 0 && safety->margin <= kLargestMargin)) {
    return TP_REJECT(error, "the margin is %g; give it in metres, from 0 to %g", safety->margin,
                     kLargestMargin);
  }
  if (!(safety->wall_thickness >= 0 && safety->wall_thickness <= kLargestMargin)) {
    return TP_REJECT(error, "the wall thickness is %g; give it in metres, from 0 to %g",
                     safety->wall_thickness, kLargestMargin);
  }
  for (int i = 0; i < safety->keep_out.count; i++) {
    const tp_vec3 size = tp_box_size(safety->keep_out.boxes[i]);
    if (size.x > 0 && size.y > 0 && size.z > 0) continue;
    return TP_REJECT(error, "keep-out box %d is flat; give two opposite corners", i + 1);
  }
  checker->slowed = *robot;
  checker->slowed.arm.slowing = safety->slowing;
  for (int i = 0; i < robot->arm.dof; i++) {
    checker->slowed.arm.max_speed[i] *= 1 - safety->slowing;
    checker->slowed.arm.max_acceleration[i] *= 1 - safety->slowing;
  }
  tp_pool *memory = &checker->memory;
  checker->device_arm = tp_pool_copy(memory, &robot->arm, 1, sizeof(tp_arm));
  checker->device_configs = tp_pool_take(memory, INTERVALS_AT_ONCE + 1, sizeof(float[TP_MAX_DOF]));
  checker->device_contacts =
      tp_pool_take(memory, INTERVALS_AT_ONCE, sizeof(tp_contact[TP_HAZARD_COUNT]));
  return tp_pool_status(memory, error);
}

void tp_checker_close(tp_checker *checker) {
  tp_world_free(&checker->world);
  tp_pool_release(&checker->memory);
}

// Stray points near the origin do not hide the units: most of a scene in millimetres lies hundreds
// of reaches away.
static bool looks_like_millimetres(const tp_cloud *cloud, float reach) {
  const int stride = 1 + cloud->count / 1024;
  int sampled = 0;
  int far = 0;
  for (int i = 0; i < cloud->count; i += stride) {
    const float reaches = tp_norm(cloud->points[i]) / reach;
    sampled += reaches > 0;  // sensors write a missing return as the origin
    far += reaches > 100 && reaches < 5000;
  }
  return 2 * far > sampled;
}

tp_status tp_check_units(const tp_arm *arm, const tp_cloud *cloud, tp_error *error) {
  const float reach = tp_reach_bound(arm);
  if (!looks_like_millimetres(cloud, reach)) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "cloud_units",
                 "most points lie over %.0f m from the base, so the cloud seems to be in "
                 "millimetres; give --units mm",
                 100 * reach);
}

tp_world_settings tp_survey_settings(const tp_arm *arm, const tp_safety *safety) {
  tp_pose home;
  tp_pose_arm(arm, arm->home, &home);
  return (tp_world_settings){.reach = tp_reach_bound(arm) + TP_COMFORT,
                             .floor = safety->floor,
                             .wall_thickness = safety->wall_thickness,
                             .viewpoint = home.bases[0].origin};
}

tp_status tp_checker_see(tp_checker *checker, const tp_cloud *cloud, const float *start,
                         tp_error *error) {
  const tp_arm *arm = &checker->robot->arm;
  const float reach = tp_reach_bound(arm);
  TP_TRY(tp_check_units(arm, cloud, error));
  tp_pose pose;
  tp_pose_arm(arm, start, &pose);
  const tp_world_settings settings = {.reach = reach + checker->safety.margin + TP_COMFORT,
                                      .floor = checker->safety.floor,
                                      .wall_thickness = checker->safety.wall_thickness,
                                      .viewpoint = pose.bases[0].origin,
                                      .arm = arm,
                                      .pose = &pose,
                                      .keep_out = checker->safety.keep_out,
                                      .complete = checker->safety.complete};
  TP_TRY(tp_world_build(checker->backend, cloud, &settings, &checker->world, error));
  if (checker->world.points_in_reach > 0 || checker->safety.empty_world) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "cloud_out_of_reach",
                 "no point lies within the arm's reach of %.2f m; the cloud must be in metres and "
                 "in the base frame (if the world really is empty, say so with --empty-world)",
                 reach);
}

static float margin_for(const tp_checker *checker, int hazard) {
  const bool own = hazard == TP_HAZARD_FLOOR || hazard == TP_HAZARD_SELF;
  return own ? tp_min(checker->safety.margin, TP_MOST_OWN_MARGIN) : checker->safety.margin;
}

// A clearance found at or above this proves the margin.
static float passing_clearance(const tp_checker *checker, int hazard) {
  return margin_for(checker, hazard) + TP_SWEEP_TOLERANCE;
}

// The closest approach to each hazard. That to the cloud is exact up to `cloud_limit`, and the
// others only where they fail.
static tp_status sweep(tp_checker *checker, const float *configs, int frame_count,
                       float cloud_limit, tp_contact *least, tp_error *error) {
  tp_backend *backend = checker->backend;
  const size_t dof = (size_t)checker->robot->arm.dof;
  tp_sweep_args args = {.arm = checker->device_arm,
                        .obstacles = checker->world.device,
                        .floor = checker->safety.floor,
                        .configs = checker->device_configs,
                        .contacts = checker->device_contacts};
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
    args.limit[hazard] =
        tp_max(passing_clearance(checker, hazard), hazard == TP_HAZARD_CLOUD ? cloud_limit : 0);
    least[hazard] = (tp_contact){.clearance = args.limit[hazard]};
  }
  for (int first = 0; first < frame_count - 1; first += INTERVALS_AT_ONCE) {
    const int left = frame_count - 1 - first;
    args.count = left < INTERVALS_AT_ONCE ? left : INTERVALS_AT_ONCE;
    tp_contact contacts[INTERVALS_AT_ONCE][TP_HAZARD_COUNT];
    backend->ops->upload(backend, checker->device_configs, configs + (size_t)first * dof,
                         (size_t)(args.count + 1) * dof * sizeof(float));
    backend->ops->sweep(backend, &args);
    backend->ops->download(backend, contacts, args.contacts, (size_t)args.count * sizeof *contacts);
    TP_TRY(backend->ops->finish(backend, error));
    for (int i = 0; i < args.count; i++) {
      for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
        if (contacts[i][hazard].clearance >= least[hazard].clearance) continue;
        least[hazard] = contacts[i][hazard];
        least[hazard].time += (float)first;
      }
    }
  }
  return TP_OK;
}

static tp_status sweep_pose(tp_checker *checker, const float *config, float cloud_limit,
                            tp_contact *least, tp_error *error) {
  const int dof = checker->robot->arm.dof;
  float twice[2 * TP_MAX_DOF];
  memcpy(twice, config, (size_t)dof * sizeof(float));
  memcpy(twice + dof, config, (size_t)dof * sizeof(float));
  return sweep(checker, twice, 2, cloud_limit, least, error);
}

// The first hazard whose margin is broken, or TP_HAZARD_COUNT.
static int broken_hazard(const tp_checker *checker, const tp_contact *least) {
  int hazard = 0;
  while (hazard < TP_HAZARD_COUNT &&
         least[hazard].clearance >= passing_clearance(checker, hazard)) {
    hazard++;
  }
  return hazard;
}

static void name_part(const tp_robot *robot, float arc, char *name, size_t size) {
  const int piece = tp_place_at(&robot->arm, arc).piece;
  const int segment = piece - tp_rigid_pieces(&robot->arm);
  const tp_fixture *fixture = tp_fixture_of(&robot->arm, piece);
  if (fixture && fixture->link == TP_ON_TIP) {
    snprintf(name, size, "the tool on the tip");
  } else if (fixture) {
    snprintf(name, size, "link %s", robot->link_names[fixture->link]);
  } else if (segment >= 0) {
    snprintf(name, size, "soft segment %d", segment + 1);
  } else {
    snprintf(name, size, "link %s", robot->link_names[robot->arm.nodes[piece + 1].link]);
  }
}

static tp_status describe(const tp_checker *checker, int hazard, const tp_contact *contact,
                          tp_error *error) {
  char part[2 * TP_NAME_SIZE];
  char other_part[2 * TP_NAME_SIZE];
  name_part(checker->robot, contact->arc, part, sizeof part);
  name_part(checker->robot, contact->other_arc, other_part, sizeof other_part);
  const char *const others[TP_HAZARD_COUNT] = {
      "the cloud",
      checker->safety.keep_out.count
          ? "a keep-out box or an unseen part of a scanned surface"
          : "an unseen part of a scanned surface (past its edge, between its points or behind it)",
      "the floor", other_part};
  if (contact->clearance < 0) {
    return TP_FAIL(error, TP_UNSAFE, "collision", "%s is in collision with %s, by %.1f mm", part,
                   others[hazard], -1000 * contact->clearance);
  }
  return TP_FAIL(error, TP_UNSAFE, "collision",
                 "%s is %.1f mm from %s, which does not clear the margin of %.1f mm", part,
                 1000 * contact->clearance, others[hazard], 1000 * margin_for(checker, hazard));
}

tp_status tp_check_pose(tp_checker *checker, const float *config, tp_error *error) {
  TP_TRY(tp_check_range(checker->robot, config, error));
  tp_contact least[TP_HAZARD_COUNT];
  TP_TRY(sweep_pose(checker, config, 0, least, error));
  const int hazard = broken_hazard(checker, least);
  return hazard == TP_HAZARD_COUNT ? TP_OK : describe(checker, hazard, &least[hazard], error);
}

static tp_status judge_motion(const tp_checker *checker, const tp_contact *least, tp_error *error) {
  const int hazard = broken_hazard(checker, least);
  if (hazard == TP_HAZARD_COUNT) return TP_OK;
  const tp_status status = describe(checker, hazard, &least[hazard], error);
  tp_error_prefix(error, "at %.2f s", least[hazard].time * TP_CONTROL_PERIOD);
  return status;
}

tp_status tp_check_motion(tp_checker *checker, const float *configs, int frame_count,
                          tp_error *error) {
  tp_contact least[TP_HAZARD_COUNT];
  TP_TRY(sweep(checker, configs, frame_count, 0, least, error));
  return judge_motion(checker, least, error);
}

// The last frame's clearance bounds the plan's, which spares most of the search.
static tp_status sweep_plan(tp_checker *checker, const tp_plan *plan, tp_contact *least,
                            tp_error *error) {
  const tp_arm *arm = &checker->robot->arm;
  TP_TRY(sweep_pose(checker, tp_plan_end(plan, arm->dof), 2 * tp_reach_bound(arm), least, error));
  tp_contact at_end = least[TP_HAZARD_CLOUD];
  at_end.time = (float)(plan->frame_count - 1);
  if (plan->frame_count > 1)
    TP_TRY(sweep(checker, plan->configs, plan->frame_count, at_end.clearance, least, error));
  if (at_end.clearance <= least[TP_HAZARD_CLOUD].clearance) least[TP_HAZARD_CLOUD] = at_end;
  return TP_OK;
}

tp_status tp_check_plan(tp_checker *checker, tp_plan *plan, tp_error *error) {
  plan->margin = checker->safety.margin;
  plan->floor = checker->safety.floor;
  plan->keep_out = checker->safety.keep_out;
  plan->clearance = NAN;
  TP_TRY(tp_check_motion_limits(&checker->slowed, plan->configs, plan->frame_count, error));
  tp_contact least[TP_HAZARD_COUNT];
  TP_TRY(sweep_plan(checker, plan, least, error));
  plan->clearance = checker->world.host.seen.count ? least[TP_HAZARD_CLOUD].clearance : INFINITY;
  return judge_motion(checker, least, error);
}

tp_status tp_closest_approach(tp_checker *checker, const tp_plan *plan, tp_approach *approach,
                              tp_error *error) {
  const tp_arm *arm = &checker->robot->arm;
  const tp_index *seen = &checker->world.host.seen;
  *approach = (tp_approach){.clearance = INFINITY};
  if (seen->count == 0) return TP_OK;
  tp_contact least[TP_HAZARD_COUNT];
  TP_TRY(sweep_plan(checker, plan, least, error));
  const tp_contact closest = least[TP_HAZARD_CLOUD];
  float config[TP_MAX_DOF] = {0};
  tp_pose pose;
  tp_plan_at(plan, arm->dof, closest.time, config);
  tp_pose_arm(arm, config, &pose);
  approach->clearance = closest.clearance;
  approach->time = closest.time * (float)TP_CONTROL_PERIOD;
  approach->point =
      tp_index_nearest(seen, tp_pose_point(arm, &pose, tp_place_at(arm, closest.arc)), INFINITY)
          .point;
  name_part(checker->robot, closest.arc, approach->part, sizeof approach->part);
  return TP_OK;
}
