#include "infer/check/checker.h"

#include <stdio.h>

#include "core/math/interpolate.h"
#include "infer/check/limits.h"
#include "infer/planning/ik.h"
#include "infer/world/blind_passage.h"
#include "infer/world/clearing.h"

enum { INTERVALS_AT_ONCE = 256 };
// A GPU deals each interval's work to so many blocks. The host sweeps a short motion sooner than
// a GPU could be asked to.
enum { DEVICE_SHARES = 16, MOST_HOST_FRAMES = 32 };

static const float kLargestMargin = 0.5F;

static tp_status check_boxes(const tp_boxes *boxes, const char *kind, tp_error *error) {
  for (int i = 0; i < boxes->count; i++) {
    const tp_vec3 size = tp_box_size(boxes->boxes[i]);
    if (size.x > 0 && size.y > 0 && size.z > 0) continue;
    return TP_REJECT(error, "%s box %d is flat; give two opposite corners", kind, i + 1);
  }
  return TP_OK;
}

tp_status tp_checker_set_safety(tp_checker *checker, const tp_safety *safety, tp_error *error) {
  const float margin = tp_margin_before_noise(safety);
  const tp_robot *robot = checker->robot;
  if (!(margin >= 0 && margin <= kLargestMargin)) {
    return TP_REJECT(error, "the margin is %g; give it in metres, from 0 to %g", margin,
                     kLargestMargin);
  }
  if (!(safety->min_margin <= kLargestMargin))
    return TP_REJECT(error, "the plan's margin of %g is over %g m", safety->min_margin,
                     kLargestMargin);
  if (safety->sensor_noise < 0 || safety->sensor_noise > TP_MAX_SENSOR_NOISE) {
    return TP_REJECT(error, "the sensor's noise is %g; give it in metres, from 0 to %g",
                     safety->sensor_noise, TP_MAX_SENSOR_NOISE);
  }
  TP_TRY(check_boxes(&safety->keep_out, "keep-out", error));
  TP_TRY(check_boxes(&safety->declared_free, "free", error));
  checker->safety = *safety;
  checker->margin = checker->space.task.margin = margin;
  checker->space.task.floor = safety->floor;
  checker->slowed = *robot;
  checker->slowed.arm.slowing = safety->slowing;
  for (int i = 0; i < robot->arm.dof; i++) {
    checker->slowed.arm.max_speed[i] *= 1 - safety->slowing;
    checker->slowed.arm.max_acceleration[i] *= 1 - safety->slowing;
  }
  return TP_OK;
}

tp_status tp_checker_open(tp_backend *backend, const tp_robot *robot, const tp_safety *safety,
                          tp_checker *checker, tp_error *error) {
  *checker = (tp_checker){backend, robot, .space = {&checker->map, .task = {.arm = &robot->arm}},
                          .memory.backend = backend};
  TP_TRY(tp_checker_set_safety(checker, safety, error));
  tp_sampled_check_prepare(&robot->arm, &checker->sampled);
  tp_pool *memory = &checker->memory;
  checker->device_arm = tp_pool_copy(memory, &robot->arm, 1, sizeof(tp_arm));
  checker->device_configs = tp_pool_take(memory, INTERVALS_AT_ONCE + 1, sizeof(float[TP_MAX_DOF]));
  const size_t elements = (size_t)INTERVALS_AT_ONCE * (backend->on_host ? 1 : DEVICE_SHARES);
  checker->device_contacts = tp_pool_take(memory, elements, sizeof(tp_contact[TP_HAZARD_COUNT]));
  checker->contacts =
      tp_pool_take(&checker->host_memory, elements, sizeof(tp_contact[TP_HAZARD_COUNT]));
  TP_TRY(tp_pool_status(memory, error));
  return tp_pool_status(&checker->host_memory, error);
}

void tp_checker_close(tp_checker *checker) {
  tp_map_free(&checker->map);
  tp_device_map_free(&checker->device_map);
  tp_pool_release(&checker->host_memory);
  tp_pool_release(&checker->memory);
}

static float margin_for(const tp_checker *checker, int hazard) {
  const bool own = hazard == TP_HAZARD_FLOOR || hazard == TP_HAZARD_SELF;
  return own ? tp_min(checker->margin, TP_MAX_OWN_MARGIN) : checker->margin;
}

// A clearance found at or above this proves the margin.
static float passing_clearance(const tp_checker *checker, int hazard) {
  return margin_for(checker, hazard) + TP_SWEEP_TOLERANCE;
}

// What a sweep found of one hazard.
typedef struct {
  tp_contact least;  // exact up to the sweep's limit
  tp_contact fault;  // the worst that breaks the rule, or for hidden space the first
  bool broken;
  bool leaving;   // the body has been inside the margin since the start
  float start;    // its clearance there
  float end;      // its clearance at the end, if it may arrive inside the margin; or else 0
  bool arriving;  // it is inside the margin, and so must stay there
} finding;

typedef struct {
  const float *configs;  // [frame_count, dof]
  int frame_count;
  float surface_limit;  // up to which the clearance from surfaces is wanted
  finding found[TP_HAZARD_COUNT];
} sweep_job;

static void note_contact(const tp_checker *checker, int hazard, tp_contact contact,
                         finding *found) {
  if (contact.clearance < found->least.clearance) found->least = contact;
  if (contact.clearance >= passing_clearance(checker, hazard)) {
    found->leaving = false;
    found->broken |= found->arriving;
    return;
  }
  if (found->leaving && contact.clearance >= tp_max(found->start - 2 * TP_SWEEP_TOLERANCE, 0))
    return;
  if (!found->broken || (hazard != TP_HAZARD_HIDDEN && contact.clearance < found->fault.clearance))
    found->fault = contact;
  found->arriving =
      found->end > 0 && contact.clearance >= tp_max(found->end - 2 * TP_SWEEP_TOLERANCE, 0);
  found->broken |= !found->arriving;
}

tp_obstacles tp_checker_obstacles(tp_checker *checker) {
  const bool with_frontier = !checker->space.through_hidden;
  if (checker->backend->on_host) return tp_map_obstacles(&checker->map, with_frontier);
  return tp_device_map_obstacles(checker->backend, &checker->map, with_frontier,
                                 &checker->device_map);
}

// These two leave the contacts of `args`, whose configurations are the host's, in the checker.
static void sweep_on_host(tp_checker *checker, tp_sweep_args *args) {
  args->arm = &checker->robot->arm;
  args->obstacles = tp_map_obstacles(&checker->map, !checker->space.through_hidden);
  args->contacts = checker->contacts;
  tp_sweep_on_host(args);
}

static tp_status sweep_on_backend(tp_checker *checker, tp_sweep_args *args, tp_error *error) {
  tp_backend *backend = checker->backend;
  backend->ops->upload(backend, checker->device_configs, args->configs,
                       sizeof(float) * (args->count + 1) * checker->robot->arm.dof);
  args->arm = checker->device_arm;
  args->obstacles = tp_checker_obstacles(checker);
  args->configs = checker->device_configs;
  args->contacts = checker->device_contacts;
  args->shares = backend->on_host ? 1 : DEVICE_SHARES;
  args->count *= args->shares;
  TP_TRY(tp_device_map_status(&checker->device_map, error));
  backend->ops->sweep(backend, args);
  backend->ops->download(backend, checker->contacts, args->contacts,
                         args->count * sizeof(tp_contact[TP_HAZARD_COUNT]));
  return backend->ops->finish(backend, error);
}

// One frame alone is swept to itself.
static tp_status sweep_intervals(tp_checker *checker, sweep_job *job, tp_error *error) {
  const ptrdiff_t dof = checker->robot->arm.dof;
  const bool still = job->frame_count == 1;
  const int intervals = still ? 1 : job->frame_count - 1;
  float twice[2 * TP_MAX_DOF];
  for (int i = 0; still && i < 2 * dof; i++) twice[i] = job->configs[i % dof];
  tp_sweep_args common = {.floor = checker->safety.floor, .shares = 1};
  TP_TRY(tp_map_status(&checker->map, error));
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
    common.limit[hazard] = tp_max(passing_clearance(checker, hazard),
                                  hazard == TP_HAZARD_SURFACE ? job->surface_limit : 0);
    job->found[hazard].least = (tp_contact){.clearance = common.limit[hazard]};
  }
  for (int first = 0; first < intervals; first += INTERVALS_AT_ONCE) {
    const int count = intervals - first < INTERVALS_AT_ONCE ? intervals - first : INTERVALS_AT_ONCE;
    tp_sweep_args args = common;
    args.count = count;
    args.configs = still ? twice : job->configs + first * dof;
    if (still || (!checker->backend->on_host && job->frame_count <= MOST_HOST_FRAMES)) {
      sweep_on_host(checker, &args);
    } else {
      TP_TRY(sweep_on_backend(checker, &args, error));
    }
    for (int i = 0; i < count * TP_HAZARD_COUNT; i++) {
      const int hazard = i % TP_HAZARD_COUNT;
      tp_contact contact =
          tp_merge_shares(checker->contacts + (i - hazard) * args.shares, args.shares, hazard);
      contact.time += (float)first;
      note_contact(checker, hazard, contact, &job->found[hazard]);
    }
  }
  return TP_OK;
}

static tp_status sweep(tp_checker *checker, sweep_job *job, tp_error *error) {
  const float room = checker->margin + 2 * TP_SWEEP_TOLERANCE;
  const bool hides = !checker->space.through_hidden && !checker->map.complete;
  if (hides) tp_reveal_motion(&checker->space, job->configs, job->frame_count, room);
  tp_workspace solids = checker->space;
  solids.through_hidden = true;
  if (!hides || job->surface_limit > room)
    tp_reveal_motion(&solids, job->configs, job->frame_count, tp_max(job->surface_limit, room));
  return sweep_intervals(checker, job, error);
}

static bool stands_still(const sweep_job *job, int dof) {
  for (int i = dof; i < job->frame_count * dof; i++) {
    if (job->configs[i] != job->configs[i % dof]) return false;
  }
  return true;
}

// Two rigid links are as far apart as the joints say, so a motion may end wherever it is asked to
// with those inside the margin. Returns their clearance there, or else 0.
static float links_arrive_at(const tp_checker *checker, const finding *at_end) {
  const tp_arm *arm = &checker->robot->arm;
  const float arcs[] = {at_end->least.arc, at_end->least.other_arc};
  bool rigid = at_end->broken && arcs[1] != TP_FURNITURE_ARC;
  for (int k = 0; k < 2 && rigid; k++)
    rigid = !tp_piece_leads(arm, tp_place_at(arm, arcs[k]).piece, arm->segment_count);
  return rigid && at_end->least.clearance > TP_SWEEP_TOLERANCE ? at_end->least.clearance : 0;
}

// A motion that breaks the margin is swept again if it only started or ended inside it.
static tp_status sweep_leaving(tp_checker *checker, sweep_job *job, tp_error *error) {
  TP_TRY(sweep(checker, job, error));
  bool broken = false, inside = false;
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) broken |= job->found[hazard].broken;
  if (!broken) return TP_OK;
  sweep_job start = {job->configs, .frame_count = 1}, again = *job;
  TP_TRY(sweep_intervals(checker, &start, error));
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
    const finding *at_start = &start.found[hazard];
    again.found[hazard] = (finding){.leaving = at_start->broken && at_start->least.clearance > 0,
                                    .start = at_start->least.clearance};
    inside |= again.found[hazard].leaving;
  }
  sweep_job end = {job->configs + (ptrdiff_t)(job->frame_count - 1) * checker->robot->arm.dof,
                   .frame_count = 1};
  if (job->found[TP_HAZARD_SELF].broken) TP_TRY(sweep_intervals(checker, &end, error));
  again.found[TP_HAZARD_SELF].end = links_arrive_at(checker, &end.found[TP_HAZARD_SELF]);
  if (!inside && again.found[TP_HAZARD_SELF].end == 0) return TP_OK;
  TP_TRY(sweep_intervals(checker, &again, error));
  const bool still = stands_still(job, checker->robot->arm.dof);
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
    if (still || !again.found[hazard].leaving) job->found[hazard] = again.found[hazard];
  }
  return TP_OK;
}

static void name_part(const tp_robot *robot, float arc, char *name, size_t size) {
  const int piece = tp_place_at(&robot->arm, arc).piece;
  const int segment = piece - tp_rigid_pieces(&robot->arm);
  const tp_attachment *attachment = tp_attachment_of(&robot->arm, piece);
  if (arc == TP_FURNITURE_ARC) {
    snprintf(name, size, "the robot's fixed furniture");
  } else if (attachment && attachment->link == TP_ON_TIP) {
    snprintf(name, size, "the tool on the tip");
  } else if (attachment) {
    snprintf(name, size, "link %s", robot->link_names[attachment->link]);
  } else if (segment >= 0) {
    snprintf(name, size, "soft segment %d", segment + 1);
  } else {
    snprintf(name, size, "link %s", robot->link_names[robot->arm.nodes[piece + 1].link]);
  }
}

// The point of the centre line that a contact is with.
static tp_vec3 contact_point(const tp_checker *checker, const sweep_job *job, tp_contact contact) {
  const tp_arm *arm = &checker->robot->arm;
  float config[TP_MAX_DOF] = {0};
  tp_interpolate_rows(job->configs, job->frame_count, arm->dof, contact.time, config);
  const tp_pose pose = tp_pose_at(arm, config);
  return tp_pose_point(arm, &pose, tp_place_at(arm, contact.arc));
}

// The point of a surface, or of the frontier, that a contact is with.
static tp_vec3 contact_place(const tp_checker *checker, const sweep_job *job, int hazard,
                             tp_contact contact) {
  const tp_obstacles obstacles = tp_map_obstacles(&checker->map, true);
  const tp_vec3 point = contact_point(checker, job, contact);
  return hazard == TP_HAZARD_HIDDEN ? tp_bvh_nearest(&obstacles.frontier, point, INFINITY).point
                                    : tp_nearest_surface(&obstacles, point, INFINITY).point;
}

void tp_name_surface(const tp_checker *checker, tp_vec3 place, char *name, size_t size) {
  const tp_map *map = &checker->map;
  const bool is_mesh = tp_triangle_nearest(&map->triangles, place, 1e-3F).distance < 1e-4F;
  const int view = is_mesh ? -1 : tp_disputing_view(map->images.all, map->images.count, place);
  const int used = snprintf(name, size, "the %s at (%.3f, %.3f, %.3f)", is_mesh ? "mesh" : "cloud",
                            place.x, place.y, place.z);
  if (view < 0 || (size_t)used >= size) return;
  snprintf(name + used, size - used,
           " (the views disagree: view %d sees through that place; if the thing has gone, scan "
           "again from where it was seen)",
           view + 1);
}

static tp_status describe(const tp_checker *checker, const sweep_job *job, int hazard,
                          tp_error *error) {
  const tp_contact contact = job->found[hazard].fault;
  char part[2 * TP_NAME_SIZE], other[TP_SURFACE_NAME_SIZE];
  name_part(checker->robot, contact.arc, part, sizeof part);
  if (hazard == TP_HAZARD_HIDDEN) {
    const tp_vec3 place = contact_place(checker, job, hazard, contact);
    return TP_FAIL(error, TP_UNSAFE, "unseen",
                   "%s comes within the margin of space that no view shows to be free, at (%.3f, "
                   "%.3f, %.3f)",
                   part, place.x, place.y, place.z);
  }
  if (hazard == TP_HAZARD_SURFACE) {
    tp_name_surface(checker, contact_place(checker, job, hazard, contact), other, sizeof other);
  } else if (hazard == TP_HAZARD_SELF) {
    name_part(checker->robot, contact.other_arc, other, sizeof other);
  } else {
    snprintf(other, sizeof other, hazard == TP_HAZARD_FLOOR ? "the floor" : "a keep-out box");
  }
  if (contact.clearance < 0) {
    return TP_FAIL(error, TP_UNSAFE, "collision", "%s is in collision with %s, by %.1f mm", part,
                   other, -1000 * contact.clearance);
  }
  return TP_FAIL(error, TP_UNSAFE, "collision",
                 "%s is %.1f mm from %s, which does not clear the margin of %.1f mm", part,
                 1000 * contact.clearance, other, 1000 * margin_for(checker, hazard));
}

static tp_status judge(const tp_checker *checker, const sweep_job *job, tp_error *error) {
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
    if (!job->found[hazard].broken) continue;
    const tp_status status = describe(checker, job, hazard, error);
    if (job->frame_count > 1)
      tp_error_prefix(error, "at %.2f s",
                      job->found[hazard].fault.time * checker->robot->arm.period);
    return status;
  }
  return TP_OK;
}

static tp_status check_pose(tp_checker *checker, const float *config, bool at_end,
                            tp_error *error) {
  TP_TRY(tp_check_range(checker->robot, config, error));
  sweep_job job = {config, .frame_count = 1};
  TP_TRY(sweep(checker, &job, error));
  finding *self = &job.found[TP_HAZARD_SELF];
  if (at_end && links_arrive_at(checker, self) > 0) self->broken = false;
  return judge(checker, &job, error);
}

tp_status tp_check_pose(tp_checker *checker, const float *config, tp_error *error) {
  return check_pose(checker, config, false, error);
}

tp_status tp_check_end_pose(tp_checker *checker, const float *config, tp_error *error) {
  return check_pose(checker, config, true, error);
}

tp_status tp_check_motion(tp_checker *checker, const float *configs, int frame_count,
                          tp_error *error) {
  sweep_job job = {configs, .frame_count = frame_count};
  TP_TRY(sweep_leaving(checker, &job, error));
  return judge(checker, &job, error);
}

tp_status tp_pose_clearance(tp_checker *checker, const float *config, float *clearance,
                            tp_error *error) {
  sweep_job job = {config, .frame_count = 1};
  TP_TRY(sweep(checker, &job, error));
  *clearance = checker->margin;
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
    if (job.found[hazard].broken)
      *clearance = tp_min(*clearance, job.found[hazard].least.clearance);
  }
  return TP_OK;
}

tp_status tp_find_first_unseen(tp_checker *checker, const float *configs, int frame_count,
                               tp_first_unseen *found, tp_error *error) {
  // In parts, so that the frontier beyond the first such place is never built.
  const int part = tp_steps_in(&checker->robot->arm, 0.6);
  const bool through_hidden = checker->space.through_hidden;
  tp_status status = TP_OK;
  *found = (tp_first_unseen){.frame = frame_count - 1};
  checker->space.through_hidden = false;
  for (int first = 0; !checker->map.complete && (first == 0 || first < frame_count - 1);
       first += part) {
    sweep_job job = {configs + (ptrdiff_t)first * checker->robot->arm.dof,
                     .frame_count = frame_count - first <= part ? frame_count - first : part + 1};
    status = sweep(checker, &job, error);
    const finding *hidden = &job.found[TP_HAZARD_HIDDEN];
    if (status != TP_OK) break;
    if (!hidden->broken) continue;
    found->frame = first + (int)ceilf(hidden->fault.time) - 1;
    found->place = contact_place(checker, &job, TP_HAZARD_HIDDEN, hidden->fault);
    break;
  }
  checker->space.through_hidden = through_hidden;
  return status;
}

// The last frame's clearance bounds the plan's, which spares most of the search. That one is sought
// ever farther out, so that little of a large cloud is built.
static tp_status sweep_plan(tp_checker *checker, const tp_plan *plan, sweep_job *job,
                            tp_error *error) {
  const tp_arm *arm = &checker->robot->arm;
  const bool has_surfaces = checker->map.blocks.count > 0 || checker->map.triangles.tree.count > 0;
  const float farthest = has_surfaces ? 2 * tp_reach_bound(arm) : 0;
  float limit = checker->margin + TP_COMFORT, at_end = INFINITY;
  for (; limit < 2 * farthest && isinf(at_end); limit *= 2) {
    sweep_job end = {tp_plan_end(plan, arm->dof), 1, .surface_limit = limit};
    TP_TRY(sweep(checker, &end, error));
    if (end.found[TP_HAZARD_SURFACE].least.clearance < limit)
      at_end = end.found[TP_HAZARD_SURFACE].least.clearance;
  }
  *job = (sweep_job){plan->configs, plan->frame_count,
                     .surface_limit = isinf(at_end) ? 0 : at_end + 3 * TP_SWEEP_TOLERANCE};
  TP_TRY(sweep_leaving(checker, job, error));
  if (isinf(at_end) && !job->found[TP_HAZARD_SURFACE].broken)
    job->found[TP_HAZARD_SURFACE].least.clearance = INFINITY;
  return TP_OK;
}

static float unseen_depth(const tp_checker *checker, const tp_plan *plan) {
  const int stride = tp_steps_in(&checker->robot->arm, 0.2);  // near its end it moves under 60 mm/s
  float depth = 0;
  for (int frame = plan->frame_count - 1; checker->map.space.passage_count > 0;) {
    depth = tp_max(
        depth,
        tp_unseen_depth(&checker->map, plan->configs + (ptrdiff_t)frame * checker->robot->arm.dof));
    if (frame == 0) break;
    frame = frame > stride ? frame - stride : 0;
  }
  return depth;
}

tp_status tp_check_plan(tp_checker *checker, tp_plan *plan, tp_error *error) {
  plan->margin = checker->margin;
  plan->floor = checker->safety.floor;
  plan->keep_out = checker->safety.keep_out;
  plan->declared_free = checker->safety.declared_free;
  plan->clearance = NAN;
  TP_TRY(tp_check_motion_limits(&checker->slowed, plan->configs, plan->frame_count, error));
  sweep_job job;
  TP_TRY(sweep_plan(checker, plan, &job, error));
  plan->clearance = job.found[TP_HAZARD_SURFACE].least.clearance;
  TP_TRY(judge(checker, &job, error));
  plan->unseen_depth = unseen_depth(checker, plan);
  return TP_OK;
}

tp_status tp_closest_approach(tp_checker *checker, const tp_plan *plan, tp_approach *approach,
                              tp_error *error) {
  sweep_job job;
  *approach = (tp_approach){.clearance = INFINITY};
  TP_TRY(sweep_plan(checker, plan, &job, error));
  const tp_contact closest = job.found[TP_HAZARD_SURFACE].least;
  if (isinf(closest.clearance)) return TP_OK;
  approach->clearance = closest.clearance;
  approach->time = closest.time * (float)checker->robot->arm.period;
  approach->point = contact_place(checker, &job, TP_HAZARD_SURFACE, closest);
  name_part(checker->robot, closest.arc, approach->part, sizeof approach->part);
  return TP_OK;
}
