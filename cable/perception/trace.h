// From points on a cable to its particles. It is followed in space, where the strands of a crossing
// lie apart, and the pieces that something hides from each other are joined by their directions.
#ifndef CABLE_PERCEPTION_TRACE_H_
#define CABLE_PERCEPTION_TRACE_H_

#include "cable/sim/board.h"

// `points` lie round the cable's axis, about 2 mm apart, and are reordered. The head is the end
// with the greater x, and the particles that are left over lie at the other end, so no cable is
// made up. Returns how many are not left over.
int tp_trace_cable(tp_vec3 *points, int count, tp_vec3 particles[TP_PARTICLES]);

#endif
