// Time for a rig: the machine's own, or that of an emulator, which passes only while one sleeps.
#ifndef CORE_UTIL_CLOCK_H_
#define CORE_UTIL_CLOCK_H_

#define TP_OPENING_TIME 3.0  // s, for a device's first answer

typedef struct {
  void *self;
  double (*now)(void *self);  // s
  void (*sleep_until)(void *self, double time);
} tp_clock;

// CLOCK_MONOTONIC.
tp_clock tp_real_clock(void);
double tp_real_time(void);

static inline double tp_now(tp_clock clock) {
  return clock.now(clock.self);
}

static inline void tp_sleep(tp_clock clock, double seconds) {
  clock.sleep_until(clock.self, tp_now(clock) + seconds);
}

#endif
