#include "core/robot/import/urdf_import.h"

#include <expat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/text.h"

enum { ROBOT = 1, LINK_OR_JOINT, PROPERTY };  // depths
enum { MOMENTS = 6 };

static const char *const kMoments[MOMENTS] = {"ixx", "iyy", "izz", "ixy", "ixz", "iyz"};

typedef struct {
  tp_urdf *urdf;
  tp_shape_choice shapes;
  XML_Parser parser;
  tp_status status;
  tp_error *error;

  FILE *whole, *out;  // `out` is `whole`, or `aside` within a shape of second choice
  FILE *aside;        // the link's shapes of second choice
  char *aside_text;
  size_t aside_size;
  int depth, skipped_depth;  // the second is that of an element being left out, or 0
  bool in_link, has_first_choice;
  tp_urdf_joint *joint;  // the one being read
  double mass, moments[MOMENTS];
} rewriter;

static bool is(const char *name, const char *wanted) {
  return strcmp(name, wanted) == 0;
}

static const char *attribute(const char **attributes, const char *name) {
  for (; *attributes; attributes += 2) {
    if (is(*attributes, name)) return attributes[1];
  }
  return "";
}

// False unless the attribute is a number, with or without spaces round it.
static bool read_number(const char **attributes, const char *name, double *value) {
  char word[TP_NAME_SIZE], more = 0;
  return sscanf(attribute(attributes, name), "%63s %c", word, &more) == 1 &&
         tp_parse_number(word, value);
}

// Planning needs no inertia, so a figure that is no number counts as a missing one.
static double number_or_zero(const char **attributes, const char *name) {
  double value = 0;
  return read_number(attributes, name, &value) ? value : 0;
}

static tp_status read_optional(rewriter *w, const char **attributes, const char *name,
                               double *value) {
  if (!*attribute(attributes, name) || read_number(attributes, name, value)) return TP_OK;
  return TP_REJECT(w->error, "the %s of the joint '%s' is '%.40s', which is no number", name,
                   w->joint->name, attribute(attributes, name));
}

static void write_tag(rewriter *w, const char *name, const char **attributes) {
  fprintf(w->out, "<%s", name);
  for (; *attributes; attributes += 2) {
    fprintf(w->out, " %s=\"", attributes[0]);
    for (const char *c = attributes[1]; *c; c++) {
      if (strchr("<&\"", *c)) {
        fprintf(w->out, "&#%d;", *c);
      } else {
        fputc(*c, w->out);
      }
    }
    fputc('"', w->out);
  }
  fputc('>', w->out);
}

static tp_status write_mesh(rewriter *w, const char **attributes) {
  tp_urdf *urdf = w->urdf;
  char **files = realloc(urdf->mesh_files, sizeof *files * (urdf->mesh_count + 1));
  if (!files) return TP_NO_MEMORY(w->error);
  urdf->mesh_files = files;
  files[urdf->mesh_count] = strdup(attribute(attributes, "filename"));
  if (!files[urdf->mesh_count]) return TP_NO_MEMORY(w->error);
  char name[TP_NAME_SIZE];
  snprintf(name, sizeof name, "%d.stl", urdf->mesh_count++);
  const char *scale = attribute(attributes, "scale");
  write_tag(w, "mesh", (const char *[]){"filename", name, *scale ? "scale" : NULL, scale, NULL});
  return TP_OK;
}

static tp_status skip(rewriter *w) {
  w->skipped_depth = w->depth;
  return TP_OK;
}

static tp_status start_part(rewriter *w, const char *name, const char **attributes) {
  w->in_link = is(name, "link");
  w->has_first_choice = false;
  w->joint = NULL;
  rewind(w->aside);
  if (!w->in_link && !is(name, "joint") && !is(name, "mujoco")) return skip(w);
  const char *type = attribute(attributes, "type");
  if (is(name, "joint") && !is(type, "fixed")) {
    if (w->urdf->joint_count == TP_MAX_BODIES)
      return TP_REJECT(w->error, "the model has over %d joints", TP_MAX_BODIES);
    w->joint = &w->urdf->joints[w->urdf->joint_count++];
    *w->joint = (tp_urdf_joint){.multiplier = 1, .continuous = is(type, "continuous")};
    snprintf(w->joint->name, TP_NAME_SIZE, "%s", attribute(attributes, "name"));
  }
  write_tag(w, name, attributes);
  return TP_OK;
}

static tp_status start_in_link(rewriter *w, const char *name, const char **attributes) {
  if (is(name, "visual") || is(name, "collision")) {
    const bool first_choice = is(name, "visual") == (w->shapes == TP_VISUAL_SHAPES);
    if (!first_choice) w->out = w->aside;
    w->has_first_choice |= first_choice;
    fputs("<collision>", w->out);  // with no name, since MuJoCo refuses two alike
    return TP_OK;
  }
  if (is(name, "mesh")) return write_mesh(w, attributes);
  if (is(name, "mass")) w->mass = number_or_zero(attributes, "value");
  for (int i = 0; i < MOMENTS && is(name, "inertia"); i++)
    w->moments[i] = number_or_zero(attributes, kMoments[i]);
  if (is(name, "mass") || is(name, "inertia") || is(name, "material")) return skip(w);
  write_tag(w, name, attributes);
  return TP_OK;
}

static tp_status start(rewriter *w, const char *name, const char **attributes) {
  if (strncmp(name, "xacro:", strlen("xacro:")) == 0 && !is(name, "xacro:property"))
    return TP_REJECT(w->error, "it holds <%.64s>; expand it with xacro first", name);
  if (w->depth == LINK_OR_JOINT) return start_part(w, name, attributes);
  if (w->in_link) return start_in_link(w, name, attributes);
  if (w->joint && is(name, "limit"))
    TP_TRY(read_optional(w, attributes, "velocity", &w->joint->max_speed));
  if (w->joint && is(name, "mimic")) {
    snprintf(w->joint->leader, TP_NAME_SIZE, "%s", attribute(attributes, "joint"));
    TP_TRY(read_optional(w, attributes, "multiplier", &w->joint->multiplier));
    TP_TRY(read_optional(w, attributes, "offset", &w->joint->offset));
  }
  write_tag(w, name, attributes);
  return TP_OK;
}

static void on_start(void *self, const char *name, const char **attributes) {
  rewriter *w = self;
  w->depth++;
  if (w->skipped_depth || w->status != TP_OK) return;
  w->status = start(w, name, attributes);
  if (w->status != TP_OK) XML_StopParser(w->parser, false);
}

static void write_inertia(rewriter *w) {
  fprintf(w->out, "<mass value=\"%.17g\"/><inertia", w->mass);
  for (int i = 0; i < MOMENTS; i++) fprintf(w->out, " %s=\"%.17g\"", kMoments[i], w->moments[i]);
  fputs("/>", w->out);
  w->mass = 0;
  memset(w->moments, 0, sizeof w->moments);
}

static void on_end(void *self, const char *name) {
  rewriter *w = self;
  const int depth = w->depth--;
  if (w->skipped_depth) {
    if (depth == w->skipped_depth) w->skipped_depth = 0;
    return;
  }
  if (w->in_link && is(name, "inertial")) write_inertia(w);
  if (depth == LINK_OR_JOINT && w->shapes >= TP_ANY_SHAPES && !w->has_first_choice &&
      fflush(w->aside) == 0)
    fwrite(w->aside_text, 1, (size_t)ftell(w->aside), w->out);
  fprintf(w->out, "</%s>", w->in_link && is(name, "visual") ? "collision" : name);
  if (depth == PROPERTY) w->out = w->whole;
}

// Line ends are kept, so that MuJoCo's messages give the lines of the user's file.
static void on_other(void *self, const char *text, int length) {
  const rewriter *w = self;
  for (int i = 0; i < length; i++) {
    if (text[i] == '\n') fputc('\n', w->whole);
  }
}

static void blank(char *from, const char *end) {
  for (; from < end; from++) *from = *from == '\n' ? '\n' : ' ';
}

// ROS reads URDF with TinyXML, which takes any comment or preamble, so files have come to hold ones
// that are not XML. Returns the root element.
static const char *blank_all_but_elements(char *text) {
  for (char *at = strstr(text, "<!--"); at && strstr(at, "-->"); at = strstr(at, "<!--"))
    blank(at, strstr(at, "-->") + strlen("-->"));
  const char *root = strchr(text, '<');
  while (root && (root[1] == '?' || root[1] == '!')) root = strchr(root + 1, '<');
  if (root) blank(text, root);
  return root;
}

static tp_status parse(rewriter *w, const char *text) {
  if (!w->parser || !w->whole || !w->aside) return TP_NO_MEMORY(w->error);
  XML_SetUserData(w->parser, w);
  XML_SetElementHandler(w->parser, on_start, on_end);
  XML_SetDefaultHandlerExpand(w->parser, on_other);
  if (XML_Parse(w->parser, text, (int)strlen(text), true) == XML_STATUS_OK) return TP_OK;
  if (w->status == TP_OK)
    w->status = TP_REJECT(w->error, "%s", XML_ErrorString(XML_GetErrorCode(w->parser)));
  tp_error_prefix(w->error, "line %lu", (unsigned long)XML_GetCurrentLineNumber(w->parser));
  return w->status;
}

tp_status tp_urdf_rewrite(char *model, tp_shape_choice shapes, tp_urdf *urdf, tp_error *error) {
  const char *root = blank_all_but_elements(model);
  if (!root || strncmp(root, "<robot", strlen("<robot")) != 0) return TP_OK;
  size_t size = 0;
  rewriter w = {urdf, shapes, XML_ParserCreate(NULL), .error = error};
  w.out = w.whole = open_memstream(&urdf->text, &size);
  w.aside = open_memstream(&w.aside_text, &w.aside_size);
  tp_status status = parse(&w, model);
  if (w.aside && fclose(w.aside) != 0) status = TP_NO_MEMORY(error);
  if (w.whole && fclose(w.whole) != 0) status = TP_NO_MEMORY(error);
  free(w.aside_text);
  XML_ParserFree(w.parser);
  return status;
}

void tp_urdf_free(tp_urdf *urdf) {
  for (int i = 0; i < urdf->mesh_count; i++) free(urdf->mesh_files[i]);
  free(urdf->mesh_files);
  free(urdf->text);
}
