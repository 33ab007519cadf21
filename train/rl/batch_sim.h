// Many simulated arms that move together by the back end's own dynamics
// (kernels/dynamics/move_arms.h), far faster than in MuJoCo. They are for training alone: MuJoCo is
// the reference, and scores every policy.
//
// Starts and commands wait until tp_batch_sim_run carries them all out. All calls that name an arm
// may run for different arms at once.
#ifndef TRAIN_RL_BATCH_SIM_H_
#define TRAIN_RL_BATCH_SIM_H_

#include "envs/sim/sim.h"
#include "kernels/backend.h"

typedef struct tp_batch_sim tp_batch_sim;

// Refuses a rigid arm, and one with a tool on its tip.
tp_status tp_batch_sim_suits(const tp_robot *robot, tp_error *error);
// The back end and the robot must outlive the arms. Close them even if this fails.
tp_status tp_batch_sim_open(tp_backend *backend, const tp_robot *robot, int count,
                            tp_batch_sim **made, tp_error *error);
// Takes NULL too.
void tp_batch_sim_close(tp_batch_sim *sims);

// Begins an episode with the hidden values and the noise that tp_sim_open_under would draw. Refuses
// a scene that holds more than one wall, or any other shape.
tp_status tp_batch_sim_start(tp_batch_sim *sims, int number, tp_dynamics dynamics,
                             const tp_scene *scene, uint64_t seed, tp_error *error);
// As tp_sim_driver, with no camera. A command shows in what is read after the next run.
tp_driver tp_batch_sim_driver(tp_batch_sim *sims, int number);
// Lets the started arms settle, and moves those with a command through one control period.
tp_status tp_batch_sim_run(tp_batch_sim *sims, tp_error *error);

// No method may read these. Of the score, they give `success`, `diverged`, `tip_distance`, and as
// `collision` whether the soft arm has touched the wall.
void tp_batch_sim_truth(tp_batch_sim *sims, int number, tp_state *state);
tp_score tp_batch_sim_score(tp_batch_sim *sims, int number);

#endif
