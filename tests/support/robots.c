#include "tests/support/robots.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/robot/kinematics.h"
#include "tests/support/scratch.h"

static tp_robot robots[ALL_ROBOTS];

static void free_robots(void) {
  for (int i = 0; i < ALL_ROBOTS; i++) tp_robot_free(&robots[i]);
}

const tp_robot *shared_robot(int which) {
  static const char *const names[ALL_ROBOTS] = {NULL,          "seven-soft3.yaml", "lift.yaml",
                                                "tooled.yaml", "ur5-snake8",       "ur5"};
  if (robots[which].arm.dof == 0) {
    tp_error error;
    const char *name = names[which];
    if (name && strchr(name, '.')) name = test_data_path(name);
    expect_ok(tp_robot_load(name, &robots[which], &error));
    atexit(free_robots);
  }
  return &robots[which];
}

void random_config(const tp_arm *arm, tp_random *random, float *config) {
  for (int i = 0; i < arm->dof; i++) {
    config[i] = tp_random_uniform(random, arm->lower[i], arm->upper[i]);
  }
  tp_clamp_config(arm, config);
}

tp_vec3 random_point(tp_random *random, tp_vec3 low, tp_vec3 high) {
  const float x = tp_random_uniform(random, low.x, high.x);
  const float y = tp_random_uniform(random, low.y, high.y);
  return tp_vec(x, y, tp_random_uniform(random, low.z, high.z));
}

const char *edited(const char *text, const char *old, const char *replacement) {
  static char result[1 << 14];
  const char *at = strstr(text, old);
  assert_non_null(at);
  if (at) {
    snprintf(result, sizeof result, "%.*s%s%s", (int)(at - text), text, replacement,
             at + strlen(old));
  }
  return result;
}
