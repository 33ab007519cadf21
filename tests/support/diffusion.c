#include "tests/support/diffusion.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/robot/kinematics.h"

tensor random_normaliser(tp_backend *backend) {
  const tensor normaliser = tensor_random(backend, 2 * TP_WAYPOINT_SIZE, 0.02F);
  for (int i = TP_WAYPOINT_SIZE; i < normaliser.count; i++) {
    normaliser.host[i] = 0.005 + normaliser.host[i] / 5;
  }
  tensor_send(backend, normaliser);
  return normaliser;
}

double in_metres(tensor normaliser, tensor frames, int at) {
  const int i = at % TP_WAYPOINT_SIZE;
  return normaliser.host[i] + normaliser.host[TP_WAYPOINT_SIZE + i] * frames.host[at];
}

char *with_value(const char *text, const char *key, const char *value) {
  char label[TP_NAME_SIZE];
  (void)snprintf(label, sizeof label, " %s: ", key);
  const char *found = strstr(text, label);
  const size_t size = strlen(text) + strlen(value) + 1;
  char *changed = malloc(size);
  if (!found || !changed) abort();
  const char *old = found + strlen(label);
  (void)snprintf(changed, size, "%.*s%s%s", (int)(old - text), text, value,
                 old + strcspn(old, *old == '[' ? "\n" : ",}\n"));
  return changed;
}

void tiny_config(const char *shipped, tp_model_config *config) {
  tp_error error;
  expect_ok(tp_model_config_load(shipped, config, &error));
  // A grid of two patches a side, and the shipped number of local tokens.
  const char *tokens = config->network.local_tokens > 0 ? "24" : "5";
  const char *const changes[][2] = {
      {"width", "16"},       {"layers", "1"},          {"heads", "2"},
      {"feedforward", "24"}, {"scene_tokens", tokens}, {"point_widths", "[4, 5, 6]"},
      {"batch", "4"},        {"warm_up", "0.1"},       {"learning_rate", "0.01"}};
  for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
    char *text = with_value(config->text, changes[i][0], changes[i][1]);
    tp_model_config_free(config);
    expect_ok(tp_model_config_parse(text, config, &error));
    free(text);
  }
}

void tiny_model(const char *shipped, tp_model *model) {
  tp_error error;
  tp_model_config config;
  tp_robot robot;
  tiny_config(shipped, &config);
  expect_ok(tp_robot_load(NULL, &robot, &error));
  expect_ok(tp_model_create(&config, &robot, 1, model, &error));
  tp_robot_free(&robot);
  tp_model_config_free(&config);
}

static void draw_motion(const tp_arm *arm, tp_random *random, tp_vec3 *backbones) {
  float start[TP_MAX_DOF];
  float end[TP_MAX_DOF];
  for (int i = 0; i < arm->dof; i++) {
    start[i] = arm->home[i] + tp_random_uniform(random, -0.1F, 0.1F);
    end[i] = arm->home[i] + (i < 2 ? tp_random_uniform(random, -0.3F, 0.3F) : 0);
  }
  for (int frame = 0; frame < TP_PATH_WAYPOINTS; frame++) {
    float config[TP_MAX_DOF] = {0};
    tp_pose pose;
    for (int i = 0; i < arm->dof; i++) {
      config[i] = start[i] + tp_waypoint_phase(frame) * (end[i] - start[i]);
    }
    tp_pose_arm(arm, config, &pose);
    tp_pose_backbone(arm, &pose, backbones + frame * TP_BACKBONE_POINTS);
  }
}

void tiny_demos(const tp_arm *arm, int count, tp_demos *demos) {
  enum { POINTS = TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS, CLOUD = 20 };
  tp_error error;
  tp_random random = {1};
  *demos = (tp_demos){.count = count, .cloud_size = CLOUD};
  expect_ok(tp_demos_allocate(demos, arm->dof, &error));
  for (int n = 0; n < count; n++) {
    draw_motion(arm, &random, demos->backbones + n * POINTS);
    demos->goals[n] = demos->backbones[(n + 1) * POINTS - 1];
    for (int i = 0; i < CLOUD; i++) {
      const float y = i < CLOUD - 3 ? tp_random_uniform(&random, -0.2F, 0.2F) : NAN;
      const tp_vec3 offset = tp_vec(-0.1F, y, tp_random_uniform(&random, -0.2F, 0.2F));
      demos->clouds[n * CLOUD + i] = tp_add(demos->goals[n], offset);
    }
  }
}
