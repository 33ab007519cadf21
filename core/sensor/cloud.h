// Point clouds in the robot's base frame, in metres.
#ifndef CORE_SENSOR_CLOUD_H_
#define CORE_SENSOR_CLOUD_H_

#include <stddef.h>

#include "core/math/aabb.h"
#include "core/sensor/image.h"
#include "core/sensor/mesh.h"
#include "core/util/status.h"

#define TP_CLOUD_MAX_BYTES ((size_t)2047 << 20U)
enum { TP_COLUMNS_SIZE = 128 };

// What a file held, at its own precision.
typedef struct {
  const char *format;  // such as "PLY binary_little_endian"; static
  int stored_count;    // with the points that are not finite
  double min[3], max[3];
  int width;                      // of a row, if the points are an image's; else 0
  bool has_viewpoint;             // a PCD file's, which is its one view
  int faces;                      // that a PLY file has besides
  char columns[TP_COLUMNS_SIZE];  // of a table, those read as x, y and z; else empty
  double unit;                    // m, as the header or else the request gives it; or 0
  // Of a cloud that tp_cloud_write cropped. The points outside `crop` are there for their rays.
  bool cropped;
  tp_box crop;
  bool has_near_limit;  // see tp_source
} tp_cloud_facts;

// How to read a file. A zeroed one takes points alone, as the file describes them.
typedef struct {
  const char *columns;    // three names, or numbers from 1, with commas between
  double unit;            // m. The points stay in it
  double base[3];         // see tp_origin_shift_to
  tp_depth_image *depth;  // takes a matrix of depths in place of points; the caller frees it
  int depth_width;        // a matrix of this width is one, however narrow
  tp_mesh *wires;         // takes a PLY file's edges
} tp_cloud_request;

// Reads PLY, PCD, NumPy or rows of text, and drops the points that are not finite. A file with none
// left is rejected.
tp_status tp_cloud_read(const char *path, tp_cloud *cloud, tp_cloud_facts *facts, tp_error *error);
// The same from the file's bytes, which end with an extra NUL and are overwritten. Such points
// stay, as NaN, and so do those that a crop kept for their rays.
tp_status tp_cloud_parse(const char *path, char *bytes, size_t size,
                         const tp_cloud_request *request, tp_cloud *cloud, tp_cloud_facts *facts,
                         tp_error *error);
// Gives a cloud that has no views one of all its points.
tp_status tp_cloud_give_view(tp_cloud *cloud, tp_vec3 origin, tp_error *error);
// The caller frees the copy either way.
tp_status tp_cloud_copy(const tp_cloud *cloud, tp_cloud *copy, tp_error *error);
// Adds a part, which may be left empty; the caller frees it either way. A part with no origins
// beside one that has them gets a view that says so.
tp_status tp_cloud_append(tp_cloud *cloud, tp_cloud *part, tp_error *error);
// Moves a cloud that was placed by a sensor at `from` to where one at `to` would place it.
void tp_cloud_move(tp_cloud *cloud, const tp_frame *from, const tp_frame *to);
// Whether the views take up all the points, one run after another.
bool tp_cloud_views_cover(const tp_cloud *cloud);
// Within the library a run of points whose sensor is unknown has a view with an origin of NaN.
static inline bool tp_view_has_origin(const tp_view *view) {
  return !isnan(view->origin.x);
}
// Whether every point's sensor is known.
bool tp_cloud_has_origins(const tp_cloud *cloud);
// Removes the points whose x is NaN, from the views too, and returns how many.
int tp_cloud_compact(tp_cloud *cloud);
// What a file must tell of its rays, so that they free no more than they did before it was written.
typedef struct {
  // Or NULL. A return outside it still hides what is behind it, so if it has an origin it goes to
  // an element that other programs pass over.
  const tp_box *crop;
  bool has_near_limit;  // see tp_source
} tp_cloud_notes;
// As binary PLY, with the views in comments. `notes` may be NULL.
tp_status tp_cloud_write(const char *path, const tp_cloud *cloud, const tp_cloud_notes *notes,
                         tp_error *error);
// Of points [count].
int tp_count_within(const tp_box *box, const tp_vec3 *points, int count);
// Safe on a zeroed cloud and after a failed read.
void tp_cloud_free(tp_cloud *cloud);

#endif
