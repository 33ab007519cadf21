// The benchmark's tables. Models are trained, each variant's episodes are run, and
// their summaries become rows of JSON, from which every other output is made.
#ifndef EVAL_TABLES_TABLES_H_
#define EVAL_TABLES_TABLES_H_

#include <cJSON.h>

#include "core/records/demos.h"
#include "core/util/files.h"
#include "eval/benchmark.h"
#include "eval/variants.h"
#include "train/common/train_loop.h"

enum { TP_REPORTED_EPISODES = 300, TP_FIRST_TUNING_SEED = 500000, TP_NOTICE_SIZE = 512 };

// A denoiser's or a policy's file.
typedef struct {
  char path[TP_PATH_SIZE];    // empty if none is used
  char config[TP_NAME_SIZE];  // or the policy's kind
  double steps;               // of training
  int demos;                  // 0 unless it was trained for the tables
  uint64_t fingerprint;       // of the file's bytes
} tp_weights_file;

// A variant and its results.
typedef struct {
  tp_variant variant;
  unsigned wanted;  // the families to run now; others are only read from the folder
  tp_agent_settings settings;
  tp_weights_file model, policy;
  bool usual_model;  // the agent chooses, as it does for users; `model` is then its main one
  char remark[sizeof(tp_error) + 32];
  tp_error missing;                   // why it cannot run, if `reason` is set
  tp_trial *trials[TP_FAMILY_COUNT];  // each [episodes], owned, or NULL
} tp_scored_variant;

typedef struct {
  const char *folder;  // NULL to keep nothing and train nothing
  bool quick;
  tp_benchmark benchmark;  // what all rows share; the agent's settings are those of the flags
  tp_backend *backend;
  tp_console console;
  const char *policies;  // a policy's file, a folder of KIND.h5, or NULL
  bool constant_given;   // in the agent's settings, so that none is sought

  tp_model_config config;  // of the models to train
  int training_steps, demo_count;
  bool trains_main_model;
  bool papers_model;  // for the default too, in place of its own
  tp_demos demos;     // the set that was used last
  tp_rig rig;         // of Table IV; zeroed until it is needed
  tp_robot rig_robot;

  tp_scored_variant variants[TP_VARIANT_COUNT];
} tp_tables_study;

// models.c. Both fail with TP_BAD_INPUT and a reason in `scored->missing` if the variant
// cannot run.
// Trains the variant's denoiser if it is wanted and the folder does not hold it.
tp_status tp_provide_model(tp_tables_study *study, tp_scored_variant *scored, tp_error *error);
// That, and then settles its settings and notes which files it uses.
tp_status tp_prepare_variant(tp_tables_study *study, tp_scored_variant *scored, tp_error *error);
uint64_t tp_robot_fingerprint(const tp_robot *robot);

// rig.c
// What the variant's episodes share.
tp_benchmark tp_benchmark_of(const tp_tables_study *study, const tp_scored_variant *scored);
// Calibrates the emulated rig and finds or adapts the variant's policy, unless the folder has them.
tp_status tp_provide_rig(tp_tables_study *study, tp_scored_variant *scored, tp_error *error);

// episodes.c
// Sets the variant's trials of one family if the folder holds them or they are wanted.
tp_status tp_gather_trials(const tp_tables_study *study, tp_scored_variant *scored,
                           tp_family family, tp_error *error);
// Gives the variant the constant residual that does best on tuning seeds.
tp_status tp_seek_constant(const tp_tables_study *study, tp_scored_variant *scored,
                           tp_error *error);

// rows.c
// Adds the row that pools a set of families; it may be a missing one.
tp_status tp_add_row(const tp_tables_study *study, const tp_scored_variant *scored,
                     unsigned families, cJSON *rows, tp_error *error);
// Adds `tables`, each with its `name`, `title`, `note` and `rows`, to an object.
tp_status tp_add_tables(const tp_tables_study *study, cJSON *document, tp_error *error);
// What a reader must know of the whole run, in one line.
void tp_study_notice(const tp_tables_study *study, char notice[TP_NOTICE_SIZE]);
// A path is a key, or two as in "success.rate". Absent values are NULL, NaN and "".
const cJSON *tp_row_field(const cJSON *row, const char *path);
double tp_row_number(const cJSON *row, const char *path);
const char *tp_row_text(const cJSON *row, const char *path);

// map.c. Adds to the list `rows`, and writes the table as Markdown.
typedef struct {
  const tp_benchmark *benchmark;
  tp_progress progress;
  unsigned families;     // 0 takes those that are not walls
  uint64_t variants;     // a bit for each that gets rows; 0 takes the default method
  uint64_t given;        // the columns, a bit for each
  const char *problems;  // MotionBenchMaker's folder, or NULL
  int max_problems;      // 0 takes all
  bool every_column;     // that suits each family, in place of `given`
  bool robot_given;      // else each family takes the robot that it is for
  // The snakes to time on the families, or on `deep`, from CAD.
  int snake_count;
  int segment_counts[TP_MAX_SEGMENTS];
  bool one_at_a_time;
} tp_map_study;

tp_status tp_map_tables(const tp_map_study *study, cJSON *rows, FILE *text, tp_error *error);

// published.c
extern const char tp_paper_credit[];
// Adds `paper` to the row if the paper has figures for it.
void tp_add_published(cJSON *row, const tp_variant *variant, unsigned families);

// text.c
void tp_put_markdown_heading(FILE *stream, bool with_paper);
void tp_put_markdown_row(FILE *stream, const cJSON *row, bool with_paper);
// Writes tables.md, tables.csv, tables.json and episodes.csv.
tp_status tp_write_tables(const tp_tables_study *study, const cJSON *document, tp_error *error);

// charts.c. Writes NAME.png for each table.
tp_status tp_write_charts(const tp_tables_study *study, const cJSON *document, tp_error *error);

#endif
