#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/sensor/cloud_reader.h"
#include "core/util/files.h"
#include "core/util/text.h"

enum { MAX_ELEMENTS = 32, MAX_VIEWS = 4096 };

typedef struct {
  bool binary;
  int table_count, column_count;
  tp_cloud_table tables[MAX_ELEMENTS];
  tp_cloud_column columns[TP_CLOUD_MAX_COLUMNS];  // of all tables, in order
  tp_cloud cropped;                               // the returns outside the crop, by view
  tp_cloud edges;                                 // the numbers of each one's vertices, as x and y
} ply_header;

static tp_status take_type(tp_cloud_reader *reader, const char *word, tp_cloud_type *type) {
  static const struct {
    const char *name, *sized_name;
    tp_cloud_type type;
  } types[] = {{"char", "int8", {'I', 1}},     {"uchar", "uint8", {'U', 1}},
               {"short", "int16", {'I', 2}},   {"ushort", "uint16", {'U', 2}},
               {"int", "int32", {'I', 4}},     {"uint", "uint32", {'U', 4}},
               {"int64", "int64", {'I', 8}},   {"uint64", "uint64", {'U', 8}},
               {"float", "float32", {'F', 4}}, {"double", "float64", {'F', 8}}};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    if (strcasecmp(word, types[i].name) != 0 && strcasecmp(word, types[i].sized_name) != 0)
      continue;
    *type = types[i].type;
    return TP_OK;
  }
  return TP_CLOUD_REJECT_LINE(reader, "unknown property type '%.32s'", word);
}

static tp_status take_format(tp_cloud_reader *reader, const tp_cloud_line *line,
                             ply_header *header) {
  static const char *const formats[] = {"PLY ascii", "PLY binary_little_endian",
                                        "PLY binary_big_endian"};
  for (int i = 0; i < 3 && line->count > 1; i++) {
    if (strcasecmp(line->words[1], formats[i] + strlen("PLY ")) != 0) continue;
    reader->facts->format = formats[i];
    reader->swapped = (i == 2) != tp_machine_is_big_endian();
    header->binary = i > 0;
    return TP_OK;
  }
  return TP_CLOUD_REJECT_LINE(reader,
                              "the format is not ascii, binary_little_endian or binary_big_endian");
}

static tp_status take_element(tp_cloud_reader *reader, const tp_cloud_line *line,
                              ply_header *header) {
  if (line->count != 3) return TP_CLOUD_REJECT_LINE(reader, "expected 'element NAME COUNT'");
  if (header->table_count == MAX_ELEMENTS) {
    return TP_CLOUD_REJECT_LINE(reader, "over %d elements", MAX_ELEMENTS);
  }
  tp_cloud_table *table = &header->tables[header->table_count++];
  *table =
      (tp_cloud_table){.name = line->words[1], .columns = header->columns + header->column_count};
  return tp_cloud_header_count(reader, line->words[2], &table->row_count);
}

static tp_status take_property(tp_cloud_reader *reader, const tp_cloud_line *line,
                               ply_header *header) {
  const bool is_list = line->count == 5 && strcasecmp(line->words[1], "list") == 0;
  if (line->count != 3 && !is_list) {
    return TP_CLOUD_REJECT_LINE(reader,
                                "expected 'property TYPE NAME' or 'property list TYPE TYPE NAME'");
  }
  if (header->table_count == 0)
    return TP_CLOUD_REJECT_LINE(reader, "a property before any element");
  if (header->column_count == TP_CLOUD_MAX_COLUMNS) {
    return TP_CLOUD_REJECT_LINE(reader, "over %d properties", TP_CLOUD_MAX_COLUMNS);
  }
  tp_cloud_column *column = &header->columns[header->column_count++];
  header->tables[header->table_count - 1].column_count++;
  *column = (tp_cloud_column){.name = line->words[line->count - 1], .repeat = 1, .axis = -1};
  if (is_list) TP_TRY(take_type(reader, line->words[2], &column->list_length));
  if (column->list_length.kind == 'F') {
    return TP_CLOUD_REJECT_LINE(reader, "a list's length must be of an integer type");
  }
  return take_type(reader, line->words[line->count - 2], &column->type);
}

static void take_crop(const tp_cloud_line *line, tp_cloud_facts *facts) {
  double v[6] = {0};
  bool valid = line->count == 8 && strcmp(line->words[1], "crop") == 0;
  for (int i = 0; i < 6; i++) valid = valid && tp_parse_number(line->words[2 + i], &v[i]);
  if (!valid) return;
  facts->crop = tp_box_between(tp_vec((float)v[0], (float)v[1], (float)v[2]),
                               tp_vec((float)v[3], (float)v[4], (float)v[5]));
}

// Ours are "view first N count N origin X Y Z", the same with "cropped", "deviation D",
// "near_limit" and "crop X0 Y0 Z0 X1 Y1 Z1".
static tp_status take_comment(tp_cloud_reader *reader, const tp_cloud_line *line,
                              ply_header *header) {
  static const int places[] = {3, 5, 7, 8, 9};
  const bool is_cropped = line->count == 10 && strcmp(line->words[1], "cropped") == 0;
  tp_cloud *cloud = is_cropped ? &header->cropped : reader->cloud;
  take_crop(line, reader->facts);
  if (line->count == 2 && strcmp(line->words[1], "near_limit") == 0)
    reader->facts->has_near_limit = true;
  double values[5] = {0};
  if (line->count == 3 && strcmp(line->words[1], "deviation") == 0 &&
      tp_parse_number(line->words[2], values))
    cloud->deviation = fabsf((float)values[0]);
  bool is_view = line->count == 10 && (is_cropped || strcmp(line->words[1], "view") == 0) &&
                 cloud->view_count < MAX_VIEWS;
  for (int i = 0; i < 5; i++)
    is_view = is_view && tp_parse_number(line->words[places[i]], &values[i]) &&
              fabs(values[i]) <= TP_CLOUD_MAX_ROWS;
  if (!is_view) return TP_OK;
  if (!cloud->views) cloud->views = malloc(MAX_VIEWS * sizeof *cloud->views);
  if (!cloud->views) return TP_NO_MEMORY(reader->error);
  cloud->views[cloud->view_count++] =
      (tp_view){tp_cloud_origin(reader, values + 2), (int)values[0], (int)values[1]};
  return TP_OK;
}

static tp_status read_header(tp_cloud_reader *reader, ply_header *header) {
  tp_cloud_line line;
  TP_TRY(tp_cloud_header_line(reader, &line));
  for (;;) {
    TP_TRY(tp_cloud_header_line(reader, &line));
    const char *keyword = line.words[0];
    if (strcasecmp(keyword, "end_header") == 0) break;
    if (strcasecmp(keyword, "format") == 0) {
      TP_TRY(take_format(reader, &line, header));
    } else if (strcasecmp(keyword, "element") == 0) {
      TP_TRY(take_element(reader, &line, header));
    } else if (strcasecmp(keyword, "property") == 0) {
      TP_TRY(take_property(reader, &line, header));
    } else if (strncasecmp(keyword, "comment", 7) == 0) {
      TP_TRY(take_comment(reader, &line, header));
    } else if (strcasecmp(keyword, "obj_info") != 0) {
      return TP_CLOUD_REJECT_LINE(reader, "'%.32s' does not belong in a PLY header", keyword);
    }
  }
  return reader->facts->format ? TP_OK : TP_CLOUD_REJECT_LINE(reader, "the header has no format");
}

static tp_status find_vertices(tp_cloud_reader *reader, ply_header *header) {
  tp_cloud_table *vertices = NULL;
  for (int i = 0; i < header->table_count; i++) {
    if (strcasecmp(header->tables[i].name, "face") == 0 ||
        strcasecmp(header->tables[i].name, "tristrips") == 0)
      reader->facts->faces += header->tables[i].row_count;
    if (strcasecmp(header->tables[i].name, "vertex") != 0) continue;
    if (vertices) return TP_REJECT(reader->error, "%s: has two 'vertex' elements", reader->path);
    vertices = &header->tables[i];
  }
  if (!vertices) return TP_REJECT(reader->error, "%s: has no 'vertex' element", reader->path);
  return tp_cloud_find_axes(reader, vertices);
}

// Puts each view's cropped returns after its others.
static tp_status rejoin(tp_cloud_reader *reader, const tp_cloud *cropped) {
  tp_cloud *cloud = reader->cloud;
  tp_vec3 *points = malloc(sizeof *points * ((size_t)cloud->count + cropped->count + 1));
  if (!points) return TP_NO_MEMORY(reader->error);
  cloud->count = 0;
  for (int i = 0; i < cloud->view_count; i++) {
    const tp_view kept = cloud->views[i], rest = cropped->views[i];
    memcpy(points + cloud->count, cloud->points + kept.first, sizeof *points * kept.count);
    memcpy(points + cloud->count + kept.count, cropped->points + rest.first,
           sizeof *points * rest.count);
    cloud->views[i] = (tp_view){kept.origin, cloud->count, kept.count + rest.count};
    cloud->count += kept.count + rest.count;
  }
  free(cloud->points);
  cloud->points = points;
  reader->facts->cropped = true;
  return TP_OK;
}

static bool find_ends(tp_cloud_table *table) {
  int found = 0;
  for (tp_cloud_column *at = table->columns; at < table->columns + table->column_count; at++) {
    at->axis = at->list_length.size ? -1 : tp_word_index("vertex1 vertex2", at->name);
    found += at->axis >= 0;
  }
  return table->holds_points = found == 2;
}

static tp_status add_wires(tp_cloud_reader *reader, const tp_cloud *edges) {
  // Floats hold the numbers of this many vertices exactly.
  const float count = tp_min((float)reader->cloud->count, 1 << 24);
  for (const tp_vec3 *edge = edges->points; edge < edges->points + edges->count; edge++) {
    if (!(edge->x >= 0 && edge->x < count && edge->y >= 0 && edge->y < count))
      return TP_REJECT(reader->error, "%s: an edge joins vertices that it lacks", reader->path);
    const tp_vec3 *vertices = reader->cloud->points;
    TP_TRY(tp_mesh_add_wire(reader->request->wires, vertices[(int)edge->x], vertices[(int)edge->y],
                            reader->error));
  }
  return TP_OK;
}

static tp_status read_table(tp_cloud_reader *reader, ply_header *header, tp_cloud_table *table) {
  tp_cloud_reader own = *reader;
  tp_cloud_facts unused = {0};
  if (strcmp(table->name, "cropped") == 0 && header->cropped.views && !header->cropped.points) {
    own.cloud = &header->cropped;
    own.facts = &unused;
    TP_TRY(tp_cloud_find_axes(&own, table));
  } else if (strcasecmp(table->name, "edge") == 0 && reader->request->wires &&
             !header->edges.points && find_ends(table)) {
    own.cloud = &header->edges;
    own.facts = &unused;
    own.shift.active = false;
  }
  TP_TRY(header->binary ? tp_cloud_read_binary_rows(&own, table)
                        : tp_cloud_read_text_rows(&own, table));
  reader->at = own.at;
  reader->line = own.line;
  if (own.shift.active) reader->shift = own.shift;
  return TP_OK;
}

static tp_status read_all(tp_cloud_reader *reader, ply_header *header) {
  TP_TRY(read_header(reader, header));
  TP_TRY(find_vertices(reader, header));
  for (int i = 0; i < header->table_count; i++)
    TP_TRY(read_table(reader, header, &header->tables[i]));
  if (header->edges.points) TP_TRY(add_wires(reader, &header->edges));
  // Another program may have kept the comments and changed the points.
  const tp_cloud *cropped = &header->cropped;
  const bool has_all_rays =
      !cropped->views || (cropped->points && cropped->view_count == reader->cloud->view_count &&
                          tp_cloud_views_cover(cropped));
  if (!tp_cloud_views_cover(reader->cloud) || !has_all_rays) reader->cloud->view_count = 0;
  if (cropped->views && reader->cloud->view_count) TP_TRY(rejoin(reader, cropped));
  return tp_cloud_expect_end(reader);
}

tp_status tp_cloud_read_ply(tp_cloud_reader *reader) {
  ply_header header = {0};
  const tp_status status = read_all(reader, &header);
  tp_cloud_free(&header.cropped);
  tp_cloud_free(&header.edges);
  return status;
}

static int count_on_side(const tp_box *crop, bool within, const tp_vec3 *points, int count) {
  const int inside = crop ? tp_count_within(crop, points, count) : count;
  return within ? inside : count - inside;
}

static void write_views(FILE *stream, const tp_cloud *cloud, const tp_box *crop, bool within) {
  int first = 0;
  for (const tp_view *view = cloud->views; view < cloud->views + cloud->view_count; view++) {
    const int count = count_on_side(crop, within, cloud->points + view->first, view->count);
    fprintf(stream, "comment %s first %d count %d origin %g %g %g\n", within ? "view" : "cropped",
            first, count, view->origin.x, view->origin.y, view->origin.z);
    first += count;
  }
}

static void write_points(FILE *stream, const tp_cloud *cloud, const tp_box *crop, bool within) {
  if (!crop) fwrite(cloud->points, sizeof *cloud->points, (size_t)cloud->count, stream);
  for (int i = 0; crop && i < cloud->count; i++) {
    if (count_on_side(crop, within, &cloud->points[i], 1))
      fwrite(&cloud->points[i], sizeof *cloud->points, 1, stream);
  }
}

tp_status tp_cloud_write(const char *path, const tp_cloud *cloud, const tp_cloud_notes *notes,
                         tp_error *error) {
  const tp_box *crop = notes ? notes->crop : NULL;
  tp_output output;
  TP_TRY(tp_output_open(path, &output, error));
  FILE *stream = output.stream;
  fprintf(stream, "ply\nformat binary_%s_endian 1.0\n",
          tp_machine_is_big_endian() ? "big" : "little");
  const bool has_origins = tp_cloud_has_origins(cloud);
  const int elements = crop && has_origins ? 2 : 1;
  for (int i = 0; i < elements && has_origins; i++) write_views(stream, cloud, crop, i == 0);
  if (elements == 2) {
    fprintf(stream, "comment crop %.9g %.9g %.9g %.9g %.9g %.9g\n", crop->low.x, crop->low.y,
            crop->low.z, crop->high.x, crop->high.y, crop->high.z);
  }
  if (notes && notes->has_near_limit) fputs("comment near_limit\n", stream);
  if (cloud->deviation > 0) fprintf(stream, "comment deviation %g\n", cloud->deviation);
  for (int i = 0; i < elements; i++) {
    fprintf(stream, "element %s %d\nproperty float x\nproperty float y\nproperty float z\n",
            i == 0 ? "vertex" : "cropped",
            count_on_side(crop, i == 0, cloud->points, cloud->count));
  }
  fputs("end_header\n", stream);
  for (int i = 0; i < elements; i++) write_points(stream, cloud, crop, i == 0);
  return tp_output_commit(&output, error);
}
