// The threads that work on one element of a team or block operation (see ops.h): a warp or a block
// on the GPU, where its lanes then read neighbouring values, and one thread on the CPU.
#ifndef KERNELS_TEAM_H_
#define KERNELS_TEAM_H_

#include "core/math/vec3.h"

// Marks a loop whose turns are independent, for the CPU to vectorise.
#if defined(_OPENMP) && !defined(__CUDACC__)
#define TP_LANES _Pragma("omp simd")
#define TP_PRAGMA(text) _Pragma(#text)
// NOLINTNEXTLINE(bugprone-macro-parentheses): a clause takes a bare name
#define TP_LANES_LEAST(name) TP_PRAGMA(omp simd reduction(min : name))
#define TP_PRAGMA_LIST(...) _Pragma(#__VA_ARGS__)
#define TP_LANES_SUM(...) TP_PRAGMA_LIST(omp simd reduction(+ : __VA_ARGS__))
#else
#define TP_LANES
#define TP_LANES_SUM(...)
#define TP_LANES_LEAST(name)
#endif

// The same for a loop that holds structs, which GCC would keep in memory under `omp simd`.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define TP_INDEPENDENT_LANES _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#else
#define TP_INDEPENDENT_LANES
#endif

// In place of TP_INLINE, for a function with large local arrays. A GPU then calls it, so that those
// share their stack with the next call's, and its registers are its own.
#ifdef __CUDACC__
#define TP_CALLED static inline __noinline__ __host__ __device__
#else
#define TP_CALLED TP_INLINE
#endif

enum { TP_WARP = 32 };

// One thread, one warp or several whole warps.
typedef struct {
  int lane, size;
} tp_team;

TP_INLINE tp_team tp_alone(void) {
  const tp_team alone = {0, 1};
  return alone;
}

#if defined(__CUDA_ARCH__) || defined(TP_EMULATED_WARPS)
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is followed by a member's name
#define TP_TEAM(team) (team)

// The whole warp must call these. After a wait, each lane sees what the others wrote.
TP_INLINE void tp_team_wait(void) {
  __syncwarp();
}

// In a fixed order, and the same on every lane.
TP_INLINE float tp_team_sum(float value) {
  for (int apart = 16; apart > 0; apart /= 2) value += __shfl_xor_sync(0xffffffffU, value, apart);
  return value;
}

// Of numbers: a NaN is passed over.
TP_INLINE float tp_team_least(float value) {
  for (int apart = 16; apart > 0; apart /= 2)
    value = fminf(value, __shfl_xor_sync(0xffffffffU, value, apart));
  return value;
}

// The wait for a team of any size.
TP_INLINE void tp_team_sync(tp_team team) {
  if (team.size > TP_WARP) {
    __syncthreads();
  } else if (team.size > 1) {
    __syncwarp();
  }
}
#else
// A team is known to be one thread, so its loops are plain ones.
#define TP_TEAM(team) ((void)(team), tp_alone())

TP_INLINE void tp_team_wait(void) {}

TP_INLINE float tp_team_sum(float value) {
  return value;
}

TP_INLINE float tp_team_least(float value) {
  return value;
}

TP_INLINE void tp_team_sync(tp_team team) {
  (void)team;
}
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): they declare the index
#define TP_EACH_FROM(index, first, end, team) \
  for (int index = (first) + TP_TEAM(team).lane; index < (end); index += TP_TEAM(team).size)
#define TP_EACH(index, count, team) TP_EACH_FROM(index, 0, count, team)
// NOLINTEND(bugprone-macro-parentheses)

TP_INLINE float tp_team_most(float value) {
  return -tp_team_least(-value);
}

TP_INLINE bool tp_team_leads(tp_team team) {
  return TP_TEAM(team).lane == 0;
}

// A team can be laid out in rows of `width` lanes, a power of two. This is the lane's own row.
TP_INLINE tp_team tp_team_row(tp_team team, int width) {
  const tp_team row = {TP_TEAM(team).lane % width, width};
  return TP_TEAM(team).size < width ? tp_alone() : row;
}

// Which of those rows it is in, as a team with a lane for each.
TP_INLINE tp_team tp_team_rows(tp_team team, int width) {
  const tp_team rows = {TP_TEAM(team).lane / width, TP_TEAM(team).size / width};
  return TP_TEAM(team).size < width ? tp_alone() : rows;
}

TP_INLINE bool tp_in_first_warp(tp_team team) {
  return TP_TEAM(team).lane < TP_WARP;
}

#endif
