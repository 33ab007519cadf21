#include "host/control/soft_dynamics.h"

#include <string.h>

#include "host/control/soft_load.h"

enum { N = TP_SHORT_CHANNELS };
static const double kLongestPart = 0.01;  // s, of a step

void tp_soft_config(const tp_arm *arm, const tp_channels *channels, const float *joints,
                    const double *shape, float *config) {
  memset(config, 0, (size_t)arm->dof * sizeof *config);
  memcpy(config, joints, (size_t)arm->joint_count * sizeof *config);
  for (int i = 0; i < channels->count; i++) config[channels->at[i]] = (float)shape[i];
}

// The arm as it would coast: at the three times of the joints, and in the middle of the step.
typedef struct {
  tp_pose poses[3], middle;
  tp_twist twists[TP_MAX_DOF];
} coasting;

static void coast(const tp_soft_step *step, const float *const joints[3],
                  const tp_soft_motion *motion, coasting *body) {
  const tp_arm *arm = step->arm;
  float configs[3][TP_MAX_DOF];
  for (int time = 0; time < 3; time++) {
    double shape[N];
    for (int i = 0; i < N; i++)
      shape[i] = motion->shape[i] + (time - 1) * arm->period * motion->speed[i];
    tp_soft_config(arm, step->channels, joints[time], shape, configs[time]);
    tp_pose_arm(arm, configs[time], &body->poses[time]);
  }
  for (int i = 0; i < arm->dof; i++) configs[0][i] = (configs[1][i] + configs[2][i]) / 2;
  tp_pose_arm(arm, configs[0], &body->middle);
  tp_pose_twists(arm, &body->middle, body->twists);
}

// By virtual work, as in tp_soft_deflection.
static void add_mass(const tp_soft_step *step, const coasting *body, tp_place place, float mass,
                     tp_soft_terms *terms) {
  const tp_arm *arm = step->arm;
  const int *at = step->channels->at;
  tp_vec3 columns[TP_MAX_DOF], points[3];
  const int moving = tp_pose_jacobian(arm, &body->middle, body->twists, place, columns);
  for (int time = 0; time < 3; time++) points[time] = tp_pose_point(arm, &body->poses[time], place);
  const tp_vec3 change = tp_add(tp_sub(points[2], points[1]), tp_sub(points[0], points[1]));
  for (int i = 0; i < step->channels->count && at[i] < moving; i++) {
    const double give = mass / tp_channel_stiffness(arm, at[i]);
    terms->weight[i] -= give * TP_GRAVITY * columns[at[i]].z;
    terms->jolt[i] -= give * tp_dot(columns[at[i]], change) / (arm->period * arm->period);
    for (int j = 0; j < step->channels->count && at[j] < moving; j++)
      terms->inertia[i][j] += give * tp_dot(columns[at[i]], columns[at[j]]);
  }
}

tp_soft_step tp_soft_step_at(const tp_arm *arm, const tp_channels *channels,
                             const float *const joints[3], const tp_soft_motion *motion) {
  tp_soft_step step = {arm, .channels = channels};
  coasting body;
  coast(&step, joints, motion, &body);
  for (int s = 0; s < arm->segment_count; s++) {
    const float mass = arm->segments[s].density * arm->segments[s].length / TP_SEGMENT_MASSES;
    for (int k = 0; k < TP_SEGMENT_MASSES; k++)
      add_mass(&step, &body, tp_place_on(tp_rigid_pieces(arm) + s, tp_mass_fraction(k)), mass,
               &step.own);
  }
  for (int piece = tp_piece_count(arm); piece < tp_body_pieces(arm); piece++) {
    const float mass = tp_attachment_of(arm, piece)->mass;
    if (mass > 0) add_mass(&step, &body, tp_place_on(piece, 0.5F), mass, &step.own);
  }
  add_mass(&step, &body, tp_tip_place(arm), 1, &step.per_kilogram);
  return step;
}

// Gauss-Jordan in place. A scaled positive definite matrix needs no pivoting.
static void invert(double matrix[N][N], int n) {
  for (int p = 0; p < n; p++) {
    const double scale = 1 / matrix[p][p];
    matrix[p][p] = 1;
    for (int c = 0; c < N; c++) matrix[p][c] *= scale;
    for (int r = 0; r < n; r++) {
      if (r == p) continue;
      const double share = matrix[r][p];
      matrix[r][p] = 0;
      for (int c = 0; c < N; c++) matrix[r][c] -= share * matrix[p][c];
    }
  }
}

// A step is taken in equal parts.
typedef struct {
  int count;
  double time;        // s, of each
  double ease[N][N];  // the change of speed for a push
  double damping[N], kept[N];
} step_parts;

static step_parts divide(const tp_soft_step *step, double compliance, double load) {
  const tp_soft_terms *own = &step->own, *more = &step->per_kilogram;
  const int n = step->channels->count, count = (int)ceil(step->arm->period / kLongestPart - 1e-6);
  step_parts parts = {count, .time = step->arm->period / count};
  for (int i = 0; i < n; i++) {
    const tp_segment *segment = tp_channel_segment(step->arm, step->channels->at[i]);
    parts.damping[i] = fmax(segment->damping, parts.time);
    parts.kept[i] = exp(-parts.time / segment->lag);
    for (int j = 0; j < n; j++)
      parts.ease[i][j] =
          compliance * (own->inertia[i][j] + load * more->inertia[i][j]) / parts.time;
    parts.ease[i][i] += parts.damping[i];
  }
  invert(parts.ease, n);
  return parts;
}

// Semi-implicit Euler. The joints change their speed as a step begins, so the whole jolt falls in
// its first part.
void tp_soft_advance(const tp_soft_step *step, const double *targets, double compliance,
                     double load, tp_soft_motion *motion) {
  const tp_soft_terms *own = &step->own, *more = &step->per_kilogram;
  const step_parts parts = divide(step, compliance, load);
  const int n = step->channels->count;
  for (int part = 0; part < parts.count; part++) {
    double push[N] = {0};
    for (int i = 0; i < n; i++) {
      const double jolt = part == 0 ? parts.count * (own->jolt[i] + load * more->jolt[i]) : 0;
      const double before = motion->rest[i];
      motion->rest[i] = targets[i] + parts.kept[i] * (before - targets[i]);
      push[i] = (before + motion->rest[i]) / 2 - motion->shape[i] -
                parts.damping[i] * motion->speed[i] +
                compliance * (own->weight[i] + load * more->weight[i] + jolt);
    }
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < N; j++) motion->speed[i] += parts.ease[i][j] * push[j];
      motion->shape[i] += parts.time * motion->speed[i];
    }
  }
}

void tp_soft_advance_backward(const tp_soft_step *step, double compliance, double load,
                              tp_soft_motion *dmotion, double *dtargets) {
  const step_parts parts = divide(step, compliance, load);
  const int n = step->channels->count;
  memset(dtargets, 0, (size_t)n * sizeof *dtargets);
  for (int part = 0; part < parts.count; part++) {
    double dpush[N] = {0};
    for (int i = 0; i < n; i++) {
      dmotion->speed[i] += parts.time * dmotion->shape[i];
      for (int j = 0; j < N; j++) dpush[j] += parts.ease[i][j] * dmotion->speed[i];
    }
    for (int i = 0; i < n; i++) {
      const double drest = dmotion->rest[i] + dpush[i] / 2;
      dmotion->shape[i] -= dpush[i];
      dmotion->speed[i] -= parts.damping[i] * dpush[i];
      dmotion->rest[i] = parts.kept[i] * drest + dpush[i] / 2;
      dtargets[i] += (1 - parts.kept[i]) * drest;
    }
  }
}
