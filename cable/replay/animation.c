#include "cable/replay/animation.h"

#include <stdlib.h>
#include <string.h>

#include "viz/animation.h"
#include "viz/canvas.h"

// Pixels. The band under the scene has a line of text, the pictures, and their names.
enum {
  GAP = 4,
  CELL_WIDTH = 160,
  CELL_HEIGHT = CELL_WIDTH / 2,
  WIDTH = TP_STEP_PICTURES * (CELL_WIDTH + GAP) + GAP,
  SCENE_HEIGHT = 320,
  TEXT_HEIGHT = 28,
  NAME_HEIGHT = 20,
  BAND_HEIGHT = TEXT_HEIGHT + CELL_HEIGHT + NAME_HEIGHT,
};
enum { MOVING_FRAMES = 200 };
static const double kFrameTime = 0.08, kDecisionTime = 0.8;  // s
static const tp_pen kText = {0x1D2633, 1, .size = 15}, kFailure = {0xB3122E, 1, .size = 15};

typedef struct {
  const tp_route_recording *recording;
  const tp_routing *routing;
  int *shown;  // the recording's frames, by the animation's
  tp_picture sheet;
} painter;

static bool starts_step(const tp_route_recording *recording, int frame) {
  return frame == 0 || recording->frames[frame].step != recording->frames[frame - 1].step;
}

// By the nearest pixel, and in its own proportions.
static void paste(const tp_picture *picture, uint8_t *corner) {
  const float step =
      tp_max((float)picture->width / CELL_WIDTH, (float)picture->height / CELL_HEIGHT);
  for (int i = 0; i < CELL_WIDTH * CELL_HEIGHT; i++) {
    const int x = i % CELL_WIDTH, y = i / CELL_WIDTH;
    const int column = (int)(((float)x + 0.5F) * step), row = (int)(((float)y + 0.5F) * step);
    if (column < picture->width && row < picture->height)
      memcpy(corner + 3 * (y * WIDTH + x), picture->rgb + 3 * (row * picture->width + column), 3);
  }
}

static void write_text(const painter *own, int number, const tp_picture *pictures,
                       tp_canvas *canvas) {
  const tp_routing *routing = own->routing;
  char text[TP_DECISION_TEXT_SIZE];
  tp_canvas_text(canvas, (tp_canvas_point){GAP, TEXT_HEIGHT / 2.0},
                 tp_frame_text(routing, &own->recording->frames[number], text), kText);
  if (number == own->recording->frame_count - 1) {
    tp_pen pen = routing->ending.reason ? kFailure : kText;
    pen.align = 1;
    tp_canvas_text(canvas, (tp_canvas_point){WIDTH - GAP, TEXT_HEIGHT / 2.0},
                   tp_outcome_text(routing, text), pen);
  }
  for (int i = 0; i < TP_STEP_PICTURES && pictures[i].rgb; i++)
    tp_canvas_text(canvas,
                   (tp_canvas_point){GAP + i * (CELL_WIDTH + GAP), BAND_HEIGHT - NAME_HEIGHT / 2.0},
                   tp_step_picture_names[i], (tp_pen){kText.colour, 1, .size = 12});
}

static tp_status draw(void *self, int index, tp_picture *picture, double *seconds,
                      tp_error *error) {
  const painter *own = self;
  const tp_route_recording *recording = own->recording;
  const int number = own->shown[index];
  const tp_route_frame *frame = &recording->frames[number];
  const tp_picture *pictures = recording->steps[frame->step < 0 ? 0 : frame->step].pictures;
  uint8_t *band = own->sheet.rgb + 3 * WIDTH * SCENE_HEIGHT;
  tp_draw_route_frame(&own->routing->board, frame, recording->robot_parts, own->routing->seed,
                      &(tp_picture){WIDTH, SCENE_HEIGHT, own->sheet.rgb});
  tp_canvas *canvas = NULL;
  const tp_status status = tp_canvas_open((tp_canvas_point){WIDTH, BAND_HEIGHT}, 1, &canvas, error);
  if (status == TP_OK) {
    write_text(own, number, pictures, canvas);
    tp_canvas_pixels(canvas, band);
  }
  tp_canvas_close(canvas);
  for (int i = 0; i < TP_STEP_PICTURES && pictures[i].rgb; i++)
    paste(&pictures[i], band + 3 * (TEXT_HEIGHT * WIDTH + GAP + i * (CELL_WIDTH + GAP)));
  *picture = own->sheet;
  *seconds = starts_step(recording, number) ? kDecisionTime : kFrameTime;
  return status;
}

tp_status tp_write_route_gif(const tp_route_recording *recording, const tp_routing *routing,
                             tp_output *output, tp_error *error) {
  painter own = {recording, routing, .shown = malloc(sizeof(int) * recording->frame_count)};
  if (!own.shown) return TP_NO_MEMORY(error);
  tp_animation animation = {&own, .draw = draw};
  const int last = recording->frame_count - 1, stride = 2 + last / MOVING_FRAMES;
  for (int frame = 0; frame <= last; frame++) {
    if (frame % stride == 0 || frame == last || starts_step(recording, frame))
      own.shown[animation.count++] = frame;
  }
  tp_status status = tp_picture_allocate(WIDTH, SCENE_HEIGHT + BAND_HEIGHT, &own.sheet, error);
  if (status == TP_OK) status = tp_write_animation(&animation, output, error);
  tp_picture_free(&own.sheet);
  free(own.shown);
  return status;
}
