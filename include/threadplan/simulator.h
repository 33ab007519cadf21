// The benchmark's arm in MuJoCo. One thread uses a simulator at a time.
#ifndef THREADPLAN_SIMULATOR_H_
#define THREADPLAN_SIMULATOR_H_

#include "threadplan/threadplan.h"

#ifdef __cplusplus
extern "C" {
#endif

// One simulated arm in its scene.
typedef struct tp_simulator tp_simulator;

// All that the benchmark lets a method know. It borrows, until the next reset.
typedef struct {
  tp_cloud cloud;
  tp_request request;
} tp_briefing;

// The score of an episode.
typedef struct {
  bool success, collision;
  bool stopped;        // by a refusal to plan, a guard or a diverged simulation
  float tip_distance;  // m
  float clearance;     // m, the least from the body to the scene
  int steps;
  float path_deviation;  // m, at most, from the paths that a motion's steps follow; else NaN
} tp_result;

// Opens a simulator. NULL takes the default robot. After a failure `*simulator` is NULL.
tp_status tp_simulator_open(const char *robot, tp_simulator **simulator, tp_error *error);
// Frees a simulator, which may be NULL.
void tp_simulator_close(tp_simulator *simulator);
// The names, sizes and limits of the simulated robot.
tp_robot_facts tp_simulator_robot(const tp_simulator *simulator);

// "ordinary" or "rough", from the next reset on. Under rough dynamics a state is 0.1 s late, and
// holds the tip's noisy pose; its backbone is only the arcs that end there.
tp_status tp_simulator_set_dynamics(tp_simulator *simulator, const char *dynamics, tp_error *error);
// Starts an episode. `scene` is a file, or families with commas between. The seed draws the scene,
// the hidden dynamics and the noise. The calls below fail until this has succeeded.
tp_status tp_simulator_reset(tp_simulator *simulator, const char *scene, uint64_t seed,
                             tp_error *error);
// Gives the episode's scan, goal and start.
tp_status tp_simulator_briefing(const tp_simulator *simulator, tp_briefing *briefing,
                                tp_error *error);
// Reads the arm's sensors.
tp_status tp_simulator_sense(const tp_simulator *simulator, tp_state *state, tp_error *error);
// The tip's camera, as a tp_look. Its `self` is the simulator.
tp_status tp_simulator_look(void *self, tp_cloud *image, tp_error *error);
// Applies a command for one control period.
tp_status tp_simulator_send(tp_simulator *simulator, const tp_command *command, tp_error *error);

// A whole episode from the scene's start: by the context's method, from the briefing and with the
// tip's camera, or along a motion, which is judged by its steps if it has any. One that goes badly
// is still TP_OK. Reset before sending again.
tp_status tp_simulator_run(tp_simulator *simulator, tp_context *context, tp_error *error);
tp_status tp_simulator_track(tp_simulator *simulator, const tp_motion *motion, tp_error *error);

// Scores the episode so far.
tp_status tp_simulator_result(const tp_simulator *simulator, tp_result *result, tp_error *error);
// Writes the episode so far. It replaces no file but a simulated episode.
tp_status tp_simulator_save(tp_simulator *simulator, const char *path, tp_error *error);
// The 95% Wilson interval of a share.
void tp_share_interval(int hits, int count, double interval[2]);

// Many simulators of one robot as environments, with the observation, the actions and the reward of
// the baseline `rl`. The arrays are the caller's.
typedef struct {
  tp_simulator *const *simulators;
  int count, threads;
  const char *scene;
  const int64_t *seeds;  // [count]; a simulator is reset with its own, or if that is negative acts
  const float *actions;  // [count, actions], each within [-1, 1]
  float *observations;   // [count, observations]
  float *rewards;        // [count]
  bool *diverged;        // [count]
} tp_batch;

// The lengths of one observation and of one action, and the steps of an episode.
void tp_batch_sizes(const tp_simulator *simulator, int *observations, int *actions, int *steps);
// Resets or steps every simulator of the batch.
tp_status tp_batch_step(const tp_batch *batch, tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
