#include "viz/canvas.h"

#include <cairo.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "core/records/cheap_files.h"
#include "core/util/dynamic_library.h"
#include "core/util/files.h"
#include "core/util/text.h"

// Linking Cairo would load twenty more libraries at the start of every command.
// clang-format off
#define CAIRO_CALLS(X) \
  X(image_surface_create) X(surface_write_to_png_stream) X(surface_destroy) X(create) X(destroy) \
  X(status) X(status_to_string) X(scale) X(set_source_rgba) X(set_line_width) X(set_line_join) \
  X(move_to) X(line_to) X(new_path) X(stroke) X(fill) X(set_font_size) X(text_extents) X(show_text) \
  X(surface_flush) X(image_surface_get_data) X(image_surface_get_width) X(image_surface_get_height)
// clang-format on

struct tp_canvas {
#define DECLARE(name) __typeof__(cairo_##name) *name;  // NOLINT(bugprone-macro-parentheses)
  CAIRO_CALLS(DECLARE)
  cairo_surface_t *surface;
  cairo_t *context;
};

static const tp_library kCairo = {"libcairo.so.2", "cairo_", CAIRO_CALLS(TP_WORD), "no_renderer",
                                  .need = "charts need Cairo (the package libcairo2)"};

tp_status tp_canvas_open(tp_canvas_point size, double scale, tp_canvas **canvas, tp_error *error) {
  tp_canvas *made = *canvas = calloc(1, sizeof **canvas);
  if (!made) return TP_NO_MEMORY(error);
  TP_TRY(tp_load_library(&kCairo, made, error));
  made->surface = made->image_surface_create(CAIRO_FORMAT_RGB24, (int)lround(size.x * scale),
                                             (int)lround(size.y * scale));
  made->context = made->create(made->surface);
  made->scale(made->context, scale, scale);
  made->set_line_join(made->context, CAIRO_LINE_JOIN_ROUND);
  tp_canvas_box(made, (tp_canvas_point){0, 0}, (tp_canvas_point){size.x + 1, size.y + 1},
                (tp_pen){.colour = 0xFFFFFF, .opacity = 1});
  return TP_OK;
}

static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned count) {
  return fwrite(bytes, 1, count, stream) == count ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

tp_status tp_canvas_write_png(tp_canvas *canvas, const char *path, tp_error *error) {
  tp_output output;
  TP_TRY(tp_output_open(path, &output, error));
  cairo_status_t status = canvas->status(canvas->context);
  if (status == CAIRO_STATUS_SUCCESS) {
    status = canvas->surface_write_to_png_stream(canvas->surface, write_bytes, output.stream);
  }
  if (status == CAIRO_STATUS_SUCCESS) tp_sign_png(output.stream);
  if (status == CAIRO_STATUS_SUCCESS) return tp_output_commit(&output, error);
  const int code = errno;
  tp_output_discard(&output);
  if (status == CAIRO_STATUS_WRITE_ERROR) return tp_file_failure(path, "write", code, error);
  return TP_FAIL(error, TP_SYSTEM, "no_renderer", "%s: cannot draw: %s", path,
                 canvas->status_to_string(status));
}

// Each of Cairo's pixels is a 32-bit word, so its rows need no padding.
void tp_canvas_pixels(tp_canvas *canvas, unsigned char *rgb) {
  canvas->surface_flush(canvas->surface);
  const uint32_t *words = (const uint32_t *)canvas->image_surface_get_data(canvas->surface);
  const int count = canvas->image_surface_get_width(canvas->surface) *
                    canvas->image_surface_get_height(canvas->surface);
  for (int i = 0; i < 3 * count; i++) rgb[i] = (unsigned char)(words[i / 3] >> (16U - 8 * (i % 3)));
}

void tp_canvas_close(tp_canvas *canvas) {
  if (canvas && canvas->context) {
    canvas->destroy(canvas->context);
    canvas->surface_destroy(canvas->surface);
  }
  free(canvas);
}

static void take_pen(tp_canvas *canvas, tp_pen pen) {
  canvas->set_source_rgba(canvas->context, (pen.colour >> 16U) / 255.0,
                          (pen.colour >> 8U & 255U) / 255.0, (pen.colour & 255U) / 255.0,
                          pen.opacity);
  canvas->set_line_width(canvas->context, pen.size);
}

void tp_canvas_visit(tp_canvas *canvas, tp_canvas_point point) {
  canvas->line_to(canvas->context, point.x, point.y);
}

void tp_canvas_stroke(tp_canvas *canvas, tp_pen pen) {
  take_pen(canvas, pen);
  canvas->stroke(canvas->context);
}

void tp_canvas_fill(tp_canvas *canvas, tp_pen pen) {
  take_pen(canvas, pen);
  canvas->fill(canvas->context);
}

void tp_canvas_line(tp_canvas *canvas, tp_canvas_point from, tp_canvas_point to, tp_pen pen) {
  tp_canvas_visit(canvas, from);
  tp_canvas_visit(canvas, to);
  tp_canvas_stroke(canvas, pen);
}

void tp_canvas_box(tp_canvas *canvas, tp_canvas_point corner, tp_canvas_point opposite,
                   tp_pen pen) {
  tp_canvas_visit(canvas, corner);
  tp_canvas_visit(canvas, (tp_canvas_point){opposite.x, corner.y});
  tp_canvas_visit(canvas, opposite);
  tp_canvas_visit(canvas, (tp_canvas_point){corner.x, opposite.y});
  tp_canvas_fill(canvas, pen);
}

static double set_size(tp_canvas *canvas, const char *text, double size) {
  cairo_text_extents_t extents;
  canvas->set_font_size(canvas->context, size);
  canvas->text_extents(canvas->context, text, &extents);
  return extents.x_advance;
}

double tp_canvas_text(tp_canvas *canvas, tp_canvas_point point, const char *text, tp_pen pen) {
  char shown[512];
  snprintf(shown, sizeof shown, "%s", text);
  tp_replace_stray_bytes(shown);
  double width = set_size(canvas, shown, pen.size);
  if (pen.room > 0 && width > pen.room) {
    pen.size *= 0.95 * pen.room / width;
    width = set_size(canvas, shown, pen.size);
  }
  take_pen(canvas, pen);
  canvas->move_to(canvas->context, point.x - pen.align * width, point.y + 0.35 * pen.size);
  canvas->show_text(canvas->context, shown);
  canvas->new_path(canvas->context);
  return width;
}
