// The ranks over MPI, as a module that is loaded only under a launcher. A thread on each rank keeps
// up a roll call, so a rank that dies or hangs is noticed however long the others compute.
// The same thread watches the calls to the rank's GPU, and the rank's own work.
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "train/common/mpi_load.h"

enum { MAX_SUMS = 64, NANOSECONDS_BETWEEN_POLLS = 10000000 };

// MPI has one world for a process.
static struct {
  tp_ranks ranks;
  tp_ranks_settings settings;
  MPI_Comm roll_call;
  pthread_t caller;
  atomic_bool leaving, all_left;
  atomic_int gpu_calls;      // that are under way
  atomic_bool gpu_progress;  // since the roll call last looked
  double gpu_stall;          // s without any
  atomic_bool reporting;     // a failure, for which it has a time-out of its own
  double worked, idle;       // s of the other threads' processor time, and s since that last grew
  MPI_Request sums[MAX_SUMS];
  int sum_count;
} job;

static void require(int code) {
  if (code == MPI_SUCCESS) return;
  char cause[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, cause, &length);
  tp_error error;
  tp_error_set(&error, "rank_lost", "MPI failed on rank %d: %s", job.ranks.rank, cause);
  job.settings.on_loss(&error);
}

// Returns the seconds that it waited, as the clock would count them if this process were never
// suspended. A scheduler may suspend a whole job, and that loses no rank.
static double pause_briefly(void) {
  nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_BETWEEN_POLLS}, NULL);
  return 1e-9 * NANOSECONDS_BETWEEN_POLLS;
}

static void abandon(tp_ranks *ranks, const tp_error *failure) {
  tp_error error = *failure;
  tp_error_prefix(&error, "rank %d", ranks->rank);
  job.settings.on_loss(&error);
}

static void watch(tp_ranks *ranks, bool entering) {
  (void)ranks;
  job.gpu_calls += entering ? 1 : -1;
  job.gpu_progress = true;
}

static double seconds_on(clockid_t clock) {
  struct timespec time = {0};
  clock_gettime(clock, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// A rank that waits for the others spins, so one that uses no processor time is blocked, as on a
// lock or a file system that has gone.
static bool is_idle(void) {
  const double least_share = 0.001;  // of the time-out; MPI's own threads stir now and then
  const double worked = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - seconds_on(CLOCK_THREAD_CPUTIME_ID);
  if (worked - job.worked < least_share * job.settings.patience)
    return !job.leaving && !job.reporting && job.gpu_calls == 0;
  job.worked = worked;
  return false;
}

static void give_up(const char *cause) {
  tp_error error;
  tp_error_set(&error, "rank_lost", "%s for %g s", cause, job.settings.patience);
  abandon(&job.ranks, &error);
}

static double pause_and_watch(void) {
  const double paused = pause_briefly();
  const bool stalled = !atomic_exchange(&job.gpu_progress, false) && job.gpu_calls > 0;
  job.gpu_stall = stalled ? job.gpu_stall + paused : 0;
  job.idle = is_idle() ? job.idle + paused : 0;
  if (job.gpu_stall >= job.settings.patience)
    give_up("its GPU has hung, or has waited for another rank's,");
  if (job.idle >= job.settings.patience) give_up("it has been blocked, perhaps on a file,");
  return paused;
}

static void *call_the_roll(void *unused) {
  for (int all_leaving = 0; !all_leaving; pause_and_watch()) {
    const int leaving = job.leaving;
    MPI_Request request = MPI_REQUEST_NULL;
    require(MPI_Iallreduce(&leaving, &all_leaving, 1, MPI_INT, MPI_LAND, job.roll_call, &request));
    int answered = 0;
    double waited = 0;
    while (!answered && waited < job.settings.patience) {
      require(MPI_Test(&request, &answered, MPI_STATUS_IGNORE));
      if (!answered) waited += pause_and_watch();
    }
    if (answered) continue;
    tp_error error;
    tp_error_set(&error, "rank_lost", "rank %d has had no answer from another rank for %g s",
                 job.ranks.rank, job.settings.patience);
    job.settings.on_loss(&error);
  }
  job.all_left = true;
  return unused;
}

static void broadcast(tp_ranks *ranks, int from_rank, void *bytes, int size) {
  (void)ranks;
  require(MPI_Bcast(bytes, size, MPI_BYTE, from_rank, MPI_COMM_WORLD));
}

static void merge(tp_ranks *ranks, void *items, int count, size_t size) {
  int firsts[TP_MAX_RANKS];
  int counts[TP_MAX_RANKS];
  for (int rank = 0; rank < ranks->count; rank++) {
    const tp_share share = tp_share_of(rank, ranks->count, count);
    firsts[rank] = share.first;
    counts[rank] = share.count;
  }
  MPI_Datatype item = MPI_DATATYPE_NULL;  // MPI counts in ints, which the bytes could outgrow
  require(MPI_Type_contiguous((int)size, MPI_BYTE, &item));
  require(MPI_Type_commit(&item));
  require(MPI_Allgatherv(MPI_IN_PLACE, 0, item, items, counts, firsts, item, MPI_COMM_WORLD));
  require(MPI_Type_free(&item));
}

static void await_sums(tp_ranks *ranks) {
  (void)ranks;
  for (int i = 0; i < job.sum_count; i++) require(MPI_Wait(&job.sums[i], MPI_STATUS_IGNORE));
  job.sum_count = 0;
}

static void start_sum(tp_ranks *ranks, float *values, int count) {
  if (job.sum_count == MAX_SUMS) await_sums(ranks);
  require(MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD,
                         &job.sums[job.sum_count++]));
}

static void meet(tp_ranks *ranks, const tp_error *failure) {
  MPI_Request request = MPI_REQUEST_NULL;
  require(MPI_Ibarrier(MPI_COMM_WORLD, &request));
  double waited = 0;
  job.reporting = failure != NULL;
  for (int met = 0; failure && !met; waited += pause_briefly()) {
    if (waited >= job.settings.patience) abandon(ranks, failure);
    require(MPI_Test(&request, &met, MPI_STATUS_IGNORE));
  }
  require(MPI_Wait(&request, MPI_STATUS_IGNORE));
  job.reporting = false;
}

static bool leave(tp_ranks *ranks, double seconds) {
  (void)ranks;
  job.leaving = true;
  while (!job.all_left && seconds > 0) seconds -= pause_briefly();
  return job.all_left;
}

static void close_ranks(tp_ranks *ranks) {
  (void)ranks;
  pthread_join(job.caller, NULL);
  MPI_Comm_free(&job.roll_call);
  MPI_Finalize();
}

static void find_place(tp_ranks *ranks) {
  MPI_Comm machine = MPI_COMM_NULL;
  require(MPI_Comm_rank(MPI_COMM_WORLD, &ranks->rank));
  require(MPI_Comm_size(MPI_COMM_WORLD, &ranks->count));
  require(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  require(MPI_Comm_rank(machine, &ranks->local_rank));
  require(MPI_Comm_size(machine, &ranks->local_count));
  require(MPI_Comm_free(&machine));
}

__attribute__((visibility("default"))) tp_status tp_mpi_open(const tp_ranks_settings *settings,
                                                             int launched, tp_ranks **ranks,
                                                             tp_error *error) {
  int threading = MPI_THREAD_SINGLE;
  if (MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threading) != MPI_SUCCESS ||
      threading != MPI_THREAD_MULTIPLE) {
    return TP_FAIL(error, TP_SYSTEM, "no_mpi", "MPI does not start with MPI_THREAD_MULTIPLE");
  }
  job.settings = *settings;
  job.ranks = (tp_ranks){.broadcast = broadcast,
                         .merge = merge,
                         .start_sum = start_sum,
                         .await_sums = await_sums,
                         .meet = meet,
                         .abandon = abandon,
                         .watch = watch,
                         .leave = leave,
                         .close = close_ranks};
  require(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  find_place(&job.ranks);
  // Otherwise each process would do the whole job, and all would write the same files.
  if (job.ranks.count != launched) {
    MPI_Finalize();
    return TP_FAIL(error, TP_SYSTEM, "no_mpi",
                   "%d processes were started, but MPI joins %d: use the launcher of the MPI that "
                   "this was built with, or give srun --mpi=pmix",
                   launched, job.ranks.count);
  }
  require(MPI_Comm_dup(MPI_COMM_WORLD, &job.roll_call));
  if (pthread_create(&job.caller, NULL, call_the_roll, NULL) != 0) return TP_NO_MEMORY(error);
  *ranks = &job.ranks;
  return TP_OK;
}
