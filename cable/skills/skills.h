// What moves the cable: three learnt insertions and two primitives. Each gives one pinch, from the
// sensed particles and the clips' poses. No policy is told the stiffness or a clip's base.
#ifndef CABLE_SKILLS_SKILLS_H_
#define CABLE_SKILLS_SKILLS_H_

#include "cable/skills/motions.h"
#include "infer/nn/policy.h"

#define TP_SKILL_NAMES "insert-flexible insert-stiff insert-lift pull flatten"
typedef enum {
  TP_INSERT_FLEXIBLE,
  TP_INSERT_STIFF,  // also called Insert-slide
  TP_INSERT_LIFT,
  TP_PULL,  // to the clip, from the one before
  TP_FLATTEN,
  TP_SKILLS,
} tp_skill;

enum { TP_INSERTIONS = TP_PULL, TP_SKILL_OBSERVATIONS = 3 * (TP_SHORT_LINKS + 1) + 3 };

const char *tp_skill_name(tp_skill skill);
tp_skill tp_matching_insertion(const tp_board *board, int clip);
tp_policy_shape tp_insertion_shape(tp_skill skill);

void tp_insertion_observe(const tp_board *sensed, int clip, float *observation);

// Starts zeroed, and must not move.
typedef struct {
  tp_backend *backend;
  tp_policy policies[TP_INSERTIONS];
  tp_actor actors[TP_INSERTIONS];
  float *observation, *action;  // in the back end's memory
  tp_pool memory;
} tp_skills;

// `folder` holds insert-flexible.h5 and so on, or is NULL for the shipped ones. Close them either
// way.
tp_status tp_skills_open(tp_backend *backend, const char *folder, tp_skills *skills,
                         tp_error *error);
void tp_skills_close(tp_skills *skills);
tp_status tp_skills_pinch(const tp_skills *skills, const tp_board *sensed, int clip, tp_skill skill,
                          tp_pinch *pinch, tp_error *error);

#endif
