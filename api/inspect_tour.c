#include <stdlib.h>
#include <string.h>

#include "api/findings.h"
#include "api/inspect.h"
#include "api/motion.h"
#include "api/placement.h"
#include "core/records/cheap_files.h"
#include "core/records/ros_bag.h"
#include "envs/scene/scene_mesh.h"
#include "infer/inspection/subject.h"
#include "infer/inspection/tour.h"
#include "infer/world/placement.h"

enum { MAX_ATTEMPTS = 100000 };

typedef struct {
  const tp_inspect_request *request;
  api_outputs outputs;
  float start[TP_MAX_DOF];
  tp_evidence surface;
  tp_subject subject;
  tp_sight sight;
  tp_surfels targets;
  tp_tour tour;
  tp_cloud seen;
} job;

// A scan's file has its sensor's frame, which no drawing of a surface shares.
static tp_status read_surface(const tp_context *context, job *work, tp_gathered *counts,
                              tp_error *error) {
  const tp_source *first = context->sources.count ? context->sources.all : NULL;
  tp_source source = {0};
  if (first && !tp_is_views_file(context->scene_name) && !tp_is_bag(context->scene_name) &&
      !first->camera_info[0]) {
    source = (tp_source){.unit = first->unit, first->posed, first->pose};
    memcpy(source.given_pose, first->given_pose, sizeof source.given_pose);
  }
  tp_gathering settings = {&context->robot.arm, api_safety(context), .raw = true,
                           .points_only = true, .threads = context->backend->threads};
  settings.safety.empty_world = true;  // since a surface out of reach has its own refusal
  TP_TRY(tp_path_format(source.path, error, "%s", work->request->surface_file));
  return tp_gather(&(tp_sources){1, &source}, &settings, &work->surface, counts, error);
}

static tp_status take_surface(const tp_context *context, job *work, tp_error *error) {
  const tp_inspect_request *request = work->request;
  tp_cloud *points = &work->surface.cloud;
  tp_gathered counts = {0};
  if (request->surface && (request->surface_file || request->surface->count < 0))
    return TP_REJECT(error, "give the surface as points or as a file, and not both");
  if (request->surface_file) {
    TP_TRY(API_AMONG_FILES(read_surface(context, work, &counts, error)));
  } else if (request->surface) {
    const tp_cloud given = {request->surface->points, .count = request->surface->count};
    TP_TRY(tp_cloud_copy(&given, points, error));
    for (int i = 0; i < points->count; i++) {
      if (!isfinite(tp_norm(points->points[i]))) points->points[i].x = NAN;
    }
    counts.invalid = tp_cloud_compact(points);
  } else {
    return TP_OK;
  }
  work->subject.surface = points;
  api_report_number(&context->listener, "invalid_surface_points", (double)counts.invalid,
                    counts.invalid ? "%.0f" : NULL);
  if (points->count > 0) return tp_check_units(&context->robot.arm, points, error);
  return TP_FAIL(error, TP_BAD_INPUT, "empty_region",
                 "the surface has no point near the arm; check its units and its frame");
}

static tp_status take_scene(tp_context *context, job *work, tp_error *error) {
  const tp_arm *arm = &context->robot.arm;
  const float *usual = context->has_simulated_scene ? context->simulated.start : arm->home;
  TP_TRY(api_take_start(context, work->request->start ? work->request->start : usual, work->start,
                        error));
  if (tp_evidence_is_empty(&context->evidence) && context->has_simulated_scene) {
    context->mapped = false;
    TP_TRY(tp_scene_mesh(&context->simulated, &context->evidence.mesh, error));
  }
  if (!tp_evidence_is_empty(&context->evidence)) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "empty_cloud", "a tour needs a scene: its CAD, or a scan");
}

static tp_status sample_subject(const tp_context *context, job *work, tp_error *error) {
  const char *name = work->request->surface_file;
  work->subject.evidence = &context->evidence;
  work->subject.spacing = work->request->spacing;
  work->subject.floor = api_safety(context).floor;
  work->subject.free_point = tp_tip_at(&context->robot.arm, work->start);
  work->sight.arm = &context->robot.arm;
  tp_status status = take_surface(context, work, error);
  if (status == TP_OK)
    status = tp_subject_sample(&work->subject, &work->sight, &work->targets, error);
  if (status != TP_OK && name && !strstr(error->message, name)) tp_error_prefix(error, "%s", name);
  return status;
}

// The tour becomes the context's latest plan.
static tp_status search(tp_context *context, job *work, tp_error *error) {
  const tp_inspect_request *request = work->request;
  const tp_safety safety = api_safety(context);
  const double began = tp_real_time();
  api_report_text(&context->listener, "robot", context->robot.name);
  TP_TRY(api_place(context, &safety, NULL, work->start, error));
  TP_TRY(sample_subject(context, work, error));
  const tp_tour_request asked = {&context->evidence,
                                 &work->sight,
                                 &work->targets,
                                 work->start,
                                 request->attempts ? request->attempts : TP_DEFAULT_TOUR_ATTEMPTS,
                                 request->seed};
  TP_TRY(tp_find_tour(api_checker(context), &asked, &work->tour, error));
  api_report_number(&context->listener, "plan_ms", 1000 * (tp_real_time() - began), "%.1f");
  if (work->tour.out_of_time)
    api_report_text(
        &context->listener, NULL,
        "some viewpoints are left out, since a tour may have 400 and take 600 s; divide the "
        "region between several tours");
  api_forget_latest(context);
  // As one step, so that a run is judged by the tour's own end, and not by its scene's goal.
  const int last = work->tour.plan.frame_count - 1;
  tp_step_record whole = {TP_TASK_REACH, 0, last, last, .aim = work->tour.plan.goal};
  TP_TRY(tp_steps_copy((tp_step_records){&whole, 1}, &context->latest_steps, error));
  return tp_plan_copy(&work->tour.plan, context->robot.arm.dof, &context->latest, error);
}

// The numbers of what was missed are in order.
static tp_status list_seen(job *work, tp_error *error) {
  const tp_unseen_list *missed = &work->tour.missed;
  work->seen.points = malloc(sizeof(tp_vec3) * work->targets.count);
  if (!work->seen.points) return TP_NO_MEMORY(error);
  for (int i = 0; i < work->targets.count; i++) {
    const int next = i - work->seen.count;
    if (next == missed->count || missed->numbers[next] != i)
      work->seen.points[work->seen.count++] = work->targets.all[i].point;
  }
  return TP_OK;
}

static tp_status give_result(tp_context *context, job *work, tp_inspection *result,
                             tp_error *error) {
  const tp_arm *arm = &context->robot.arm;
  tp_tour *tour = &work->tour;
  double area = 0;
  for (int i = 0; i < work->targets.count; i++) area += work->targets.all[i].area;
  result->area = (float)area;
  result->seen = 1 - tp_unseen_area(&tour->missed, work->targets.all) / result->area;
  TP_TRY(tp_unseen_points(&tour->missed, work->targets.all, &result->missed, error));
  TP_TRY(api_reserve_viewpoints(result, tour->stop_count, error));
  for (int i = 0; i < tour->stop_count; i++) {
    result->viewpoint_frames[i] = tour->stops[i];
    result->viewpoints[i] =
        tp_tip_frame_at(arm, tour->plan.configs + (ptrdiff_t)tour->stops[i] * arm->dof);
  }
  TP_TRY(api_copy_latest(context, &result->motion, error));
  tp_plan plan = tour->plan;
  plan.configs = result->motion.configs;
  api_report_map(&context->listener, api_checker(context));
  api_report_number(&context->listener, "clearance", tour->plan.clearance, "%.4f m");
  api_report_number(&context->listener, "duration", (tour->plan.frame_count - 1) * arm->period,
                    "%.2f s");
  return api_describe_motion(context, &plan, &result->motion, error);
}

static tp_status plan(tp_context *context, job *work, tp_inspection *result, tp_error *error) {
  const tp_inspect_request *request = work->request;
  if (request->attempts < 0 || request->attempts > MAX_ATTEMPTS)
    return TP_REJECT(error, "a tour's search makes from 1 to %d attempts", MAX_ATTEMPTS);
  TP_TRY(api_take_inspection(context, request, &work->subject.region, &work->sight.limits, error));
  TP_TRY(api_claim_output(context, request->output, tp_is_plan_file, &work->outputs, error));
  TP_TRY(api_claim_output(context, request->missed, NULL, &work->outputs, error));
  TP_TRY(take_scene(context, work, error));
  TP_TRY(search(context, work, error));
  TP_TRY(give_result(context, work, result, error));
  TP_TRY(list_seen(work, error));
  // With CAD, the samples that were seen stand for the scene in a drawing.
  const tp_display_data drawn = {
      context->evidence.cloud.count ? &context->evidence.cloud : &work->seen,
      .missed = &result->missed};
  if (request->output)
    TP_TRY(api_save_motion(context, &result->motion, drawn, request->output, error));
  return api_conclude_inspection(context, request, result, error);
}

tp_status tp_plan_tour(tp_context *context, const tp_inspect_request *request,
                       tp_inspection *inspection, tp_error *error) {
  job work = {.request = request};
  *inspection = (tp_inspection){0};
  const tp_status status = plan(context, &work, inspection, error);
  if (status != TP_OK) tp_inspection_free(inspection);
  api_release_outputs(&work.outputs);
  tp_evidence_free(&work.surface);
  tp_sight_free(&work.sight);
  tp_surfels_free(&work.targets);
  tp_tour_free(&work.tour);
  tp_cloud_free(&work.seen);
  return api_restore_map(context, status);
}
