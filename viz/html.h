// Writing the replay page: viz/page/, with a replay inside it as a JavaScript object. Its lengths
// are in 0.01 mm, and its lists may end in a comma.
#ifndef VIZ_HTML_H_
#define VIZ_HTML_H_

#include <stdio.h>

#include "envs/scene/scene.h"

// The object's fields go between these two. `stopped` may be NULL.
void tp_page_begin(FILE *stream, const char *title, const char *outcome, const char *stopped,
                   bool failed);
void tp_page_end(FILE *stream);
// Ends one replay's fields, and begins those of another, which is shown beside it.
void tp_page_next(FILE *stream, const char *title, const char *outcome, const char *stopped,
                  bool failed);

long tp_page_units(float length);
void tp_page_text(FILE *stream, const char *key, const char *text);
void tp_page_point(FILE *stream, tp_vec3 point);
// A list of every `stride`th.
void tp_page_points(FILE *stream, const tp_vec3 *points, int count, int stride);
// A list of its axes and its origin.
void tp_page_frame(FILE *stream, const tp_frame *frame);
// With a NULL `rgb` it is see-through.
void tp_page_solid(FILE *stream, const tp_solid *solid, const uint8_t *rgb);

#endif
