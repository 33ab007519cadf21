#include "tests/cuda_shim/one_thread.h"

__attribute__((flatten)) void lm_step_alone(const tp_lm_step_args *args, int index, tp_team team,
                                            tp_lm_step_memory *memory) {
  tp_lm_step_element(args, index, team, memory);
}
