#include "host/policy/residual.h"

#include <string.h>

#include "host/policy/observation.h"
#include "host/policy/policy_load.h"

enum { HALVINGS = 2 };
// Between the places that are tested. It hides at most 0.1 mm of a 19 mm body's clearance.
static const float kCheckSpacing = 0.004F;

void tp_residual_aim(const tp_arm *arm, const tp_plan *plan, int frame, tp_raw_observation *raw) {
  float config[TP_MAX_DOF] = {0};
  tp_plan_at(plan, arm->dof, (float)frame, config);
  const tp_pose pose = tp_pose_at(arm, config);
  for (int k = 0; k < TP_OBSERVED_POINTS; k++) {
    const int point = tp_observed_point(arm, k);
    raw->planned[k] = tp_pose_point(arm, &pose, tp_backbone_place(arm, point));
    raw->shares[k] = tp_offset_share(arm, point);
  }
  raw->phase = tp_clamp((float)frame / (float)(plan->frame_count - 1), 0, 1);
}

tp_vec3 tp_residual_offset(const float *action) {
  return tp_scale(
      tp_vec(tp_clamp(action[0], -1, 1), tp_clamp(action[1], -1, 1), tp_clamp(action[2], -1, 1)),
      TP_MAX_OFFSET);
}

static float clearance_at(tp_checker *checker, tp_vec3 point, float radius, float limit) {
  const float distance = tp_min(point.z - checker->safety.floor, limit + radius);
  return tp_min(limit, tp_workspace_distance(&checker->space, point, distance) - radius);
}

// Of the part of the sensed body that an offset moves, once it has; `limit` if that is less.
static float moved_clearance(tp_checker *checker, const tp_state *state, tp_vec3 offset,
                             float limit) {
  const tp_arm *arm = &checker->robot->arm;
  for (int k = tp_backbone_count(arm) - 1; k > 0 && tp_offset_share(arm, k) > 0; k--) {
    const tp_vec3 far = tp_along(state->backbone[k], offset, tp_offset_share(arm, k));
    const tp_vec3 near = tp_along(state->backbone[k - 1], offset, tp_offset_share(arm, k - 1));
    const float radius = tp_piece_radius(arm, tp_backbone_place(arm, k).piece);
    const int places =
        1 + (int)(tp_min(tp_distance(far, near), tp_arm_length(arm)) / kCheckSpacing);
    for (int i = 0; i < places; i++) {
      const tp_vec3 point = tp_lerp(far, near, (float)i / (float)places);
      limit = clearance_at(checker, point, radius, limit);
    }
  }
  // The tip's roll is not sensed, so a tool counts as the ball that it could sweep.
  const tp_vec3 tip = tp_add(tp_backbone_tip(arm, state->backbone), offset);
  for (const tp_attachment *tool = arm->attachments;
       tool < arm->attachments + arm->attachment_count; tool++) {
    if (tool->link != TP_ON_TIP) continue;
    limit = clearance_at(checker, tip,
                         tool->radius + tp_max(tp_norm(tool->from), tp_norm(tool->to)), limit);
  }
  return limit;
}

tp_vec3 tp_residual_check(tp_checker *checker, const tp_state *state, tp_vec3 offset,
                          float comfort) {
  const float ample = checker->margin + comfort;
  const float present = moved_clearance(checker, state, (tp_vec3){0}, ample);
  for (int halved = 0; halved <= HALVINGS; halved++, offset = tp_scale(offset, 0.5F)) {
    if (moved_clearance(checker, state, offset, ample) >= present - 1e-6F) return offset;
  }
  return (tp_vec3){0};
}

tp_status tp_residual_suits(const tp_robot *robot, tp_error *error) {
  if (robot->arm.segment_count > 0) return TP_OK;
  return TP_REJECT(error, "a residual policy corrects a soft arm, and %s has none", robot->name);
}

static tp_status suits_history(const tp_robot *robot, tp_error *error) {
  TP_TRY(tp_residual_suits(robot, error));
  if (!tp_tip_hides_shape(&robot->arm)) return TP_OK;
  return TP_REJECT(error, "a residual policy on top of feedback is for at most %d segments",
                   TP_MAX_SENSED_SEGMENTS);
}

static tp_status open_actor(tp_residual *residual, tp_error *error) {
  const int width = residual->policy.shape.observations;
  residual->remembers = width == TP_HISTORY_OBSERVATIONS;
  residual->recurs = width == TP_RECURRENT_OBSERVATIONS;
  if (residual->remembers || residual->recurs)
    TP_TRY(suits_history(&residual->policy.robot, error));
  residual->observation = tp_pool_take(&residual->memory, (size_t)width, sizeof(float));
  residual->action = tp_pool_take(&residual->memory, residual->policy.shape.actions, sizeof(float));
  TP_TRY(tp_pool_status(&residual->memory, error));
  return tp_actor_open(residual->memory.backend, &residual->policy, 1, &residual->actor, error);
}

tp_status tp_residual_open(tp_backend *backend, const tp_robot *robot, const char *path,
                           tp_residual *residual, tp_error *error) {
  *residual = (tp_residual){.memory = {.backend = backend}};
  TP_TRY(tp_policy_load_for(TP_POLICY_RESIDUAL, path, robot, &residual->policy, error));
  const tp_policy_shape shape = residual->policy.shape;
  const bool offsets = shape.observations == TP_RESIDUAL_OBSERVATIONS ||
                       shape.observations == TP_HISTORY_OBSERVATIONS;
  if (offsets ? shape.actions == TP_RESIDUAL_ACTIONS
              : shape.observations == TP_RECURRENT_OBSERVATIONS &&
                    shape.actions == TP_RECURRENT_ACTIONS)
    return open_actor(residual, error);
  return TP_REJECT(
      error,
      "%s: has %d observations and %d actions; a residual policy has %d or %d, and %d, "
      "or else %d and %d",
      path ? path : "the shipped policy", shape.observations, shape.actions,
      TP_RESIDUAL_OBSERVATIONS, TP_HISTORY_OBSERVATIONS, TP_RESIDUAL_ACTIONS,
      TP_RECURRENT_OBSERVATIONS, TP_RECURRENT_ACTIONS);
}

tp_status tp_residual_open_blank(tp_backend *backend, const tp_robot *robot, tp_residual *residual,
                                 tp_error *error) {
  const tp_policy_shape shape = {TP_HISTORY_OBSERVATIONS, TP_RESIDUAL_ACTIONS, {128, 64}};
  tp_policy *policy = &residual->policy;
  *residual = (tp_residual){.memory = {.backend = backend}};
  TP_TRY(suits_history(robot, error));
  TP_TRY(tp_policy_create(TP_POLICY_RESIDUAL, shape, robot, 0, policy, error));
  const tp_network *network = policy->network;
  const tp_layer *head = &network->layers[network->layer_count - 1];
  for (int i = 0; i < 2; i++) {
    const tp_parameter *part = &network->parameters[i ? head->bias : head->weight];
    memset(policy->weights + part->offset, 0, (size_t)tp_parameter_size(part) * sizeof(float));
  }
  policy->robot.arm.period = robot->arm.period;
  return open_actor(residual, error);
}

tp_status tp_residual_fix(tp_vec3 offset, tp_residual *residual, tp_error *error) {
  *residual = (tp_residual){.constant = offset};
  if (fabsf(offset.x) <= TP_MAX_OFFSET && fabsf(offset.y) <= TP_MAX_OFFSET &&
      fabsf(offset.z) <= TP_MAX_OFFSET)
    return TP_OK;
  return TP_REJECT(error, "a constant residual must be within %g m on each axis", TP_MAX_OFFSET);
}

void tp_residual_close(tp_residual *residual) {
  tp_actor_close(&residual->actor);
  tp_policy_free(&residual->policy);
  tp_pool_release(&residual->memory);
}

tp_status tp_residual_run(const tp_residual *residual, const float *observation, float *action,
                          tp_error *error) {
  if (!residual->policy.weights) return TP_OK;
  tp_backend *backend = residual->memory.backend;
  const tp_policy_shape *shape = &residual->policy.shape;
  backend->ops->upload(backend, residual->observation, observation,
                       (size_t)shape->observations * sizeof(float));
  tp_actor_act(&residual->actor, residual->observation, 1, residual->action);
  backend->ops->download(backend, action, residual->action, (size_t)shape->actions * sizeof(float));
  TP_TRY(backend->ops->finish(backend, error));
  for (int i = 0; i < shape->actions; i++) {
    if (!isfinite(action[i]))
      return TP_FAIL(error, TP_UNSAFE, "bad_policy", "stopped: the policy's action is not finite");
  }
  return TP_OK;
}

tp_status tp_residual_act(const tp_residual *residual, const float *observation, tp_vec3 *offset,
                          tp_error *error) {
  float action[TP_RESIDUAL_ACTIONS] = {0};
  *offset = residual->constant;
  TP_TRY(tp_residual_run(residual, observation, action, error));
  if (residual->policy.weights) *offset = tp_residual_offset(action);
  return TP_OK;
}
