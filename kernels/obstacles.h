// What the planner keeps clear of, for C and CUDA alike. infer/world.h makes it from a cloud.
#ifndef KERNELS_OBSTACLES_H_
#define KERNELS_OBSTACLES_H_

#include "kernels/index.h"

// A quadratic height above a plane, held level outside the bounds in which it was seen.
typedef struct {
  tp_frame frame;  // x and y lie in the plane; z leaves the front face
  float terms[6];  // of 1, x, y, x x, x y, y y
  float low[2], high[2];
} tp_face;

// A seen surface: a slab behind its face, less its open areas.
typedef struct {
  tp_face face;
  float thickness;
  float flatness;  // at most 1: no true distance is below this share of one taken along the frame
  // `opening` at the points corner + cell (column, row) of the plane. NULL if none is open.
  const float *field;
  int columns, rows;
  float corner[2], cell;
  float ends[4];  // its least x and y and its greatest: infinite unless it was seen to end
} tp_sheet;

typedef struct {
  float height;  // above the face: the slab lies between 0 and -thickness
  tp_vec3 normal;
  float opening;   // within the sheet, to the edge of the open area: positive inside that area
  tp_vec3 toward;  // the unit direction in which `opening` grows; zero if nothing is open
} tp_sheet_place;

// The arm must clear `seen`, `hidden` and every sheet. A sheet's solid stops a few millimetres
// short of a densely sampled rim, which the points mark more exactly.
typedef struct {
  tp_index seen;    // every point within reach and off the floor
  tp_index hidden;  // rims, extruded through their sheets
  tp_index sparse;  // both, thinned to one point in each voxel of TP_SPARSE_VOXEL
  int sheet_count;
  const tp_sheet *sheets;
} tp_obstacles;

#define TP_SPARSE_VOXEL 0.006F
// How far `opening` is below zero on a sheet that has none.
#define TP_SHEET_SEALED 10.0F

// The face's height at (x, y) of its own frame.
TP_INLINE float tp_face_height(const tp_face *face, float x, float y) {
  const float *t = face->terms;
  const float u = tp_clamp(x, face->low[0], face->high[0]);
  const float v = tp_clamp(y, face->low[1], face->high[1]);
  return t[0] + u * (t[1] + u * t[3] + v * t[4]) + v * (t[2] + v * t[5]);
}

// A point's x and y in the face's frame, and its height above the face.
TP_INLINE tp_vec3 tp_face_flatten(const tp_face *face, tp_vec3 point) {
  const tp_vec3 local = tp_untransform(&face->frame, point);
  return tp_vec(local.x, local.y, local.z - tp_face_height(face, local.x, local.y));
}

// The unit normal at (x, y) of the face's frame, in the base's frame.
TP_INLINE tp_vec3 tp_face_normal(const tp_face *face, float x, float y) {
  const float *t = face->terms;
  const float u = tp_clamp(x, face->low[0], face->high[0]);
  const float v = tp_clamp(y, face->low[1], face->high[1]);
  const float rise_x = u == x ? t[1] + 2 * u * t[3] + v * t[4] : 0;
  const float rise_y = v == y ? t[2] + u * t[4] + 2 * v * t[5] : 0;
  return tp_rotate(&face->frame, tp_unit(tp_vec(-rise_x, -rise_y, 1)));
}

// At (x, y) of the face's frame: the way in which the field grows as x and y, and its value as z.
TP_INLINE tp_vec3 tp_sheet_field(const tp_sheet *sheet, float x, float y) {
  if (!sheet->field) return tp_vec(0, 0, -TP_SHEET_SEALED);
  const float per_cell = 1 / sheet->cell;
  const float free_u = (x - sheet->corner[0]) * per_cell;
  const float free_v = (y - sheet->corner[1]) * per_cell;
  const float u = tp_min(tp_max(free_u, 0), (float)(sheet->columns - 1));
  const float v = tp_min(tp_max(free_v, 0), (float)(sheet->rows - 1));
  const int column = (int)tp_min(u, (float)(sheet->columns - 2));
  const int row = (int)tp_min(v, (float)(sheet->rows - 2));
  const float s = u - (float)column;
  const float t = v - (float)row;
  const int at = row * sheet->columns + column;
  const float *below = &sheet->field[at];
  const float *above = below + sheet->columns;
  const float low = below[0] + s * (below[1] - below[0]);
  const float high = above[0] + s * (above[1] - above[0]);
  // The slope is taken over three cells, which smooths the steps of a rim.
  const int left = column > 0 ? -1 : 0;
  const int right = column < sheet->columns - 2 ? 2 : 1;
  const float *under = row > 0 ? below - sheet->columns : below;
  const float *over = row < sheet->rows - 2 ? above + sheet->columns : above;
  const float rise_x = below[right] + above[right] - below[left] - above[left];
  const float rise_y = over[0] + over[1] - under[0] - under[1];
  const tp_vec3 inside =
      tp_vec(rise_x / (float)(right - left),
             rise_y / (float)(1 + (under != below) + (over != above)), low + t * (high - low));
  if (u == free_u && v == free_v) return inside;

  // Beyond the field, head for the place that its edge heads for.
  const tp_vec3 back = tp_vec((u - free_u) * sheet->cell, (v - free_v) * sheet->cell, 0);
  const tp_vec3 way = tp_along(back, tp_unit(tp_vec(inside.x, inside.y, 0)), -inside.z);
  const tp_vec3 toward = tp_unit(way);
  return tp_vec(toward.x, toward.y, tp_min(-tp_norm(way), inside.z));
}

// The same for `opening`, which counts all past the sheet's ends as open.
TP_INLINE tp_vec3 tp_sheet_sample(const tp_sheet *sheet, float x, float y) {
  const tp_vec3 field = tp_sheet_field(sheet, x, y);
  const float past_x = tp_max(sheet->ends[0] - x, x - sheet->ends[2]);
  const float past_y = tp_max(sheet->ends[1] - y, y - sheet->ends[3]);
  if (field.z >= tp_max(past_x, past_y)) return field;
  const float way_x = past_x == sheet->ends[0] - x ? -1.0F : 1.0F;
  const float way_y = past_y == sheet->ends[1] - y ? -1.0F : 1.0F;
  if (past_x > 0 && past_y > 0) {
    return tp_vec(way_x * past_x, way_y * past_y, sqrtf(past_x * past_x + past_y * past_y));
  }
  return past_x > past_y ? tp_vec(way_x, 0, past_x) : tp_vec(0, way_y, past_y);
}

TP_INLINE tp_sheet_place tp_sheet_locate(const tp_sheet *sheet, tp_vec3 point) {
  const tp_vec3 flat = tp_face_flatten(&sheet->face, point);
  const tp_vec3 sample = tp_sheet_sample(sheet, flat.x, flat.y);
  const tp_vec3 normal = tp_face_normal(&sheet->face, flat.x, flat.y);
  const tp_vec3 way = tp_rotate(&sheet->face.frame, tp_vec(sample.x, sample.y, 0));
  const tp_sheet_place place = {flat.z, normal, sample.z,
                                tp_unit(tp_along(way, normal, -tp_dot(way, normal)))};
  return place;
}

// To the solid slab: 0 inside it, and never more than the true distance.
TP_INLINE float tp_sheet_distance(const tp_sheet *sheet, tp_vec3 point) {
  const tp_vec3 flat = tp_face_flatten(&sheet->face, point);
  const float off = tp_max(tp_max(flat.z, -sheet->thickness - flat.z), 0);
  const float aside = tp_max(tp_sheet_sample(sheet, flat.x, flat.y).z, 0);
  return tp_max(aside, sheet->flatness * sqrtf(off * off + aside * aside));
}

// To the nearest obstacle of any kind, or `limit` where none is nearer.
TP_INLINE float tp_obstacles_distance(const tp_obstacles *obstacles, tp_vec3 point, float limit) {
  for (int i = 0; i < obstacles->sheet_count; ++i) {
    limit = tp_min(tp_sheet_distance(&obstacles->sheets[i], point), limit);
  }
  limit = tp_index_nearest(&obstacles->hidden, point, limit).distance;
  return tp_index_nearest(&obstacles->seen, point, limit).distance;
}

#endif
