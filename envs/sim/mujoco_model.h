// The MuJoCo model of a robot in a scene.
//
// Body and coordinate numbers follow the arm: the world is link 0, then come the rigid links with
// one joint each, then the soft links with three.
#ifndef ENVS_SIM_MUJOCO_MODEL_H_
#define ENVS_SIM_MUJOCO_MODEL_H_

#include "core/robot/mujoco_guard.h"
#include "core/robot/robot.h"
#include "envs/sim/convex_pieces.h"
#include "envs/sim/soft_links.h"

enum {
  TP_MAX_PHYSICS_DOF = TP_MAX_JOINTS + 3 * TP_MAX_SOFT_LINKS,
  // Collision bits: the scene's shapes accept these.
  TP_TOUCHES_SCENE = 1,
  TP_TOUCHES_FLOOR = 2,
  TP_TOUCHES_FURNITURE = 4,
};

typedef struct tp_physics {
  mjModel *model;
  mjData *data;
  mjSpec *spec;           // only while it is being built
  tp_wall_piece *pieces;  // likewise
} tp_physics;

// How the true soft arm differs from its robot's file.
typedef struct {
  float stiffness;  // a factor on its springs
  float load;       // kg, of a point at its tip
} tp_soft_material;

// These two run under tp_mujoco_guard, on a zeroed tp_physics that is freed whatever happens.
// A NULL scene leaves the arm alone with the floor.
tp_status tp_physics_build(const tp_robot *robot, const tp_scene *scene, tp_soft_material material,
                           tp_physics *physics, tp_error *error);
// Turns the spec into the model and its data.
tp_status tp_physics_compile(tp_physics *physics, tp_error *error);
void tp_physics_free(tp_physics *physics);

static inline tp_vec3 tp_solid_mujoco_size(const tp_solid *solid) {
  return tp_scale(solid->round ? tp_vec(solid->size.x, solid->size.z, 0) : solid->size, 0.5F);
}

// These are as of MuJoCo's latest kinematics.
tp_frame tp_physics_mount(const tp_physics *physics, const tp_arm *arm);
tp_frame tp_physics_tip(const tp_physics *physics, const tp_arm *arm);
void tp_physics_centerline(const tp_physics *physics, const tp_arm *arm, tp_centerline *body);

#endif
