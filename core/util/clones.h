// Marks a host function whose loops gain from wide vectors. It is compiled for each instruction
// level, with all that it calls, and the loader picks one. The results are the same on each.
#ifndef CORE_UTIL_CLONES_H_
#define CORE_UTIL_CLONES_H_

#include <limits.h>  // which says whether the C library is glibc

// The sanitizers' runtimes are not ready when the loader picks.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define TP_CLONED __attribute__((flatten, target_clones("default", "avx2")))
// For short loops over many points, whose x, y and z only AVX-512 can part in one step.
#define TP_CLONED_WIDE __attribute__((flatten, target_clones("default", "avx2", "avx512f")))
#else
#define TP_CLONED
#define TP_CLONED_WIDE
#endif

#endif
