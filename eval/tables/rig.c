// Table IV's rig: the shipped myCobot one, emulated.
#include <inttypes.h>
#include <string.h>

#include "eval/tables/tables.h"
#include "rig/calibration/calibrate.h"
#include "train/common/checkpoint.h"

// At the usual quarter, the slower plans would outlast the benchmark's episode.
static const float kSpeed = 0.5F;

uint64_t tp_robot_fingerprint(const tp_robot *robot) {
  return tp_fingerprint(tp_fingerprint(0, robot->description, strlen(robot->description)),
                        robot->rigid_model, strlen(robot->rigid_model));
}

tp_benchmark tp_benchmark_of(const tp_tables_study *study, const tp_scored_variant *scored) {
  tp_benchmark benchmark = study->benchmark;
  benchmark.agent = scored->settings;
  if (scored->variant.group != TP_GROUP_RIG) return benchmark;
  benchmark.robot = &study->rig_robot;
  benchmark.rig = &study->rig;
  benchmark.agent.rough = false;  // a rig has dynamics of its own
  return benchmark;
}

static tp_status describe_rig(tp_tables_study *study, tp_error *error) {
  tp_rig *rig = &study->rig;
  TP_TRY(tp_rig_read("mycobot280", rig, error));
  TP_TRY(tp_robot_load(rig->robot, &study->rig_robot, error));
  rig->emulator.present = true;
  rig->camera.kind = TP_CAMERA_NONE;
  rig->errors.registration = 0;  // the benchmark's scan is exactly in the base frame
  rig->limits.speed = kSpeed;
  return tp_path_format(rig->calibration, error, "%s/models/calibration-%s.%016" PRIx64 ".h5",
                        study->folder, study->quick ? "quick" : "full",
                        tp_robot_fingerprint(&study->rig_robot));
}

static tp_status calibrate(const tp_tables_study *study, tp_error *error) {
  study->console.note("Calibrating the emulated rig");
  tp_rig_session session = {study->rig, .robot = &study->rig_robot};
  tp_rig_calibration model = {0};
  tp_calibration_run request = {&session, &(tp_evidence){0}, TP_DEFAULT_SAFETY,
                                .samples = study->quick ? TP_MIN_SAMPLES : TP_DEFAULT_SAMPLES};
  request.safety.empty_world = true;
  tp_rig_safety(&study->rig, NULL, &request.safety);
  tp_status status = tp_rig_session_open(&session, (tp_emulation){.robot = session.robot}, error);
  if (status == TP_OK) status = tp_calibrate(&request, &model, error);
  if (status == TP_OK) status = tp_rig_calibration_save(study->rig.calibration, &model, error);
  tp_rig_calibration_free(&model);
  tp_rig_session_close(&session);
  return status;
}

static tp_status adapt(const tp_tables_study *study, tp_scored_variant *scored, tp_error *error) {
  tp_benchmark benchmark = tp_benchmark_of(study, scored);
  benchmark.agent = tp_variant_settings(&scored->variant, study->benchmark.agent);
  benchmark.agent.model_path = scored->usual_model ? NULL : scored->model.path;
  benchmark.family = TP_FAMILY_SCALED;
  benchmark.first_seed = TP_FIRST_TUNING_SEED;
  return tp_benchmark_adapt(&benchmark, scored->policy.path, error);
}

static tp_status provide(const tp_tables_study *study, tp_scored_variant *scored, tp_error *error) {
  if (!tp_file_exists(study->rig.calibration)) TP_TRY(calibrate(study, error));
  if (!scored->variant.adapted || tp_file_exists(scored->policy.path)) return TP_OK;
  return adapt(study, scored, error);
}

tp_status tp_provide_rig(tp_tables_study *study, tp_scored_variant *scored, tp_error *error) {
  if (!study->folder) return TP_REJECT(error, "its rig must be calibrated: add -o FOLDER");
  if (!study->rig.emulator.present) TP_TRY(describe_rig(study, error));
  char *policy = scored->policy.path;
  if (scored->variant.adapted)
    TP_TRY(tp_path_format(policy, error, "%s.residual.h5", study->rig.calibration));
  if (scored->variant.method == TP_METHOD_BC_RL) {
    TP_TRY(tp_data_find((tp_data_kind){"policy", "models", ".h5"}, "bc-rl-mycobot280-soft1", policy,
                        error));
  }
  if (scored->wanted)
    return TP_ON_LEADER(study->benchmark.device.ranks, error, provide(study, scored, error));
  if (tp_file_exists(study->rig.calibration) && (!policy[0] || tp_file_exists(policy)))
    return TP_OK;
  return TP_REJECT(error, "it has not been run yet");
}
