#include "cable/skills/skills.h"

#include "core/util/files.h"

static const float kScale = 0.05F;  // m

const char *tp_skill_name(tp_skill skill) {
  static const char *const names[TP_SKILLS] = {"insert-flexible", "insert-stiff", "insert-lift",
                                               "pull", "flatten"};
  return names[skill];
}

tp_skill tp_matching_insertion(const tp_board *board, int clip) {
  if (board->clips[clip].base > 0) return TP_INSERT_LIFT;
  return board->stiff ? TP_INSERT_STIFF : TP_INSERT_FLEXIBLE;
}

tp_policy_shape tp_insertion_shape(tp_skill skill) {
  return (tp_policy_shape){TP_SKILL_OBSERVATIONS,
                           skill == TP_INSERT_LIFT ? TP_LIFTING_ACTIONS : TP_SLIDING_ACTIONS,
                           {128, 128}};
}

// In the clip's frame: the head, the same magnified near the mouth, and the way of each short link.
void tp_insertion_observe(const tp_board *sensed, int clip, float *observation) {
  const tp_frame frame = tp_clip_frame(&sensed->clips[clip]);
  tp_vec3 *rows = (tp_vec3 *)observation;
  const tp_vec3 head = tp_untransform(&frame, sensed->particles[0]);
  rows[0] = tp_scale(head, 1 / kScale);
  rows[1] = tp_vec(tanhf(head.x / TP_CABLE_RADIUS), tanhf(head.y / TP_CHANNEL_WIDTH),
                   head.z / TP_CLIP_BASE);
  for (int link = 0; link < TP_SHORT_LINKS; link++) {
    const tp_vec3 way = tp_sub(tp_untransform(&frame, sensed->particles[link]),
                               tp_untransform(&frame, sensed->particles[link + 1]));
    rows[2 + link] = tp_scale(tp_sub(tp_unit(way), tp_vec(1, 0, 0)), 2);
  }
}

tp_status tp_skills_open(tp_backend *backend, const char *folder, tp_skills *skills,
                         tp_error *error) {
  skills->backend = skills->memory.backend = backend;
  for (int skill = 0; skill < TP_INSERTIONS; skill++) {
    char path[TP_PATH_SIZE];
    tp_policy *policy = &skills->policies[skill];
    TP_TRY(tp_path_format(path, error, "%s%s/%s.h5", folder ? folder : tp_data_folder(),
                          folder ? "" : "/models/route", tp_skill_name(skill)));
    TP_TRY(tp_policy_load(path, policy, error));
    if (policy->kind != TP_POLICY_INSERTION || tp_policy_fact(policy, "skill", -1) != skill ||
        policy->shape.observations != TP_SKILL_OBSERVATIONS ||
        policy->shape.actions != tp_insertion_shape(skill).actions)
      return TP_REJECT(error, "%s: is not a policy for %s", path, tp_skill_name(skill));
    TP_TRY(tp_actor_open(backend, policy, 1, &skills->actors[skill], error));
  }
  skills->observation = tp_pool_take(&skills->memory, TP_SKILL_OBSERVATIONS, sizeof(float));
  skills->action = tp_pool_take(&skills->memory, TP_LIFTING_ACTIONS, sizeof(float));
  return tp_pool_status(&skills->memory, error);
}

void tp_skills_close(tp_skills *skills) {
  for (int skill = 0; skill < TP_INSERTIONS; skill++) {
    tp_actor_close(&skills->actors[skill]);
    tp_policy_free(&skills->policies[skill]);
  }
  tp_pool_release(&skills->memory);
}

tp_status tp_skills_pinch(const tp_skills *skills, const tp_board *sensed, int clip, tp_skill skill,
                          tp_pinch *pinch, tp_error *error) {
  if (skill >= TP_PULL) {
    *pinch = skill == TP_PULL ? tp_pull_pinch(sensed, clip) : tp_flatten_pinch(sensed, clip);
    return TP_OK;
  }
  tp_backend *backend = skills->backend;
  float observation[TP_SKILL_OBSERVATIONS], action[TP_LIFTING_ACTIONS];
  tp_insertion_observe(sensed, clip, observation);
  backend->ops->upload(backend, skills->observation, observation, sizeof observation);
  tp_actor_act(&skills->actors[skill], skills->observation, 1, skills->action);
  backend->ops->download(backend, action, skills->action, sizeof action);
  TP_TRY(backend->ops->finish(backend, error));
  *pinch = tp_insertion_pinch(sensed, clip, skill == TP_INSERT_LIFT, action);
  return TP_OK;
}
