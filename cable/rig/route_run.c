#include "cable/rig/route_run.h"

#include <string.h>

#include "cable/replay/replay.h"

enum { ARM_STRIDE = 4 };  // of the cable's frames, since an arm is much slower than the flying hand

static tp_route_frame frame_of_board(const tp_board *board) {
  tp_route_frame frame = {.routed = tp_routed_count(board)};
  memcpy(frame.particles, board->particles, sizeof frame.particles);
  return frame;
}

int tp_frame_of_cable(const tp_cable *cable, const tp_emulated_board *emulated,
                      tp_route_frame *frame) {
  *frame = frame_of_board(&cable->board);
  tp_hand_parts(&cable->hand, cable->closure, frame->robot);
  return TP_HAND_PARTS +
         (emulated ? tp_emulated_arm_parts(emulated, frame->robot + TP_HAND_PARTS) : 0);
}

// A real board is seen only at each decision, and those are shown a second apart.
static void add_frame(tp_route_run *run) {
  tp_route_frame frame = frame_of_board(&run->routing.sensed);
  const int parts = run->cable ? tp_frame_of_cable(run->cable, run->session.emulated, &frame) : 0;
  frame.time =
      (float)(run->cable ? run->cable_frames * TP_CABLE_FRAME : run->recording.frame_count);
  frame.step = run->recording.step_count - 1;
  tp_record_frame(&run->recording, &frame, parts);
}

// What comes before the first decision is the cable settling.
static void watch(void *self, const tp_cable *cable) {
  (void)cable;
  tp_route_run *run = self;
  if (run->recording.step_count == 0) return;
  if (++run->cable_frames % (run->has_rig ? ARM_STRIDE : 1) == 0) add_frame(run);
}

static void decided(void *self, const tp_routing *routing, const tp_shot *shot,
                    const tp_picture *views, int decision) {
  (void)routing, (void)decision;
  tp_route_run *run = self;
  tp_record_step(&run->recording, shot, views);
  run->cable_frames++;
  add_frame(run);
}

tp_status tp_route_run_open(tp_route_run *run, const tp_workers *workers, const char *rig,
                            tp_error *error) {
  tp_route_stage *stage = &run->worker.stage;
  TP_TRY(tp_worker_open(workers, &run->worker, error));
  run->cable = &run->worker.simulator.cable;
  run->has_rig = rig != NULL;
  if (rig) {
    TP_TRY(tp_g1_session_open(&run->session, rig, error));
    run->cable = run->session.emulated ? &run->session.emulated->cable : NULL;
    stage->manipulator = tp_g1_manipulator(&run->session);
    stage->truth = run->cable ? &run->cable->board : NULL;
  }
  if (!run->records) return TP_OK;
  stage->decided = decided;
  stage->self = run;
  if (run->cable) run->cable->watch = watch, run->cable->self = run;
  return TP_OK;
}

void tp_route_run_close(tp_route_run *run) {
  tp_route_recording_free(&run->recording);
  tp_g1_session_close(&run->session);
  tp_worker_close(&run->worker);
}

tp_status tp_route_run_lay(tp_route_run *run, tp_setting setting, uint64_t seed, tp_error *error) {
  tp_route_recording_free(&run->recording);
  run->cable_frames = 0;
  run->routing = (tp_routing){setting, .seed = seed};
  if (!run->has_rig) return tp_worker_lay(&run->worker, &run->routing, error);
  const tp_board board = tp_board_sample(setting, seed);
  if (run->cable) run->routing.hint = tp_hint_for(setting, board.stiff);
  return tp_g1_session_begin(&run->session, &board, seed, error);
}

tp_status tp_route_run_write(tp_route_run *run, const char *path, tp_error *error) {
  add_frame(run);
  return tp_write_route_replay(&run->recording, &run->routing, path, error);
}
