#include "host/vision/pose_history.h"

#include "core/math/rotation.h"

void tp_pose_history_add(tp_pose_history *history, const tp_past_pose *pose) {
  pthread_mutex_lock(&history->lock);
  history->poses[history->count++ % TP_KEPT_POSES] = *pose;
  history->rests = false;
  pthread_mutex_unlock(&history->lock);
}

void tp_pose_history_rest(tp_pose_history *history) {
  pthread_mutex_lock(&history->lock);
  history->rests = true;
  pthread_mutex_unlock(&history->lock);
}

static void interpolate(const tp_past_pose *from, const tp_past_pose *to, int dof, double time,
                        tp_past_pose *pose) {
  const float share = from == to ? 0 : (float)((time - from->time) / (to->time - from->time));
  const tp_frame turn =
      tp_frame_turned(tp_vec(0, 0, 0), tp_scale(tp_frame_turn(&from->tip, &to->tip), share));
  *pose = (tp_past_pose){time, .tip = tp_compose(&from->tip, &turn)};
  pose->tip.origin = tp_lerp(from->tip.origin, to->tip.origin, share);
  for (int i = 0; i < dof; i++)
    pose->config[i] = from->config[i] + share * (to->config[i] - from->config[i]);
}

static bool find(const tp_pose_history *history, double time, tp_past_pose *pose) {
  const long oldest = history->count > TP_KEPT_POSES ? history->count - TP_KEPT_POSES : 0;
  if (history->count == 0 || !(time >= history->poses[oldest % TP_KEPT_POSES].time)) return false;
  long later = history->count - 1;
  while (later > oldest && history->poses[(later - 1) % TP_KEPT_POSES].time > time) later--;
  const tp_past_pose *to = &history->poses[later % TP_KEPT_POSES];
  const bool holds = time >= to->time && (history->rests || later == oldest);
  if (!history->rests && time > to->time + fmax(history->arm->period, 2 * TP_POSE_SPACING))
    return false;
  interpolate(holds ? to : &history->poses[(later - 1) % TP_KEPT_POSES], to, history->arm->dof,
              time, pose);
  return true;
}

bool tp_pose_history_at(tp_pose_history *history, double time, tp_past_pose *pose) {
  pthread_mutex_lock(&history->lock);
  const bool found = find(history, time, pose);
  pthread_mutex_unlock(&history->lock);
  return found;
}
