// A picture to draw lines, boxes and text on. Cairo draws it, and is loaded only when one is
// opened.
#ifndef VIZ_CANVAS_H_
#define VIZ_CANVAS_H_

#include <stdbool.h>

#include "core/util/status.h"

typedef struct tp_canvas tp_canvas;

// In the canvas's units, from the top left.
typedef struct {
  double x, y;
} tp_canvas_point;

typedef struct {
  unsigned colour;  // 0xRRGGBB
  double opacity;
  double size;   // a line's width, or a text's height
  double align;  // of text: 0 starts at the point, 0.5 is centred, 1 ends there
  double room;   // text that is wider is set smaller; 0 for any width
} tp_pen;

// White, with `scale` pixels to a unit. Close it even if this fails.
tp_status tp_canvas_open(tp_canvas_point size, double scale, tp_canvas **canvas, tp_error *error);
tp_status tp_canvas_write_png(tp_canvas *canvas, const char *path, tp_error *error);
// rgb: [height, width, 3], in pixels
void tp_canvas_pixels(tp_canvas *canvas, unsigned char *rgb);
// Takes NULL too.
void tp_canvas_close(tp_canvas *canvas);

// Extends the path, which a stroke or a fill then uses up.
void tp_canvas_visit(tp_canvas *canvas, tp_canvas_point point);
void tp_canvas_stroke(tp_canvas *canvas, tp_pen pen);
void tp_canvas_fill(tp_canvas *canvas, tp_pen pen);
void tp_canvas_line(tp_canvas *canvas, tp_canvas_point from, tp_canvas_point to, tp_pen pen);
void tp_canvas_box(tp_canvas *canvas, tp_canvas_point corner, tp_canvas_point opposite, tp_pen pen);
// Centred on the point's height. Returns its width.
double tp_canvas_text(tp_canvas *canvas, tp_canvas_point point, const char *text, tp_pen pen);

#endif
