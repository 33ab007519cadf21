// The body as a row of capsules, and its clearance from itself, its furniture and the floor.
#ifndef KERNELS_COLLISION_CAPSULES_H_
#define KERNELS_COLLISION_CAPSULES_H_

#include "core/robot/furniture.h"
#include "core/robot/kinematics.h"
#include "kernels/team.h"

enum {
  TP_SEGMENT_CHORDS = TP_PIECE_PARTS,
  TP_MAX_CAPSULES = TP_MAX_NODES + TP_SEGMENT_CHORDS * TP_MAX_SEGMENTS + TP_MAX_ATTACHMENTS,
};

typedef struct {
  tp_vec3 from, to;
  float radius;       // a chord's is grown to cover its arc
  float arc, length;  // along the centre line at rest: where it starts, and for how long
  int piece;
} tp_capsule;

typedef struct {
  int count;
  int chained;  // the first ones, which each start where the one before ends
  int first_chord;
  float longest_chord, widest_chord;  // a length and a radius
  tp_capsule capsules[TP_MAX_CAPSULES];
  tp_vec3 middles[TP_MAX_CAPSULES];  // of the ball round each capsule, which rules out most pairs
  float extents[TP_MAX_CAPSULES];
} tp_body;

#define TP_FURNITURE_ARC (-1.0F)  // an `other_arc` that is not on the body

// The narrowest gap between two things. The places are lengths along the centre line.
typedef struct {
  float clearance;
  float arc, other_arc;
  tp_vec3 away;  // the unit direction in which moving `arc` widens the gap
} tp_separation;

// Whether it is one of the last so many segments, or rides on them.
TP_INLINE bool tp_piece_leads(const tp_arm *arm, int piece, int segments) {
  const tp_attachment *attachment = tp_attachment_of(arm, piece);
  return attachment ? segments > 0 && attachment->link == TP_ON_TIP
                    : piece >= tp_piece_count(arm) - segments;
}

// The length of one of a segment's chords, at most.
TP_INLINE float tp_chord_length(const tp_arm *arm, const tp_pose *pose, int s) {
  return tp_piece_length(arm, tp_rigid_pieces(arm) + s) / TP_SEGMENT_CHORDS * (1 + pose->soft[s].z);
}

TP_INLINE float tp_chord_radius(const tp_arm *arm, const tp_pose *pose, int s) {
  const tp_vec3 soft = pose->soft[s];
  const float length = tp_chord_length(arm, pose, s);
  return arm->segments[s].radius + sqrtf(soft.x * soft.x + soft.y * soft.y) * length * length / 8;
}

// A straight piece is one capsule, and a segment is its chords.
TP_INLINE void tp_set_piece_capsules(const tp_arm *arm, const tp_pose *pose, int piece,
                                     tp_body *body) {
  const int s = piece - tp_rigid_pieces(arm);
  const bool soft = s >= 0 && s < arm->segment_count;
  const int segments_before = s < 0 ? 0 : soft ? s : arm->segment_count;
  const int first = piece + segments_before * (TP_SEGMENT_CHORDS - 1);
  const int chords = soft ? TP_SEGMENT_CHORDS : 1;
  const float length = tp_piece_length(arm, piece) / (float)chords;
  const float radius = soft ? tp_chord_radius(arm, pose, s) : tp_piece_radius(arm, piece);
  tp_vec3 from = soft ? pose->bases[s].origin : tp_pose_point(arm, pose, tp_place_on(piece, 0));
  for (int k = 0; k < chords; k++) {
    const tp_vec3 to = tp_pose_point(arm, pose, tp_place_on(piece, (float)(k + 1) / (float)chords));
    const tp_capsule capsule = {from,   to,   radius, tp_piece_arc(arm, piece) + (float)k * length,
                                length, piece};
    const tp_vec3 middle = tp_lerp(from, to, 0.5F);
    body->capsules[first + k] = capsule;
    body->middles[first + k] = middle;
    body->extents[first + k] = tp_distance(from, middle) + radius;
    from = to;
  }
}

TP_INLINE void tp_body_as_team(const tp_arm *arm, const tp_pose *pose, tp_team team,
                               tp_body *body) {
  TP_EACH(piece, tp_body_pieces(arm), team) tp_set_piece_capsules(arm, pose, piece, body);
  if (tp_team_leads(team)) {
    body->first_chord = tp_rigid_pieces(arm);
    body->chained = body->first_chord + arm->segment_count * TP_SEGMENT_CHORDS;
    body->count = body->chained + arm->attachment_count;
    body->longest_chord = body->widest_chord = 0;
    for (int s = 0; s < arm->segment_count; s++) {
      body->longest_chord = tp_max(body->longest_chord, tp_chord_length(arm, pose, s));
      body->widest_chord = tp_max(body->widest_chord, tp_chord_radius(arm, pose, s));
    }
  }
  tp_team_sync(team);
}

TP_INLINE void tp_body_of(const tp_arm *arm, const tp_pose *pose, tp_body *body) {
  tp_body_as_team(arm, pose, tp_alone(), body);
}

// Of this lane's capsules.
TP_INLINE tp_separation tp_lane_floor_gap(const tp_arm *arm, const tp_body *body,
                                          float floor_height, tp_team team) {
  tp_separation gap = {INFINITY, 0, 0, {0, 0, 1}};
  TP_EACH(i, body->count, team) {
    const tp_capsule *capsule = &body->capsules[i];
    const float clearance = tp_min(capsule->from.z, capsule->to.z) - capsule->radius - floor_height;
    if (clearance >= gap.clearance || tp_piece_stands(arm, capsule->piece)) continue;
    gap.clearance = clearance;
    gap.arc = capsule->arc + (capsule->from.z < capsule->to.z ? 0 : capsule->length);
  }
  return gap;
}

TP_INLINE tp_separation tp_floor_gap(const tp_arm *arm, const tp_body *body, float floor_height) {
  return tp_lane_floor_gap(arm, body, floor_height, tp_alone());
}

// Between the points of `far` and of the earlier `near` that lie `self_gap` apart along the line.
TP_INLINE tp_separation tp_capsule_separation(const tp_capsule *near, const tp_capsule *far,
                                              float self_gap) {
  const tp_vec3 u = tp_sub(near->to, near->from);
  const tp_vec3 v = tp_sub(far->to, far->from);
  const tp_vec3 w = tp_sub(far->from, near->from);
  const float uu = tp_max(tp_dot(u, u), 1e-12F);
  const float vv = tp_max(tp_dot(v, v), 1e-12F);
  const float uv = tp_dot(u, v);
  const float skew = tp_max(uu * vv - uv * uv, 1e-6F * uu * vv);
  float s = tp_clamp((vv * tp_dot(u, w) - uv * tp_dot(v, w)) / skew, 0, 1);
  float t = tp_clamp((s * uv - tp_dot(v, w)) / vv, 0, 1);
  s = tp_clamp((t * uv + tp_dot(u, w)) / uu, 0, 1);

  // The distance is convex, so if its minimum is ruled out, the least that counts lies on the line
  // t = first + ratio s, where the points are exactly the gap apart.
  const float first = (near->arc + self_gap - far->arc) / far->length;
  const float ratio = near->length / far->length;
  if (t < first + ratio * s) {
    const tp_vec3 offset = tp_along(w, v, first);
    const tp_vec3 slope = tp_sub(tp_scale(v, ratio), u);
    s = tp_clamp(-tp_dot(offset, slope) / tp_max(tp_dot(slope, slope), 1e-12F),
                 tp_max(-first / ratio, 0), tp_min((1 - first) / ratio, 1));
    t = first + ratio * s;
  }
  const tp_vec3 between = tp_along(tp_along(w, v, t), u, -s);
  const tp_separation gap = {tp_norm(between) - near->radius - far->radius,
                             far->arc + t * far->length, near->arc + s * near->length,
                             tp_unit(between)};
  return gap;
}

// Between two fractions of a straight capsule.
TP_INLINE tp_capsule tp_capsule_stretch(const tp_capsule *whole, float from, float to) {
  const tp_capsule stretch = {
      tp_lerp(whole->from, whole->to, from), tp_lerp(whole->from, whole->to, to), whole->radius,
      whole->arc + from * whole->length,     (to - from) * whole->length,         whole->piece};
  return stretch;
}

// Finds the next run of set bits from `part` on, as fractions of a piece. False if there is none.
TP_INLINE bool tp_next_run(unsigned parts, unsigned *part, float *from, float *to) {
  if (parts >> *part == 0) return false;
  while (!(parts >> *part & 1U)) ++*part;
  *from = (float)*part / TP_PIECE_PARTS;
  while (parts >> *part & 1U) ++*part;
  *to = (float)*part / TP_PIECE_PARTS;
  return true;
}

// tp_capsule_separation for those parts of a straight `near` that have their bit set.
TP_INLINE tp_separation tp_parts_separation(const tp_capsule *near, unsigned parts,
                                            const tp_capsule *far, float self_gap) {
  tp_separation least = {INFINITY, 0, 0, {0, 0, 0}};
  float from = 0, to = 0;
  for (unsigned part = 0; tp_next_run(parts, &part, &from, &to);) {
    const tp_capsule run = tp_capsule_stretch(near, from, to);
    const tp_separation gap = tp_capsule_separation(&run, far, self_gap);
    if (gap.clearance < least.clearance) least = gap;
  }
  return least;
}

// Whether some of their points lie far enough apart along the centre line to count as touching.
TP_INLINE bool tp_are_far_along(const tp_arm *arm, const tp_capsule *near, const tp_capsule *far) {
  return near->arc + arm->self_gap < far->arc + far->length;
}

// Which parts of the body's capsule `near` an attachment must not touch. A chord is one part.
TP_INLINE unsigned tp_parts_to_clear(const tp_arm *arm, const tp_body *body, int near,
                                     const tp_attachment *attachment) {
  const unsigned parts = attachment->meets[body->capsules[near].piece];
  const int chord = near - tp_rigid_pieces(arm);
  if (chord < 0 || near >= body->chained) return parts;
  return (parts >> (unsigned)(chord % TP_SEGMENT_CHORDS) & 1U) * TP_ALL_PARTS;
}

// Narrows `least` to a capsule's gap from the furniture. The ball at `middle` holds the capsule.
TP_INLINE void tp_note_furniture(const tp_arm *arm, const tp_capsule *capsule, tp_vec3 middle,
                                 float extent, tp_separation *least) {
  for (int i = 0; i < arm->furniture_count; i++) {
    const tp_furniture *solid = &arm->furniture[i];
    if (tp_furniture_carries(solid, capsule->piece) ||
        tp_furniture_distance(solid, middle) - extent >= least->clearance)
      continue;
    const tp_furniture_gap nearest = tp_furniture_nearest(solid, capsule->from, capsule->to);
    const tp_separation gap = {nearest.distance - capsule->radius,
                               capsule->arc + nearest.fraction * capsule->length, TP_FURNITURE_ARC,
                               nearest.away};
    if (gap.clearance < least->clearance) *least = gap;
  }
}

// How many of the chords that follow capsule `at` lie within `room` of its middle, with their
// radii. They are chained, so that takes no look at each.
TP_INLINE int tp_chords_beyond(const tp_body *body, int at, float room) {
  if (at < body->first_chord || at >= body->chained) return 0;
  const int count = (int)((room - body->widest_chord) / body->longest_chord - 0.5F);
  const int left = body->chained - 1 - at;
  return count < 0 ? 0 : count < left ? count : left;
}

// Between this lane's capsules and those before them, or the furniture.
TP_INLINE tp_separation tp_lane_self_gap(const tp_arm *arm, const tp_body *body, float limit,
                                         tp_team team) {
  tp_separation least = {limit, 0, 0, {0, 0, 0}};
  const tp_vec3 *middles = body->middles;
  const float *extents = body->extents;
  TP_EACH(j, body->count, team) {
    const tp_capsule *far = &body->capsules[j];
    const tp_vec3 middle = middles[j];
    const float extent = extents[j];
    const tp_attachment *attachment = tp_attachment_of(arm, far->piece);
    for (int i = 0; i < j && tp_are_far_along(arm, &body->capsules[i], far); i++) {
      const tp_vec3 between = tp_sub(middles[i], middle);
      const float reach = extents[i] + extent + least.clearance;
      if (tp_dot(between, between) >= reach * reach) {
        i += tp_chords_beyond(body, i, tp_norm(between) - extent - least.clearance);
        continue;
      }
      const unsigned parts =
          attachment ? tp_parts_to_clear(arm, body, i, attachment) : (unsigned)TP_ALL_PARTS;
      if (parts == 0) continue;
      const tp_capsule *near = &body->capsules[i];
      const tp_separation gap = parts == TP_ALL_PARTS
                                    ? tp_capsule_separation(near, far, arm->self_gap)
                                    : tp_parts_separation(near, parts, far, arm->self_gap);
      if (gap.clearance < least.clearance) least = gap;
    }
    tp_note_furniture(arm, far, middle, extent, &least);
  }
  return least;
}

// From itself and its furniture. The clearance is `limit` where no gap is narrower.
TP_INLINE tp_separation tp_self_gap(const tp_arm *arm, const tp_body *body, float limit) {
  return tp_lane_self_gap(arm, body, limit, tp_alone());
}

#endif
