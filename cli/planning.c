#include "cli/planning.h"

#include "cli/report.h"

tp_status cli_add_keep_out(const cli_numbers *corners, tp_keep_out *zones, tp_error *error) {
  if (corners->count % 6 != 0) return TP_REJECT(error, "--keep-out takes six numbers for each box");
  return tp_keep_out_add(zones, (const tp_vec3 *)corners->values, corners->count / 6, error);
}

tp_status cli_report_risk(cli_call *call, tp_checker *checker, const tp_plan *plan,
                          tp_uncertainty uncertainty, tp_error *error) {
  tp_approach approach;
  TP_TRY(tp_closest_approach(checker, plan, &approach, error));
  if (isfinite(approach.clearance)) {
    cli_report_text(call, "closest_part", approach.part);
    cli_report_number(call, "closest_time", approach.time, "%.2f s");
    cli_report_vec3(call, "closest_point", approach.point, "%.3f");
  }
  cli_report_number(call, "confidence", tp_plan_confidence(checker, plan, uncertainty), "%.3f");
  return TP_OK;
}

tp_status cli_load_scene(cli_call *call, const char *path, const char *family_name,
                         const tp_arm *arm, tp_scene *scene, tp_error *error) {
  if (path && family_name)
    return CLI_MISUSE(call, error, "give a scene file or --family, not both");
  if (path) return tp_scene_read(path, arm, scene, error);
  tp_family families[TP_FAMILY_COUNT];
  int count = 0;
  TP_TRY(tp_families_parse(family_name ? family_name : "position", families, &count, error));
  if (count != 1) return CLI_MISUSE(call, error, "--family takes one name here");
  cli_report_text(call, "family", tp_family_name(families[0]));
  return tp_scene_draw(families[0], call->seed, arm, scene, error);
}

tp_status cli_planning_load(cli_planning *planning, tp_error *error) {
  TP_TRY(cli_add_keep_out(&planning->keep_out, &planning->settings.planner.safety.keep_out, error));
  if (planning->method_name) {
    TP_TRY(tp_method_parse(planning->method_name, &planning->settings.method, error));
  }
  if (planning->constant_residual.count > 0) {
    const float *offset = planning->constant_residual.values;
    planning->settings.constant_residual = true;
    planning->settings.residual = tp_vec(offset[0], offset[1], offset[2]);
  }
  return tp_robot_load(planning->robot_name, &planning->robot, error);
}

tp_status cli_planning_start(const cli_call *call, cli_planning *planning, tp_error *error) {
  TP_TRY(tp_backend_open(call->device, call->threads, &planning->backend, error));
  TP_TRY(tp_agent_open(planning->backend, &planning->robot, &planning->settings, &planning->agent,
                       error));
  if (planning->agent.left_out.reason) {
    cli_note("the residual policy is left out: %s", planning->agent.left_out.message);
  }
  return TP_OK;
}

tp_status cli_planning_open(const cli_call *call, cli_planning *planning, tp_error *error) {
  TP_TRY(cli_planning_load(planning, error));
  return cli_planning_start(call, planning, error);
}

void cli_planning_close(cli_planning *planning) {
  tp_agent_close(&planning->agent);
  tp_backend_close(planning->backend);
  tp_robot_free(&planning->robot);
}
