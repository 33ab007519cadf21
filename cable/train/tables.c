#include "cable/train/tables.h"

#include <stdlib.h>

#include "cable/train/blind.h"
#include "core/util/text.h"
#include "eval/benchmark.h"

enum {
  DEFAULT_EPISODES = 100,
  QUICK_EPISODES = 4,
  QUICK_ROLLOUTS = 12,
  QUICK_STEPS = 10,
  ORACLE = 3,
  SYMBOLIC,
  BLIND,
  BLIND_IN_ORDER,
  KINDS
};

// A list that is told the order has fewer ways to go, and the races settle sooner.
static const tp_blind_search kSearch = {.by_colour = true, .races = 6, .lists = 36, .boards = 162},
                             kSearchInOrder = {.races = 4, .lists = 24, .boards = 72};

// One list is searched for each thing that the task's text can say.
static const struct {
  tp_setting setting;
  tp_hint hint;
  const char *name;
} kTexts[] = {{TP_STIFFNESS_GIVEN, TP_TOLD_FLEXIBLE, "given, flexible"},
              {TP_STIFFNESS_GIVEN, TP_TOLD_STIFF, "given, stiff"},
              {TP_STIFFNESS_HIDDEN, TP_TOLD_NOTHING, "hidden"},
              {TP_BASES_HIDDEN, TP_TOLD_STIFF, "clips"}};
enum { TEXTS = sizeof kTexts / sizeof *kTexts };

static const struct {
  const char *scene_name, *policy_name;
  tp_skill scene, policy;
  const char *source;  // success, length and steps
} kInsertions[] = {
    {"flexible", "insert-flexible", TP_INSERT_FLEXIBLE, TP_INSERT_FLEXIBLE, "91, 3.65, 2.99"},
    {"flexible", "insert-stiff", TP_INSERT_FLEXIBLE, TP_INSERT_STIFF, "0, -4.84, 5.50"},
    {"stiff", "insert-flexible", TP_INSERT_STIFF, TP_INSERT_FLEXIBLE, "85, 3.05, 3.02"},
    {"stiff", "insert-stiff", TP_INSERT_STIFF, TP_INSERT_STIFF, "100, 9.24, 2.82"},
    {"open clip", "insert-slide", TP_INSERT_STIFF, TP_INSERT_STIFF, "98, 8.87, 2.89"},
    {"open clip", "insert-lift", TP_INSERT_STIFF, TP_INSERT_LIFT, "85, 6.07, 4.64"},
    {"bottomed clip", "insert-slide", TP_INSERT_LIFT, TP_INSERT_STIFF, "58, 2.30, 3.31"},
    {"bottomed clip", "insert-lift", TP_INSERT_LIFT, TP_INSERT_LIFT, "97, 6.31, 2.97"},
};

// The first three are in the order of tp_labelling.
static const struct {
  const char *name, *source[TP_SETTINGS];  // success, clips and FI*
} kRouters[] = {
    {"vision", {"63.6, 81.8, 1.53", "59.1, 80.8, 1.72", "74.7, 89.3, 2.39"}},
    {"no-relabelling", {"", "", ""}},
    {"no-failure-data", {"", "56.1, 79.3, 1.26", "72.0, 84.4, 2.03"}},
    {"oracle", {"", "", ""}},
    {"symbolic", {"", "50.0, 72.2, 1.13", "60.0, 76.4, 1.81"}},
    {"blind", {"", "", ""}},
    {"blind-told-the-order", {"", "", ""}},
};

// Its zero-shot GPT's: done, clip, skill and all three.
static const char *const kSourceOpenLoop[TP_SETTINGS] = {"100, 86, 79, 79", "100, 96, 56, 56",
                                                         "93, 94, 48, 48"};

typedef tp_routing_study study;

static cJSON *begin_row(const study *all, cJSON *rows, const char *scene, const char *method,
                        int successes) {
  const tp_rate rate = tp_wilson_rate(successes, all->trials.episodes);
  cJSON *row = cJSON_CreateObject();
  cJSON_AddItemToArray(rows, row);
  cJSON_AddStringToObject(row, "scene", scene);
  cJSON_AddStringToObject(row, "method", method);
  cJSON_AddNumberToObject(row, "success", rate.rate);
  fprintf(all->text, "| %s | %s | %.1f (%.1f to %.1f) |", scene, method, 100 * rate.rate,
          100 * rate.low, 100 * rate.high);
  return row;
}

static void add_cell(const study *all, cJSON *row, const char *key, double value, double scale) {
  cJSON_AddNumberToObject(row, key, value);
  fprintf(all->text, " %.2f |", scale * value);
}

static tp_status tabulate_insertion(const study *all, tp_error *error) {
  fputs(
      "\n## Insertion into one clip\n\n| Scene | Policy | Success % | Length cm | Steps | The "
      "source's |\n|---|---|---|---|---|---|\n",
      all->text);
  for (size_t i = 0; i < sizeof kInsertions / sizeof *kInsertions; i++) {
    tp_insertion_row result;
    TP_TRY(tp_study_insertion(&all->workers, all->trials, kInsertions[i].scene,
                              kInsertions[i].policy, &result, error));
    cJSON *row = begin_row(all, all->insertion, kInsertions[i].scene_name,
                           kInsertions[i].policy_name, result.successes);
    add_cell(all, row, "length", result.length, 100);
    add_cell(all, row, "steps", result.steps, 1);
    fprintf(all->text, " %s |\n", kInsertions[i].source);
  }
  return TP_OK;
}

tp_status tp_fit_router(const study *all, tp_vision_training settings, tp_training training,
                        tp_error *error) {
  tp_job job;
  tp_device device = all->workers.device;
  device.ranks = NULL;
  TP_TRY(tp_backend_open(device, all->workers.threads, &settings.backend, error));
  tp_status status = tp_vision_training_open(&settings, &job, error);
  if (status == TP_OK) status = all->console.train(&job, training, error);
  tp_vision_training_close(&settings);
  tp_backend_close(settings.backend);
  return status;
}

static tp_status provide_ablation(study *all, tp_labelling labelling, tp_classifier *vision,
                                  tp_error *error) {
  char path[TP_PATH_SIZE];
  TP_TRY(tp_path_format(path, error, "%s/models/%s%s.h5", all->folder, kRouters[labelling].name,
                        all->quick ? "-quick" : ""));
  if (!tp_file_exists(path)) {
    tp_workers workers = all->workers;
    workers.progress = tp_console_progress(&all->console, "rollouts");
    if (!all->rollouts.turns)
      TP_TRY(tp_rollouts_collect(&workers, all->quick ? QUICK_ROLLOUTS : TP_DEFAULT_ROLLOUTS, 0,
                                 &all->rollouts, error));
    const tp_vision_training settings = {
        .rollouts = &all->rollouts, labelling, all->quick ? QUICK_STEPS : TP_DEFAULT_VISION_STEPS};
    TP_TRY(tp_fit_router(all, settings, (tp_training){path, .resume = true}, error));
  }
  return tp_classifier_load(&tp_vision_kind, path, vision, error);
}

// What the rows of routing leave for the tables after them.
typedef struct {
  tp_rollouts held_out;
  tp_script scripts[KINDS - BLIND][TP_SETTINGS][TP_HINTS];
  tp_open_loop_row open_loop[ORACLE][TP_SETTINGS];
  cJSON *rows[KINDS][TP_SETTINGS];  // NULL for a planner that is left out
} findings;

static const char *setting_name(int setting, char name[TP_HINT_SIZE]) {
  return tp_word_at(TP_SETTING_NAMES, setting, name);
}

typedef struct {
  tp_blind_search search;
  tp_script (*scripts)[TP_HINTS];  // of each setting
} searches;

static tp_status search_text(void *self, int text, tp_worker *worker, tp_error *error) {
  const searches *all = self;
  tp_blind_search search = all->search;
  search.setting = kTexts[text].setting, search.hint = kTexts[text].hint;
  return tp_search_blind(worker, search, &all->scripts[search.setting][search.hint], error);
}

static tp_status search_lists(const study *all, int kind, findings *found, tp_error *error) {
  searches jobs = {kind == BLIND ? kSearch : kSearchInOrder, found->scripts[kind - BLIND]};
  if (all->quick) jobs.search.races = jobs.search.lists = jobs.search.boards = 1;
  tp_workers workers = all->workers;
  workers.progress = tp_console_progress(&all->console, "lists");
  return tp_workers_run(&workers, TEXTS, search_text, &jobs, error);
}

static tp_status tabulate_router(study *all, int kind, tp_classifier *vision, findings *found,
                                 tp_error *error) {
  if (kind == TP_RELABELLED) TP_TRY(tp_classifier_load(&tp_vision_kind, NULL, vision, error));
  if (kind > TP_RELABELLED && kind < ORACLE) TP_TRY(provide_ablation(all, kind, vision, error));
  tp_workers workers = all->workers;
  workers.vision = kind < ORACLE ? vision : NULL;
  if (kind < ORACLE)
    TP_TRY(tp_study_open_loop(&workers, &found->held_out, found->open_loop[kind], error));
  if (kind >= BLIND) TP_TRY(search_lists(all, kind, found, error));
  for (int setting = 0; setting < TP_SETTINGS; setting++) {
    const tp_router other = kind >= BLIND ? tp_blind_router(found->scripts[kind - BLIND][setting])
                            : kind == ORACLE ? tp_oracle_router(false)
                                             : tp_symbolic_router();
    tp_routing_row result;
    TP_TRY(tp_study_routing(&workers, all->trials, setting, workers.vision ? NULL : &other, &result,
                            error));
    cJSON *row = found->rows[kind][setting] =
        begin_row(all, all->routing, setting_name(setting, (char[TP_HINT_SIZE]){0}),
                  kRouters[kind].name, result.successes);
    add_cell(all, row, "clips", (double)result.routed_clips / (TP_CLIPS * all->trials.episodes),
             100);
    add_cell(all, row, "failed_insertions",
             result.routed_clips ? (double)result.failed_insertions / result.routed_clips : NAN, 1);
    add_cell(all, row, "decisions", result.decisions, 1);
    fprintf(all->text, " %s |\n", kRouters[kind].source[setting]);
  }
  return TP_OK;
}

static void list_scripts(const study *all, int kind, const findings *found) {
  fprintf(all->text, "\nThe lists of `%s`:\n", kRouters[kind].name);
  for (int text = 0; text < TEXTS; text++) {
    const tp_script *script =
        &found->scripts[kind - BLIND][kTexts[text].setting][kTexts[text].hint];
    cJSON *row = found->rows[kind][kTexts[text].setting],
          *lists = cJSON_GetObjectItem(row, "lists");
    cJSON_AddItemToArray(lists ? lists : cJSON_AddArrayToObject(row, "lists"),
                         cJSON_CreateIntArray(script->decisions, script->count));
    fprintf(all->text, "\n- %s:", kTexts[text].name);
    for (int i = 0, last_clip = -1; i < script->count; i++) {
      const int clip = script->decisions[i] / TP_SKILLS;
      fputs(i == 0 ? "" : clip == last_clip ? "," : ";", all->text);
      if (clip != last_clip)
        fprintf(all->text, " at the %s clip",
                tp_word_at(script->by_colour ? TP_CLIP_NAMES : "first second third", clip,
                           (char[TP_HINT_SIZE]){0}));
      fprintf(all->text, " %s", tp_skill_name(script->decisions[i] % TP_SKILLS));
      last_clip = clip;
    }
  }
  fputs("\n", all->text);
}

static void tabulate_open_loop(const study *all, const findings *found) {
  fputs(
      "\n## Decisions in open loop\n\n| Setting | Planner | Decisions | Done % | Clip % | Skill % "
      "| "
      "All three % | The source's zero-shot GPT |\n|---|---|---|---|---|---|---|---|\n",
      all->text);
  for (int kind = 0; kind < ORACLE; kind++) {
    for (int setting = 0; setting < TP_SETTINGS && found->rows[kind][setting]; setting++) {
      const tp_open_loop_row *counts = &found->open_loop[kind][setting];
      cJSON *row = cJSON_AddObjectToObject(found->rows[kind][setting], "open_loop");
      const double total = counts->decisions;
      cJSON_AddNumberToObject(row, "decisions", total);
      fprintf(all->text, "| %s | %s | %d |", setting_name(setting, (char[TP_HINT_SIZE]){0}),
              kRouters[kind].name, counts->decisions);
      add_cell(all, row, "done", counts->done / total, 100);
      add_cell(all, row, "clip", counts->clip / total, 100);
      add_cell(all, row, "skill", counts->skill / total, 100);
      add_cell(all, row, "exact", counts->exact / total, 100);
      fprintf(all->text, " %s |\n", kind == TP_RELABELLED ? kSourceOpenLoop[setting] : "");
    }
  }
}

static tp_status tabulate(study *all, findings *found, tp_error *error) {
  fprintf(
      all->text,
      "# Cable routing\n\n%d episodes a row, from seed %llu%s. The source's simulator, sizes and "
      "planner differ from ours, so its figures are a reference and no like-for-like comparison.\n",
      all->trials.episodes, (unsigned long long)all->trials.first_seed,
      all->quick ? ", in a quick run whose ablations are all but untrained" : "");
  TP_TRY(tabulate_insertion(all, error));
  fputs(
      "\n## Routing\n\n| Setting | Planner | Success % | Clips % | FI* | Decisions | The source's "
      "|\n|---|---|---|---|---|---|---|\n",
      all->text);
  // Their seeds lie far from those of the rollouts that routers are trained on.
  TP_TRY(tp_rollouts_collect(&all->workers, all->trials.episodes + TP_SETTINGS - 1,
                             TP_FIRST_SCORING_SEED + all->trials.first_seed, &found->held_out,
                             error));
  for (int kind = 0; kind < KINDS; kind++) {
    if (!all->folder && kind != TP_RELABELLED && kind != ORACLE && kind != SYMBOLIC) continue;
    tp_classifier vision = {0};
    const tp_status status = tabulate_router(all, kind, &vision, found, error);
    tp_classifier_free(&vision);
    TP_TRY(status);
  }
  for (int kind = BLIND; all->folder && kind < KINDS; kind++) list_scripts(all, kind, found);
  tabulate_open_loop(all, found);
  return TP_OK;
}

tp_status tp_routing_tables(study *all, tp_error *error) {
  if (all->trials.episodes == 0)
    all->trials.episodes = all->quick ? QUICK_EPISODES : DEFAULT_EPISODES;
  findings found = {0};
  const tp_status status = tabulate(all, &found, error);
  free(found.held_out.turns);
  free(all->rollouts.turns);
  return status;
}
