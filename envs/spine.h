// The arm's centre line at one instant, ideal or simulated, as a chain of straight spans.
#ifndef ENVS_SPINE_H_
#define ENVS_SPINE_H_

#include "core/kinematics.h"

enum {
  TP_SEGMENT_SPANS = 24,
  TP_MAX_PIECES = TP_MAX_NODES - 1 + TP_MAX_SEGMENTS,
  TP_MAX_VERTICES = TP_MAX_NODES + TP_MAX_SEGMENTS * TP_SEGMENT_SPANS,
};

// The nodes, then the end of each soft span. A segment's spans are of equal rest length.
typedef struct {
  tp_vec3 vertices[TP_MAX_VERTICES];
} tp_spine;

// A piece ends at the next one's first vertex.
static inline int tp_first_vertex(const tp_arm *arm, int piece) {
  const int rigid = tp_rigid_pieces(arm);
  return piece <= rigid ? piece : rigid + (piece - rigid) * TP_SEGMENT_SPANS;
}

static inline tp_vec3 tp_spine_point(const tp_arm *arm, const tp_spine *body, tp_place place) {
  const int first = tp_first_vertex(arm, place.piece);
  const float spans = (float)(tp_first_vertex(arm, place.piece + 1) - first);
  const float at = place.fraction * spans;
  const int span = (int)tp_min(at, spans - 1);
  return tp_lerp(body->vertices[first + span], body->vertices[first + span + 1], at - (float)span);
}

static inline tp_vec3 tp_spine_tip(const tp_arm *arm, const tp_spine *body) {
  return body->vertices[tp_first_vertex(arm, tp_piece_count(arm))];
}

// The ideal arm at a configuration.
void tp_spine_pose(const tp_arm *arm, const float *config, tp_spine *body);
void tp_spine_backbone(const tp_arm *arm, const tp_spine *body, tp_vec3 *backbone);
// The farthest that any point of a piece lies from its place in another body.
float tp_spine_travel(const tp_arm *arm, const tp_spine *from, const tp_spine *to, int piece);

#endif
