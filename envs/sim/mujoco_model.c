#include "envs/sim/mujoco_model.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/robot/furniture.h"
#include "core/robot/furniture_geom.h"

#define LEAST_ROTOR_INERTIA 0.25  // kg m^2 or kg
#define MESH_SKIN 1e-5            // m

static mjsGeom *add_fixed_geom(mjSpec *spec, mjtGeom type, int touched_by) {
  mjsGeom *geom = mjs_addGeom(mjs_findBody(spec, "world"), NULL);
  geom->type = type;
  geom->contype = 0;
  geom->conaffinity = touched_by;
  return geom;
}

static void add_wall_piece(mjSpec *spec, const tp_wall *wall, const tp_wall_piece *piece,
                           const char *name) {
  float corners[8][3];
  for (int i = 0; i < 8; i++) {
    const int level = i / 4;
    corners[i][0] = i % 2 ? wall->thickness : 0;
    corners[i][1] = (float)(i / 2 % 2 ? piece->right[level] : piece->left[level]);
    corners[i][2] = (float)piece->z[level];
  }
  mjsMesh *mesh = mjs_addMesh(spec, NULL);
  // mjs_setName would compare all the meshes' names each time; the compiler does so once.
  mjs_setString(mjs_getName(mesh->element), name);
  mjs_setFloat(mesh->uservert, corners[0], 8 * 3);
  mjsGeom *geom = add_fixed_geom(spec, mjGEOM_MESH, TP_TOUCHES_SCENE);
  mjs_setString(geom->meshname, name);
  const tp_frame frame = tp_wall_frame(wall);
  tp_frame_to_mujoco(&frame, geom->pos, geom->quat);
}

// A rigid flex is MuJoCo's one shape whose contacts need no convexity.
static void add_meshes(mjSpec *spec, const tp_mesh *mesh, double *corners, int *numbers) {
  const int count = 3 * mesh->count;
  for (int i = 0; i < count; i++) {
    tp_to_mujoco(mesh->triangles[i / 3].corners[i % 3], &corners[3 * i]);
    numbers[i] = i;
  }
  mjsFlex *flex = mjs_addFlex(spec);
  const mjsGeom *usual = mjs_getSpecDefault(spec)->geom;
  flex->dim = 2;
  flex->radius = MESH_SKIN;
  flex->contype = 0;
  flex->conaffinity = TP_TOUCHES_SCENE;
  flex->selfcollide = mjFLEXSELF_NONE;
  flex->internal = false;
  mju_copy3(flex->friction, usual->friction);
  mju_copy(flex->solref, usual->solref, mjNREF);
  mju_copy(flex->solimp, usual->solimp, mjNIMP);
  mjs_appendString(flex->vertbody, "world");
  mjs_setDouble(flex->vert, corners, 3 * count);
  mjs_setInt(flex->elem, numbers, count);
}

static tp_status add_scene(const tp_scene *scene, tp_physics *physics, tp_error *error) {
  for (int w = 0; w < scene->wall_count; w++) {
    int count = 0;
    free(physics->pieces);
    TP_TRY(tp_wall_cut(&scene->walls[w], &physics->pieces, &count, error));
    for (int i = 0; i < count; i++) {
      char name[32];
      snprintf(name, sizeof name, "wall%d.%d", w, i);
      add_wall_piece(physics->spec, &scene->walls[w], &physics->pieces[i], name);
    }
  }
  for (int i = 0; i < tp_scene_solid_count(scene); i++) {
    const tp_solid solid = tp_scene_solid(scene, i);
    mjsGeom *geom =
        add_fixed_geom(physics->spec, solid.round ? mjGEOM_CYLINDER : mjGEOM_BOX, TP_TOUCHES_SCENE);
    tp_frame_to_mujoco(&solid.frame, geom->pos, geom->quat);
    tp_to_mujoco(tp_solid_mujoco_size(&solid), geom->size);
  }
  const tp_mesh *mesh = &scene->meshes.mesh;
  if (mesh->count == 0) return TP_OK;
  double *corners = malloc(sizeof(double[3][3]) * mesh->count);
  int *numbers = malloc(sizeof(int[3]) * mesh->count);
  const bool has_memory = corners && numbers;
  if (has_memory) add_meshes(physics->spec, mesh, corners, numbers);
  free(corners);
  free(numbers);
  return has_memory ? TP_OK : TP_NO_MEMORY(error);
}

static tp_status begin_world(const tp_scene *scene, tp_physics *physics, tp_error *error) {
  mjSpec *spec = physics->spec = mj_makeSpec();
  spec->memory = 8 << 20;
  spec->compiler.usethread = false;
  spec->compiler.inertiafromgeom = mjINERTIAFROMGEOM_FALSE;
  spec->compiler.balanceinertia = true;
  spec->option.timestep = TP_PHYSICS_PERIOD;
  spec->option.disableflags = mjDSBL_AUTORESET | mjDSBL_EULERDAMP | mjDSBL_ACTUATION |
                              mjDSBL_SENSOR | mjDSBL_ISLAND | mjDSBL_MULTICCD;
  mjsGeom *usual = mjs_getSpecDefault(spec)->geom;
  usual->friction[0] = TP_FRICTION;
  usual->solref[0] = 2 * TP_PHYSICS_PERIOD;  // as stiff as the step allows
  usual->solimp[0] = 0.99;
  usual->solimp[1] = 0.999;
  mjsGeom *floor = add_fixed_geom(spec, mjGEOM_PLANE, TP_TOUCHES_FLOOR);
  floor->size[2] = 1;
  floor->pos[2] = scene ? scene->floor : 0;
  return scene ? add_scene(scene, physics, error) : TP_OK;
}

tp_status tp_physics_compile(tp_physics *physics, tp_error *error) {
  physics->model = mj_compile(physics->spec, NULL);
  if (!physics->model) {
    return TP_FAIL(error, TP_SYSTEM, "mujoco_failed", "MuJoCo cannot build the simulation: %s",
                   mjs_getError(physics->spec));
  }
  mj_deleteSpec(physics->spec);
  physics->spec = NULL;
  physics->data = mj_makeData(physics->model);
  return TP_OK;
}

static mjsBody *add_body(mjsBody *parent, const tp_frame *frame) {
  mjsBody *body = mjs_addBody(parent, NULL);
  tp_frame_to_mujoco(frame, body->pos, body->quat);
  body->explicitinertial = true;
  return body;
}

static mjsJoint *add_joint(mjsBody *body, bool slides, tp_vec3 axis) {
  mjsJoint *joint = mjs_addJoint(body, NULL);
  joint->type = slides ? mjJNT_SLIDE : mjJNT_HINGE;
  tp_to_mujoco(axis, joint->axis);
  return joint;
}

static void add_capsule(mjsBody *body, tp_vec3 from, tp_vec3 to, float radius, int touches) {
  mjsGeom *geom = mjs_addGeom(body, NULL);
  geom->type = mjGEOM_CAPSULE;
  geom->size[0] = radius;
  geom->contype = touches;
  geom->conaffinity = 0;
  tp_to_mujoco(from, geom->fromto);
  tp_to_mujoco(to, geom->fromto + 3);
}

// A piece that rests on any of the furniture feels none of it, though the score still does.
static int contacts_of(const tp_arm *arm, int piece) {
  bool rests = false;
  for (int i = 0; i < arm->furniture_count; i++)
    rests |= tp_furniture_carries(&arm->furniture[i], piece);
  return TP_TOUCHES_SCENE + (tp_piece_stands(arm, piece) ? 0 : TP_TOUCHES_FLOOR) +
         (rests ? 0 : TP_TOUCHES_FURNITURE);
}

static void add_furniture(mjSpec *spec, const tp_arm *arm) {
  for (int i = 0; i < arm->furniture_count; i++) {
    mjsGeom *geom = add_fixed_geom(spec, mjGEOM_BOX, TP_TOUCHES_FURNITURE);
    geom->type = tp_furniture_to_geom(&arm->furniture[i], geom->size);
    tp_frame_to_mujoco(&arm->furniture[i].frame, geom->pos, geom->quat);
  }
}

static void add_attachment(mjsBody *body, const tp_arm *arm, const tp_attachment *attachment) {
  // MuJoCo refuses a capsule of no length.
  const tp_vec3 to = tp_distance(attachment->from, attachment->to) > 1e-5F
                         ? attachment->to
                         : tp_add(attachment->from, tp_vec(0, 0, 1e-5F));
  add_capsule(body, attachment->from, to, attachment->radius,
              contacts_of(arm, tp_piece_count(arm) + (int)(attachment - arm->attachments)));
}

// A link may have next to no mass, as between two joints of one body.
static void set_mass(mjsBody *body, const tp_link_mass *link) {
  static const int entries[6][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
  body->mass = fmax(link->mass, 1e-6);
  mju_scl3(body->ipos, link->moment, 1 / body->mass);
  const double *centre = body->ipos;
  for (int i = 0; i < 6; i++) {
    const int r = entries[i][0];
    const int c = entries[i][1];
    const double shift = (r == c ? mju_dot3(centre, centre) : 0) - centre[r] * centre[c];
    body->fullinertia[i] = link->inertia[3 * r + c] - body->mass * shift + (r == c ? 1e-8 : 0);
  }
}

// A geared motor is sized to its load: its rotor adds about the inertia of the links that it moves.
static double rotor_inertia(const tp_robot *robot, const tp_pose *home, int joint) {
  tp_twist twists[TP_MAX_DOF];
  tp_pose_twists(&robot->arm, home, twists);
  double inertia = LEAST_ROTOR_INERTIA;
  for (int link = joint + 1; link <= robot->arm.joint_count; link++) {
    const tp_link_mass *mass = &robot->masses[link];
    if (mass->mass <= 0) continue;
    const tp_vec3 centre = tp_scale(tp_from_mujoco(mass->moment), (float)(1 / mass->mass));
    const tp_vec3 velocity =
        tp_twist_velocity(&twists[joint], tp_transform(&home->links[link], centre));
    inertia += mass->mass * tp_dot(velocity, velocity);
  }
  return inertia;
}

// Returns the last link. Each capsule rides on the link of its far node, as it lies at home.
static mjsBody *add_rigid_arm(mjSpec *spec, const tp_robot *robot) {
  const tp_arm *arm = &robot->arm;
  tp_pose home;
  tp_pose_arm(arm, arm->home, &home);
  mjsBody *links[TP_MAX_JOINTS + 1] = {mjs_findBody(spec, "world")};
  for (int j = 0; j < arm->joint_count; j++) {
    links[j + 1] = add_body(links[j], &arm->joints[j].origin);
    set_mass(links[j + 1], &robot->masses[j + 1]);
    add_joint(links[j + 1], arm->joints[j].slides, arm->joints[j].axis)->armature =
        rotor_inertia(robot, &home, j);
  }
  for (int n = 1; n < arm->node_count; n++) {
    const tp_node *node = &arm->nodes[n];
    add_capsule(links[node->link], tp_untransform(&home.links[node->link], home.nodes[n - 1]),
                node->at, node->radius, contacts_of(arm, n - 1));
  }
  for (const tp_attachment *attachment = arm->attachments;
       attachment < arm->attachments + arm->attachment_count; attachment++) {
    if (attachment->link != TP_ON_TIP) add_attachment(links[attachment->link], arm, attachment);
  }
  return links[arm->joint_count];
}

// Implicit damping adds period x damping to the inertia. Stating that as armature gives the
// implicit integrator's steps for one factorisation in place of two, and lets contacts see it.
static void add_spring(mjsBody *body, bool slides, tp_vec3 axis, double stiffness,
                       double damping_time) {
  mjsJoint *joint = add_joint(body, slides, axis);
  joint->stiffness[0] = stiffness;
  joint->damping[0] = stiffness * damping_time;
  joint->armature = TP_PHYSICS_PERIOD * joint->damping[0];
}

static void add_tools(mjsBody *last_link, const tp_arm *arm) {
  for (const tp_attachment *tool = arm->attachments;
       tool < arm->attachments + arm->attachment_count; tool++) {
    if (tool->link != TP_ON_TIP) continue;
    const tp_frame tip = tp_tip_on_last_link(arm);
    mjsBody *body = add_body(last_link, &tip);
    body->mass = tool->mass;
    tp_to_mujoco(tp_lerp(tool->from, tool->to, 0.5F), body->ipos);
    body->inertia[0] = body->inertia[1] = body->inertia[2] =
        tool->mass * tool->radius * tool->radius / 2;
    add_attachment(body, arm, tool);
  }
}

static void add_load(mjsBody *last_link, const tp_arm *arm, float mass) {
  const tp_frame tip = tp_tip_on_last_link(arm);
  mjsBody *body = add_body(last_link, &tip);
  body->mass = mass;
  mju_zero3(body->ipos);
}

static void add_soft_arm(mjsBody *body, const tp_arm *arm, tp_soft_material material) {
  const float stiffness = material.stiffness;
  tp_frame next = arm->mount;
  for (int i = 0; i < arm->segment_count * TP_SEGMENT_LINKS; i++) {
    const tp_soft_link link = tp_soft_link_at(arm, i);
    const tp_frame turned = tp_quarter_turn(&next);
    body = add_body(body, &turned);
    body->mass = link.mass;
    tp_to_mujoco(tp_vec(0, 0, link.length / 2), body->ipos);
    body->inertia[0] = body->inertia[1] = link.across;
    body->inertia[2] = link.along;
    add_spring(body, false, tp_vec(1, 0, 0), stiffness * link.bending, link.damping);
    add_spring(body, false, tp_vec(0, 1, 0), stiffness * link.bending, link.damping);
    add_spring(body, true, tp_vec(0, 0, 1), stiffness * link.axial, link.damping);
    add_capsule(body, tp_vec(0, 0, 0), tp_vec(0, 0, link.length), link.radius,
                contacts_of(arm, tp_rigid_pieces(arm) + i / TP_SEGMENT_LINKS));
    next = tp_frame_identity();
    next.origin.z = link.length;
  }
  add_tools(body, arm);
  if (material.load > 0) add_load(body, arm, material.load);
}

tp_status tp_physics_build(const tp_robot *robot, const tp_scene *scene, tp_soft_material material,
                           tp_physics *physics, tp_error *error) {
  TP_TRY(begin_world(scene, physics, error));
  add_furniture(physics->spec, &robot->arm);
  add_soft_arm(add_rigid_arm(physics->spec, robot), &robot->arm, material);
  return tp_physics_compile(physics, error);
}

void tp_physics_free(tp_physics *physics) {
  mj_deleteData(physics->data);
  mj_deleteModel(physics->model);
  mj_deleteSpec(physics->spec);
  free(physics->pieces);
  *physics = (tp_physics){0};
}

static tp_frame body_frame(const mjData *data, int body) {
  return tp_frame_from_mujoco(&data->xpos[3 * body], &data->xmat[9 * body]);
}

static void find_links(const tp_physics *physics, const tp_arm *arm, tp_frame *links) {
  links[0] = tp_frame_identity();
  for (int link = 1; link <= tp_last_link(arm); link++)
    links[link] = body_frame(physics->data, link);
}

tp_frame tp_physics_mount(const tp_physics *physics, const tp_arm *arm) {
  const tp_frame link = body_frame(physics->data, arm->joint_count);
  return tp_compose(&link, &arm->mount);
}

tp_frame tp_physics_tip(const tp_physics *physics, const tp_arm *arm) {
  tp_frame links[TP_MAX_LINKS];
  find_links(physics, arm, links);
  return tp_links_tip(arm, links);
}

void tp_physics_centerline(const tp_physics *physics, const tp_arm *arm, tp_centerline *body) {
  tp_frame links[TP_MAX_LINKS];
  find_links(physics, arm, links);
  tp_links_centerline(arm, links, body);
}
