// Rollouts as a data set for fine-tuning.
#include <stdlib.h>
#include <string.h>

#include "cable/planner/prompt.h"
#include "core/util/files.h"

#define IMAGE_PATH "images/%d-%d.png"

static const char kDatasetInfo[] =
    "{\"thread_routing\": {\"file_name\": \"llama_factory.jsonl\", \"formatting\": \"sharegpt\",\n"
    "  \"columns\": {\"messages\": \"messages\", \"images\": \"images\"},\n"
    "  \"tags\": {\"role_tag\": \"role\", \"content_tag\": \"content\", \"system_tag\": "
    "\"system\",\n"
    "           \"user_tag\": \"user\", \"assistant_tag\": \"assistant\"}}}\n";

typedef struct {
  const char *folder;
  const tp_rollouts *rollouts;
  int *picks, count;
} selection;

static tp_status write_images(void *self, int job, int worker, tp_error *error) {
  (void)worker;
  const selection *chosen = self;
  const tp_turn *turn = &chosen->rollouts->turns[chosen->picks[job]];
  tp_picture picture;
  tp_status status =
      tp_picture_allocate(TP_PROMPT_VIEW_WIDTH, TP_PROMPT_VIEW_WIDTH / 2, &picture, error);
  for (int view = 0; view < TP_ROUTE_VIEWS && status == TP_OK; view++) {
    char path[TP_PATH_SIZE];
    tp_route_render(&turn->snapshot, view, (uint64_t)turn->episode, &picture);
    status = tp_path_format(path, error, "%s/" IMAGE_PATH, chosen->folder, job, view);
    if (status == TP_OK) status = tp_picture_write(path, &picture, error);
  }
  tp_picture_free(&picture);
  return status;
}

// TRL takes a list of parts, and LLaMA-Factory a text with a tag for each image.
static void put_message(FILE *stream, const char *role, int images, const char *text, bool trl) {
  fprintf(stream, "{\"role\": \"%s\", \"content\": %s", role, trl ? "[" : "\"");
  for (int i = 0; i < images; i++) fputs(trl ? "{\"type\": \"image\"}, " : "<image>", stream);
  if (trl) fputs("{\"type\": \"text\", \"text\": \"", stream);
  for (; *text; text++) fprintf(stream, *text == '"' ? "\\%c" : "%c", *text);  // our own texts
  fputs(trl ? "\"}]}" : "\"}", stream);
}

static tp_status write_examples(const selection *chosen, bool trl, tp_error *error) {
  char path[TP_PATH_SIZE], answer[TP_ANSWER_SIZE];
  tp_output output;
  TP_TRY(tp_path_format(path, error, "%s/%s.jsonl", chosen->folder, trl ? "trl" : "llama_factory"));
  TP_TRY(tp_output_open(path, &output, error));
  FILE *stream = output.stream;
  for (int i = 0; i < chosen->count; i++) {
    const tp_turn *turn = &chosen->rollouts->turns[chosen->picks[i]];
    fputs(trl ? "{\"prompt\": [" : "{\"messages\": [", stream);
    put_message(stream, "system", 0, tp_route_instructions, trl);
    fputs(", ", stream);
    put_message(stream, "user", TP_ROUTE_VIEWS, tp_route_question(turn->hint), trl);
    fputs(trl ? "], \"completion\": [" : ", ", stream);
    put_message(stream, "assistant", 0,
                tp_route_answer(turn->label, turn->snapshot.colours, answer), trl);
    fputs("], \"images\": [", stream);
    for (int view = 0; view < TP_ROUTE_VIEWS; view++)
      fprintf(stream, "%s\"" IMAGE_PATH "\"", view ? ", " : "", i, view);
    fputs("]}\n", stream);
  }
  return tp_output_commit(&output, error);
}

static tp_status write_all(selection *chosen, const tp_workers *workers, tp_error *error) {
  char path[TP_PATH_SIZE];
  TP_TRY(tp_path_format(path, error, "%s/images", chosen->folder));
  TP_TRY(tp_folder_make(path, error));
  TP_TRY(tp_jobs_run(&(tp_jobs){chosen->count, workers->threads, chosen, write_images,
                                .progress = workers->progress},
                     error));
  TP_TRY(write_examples(chosen, true, error));
  TP_TRY(write_examples(chosen, false, error));
  TP_TRY(tp_path_format(path, error, "%s/dataset_info.json", chosen->folder));
  return tp_file_write(path, kDatasetInfo, strlen(kDatasetInfo), error);
}

tp_status tp_rollouts_export(const tp_rollouts *rollouts, int most, const char *folder,
                             const tp_workers *workers, int *count, tp_error *error) {
  if (tp_file_exists(folder)) return TP_REJECT(error, "%s exists; choose another folder", folder);
  selection chosen = {folder, rollouts, malloc(sizeof(int) * (rollouts->count + 1)), 0};
  if (!chosen.picks) return TP_NO_MEMORY(error);
  for (int i = 0; i < rollouts->count && chosen.count < most; i++) {
    if (rollouts->turns[i].label != TP_DROPPED) chosen.picks[chosen.count++] = i;
  }
  *count = chosen.count;
  const tp_status status = write_all(&chosen, workers, error);
  free(chosen.picks);
  return status;
}
