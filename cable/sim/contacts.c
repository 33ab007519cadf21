#include "cable/sim/contacts.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_LINK = TP_CLIP_BOXES + TP_HAND_PARTS, PROJECTIONS = 3 };
static const float kSpring = 700, kShearSpring = 300, kDamping = 0.08F;  // N/m, N/m and N s/m
static const float kFriction = 0.3F, kMargin = 0.002F;
static const float kClipReach = 0.04F;  // m, from the middle of a clip's roof to a link's

static tp_vec3 along_link(const tp_lanes *lanes, int link, float share) {
  return tp_lerp(tp_lane(lanes, link), tp_lane(lanes, link + 1), share);
}

static float share_nearest(const tp_rod *rod, int link, tp_vec3 point) {
  const float along = tp_dot(tp_sub(point, tp_lane(&rod->at, link)), tp_lane(&rod->way, link));
  return tp_clamp(along * (1 / TP_SHORT_LINK), 0, 1);
}

// Returns the gap between the two surfaces, and the way from the other to the link. Each call
// projects once from one onto the other, so the nearest points are followed from step to step.
static inline float measure(const tp_contacts *all, const tp_rod *rod, tp_rod_contact *pair,
                            tp_vec3 *apart) {
  const tp_vec3 own = along_link(&rod->at, pair->link, pair->share);
  float radii = TP_CABLE_RADIUS;
  tp_vec3 other;
  if (pair->other < TP_CLIP_BOXES) {
    other = tp_nearest_in_box(&all->boxes[pair->other], own);
  } else if (pair->other < FIRST_LINK) {
    const tp_round_part *part = &all->hand[pair->other - TP_CLIP_BOXES];
    other = tp_nearest_between(part->ends[0], part->ends[1], own);
    radii += part->radius;
  } else {
    const int link = pair->other - FIRST_LINK;
    other = along_link(&rod->at, link, share_nearest(rod, link, own));
    radii += TP_CABLE_RADIUS;
  }
  pair->share = share_nearest(rod, pair->link, other);
  *apart = tp_sub(along_link(&rod->at, pair->link, pair->share), other);
  return tp_norm(*apart) - radii;
}

typedef struct {
  tp_contacts *all;
  const tp_rod *rod;
  const tp_rod_contact *old, *end;  // what is left of the last list
} search;

static bool consider(search *now, int link, int other) {
  while (now->old < now->end &&
         (now->old->link < link || (now->old->link == link && now->old->other < other)))
    now->old++;
  const bool known = now->old < now->end && now->old->link == link && now->old->other == other;
  tp_rod_contact pair = known ? *now->old : (tp_rod_contact){link, other, .share = 0.5F};
  tp_vec3 apart;
  float gap = measure(now->all, now->rod, &pair, &apart);
  for (int i = 0; !known && gap < TP_SHORT_LINK / 2 && i < PROJECTIONS; i++)
    gap = measure(now->all, now->rod, &pair, &apart);
  if (!(gap < kMargin) || now->all->count == TP_MAX_CONTACTS) return false;
  now->all->near[now->all->count++] = pair;
  return true;
}

static bool is_within(tp_vec3 a, tp_vec3 b, float reach) {
  const tp_vec3 apart = tp_sub(a, b);
  return tp_dot(apart, apart) < reach * reach;
}

bool tp_contacts_find(tp_contacts *contacts, const tp_rod *rod, int held) {
  tp_rod_contact old[TP_MAX_CONTACTS];
  memcpy(old, contacts->near, sizeof *old * contacts->count);
  search now = {contacts, rod, old, old + contacts->count};
  tp_vec3 middles[TP_ROD_LINKS];
  for (int link = 0; link < rod->links; link++) middles[link] = along_link(&rod->at, link, 0.5F);
  const float reach = TP_SHORT_LINK / 2 + TP_CABLE_RADIUS + kMargin;
  bool with_hand = false;
  contacts->count = 0;
  for (int link = 0; link < rod->links; link++) {
    for (int first = 0; first < TP_CLIP_BOXES; first += TP_CLIP_PARTS) {
      const tp_solid *base = &contacts->boxes[first];
      if (!is_within(middles[link], base[TP_CLIP_PARTS - 1].frame.origin, kClipReach)) continue;
      for (int part = base->frame.origin.z > 0 ? 0 : 1; part < TP_CLIP_PARTS; part++)
        consider(&now, link, first + part);
    }
    for (int i = held >= 0 && abs(link - held) <= 1 ? TP_FINGERS : 0; i < TP_HAND_PARTS; i++) {
      const tp_round_part *part = &contacts->hand[i];
      if (is_within(middles[link], part->ends[0], 0.08F))
        with_hand |= consider(&now, link, TP_CLIP_BOXES + i);
    }
    // No link can be nearer than the distance to this one, less the cable between them.
    for (int later = link + 2; later < rod->links; later++) {
      const float spare = tp_distance(middles[link], middles[later]) - 2 * reach + kMargin;
      if (spare < 0) consider(&now, link, FIRST_LINK + later);
      if (spare > 0 && spare < 1) later += (int)(spare / (1.2F * TP_SHORT_LINK));
    }
  }
  return with_hand;
}

static void push_link(tp_rod *rod, int link, float share, tp_vec3 force) {
  tp_rod_push(rod, link, tp_scale(force, 1 - share));
  tp_rod_push(rod, link + 1, tp_scale(force, share));
}

void tp_contacts_push(tp_contacts *contacts, tp_rod *rod) {
  for (tp_rod_contact *pair = contacts->near; pair < contacts->near + contacts->count; pair++) {
    tp_vec3 apart;
    const float gap = measure(contacts, rod, pair, &apart);
    if (!(gap < 0)) {
      pair->shear = tp_vec(0, 0, 0);
      continue;
    }
    const int later = pair->other - FIRST_LINK;
    const float share =
        later < 0 ? 0 : share_nearest(rod, later, along_link(&rod->at, pair->link, pair->share));
    tp_vec3 velocity = along_link(&rod->velocity, pair->link, pair->share);
    if (pair->other >= TP_CLIP_BOXES)
      velocity = tp_sub(velocity, later < 0 ? contacts->hand_velocity[pair->other - TP_CLIP_BOXES]
                                            : along_link(&rod->velocity, later, share));
    const tp_vec3 normal = tp_unit(apart);
    const float pressure = tp_max(0, -kSpring * gap - kDamping * tp_dot(velocity, normal));
    tp_vec3 shear = tp_along(pair->shear, velocity, TP_ROD_STEP);
    shear = tp_along(shear, normal, -tp_dot(shear, normal));
    pair->shear =
        tp_scale(shear, tp_min(1, kFriction * pressure / (kShearSpring * tp_norm(shear) + 1e-9F)));
    const tp_vec3 force = tp_along(tp_scale(normal, pressure), pair->shear, -kShearSpring);
    push_link(rod, pair->link, pair->share, force);
    if (later >= 0) push_link(rod, later, share, tp_scale(force, -1));
  }
}
