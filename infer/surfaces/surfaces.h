// The flat and gently curved surfaces of a cloud, and the openings in them. They are never
// obstacles: they guide the network, list the holes, and say where the map's exceptions apply.
#ifndef INFER_SURFACES_SURFACES_H_
#define INFER_SURFACES_SURFACES_H_

#include "core/robot/arm.h"
#include "infer/surfaces/surface_fit.h"
#include "kernels/backend.h"
#include "kernels/map/floor.h"

enum { TP_MAX_OPENINGS = 64, TP_MAX_SURFACES = 256 };

// The least thickness that a surface is given, where its bore shows no more. m
#define TP_MIN_THICKNESS 0.02F
// The sine of 35 degrees. A ray that crosses a gap at less than this to its surface may have been
// reflected by a part that gave no return.
#define TP_GRAZING_SINE 0.5736F

// Labels on a grid in a face's plane, with the first cell's centre at `corner`.
typedef struct {
  const int *labels;  // or NULL
  int columns, rows;
  float corner[2], cell;
} tp_label_grid;

typedef struct {
  tp_height_field face;
  float tolerance;  // see tp_field_fit
  float spacing;    // see tp_planar_patch
  float thickness;  // to the end of its deepest bore
  tp_box bounds;    // of its points, flattened onto the face
  bool in_reach;
  tp_label_grid enclosed;  // 1 wherever it lies on nearly all sides
  tp_label_grid gaps;      // the label of the gap there, or 0
} tp_surface;

typedef struct {
  tp_vec3 centre;  // on the front face
  tp_vec3 normal;  // out of the front face
  float radius;    // of the largest circle that fits
  int surface, label;
  bool proven;  // by a seen bore or by a surface behind it
} tp_opening;

typedef struct {
  int count;
  tp_surface *all;
  int opening_count;
  tp_opening openings[TP_MAX_OPENINGS];  // the widest first
  tp_pool memory, gap_memory;
} tp_surfaces;

typedef struct {
  float reach;  // from the base's origin; surfaces that lie wholly beyond it are left out
  float floor;
  tp_vec3 viewpoint;  // stands in for the sensor where the cloud has no origins
} tp_surface_settings;

// Its viewpoint is the arm's wrist at home.
tp_surface_settings tp_surface_settings_for(const tp_arm *arm, float reach, float floor);

// `surfaces` is zeroed. Free it even if this fails.
tp_status tp_surfaces_find(const tp_cloud *cloud, const tp_surface_settings *settings,
                           tp_surfaces *surfaces, tp_error *error);
// The same in two steps, for a map. The first finds the surfaces alone, from a sample of the
// points.
tp_status tp_surfaces_sketch(const tp_cloud *cloud, const tp_surface_settings *settings,
                             tp_surfaces *surfaces, tp_error *error);
// The second replaces the openings with those that lead towards any of goals [count].
tp_status tp_surfaces_open(const tp_cloud *cloud, const tp_surface_settings *settings,
                           const tp_vec3 *goals, int count, tp_surfaces *surfaces, tp_error *error);
void tp_surfaces_free(tp_surfaces *surfaces);

// The label that a point faces, or 0.
int tp_surface_label_at(const tp_surface *surface, const tp_label_grid *grid, tp_vec3 point);
static inline int tp_surface_gap_at(const tp_surface *surface, tp_vec3 point) {
  return tp_surface_label_at(surface, &surface->gaps, point);
}

#endif
