// Many plans in one batch. Each thread plans through a context of its own, which borrows the
// caller's robot, settings and scene, so a batch's plan and a single one are made by the same code.
#include "threadplan/many.h"

#include <stdlib.h>
#include <string.h>

#include "api/findings.h"
#include "api/motion.h"

// Beside so many plans on each thread, a map for each thread costs little.
enum { PLANS_TO_REPAY_A_MAP = 16 };

typedef struct {
  tp_context context;
  const void *scene;  // that the context has read, or NULL while it borrows the caller's
  tp_status read;     // how that went,
  tp_error fault;     // and why
} worker;

typedef struct {
  const void *scene;
  int problem;
} entry;

typedef struct {
  tp_context *caller;
  const tp_problem *problems;
  tp_answer *answers;
  worker *workers;  // [threads]
  entry *order;     // [count], by scene
  int *firsts;      // [jobs + 1], into that
} batch;

static const void *scene_of(const tp_problem *problem) {
  return problem->cloud ? (const void *)problem->cloud : problem->files;
}

static int by_scene(const void *left, const void *right) {
  const entry *a = left, *b = right;
  if (a->scene != b->scene) return (uintptr_t)a->scene < (uintptr_t)b->scene ? -1 : 1;
  return a->problem - b->problem;
}

// A scene's problems are one job, so that it is mapped once. Those of a scene that one thread would
// be left alone with are a job each, and every thread that takes some maps it once. Returns the
// number of jobs.
static int divide(batch *all, int count, int threads) {
  for (int i = 0; i < count; i++) all->order[i] = (entry){scene_of(&all->problems[i]), i};
  qsort(all->order, (size_t)count, sizeof *all->order, by_scene);
  int jobs = 0;
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && all->order[end].scene == all->order[first].scene) end++;
    const bool shared =
        end - first > count / threads || end - first >= PLANS_TO_REPAY_A_MAP * threads;
    for (int at = first; at < (shared ? end : first + 1); at++) all->firsts[jobs++] = at;
  }
  all->firsts[jobs] = count;
  return jobs;
}

static void lend_settings(const tp_context *caller, const tp_agent *agent, tp_context *own) {
  own->robot = caller->robot;
  own->planned = caller->planned;
  own->settings = caller->settings;
  own->tracking_error = caller->tracking_error;
  own->max_jerk = caller->max_jerk;
  own->force = caller->force;
  own->has_rig = caller->has_rig;
  own->session = caller->session;
  own->gathering = caller->gathering;
  own->gathering.threads = 1;
  own->backend = agent->backend;
  own->agent = *agent;
  tp_planner_plug_in(agent->planner, caller->settings.planner.plugin);
}

static void drop_scene(worker *own) {
  if (own->scene) tp_evidence_free(&own->context.evidence);
  free(own->context.sources.all);
  own->context.evidence = (tp_evidence){0};
  own->context.sources = (tp_sources){0};
  own->context.mapped = false;
}

static void take_scene(const tp_context *caller, const tp_problem *problem, worker *own) {
  tp_context *context = &own->context;
  drop_scene(own);
  own->scene = scene_of(problem);
  own->read = problem->cloud   ? tp_set_cloud(context, problem->cloud, &own->fault)
              : problem->files ? tp_load_scene(context, problem->files, &own->fault)
                               : TP_OK;
  if (own->scene) return;
  context->evidence = caller->evidence;
  memcpy(context->scene_name, caller->scene_name, sizeof context->scene_name);
}

// A plan may start where the caller's latest ended, but knows nothing of the batch's others.
static tp_status recall_latest(const tp_context *caller, tp_context *own, tp_error *error) {
  const int dof = caller->robot.arm.dof;
  api_forget_latest(own);
  if (caller->latest.configs) TP_TRY(tp_plan_copy(&caller->latest, dof, &own->latest, error));
  return caller->history.configs ? tp_plan_copy(&caller->history, dof, &own->history, error)
                                 : TP_OK;
}

static tp_status solve(const tp_context *caller, const tp_problem *problem, worker *own,
                       tp_motion *motion, tp_error *error) {
  tp_context *context = &own->context;
  if (own->read != TP_OK) *error = own->fault;
  TP_TRY(own->read);
  TP_TRY(recall_latest(caller, context, error));
  TP_TRY(problem->task ? tp_plan_task(context, problem->task, motion, error)
                       : tp_plan_motion(context, &problem->request, motion, error));
  return problem->output ? tp_save_motion(context, motion, problem->output, error) : TP_OK;
}

static bool is_an_answer(const tp_answer *failed) {
  return failed->status == TP_UNSAFE ||
         (failed->status == TP_BAD_INPUT && strcmp(failed->error.reason, "plugin_failed") != 0);
}

static tp_status run_job(void *self, int job, tp_agent *agent, tp_error *error) {
  const batch *all = self;
  worker *own = &all->workers[agent - all->caller->batch_agents.agents];
  const entry *first = all->order + all->firsts[job], *end = all->order + all->firsts[job + 1];
  const bool is_new = !own->context.backend;
  if (is_new) lend_settings(all->caller, agent, &own->context);
  if (is_new || own->scene != first->scene)
    take_scene(all->caller, &all->problems[first->problem], own);
  for (const entry *at = first; at < end; at++) {
    tp_answer *answer = &all->answers[at->problem];
    tp_error cause;
    answer->status = solve(all->caller, &all->problems[at->problem], own, &answer->motion, &cause);
    if (answer->status == TP_OK) continue;
    tp_motion_free(&answer->motion);
    answer->error = *error = cause;
    if (!is_an_answer(answer)) return answer->status;
  }
  return TP_OK;
}

// Once a batch has repaid a GPU's start, the later ones stay there.
static tp_status choose_device(tp_context *caller, int count, tp_device *device, tp_error *error) {
  char why_cpu[TP_HINT_SIZE];
  *device = caller->batch_device;
  if (device->kind != TP_ANY_DEVICE) return TP_OK;
  TP_TRY(tp_choose_device(&(tp_device_job){TP_BATCH_JOB, .units = count}, device,
                          caller->backend->threads, why_cpu, error));
  if (why_cpu[0]) api_report_text(&caller->listener, "why_cpu", why_cpu);
  if (device->kind != TP_CUDA) return TP_OK;
  caller->batch_device = *device;
  tp_agent_pool_close(&caller->batch_agents);
  return TP_OK;
}

static tp_status run_batch(batch *all, int count, int threads, tp_error *error) {
  tp_context *caller = all->caller;
  tp_device device;
  TP_TRY(choose_device(caller, count, &device, error));
  tp_agent_jobs jobs = {{divide(all, count, threads), threads, all,
                         .progress = {caller->listener.progress, .label = "planning"}},
                        run_job,
                        &caller->planned,
                        caller->settings,
                        device,
                        .kept = &caller->batch_agents};
  jobs.agent.planner.safety = api_safety(caller);
  jobs.agent.no_residual = true;
  jobs.agent.model = &caller->agent.model;
  jobs.agent.planner.clutter_model = tp_agent_clutter_model(&caller->agent);
  if (caller->has_simulated_scene && !all->order->scene)
    TP_TRY(api_require_scene(caller, true, error));
  const tp_status status = tp_agent_jobs_run(&jobs, error);
  for (worker *own = all->workers; own < all->workers + threads; own++) {
    drop_scene(own);
    api_forget_latest(&own->context);
    tp_plan_free(&own->context.attempt);
  }
  return status;
}

static tp_status plan_all(tp_context *context, const tp_problem *problems, int count,
                          tp_answer *answers, tp_error *error) {
  const tp_plugin *plugin = &context->settings.planner.plugin;
  const int threads = plugin->seed || plugin->cost || plugin->plan ? 1 : context->backend->threads;
  TP_TRY(api_require_planner(context, error));
  if (count == 0) return TP_OK;
  tp_pool memory = {0};
  batch all = {context,
               problems,
               answers,
               tp_pool_take(&memory, (size_t)threads, sizeof(worker)),
               tp_pool_take(&memory, (size_t)count, sizeof(entry)),
               tp_pool_take(&memory, (size_t)count + 1, sizeof(int))};
  const tp_status status =
      memory.failed ? TP_NO_MEMORY(error) : run_batch(&all, count, threads, error);
  tp_pool_release(&memory);
  return status;
}

tp_status tp_plan_many(tp_context *context, const tp_problem *problems, int count,
                       tp_answer *answers, tp_error *error) {
  if (count < 0) return TP_REJECT(error, "the number of problems is negative");
  for (int i = 0; i < count; i++) answers[i] = (tp_answer){0};
  const tp_status status = plan_all(context, problems, count, answers, error);
  if (status == TP_OK) return TP_OK;
  tp_answers_free(answers, count);
  for (int i = 0; i < count; i++) answers[i] = (tp_answer){status, .error = *error};
  return status;
}

void tp_answers_free(tp_answer *answers, int count) {
  for (int i = 0; i < count; i++) tp_motion_free(&answers[i].motion);
}
