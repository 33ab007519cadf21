// The hand's way is given, so only the arm's seventh freedom is left to choose. It is drawn at the
// first pose, and each later pose is solved from the one before. The search joins the ends to home.
#include "cable/rig/pinch_planner.h"

#include <string.h>

#include "cable/rig/limb.h"
#include "core/math/rotation.h"
#include "infer/planning/ik.h"
#include "infer/planning/retime.h"

enum { ELBOW_DRAWS = 12, ELBOW_STREAM = 0xE1B0, MIN_STATIONS = 4, MAX_STATIONS = 96 };
enum { WORKING_DRAWS = 48, TURN_CUTS = 3 };
static const tp_vec3 kMiddle = {0.08F, 0, TP_TRAVEL_HEIGHT};  // of the route, in the board's frame
// Fingers that come down this far across the cable, three times over, still seat it.
static const float kTurnCut = 0.15F;                             // rad
static const float kStationStep = 0.006F, kStationTurn = 0.04F;  // m and rad, between two poses
static const float kPlaceTolerance = 0.0003F, kTurnTolerance = 0.005F;  // m and rad
static const float kJointRoom = 0.02F;     // rad that is kept from a limit, for the arm to stray by
static const float kElbowSpread = 0.9F;    // rad, of each joint about the working pose
static const float kBodyMargin = 0.005F;   // m; the elbow strays by a few millimetres under a load
static const float kTravelMargin = 0.01F;  // m
// The arm springs forward and down by about 2 mm when a hard-pushed cable slips from the fingers.
static const float kLowestCarry = TP_PINCH_HEIGHT + 0.0015F;
static const float kTallest = TP_CLIP_BASE + TP_CHANNEL_HEIGHT + TP_CLIP_WALL;

static tp_solid solid_of(tp_box box) {
  return tp_solid_at(tp_lerp(box.low, box.high, 0.5F), tp_vec(0, 0, 0), tp_box_size(box), false);
}

int tp_board_solids(const tp_g1_rig *rig, const tp_clip *clips, tp_solid *solids) {
  int count = 0;
  solids[count++] = solid_of(rig->table);
  for (int i = 0; i < TP_CLIPS * TP_CLIP_PARTS; i++) {
    tp_solid part = tp_clip_part(&clips[i / TP_CLIP_PARTS], i % TP_CLIP_PARTS);
    if (part.frame.origin.z <= 0) continue;
    part.frame = tp_compose(&rig->board, &part.frame);
    solids[count++] = part;
  }
  return count;
}

static tp_status add_box(const tp_solid *box, tp_mesh *mesh, tp_error *error) {
  static const int faces[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                  {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
  tp_triangle triangles[12];
  for (int i = 0; i < 12; i++) {
    const int *face = faces[i / 2];
    triangles[i] =
        (tp_triangle){{tp_solid_corner(box, face[0]), tp_solid_corner(box, face[1 + i % 2]),
                       tp_solid_corner(box, face[2 + i % 2])}};
  }
  return tp_mesh_append(mesh, triangles, 12, error);
}

void tp_pinch_planner_close(tp_pinch_planner *planner) {
  for (int leg = 0; leg < TP_LEGS; leg++) tp_plan_free(&planner->legs[leg]);
  tp_checker_close(&planner->checker);
  tp_checker_close(&planner->body);
  tp_planner_close(planner->travel);
  tp_backend_close(planner->backend);
  tp_evidence_free(&planner->raised_table);
  tp_evidence_free(&planner->board);
}

static tp_status see_board(tp_pinch_planner *planner, const float *start, const tp_clip *clips,
                           tp_error *error) {
  tp_solid solids[TP_MAX_BOARD_SOLIDS];
  const int count = tp_board_solids(planner->rig, clips, solids);
  tp_evidence_free(&planner->board);
  for (int i = 0; i < count; i++) TP_TRY(add_box(&solids[i], &planner->board.mesh, error));
  return tp_checker_see(&planner->checker, &planner->board, (tp_motion_context){.start = start},
                        error);
}

// Where the arm has got to along the pinch.
typedef struct {
  tp_pinch_planner *planner;
  tp_arm narrowed;
  tp_grip grip;
  float config[TP_MAX_DOF];
} cursor;

static tp_status solve(cursor *at, tp_grip grip, tp_error *error) {
  const tp_frame hand = tp_upturned(tp_grip_frame(grip));
  const tp_frame tip = tp_compose(&at->planner->rig->board, &hand);
  const tp_goal goal = {tip.origin, tip.z, .x_axis = tip.x};
  const tp_goal_miss miss = tp_ik_to_goal(&at->narrowed, &goal, false, at->config);
  at->grip = grip;
  if (miss.distance <= kPlaceTolerance && miss.angle <= kTurnTolerance) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "goal_out_of_reach",
                 "the hand cannot be at %.3f, %.3f on the board, turned by %.2f rad", grip.at.x,
                 grip.at.y, grip.yaw);
}

// Adds a straight motion of the hand, from rest to rest.
static tp_status extend(cursor *at, tp_grip to, tp_plan *leg, tp_error *error) {
  const tp_grip from = at->grip;
  const float turn = hypotf(tp_turn_between(from.yaw, to.yaw), to.pitch - from.pitch);
  const int count =
      (int)tp_clamp(2 + tp_max(tp_distance(from.at, to.at) / kStationStep, turn / kStationTurn),
                    MIN_STATIONS, MAX_STATIONS);
  float stations[MAX_STATIONS][TP_G1_JOINTS];
  for (int i = 0; i < count; i++) {
    if (i > 0) TP_TRY(solve(at, tp_grip_between(from, to, (float)i / (float)(count - 1)), error));
    memcpy(stations[i], at->config, sizeof stations[i]);
  }
  tp_plan part = {0};
  tp_status status =
      tp_time_path(&at->planner->checker.slowed.arm, stations[0], count, NULL, &part, error);
  if (status == TP_OK) status = tp_plan_append(leg, &part, TP_G1_JOINTS, error);
  tp_plan_free(&part);
  return status;
}

static tp_grip above(tp_grip grip) {
  return (tp_grip){{grip.at.x, grip.at.y, tp_max(grip.at.z, TP_TRAVEL_HEIGHT)}, grip.yaw, 0};
}

static tp_status follow_pinch(cursor *at, const tp_pinch *pinch, tp_error *error) {
  tp_plan *legs = at->planner->legs;
  const tp_grip *last = &pinch->waypoints[pinch->count - 1];
  for (int leg = 0; leg < TP_LEGS; leg++) tp_plan_free(&legs[leg]);
  TP_TRY(solve(at, above(pinch->waypoints[0]), error));
  TP_TRY(extend(at, pinch->waypoints[0], &legs[TP_LEG_DESCENT], error));
  for (const tp_grip *to = pinch->waypoints + (pinch->count > 1); to <= last; to++) {
    tp_grip carried = *to;
    carried.at.z = tp_max(carried.at.z, kLowestCarry);
    TP_TRY(extend(at, carried, &legs[TP_LEG_CARRY], error));
  }
  return extend(at, above(*last), &legs[TP_LEG_ASCENT], error);
}

tp_status tp_plan_return(tp_pinch_planner *planner, const float *start, tp_error *error) {
  return tp_g1_plan_move(planner->travel, start, planner->robot->arm.home,
                         &planner->legs[TP_LEG_RETURN], error);
}

static tp_status check_and_join(tp_pinch_planner *planner, const float *start, tp_error *error) {
  tp_plan *legs = planner->legs;
  for (int leg = TP_LEG_DESCENT; leg <= TP_LEG_ASCENT; leg++) {
    TP_TRY(tp_check_motion(&planner->body, legs[leg].configs, legs[leg].frame_count, error));
    TP_TRY(tp_check_plan(&planner->checker, &legs[leg], error));
  }
  TP_TRY(tp_plan_return(planner, tp_plan_end(&legs[TP_LEG_ASCENT], TP_G1_JOINTS), error));
  return tp_g1_plan_move(planner->travel, start, legs[TP_LEG_DESCENT].configs,
                         &legs[TP_LEG_APPROACH], error);
}

static cursor start_cursor(tp_pinch_planner *planner) {
  cursor at = {planner, .narrowed = planner->robot->arm};
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    at.narrowed.lower[j] += kJointRoom;
    at.narrowed.upper[j] -= kJointRoom;
  }
  return at;
}

static void draw_config(cursor *at, const float *near, float spread, tp_random *random) {
  for (int j = 0; j < TP_G1_JOINTS; j++)
    at->config[j] = near[j] + tp_random_uniform(random, -spread, spread);
  tp_clamp_config(&at->narrowed, at->config);
}

// Keeps in `error` what stood in the way, since that says more than another draw's falling short.
static tp_status try_elbows(cursor *at, const float *start, const tp_pinch *pinch,
                            tp_error *error) {
  tp_random random = tp_random_stream(0, ELBOW_STREAM);
  bool was_reached = false;
  for (int draw = 0; draw < ELBOW_DRAWS; draw++) {
    draw_config(at, at->planner->working, draw ? kElbowSpread : 0, &random);
    tp_error refusal;
    tp_status status = follow_pinch(at, pinch, &refusal);
    const bool is_reached = status == TP_OK;
    if (is_reached) status = check_and_join(at->planner, start, &refusal);
    if (status != TP_OK && (is_reached || !was_reached || status != TP_UNSAFE)) *error = refusal;
    if (status != TP_UNSAFE) return status;
    was_reached |= is_reached;
  }
  return TP_UNSAFE;
}

// Takes up to `cut` off the turns that are farthest to one `side`, without passing straight ahead.
// False if that changes nothing.
static bool turn_less(tp_pinch *pinch, float side, float cut) {
  float farthest = 0;
  for (int i = 0; i < pinch->count; i++)
    farthest = tp_max(farthest, side * pinch->waypoints[i].yaw);
  for (int i = 0; i < pinch->count; i++)
    pinch->waypoints[i].yaw =
        side * tp_min(side * pinch->waypoints[i].yaw, tp_max(farthest - cut, 0));
  return farthest > 0;
}

tp_status tp_plan_pinch(tp_pinch_planner *planner, const float *start, const tp_pinch *pinch,
                        tp_error *error) {
  cursor at = start_cursor(planner);
  TP_TRY(see_board(planner, start, pinch->clips, error));
  tp_status status = try_elbows(&at, start, pinch, error);
  planner->is_turned = status == TP_UNSAFE;
  for (int cuts = 1; cuts <= TURN_CUTS; cuts++) {
    for (int side = -1; side <= 1 && status == TP_UNSAFE; side += 2) {
      tp_pinch lesser = *pinch;
      tp_error refusal;
      if (!turn_less(&lesser, (float)side, (float)cuts * kTurnCut)) continue;
      status = try_elbows(&at, start, &lesser, &refusal);
      if (status != TP_OK && status != TP_UNSAFE) *error = refusal;
    }
  }
  return status;
}

// How many of the board's corners and turns the arm comes to, clear, from where it is.
static int count_reached(cursor *at) {
  float middle[TP_MAX_DOF];
  int count = 0;
  memcpy(middle, at->config, sizeof middle);
  for (int i = 0; i < 8; i++) {
    const tp_vec3 corner = tp_vec(i & 1 ? 0.14F : -0.14F, i & 2 ? 0.04F : -0.04F, 0);
    const tp_grip grip = {tp_add(kMiddle, corner), (i & 4 ? 0.7F : -0.7F) * TP_WRIST_RANGE, 0};
    memcpy(at->config, middle, sizeof middle);
    count +=
        solve(at, grip, &(tp_error){0}) == TP_OK &&
        tp_check_pose(tp_planner_checker(at->planner->travel), at->config, &(tp_error){0}) == TP_OK;
  }
  memcpy(at->config, middle, sizeof middle);
  return count;
}

static tp_status find_working_pose(tp_pinch_planner *planner, tp_error *error) {
  cursor at = start_cursor(planner);
  tp_random random = tp_random_stream(1, ELBOW_STREAM);
  int most = 0;
  for (int draw = 0; draw < WORKING_DRAWS; draw++) {
    draw_config(&at, at.narrowed.home, 2 * kElbowSpread, &random);
    if (solve(&at, (tp_grip){.at = kMiddle}, error) != TP_OK) continue;
    const int count = count_reached(&at);
    if (count > most) memcpy(planner->working, at.config, sizeof at.config);
    most = count > most ? count : most;
  }
  if (most > 0) return TP_OK;
  return TP_REJECT(error, "the hand cannot work on the board, whose middle is at %.2f, %.2f, %.2f",
                   tp_transform(&planner->rig->board, kMiddle).x,
                   tp_transform(&planner->rig->board, kMiddle).y, planner->rig->board.origin.z);
}

tp_status tp_pinch_planner_open(tp_pinch_planner *planner, tp_error *error) {
  const tp_g1_rig *rig = planner->rig;
  tp_safety safety = {kTravelMargin, .floor = TP_G1_FLOOR, .keep_out = rig->keep_out,
                      .slowing = 1 - rig->speed};
  tp_box raised = rig->table;
  raised.high.z += kTallest;
  const tp_solid solid = solid_of(raised);
  TP_TRY(add_box(&solid, &planner->raised_table.mesh, error));
  TP_TRY(tp_g1_planner_open(planner->robot, safety, &planner->backend, &planner->travel, error));
  TP_TRY(tp_planner_see(planner->travel, &planner->raised_table, NULL, planner->robot->arm.home,
                        NULL, error));
  safety.margin = rig->margin;
  TP_TRY(tp_checker_open(planner->backend, planner->robot, &safety, &planner->checker, error));
  static const tp_evidence nothing = {0};
  safety.margin = kBodyMargin;
  safety.empty_world = true;
  TP_TRY(tp_checker_open(planner->backend, planner->robot, &safety, &planner->body, error));
  TP_TRY(tp_checker_see(&planner->body, &nothing,
                        (tp_motion_context){.start = planner->robot->arm.home}, error));
  return find_working_pose(planner, error);
}
