// Telling a cloud's format from its first bytes.
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/sensor/cloud_reader.h"
#include "core/util/files.h"

static const char byte_order_mark[] = "\xEF\xBB\xBF";

// Formats that users have, for which no small library is packaged everywhere.
static tp_status reject_format(const tp_cloud_reader *reader) {
  static const char *const formats[][3] = {
      {"\x89PNG", "an image", "give a depth image to 'thread cloud' with --camera-info and --pose"},
      {"II*", "an image", "give a depth image to 'thread cloud' with --camera-info and --pose"},
      {"LASF", "LAS or LAZ",
       "convert it with 'pdal translate IN.las OUT.csv', or with CloudCompare"},
      {"ASTM-E57", "E57", "convert it with 'pdal translate IN.e57 OUT.csv', or with CloudCompare"},
      {"v/1\x01", "OpenEXR", "save its depths as a float TIFF, as OpenCV's imread and imwrite do"},
      {"Pf\n", "PFM", "save its depths as a float TIFF, as OpenCV's imread and imwrite do"},
      {"P5\n", "PGM", "save its depths as a 16-bit PNG"},
      {"\xFF\xD8\xFF", "JPEG", "list a photograph, with its pose, in a views file"},
      {"PK\x03\x04", "a ZIP archive",
       "save an .npz file's array with numpy.save, or a sheet as CSV"},
      {"ISO-10303-21", "STEP", "export it as STL from FreeCAD or your CAD program"},
      {"#ROSBAG", "a ROS bag",
       "'thread cloud', 'holes' and 'plan' take it if its name ends in .bag"},
      {"\x89MCAP", "a ROS bag",
       "'thread cloud', 'holes' and 'plan' take it if its name ends in .mcap"}};
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    if (strncmp(reader->at, formats[i][0], strlen(formats[i][0])) != 0) continue;
    return TP_FAIL(reader->error, TP_BAD_INPUT, "not_a_cloud",
                   "%s: is %s, which is not read as a cloud; %s", reader->path, formats[i][1],
                   formats[i][2]);
  }
  return TP_FAIL(reader->error, TP_BAD_INPUT, "not_a_cloud",
                 "%s: not a point cloud; it starts as no PLY, PCD or .npy file does, and is not "
                 "named .xyz or .csv",
                 reader->path);
}

static tp_status read_any_format(tp_cloud_reader *reader) {
  if (strncmp(reader->at, byte_order_mark, 3) == 0) reader->at += 3;
  const char *start = reader->at + strspn(reader->at, " \t\r\n");
  if (start == reader->end) {
    return TP_FAIL(reader->error, TP_BAD_INPUT, "empty_cloud", "%s: the file is empty",
                   reader->path);
  }
  if (strncasecmp(start, "ply", 3) == 0) return tp_cloud_read_ply(reader);
  if (strncmp(reader->at, "\x93NUMPY", 6) == 0) return tp_cloud_read_npy(reader);
  while (*start == '#') {
    start += strcspn(start, "\n");
    start += strspn(start, " \t\r\n");
  }
  if (strncasecmp(start, "VERSION ", 8) == 0 || strncasecmp(start, "FIELDS", 6) == 0 ||
      strncasecmp(start, "VERSION\t", 8) == 0 || strncmp(reader->at, "# .PCD", 6) == 0) {
    return tp_cloud_read_pcd(reader);
  }
  if (tp_path_ends_in(reader->path, ".xyz .xyzn .xyzrgb .csv .tsv .txt .pts .asc"))
    return tp_cloud_read_text(reader);
  return reject_format(reader);
}

static tp_status check_not_empty(const tp_cloud_reader *reader) {
  const tp_depth_image *depth = reader->request->depth;
  if (reader->facts->min[0] < INFINITY || (depth && depth->values)) return TP_OK;
  if (reader->facts->stored_count == 0) {
    return TP_FAIL(reader->error, TP_BAD_INPUT, "empty_cloud",
                   "%s: the cloud is empty; its header declares no points", reader->path);
  }
  return TP_FAIL(reader->error, TP_BAD_INPUT, "no_finite_points",
                 "%s: all %d points are NaN or infinite", reader->path,
                 reader->facts->stored_count);
}

tp_status tp_cloud_parse(const char *path, char *bytes, size_t size,
                         const tp_cloud_request *request, tp_cloud *cloud, tp_cloud_facts *facts,
                         tp_error *error) {
  *cloud = (tp_cloud){0};
  *facts = (tp_cloud_facts){.min = {INFINITY, INFINITY, INFINITY},
                            .max = {-INFINITY, -INFINITY, -INFINITY},
                            .unit = request->unit};
  tp_cloud_reader reader = {
      .path = path,
      .at = bytes,
      .end = bytes + size,
      .request = request,
      .shift = tp_origin_shift_to(request->base, request->unit > 0 ? request->unit : 1),
      .cloud = cloud,
      .facts = facts,
      .error = error};
  bytes[size] = 0;
  tp_status status = read_any_format(&reader);
  if (status == TP_OK) status = check_not_empty(&reader);
  if (status == TP_OK) status = tp_origin_shift_check(&reader.shift, path, error);
  if (status != TP_OK) tp_cloud_free(cloud);
  return status;
}

tp_status tp_cloud_read(const char *path, tp_cloud *cloud, tp_cloud_facts *facts, tp_error *error) {
  char *bytes = NULL;
  size_t size = 0;
  *cloud = (tp_cloud){0};
  TP_TRY(tp_file_read(path, TP_CLOUD_MAX_BYTES, &bytes, &size, error));
  const tp_status status =
      tp_cloud_parse(path, bytes, size, &(tp_cloud_request){0}, cloud, facts, error);
  free(bytes);
  TP_TRY(status);
  for (int i = 0; facts->cropped && i < cloud->count; i++) {
    if (tp_box_gap(facts->crop, cloud->points[i]) > 0) cloud->points[i].x = NAN;
  }
  tp_cloud_compact(cloud);
  return TP_OK;
}
