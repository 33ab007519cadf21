// Joining the job that mpirun or srun has started.
#ifndef TRAIN_COMMON_MPI_LOAD_H_
#define TRAIN_COMMON_MPI_LOAD_H_

#include "core/util/comm.h"

typedef struct {
  double patience;  // s of silence after which a rank counts as lost
  // Called from any thread when a rank is lost or gives up. It must end the process, since the
  // other threads may be waiting for that rank for ever.
  void (*on_loss)(const tp_error *error);
} tp_ranks_settings;

// `*ranks` is NULL unless a launcher has started several processes. Only then is MPI loaded.
tp_status tp_ranks_open(const tp_ranks_settings *settings, tp_ranks **ranks, tp_error *error);

#endif
