// The arm in MuJoCo, behind the robot interface.
#ifndef ENVS_SIM_SIM_H_
#define ENVS_SIM_SIM_H_

#include "core/robot/arm.h"
#include "core/robot/robot.h"
#include "core/sensor/cloud.h"
#include "envs/sim/score.h"
#include "threadplan/driver.h"

typedef struct tp_sim tp_sim;

// Builds the scene and lets the arm settle at its start. The seed draws the hidden stiffness and
// gains and the sensor's noise. `robot` must outlive the simulator. Separate simulators may run on
// separate threads. An arm that diverges as it settles fails as `send` does.
tp_status tp_sim_open(const tp_robot *robot, const tp_scene *scene, uint64_t seed, tp_sim **sim,
                      tp_error *error);
// Takes NULL too.
void tp_sim_close(tp_sim *sim);

// A soft command is a segment's rest (kx, ky, strain). `send` fails with TP_DEVICE and the reason
// "diverged" if the simulation does, and from then on. It refuses a command that is not finite,
// with the reason "bad_command". The caller ends the episode at tp_scene_time_limit.
tp_driver tp_sim_driver(tp_sim *sim);

// For an emulated rig, in place of that driver: one physics step at these joint velocities.
tp_status tp_sim_tick(tp_sim *sim, const double *velocities, const float *soft, tp_error *error);
// Counts the present pose as a control step's, for the score's smoothness.
tp_status tp_sim_record(tp_sim *sim, tp_error *error);
// Scores the arm's gap from something that is not in the scene. m
void tp_sim_note_gap(tp_sim *sim, float gap);

// For scoring and recording: no method may read these.
tp_frame tp_sim_tip(const tp_sim *sim);
void tp_sim_truth(const tp_sim *sim, tp_state *state);
tp_score tp_sim_score(const tp_sim *sim);
// The clock time spent so far in building MuJoCo's model and in its steps.
double tp_sim_engine_seconds(const tp_sim *sim);

// Rough dynamics are nearer to a real soft arm. Their readings hold only the joints and the tip's
// pose, and are late. The tip's images are placed by that pose.
typedef enum { TP_DYNAMICS_ORDINARY, TP_DYNAMICS_ROUGH } tp_dynamics;

#define TP_ROUGH_DELAY 0.1                         // s
#define TP_ROUGH_POSITION_NOISE 0.001F             // m, on each axis
#define TP_ROUGH_ANGLE_NOISE (0.5F * TP_PI / 180)  // rad, about each axis

const char *tp_dynamics_name(tp_dynamics dynamics);
// NULL is the ordinary ones.
tp_status tp_dynamics_parse(const char *name, tp_dynamics *dynamics, tp_error *error);
// Refuses rough ones for an arm whose tip cannot tell its shape.
tp_status tp_dynamics_suit(tp_dynamics dynamics, const tp_robot *robot, tp_error *error);
tp_dynamics tp_sim_dynamics(const tp_sim *sim);

// What the seed draws and no method may read.
typedef struct {
  float stiffness;                   // a factor on every soft spring
  float gains[3 * TP_MAX_SEGMENTS];  // factors on the soft commands
  // How far a command must turn back before its channel follows, as a share of the span from its
  // least value to its greatest.
  float backlash[3 * TP_MAX_SEGMENTS];
  float load;            // kg, at the tip
  tp_dynamics dynamics;  // which say what is sensed
} tp_sim_hidden;

tp_sim_hidden tp_sim_draw_hidden(uint64_t seed);
// The same for either dynamics. A seed has the same gains under both.
tp_sim_hidden tp_sim_draw(tp_dynamics dynamics, uint64_t seed);
// tp_sim_open under either dynamics.
tp_status tp_sim_open_under(tp_dynamics dynamics, const tp_robot *robot, const tp_scene *scene,
                            uint64_t seed, tp_sim **sim, tp_error *error);
// tp_sim_open with chosen hidden values. The seed draws only the noise.
tp_status tp_sim_open_with(const tp_robot *robot, const tp_scene *scene,
                           const tp_sim_hidden *hidden, uint64_t seed, tp_sim **sim,
                           tp_error *error);
// The engine's model and state.
struct tp_physics *tp_sim_physics(tp_sim *sim);

#endif
