#include "viz/html.h"

#include <string.h>

extern const char tp_replay_html[], tp_viewer_js[], tp_layers_js[], tp_charts_js[], tp_replay_js[];

static const float kUnit = 1e-5F;  // m

// No `<` is left, so nothing in it can end the script.
void tp_page_text(FILE *stream, const char *key, const char *text) {
  fprintf(stream, "\"%s\":\"", key);
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    fprintf(stream, *at < ' ' || strchr("<\"\\", *at) ? "\\u%04x" : "%c", *at);
  fputs("\",\n", stream);
}

long tp_page_units(float length) {
  return lroundf(tp_clamp(length, -1000, 1000) / kUnit);
}

void tp_page_point(FILE *stream, tp_vec3 point) {
  fprintf(stream, "%ld,%ld,%ld,", tp_page_units(point.x), tp_page_units(point.y),
          tp_page_units(point.z));
}

void tp_page_points(FILE *stream, const tp_vec3 *points, int count, int stride) {
  fputc('[', stream);
  for (int i = 0; i < count; i += stride) tp_page_point(stream, points[i]);
  fputs("],", stream);
}

void tp_page_frame(FILE *stream, const tp_frame *frame) {
  tp_page_points(stream, (tp_vec3[]){frame->x, frame->y, frame->z, frame->origin}, 4, 1);
}

void tp_page_solid(FILE *stream, const tp_solid *solid, const uint8_t *rgb) {
  const tp_frame *frame = &solid->frame;
  const tp_vec3 half = tp_scale(solid->size, 0.5F);
  fprintf(stream, "{round:%d,frame:", solid->round);
  tp_page_frame(stream, &(tp_frame){tp_scale(frame->x, half.x), tp_scale(frame->y, half.y),
                                    tp_scale(frame->z, half.z), frame->origin});
  if (rgb) fprintf(stream, "rgb:[%d,%d,%d]", rgb[0], rgb[1], rgb[2]);
  fputs("},", stream);
}

static void put_heading(FILE *stream, const char *title, const char *outcome, const char *stopped,
                        bool failed) {
  fprintf(stream, "{unit:%g,failed:%d,\n", kUnit, failed);
  tp_page_text(stream, "title", title);
  tp_page_text(stream, "outcome", outcome);
  tp_page_text(stream, "stopped", stopped ? stopped : "");
}

void tp_page_begin(FILE *stream, const char *title, const char *outcome, const char *stopped,
                   bool failed) {
  fprintf(stream, "%s<script>\n%s\n%s\n%s\n%s\nshowReplay(", tp_replay_html, tp_viewer_js,
          tp_layers_js, tp_charts_js, tp_replay_js);
  put_heading(stream, title, outcome, stopped, failed);
}

void tp_page_next(FILE *stream, const char *title, const char *outcome, const char *stopped,
                  bool failed) {
  fputs("\n},", stream);
  put_heading(stream, title, outcome, stopped, failed);
}

void tp_page_end(FILE *stream) {
  fputs("\n});\n</script>\n", stream);
}
