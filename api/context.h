// What the public interface's files share. The commands that do more than it offers use this too.
#ifndef API_CONTEXT_H_
#define API_CONTEXT_H_

#include <locale.h>

#include "infer/perception/fuse.h"
#include "infer/tasks/step_records.h"
#include "kernels/device_choice.h"
#include "rig/session.h"
#include "threadplan/rig.h"
#include "train/common/agent_jobs.h"

struct tp_context {
  tp_robot robot;
  tp_robot planned;               // a borrowing copy, within a rig's calibrated range
  tp_agent_settings settings;     // its safety is the user's own
  char robot_name[TP_PATH_SIZE];  // or its file; empty for the default one, or a plan's own
  char model_path[TP_PATH_SIZE], policy_path[TP_PATH_SIZE];
  tp_listener listener;
  float tracking_error, max_jerk;
  uint64_t seed;
  bool no_camera, force;
  tp_backend *backend;
  char why_cpu[TP_HINT_SIZE];  // or empty, unless `auto` passed over a GPU
  tp_device batch_device;      // of tp_plan_many; of no kind until a batch has repaid a GPU
  tp_agent agent;
  tp_agent_pool batch_agents;  // those of tp_plan_many, which borrow that one's model
  bool has_residual;           // has been opened, if the method has one

  // The scene.
  tp_gathering gathering;
  tp_sources sources;
  char scene_name[TP_PATH_SIZE];  // for messages; empty unless it came from a file
  tp_evidence evidence;
  tp_gathered counts;
  bool mapped;  // whether the planner's map is of that evidence alone

  tp_plan latest;                // that was planned or read,
  tp_plan_report report;         // and how,
  tp_plan history;               // and what led up to it
  tp_step_records latest_steps;  // if it has any
  tp_plan attempt;               // of the latest refusal, or empty

  // A caller's own loop, while the controller has a robot.
  tp_controller controller;
  const tp_state *state;  // of the step under way
  tp_command *command;
  tp_driver camera;
  bool declared_open;
  tp_step_records followed_steps;

  bool has_rig, has_simulated_scene;
  tp_rig_session session;
  const tp_operator *person;  // while that is connected
  tp_rig_calibration calibration;
  tp_error uncalibrated;  // why the session has no calibration
  tp_dynamics dynamics;
  tp_scene simulated;  // in MuJoCo, or in a rig's own emulator
  tp_sim *sim;         // while that is connected
};

// Files are read and written in this, since HDF5 may take one thread at a time, and the program's
// locale may write 0.5 with a comma. Gives the call's status.
#define API_AMONG_FILES(call) (api_enter_files(), api_leave_files(call))
void api_enter_files(void);
tp_status api_leave_files(tp_status status);

// tp_open for a caller that expects to make so many plans, one at a time.
tp_status api_open_for(const tp_settings *settings, double plans, tp_context **context,
                       tp_error *error);
// tp_open on a device that may have ranks. With no kind it takes the CPU.
tp_status api_open(const tp_settings *settings, tp_device device, tp_context **context,
                   tp_error *error);
tp_robot_facts api_robot_facts(const tp_robot *robot);
// For the present rig.
tp_safety api_safety(const tp_context *context);
// Reads the rig's calibration, if it has one that suits it, and opens the agent for that.
tp_status api_open_agent(tp_context *context, tp_error *error);
// Ends what api_connect began.
void api_disconnect(tp_context *context);
// Opens the residual policy, which planning alone does not need.
tp_status api_ready_to_move(tp_context *context, tp_error *error);
// Fails unless the context has a planner, and on a rig a calibration.
tp_status api_require_planner(const tp_context *context, tp_error *error);
// Fails unless there is a scene. With none, it scans the simulated one if it `may_scan`.
tp_status api_require_scene(tp_context *context, bool may_scan, tp_error *error);

static inline tp_checker *api_checker(const tp_context *context) {
  return tp_planner_checker(context->agent.planner);
}

#endif
