#include "rig/survey.h"

#include "host/control/departure.h"
#include "host/replan/exploration.h"
#include "host/vision/mapped_view.h"
#include "infer/perception/fuse.h"
#include "infer/planning/retime.h"
#include "infer/world/inner_view.h"

typedef struct {
  const tp_survey_request *request;
  tp_survey *survey;
  tp_evidence first;  // the request's, and the first image
  tp_explorer explorer;
  tp_cloud image;
  float config[TP_MAX_DOF];  // as sensed with that image
  tp_plan track;             // the legs that are done
  bool leaving;
} progress;

// Takes an image, and keeps a copy.
static tp_status look(progress *run, tp_error *error) {
  const tp_control *control = &run->request->control;
  tp_survey *survey = run->survey;
  tp_cloud_free(&run->image);
  TP_TRY(tp_sense_start(control, run->config, error));
  TP_TRY(control->driver.look(control->driver.self, &run->image, error));
  if (run->image.view_count != 1 || !tp_cloud_views_cover(&run->image) ||
      !isfinite(tp_norm(run->image.views->origin)))
    return TP_FAIL(error, TP_DEVICE, "device_failed",
                   "the camera's image must be one view, with its origin");
  const int view = survey->cloud.view_count, frames = survey->episode.frame_count;
  survey->view_frames[view] = frames > 0 ? frames - 1 : 0;
  survey->cameras[view] = tp_tip_frame_at(&control->robot->arm, run->config);
  survey->cameras[view].origin = run->image.views->origin;
  tp_cloud copy;
  tp_status status = tp_cloud_copy(&run->image, &copy, error);
  if (status == TP_OK) status = tp_cloud_append(&survey->cloud, &copy, error);
  tp_cloud_free(&copy);
  return status;
}

// The first image is taken from the cell, and is evidence like any other.
static tp_status begin(progress *run, tp_error *error) {
  const tp_survey_request *request = run->request;
  TP_TRY(look(run, error));
  TP_TRY(tp_evidence_copy(request->evidence, &run->first, error));
  run->survey->has_near_limit = tp_depth_rig_near_limit(request->control.vision) > 0;
  const tp_source camera = {.has_near_limit = run->survey->has_near_limit};
  const tp_gathering whole = {&request->control.robot->arm, .raw = true};
  TP_TRY(tp_gather_points(&camera, &whole, &run->image, 0, &run->first, &(tp_gathered){0}, error));
  TP_TRY(tp_checker_see(request->checker, &run->first, (tp_motion_context){.start = run->config},
                        error));
  const tp_status status = tp_check_pose(request->checker, run->config, error);
  if (status != TP_OK) tp_error_prefix(error, "at the start");
  TP_TRY(status);
  TP_TRY(tp_explorer_open(request->checker, &run->first, run->config, &request->settings,
                          &run->explorer, error));
  return tp_explorer_see(&run->explorer, &(tp_cloud){0}, run->config, error);
}

// By the tree's way, or if that has closed along the arm's whole track.
static tp_status plan_way_out(progress *run, tp_plan *leg, tp_error *error) {
  run->leaving = true;
  tp_status status = tp_explorer_leave(&run->explorer, leg, error);
  if (status == TP_UNSAFE)
    status = tp_plan_way_back(run->request->checker, &run->track, leg, error);
  if (status != TP_OK) tp_error_prefix(error, "the arm cannot back out safely");
  return status;
}

// The leg comes empty, and stays so if the arm has nowhere to go.
static tp_status plan_leg(progress *run, tp_plan *leg, tp_error *error) {
  const tp_survey_request *request = run->request;
  const tp_arm *arm = &request->control.robot->arm;
  const int views = run->survey->cloud.view_count;
  tp_progress_show(request->progress, views, request->max_views);
  run->survey->out_of_views = views >= request->max_views;
  if (!run->survey->out_of_views) TP_TRY(tp_explorer_next(&run->explorer, leg, error));
  if (!leg->configs && run->track.configs) TP_TRY(plan_way_out(run, leg, error));
  if (!leg->configs) return TP_OK;
  leg->goal = tp_tip_at(arm, tp_plan_end(leg, arm->dof));
  return tp_check_plan(request->checker, leg, error);
}

static tp_status map_image(progress *run, tp_error *error) {
  tp_map *map = &run->request->checker->map;
  const tp_placed_frame *frame = tp_depth_rig_looked_frame(run->request->control.vision);
  if (!frame) return tp_map_add_inner_view(map, &run->image, NULL, error);
  tp_mapped_view view;
  tp_status status = tp_view_of_frame(frame, &view, error);
  if (status == TP_OK) status = tp_map_add_inner_view(map, &view.solids, &view.rays, error);
  tp_mapped_view_free(&view);
  return status;
}

// See tp_control.
static tp_status next_leg(void *self, tp_plan *leg, tp_error *error) {
  progress *run = self;
  TP_TRY(tp_plan_append(&run->track, leg, run->request->control.robot->arm.dof, error));
  tp_plan_free(leg);
  if (run->leaving) return TP_OK;
  TP_TRY(look(run, error));
  TP_TRY(map_image(run, error));
  TP_TRY(tp_explorer_see(&run->explorer, &run->image, run->config, error));
  return plan_leg(run, leg, error);
}

static tp_status go_in_and_out(progress *run, tp_error *error) {
  tp_plan first = {0};
  tp_control control = run->request->control;
  control.plan = &first;
  control.legs.self = run;
  control.legs.next = next_leg;
  control.checker = run->request->checker;
  control.goal.point = run->explorer.tree.nodes[0].tip;
  control.time_limit = TP_MAX_PLAN_TIME * (run->request->max_views + 1);
  tp_status status = plan_leg(run, &first, error);
  if (status == TP_OK && first.configs)
    status = tp_control_run(&control, &run->survey->episode, NULL, error);
  tp_plan_free(&first);
  return status;
}

tp_status tp_survey_region(const tp_survey_request *request, tp_survey *survey, tp_error *error) {
  if (!request->control.driver.look)
    return TP_FAIL(error, TP_BAD_INPUT, "no_camera",
                   "exploring needs depth images from the tip, and this rig has no depth camera on "
                   "its arm, and no `look` in its driver");
  progress run = {request, .survey = survey};
  tp_status status = begin(&run, error);
  if (status == TP_OK) {
    status = go_in_and_out(&run, error);
    const tp_status summed = tp_explorer_coverage(&run.explorer, &survey->coverage,
                                                  status == TP_OK ? error : &(tp_error){0});
    if (status == TP_OK) status = summed;
  }
  tp_explorer_close(&run.explorer);
  tp_evidence_free(&run.first);
  tp_cloud_free(&run.image);
  tp_plan_free(&run.track);
  return status;
}

void tp_survey_free(tp_survey *survey) {
  tp_cloud_free(&survey->cloud);
  tp_cloud_free(&survey->coverage.missed);
  tp_episode_free(&survey->episode);
}
