// Scoring a method on a family of scenes.
#ifndef EVAL_BENCHMARK_H_
#define EVAL_BENCHMARK_H_

#include "eval/rollout.h"
#include "train/common/thread_pool.h"

typedef struct {
  const tp_robot *robot;
  tp_agent_settings agent;
  tp_device device;
  int threads;
  tp_family family;
  uint64_t first_seed;
  int episodes;
  bool looks;         // through the tip's camera
  const tp_rig *rig;  // an internal one that is calibrated, to run on; or NULL
  tp_progress progress;
  tp_dynamics dynamics;
} tp_benchmark;

typedef enum {
  TP_ENDING_FINISHED,  // as the method meant to, or at the last step
  TP_ENDING_REFUSED,   // before the arm moved
  TP_ENDING_STOPPED,   // by a guard
  TP_ENDING_DIVERGED,
} tp_trial_ending;

typedef struct {
  uint64_t seed;
  float hole;  // m, the target's diameter
  tp_score score;
  tp_trial_ending ending;
  char reason[32];             // of a refusal or a stop, such as "no_opening"
  int steps;                   // of control
  float sample_error;          // m, of the first raw sample; NaN if there was none
  int plans;                   // that the planner returned and the arm followed
  int colliding_plans;         // of those, on the true scene
  tp_tracking_error tracking;  // which a file of trials does not keep
} tp_trial;

// Hands each scene's rollout to `job`, on one of the threads of one of the ranks.
typedef tp_status tp_scene_job(void *self, int number, tp_rollout rollout, tp_error *error);
tp_status tp_benchmark_each(const tp_benchmark *benchmark, tp_scene_job *job, void *self,
                            tp_error *error);
// Fills trials [episodes]. The results do not depend on the number of threads or ranks.
tp_status tp_benchmark_run(const tp_benchmark *benchmark, tp_trial *trials, tp_error *error);

// Runs the rig's first episode with a blank residual policy, and saves that, adapted.
tp_status tp_benchmark_adapt(const tp_benchmark *benchmark, const char *path, tp_error *error);

// A share of the episodes, with its 95% Wilson interval.
typedef struct {
  double rate, low, high;
} tp_rate;

typedef struct {
  int episodes;
  tp_rate clean_success, success, collision, backbone_in_wall, refusal, guard_stop, divergence;
  double tip_distance, tip_deviation;  // m: the mean and the standard deviation
  double smoothness;                   // m^2, the mean
  double sample_error;                 // m, the median
  int plans, colliding_plans;
} tp_summary;

bool tp_is_clean_success(const tp_trial *trial);
tp_rate tp_wilson_rate(int hits, int count);
tp_status tp_summarise(const tp_trial *trials, int count, tp_summary *summary, tp_error *error);

#endif
