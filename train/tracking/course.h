// Random motions for a policy to learn tracking on. They need no scene and no planner.
#ifndef TRAIN_TRACKING_COURSE_H_
#define TRAIN_TRACKING_COURSE_H_

#include "core/util/random.h"
#include "host/control/soft_command.h"

// Moves from rest to rest, within the arm's limits, and pauses between some of them.
typedef struct {
  tp_plan plan;
  int lead_frames;                // these two as in tp_reference
  float lead_offset[TP_MAX_DOF];  // zero, unless the arm is first lifted out of its sag
} tp_course;

// Replaces the course, which starts zeroed, with one of `steps` or more after its lead. The caller
// frees its plan either way.
tp_status tp_course_draw(const tp_arm *arm, int steps, tp_random *random, tp_course *course,
                         tp_error *error);

static inline tp_reference tp_course_reference(const tp_course *course) {
  return (tp_reference){&course->plan, course->lead_frames, course->lead_offset};
}

#endif
