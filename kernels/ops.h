// The one table of operations, which the CPU and CUDA back ends both fill.
//
// Every array that an operation is given lies in the back end's memory; the argument structs
// themselves lie on the host. Operations run in order, allocate nothing and return nothing: the
// first failure is kept, and `finish` reports it.
#ifndef KERNELS_OPS_H_
#define KERNELS_OPS_H_

#include <stddef.h>

#include "core/util/comm.h"
#include "kernels/collision/cloud_ops.h"
#include "kernels/diffusion/ops.h"
#include "kernels/dynamics/move_arms.h"
#include "kernels/map/region_frontier.h"
#include "kernels/nn/cross_entropy.h"
#include "kernels/nn/tensor_ops.h"
#include "kernels/rl/baseline_ops.h"
#include "kernels/rl/observation_reward.h"
#include "kernels/rl/sac_ops.h"
#include "kernels/trajopt/ops.h"

// An element operation NAME is a struct tp_NAME_args whose `int count` is the number of independent
// elements, and a TP_INLINE function tp_NAME_element(const tp_NAME_args *, int index) that both
// back ends compile. They supply only the loop. The second column is the fewest elements that are
// worth a CPU thread.
#define TP_ELEMENT_OPS(X) \
  TP_CLASS_OPS(X)         \
  TP_CLOUD_OPS(X)         \
  TP_DIFFUSION_OPS(X) TP_ROLLOUT_OPS(X) TP_SAC_OPS(X) TP_BASELINE_OPS(X)

// A team operation's function takes a tp_team too, whose lanes share the element's work.
#define TP_TEAM_OPS(X) TP_DIFFUSION_TEAM_OPS(X) TP_DYNAMICS_TEAM_OPS(X) TP_SAC_TEAM_OPS(X)

// A block operation's takes a team of as many threads as the third column says, and then the
// team's own tp_NAME_memory, which starts undefined.
#define TP_BLOCK_OPS(X) TP_PATH_OPS(X) TP_MAP_OPS(X)

typedef struct tp_backend tp_backend;

// Work that is done again and again. Start from zero.
typedef struct {
  bool has_run;
  void *recording;
} tp_graph;

// One multiprocessor of a GPU reads so many in about 40 us.
enum { TP_SMALL_WEIGHTS = 1 << 20 };

// A promise about a run of operations, which lets a back end join them (see `fuse`).
typedef struct {
  // The rows or elements of each operation belong in equal shares to so many items, and none reads
  // what the run has written for another item. 0 promises nothing.
  int items;
  bool small;  // it has at most TP_SMALL_WEIGHTS, so that each item can read them all
} tp_fusion;

typedef struct {
  // Zeroed and aligned to 256 bytes. NULL when memory has run out.
  void *(*allocate)(tp_backend *backend, size_t bytes);
  void (*release)(tp_backend *backend, void *memory);
  void (*upload)(tp_backend *backend, void *to, const void *from_host, size_t bytes);
  // Waits for the operations before it.
  void (*download)(tp_backend *backend, void *to_host, const void *from, size_t bytes);
  void (*zero)(tp_backend *backend, void *memory, size_t bytes);
  // Waits for every operation.
  tp_status (*finish)(tp_backend *backend, tp_error *error);
  void (*close)(tp_backend *backend);

  // Lays out a weight [outputs, inputs] for a `linear` with the same `bf16`; free it with
  // `release`. NULL when memory has run out.
  void *(*pack)(tp_backend *backend, const float *weight, int outputs, int inputs, bool bf16);
  // Makes room for rounding the operands of a linear layer of up to this size, which must come
  // before it runs with `bf16`. False when memory has run out.
  bool (*reserve)(tp_backend *backend, int rows, int inputs, int outputs);

  // Copies a multiple of TP_ROUNDED_RUN values to bfloat16. NULL in a back end that has no use for
  // such copies.
  void (*round)(tp_backend *backend, const float *values, uint16_t *rounded, int count);

  // Makes a promise about the operations up to the next call, and returns the one that it replaces.
  // Under a promise, call only the listed operations of tensors, elements and teams, and `round`.
  // Gradients of parameters are complete only once a call has promised nothing, and until then the
  // layers' inputs must not change.
  tp_fusion (*fuse)(tp_backend *backend, tp_fusion promise);

  // Calls `work`, or replays what it did before. So it must run the same operations with the same
  // arguments each time, and neither allocate, upload, download nor finish.
  void (*repeat)(tp_backend *backend, tp_graph *graph, void (*work)(void *), void *context);
  // Frees a graph, and leaves it ready for other work.
  void (*forget)(tp_backend *backend, tp_graph *graph);

  // Sums values in place over the device's ranks, beside the operations that follow. Only those
  // after `await_sums` may touch them.
  void (*start_sum)(tp_backend *backend, float *values, int count);
  void (*await_sums)(tp_backend *backend);

  // For measuring, or NULL: keeps every multiplier busy for a moment with no use of memory, and
  // returns the floating-point operations that it did.
  double (*saturate)(tp_backend *backend);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member
#define TP_TENSOR_ENTRY(name) void (*name)(tp_backend * backend, const tp_##name##_args *args);
#define TP_ELEMENT_ENTRY(name, ...) TP_TENSOR_ENTRY(name)
  TP_TENSOR_OPS(TP_TENSOR_ENTRY)
  TP_ELEMENT_OPS(TP_ELEMENT_ENTRY)
  TP_TEAM_OPS(TP_ELEMENT_ENTRY)
  TP_BLOCK_OPS(TP_ELEMENT_ENTRY)
#undef TP_ELEMENT_ENTRY
#undef TP_TENSOR_ENTRY
} tp_ops;

typedef enum { TP_ANY_DEVICE, TP_CPU, TP_CUDA } tp_device_kind;

// Where and how to compute. Zero leaves the choice open.
typedef struct {
  tp_device_kind kind;
  bool fp32;        // never round to bfloat16
  tp_ranks *ranks;  // or NULL. The ranks on a machine each take a GPU of their own
  int gpu;          // which of those that are visible, where there are no ranks
  bool cudnn;       // attention may go to cuDNN. A back end clears it if that cannot serve
} tp_device;

typedef struct {
  char uuid[16];
  char software[64];  // the driver's version, and a mark of the back end's build
} tp_gpu_identity;

// One thread uses a back end at a time. Threads that plan side by side each open their own.
struct tp_backend {
  const tp_ops *ops;
  tp_device device;     // as it was opened, but with its kind settled
  char name[128];       // such as "cpu (avx2, fp32, 2 threads)"
  int threads;          // for the host's loops too
  bool on_host;         // whether its memory is the host's
  bool bf16;            // whether linear layers may be given `bf16`
  tp_gpu_identity gpu;  // zero on the CPU
  void *state;
};

// TP_RUN(backend, linear, .rows = 8, ...)
#define TP_RUN(backend, name, ...) (backend)->ops->name(backend, &(tp_##name##_args){__VA_ARGS__})

#endif
