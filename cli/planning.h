// The flags that become the library's settings, and the context that those open.
#ifndef CLI_PLANNING_H_
#define CLI_PLANNING_H_

#include "cli/options.h"
#include "threadplan/threadplan.h"

// Start from cli_planning_defaults().
typedef struct {
  tp_settings settings;  // its margin is NaN unless given
  cli_numbers keep_out, declared_free, constant_residual;
  tp_context *context;
} cli_planning;

// Rows for a table of options.
// clang-format off
#define CLI_ROBOT_OPTION(name) \
  {"--robot", "NAME|FILE", "the robot (default: ur5-soft2)", .input = (name)}
#define CLI_SAMPLING_OPTIONS(planning) \
  CLI_ROBOT_OPTION(&(planning)->settings.robot), \
  CLI_GROUP(CLI_METHOD_GROUP, \
  {"--model", "NAME|FILE", "the denoiser (default: the shipped ones, by method, arm and scene)", .input = &(planning)->settings.model}, \
  {"--candidates", "N", "paths sampled at once", .integer = &(planning)->settings.candidates, \
   .low = 1, .high = 256}, \
  {"--steps", "N", "denoising steps (default: the model's)", \
   .integer = &(planning)->settings.steps, .low = 1, .high = 1000}, \
  CLI_TIMEOUT_OPTION(planning))
#define CLI_TIMEOUT_OPTION(planning) \
  {"--timeout", "S", "how long a search may go on, in seconds (default: 5)", \
   .number = &(planning)->settings.timeout, .low = 0.001, .high = 3600}
#define CLI_METHOD_OPTION(planning) CLI_GROUP(CLI_METHOD_GROUP, \
  {"--method", "NAME", "default, no-prior, network-only, paper or diffusion; for 'run' also bc, rl, bc-rl or expert", .text = &(planning)->settings.method})
#define CLI_POLICY_OPTIONS(planning) CLI_GROUP(CLI_METHOD_GROUP, \
  {"--policy", "FILE", "the method's policy (default: the shipped one)", .input = &(planning)->settings.policy}, \
  {"--constant-residual", "X,Y,Z", "an offset in metres, in place of the residual policy; 0,0,0 for none", \
   .numbers = &(planning)->constant_residual, .low = 3, .high = 3})
#define CLI_SAFETY_OPTIONS(planning) CLI_GROUP(CLI_MAP_GROUP, \
  {"--margin", "M", "the least clearance, in metres (default: 0.002 plus the sensor's noise, or a rig's own)", .number = &(planning)->settings.margin}, \
  {"--sensor-noise", "M", "the standard deviation of a measured point, in metres (default: measured from the data)", \
   .number = &(planning)->settings.sensor_noise, .high = 0.05}, \
  {"--complete", NULL, "the files show every surface, so nothing is hidden", .on = &(planning)->settings.complete}, \
  {"--empty-world", NULL, "all space that no measured point hides is free, even with no point within reach", .on = &(planning)->settings.empty_world}, \
  {"--declare-open", NULL, "each gap in a surface is a hole, and not a dark patch", .on = &(planning)->settings.declare_open})
#define CLI_PLANNED_RIG_OPTION(planning) \
  {"--rig", "FILE", "take the robot, floor, margin and speed of this calibrated rig, which is not moved", .input = &(planning)->settings.rig}
#define CLI_FAMILY_OPTION(name) \
  {"--family", "NAME", "draw the scene from this family, by --seed", .text = (name)}

#define CLI_DYNAMICS_OPTION(planning) \
  {"--dynamics", "NAME", "the simulated arm's dynamics: ordinary, or rough with backlash, a load and a late tip sensor", .text = &(planning)->settings.dynamics}
#define CLI_FLOOR_OPTION(planning) CLI_GROUP(CLI_MAP_GROUP, \
  {"--floor", "Z", "the floor's height, in metres (default: 0)", .number = &(planning)->settings.floor})
#define CLI_BOX_OPTIONS(planning) CLI_GROUP(CLI_MAP_GROUP, \
  {"--keep-out", "X0,Y0,Z0,X1,Y1,Z1,...", "boxes to stay out of, each by two opposite corners", \
   .numbers = &(planning)->keep_out, .low = 6, .high = 60}, \
  {"--free", "X0,Y0,Z0,X1,Y1,Z1,...", "boxes that you know to be clear wherever nothing was seen in them", \
   .numbers = &(planning)->declared_free, .low = 6, .high = 60})
#define CLI_TRACKING_OPTION(planning) CLI_GROUP(CLI_MAP_GROUP, \
  {"--tracking-error", "M", "the tip's standard deviation on each axis, for the confidence (default: 0.0005)", \
   .number = &(planning)->settings.tracking_error, .high = 0.05})
// clang-format on

// `method` is the command's own default, or NULL. CLI_NO_MODEL plans and checks without the
// network.
#define CLI_NO_MODEL "no-prior"
cli_planning cli_planning_defaults(const char *method);
// Completes the settings from the flags.
tp_status cli_settle(cli_call *call, cli_planning *planning, tp_error *error);
// That, and then tp_open. The caller closes the context.
tp_status cli_open(cli_call *call, cli_planning *planning, tp_error *error);
// Sets values [count] from a flag, unless that was not given.
tp_status cli_take_config(const cli_call *call, const char *flag, const cli_numbers *given,
                          int count, float *values, tp_error *error);
// The same for the robot's joints, which may be in degrees.
tp_status cli_take_joints(const cli_call *call, const char *flag, const cli_numbers *given,
                          tp_robot_facts robot, float *joints, tp_error *error);

#endif
