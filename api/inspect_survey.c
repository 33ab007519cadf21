#include <stdlib.h>

#include "api/findings.h"
#include "api/inspect.h"
#include "api/motion.h"
#include "api/rig.h"
#include "api/run.h"
#include "core/records/cheap_files.h"
#include "infer/inspection/subject.h"
#include "rig/survey.h"

typedef struct {
  const tp_inspect_request *request;
  api_outputs outputs;
  char episode[TP_PATH_SIZE];  // or empty
  tp_journal journal;
  tp_survey_request asked;
  tp_survey survey;
} job;

static tp_status take_request(const tp_context *context, job *work, tp_error *error) {
  const tp_inspect_request *request = work->request;
  tp_explorer_settings *settings = &work->asked.settings;
  if (request->surface || request->surface_file || request->start || request->attempts)
    return TP_REJECT(error,
                     "a surface, a start and attempts are for a tour; exploring takes a region, "
                     "and starts where the arm stands");
  if (!context->has_rig && !context->has_simulated_scene)
    return TP_REJECT(error, "exploring moves an arm, so name a --rig, a --scene or a --family");
  if (context->settings.planner.safety.complete || context->settings.planner.safety.empty_world)
    return TP_REJECT(error,
                     "exploring takes no space to be free that it has not seen, but for the "
                     "robot's cell; leave out --complete and --empty-world");
  if (request->max_views < 0 || request->max_views > TP_MAX_SURVEY_VIEWS)
    return TP_REJECT(error, "take from 1 to %d views", TP_MAX_SURVEY_VIEWS);
  TP_TRY(api_take_inspection(context, request, &settings->region, &settings->limits, error));
  settings->spacing = request->spacing;
  settings->seed = request->seed;
  work->asked.max_views = request->max_views ? request->max_views : TP_DEFAULT_SURVEY_VIEWS;
  return tp_check_within_sight(&context->robot.arm, &settings->limits,
                               sqrtf(tp_box_gap(settings->region, tp_vec(0, 0, 0))), error);
}

// A rig's episode is always written.
static tp_status claim_outputs(const tp_context *context, job *work, tp_error *error) {
  const tp_inspect_request *request = work->request;
  if (context->has_rig && !request->episode && !request->output)
    return TP_REJECT(error, "a rig's motion is always recorded, so name an output or an episode");
  if (request->episode || context->has_rig)
    TP_TRY(tp_path_format(work->episode, error, request->episode ? "%s" : "%s.h5",
                          request->episode ? request->episode : request->output));
  TP_TRY(api_claim_output(context, request->output, NULL, &work->outputs, error));
  TP_TRY(api_claim_output(context, request->missed, NULL, &work->outputs, error));
  return api_claim_output(context, work->episode[0] ? work->episode : NULL, tp_is_simulated_episode,
                          &work->outputs, error);
}

static tp_status prepare(tp_context *context, job *work, tp_error *error) {
  tp_survey_request *asked = &work->asked;
  TP_TRY(take_request(context, work, error));
  TP_TRY(claim_outputs(context, work, error));
  if (context->has_simulated_scene) TP_TRY(api_require_scene(context, true, error));
  tp_controller_close(&context->controller);
  TP_TRY(api_connect(context, work->request->person, work->request->seed, &asked->control, error));
  api_report_text(&context->listener, "robot", context->robot.name);
  const tp_safety safety = api_safety(context);
  asked->checker = api_checker(context);
  asked->evidence = &context->evidence;
  asked->progress = (tp_progress){context->listener.progress, .label = "exploring"};
  context->mapped = false;
  TP_TRY(tp_checker_set_safety(asked->checker, &safety, error));
  if (!context->has_rig) return TP_OK;
  asked->control.journal = &work->journal;
  return tp_journal_open(work->episode, &context->robot, tp_vec(0, 0, 0), NULL, &work->journal,
                         error);
}

static tp_status give_result(job *work, tp_inspection *result, tp_error *error) {
  tp_survey *survey = &work->survey;
  tp_coverage *coverage = &survey->coverage;
  result->area = coverage->seen + coverage->unseen + coverage->frontier;
  result->seen = coverage->seen > 0 ? coverage->seen / result->area : 0;
  result->missed = coverage->missed;
  result->cloud = survey->cloud;
  coverage->missed = survey->cloud = (tp_cloud){0};
  TP_TRY(api_reserve_viewpoints(result, result->cloud.view_count, error));
  for (int i = 0; i < result->viewpoint_count; i++) {
    result->viewpoints[i] = survey->cameras[i];
    result->viewpoint_frames[i] = survey->view_frames[i];
  }
  return TP_OK;
}

// With no simulated scene, nothing is known of collisions.
static tp_status keep_episode(tp_context *context, job *work, const tp_inspection *result,
                              tp_error *error) {
  const tp_listener *to = &context->listener;
  tp_episode *episode = &work->survey.episode;
  const tp_sim *sim = work->asked.control.sim;
  const tp_score score = sim ? tp_sim_score(sim) : (tp_score){0};
  tp_episode_conclude(episode, &context->robot.arm, TP_SUCCESS_DISTANCE);
  episode->collision = score.collision;
  episode->simulated = !context->has_rig;
  episode->display_data = (tp_display_data){&result->cloud, .missed = &result->missed};
  if (sim) api_report_flag(to, "collision", score.collision);
  api_report_number(to, sim ? "clearance" : "collision", sim ? score.clearance : NAN,
                    sim ? "%.4f m" : NULL);
  api_report_number(to, "duration", episode->states[episode->frame_count - 1].time, "%.2f s");
  if (!work->episode[0]) return TP_OK;
  TP_TRY(api_write_episode(work->episode, *episode, &context->robot,
                           context->has_simulated_scene ? &context->simulated : NULL, error));
  api_report_text(to, "episode", work->episode);
  tp_journal_close(&work->journal, true);
  return TP_OK;
}

static tp_status judge(const job *work, const tp_inspection *result, tp_error *error) {
  const tp_survey *survey = &work->survey;
  if (survey->episode.collision) return tp_episode_verdict(&survey->episode, error);
  if (result->seen > 0) return TP_OK;
  if (survey->coverage.is_empty)
    return TP_FAIL(error, TP_UNSAFE, "empty_region",
                   "the images show that the region is empty: it holds no surface to see");
  return TP_FAIL(error, TP_UNSAFE, "region_unseen",
                 "the region cannot be seen: in %d views the arm found no way through known space "
                 "to a place that has any of its surface in range",
                 result->viewpoint_count);
}

static tp_status explore(tp_context *context, job *work, tp_inspection *result, tp_error *error) {
  const tp_inspect_request *request = work->request;
  const tp_survey *survey = &work->survey;
  TP_TRY(prepare(context, work, error));
  tp_error cause;
  tp_status verdict = tp_survey_region(&work->asked, &work->survey, &cause);
  context->session.rest_is_known &= verdict == TP_OK;
  const bool moved = survey->episode.frame_count > 1;
  TP_TRY(give_result(work, result, error));
  if (verdict == TP_OK && result->seen == 0) verdict = judge(work, result, &cause);
  // A real arm's motion is recorded whatever came of it.
  if (moved && (result->seen > 0 || context->has_rig))
    TP_TRY(keep_episode(context, work, result, error));
  if (result->seen > 0 && (moved || verdict == TP_OK)) {
    const tp_cloud_notes notes = {.has_near_limit = survey->has_near_limit};
    if (request->output)
      TP_TRY(API_AMONG_FILES(tp_cloud_write(request->output, &result->cloud, &notes, error)));
    api_report_number(&context->listener, "frontier_area", survey->coverage.frontier, "%.4f m^2");
    TP_TRY(api_conclude_inspection(context, request, result, error));
    if (survey->out_of_views)
      api_report_text(&context->listener, NULL,
                      "the views ran out before the region did; allow more with --views");
  }
  if (verdict == TP_OK) return judge(work, result, error);
  *error = cause;
  return verdict;
}

tp_status tp_explore_region(tp_context *context, const tp_inspect_request *request,
                            tp_inspection *inspection, tp_error *error) {
  *inspection = (tp_inspection){0};
  job *work = calloc(1, sizeof *work);
  if (!work) return TP_NO_MEMORY(error);
  work->request = request;
  const tp_status status = explore(context, work, inspection, error);
  api_disconnect(context);
  api_forget_latest(context);  // the arm has gone its own way
  tp_journal_close(&work->journal, work->survey.episode.frame_count < 2);
  api_release_outputs(&work->outputs);
  tp_survey_free(&work->survey);
  free(work);
  return status;
}
