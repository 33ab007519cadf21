// Where a sheet really ends, and is not just cut off by the edge of the scan.
#ifndef INFER_SHEET_ENDS_H_
#define INFER_SHEET_ENDS_H_

#include <stdint.h>

#include "core/box.h"

enum { TP_SIDES = 4, TP_SIDE_STRETCHES = 16 };

typedef struct {
  float nearest, farthest;        // past the side, of what was seen behind the plane
  float first_clear, last_clear;  // the same, however far past it
  uint32_t looked;          // a bit for each centimetre past the side at which a ray met anything
  unsigned behind, before;  // a bit for each band of depth in which another surface meets the side
} tp_stretch;

// Evidence along the sides of the rectangle round a sheet's points: low x, low y, high x, high y.
// All points here are flattened onto the sheet's face.
typedef struct {
  tp_box bounds;
  float spacing;  // see tp_flat_patch
  tp_stretch stretches[TP_SIDES][TP_SIDE_STRETCHES];
  float to_body[TP_SIDES];  // how far each side could go on before it met the robot
} tp_ends;

void tp_ends_start(tp_box bounds, float spacing, tp_ends *ends);
// A sensor saw through the plane here. Its shadow may lie `parallax` beyond the sheet.
void tp_ends_see_past(tp_ends *ends, tp_vec3 place, float parallax);
// The line from a sensor through any point meets the plane here.
void tp_ends_see_ray(tp_ends *ends, tp_vec3 place);
// A point of some other surface, which may turn a corner with this one.
void tp_ends_see_point(tp_ends *ends, tp_vec3 point);
// The robot itself stands between these points.
void tp_ends_see_body(tp_ends *ends, tp_vec3 from, tp_vec3 to);

// A ball of the robot lies in the sheet's plane.
void tp_ends_see_ball(tp_ends *ends, tp_vec3 centre, float radius);

// Whether a sensor saw past two opposite sides, or one of a narrow sheet, if only along a part.
bool tp_ends_show_an_object(const tp_ends *ends);
// How far past a side the sheet may go on: not at all at a silhouette, an outer corner or a slit,
// else up to where a sensor saw through its plane, else for ever. Where front and back are a guess
// (`either_way`), a short side ends at any corner.
float tp_ends_overhang(const tp_ends *ends, int side, bool either_way);

#endif
