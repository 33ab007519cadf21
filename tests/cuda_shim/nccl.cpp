// An NCCL for the processes of one machine, over shared memory.
#include <fcntl.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "tests/cuda_shim/shim.h"

using namespace shim;

namespace {

constexpr int kMaxRanks = 8;
constexpr size_t kPart = 1 << 16;

struct Board {
  std::atomic<int> arrivals;
  size_t counts[kMaxRanks];
  float values[kMaxRanks][kPart];
};

}  // namespace

struct ncclComm {
  Board *board;
  int rank, count, meetings;

  void meet() {
    board->arrivals++;
    for (meetings++; board->arrivals < meetings * count;) usleep(50);
  }

  const char *sum(const float *from, float *to, size_t size) {
    for (size_t first = 0; first < size; first += kPart) {
      const size_t part = std::min(kPart, size - first);
      board->counts[rank] = size;
      std::copy_n(from + first, part, board->values[rank]);
      meet();
      if (std::count(board->counts, board->counts + count, size) != count) {
        return "the ranks sum different numbers of values";
      }
      for (size_t i = 0; i < part; i++) {
        to[first + i] = 0;
        for (int other = 0; other < count; other++) to[first + i] += board->values[other][i];
      }
      meet();
    }
    return nullptr;
  }
};

const char *ncclGetErrorString(ncclResult_t /*result*/) {
  return last_rule;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  snprintf(id->internal, sizeof id->internal, "/threadplan-nccl-%d", getpid());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *communicator, int count, ncclUniqueId id, int rank) {
  if (capturing() || count > kMaxRanks) return refuse(ncclInvalidUsage, "NCCL cannot start now");
  const int file = shm_open(id.internal, O_CREAT | O_RDWR, 0600);
  if (file < 0 || ftruncate(file, sizeof(Board)) != 0) return refuse(ncclInvalidUsage, "a bad id");
  void *board = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  *communicator = new ncclComm{static_cast<Board *>(board), rank, count, 0};
  (*communicator)->meet();
  shm_unlink(id.internal);
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*communicator*/, ncclResult_t *result) {
  *result = simulates("lost_link") ? refuse(ncclInvalidUsage, "a link is down") : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t communicator) {
  munmap(communicator->board, sizeof(Board));
  delete communicator;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t /*type*/,
                           ncclRedOp_t /*operation*/, ncclComm_t communicator,
                           cudaStream_t stream) {
  const auto held = lock();
  if (!on_device(from, count * sizeof(float)) || !on_device(to, count * sizeof(float))) {
    return refuse(ncclInvalidUsage, "a sum lies outside device memory");
  }
  // The shim runs this stream late, so only a rule can show that it might have run too early.
  if (!follows_another(stream))
    return refuse(ncclInvalidUsage, "a sum does not wait for its values");
  enqueue(stream, [=] {
    expose_all();
    return communicator->sum(static_cast<const float *>(from), static_cast<float *>(to), count);
  });
  return ncclSuccess;
}
