// An extended Kalman filter for an arm that senses only its joints and its tip's pose, and those
// late. It stands between the controller and the driver, and gives the whole arm as it is now.
//
// Beside the motion (soft_dynamics.h) it learns the stiffness, a load at the tip, and each
// channel's gain, backlash and slow bias. The filter runs at the time of the readings, and the
// commands since then carry its estimate on to the present.
#ifndef HOST_CONTROL_TIP_OBSERVER_H_
#define HOST_CONTROL_TIP_OBSERVER_H_

#include "host/control/soft_dynamics.h"
#include "host/control/soft_observer.h"

// Zeroed unless a driver's states hold only the joints and the tip's pose, in the base frame.
typedef struct {
  double delay;                       // s, of both, and of the pose that places the tip's images
  float position_noise, angle_noise;  // m and rad, the deviations on each axis
} tp_tip_sensor;

// Of an image's returns 0.1 m from the tip, which the arm is about to pass. m
static inline float tp_image_deviation(tp_tip_sensor sensor) {
  return hypotf(sensor.position_noise, 0.1F * sensor.angle_noise);
}

#define TP_USUAL_PLAY 0.065F  // of a channel's greatest command, either way

typedef struct tp_tip_observer tp_tip_observer;

// The arm is at rest, and its soft commands are rest shapes. `arm` must outlive the observer, which
// the caller frees with free().
tp_status tp_tip_observer_open(const tp_arm *arm, tp_tip_sensor sensor, tp_driver inner,
                               tp_tip_observer **observer, tp_error *error);
// Its states are of the present and have a backbone, and its images are placed by the present pose.
tp_driver tp_observed_driver(tp_tip_observer *self);
// From now on it goes by the commands alone.
void tp_tip_observer_distrust(tp_tip_observer *self);

// A channel's backlash, in the units of its command.
typedef struct {
  float output;  // that the channel has followed the command to
  float play;    // by which the command may be off that, either way
  float doubt;   // the deviation of the play
} tp_backlash;

typedef struct {
  tp_soft_belief soft;
  const tp_arm *loaded;                     // the arm with its load as a tool
  float load;                               // kg
  tp_backlash backlash[TP_SHORT_CHANNELS];  // [segments, 3]
  int steps;                                // commands so far
} tp_tip_belief;

void tp_tip_observer_belief(tp_tip_observer *self, tp_tip_belief *belief);
// The latest reading of the tip, as late as it came.
tp_frame tp_tip_observer_reading(const tp_tip_observer *self);
// How far that lay from its forecast; and by how many deviations along a unit direction.
tp_vec3 tp_tip_observer_miss(const tp_tip_observer *self);
float tp_tip_observer_surprise(const tp_tip_observer *self, tp_vec3 direction);

#endif
