// Pictures of the board, cast with no display.
#ifndef CABLE_SIM_CAMERA_H_
#define CABLE_SIM_CAMERA_H_

#include "cable/sim/cable.h"
#include "cable/sim/manipulator.h"

enum { TP_MAX_ARM_PARTS = 32, TP_MAX_BOARD_WIDTH = 2048 };

// What a pixel shows. The red, the green and the blue clip follow one another.
enum { TP_MASK_BOARD, TP_MASK_CABLE, TP_MASK_FIRST_CLIP, TP_MASK_HAND = 5, TP_MASK_LABELS };

extern const uint8_t tp_clip_colours[TP_CLIPS][3];

typedef struct {
  const tp_clip *clips;  // [TP_CLIPS]
  const int *colours;    // [TP_CLIPS], see tp_board
  const tp_vec3 *line;   // the cable's
  int points;
  const tp_round_part *robot;
  int robot_parts;
  // It alone draws the colours, the light and the texture, so they say nothing of the stiffness.
  uint64_t look;
} tp_board_scene;

// Row by row, so that no working space is needed. The lens has no distortion, and is at most
// TP_MAX_BOARD_WIDTH wide. `depths` and `labels` are [height, width], or NULL.
void tp_board_render(const tp_board_scene *given, const tp_camera_model *lens, const tp_frame *pose,
                     uint8_t *rgb, float *depths, uint8_t *labels);

// A simulated colour and depth camera, with noise.
typedef struct {
  tp_shot shot;
  uint8_t *labels;  // the true ones, to train on
  float *depth_noise;
  int8_t *colour_noise;
} tp_board_camera;

// A NULL lens takes the benchmark's camera, and then `pose` may be NULL. Close it either way.
tp_status tp_board_camera_open(const tp_camera_model *lens, const tp_frame *pose,
                               tp_board_camera *camera, tp_error *error);
void tp_board_camera_close(tp_board_camera *camera);
// The cable, the clips, the hand, and up to TP_MAX_ARM_PARTS more parts of a robot.
void tp_board_camera_shoot(tp_board_camera *camera, const tp_cable *cable, const tp_round_part *arm,
                           int arm_parts, uint64_t look);
// An optical frame at `eye` that looks at `target`, with the board's x to the right.
tp_frame tp_camera_aimed(tp_vec3 eye, tp_vec3 target);

#endif
