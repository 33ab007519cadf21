// Gauss-Newton's normal equations, for C and CUDA alike.
//
// A symmetric matrix is stored as its upper band: row i holds (i, i), (i, i + 1), ... in `width`
// floats. A dense one has width = size.
#ifndef KERNELS_TRAJOPT_LEAST_SQUARES_H_
#define KERNELS_TRAJOPT_LEAST_SQUARES_H_

#include "core/robot/kinematics.h"
#include "kernels/team.h"

// A quadratic model of a cost in one configuration's coordinates.
typedef struct {
  float cost;
  float gradient[TP_MAX_DOF];
  float hessian[TP_MAX_DOF * TP_MAX_DOF];  // a band of width dof
} tp_quadratic;

TP_INLINE void tp_quadratic_clear_as_team(tp_quadratic *model, int dof, tp_team team) {
  if (tp_team_leads(team)) model->cost = 0;
  TP_EACH(i, dof, team) model->gradient[i] = 0;
  TP_EACH(i, dof * dof, team) model->hessian[i] = 0;
}

TP_INLINE void tp_quadratic_clear(tp_quadratic *model, int dof) {
  tp_quadratic_clear_as_team(model, dof, tp_alone());
}

// A team shares a triangle of a matrix in rows of so many lanes.
TP_INLINE int tp_triangle_lanes(tp_team team) {
  return TP_TEAM(team).size > TP_WARP ? 16 : 8;
}

// Adds weight * residual^2 / 2, where the residual has `slopes` in the first `count` coordinates.
TP_INLINE void tp_quadratic_add(tp_quadratic *model, int dof, const float *slopes, int count,
                                float residual, float weight) {
  model->cost += 0.5F * weight * residual * residual;
  for (int i = 0; i < count; i++) {
    const float weighted = weight * slopes[i];
    model->gradient[i] += weighted * residual;
    for (int j = i; j < count; j++) model->hessian[i * dof + j - i] += weighted * slopes[j];
  }
}

// The same for a residual that moves one for one with a single coordinate.
TP_INLINE void tp_quadratic_add_coordinate(tp_quadratic *model, int dof, int coordinate,
                                           float residual, float weight) {
  const int diagonal = coordinate * dof;
  model->cost += 0.5F * weight * residual * residual;
  model->gradient[coordinate] += weight * residual;
  model->hessian[diagonal] += weight;
}

// A force on a point of the body, and how it grows as the point moves.
typedef struct {
  tp_vec3 pull;
  tp_vec3 stiffness[3];  // symmetric
} tp_spring;

TP_INLINE tp_spring tp_even_spring(tp_vec3 stretch, float weight) {
  const tp_spring spring = {tp_scale(stretch, weight),
                            {{weight, 0, 0}, {0, weight, 0}, {0, 0, weight}}};
  return spring;
}

// A lane's spring each. A Jacobian's rows are laid apart so that the inner loop vectorises.
typedef struct {
  tp_spring springs[TP_WARP];
  float jacobians[TP_WARP * 3 * TP_MAX_DOF];  // [TP_WARP, 3, dof]
} tp_springs;

// Lays out `count` columns as rows [3, dof], with zeros up to `padded`.
TP_INLINE void tp_lay_out_jacobian(const tp_vec3 *columns, int count, int padded, int dof,
                                   float *rows) {
  for (int i = 0; i < count; i++)
    rows[i] = columns[i].x, rows[dof + i] = columns[i].y, rows[2 * dof + i] = columns[i].z;
  for (int i = count; i < padded; i++) rows[i] = rows[dof + i] = rows[2 * dof + i] = 0;
}

// For each spring, adds J^T pull to the gradient and J^T stiffness J to the Hessian, in the first
// `count` coordinates. There are no more springs than lanes.
TP_INLINE void tp_quadratic_add_springs(tp_quadratic *__restrict__ model, int dof, int count,
                                        const tp_spring *__restrict__ springs, int spring_count,
                                        const float *__restrict__ jacobians, tp_team team) {
  const int width = tp_triangle_lanes(team);
  const int used = TP_TEAM(team).size > 1 ? spring_count : 1;
  TP_EACH(i, count, tp_team_rows(team, width)) {
    TP_EACH_FROM(j, i, count, tp_team_row(team, width)) {
      float sum = 0;
      for (int s = 0; s < used; s++) {
        const float *x = jacobians + s * 3 * dof, *y = x + dof, *z = y + dof;
        const tp_vec3 column = tp_vec(x[i], y[i], z[i]), *stiffness = springs[s].stiffness;
        sum += tp_dot(stiffness[0], column) * x[j] + tp_dot(stiffness[1], column) * y[j] +
               tp_dot(stiffness[2], column) * z[j];
      }
      model->hessian[i * dof - i + j] += sum;
    }
  }
  TP_EACH(i, count, team) {
    float sum = 0;
    for (int s = 0; s < used; s++) {
      const float *x = jacobians + s * 3 * dof;
      sum += tp_dot(springs[s].pull, tp_vec(x[i], x[dof + i], x[2 * dof + i]));
    }
    model->gradient[i] += sum;
  }
}

// As tp_quadratic_add, for a vector residual whose Jacobian has the given columns.
TP_INLINE void tp_quadratic_add_vector_as_team(tp_quadratic *model, int dof, const tp_vec3 *columns,
                                               int count, tp_vec3 residual, float weight,
                                               tp_team team) {
  const tp_spring spring = tp_even_spring(residual, weight);
  float rows[3 * TP_MAX_DOF];
  tp_lay_out_jacobian(columns, count, count, dof, rows);
  if (tp_team_leads(team)) model->cost += 0.5F * weight * tp_dot(residual, residual);
  tp_quadratic_add_springs(model, dof, count, &spring, 1, rows, team);
  tp_team_sync(team);
}

TP_INLINE void tp_quadratic_add_vector(tp_quadratic *model, int dof, const tp_vec3 *columns,
                                       int count, tp_vec3 residual, float weight) {
  tp_quadratic_add_vector_as_team(model, dof, columns, count, residual, weight, tp_alone());
}

// The same for how far the tip points from a unit `direction`.
TP_INLINE void tp_add_pointing_cost(const tp_arm *arm, const tp_pose *pose, const tp_twist *twists,
                                    tp_vec3 direction, float weight, tp_quadratic *model) {
  const tp_vec3 pointing = pose->bases[arm->segment_count].z;
  tp_vec3 columns[TP_MAX_DOF];
  for (int i = 0; i < arm->dof; i++) columns[i] = tp_cross(twists[i].angular, pointing);
  tp_quadratic_add_vector(model, arm->dof, columns, arm->dof, tp_sub(pointing, direction), weight);
}

// Eliminates below each pivot in turn. The team shares the triangle that a pivot changes.
TP_INLINE void tp_band_eliminate(float *band, int size, int width, float *vector, tp_team team) {
  const tp_team rows = tp_team_rows(team, tp_triangle_lanes(team));
  const tp_team lanes = tp_team_row(team, tp_triangle_lanes(team));
  float *row = band;
  for (int i = 0; i < size; i++, row += width) {
    const int span = size - i < width ? size - i : width;
    const float inverse = 1 / tp_max(row[0], 1e-12F), known = vector[i];
    TP_EACH_FROM(j, 1, span, rows) {
      const float factor = row[j] * inverse;
      const float *__restrict__ from = row + j;
      float *__restrict__ to = row + j * width;
      TP_EACH(k, span - j, lanes) to[k] -= factor * from[k];
      if (tp_team_leads(lanes)) vector[i + j] -= factor * known;
    }
    tp_team_sync(team);
  }
}

// What a pivot changes is a triangle of the band, and beside it a column of the vector. Its first
// row is paired with its last, and so on, which makes a rectangle of so many entries.
TP_INLINE int tp_pivot_entries(int width) {
  return width / 2 * (width + 2);
}

// The same with a lane for each of those, which then has no loop or index to work out at a pivot.
TP_INLINE void tp_band_eliminate_by_entries(float *band, int size, int width, float *vector,
                                            tp_team team) {
  const int pair = TP_TEAM(team).lane / (width + 2), place = TP_TEAM(team).lane % (width + 2);
  const bool second = place > width - (pair + 1);
  const int j = second ? width - (pair + 1) : pair + 1, k = second ? place - (j + 1) : place;
  const bool idle = second ? j <= pair + 1 : 2 * j > width, in_vector = j + k == width;
  const int pivots = idle ? 0 : size - j - (in_vector ? 0 : k), stride = in_vector ? 1 : width;
  const float *from = in_vector ? vector : band + j + k;
  float *to = in_vector ? vector + j : band + j * width + k;
  for (int i = 0; i < size - 1; i++) {
    const float *row = band + i * width;
    if (i < pivots) to[i * stride] -= row[j] * (1 / fmaxf(row[0], 1e-12F)) * from[i * stride];
    tp_team_sync(team);
  }
}

// Takes each unknown out of the rows above it, which is too little work for more than a warp. The
// band's diagonal has been inverted.
TP_INLINE void tp_band_substitute(const float *band, int size, int width, float *vector,
                                  tp_team warp) {
  const int own = 1 + TP_TEAM(warp).lane;
  for (int i = size - 1; i > 0 && width <= TP_TEAM(warp).size + 1; i--) {
    if ((own < width) & (own <= i))
      vector[i - own] -= band[(i - own) * width + own] * (vector[i] * band[i * width]);
    tp_team_sync(warp);
  }
  for (int i = size - 1; i > 0 && width > TP_TEAM(warp).size + 1; i--) {
    const float found = vector[i] * band[i * width];
    const int span = i + 1 < width ? i + 1 : width;
    TP_EACH_FROM(j, 1, span, warp) vector[i - j] -= band[(i - j) * width + j] * found;
    tp_team_sync(warp);
  }
}

// Solves band x = vector for a positive definite band, in place; the band is destroyed.
TP_INLINE void tp_band_solve_as_team(float *band, int size, int width, float *vector,
                                     tp_team team) {
  if (TP_TEAM(team).size > 1 && TP_TEAM(team).size >= tp_pivot_entries(width)) {
    tp_band_eliminate_by_entries(band, size, width, vector, team);
  } else {
    tp_band_eliminate(band, size, width, vector, team);
  }
  TP_EACH(i, size, team) band[i * width] = 1 / tp_max(band[i * width], 1e-12F);
  tp_team_sync(team);
  if (tp_in_first_warp(team))
    tp_band_substitute(band, size, width, vector, tp_team_row(team, TP_WARP));
  tp_team_sync(team);
  TP_EACH(i, size, team) vector[i] *= band[i * width];
  tp_team_sync(team);
}

TP_INLINE void tp_band_solve(float *band, int size, int width, float *vector) {
  tp_band_solve_as_team(band, size, width, vector, tp_alone());
}

// What a unit of a coordinate weighs, squared, in m^2. Changes that take equally long at full speed
// weigh the same, which makes joints, curvatures and strains comparable on any robot.
TP_INLINE float tp_coordinate_weight(const tp_arm *arm, int coordinate) {
  const float metres = 0.3F / tp_max(arm->max_speed[coordinate], 1e-2F);
  return metres * metres;
}

// In metres, by those weights.
TP_INLINE float tp_config_distance(const tp_arm *arm, const float *a, const float *b) {
  float squared = 0;
  for (int i = 0; i < arm->dof; i++)
    squared += tp_coordinate_weight(arm, i) * (a[i] - b[i]) * (a[i] - b[i]);
  return sqrtf(squared);
}

TP_INLINE bool tp_coordinate_locked(const tp_arm *arm, int coordinate) {
  return arm->lower[coordinate] >= arm->upper[coordinate];
}

// The stiffness that keeps a coordinate out of a step.
#define TP_LOCK_WEIGHT 1e8F

// Moves `config` to the model's minimum, within the limits. The model is destroyed.
TP_INLINE void tp_quadratic_descend_as_team(tp_quadratic *model, const tp_arm *arm, float *config,
                                            tp_team team) {
  TP_EACH(i, arm->dof, team) {
    if (tp_coordinate_locked(arm, i)) model->hessian[i * arm->dof] += TP_LOCK_WEIGHT;
  }
  tp_team_sync(team);
  tp_band_solve_as_team(model->hessian, arm->dof, arm->dof, model->gradient, team);
  TP_EACH(i, arm->dof, team) config[i] -= model->gradient[i];
  tp_team_sync(team);
  if (tp_team_leads(team)) tp_clamp_config(arm, config);
  tp_team_sync(team);
}

TP_INLINE void tp_quadratic_descend(tp_quadratic *model, const tp_arm *arm, float *config) {
  tp_quadratic_descend_as_team(model, arm, config, tp_alone());
}

#endif
