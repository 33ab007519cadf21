#include "rig/goal_scan.h"

#include <stdlib.h>

#include "host/replan/exploration.h"
#include "host/replan/replan.h"
#include "host/replan/supervisor.h"
#include "infer/perception/fuse.h"

// Of the search after each view. A way that takes more is better made easy by another view.
enum { QUICK_ATTEMPTS = 8 };
// At the very edge of hidden space a camera's cone is narrower than the arm, and leaves a collar
// unseen. So an advance stops this far short, and farther on each new trip from the start, which
// would otherwise repeat the last. In radii of the tip.
enum { MAX_TRIPS = 4 };
static const float kStandOffs[MAX_TRIPS] = {4, 6, 8, 10};

typedef struct {
  const tp_goal_scan *scan;
  const float *trial_start;
  tp_evidence first;  // what the supervisor began with
  tp_evidence saved;  // all the views so far
  int taken, shown;   // further views, and how many of them the supervisor has
  int trips;          // finished
  tp_supervisor supervisor;
  tp_plan track;              // all that the arm has followed since it left its start
  bool found, start_blocked;  // by the verifier
  tp_error refusal;           // its latest
  tp_unseen unseen;
} progress;

// Replaces the evidence with that of the saved views and, unless NULL, the `known` files.
static tp_status gather(const tp_goal_scan *scan, const tp_sources *known, tp_evidence *evidence,
                        tp_error *error) {
  const tp_checker *checker = tp_planner_checker(scan->verifier);
  const tp_gathering settings = {&checker->robot->arm, checker->safety,
                                 .threads = checker->backend->threads};
  tp_sources sources = {0};
  tp_status status = TP_OK;
  for (int i = 0; known && i < known->count && status == TP_OK; i++)
    status = tp_sources_add(&sources, &known->all[i], error);
  if (status == TP_OK) status = tp_sources_read(scan->views_path, settings.arm, &sources, error);
  tp_evidence_free(evidence);
  if (status == TP_OK) status = tp_gather(&sources, &settings, evidence, &(tp_gathered){0}, error);
  free(sources.all);
  return status;
}

// With 0 attempts it has the planner's whole budget, and explains a refusal. That is no failure.
static tp_status try_to_plan(progress *run, int attempts, tp_error *error) {
  const tp_goal_scan *scan = run->scan;
  const tp_plan_request request = {run->trial_start, scan->seed, .attempts = attempts,
                                   .unexplained = attempts > 0};
  tp_plan plan = {0};
  tp_plan_report report;
  const tp_status status = tp_planner_plan(scan->verifier, &request, &plan, &report, error);
  tp_plan_free(&plan);
  run->found = status == TP_OK;
  run->start_blocked = report.start_blocked;
  run->unseen = status == TP_UNSAFE ? report.unseen : (tp_unseen){0};
  if (status != TP_UNSAFE) return status;
  run->refusal = *error;
  return TP_OK;
}

static tp_status plan_from_saved_views(progress *run, tp_error *error) {
  const tp_goal_scan *scan = run->scan;
  TP_TRY(gather(scan, NULL, &run->saved, error));
  TP_TRY(tp_planner_see(scan->verifier, &run->saved, &scan->goal, run->trial_start, NULL, error));
  return try_to_plan(run, QUICK_ATTEMPTS, error);
}

// The supervisor's camera. It gives the view that was just saved, so the arm relies on no other.
static tp_status give_latest_view(void *self, tp_cloud *image, tp_error *error) {
  progress *run = self;
  const tp_cloud *cloud = &run->saved.cloud;
  if (run->shown == run->taken || cloud->view_count == 0) return TP_OK;
  run->shown = run->taken;
  const tp_view last = cloud->views[cloud->view_count - 1];
  const tp_cloud latest = {.points = cloud->points + last.first,
                           .count = last.count,
                           .views = &(tp_view){last.origin, 0, last.count},
                           .view_count = 1};
  return tp_cloud_copy(&latest, image, error);
}

static tp_status begin_supervisor(progress *run, tp_error *error) {
  const tp_goal_scan *scan = run->scan;
  TP_TRY(gather(scan, scan->known, &run->first, error));
  tp_supervisor_free(&run->supervisor);
  run->shown = run->taken;
  run->supervisor = (tp_supervisor){scan->mover,
                                    tp_planner_checker(scan->mover),
                                    .driver = {run, .look = give_latest_view},
                                    .evidence = &run->first,
                                    .goal = scan->goal,
                                    .seed = scan->seed + (uint64_t)run->taken};
  run->supervisor.lookout.has_near_limit = tp_depth_rig_near_limit(scan->run->control.vision) > 0;
  return tp_supervisor_begin(&run->supervisor, scan->start, error);
}

// The arm could reach the goal from where it stands, but the verifier may lack a part of the way.
static tp_status plan_to_missing_view(progress *run, tp_error *error) {
  const tp_goal_scan *scan = run->scan;
  TP_TRY(try_to_plan(run, 0, error));
  if (!run->unseen.located) return TP_UNSAFE;
  const int dof = tp_planner_checker(scan->mover)->robot->arm.dof;
  const tp_vantage_request request = {
      run->track.configs ? tp_plan_end(&run->track, dof) : scan->start,
      run->unseen.place,
      scan->goal,
      scan->seed + (uint64_t)run->taken,
      run->taken,
      tp_depth_rig_near_limit(scan->run->control.vision)};
  run->supervisor.aim = TP_AIM_VANTAGE;
  return tp_plan_to_vantage(scan->mover, &request, &run->supervisor.plan, error);
}

// An advance that is too short for that stays as it is.
static tp_status stop_short(tp_checker *checker, float stand_off, tp_plan *advance,
                            tp_error *error) {
  const tp_arm *arm = &checker->slowed.arm;
  const tp_vec3 from = tp_tip_at(arm, advance->configs),
                to = tp_tip_at(arm, tp_plan_end(advance, arm->dof));
  for (int braking = advance->frame_count - 2; braking > 0; braking--) {
    tp_plan halted = {0};
    tp_status status = tp_brake(arm, advance, braking, &halted, error);
    if (status == TP_OK) {
      const tp_vec3 tip = tp_tip_at(arm, tp_plan_end(&halted, arm->dof));
      const bool suits = tp_distance(tip, to) >= stand_off * tp_tip_radius(arm) &&
                         tp_distance(tip, from) >= tp_tip_radius(arm);
      status = suits ? tp_check_plan(checker, &halted, error) : TP_UNSAFE;
    }
    tp_plan_free(status == TP_OK ? advance : &halted);
    if (status == TP_OK) *advance = halted;
    if (status != TP_UNSAFE) return status;
  }
  return TP_OK;
}

// Makes the supervisor's plan one that ends at the next view. TP_UNSAFE means that there is none.
static tp_status plan_next_view(progress *run, tp_error *error) {
  TP_TRY(run->track.configs ? tp_supervisor_continue(&run->supervisor, &(bool){false}, error)
                            : begin_supervisor(run, error));
  if (run->supervisor.aim == TP_AIM_RETREAT) return TP_UNSAFE;
  if (run->supervisor.aim == TP_AIM_ADVANCE)
    return stop_short(tp_planner_checker(run->scan->mover), kStandOffs[run->trips],
                      &run->supervisor.plan, error);
  return run->supervisor.aim == TP_AIM_GOAL ? plan_to_missing_view(run, error) : TP_OK;
}

static tp_status follow(progress *run, const tp_plan *plan, tp_state *reached, tp_error *error) {
  const tp_goal_scan *scan = run->scan;
  return tp_follow_leg(&scan->run->control, plan, tp_planner_checker(scan->mover), reached, error);
}

// Ends when the saved views give a plan, or the views or the ways run out.
static tp_status go_out(progress *run, tp_error *error) {
  const tp_goal_scan *scan = run->scan;
  const int dof = tp_planner_checker(scan->mover)->robot->arm.dof;
  while (!run->found && run->taken < scan->max_views) {
    const tp_status status = plan_next_view(run, error);
    if (status == TP_UNSAFE) break;
    TP_TRY(status);
    tp_state state;
    TP_TRY(follow(run, &run->supervisor.plan, &state, error));
    TP_TRY(tp_plan_append(&run->track, &run->supervisor.plan, dof, error));
    TP_TRY(scan->run->capture(scan->run->self, &state, error));
    run->taken++;
    TP_TRY(plan_from_saved_views(run, error));
  }
  return TP_OK;
}

static tp_status go_back(progress *run, tp_error *error) {
  tp_plan back = {0};
  tp_status status =
      tp_plan_way_back(tp_planner_checker(run->scan->mover), &run->track, &back, error);
  if (status == TP_OK) status = follow(run, &back, &(tp_state){0}, error);
  if (status != TP_OK) tp_error_prefix(error, "the views are saved, but the arm has not returned");
  tp_plan_free(&back);
  return status;
}

static tp_status plan_from_first_views(progress *run, tp_error *error) {
  TP_TRY(plan_from_saved_views(run, error));
  if (run->found || !run->start_blocked) return TP_OK;
  run->trial_start = run->scan->start;
  return plan_from_saved_views(run, error);
}

// From a dead end the arm backs out, and sets off afresh with all that it has seen.
static tp_status take_views(progress *run, tp_error *error) {
  TP_TRY(plan_from_first_views(run, error));
  TP_TRY(go_out(run, error));
  while (run->track.configs) {
    TP_TRY(go_back(run, error));
    tp_plan_free(&run->track);
    if (++run->trips < MAX_TRIPS) TP_TRY(go_out(run, error));
  }
  return run->found ? TP_OK : try_to_plan(run, 0, error);
}

tp_status tp_scan_for_goal(const tp_goal_scan *scan, tp_goal_scan_report *report, tp_error *error) {
  progress run = {scan, .trial_start = tp_planner_checker(scan->verifier)->robot->arm.home};
  tp_status status = take_views(&run, error);
  *report = (tp_goal_scan_report){.home_is_blocked = run.trial_start == scan->start};
  if (status == TP_OK && !run.found) {
    report->unseen = run.unseen;
    *error = run.refusal;
    status = TP_UNSAFE;
  }
  tp_supervisor_free(&run.supervisor);
  tp_plan_free(&run.track);
  tp_evidence_free(&run.first);
  tp_evidence_free(&run.saved);
  return status;
}
