#include "eval/studies/inspection.h"

#include <stdlib.h>
#include <time.h>

#include "core/util/random.h"
#include "envs/scene/scene_mesh.h"
#include "envs/sim/ray_cast.h"
#include "envs/sim/sim.h"
#include "eval/columns.h"
#include "eval/studies/reachable_poses.h"
#include "infer/inspection/subject.h"
#include "infer/inspection/tour.h"
#include "rig/session.h"
#include "rig/survey.h"
#include "train/common/agent_jobs.h"

enum { POINTS = 4000, MAX_DRAWS = 1000 * POINTS, STREAM = 0x1A5B };
// A point is this far off its surface, which is more than a mesh stands outside its shape. m
static const float kOffSurface = 0.0005F;

// Random points of the region's surface, of the judge's own, and which of them have been seen.
typedef struct {
  const tp_inspection_study *study;
  tp_checker *checker;
  uint64_t seed;
  tp_scene scene;
  tp_evidence cad;
  int count;
  tp_vec3 points[POINTS], normals[POINTS];
  bool seen[POINTS], in_reference[POINTS];
  int poses;  // of the reference, so far
  tp_inspection_trial *trial;
  tp_tour tour;
  tp_survey survey;
} judge;

static tp_vec3 area_of(const tp_triangle *triangle) {
  const tp_vec3 *c = triangle->corners;
  return tp_cross(tp_sub(c[1], c[0]), tp_sub(c[2], c[0]));
}

// Evenly by area. The exact shapes say which lie inside another solid.
static tp_status draw_points(judge *work, tp_error *error) {
  const tp_mesh *mesh = &work->cad.mesh;
  float *sums = malloc(sizeof *sums * (mesh->count + 1U));
  if (!sums) return TP_NO_MEMORY(error);
  sums[0] = 0;
  for (int i = 0; i < mesh->count; i++)
    sums[i + 1] = sums[i] + tp_norm(area_of(&mesh->triangles[i]));
  tp_random random = tp_random_stream(work->seed, STREAM);
  for (int draw = 0; draw < MAX_DRAWS && work->count < POINTS; draw++) {
    const float at = tp_random_uniform(&random, 0, sums[mesh->count]);
    int low = 0;
    for (int high = mesh->count; high - low > 1;)
      *(sums[(low + high) / 2] <= at ? &low : &high) = (low + high) / 2;
    const tp_vec3 normal = tp_unit(area_of(&mesh->triangles[low]));
    const tp_vec3 point =
        tp_along(tp_random_point_of(&mesh->triangles[low], &random), normal, kOffSurface);
    if (tp_box_gap(work->scene.region, point) > 0 || tp_scene_distance(&work->scene, point) <= 0)
      continue;
    work->points[work->count] = point;
    work->normals[work->count++] = normal;
  }
  free(sums);
  return work->count ? TP_OK : TP_REJECT(error, "the scene's region holds no surface");
}

// By the simulator's own rays. Returns whether it saw anything new.
static bool look_from(judge *work, const tp_frame *camera) {
  const tp_view_limits *limits = &work->study->limits;
  const float wide = tanf(limits->field[0] / 2), high = tanf(limits->field[1] / 2);
  const float least_cosine = cosf(limits->incidence);
  tp_vec3 directions[POINTS];
  float ranges[POINTS];
  int numbers[POINTS], count = 0;
  for (int i = 0; i < work->count; i++) {
    if (work->seen[i]) continue;
    const tp_vec3 way = tp_sub(work->points[i], camera->origin), at = tp_unrotate(camera, way);
    if (fabsf(at.x) > wide * at.z || fabsf(at.y) > high * at.z) continue;
    const float range = tp_norm(way);
    if (range < limits->near || range > limits->far ||
        -tp_dot(way, work->normals[i]) < least_cosine * range)
      continue;
    directions[count] = tp_unit(way);
    numbers[count++] = i;
  }
  if (count == 0) return false;
  tp_cast_rays(&work->scene, false, &(tp_ray_grid){camera->origin, count, 1, directions, ranges});
  bool any = false;
  for (int k = 0; k < count; k++) {
    work->seen[numbers[k]] = ranges[k] >= tp_distance(work->points[numbers[k]], camera->origin);
    any |= work->seen[numbers[k]];
  }
  return any;
}

// `among` may be NULL for all.
static float share_seen(const judge *work, const bool *among) {
  int seen = 0, all = 0;
  for (int i = 0; i < work->count; i++) {
    all += !among || among[i];
    seen += work->seen[i] && (!among || among[i]);
  }
  return (float)seen / (float)all;
}

static bool take_reference_pose(void *self, const tp_frame *tip) {
  judge *work = self;
  const bool fruitful = look_from(work, tip);
  work->poses++;
  for (unsigned k = 0; k < 3; k++) {
    if (work->poses == (int)((unsigned)work->study->poses >> (2 - k)))
      work->trial->reference[k] = share_seen(work, NULL);
  }
  return fruitful;
}

static tp_status find_reference(judge *work, tp_error *error) {
  const tp_inspection_study *study = work->study;
  tp_witness witness;
  TP_TRY(tp_scene_witness(study->family, work->seed, &study->robot->arm, &(tp_scene){0}, &witness,
                          error));
  const tp_pose_sampling sampling = {&work->scene,       &study->robot->arm, &witness,
                                     work->seed,         study->poses,       work,
                                     take_reference_pose};
  TP_TRY(tp_sample_reachable_poses(&sampling, error));
  for (int i = 0; i < work->count; i++) {
    work->in_reference[i] = work->seen[i];
    work->seen[i] = false;
  }
  return TP_OK;
}

// A refusal or a guard's stop is a result, and no failure of the study.
static tp_status conclude(judge *work, tp_status status, tp_score score, tp_inspection_score *own,
                          tp_error *error) {
  own->seen = share_seen(work, NULL);
  own->of_reference = share_seen(work, work->in_reference);
  own->collision = score.collision;
  own->clearance = score.clearance;
  for (int i = 0; i < work->count; i++) work->seen[i] = false;
  if (status != TP_UNSAFE && status != TP_DEVICE) return status;
  own->failure = *error;
  return TP_OK;
}

static double processor_time(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static tp_status plan_tour(judge *work, tp_error *error) {
  const tp_inspection_study *study = work->study;
  const tp_arm *arm = &study->robot->arm;
  tp_sight sight = {arm, .limits = study->limits};
  tp_surfels targets = {0};
  tp_subject subject = {&work->cad, work->scene.region, .floor = work->scene.floor,
                        tp_tip_at(arm, work->scene.start)};
  const tp_tour_request request = {
      &work->cad, &sight, &targets, work->scene.start, TP_DEFAULT_TOUR_ATTEMPTS, work->seed};
  tp_status status = tp_checker_see(work->checker, &work->cad,
                                    (tp_motion_context){.start = work->scene.start}, error);
  if (status == TP_OK) status = tp_subject_sample(&subject, &sight, &targets, error);
  if (status == TP_OK) status = tp_find_tour(work->checker, &request, &work->tour, error);
  if (status != TP_OK) tp_tour_free(&work->tour);
  tp_surfels_free(&targets);
  tp_sight_free(&sight);
  return status;
}

static tp_status score_plan(judge *work, tp_error *error) {
  const tp_arm *arm = &work->study->robot->arm;
  const tp_plan *plan = &work->tour.plan;
  tp_inspection_score *own = &work->trial->ways[TP_INSPECT_PLANNED];
  const double began = processor_time();
  const tp_status status = plan_tour(work, error);
  own->seconds = processor_time() - began;
  own->viewpoints = work->tour.stop_count;
  own->duration = plan->frame_count * arm->period;
  for (int frame = 0; frame < plan->frame_count; frame++) {
    const tp_frame tip = tp_tip_frame_at(arm, plan->configs + (ptrdiff_t)frame * arm->dof);
    look_from(work, &tip);
  }
  const tp_score score = plan->configs
                             ? tp_score_motion(&work->scene, arm, plan->configs, plan->frame_count)
                             : (tp_score){.clearance = INFINITY};
  return conclude(work, status, score, own, error);
}

static void truth_with_tip(const tp_sim *sim, tp_state *state) {
  tp_sim_truth(sim, state);
  state->tip = tp_sim_tip(sim);
}

static tp_status track_tour(judge *work, tp_control control, tp_inspection_score *own,
                            tp_error *error) {
  *own = work->trial->ways[TP_INSPECT_PLANNED];
  if (own->failure.reason) return TP_OK;
  tp_episode episode = {0};
  control.plan = &work->tour.plan;
  const tp_status status = tp_control_run(&control, &episode, NULL, error);
  for (int frame = 0; frame < episode.frame_count; frame++)
    look_from(work, &episode.states[frame].tip);
  tp_episode_free(&episode);
  return status;
}

// Only the images that it took count.
static tp_status explore(judge *work, tp_control control, tp_inspection_score *own,
                         tp_error *error) {
  const tp_inspection_study *study = work->study;
  const tp_survey *survey = &work->survey;
  tp_evidence views;
  const tp_survey_request request = {control,
                                     work->checker,
                                     &views,
                                     {work->scene.region, study->limits, .seed = work->seed},
                                     .max_views = TP_DEFAULT_SURVEY_VIEWS};
  tp_status status = tp_give_scene(&work->scene, &study->robot->arm, TP_GIVEN_LOOKING, work->seed,
                                   &views, &(tp_gathered){0}, error);
  const double began = processor_time();
  if (status == TP_OK) status = tp_survey_region(&request, &work->survey, error);
  own->seconds = processor_time() - began;
  own->viewpoints = survey->cloud.view_count;
  own->duration = survey->episode.frame_count * study->robot->arm.period;
  for (int view = 0; view < own->viewpoints && survey->episode.frame_count > 0; view++)
    look_from(work, &survey->episode.states[survey->view_frames[view]].tip);
  tp_evidence_free(&views);
  return status;
}

static tp_status simulate(judge *work, tp_inspection_way way, tp_error *error) {
  tp_inspection_score *own = &work->trial->ways[way];
  tp_sim *sim = NULL;
  TP_TRY(tp_sim_open(work->study->robot, &work->scene, work->seed, &sim, error));
  tp_control control = tp_simulated_control(work->study->robot, sim);
  control.truth = truth_with_tip;
  const tp_status status =
      (way == TP_INSPECT_TRACKED ? track_tour : explore)(work, control, own, error);
  const tp_score score = tp_sim_score(sim);
  tp_sim_close(sim);
  return conclude(work, status, score, own, error);
}

static tp_status study_scene(judge *work, tp_error *error) {
  const tp_inspection_study *study = work->study;
  TP_TRY(tp_scene_sample(study->family, work->seed, &study->robot->arm, &work->scene, error));
  if (!tp_scene_has_region(&work->scene))
    return TP_REJECT(error, "the family %s has no region to inspect",
                     tp_family_name(study->family));
  TP_TRY(tp_scene_mesh(&work->scene, &work->cad.mesh, error));
  TP_TRY(draw_points(work, error));
  TP_TRY(find_reference(work, error));
  if (study->ways & ~(1U << TP_INSPECT_EXPLORED)) TP_TRY(score_plan(work, error));
  for (unsigned way = TP_INSPECT_TRACKED; way < TP_INSPECT_WAYS; way++) {
    if (study->ways >> way & 1U) TP_TRY(simulate(work, way, error));
  }
  return TP_OK;
}

typedef struct {
  const tp_inspection_study *study;
  tp_inspection_trial *trials;
} run;

static tp_status run_trial(void *self, int job, tp_agent *agent, tp_error *error) {
  const run *all = self;
  judge *work = calloc(1, sizeof *work);
  if (!work) return TP_NO_MEMORY(error);
  work->study = all->study;
  work->checker = tp_planner_checker(agent->planner);
  work->seed = all->study->first_seed + (uint64_t)job;
  work->trial = &all->trials[job];
  *work->trial = (tp_inspection_trial){0};
  const tp_status status = study_scene(work, error);
  tp_tour_free(&work->tour);
  tp_survey_free(&work->survey);
  tp_evidence_free(&work->cad);
  free(work);
  return status;
}

tp_status tp_study_inspection(const tp_inspection_study *study, tp_inspection_trial *trials,
                              tp_error *error) {
  const tp_agent_jobs jobs = {
      {study->scenes, study->threads, &(run){study, trials}, .progress = study->progress},
      run_trial,
      study->robot,
      {TP_METHOD_NO_PRIOR, .planner = TP_DEFAULT_PLANNER, .no_residual = true},
      .device = study->device};
  return tp_agent_jobs_run(&jobs, error);
}
