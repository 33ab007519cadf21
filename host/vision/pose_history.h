// Where the arm has lately been, so that a late image can be placed by the pose of its moment. One
// thread writes it while another reads.
#ifndef HOST_VISION_POSE_HISTORY_H_
#define HOST_VISION_POSE_HISTORY_H_

#include <pthread.h>

#include "core/robot/arm.h"

typedef struct {
  double time;
  tp_frame tip;  // as sensed, which arcs can only come near to
  float config[TP_MAX_DOF];
} tp_past_pose;

#define TP_POSE_SPACING 0.01  // s, the least between two poses that are kept
enum { TP_KEPT_POSES = 256 };

// Start from the arm and PTHREAD_MUTEX_INITIALIZER.
typedef struct {
  const tp_arm *arm;
  pthread_mutex_t lock;
  tp_past_pose poses[TP_KEPT_POSES];  // a ring
  long count;                         // so far
  bool rests;                         // since the latest
} tp_pose_history;

void tp_pose_history_add(tp_pose_history *history, const tp_past_pose *pose);
// The arm has been stopped, so the latest pose holds until the next.
void tp_pose_history_rest(tp_pose_history *history);
// False if that is before the oldest pose, or over a control period after a moving arm's latest.
bool tp_pose_history_at(tp_pose_history *history, double time, tp_past_pose *pose);

#endif
