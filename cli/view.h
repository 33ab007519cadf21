// The parts of `thread view`: a replay is staged in MuJoCo, rendered, and written as an image.
#ifndef CLI_VIEW_H_
#define CLI_VIEW_H_

#include "core/arm.h"
#include "core/cloud.h"
#include "core/files.h"
#include "core/robot.h"
#include "envs/physics.h"
#include "threadplan/driver.h"

// Whatever the file held. A scene or a robot has one frame.
typedef struct {
  tp_robot robot;
  tp_scene scene;  // with no shapes if the file has none
  bool has_goal;
  float floor;  // its height
  tp_cloud cloud;
  tp_state *frames;
  int frame_count;
  char outcome[96];  // the last frame's caption
} cli_replay;

// Rows of RGB bytes, from the top.
typedef struct {
  int width, height;
  unsigned char *pixels;
} cli_image;

// view_stage.c, under tp_mujoco_guard. The model holds what stands still; the rest is drawn.
tp_status cli_stage_build(const cli_replay *replay, const cli_image *size, tp_physics *stage,
                          tp_error *error);
// The most that cli_stage_draw adds to a scene.
int cli_stage_geom_count(const cli_replay *replay);
void cli_stage_draw(const cli_replay *replay, int frame, mjvScene *scene);

// view_render.c
typedef struct cli_renderer cli_renderer;
// `replay` must outlive the renderer, which needs closing even after a failure.
tp_status cli_renderer_open(const cli_replay *replay, int width, cli_renderer **renderer,
                            tp_error *error);
// The image is the renderer's, and holds until the next call.
tp_status cli_renderer_draw(cli_renderer *renderer, int frame, const cli_image **image,
                            tp_error *error);
void cli_renderer_close(cli_renderer *renderer);

// view_curves.c. Draws a training log as a PNG. `width` 0 takes the usual one.
tp_status cli_write_curves(const char *log_path, int width, const char *output, tp_error *error);

// view_image.c. A PNG shows the last frame. A GIF plays in real time and loops.
tp_status cli_write_png(cli_renderer *renderer, const cli_replay *replay, tp_output *output,
                        tp_error *error);
tp_status cli_write_gif(cli_renderer *renderer, const cli_replay *replay, tp_output *output,
                        tp_error *error);

#endif
