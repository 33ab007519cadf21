#include "threadplan/routing.h"

#include <stdlib.h>
#include <string.h>

#include "api/context.h"
#include "cable/rig/route_run.h"
#include "cable/skills/insertion.h"
#include "core/records/cheap_files.h"
#include "core/util/text.h"
#include "kernels/rl/sac_replay.h"

enum { MIN_WIDTH = 16, MAX_VIEW_WIDTH = 1024, CLIP_TASK_STREAM = 0xC11B };
_Static_assert((int)TP_CABLE_CLIPS == TP_CLIPS && (int)TP_CABLE_POINTS == TP_PARTICLES &&
                   (int)TP_CABLE_VIEWS == TP_ROUTE_VIEWS && (int)TP_CABLE_DECISIONS == TP_DECISIONS,
               "the public sizes are the world's");

struct tp_cable_task {
  tp_setting setting;
  tp_classifier vision;
  tp_router advisor;
  tp_cable_masker masker;
  tp_route_run run;
  tp_picture views[TP_ROUTE_VIEWS], advisor_views[TP_ROUTE_VIEWS];
  bool is_reset;
};

static tp_status find_word(const char *noun, const char *words, const char *word, int *index,
                           tp_error *error) {
  char hint[TP_HINT_SIZE];
  *index = tp_word_index(words, word);
  if (*index >= 0) return TP_OK;
  return TP_REJECT(error, "no %s is named '%.64s'; %s", noun, word,
                   tp_word_hint(words, word, hint));
}

static tp_status check_width(int width, int most, tp_error *error) {
  if (width >= MIN_WIDTH && width <= most && width % 2 == 0) return TP_OK;
  return TP_REJECT(error, "a picture's width is an even number from %d to %d", MIN_WIDTH, most);
}

static tp_status require_reset(bool is_reset, tp_error *error) {
  return is_reset ? TP_OK : TP_REJECT(error, "reset the task first");
}

// A call from Python cannot be interrupted, so nothing could stop a real arm.
static tp_status require_emulated(const char *name, tp_g1_rig *rig, tp_error *error) {
  TP_TRY(tp_g1_rig_read(name, rig, error));
  if (tp_g1_rig_is_emulated(rig)) return TP_OK;
  return TP_REJECT(error, "%s is a real G1, which only `thread route --rig` moves", name);
}

static tp_status ask_user(const void *self, const tp_shot *shot, uint8_t *labels, tp_error *error) {
  const tp_cable_masker *masker = self;
  const tp_cable_image image = {shot->lens.width, shot->lens.height, shot->colour.rgb,
                                shot->depth.values, labels};
  memset(labels, TP_MASK_BOARD, (size_t)image.width * image.height);
  // Whatever it returns is a failure of the call, and never passes for a route that went badly.
  tp_error own = {0};
  if (masker->label(masker->self, &image, &own) == TP_OK) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, "device_failed", "the outside model gave no mask: %.500s",
                 own.message);
}

static tp_status open_task(const tp_cable_task_settings *given, tp_cable_task *own,
                           tp_error *error) {
  const int width = given->view_width ? given->view_width : TP_VISION_WIDTH;
  int setting = 0, planner = 0;
  TP_TRY(check_width(width, MAX_VIEW_WIDTH, error));
  TP_TRY(find_word("setting", TP_SETTING_NAMES, given->setting ? given->setting : "hidden",
                   &setting, error));
  TP_TRY(find_word("planner", TP_ROUTER_NAMES, given->planner ? given->planner : "vision", &planner,
                   error));
  if (given->model && planner != TP_VISION_ROUTER)
    return TP_REJECT(error, "a model is for the vision planner");
  if (given->rig) TP_TRY(require_emulated(given->rig, &own->run.session.rig, error));
  own->setting = setting;
  tp_workers workers = {TP_DEVICE_CPU, 1, .skills = given->skills};
  own->masker = given->masker;
  if (own->masker.label) workers.masker = (tp_masker){&own->masker, ask_user};
  if (planner == TP_VISION_ROUTER) {
    TP_TRY(API_AMONG_FILES(tp_classifier_load(&tp_vision_kind, given->model, &own->vision, error)));
    workers.vision = &own->vision;
  }
  own->run.records = given->records;
  TP_TRY(API_AMONG_FILES(tp_route_run_open(&own->run, &workers, given->rig, error)));
  own->advisor = workers.vision ? own->run.worker.router : tp_informed_router(planner);
  TP_TRY(tp_views_allocate(own->advisor.view_width, own->advisor_views, error));
  return tp_views_allocate(width, own->views, error);
}

tp_status tp_cable_task_open(const tp_cable_task_settings *settings, tp_cable_task **task,
                             tp_error *error) {
  *task = calloc(1, sizeof **task);
  if (!*task) return TP_NO_MEMORY(error);
  const tp_status status =
      open_task(settings ? settings : &(tp_cable_task_settings){0}, *task, error);
  if (status != TP_OK) tp_cable_task_close(*task), *task = NULL;
  return status;
}

void tp_cable_task_close(tp_cable_task *task) {
  if (!task) return;
  tp_route_run_close(&task->run);
  tp_classifier_free(&task->vision);
  tp_views_free(task->views);
  tp_views_free(task->advisor_views);
  free(task);
}

static void report(tp_cable_task *task, tp_cable_facts *facts) {
  const tp_routing *routing = &task->run.routing;
  const tp_picture *camera = &task->run.worker.stage.shot->colour;
  const bool failed = routing->ending.reason;
  tp_router_views((tp_router){0}, &routing->snapshots[routing->count], routing->seed, task->views);
  *facts = (tp_cable_facts){.hint = (int)routing->hint,
                            .decisions = routing->count,
                            .camera = camera->rgb,
                            .view_width = task->views->width,
                            .camera_width = camera->width,
                            .camera_height = camera->height,
                            .stiff = routing->board.stiff,
                            .ended = routing->ended,
                            .routed = routing->routed,
                            .failed_insertions = routing->failed_insertions,
                            .reason = failed ? routing->ending.reason : "",
                            .message = failed ? routing->ending.message : ""};
  memcpy(facts->cable, routing->sensed.particles, sizeof facts->cable);
  for (int i = 0; i < TP_CLIPS; i++) {
    const tp_clip *clip = &routing->sensed.clips[i];
    memcpy(facts->clips[i], (float[]){clip->x, clip->y, clip->yaw}, sizeof facts->clips[i]);
  }
  for (int i = 0; i < TP_ROUTE_VIEWS; i++) facts->views[i] = task->views[i].rgb;
}

tp_status tp_cable_task_reset(tp_cable_task *task, uint64_t seed, tp_cable_facts *facts,
                              tp_error *error) {
  task->is_reset = false;
  TP_TRY(tp_route_run_lay(&task->run, task->setting, seed, error));
  TP_TRY(tp_route_begin(&task->run.worker.stage, &task->run.routing, error));
  task->is_reset = true;
  report(task, facts);
  return TP_OK;
}

static tp_status require_going(const tp_cable_task *task, tp_error *error) {
  TP_TRY(require_reset(task->is_reset, error));
  return task->run.routing.ended ? TP_REJECT(error, "the route has ended; reset the task") : TP_OK;
}

tp_status tp_cable_task_step(tp_cable_task *task, int decision, tp_cable_facts *facts,
                             tp_error *error) {
  tp_route_stage *stage = &task->run.worker.stage;
  TP_TRY(require_going(task, error));
  if (decision < 0 || decision >= TP_DECISIONS)
    return TP_REJECT(error, "a decision is from 0 to %d, not %d", TP_DECISIONS - 1, decision);
  if (stage->decided)
    stage->decided(stage->self, &task->run.routing, stage->shot, task->views, decision);
  TP_TRY(tp_route_act(stage, decision, &task->run.routing, error));
  report(task, facts);
  return TP_OK;
}

tp_status tp_cable_task_advise(tp_cable_task *task, int *decision, tp_error *error) {
  TP_TRY(require_going(task, error));
  const tp_routing *routing = &task->run.routing;
  const tp_picture *views = task->advisor.view_width ? task->advisor_views : NULL;
  if (views)
    tp_router_views(task->advisor, &routing->snapshots[routing->count], routing->seed, views);
  const tp_situation now = {routing->hint, routing->count,          routing->decisions,
                            views,         routing->sensed.colours, views ? NULL : &routing->board};
  return task->advisor.decide(task->advisor.self, &now, decision, error);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the picture is drawn into it
static tp_status draw(const tp_cable *cable, const tp_emulated_board *emulated, uint64_t look,
                      int width, unsigned char *pixels, tp_error *error) {
  TP_TRY(check_width(width, TP_MAX_BOARD_WIDTH, error));
  tp_route_frame frame;
  const int parts = tp_frame_of_cable(cable, emulated, &frame);
  tp_draw_route_frame(&cable->board, &frame, parts, look, &(tp_picture){width, width / 2, pixels});
  return TP_OK;
}

tp_status tp_cable_task_draw(const tp_cable_task *task, int width, unsigned char *pixels,
                             tp_error *error) {
  TP_TRY(require_reset(task->is_reset, error));
  return draw(task->run.cable, task->run.session.emulated, task->run.routing.seed, width, pixels,
              error);
}

tp_status tp_cable_task_write(tp_cable_task *task, const char *path, tp_error *error) {
  TP_TRY(require_reset(task->is_reset, error));
  if (!task->run.records) return TP_REJECT(error, "the task was not opened to record");
  tp_claim claim = {0};
  tp_status status = tp_claim_open(path, tp_is_our_drawing, false, &claim, error);
  if (status == TP_OK) status = tp_route_run_write(&task->run, path, error);
  tp_claim_close(&claim);
  return status;
}

struct tp_clip_task {
  tp_skill skill;
  tp_insertion insertion;
  tp_random random;
  uint64_t seed;
  bool is_reset, has_ended;
};

tp_status tp_clip_task_open(const char *skill, tp_clip_task **task, tp_error *error) {
  char names[TP_HINT_SIZE] = "";
  int index = 0;
  *task = NULL;
  for (int i = 0; i < TP_INSERTIONS; i++) tp_word_append(names, sizeof names, tp_skill_name(i));
  TP_TRY(find_word("insertion", names, skill ? skill : "", &index, error));
  *task = calloc(1, sizeof **task);
  if (!*task) return TP_NO_MEMORY(error);
  (*task)->skill = index;
  return TP_OK;
}

void tp_clip_task_close(tp_clip_task *task) {
  free(task);
}

void tp_clip_task_sizes(const tp_clip_task *task, int *observations, int *actions) {
  *observations = TP_SKILL_OBSERVATIONS;
  *actions = tp_insertion_shape(task->skill).actions;
}

tp_status tp_clip_task_reset(tp_clip_task *task, uint64_t seed, float *observation,
                             tp_error *error) {
  task->is_reset = task->has_ended = false;
  task->seed = seed;
  task->random = tp_random_stream(seed, CLIP_TASK_STREAM);
  TP_TRY(tp_insertion_begin(&task->insertion, task->skill, &task->random, error));
  task->is_reset = true;
  tp_insertion_observe(&task->insertion.sensed, task->insertion.clip, observation);
  return TP_OK;
}

tp_status tp_clip_task_step(tp_clip_task *task, const float *action, float *observation,
                            tp_clip_outcome *outcome, tp_error *error) {
  TP_TRY(require_reset(task->is_reset, error));
  if (task->has_ended) return TP_REJECT(error, "the insertion has ended; reset the task");
  for (int i = 0; i < tp_insertion_shape(task->skill).actions; i++) {
    if (!isfinite(action[i])) return TP_REJECT(error, "the action is not finite");
  }
  tp_env_step taken = {0};
  TP_TRY(tp_insertion_step(&task->insertion, action, &task->random, &taken, error));
  task->has_ended = taken.ending != TP_GOES_ON;
  *outcome = (tp_clip_outcome){taken.reward, taken.ending == TP_TERMINATED,
                               taken.ending == TP_TRUNCATED, taken.success};
  tp_insertion_observe(&task->insertion.sensed, task->insertion.clip, observation);
  return TP_OK;
}

tp_status tp_clip_task_draw(const tp_clip_task *task, int width, unsigned char *pixels,
                            tp_error *error) {
  TP_TRY(require_reset(task->is_reset, error));
  return draw(&task->insertion.simulator.cable, NULL, task->seed, width, pixels, error);
}
