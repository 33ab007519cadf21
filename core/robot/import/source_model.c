#include "core/robot/import/source_model.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/files.h"
#include "core/util/text.h"

enum { LARGEST_FILE = 1U << 28U };

static const double kLeastMoment = 1e-12;  // kg m^2; MuJoCo refuses a principal moment near 1e-14
static const double kGyration = 0.03;      // m, the radius of gyration of a ball as thick as a link

typedef struct {
  tp_model_source from;
  tp_source_work *work;
  void *context;
  tp_source_model source;
} job;

// Puts back what the rewritten text left out.
static void restore_urdf(tp_source_model *source) {
  const tp_urdf *urdf = &source->urdf;
  for (mjsElement *mesh = mjs_firstElement(source->spec, mjOBJ_MESH); mesh;
       mesh = mjs_nextElement(source->spec, mesh)) {
    const long number = strtol(mjs_getString(mjs_asMesh(mesh)->file), NULL, 10);
    if (number < urdf->mesh_count) mjs_setString(mjs_asMesh(mesh)->file, urdf->mesh_files[number]);
  }
  for (const tp_urdf_joint *joint = urdf->joints; joint < urdf->joints + urdf->joint_count;
       joint++) {
    mjsElement *element = mjs_findElement(source->spec, mjOBJ_JOINT, joint->name);
    if (element && joint->continuous) mjs_asJoint(element)->limited = mjLIMITED_FALSE;
  }
}

static tp_status parse(tp_model_source from, tp_source_model *source, tp_error *error) {
  TP_TRY(tp_urdf_rewrite(source->text, from.shapes, &source->urdf, error));
  char cause[TP_CAUSE_SIZE] = "";
  char real[TP_PATH_SIZE];  // MuJoCo would take "link/.." for "."
  const char *text = source->urdf.text ? source->urdf.text : from.text;
  source->spec =
      text ? mj_parseXMLString(text, NULL, cause, sizeof cause)
           : mj_parseXML(realpath(from.path, real) ? real : from.path, NULL, cause, sizeof cause);
  if (!source->spec) return tp_reject_model(cause, error);
  if (source->urdf.text) restore_urdf(source);
  return TP_OK;
}

static bool has_possible_inertia(const mjsBody *body) {
  if (!(body->mass >= 0 && isfinite(body->mass))) return false;
  const double *full = body->fullinertia;
  if (isnan(full[0]))
    return body->inertia[0] >= 0 && body->inertia[1] >= 0 && body->inertia[2] >= 0;
  mjtNum matrix[9] = {full[0], full[3], full[4], full[3], full[1],
                      full[5], full[4], full[5], full[2]};
  for (int i = 0; i < 3; i++) matrix[4 * i] -= kLeastMoment;
  return mju_cholFactor(matrix, 3, mjMINVAL) == 3;
}

// Only the simulator needs an inertia, and its stiff servos hardly feel a wrong one.
static void mend_inertias(tp_source_model *source) {
  for (mjsElement *element = mjs_firstElement(source->spec, mjOBJ_BODY); element;
       element = mjs_nextElement(source->spec, element)) {
    mjsBody *body = mjs_asBody(element);
    if (!body->explicitinertial || has_possible_inertia(body)) continue;
    if (body->mass != 0)
      tp_word_append(source->mended, sizeof source->mended, mjs_getString(mjs_getName(element)));
    if (!(body->mass > 0 && isfinite(body->mass))) body->mass = 0;
    body->fullinertia[0] = NAN;
    for (int i = 0; i < 3; i++) body->inertia[i] = body->mass * kGyration * kGyration;
  }
}

// These may name a shape that is dropped, or a picture that is not there.
static void drop_extras(mjSpec *spec) {
  static const mjtObj kinds[] = {mjOBJ_SENSOR, mjOBJ_PAIR, mjOBJ_SKIN};
  for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
    mjsElement *element = mjs_firstElement(spec, kinds[k]);
    while (element && mjs_delete(spec, element) == 0) element = mjs_firstElement(spec, kinds[k]);
  }
  for (mjsElement *element = mjs_firstElement(spec, mjOBJ_TEXTURE); element;
       element = mjs_nextElement(spec, element)) {
    mjsTexture *texture = mjs_asTexture(element);
    texture->builtin = mjBUILTIN_FLAT;
    texture->width = texture->height = 1;
  }
}

static void read_urdf_joints(tp_source_model *source) {
  const mjModel *model = source->model;
  const tp_urdf *urdf = &source->urdf;
  for (const tp_urdf_joint *read = urdf->joints; read < urdf->joints + urdf->joint_count; read++) {
    const int j = mj_name2id(model, mjOBJ_JOINT, read->name);
    if (j < 0) continue;
    tp_source_joint *joint = &source->joints[j];
    joint->max_speed = (float)fabs(read->max_speed);
    joint->lacks_range = !model->jnt_limited[j] && !read->continuous;
    joint->mimics = *read->leader;
    joint->leader = joint->mimics ? mj_name2id(model, mjOBJ_JOINT, read->leader) : TP_NO_JOINT;
    joint->coupling[0] = read->offset;
    joint->coupling[1] = read->multiplier;
  }
}

static void read_joints(tp_source_model *source) {
  const mjModel *model = source->model;
  for (int j = 0; j < model->njnt; j++) {
    source->joints[j] = (tp_source_joint){
        .lacks_range = !model->jnt_limited[j] && model->jnt_type[j] == mjJNT_SLIDE,
        .leader = TP_NO_JOINT,
        .order = TP_NO_JOINT};
  }
  read_urdf_joints(source);
  for (int e = 0; e < model->neq; e++) {
    if (model->eq_type[e] != mjEQ_JOINT || !model->eq_active0[e]) continue;
    tp_source_joint *joint = &source->joints[model->eq_obj1id[e]];
    joint->mimics = true;
    joint->leader = model->eq_obj2id[e];
    mju_copy(joint->coupling, &model->eq_data[mjNEQDATA * e], TP_COUPLING_TERMS);
  }
}

static tp_status load_and_work(void *context, tp_error *error) {
  job *all = context;
  tp_source_model *source = &all->source;
  TP_TRY(parse(all->from, source, error));
  drop_extras(source->spec);
  mend_inertias(source);
  TP_TRY(tp_supply_meshes(source->spec, all->from.path ? all->from.path : ".", all->from.shapes,
                          error));
  TP_TRY(tp_compile_rigid_model(source->spec, &source->model, &source->data, error));
  read_joints(source);
  return all->work(source, all->context, error);
}

static tp_status read_text(tp_model_source from, char **text, tp_error *error) {
  if (from.path) return tp_file_read(from.path, LARGEST_FILE, text, NULL, error);
  *text = strdup(from.text);
  return *text ? TP_OK : TP_NO_MEMORY(error);
}

tp_status tp_with_source_model(tp_model_source from, tp_source_work *work, void *context,
                               tp_error *error) {
  job all = {from, work, context, {0}};
  tp_source_model *source = &all.source;
  TP_TRY(read_text(from, &source->text, error));
  const tp_status status = tp_mujoco_guard(load_and_work, &all, error);
  if (status != TP_OK && from.path) tp_error_prefix(error, "%s", from.path);
  mj_deleteData(source->data);
  mj_deleteModel(source->model);
  mj_deleteSpec(source->spec);
  tp_urdf_free(&source->urdf);
  free(source->text);
  return status;
}
