// What a calibration has found out about a rig, and its file.
#ifndef HOST_SAFETY_RIG_CALIBRATION_H_
#define HOST_SAFETY_RIG_CALIBRATION_H_

#include "core/robot/rig_config.h"
#include "host/control/tracker.h"
#include "host/safety/hysteresis.h"
#include "infer/nn/policy.h"

#define TP_CALIBRATION_FORMAT "thread.calibration"

// The network's output at no pressure is minus this, and at the greatest plus it. So it can say
// that a shape is out of reach.
#define TP_PRESSURE_SPAN 0.6F

// A tendon's gain beyond these is a fault.
#define TP_LEAST_GAIN 0.6F
#define TP_GREATEST_GAIN 1.6F

typedef struct {
  bool emulated;
  tp_rig_soft soft;
  float pressure;  // kPa, the greatest that was explored; 0 with no chambers, and so no network
  tp_rig_frames frames;
  // Release 0.1.0 stored neither of the next two.
  bool has_references;
  tp_rig_frames stated;  // by the rig file at the time
  float vented[4];       // a vented segment's two bends and strain, and the beam's extra compliance
  float focal;           // pixels; NaN if the camera was not calibrated
  // Root mean squares on readings that were left out of the fits: m on each axis, rad, pixels, kPa.
  float position_error, angle_error, pixel_error, pressure_error;
  float lag;                                         // s, from a command to the springs' rest shape
  float max_curvature[TP_MAX_SEGMENTS], max_strain;  // that the pressures reach with some to spare
  tp_policy network;  // from the rest (kx, ky, strain) of each segment to what its chambers feel
  float hysteresis[3 * TP_MAX_SEGMENTS][TP_BACKLASHES];
  float gains[3 * TP_MAX_SEGMENTS];  // of tendons, from a command to the rest shape
  // The depth cameras that were calibrated, by their places in the rig file; the rest have NaN
  // errors.
  tp_camera_pose depth[TP_MAX_DEPTH_CAMERAS];
  tp_frame stated_depth[TP_MAX_DEPTH_CAMERAS];
  tp_mount depth_mounts[TP_MAX_DEPTH_CAMERAS];

  tp_backend *backend;  // the rest is for use
  tp_actor actor;
  tp_chamber chambers[3 * TP_MAX_SEGMENTS];  // as last commanded
  bool commanded;
} tp_rig_calibration;

// What is known of the rig before anything is measured. Free it even if this fails.
tp_status tp_rig_calibration_begin(const tp_rig *rig, const tp_robot *robot,
                                   tp_rig_calibration *model, tp_error *error);
// Fails unless the path can be written, and holds nothing but an earlier calibration. An
// emulated rig may not replace a real one's.
tp_status tp_rig_calibration_may_replace(const tp_rig *rig, tp_error *error);
tp_status tp_rig_calibration_save(const char *path, const tp_rig_calibration *model,
                                  tp_error *error);
// Free it even if this fails. It must not move.
tp_status tp_rig_calibration_load(const char *path, tp_rig_calibration *model, tp_error *error);
// Readies a model whose network has just been trained.
tp_status tp_rig_calibration_ready(tp_rig_calibration *model, tp_error *error);
// Safe on a zeroed model.
void tp_rig_calibration_free(tp_rig_calibration *model);

// Refuses a model that was made for another robot, pressure, set of frames or kind of rig.
tp_status tp_rig_calibration_suits(const tp_rig_calibration *model, const tp_rig *rig,
                                   const tp_robot *robot, tp_error *error);
// As calibrated, or as the rig file states it with its errors.
tp_camera_pose tp_rig_camera_pose(const tp_rig_calibration *model, const tp_rig *rig, int number);
// Gives the arm the measured lag, and limits that its pressures reach.
void tp_rig_calibration_narrow(const tp_rig_calibration *model, tp_arm *arm);
// The least clearance for plans: two standard deviations of all that the arm can be off by, and one
// of the cloud's, whose nearest points already stand proud of their surface.
float tp_rig_margin(const tp_rig_calibration *model, const tp_rig *rig);

// What the chambers must feel, as shares of the greatest pressure, which lie outside [0, 1] for a
// shape that is out of reach.
void tp_rig_calibration_pressures(const tp_rig_calibration *model, const float *rest_shape,
                                  float *shares);
// Commands in kPa, or rest shapes for tendons. It forgets earlier commands.
tp_actuation tp_rig_calibration_actuation(tp_rig_calibration *model);

#endif
