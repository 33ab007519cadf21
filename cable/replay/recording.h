// What a replay of one route is made from: the board and the robot over time, and what was seen at
// each decision.
#ifndef CABLE_REPLAY_RECORDING_H_
#define CABLE_REPLAY_RECORDING_H_

#include "cable/train/episode.h"

enum { TP_MAX_DRAWN_PARTS = TP_HAND_PARTS + TP_MAX_ARM_PARTS, TP_DECISION_TEXT_SIZE = 96 };
enum { TP_STEP_PICTURES = 1 + TP_ROUTE_VIEWS };

typedef struct {
  float time;  // s
  int step;    // the latest decision, or -1
  int routed;
  tp_vec3 particles[TP_PARTICLES];
  tp_round_part robot[TP_MAX_DRAWN_PARTS];  // [robot_parts]: the hand, and then any arm
} tp_route_frame;

// The camera's image, and then the planner's views, which are empty if it was shown none.
typedef struct {
  tp_picture pictures[TP_STEP_PICTURES];
} tp_route_step;

// Starts zeroed.
typedef struct {
  int robot_parts;
  tp_route_frame *frames;
  int frame_count, frame_room;
  tp_route_step steps[TP_MAX_DECISIONS];
  int step_count;
  bool lacks_memory;  // so something was left out, and no replay is written
} tp_route_recording;

// Leaves it empty and ready for use.
void tp_route_recording_free(tp_route_recording *recording);
// Every frame has as many parts.
void tp_record_frame(tp_route_recording *recording, const tp_route_frame *frame, int robot_parts);
// `views` may be NULL.
void tp_record_step(tp_route_recording *recording, const tp_shot *shot, const tp_picture *views);

// These return `text`. The first is as "pull, red clip".
const char *tp_decision_text(const tp_routing *routing, int number,
                             char text[TP_DECISION_TEXT_SIZE]);
const char *tp_frame_text(const tp_routing *routing, const tp_route_frame *frame,
                          char text[TP_DECISION_TEXT_SIZE]);
const char *tp_outcome_text(const tp_routing *routing, char text[TP_DECISION_TEXT_SIZE]);
extern const char *const tp_step_picture_names[TP_STEP_PICTURES];

// The frame among the board's clips, from the front and above. `look` is as in tp_board_scene.
void tp_draw_route_frame(const tp_board *board, const tp_route_frame *frame, int robot_parts,
                         uint64_t look, const tp_picture *picture);

#endif
