#include "cable/train/workers.h"

#include <stdlib.h>

typedef struct {
  tp_worker *states;
  tp_worker_job *run;
  void *self;
} shared_state;

tp_status tp_worker_open(const tp_workers *workers, tp_worker *worker, tp_error *error) {
  tp_device device = workers->device;
  device.ranks = NULL;
  TP_TRY(tp_backend_open(device, 1, &worker->backend, error));
  TP_TRY(tp_skills_open(worker->backend, workers->skills, &worker->skills, error));
  TP_TRY(tp_eyes_open(NULL, &worker->eyes, error));
  worker->eyes.masker = workers->masker;
  TP_TRY(tp_board_camera_open(NULL, NULL, &worker->camera, error));
  worker->simulator.camera = &worker->camera;
  worker->stage = (tp_route_stage){tp_simulated_manipulator(&worker->simulator), &worker->eyes,
                                   &worker->skills, .truth = &worker->simulator.cable.board};
  return workers->vision ? tp_vision_router_open(worker->backend, workers->vision, &worker->own,
                                                 &worker->router, error)
                         : TP_OK;
}

void tp_worker_close(tp_worker *worker) {
  tp_vision_router_close(&worker->own);
  tp_skills_close(&worker->skills);
  tp_eyes_close(&worker->eyes);
  tp_board_camera_close(&worker->camera);
  tp_backend_close(worker->backend);
}

tp_status tp_worker_lay(tp_worker *worker, tp_routing *routing, tp_error *error) {
  const tp_board board = tp_board_sample(routing->setting, routing->seed);
  routing->hint = tp_hint_for(routing->setting, board.stiff);
  return tp_board_simulator_start(&worker->simulator, &board, routing->seed, error);
}

tp_status tp_route_cable(tp_worker *worker, tp_router router, tp_routing *routing,
                         tp_error *error) {
  TP_TRY(tp_worker_lay(worker, routing, error));
  return tp_route_play(&worker->stage, router, routing, error);
}

static tp_status run_job(void *self, int job, int thread, tp_error *error) {
  const shared_state *all = self;
  return all->run(all->self, job, &all->states[thread], error);
}

tp_status tp_workers_run(const tp_workers *workers, int jobs, tp_worker_job *run, void *self,
                         tp_error *error) {
  shared_state all = {calloc((size_t)workers->threads, sizeof(tp_worker)), run, self};
  if (!all.states) return TP_NO_MEMORY(error);
  tp_status status = TP_OK;
  for (int i = 0; i < workers->threads && status == TP_OK; i++)
    status = tp_worker_open(workers, &all.states[i], error);
  if (status == TP_OK)
    status = tp_jobs_run(
        &(tp_jobs){jobs, workers->threads, &all, run_job, .progress = workers->progress}, error);
  for (int i = 0; i < workers->threads; i++) tp_worker_close(&all.states[i]);
  free(all.states);
  return status;
}
