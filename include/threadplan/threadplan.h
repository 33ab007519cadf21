// Planning and control. docs/api.md has examples.
//
// A call that fails returns a status other than TP_OK and fills `error`. No call prints, exits or,
// unless it says so, keeps a pointer that it was given. One thread uses a context at a time;
// separate contexts may be used at once. A *configuration* is the joints, then (kx, ky, strain) for
// each soft segment.
#ifndef THREADPLAN_THREADPLAN_H_
#define THREADPLAN_THREADPLAN_H_

#include <stdint.h>

#include "threadplan/driver.h"

#ifdef __cplusplus
extern "C" {
#endif

// A robot, a model and the scene that they have been shown.
typedef struct tp_context tp_context;

// One of the results that the command prints, and with --json gives under `key`.
typedef struct {
  const char *key;  // NULL for a note to the user, which is text
  enum { TP_FINDING_TEXT, TP_FINDING_FLAG, TP_FINDING_NUMBER, TP_FINDING_LIST } kind;
  const char *text;
  double number;  // of a flag too; NaN if it is not known
  const float *values;
  int count;
  const char *format;  // printf's for one number, with its unit; NULL for one of little interest
} tp_finding;

// Is told what calls find, as they find it. It must not call the library. Each may be NULL.
typedef struct {
  void (*hear)(void *self, const tp_finding *finding);
  void *self;
  void (*progress)(const char *label, int64_t done, int64_t total, const char *note);
} tp_listener;

// What tp_open takes. Start from tp_default_settings(). A NULL name takes the default, as the
// command's flag would.
typedef struct {
  const char *robot, *model, *method, *device;
  const char *rig;  // a rig file, which then gives the robot, the floor and the speed
  int threads;      // 0 takes every core
  int candidates, steps;
  float margin;  // at its default the sensor's noise is added to it, unless `exact_margin` is set
  float floor;   // NaN takes the height that `plan` has, or 0
  const tp_vec3 *keep_out;  // two opposite corners of each box
  int keep_out_count;
  bool empty_world;           // whatever no return hides is free, even with no point within reach
  bool raw;                   // keep a cloud's stray points
  bool complete;              // the scene shows every surface, so nothing is hidden
  bool declare_open;          // every gap in a surface is a hole, and no dark patch
  const tp_vec3 *free_boxes;  // two opposite corners of each box that is known to be clear
  int free_box_count;
  float sensor_noise;  // a return's deviation; NaN measures it
  float timeout;       // of a search; 0 takes the default
  bool exact_margin;
  bool fp32;           // no products in bfloat16
  bool no_camera;      // runs and calibrations do without the tip's
  const char *plan;    // a plan's or an episode's file, whose robot is taken unless one is named
  const char *policy;  // the file of the method's policy
  const tp_vec3 *constant_residual;  // an offset in place of the residual policy
  float tracking_error;              // the tip's, on each axis; for confidence and touch
  // For tp_run in MuJoCo, or on a rig's own emulator: a scene's file, or a family to draw from.
  const char *scene, *family;
  uint64_t seed;         // of that scene, of its scan, and of a calibration
  tp_listener listener;  // is kept until the context is closed
  bool force;            // an output replaces any file, and not only one of its own kind
  float max_jerk;        // rad/s^3, of any joint in a plan that is made or checked; 0 is no bound
  // "ordinary" or "rough": those of tp_run in MuJoCo. Under rough ones tp_step reads the joints and
  // the tip's pose of a state, which are 0.1 s late, and not its backbone.
  const char *dynamics;
} tp_settings;

// How the files of a scene are read, as by the command's flags. Zero means not given.
typedef struct {
  const char *const *paths;  // of clouds, meshes, depth images, photographs, views files or bags
  int count;
  const char *units;        // "m", "cm", "mm", "in", "ft" or a number of metres
  const double *pose;       // x, y, z, qx, qy, qz, qw of the files' frame in the base's
  bool from_sensor;         // that frame's origin is where the sensor was
  const char *camera_info;  // the file of a depth image's intrinsics
  const tp_vec3 *crop;      // two opposite corners of the box whose points are kept
  const float *seen_at;     // [dof], at which the files show the robot, which is then removed
  const char *depth_model;  // for photographs
  const char *columns;     // of a table, its x, y and z: three names, or numbers from 1, and commas
  const char *rectified;   // "yes" or "no": whether the images' distortion is undone already
  bool opengl_frame;       // as `from_sensor`, of a sensor that looked along -z
  const char *topics;      // of a ROS bag, with commas between; NULL takes all that show depth
  const char *base_frame;  // the robot's base in that bag's TF; NULL takes base_link
} tp_scene_options;

// A robot's description. Its pointers last as long as the context or simulator that gave it.
typedef struct {
  const char *name, *joint_names[TP_MAX_JOINTS];
  int joint_count, segment_count, dof;
  const float *home, *lower, *upper;  // [dof]
  double control_period;
  bool slides[TP_MAX_JOINTS];  // such a joint is in metres
  int backbone_count;          // the points of a backbone, of which the last is the tip
} tp_robot_facts;

// A point for the tip to reach, and where the arm starts.
typedef struct {
  tp_vec3 goal;
  tp_vec3 direction;   // that the tip ends up pointing; zero leaves that free
  const float *start;  // [dof], or NULL for home
  uint64_t seed;
} tp_request;

// A plan: frames one control period apart, from rest to rest.
typedef struct {
  int frame_count;
  float *configs;  // [frame_count, dof]
  tp_vec3 goal, direction;
  // What the check found.
  float clearance;  // m, from the body to the nearest surface
  float confidence;
  bool unproven;         // it enters a gap that only a declaration makes a hole
  float unseen_depth;    // m, that the soft arm goes straight on into what was not seen
  const char *found_by;  // "network" or "search"; NULL for a motion from elsewhere
  uint64_t seal;         // a hash of the frames that passed the check, which shows any later change
  struct tp_step_record *steps;  // [step_count]; see threadplan/task.h. A plain goal's has none
  int step_count;
} tp_motion;

// The release, such as "0.1.0".
const char *tp_version(void);
// The settings that the command has when it is given no flags.
tp_settings tp_default_settings(void);
// Loads the robot and the models. NULL `settings` are the defaults. After a failure `*context` is
// NULL.
tp_status tp_open(const tp_settings *settings, tp_context **context, tp_error *error);
// Frees a context, which may be NULL.
void tp_close(tp_context *context);

// The names, sizes and limits of the context's robot.
tp_robot_facts tp_robot_of(const tp_context *context);
// From configs [count, dof] to backbones [count, backbone_count].
void tp_backbones(const tp_context *context, const float *configs, int count, tp_vec3 *backbones);
// The configuration [dof] nearest to a sensed arm: where its next plan starts.
void tp_configuration(const tp_context *context, const tp_state *state, float *config);

// These replace the scene or add to it, and clean the points as the command does; they may hold
// NaN. After a failure the scene is as it was. A motion that is being followed is checked again,
// and if it is now blocked tp_step brakes.
tp_status tp_set_cloud(tp_context *context, const tp_cloud *cloud, tp_error *error);
tp_status tp_add_cloud(tp_context *context, const tp_cloud *cloud, tp_error *error);
// Replaces the scene with a cloud or a mesh in the base frame, or with a views file.
tp_status tp_load_cloud(tp_context *context, const char *path, tp_error *error);
// Replaces the scene with files that are read by any of the command's options.
tp_status tp_load_scene(tp_context *context, const tp_scene_options *options, tp_error *error);
// Writes the first `most` openings, best first, and how many those are.
tp_status tp_list_holes(tp_context *context, tp_found_hole *holes, int most, int *count,
                        tp_error *error);
// The place among those of the opening that the scene's photographs show as `words`. NULL takes the
// default detector or text model.
tp_status tp_find_hole(tp_context *context, const char *words, const char *detector,
                       const char *text_model, int *hole, tp_error *error);

// These give a checked motion, for tp_motion_free, or after a failure an empty one. TP_UNSAFE
// means that there is no safe plan, and the message says why. A plan that starts where the latest
// one ended may use the space that that one swept. The latest that was planned or read keeps its
// own boxes and margin, beside the context's.
tp_status tp_plan_motion(tp_context *context, const tp_request *request, tp_motion *motion,
                         tp_error *error);
tp_status tp_load_motion(tp_context *context, const char *path, tp_motion *motion, tp_error *error);
// tp_load_motion with no check, as for a plan that the next is to start from.
tp_status tp_read_motion(tp_context *context, const char *path, tp_motion *motion, tp_error *error);
// Frees the frames and the steps of a motion that the library made.
void tp_motion_free(tp_motion *motion);
// Checks anyone's frames against the limits and the scene, and sets what the check found.
tp_status tp_check(tp_context *context, tp_motion *motion, tp_error *error);
// Writes a motion as .h5, or if it has passed a check as .csv or a ROS 2 JointTrajectory in .yaml.
tp_status tp_save_motion(const tp_context *context, const tp_motion *motion, const char *path,
                         tp_error *error);

// Control in a loop of your own, by the step and the guards that move the simulator and a rig.
// Gives the steps a depth camera at the tip, or with NULL none. It ends any motion.
void tp_set_camera(tp_context *context, tp_look *camera, void *self);
// Checks the motion and copies it. It is never replaced: if it turns out to be blocked, the arm
// brakes. `declared_open` acts as the setting `declare_open` does.
tp_status tp_follow(tp_context *context, const tp_motion *motion, bool declared_open,
                    tp_error *error);
// In place of tp_follow: the steps plan from the sensed arm, and then look and replan as `thread
// run` does. One that plans takes as long as a plan does. The request's start is not used.
tp_status tp_pursue(tp_context *context, const tp_request *request, tp_error *error);
// Call it once a control period until `done`, with the joints, the backbone and, on any clock,
// their time; 0 means that you have none. A soft command is each segment's rest shape. When a guard
// trips, the next steps brake and only then fail. After a failure stop the robot: `command` is not
// written, and the motion is over. With no camera, following allocates nothing until a guard trips.
tp_status tp_step(tp_context *context, const tp_state *state, tp_command *command, bool *done,
                  tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
