#include "cable/sim/cable.h"

#include "core/math/rotation.h"

enum { TICK_STEPS = 16, FRAME_TICKS = 5, STILL_TICKS = 3, MATERIAL_STREAM = 0x3A7E };
static const float kTick = TICK_STEPS * TP_ROD_STEP;
static const float kStill = 0.01F, kAbsurd = 30;  // m/s, of tp_rod_speed
static const float kPadSpring = 700, kPadDamping = 0.08F, kPadTwist = 0.01F;  // N/m, N s/m, N m
static const float kSlipForce = 1.5F;                                         // N
static const float kPadReach = 0.007F, kSeating = 0.0004F;  // m; the second in a tick
static const float kGive = 0.001F;                          // m, of a fingertip

// Soft rope, or sheathed wire with the curl of its spool.
static void draw_material(tp_cable *cable, uint64_t seed) {
  tp_random random = tp_random_stream(seed, MATERIAL_STREAM);
  const bool stiff = cable->board.stiff;
  const float bending = (stiff ? 3e-4F : 4e-6F) * expf(tp_random_uniform(&random, -0.3F, 0.3F));
  const float friction = tp_random_uniform(&random, 0.4F, 0.8F);
  const float curl = stiff ? tp_random_uniform(&random, -2, 2) : 0;
  tp_rod_lay(&cable->rod, &cable->board,
             (tp_material){bending, 0.7F * bending, stiff ? 15 : INFINITY, friction}, curl);
}

static void store(tp_cable *cable) {
  for (int i = 0, node = 0; i < TP_PARTICLES; node += i++ < TP_SHORT_LINKS ? 1 : 3)
    cable->board.particles[i] =
        tp_lane(&cable->rod.at, node < cable->rod.links ? node : cable->rod.links);
}

static void take_hold(tp_cable *cable) {
  const tp_rod *rod = &cable->rod;
  float least = kPadReach;
  for (int link = 0; link < rod->links; link++) {
    const tp_vec3 ends[2] = {tp_untransform(&cable->hand, tp_lane(&rod->at, link)),
                             tp_untransform(&cable->hand, tp_lane(&rod->at, link + 1))};
    const float distance = tp_norm(tp_nearest_between(ends[0], ends[1], tp_vec(0, 0, 0)));
    if (distance >= least || fabsf(ends[0].x - ends[1].x) < TP_SHORT_LINK / 2) continue;
    least = distance;
    cable->held = link;
    cable->seats[0] = ends[0], cable->seats[1] = ends[1];
    cable->mark = tp_unrotate(&cable->hand, tp_lane(&rod->normal, link));
  }
}

// The pads bring the link into line with the hand, and keep its height.
static void seat(tp_cable *cable) {
  const tp_vec3 middle = tp_lerp(cable->seats[0], cable->seats[1], 0.5F);
  for (tp_vec3 *at = cable->seats; at < cable->seats + 2; at++) {
    const tp_vec3 aligned =
        tp_vec(middle.x + copysignf(TP_SHORT_LINK / 2, at->x - middle.x), 0, middle.z);
    *at = tp_lerp(*at, aligned, tp_min(1, kSeating / (tp_distance(*at, aligned) + 1e-9F)));
  }
}

// One tick of the rod, in which the hand goes on from `from`. The pinch slips if it is pulled too
// hard on average.
static void step_rod(tp_cable *cable, const tp_frame *from, float from_closure) {
  tp_rod *rod = &cable->rod;
  tp_contacts *contacts = &cable->contacts;
  tp_round_part parts[TP_HAND_PARTS];
  tp_hand_parts(from, from_closure, parts);
  for (int i = 0; i < TP_HAND_PARTS; i++) {
    contacts->hand_velocity[i] =
        tp_scale(tp_sub(contacts->hand[i].ends[0], parts[i].ends[0]), 1 / kTick);
    contacts->hand[i] = parts[i];
  }
  tp_vec3 seats[2], velocities[2], load = {0};
  for (int i = 0; i < 2; i++) seats[i] = tp_transform(from, cable->seats[i]);
  seat(cable);
  for (int i = 0; i < 2; i++)
    velocities[i] =
        tp_scale(tp_sub(tp_transform(&cable->hand, cable->seats[i]), seats[i]), 1 / kTick);
  const tp_vec3 mark = tp_rotate(&cable->hand, cable->mark);
  const int held = cable->held;
  for (int step = 0; step < TICK_STEPS; step++) {
    for (int i = 0; i < 2 * TP_HAND_PARTS; i++) {
      tp_vec3 *end = &contacts->hand[i / 2].ends[i % 2];
      *end = tp_along(*end, contacts->hand_velocity[i / 2], TP_ROD_STEP);
    }
    for (int i = 0; held >= 0 && i < 2; i++) {
      const tp_vec3 force =
          tp_along(tp_scale(tp_sub(seats[i], tp_lane(&rod->at, held + i)), kPadSpring),
                   tp_sub(velocities[i], tp_lane(&rod->velocity, held + i)), kPadDamping);
      tp_rod_push(rod, held + i, force);
      load = tp_along(load, force, 1.0F / TICK_STEPS);
      seats[i] = tp_along(seats[i], velocities[i], TP_ROD_STEP);
    }
    if (held >= 0)
      rod->torque[held] =
          kPadTwist * tp_dot(tp_cross(tp_lane(&rod->normal, held), mark), tp_lane(&rod->way, held));
    tp_contacts_push(contacts, rod);
    tp_rod_step(rod);
  }
  cable->load = load;
  if (hypotf(load.x, load.y) > kSlipForce) cable->held = -1;
}

// A cable that lies still, with no hand near it, is not stepped.
static tp_status tick(tp_cable *cable, const tp_frame *hand, float closure, tp_error *error) {
  const tp_frame from = cable->hand;
  const float from_closure = cable->closure;
  tp_round_part *parts = cable->contacts.hand;
  cable->hand = *hand, cable->closure = closure;
  tp_hand_parts(hand, closure, parts);
  float lowest = INFINITY;
  for (int i = 0; i < TP_HAND_PARTS; i++)
    lowest = tp_min(lowest, tp_min(parts[i].ends[0].z, parts[i].ends[1].z) - parts[i].radius);
  if (lowest < -kGive || tp_hand_clearance(hand, closure, cable->board.clips) < -kGive)
    return TP_FAIL(error, TP_UNSAFE, "collision", "the hand struck %s",
                   lowest < -kGive ? "the board" : "a clip");
  if (closure < 1) cable->held = -1;
  cable->load = tp_vec(0, 0, 0);
  const bool still = cable->still_ticks >= STILL_TICKS && cable->held < 0;
  float top = 0;
  for (int i = 0; i <= cable->rod.links; i++) top = tp_max(top, cable->rod.at.z[i]);
  const bool far = still && lowest > top + 2 * TP_CABLE_RADIUS;
  if (!far && (tp_contacts_find(&cable->contacts, &cable->rod, cable->held) || !still)) {
    step_rod(cable, &from, from_closure);
    const float speed = tp_rod_speed(&cable->rod);
    if (!(speed < kAbsurd))
      return TP_FAIL(error, TP_UNSAFE, "diverged", "the cable's simulation diverged");
    cable->still_ticks = speed < kStill && cable->held < 0 ? cable->still_ticks + 1 : 0;
    store(cable);
  }
  if (closure >= 1 && from_closure < 1) take_hold(cable);
  if (++cable->ticks % FRAME_TICKS == 0 && cable->watch) cable->watch(cable->self, cable);
  return TP_OK;
}

tp_status tp_cable_advance(tp_cable *cable, const tp_frame *hand, float closure, float seconds,
                           tp_error *error) {
  if (!(seconds > 0)) {
    cable->hand = *hand, cable->closure = closure, cable->held = -1;
    return TP_OK;
  }
  const int ticks = (int)((cable->spare_seconds + seconds) / kTick + 0.01F);
  const tp_frame from = cable->hand;
  const tp_vec3 turn = tp_frame_turn(&from, hand);
  const float from_closure = cable->closure;
  cable->spare_seconds += seconds - (float)ticks * kTick;
  for (int i = 1; i < ticks; i++) {
    const float share = (float)i / (float)ticks;
    const tp_frame turned = tp_frame_turned(tp_vec(0, 0, 0), tp_scale(turn, share));
    tp_frame now = tp_compose(&from, &turned);
    now.origin = tp_lerp(from.origin, hand->origin, share);
    TP_TRY(tick(cable, &now, from_closure + share * (closure - from_closure), error));
  }
  return ticks > 0 ? tick(cable, hand, closure, error) : TP_OK;
}

tp_status tp_cable_settle(tp_cable *cable, tp_error *error) {
  const tp_frame hand = cable->hand;
  for (int i = 0; (float)i * kTick < 1 && cable->still_ticks < STILL_TICKS; i++)
    TP_TRY(tick(cable, &hand, cable->closure, error));
  return TP_OK;
}

tp_status tp_cable_start(tp_cable *cable, const tp_board *board, uint64_t seed, tp_error *error) {
  *cable = (tp_cable){*board, tp_grip_frame((tp_grip){.at = {-0.18F, 0, 0.15F}}),
                      .watch = cable->watch, .self = cable->self, .held = -1};
  for (int i = 0; i < TP_CLIP_BOXES; i++)
    cable->contacts.boxes[i] = tp_clip_part(&board->clips[i / TP_CLIP_PARTS], i % TP_CLIP_PARTS);
  draw_material(cable, seed);
  return tp_cable_settle(cable, error);
}
