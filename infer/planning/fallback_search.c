#include "infer/planning/fallback_search.h"

#include <string.h>

#include "core/math/interpolate.h"
#include "infer/planning/collision_ik.h"
#include "infer/planning/goal.h"
#include "infer/planning/ik.h"

enum {
  POSES_PER_LINE = 3,
  LATE_ATTEMPT = 3,
  FIRST_SAMPLES = 150,
  SAMPLED_SAMPLES = 1500,
  SWEPT_TURN = 5,
  STREAM = 0x5EA0
};

static const float kAmpleSpare = 0.008F;  // m, in the open, if the first attempts can keep it
static const float kLeastSpare = 0.001F, kSampledSpare = 0.003F;
static const float kStride = 0.12F, kSampledStride = 0.4F;  // see tp_join_request
static const float kPoseSpread = 0.2F;  // m, as tp_coordinate_weight measures it

// Hidden space may come this much nearer the wrist than the line shows, in radii of the tip.
static const float kBlindSlack = 4;

// Where the wrist starts or, if the arm is threaded there, where backing out takes it. It wanders
// with the seed, so that routes which are equally good are all taken.
static tp_vec3 draw_anchor(tp_search *search, tp_random *random) {
  const tp_task *task = &search->space.task;
  const tp_pose pose =
      tp_pose_at(task->arm, search->from_start.configs[search->from_start.count / 2]);
  const tp_vec3 wrist = pose.bases[0].origin;
  const tp_vec3 tip = search->line.tip, abreast = tp_vec(0.4F * tip.x, 0.4F * tip.y, tip.z);
  tp_vec3 anchor = search->attempts % 2 ? abreast : wrist;
  const float spread = tp_leading_length(task->arm) / 3;
  anchor.x += tp_random_uniform(random, -spread, spread);
  anchor.y += tp_random_uniform(random, -spread, spread);
  anchor.z += tp_random_uniform(random, -spread, spread);
  const float room = 2 * tp_tip_radius(task->arm);
  const bool free =
      anchor.z > task->floor + room && tp_workspace_distance(&search->space, anchor, room) >= room;
  return free ? anchor : wrist;
}

static bool fit_to_line(tp_search *search, const tp_guide_path *line, bool is_near, float *config) {
  return tp_pose_along(&search->space, line, is_near, config) &&
         tp_move_is_clear(&search->space, config, config, 0);
}

static bool find_goal_pose(tp_search *search, const tp_guide_path *line, tp_random *random,
                           float *config) {
  const tp_task *task = &search->space.task;
  const tp_arm *arm = task->arm;
  for (int pose = 0; pose < POSES_PER_LINE; pose++) {
    const float spread = kPoseSpread * (float)(pose + search->attempts - 1) / POSES_PER_LINE;
    const float *base = pose == 1 ? arm->home : search->start;
    for (int i = 0; i < arm->dof; i++) {
      config[i] = i < arm->joint_count ? base[i] + spread * tp_random_uniform(random, -1, 1) /
                                                       sqrtf(tp_coordinate_weight(arm, i))
                                       : 0;
    }
    // A full pose, or a rigid arm, may need another branch of the kinematics.
    if (pose == POSES_PER_LINE - 1 && search->attempts % 2 == 0 && !tp_is_long_arm(arm))
      tp_draw_joints(arm, search->start, random, config);
    tp_clamp_config(arm, config);
    if (fit_to_line(search, line, false, config)) return true;
  }
  return false;
}

static tp_status find_any_line(tp_search *search, tp_workspace *space, tp_guide_path *line,
                               tp_error *error) {
  tp_guide_request *request = &search->line;
  static const tp_guide_grid turns[] = {TP_GRID_ROOMY, TP_GRID_ROOMY, TP_GRID_ROOMY, TP_GRID_COARSE,
                                        TP_GRID_FINE};
  const int turn = (search->attempts - 1) % (int)(sizeof turns / sizeof *turns);
  for (request->grid = tp_is_long_arm(space->task.arm) ? turns[turn] : TP_GRID_FINE;;
       request->grid--) {
    const tp_status status = tp_guide_path_find(space, request, line, error);
    if (status != TP_UNSAFE || request->grid == TP_GRID_FINE) return status;
  }
}

// The narrowest place of a route that has failed is blocked, so that another is found. Once there
// is no other, all are opened again.
static tp_status find_line(tp_search *search, tp_guide_path *line, tp_error *error) {
  tp_workspace space = search->space;
  space.through_hidden |= search->looks_ahead;
  search->line.explores = search->looks_ahead;
  tp_status status = find_any_line(search, &space, line, error);
  if (status == TP_UNSAFE && search->line.blocked_count > 0) {
    search->line.blocked_count = 0;
    status = find_any_line(search, &space, line, error);
  }
  const bool any_route = !search->line.to_anchor_itself && tp_goal_fixes_tip(&space.task.goal);
  search->hopeless = status == TP_UNSAFE && search->attempts > 1 && any_route;
  if (status != TP_OK || search->attempts % 2 || search->line.to_anchor_itself) return status;
  if (search->line.blocked_count == TP_MAX_BLOCKED_REGIONS) search->line.blocked_count = 0;
  search->line.blocked[search->line.blocked_count++] = line->narrowest;
  return TP_OK;
}

// A long arm that is threaded should go on from where it is, or from a little way back. Returns
// that pose, or NULL if this attempt is to enter afresh.
static const float *choose_branch(tp_search *search) {
  const tp_arm *arm = search->space.task.arm;
  const tp_waypoints *retreat = &search->from_start;
  if (!tp_is_long_arm(arm) || retreat->count == 1 || search->attempts % LATE_ATTEMPT == 0)
    return NULL;
  const int back = search->attempts * search->attempts % retreat->count;
  const tp_pose pose = tp_pose_at(arm, retreat->configs[back]);
  for (int s = arm->segment_count; s > arm->segment_count / 2; s--) {
    if (tp_is_in_a_passage(&search->space, pose.bases[s].origin)) return retreat->configs[back];
  }
  return NULL;
}

// Past its anchor, which is the pose's tip, the line goes on along that body.
static void continue_along_body(const tp_arm *arm, const float *config, tp_guide_path *line) {
  const tp_pose pose = tp_pose_at(arm, config);
  for (int k = 1; k <= tp_guide_points(arm); k++) {
    const float past = tp_soft_length(arm) * (float)k / (float)tp_guide_points(arm) - line->length;
    if (past <= 0) continue;
    line->points[k] = tp_pose_point(arm, &pose, tp_place_at(arm, tp_arm_length(arm) - past));
    line->distances[k] = 2 * tp_tip_radius(arm);  // it may be tight there
  }
}

// A tool leaves the tip a choice of places, and each attempt draws one that has room.
static tp_vec3 draw_tip(tp_search *search, tp_random *random) {
  enum { DRAWS = 16 };
  const tp_task *task = &search->space.task;
  if (tp_goal_fixes_tip(&task->goal)) return tp_goal_tip(&task->goal);
  const float needed = tp_tip_radius(task->arm) + task->margin;
  float config[TP_MAX_DOF];
  memcpy(config, search->start, sizeof *config * task->arm->dof);
  for (int draw = search->attempts > 1;; draw++) {
    if (draw > 0) tp_draw_joints(task->arm, search->start, random, config);
    tp_ik_to_goal(task->arm, &task->goal, false, config);
    const tp_vec3 tip = tp_tip_at(task->arm, config);
    if (draw == DRAWS || tp_workspace_distance(&search->space, tip, needed) >= needed) return tip;
  }
}

// From the first of a line's points to the last that has no room in known space, with some slack.
static float blind_length(tp_search *search, const tp_vec3 *points) {
  const tp_task *task = &search->space.task;
  const float radius = tp_tip_radius(task->arm), needed = 1.25F * radius + task->margin;
  if (!search->looks_ahead) return 0;
  int k = 3 * tp_guide_points(task->arm) / 4;  // the tip is never led through the rest
  while (k > 0 && tp_map_state_at(search->space.map, points[k]) != TP_PLACE_HIDDEN &&
         tp_workspace_distance(&search->space, points[k], needed) >= needed)
    k--;
  return tp_soft_length(task->arm) * (float)k / (float)tp_guide_points(task->arm) +
         kBlindSlack * radius;
}

// Where an attempt is to end.
typedef struct {
  float config[TP_MAX_DOF];
  float blind;         // see tp_threaded_pose
  float spare;         // see tp_move_is_clear
  tp_guide_path line;  // that leads there
  bool continues;      // it does so from the arm's own tip
} ending;

static void trace_body(const tp_arm *arm, const float *config, tp_guide_path *line) {
  line->points[0] = tp_tip_at(arm, config);
  line->length = 0;
  continue_along_body(arm, config, line);
}

static tp_status take_given_end(tp_search *search, ending *end, tp_error *error) {
  tp_task *task = &search->space.task;
  memcpy(end->config, task->goal.config, sizeof end->config);
  trace_body(task->arm, end->config, &end->line);
  end->blind = blind_length(search, end->line.points);
  end->spare = search->end_spare;
  if (tp_search_is_quick(search, search->attempts)) return TP_OK;
  task->blind_segments = tp_segments_within(task->arm, end->blind);
  search->hopeless = !tp_move_is_clear(&search->space, end->config, end->config, end->spare);
  task->blind_segments = 0;
  if (!search->hopeless) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "no_plan", "the goal's pose is not known to be clear");
}

static tp_status find_end(tp_search *search, tp_random *random, ending *end, tp_error *error) {
  tp_task *task = &search->space.task;
  if (task->goal.is_config) return take_given_end(search, end, error);
  const float *branch = choose_branch(search);
  search->line.tip = draw_tip(search, random);
  search->line.anchor = branch ? tp_tip_at(task->arm, branch) : draw_anchor(search, random);
  search->line.to_anchor_itself = branch != NULL;
  TP_TRY(find_line(search, &end->line, error));
  if (branch) continue_along_body(task->arm, branch, &end->line);
  end->continues = branch != NULL;
  end->blind = blind_length(search, end->line.points);
  task->blind_segments = tp_segments_within(task->arm, end->blind);
  if (branch) memcpy(end->config, branch, sizeof *branch * task->arm->dof);
  const bool found = (branch && fit_to_line(search, &end->line, true, end->config)) ||
                     find_goal_pose(search, &end->line, random, end->config);
  task->blind_segments = 0;
  if (found) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "no_plan", "no clear pose was found with the tip at the goal");
}

// The pose at the goal, if one was found, is a smoother track than the line that it was fitted to.
static bool lead_on(tp_search *search, const ending *end, bool has_pose) {
  const tp_arm *arm = search->space.task.arm;
  if (!tp_is_long_arm(arm) || search->from_start.count == 1 || search->attempts % LATE_ATTEMPT == 0)
    return false;
  tp_guide_path body;
  if (has_pose) trace_body(arm, end->config, &body);
  return (has_pose &&
          tp_lead_on(&search->space, &search->from_start, body.points, end->blind, &search->way)) ||
         (end->continues && tp_lead_on(&search->space, &search->from_start, end->line.points,
                                       end->blind, &search->way));
}

static tp_status join(tp_search *search, tp_random random, tp_error *error) {
  const int attempts = search->attempts;
  tp_join_request request = {&search->from_start,
                             &search->from_goal,
                             attempts < LATE_ATTEMPT ? kAmpleSpare : kLeastSpare,
                             FIRST_SAMPLES * attempts,
                             .stride = kStride,
                             .random = random};
  if (search->sampled->usable && attempts % SWEPT_TURN != 0) {
    request.sampled = search->sampled;
    request.spare = attempts == 1 ? kSampledSpare : kLeastSpare;
    request.samples = SAMPLED_SAMPLES * attempts;
    request.stride = kSampledStride / (float)attempts;
    request.roaming = 0.75F;
  } else if (!tp_is_long_arm(search->space.task.arm) && attempts > 1) {
    request.samples *= attempts;
    request.roaming = 0.5F;
  }
  return tp_rrt_connect(&search->space, request, &search->way, error);
}

// Sampled moves are so cheap that a rigid arm first tries to do without backing out.
static tp_back_out_extent extent_of(const tp_search *search) {
  if (search->sampled->usable && search->attempts == 1) return TP_BACK_NOWHERE;
  const bool early = tp_is_long_arm(search->space.task.arm) && search->attempts < LATE_ATTEMPT;
  return early ? TP_BACK_TO_THE_OPEN : TP_BACK_ALL_THE_WAY;
}

tp_status tp_search_attempt(tp_search *search, tp_error *error) {
  tp_workspace *space = &search->space;
  tp_random random = tp_random_stream(search->seed, STREAM + (uint64_t)search->attempts++);
  const tp_back_out_extent extent = extent_of(search);
  if (search->attempts == 1 || extent != search->backed_out)
    tp_back_out(space, (tp_threaded_pose){search->start, 0}, search->start_spare, extent,
                &search->from_start);
  search->backed_out = extent;
  ending end = {0};
  const tp_status status = find_end(search, &random, &end, error);
  if (status != TP_SYSTEM && lead_on(search, &end, status == TP_OK)) return TP_OK;
  TP_TRY(status);
  tp_back_out(space, (tp_threaded_pose){end.config, end.blind}, end.spare, extent,
              &search->from_goal);
  return join(search, random, error);
}

// lengths: [count], from the first waypoint. The tip's travel counts too.
static void measure(const tp_arm *arm, const tp_waypoints *way, float *lengths) {
  tp_vec3 before = {0};
  for (int i = 0; i < way->count; i++) {
    const tp_vec3 tip = tp_tip_at(arm, way->configs[i]);
    lengths[i] = i ? lengths[i - 1] +
                         tp_config_distance(arm, way->configs[i - 1], way->configs[i]) +
                         tp_distance(before, tip)
                   : 0;
    before = tip;
  }
}

void tp_waypoints_spread(const tp_arm *arm, const tp_waypoints *way, int count, float *path) {
  float lengths[TP_MAX_WAYPOINTS] = {0};
  measure(arm, way, lengths);
  int at = 0;
  for (int frame = 0; frame < count; frame++) {
    const float length = lengths[way->count - 1] * (float)frame / (float)(count - 1);
    while (at < way->count - 2 && lengths[at + 1] < length) at++;
    float config[TP_MAX_DOF];
    const float share = (length - lengths[at]) / tp_max(lengths[at + 1] - lengths[at], 1e-9F);
    tp_interpolate_rows(way->configs[0], way->count, TP_MAX_DOF, (float)at + share, config);
    memcpy(path + frame * arm->dof, config, (size_t)arm->dof * sizeof *config);
  }
}

float tp_waypoints_length(const tp_arm *arm, const tp_waypoints *way) {
  float lengths[TP_MAX_WAYPOINTS] = {0};
  measure(arm, way, lengths);
  return lengths[way->count - 1];
}

float tp_waypoints_joint_length(const tp_arm *arm, const tp_waypoints *way) {
  float length = 0;
  for (int i = 1; i < way->count; i++) {
    float step = 0;
    for (int j = 0; j < arm->joint_count; j++)
      step = hypotf(step, way->configs[i][j] - way->configs[i - 1][j]);
    length += step;
  }
  return length;
}
