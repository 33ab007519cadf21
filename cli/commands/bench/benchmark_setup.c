#include "cli/commands/bench/benchmark_setup.h"

#include "api/context.h"
#include "cli/report.h"

tp_status cli_open_benchmark(cli_call *call, cli_planning *planning, int episodes,
                             tp_benchmark *benchmark, tp_error *error) {
  TP_TRY(cli_open(call, planning, error));
  tp_context *context = planning->context;
  TP_TRY(api_require_planner(context, error));
  if (context->has_rig && !tp_rig_is_internal(&context->session.rig))
    return CLI_MISUSE(call, error, "--rig takes a rig that has an emulator of its own");
  TP_TRY(api_ready_to_move(context, error));
  *benchmark = (tp_benchmark){&context->robot,
                              context->settings,
                              call->device,
                              call->threads,
                              .first_seed = cli_first_scored_seed(call),
                              .episodes = episodes,
                              .looks = !context->no_camera,
                              .rig = context->has_rig ? &context->session.rig : NULL,
                              .dynamics = context->dynamics};
  cli_report_text(call, "robot", context->robot.name);
  cli_report_text(call, "dynamics", context->has_rig ? "rig" : tp_dynamics_name(context->dynamics));
  cli_report_count(call, "episodes", episodes);
  return TP_OK;
}
