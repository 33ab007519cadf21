// Episodes on all threads, each of which has a simulator, eyes, the skills and perhaps a vision
// router.
#ifndef CABLE_TRAIN_WORKERS_H_
#define CABLE_TRAIN_WORKERS_H_

#include "cable/planner/vit.h"
#include "cable/sim/simulator.h"
#include "cable/train/episode.h"
#include "train/common/thread_pool.h"

typedef struct {
  tp_backend *backend;
  tp_board_simulator simulator;
  tp_board_camera camera;
  tp_eyes eyes;
  tp_skills skills;
  tp_vision_router own;
  tp_router router;
  tp_route_stage stage;  // on the simulator
} tp_worker;

typedef struct {
  tp_device device;
  int threads;
  const char *skills;           // see tp_skills_open
  const tp_classifier *vision;  // or NULL
  tp_progress progress;
  tp_masker masker;  // see tp_eyes
} tp_workers;

// A zeroed worker, which must not move. Close it even if this fails.
tp_status tp_worker_open(const tp_workers *workers, tp_worker *worker, tp_error *error);
void tp_worker_close(tp_worker *worker);

// Lays the board of the routing's setting and seed in the simulator, and sets the hint.
tp_status tp_worker_lay(tp_worker *worker, tp_routing *routing, tp_error *error);
// The same, and then plays the episode.
tp_status tp_route_cable(tp_worker *worker, tp_router router, tp_routing *routing, tp_error *error);

typedef tp_status tp_worker_job(void *self, int job, tp_worker *worker, tp_error *error);
tp_status tp_workers_run(const tp_workers *workers, int jobs, tp_worker_job *run, void *self,
                         tp_error *error);

#endif
