// Whether the arm can get to a goal, by which openings, and if not, why.
#ifndef INFER_ACCESS_H_
#define INFER_ACCESS_H_

#include "infer/checker.h"

// The weakest kind of opening that a plan goes through.
typedef enum { TP_PASSAGE_NONE, TP_PASSAGE_PROVEN, TP_PASSAGE_UNPROVEN } tp_passage;

const char *tp_passage_name(tp_passage passage);
tp_passage tp_plan_passage(const tp_checker *checker, const tp_plan *plan);
// Fails with TP_UNSAFE if that is unproven.
tp_status tp_require_proven(const tp_checker *checker, const tp_plan *plan, tp_error *error);

// Fails with TP_UNSAFE if the tip cannot be at the goal, whatever the path. Else writes some
// configuration that puts it there to `config` [dof], which on entry holds the start.
tp_status tp_check_goal(const tp_checker *checker, tp_vec3 goal, float *config, tp_error *error);

// The openings that the arm may fit through in the surfaces between its base and the goal: proven
// ones first, and then the nearest to the goal. Returns how many, at most TP_MAX_OPENINGS.
int tp_list_routes(const tp_checker *checker, tp_vec3 goal, bool proven_only, tp_route *routes);

// For when no plan was found: fails with TP_UNSAFE if a surface that the arm must cross is sealed
// or has only narrow openings.
tp_status tp_check_openings(const tp_checker *checker, tp_vec3 goal, tp_error *error);

#endif
