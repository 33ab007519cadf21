// A replay is staged in MuJoCo, rendered, and written as an image.
#ifndef VIZ_REPLAY_H_
#define VIZ_REPLAY_H_

#include "core/records/episode.h"
#include "core/records/replay_data.h"
#include "core/util/files.h"
#include "core/util/progress.h"
#include "envs/sim/mujoco_model.h"
#include "infer/planning/refusal.h"

// What is drawn as points, in the order of drawing.
enum { TP_DRAWN_HIDDEN, TP_DRAWN_FRONTIER, TP_DRAWN_RETURNS, TP_DRAWN_MISSED, TP_DRAWN_LAYERS };

// Whatever the file held. A scene or a robot has one frame.
typedef struct {
  const char *title;
  tp_robot robot;
  tp_scene scene;  // with no shapes if the file has none
  bool has_goal;
  float floor;  // its height
  tp_cloud clouds[TP_DRAWN_LAYERS];
  bool has_true_scene;  // its shapes are all that there is, and its returns only show them
  tp_candidates candidates;
  tp_replay_data recorded;  // for a page
  tp_episode episode;       // of any other file, the frames alone
  bool is_episode;
  bool inspects;           // it is of a tour or an exploration, and has the points that were missed
  const tp_state *frames;  // the episode's
  int frame_count;
  char outcome[96];  // the last frame's caption
  tp_error refusal;  // if its reason is set. The frames are then the best attempt
  tp_unseen unseen;
  tp_progress progress;  // of an animation
} tp_playback;

// A page draws no more, and MuJoCo is slow to take more.
enum { TP_MAX_DRAWN_TRIANGLES = 200000 };

static inline bool tp_has_shapes(const tp_scene *scene) {
  return scene->wall_count + tp_scene_solid_count(scene) + scene->meshes.mesh.count > 0;
}

// Rows of RGB bytes, from the top.
typedef struct {
  int width, height;
  unsigned char *pixels;
} tp_rendering;

// shapes.c
enum { TP_DRAWN_LINK, TP_DRAWN_ATTACHMENT, TP_DRAWN_SOFT };  // and on, for each further segment
enum { TP_MAX_DRAWN_CAPSULES = TP_MAX_PIECES + TP_MAX_BACKBONE_POINTS };

typedef struct {
  tp_vec3 from, to;
  float radius;
  int kind;
} tp_drawn_capsule;

typedef void tp_edge_taker(void *self, tp_vec3 from, tp_vec3 to);

// The links, the soft arm and then the attachments. Returns how many, which is the same in any
// state.
int tp_body_capsules(const tp_arm *arm, const tp_state *state, tp_drawn_capsule *body);
// Three corners a triangle, for the caller to free.
tp_status tp_wall_surface(const tp_wall *wall, tp_vec3 **corners, int *count, tp_error *error);
void tp_wall_edges(const tp_scene *scene, tp_edge_taker *take, void *self);

// The suggested camera as a pyramid, and its line of sight. Nothing if there is none.
enum { TP_CAMERA_EDGES = 9 };
void tp_camera_edges(const tp_playback *replay, tp_edge_taker *take, void *self);

// html_replay.c. The replays [count] are shown side by side.
tp_status tp_write_page(const tp_playback *replays, int count, FILE *stream, tp_error *error);
// html_recorded.c. Writes the page's fields for `recorded`.
void tp_put_recorded(const tp_playback *replay, FILE *stream);

// scene.c, under tp_mujoco_guard. The model holds what stands still; the rest is drawn.
tp_status tp_stage_build(const tp_playback *replay, const tp_rendering *size, tp_physics *stage,
                         tp_error *error);
extern const float tp_unseen_colour[4], tp_camera_colour[4];
// The most that tp_stage_draw adds to a scene.
int tp_stage_geom_count(const tp_playback *replay);
void tp_stage_draw(const tp_playback *replay, int frame, mjvScene *scene);

// captions.c. Areas count from the image's bottom left, as OpenGL's do.
extern const float tp_point_colours[TP_DRAWN_LAYERS][4];
enum { TP_MAX_CAPTIONS = 8 };
typedef struct {
  const tp_playback *replay;
  const mjrContext *context;
  int width, height, split;  // of the image, and where its second panel starts
  int count;                 // of the areas below, which captions have covered
  mjrRect areas[TP_MAX_CAPTIONS];
} tp_captions;

// Of the band along the bottom that holds a refusal's message; else 0.
int tp_message_height(const tp_captions *captions);
// The time, the outcome, the legend and the message.
void tp_draw_captions(tp_captions *captions, int frame);

// render.c
typedef struct tp_renderer tp_renderer;
static inline int tp_rendering_height(int width) {
  return width * 9 / 20;
}
// `replay` must outlive the renderer, which needs closing even after a failure.
tp_status tp_renderer_open(const tp_playback *replay, int width, tp_renderer **renderer,
                           tp_error *error);
// The image is the renderer's, and holds until the next call.
tp_status tp_renderer_draw(tp_renderer *renderer, int frame, const tp_rendering **image,
                           tp_error *error);
void tp_renderer_close(tp_renderer *renderer);

// curves.c. Draws a training log as a PNG. `width` 0 takes the usual one.
tp_status tp_write_curves(const char *log_path, int width, const char *output, tp_error *error);

// gif.c. A PNG shows the last frame. A GIF plays in real time and loops.
tp_status tp_write_png(tp_renderer *renderer, const tp_playback *replay, tp_output *output,
                       tp_error *error);
tp_status tp_write_gif(tp_renderer *renderer, const tp_playback *replay, tp_output *output,
                       tp_error *error);

#endif
