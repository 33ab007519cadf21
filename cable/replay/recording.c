#include "cable/replay/recording.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/text.h"

static const tp_vec3 kEye = {0.06F, -0.6F, 0.36F}, kTarget = {0.06F, 0, 0.02F};  // m
static const float kFocal = 1.1F;                                                // of the width

const char *const tp_step_picture_names[TP_STEP_PICTURES] = {
    "Camera", "Planner: board", "Before the last skill", "As it let go", "Now"};

void tp_route_recording_free(tp_route_recording *recording) {
  for (int i = 0; i < recording->step_count * TP_STEP_PICTURES; i++)
    tp_picture_free(&recording->steps[i / TP_STEP_PICTURES].pictures[i % TP_STEP_PICTURES]);
  free(recording->frames);
  *recording = (tp_route_recording){0};
}

void tp_record_frame(tp_route_recording *recording, const tp_route_frame *frame, int robot_parts) {
  if (recording->frame_count == recording->frame_room) {
    const int room = 2 * recording->frame_room + 64;
    tp_route_frame *frames = realloc(recording->frames, sizeof *frames * room);
    recording->lacks_memory |= !frames;
    if (!frames) return;
    recording->frames = frames;
    recording->frame_room = room;
  }
  recording->frames[recording->frame_count++] = *frame;
  recording->robot_parts = robot_parts;
}

void tp_record_step(tp_route_recording *recording, const tp_shot *shot, const tp_picture *views) {
  tp_picture *copies = recording->steps[recording->step_count++].pictures;
  for (int i = 0; i < (views ? TP_STEP_PICTURES : 1); i++) {
    const tp_picture *picture = i ? &views[i - 1] : &shot->colour;
    if (tp_picture_allocate(picture->width, picture->height, &copies[i], &(tp_error){0}) == TP_OK) {
      memcpy(copies[i].rgb, picture->rgb, (size_t)3 * picture->width * picture->height);
    } else {
      recording->lacks_memory = true;
    }
  }
}

const char *tp_decision_text(const tp_routing *routing, int number,
                             char text[TP_DECISION_TEXT_SIZE]) {
  char clip[TP_HINT_SIZE];
  const int decision = routing->decisions[number];
  if (decision == TP_ROUTE_DONE) {
    snprintf(text, TP_DECISION_TEXT_SIZE, "done");
  } else {
    snprintf(text, TP_DECISION_TEXT_SIZE, "%s, %.8s clip", tp_skill_name(decision % TP_SKILLS),
             tp_word_at(TP_CLIP_NAMES, routing->sensed.colours[decision / TP_SKILLS], clip));
  }
  return text;
}

const char *tp_frame_text(const tp_routing *routing, const tp_route_frame *frame,
                          char text[TP_DECISION_TEXT_SIZE]) {
  *text = '\0';
  if (frame->step < 0) return text;
  int length =
      snprintf(text, TP_DECISION_TEXT_SIZE, "Decision %d: %.32s. Routed:%s", frame->step + 1,
               tp_decision_text(routing, frame->step, (char[TP_DECISION_TEXT_SIZE]){0}),
               frame->routed ? "" : " none");
  for (int clip = 0; clip < frame->routed; clip++)
    length +=
        snprintf(text + length, TP_DECISION_TEXT_SIZE - length, "%s %s clip", clip ? "," : "",
                 tp_word_at(TP_CLIP_NAMES, routing->board.colours[clip], (char[TP_HINT_SIZE]){0}));
  return text;
}

const char *tp_outcome_text(const tp_routing *routing, char text[TP_DECISION_TEXT_SIZE]) {
  snprintf(text, TP_DECISION_TEXT_SIZE, "%d of %d clips in %d decisions", routing->routed, TP_CLIPS,
           routing->count);
  return text;
}

void tp_draw_route_frame(const tp_board *board, const tp_route_frame *frame, int robot_parts,
                         uint64_t look, const tp_picture *picture) {
  const tp_camera_model lens =
      tp_ideal_lens(picture->width, picture->height, kFocal * (float)picture->width);
  const tp_frame pose = tp_camera_aimed(kEye, kTarget);
  const tp_board_scene scene = {board->clips, board->colours, frame->particles,
                                TP_PARTICLES, frame->robot,   robot_parts,
                                look};
  tp_board_render(&scene, &lens, &pose, picture->rgb, NULL, NULL);
}
