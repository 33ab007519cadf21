#include "kernels/tuning.h"

#include <cJSON.h>
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 4096 };

// The share of the CPU's time that the GPU must stay under. Timings are noisy, and the CPU leaves
// the GPU to others.
#define WORTHWHILE_SHARE 0.85

double tp_tuning_break_even(const tp_tuning *tuning, double start) {
  const double saved = WORTHWHILE_SHARE * tuning->cpu - tuning->gpu;
  return saved > 0 && !tuning->difference[0] ? (start + tuning->setup) / saved : INFINITY;
}

static tp_status find_folder(tp_tuning_key key, char folder[TP_PATH_SIZE], tp_error *error) {
  char cache[TP_PATH_SIZE];
  TP_TRY(tp_cache_folder(cache, error));
  return tp_path_format(folder, error, "%s/.tuning/%s on %s", cache, key.job, key.cpu);
}

static tp_status find_file(tp_tuning_key key, char path[TP_PATH_SIZE], tp_error *error) {
  char folder[TP_PATH_SIZE];
  TP_TRY(find_folder(key, folder, error));
  TP_TRY(tp_path_format(path, error, "%s/%s.json", folder, key.gpu));
  for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) *slash = '-';
  return TP_OK;
}

tp_status tp_tuning_write(tp_tuning_key key, const tp_tuning *tuning, tp_error *error) {
  char path[TP_PATH_SIZE], text[MAX_FILE_BYTES];
  TP_TRY(find_folder(key, path, error));
  TP_TRY(tp_folder_make(path, error));
  TP_TRY(find_file(key, path, error));
  cJSON *record = cJSON_CreateObject();
  cJSON_AddNumberToObject(record, "cpu", tuning->cpu);
  cJSON_AddNumberToObject(record, "gpu", tuning->gpu);
  cJSON_AddNumberToObject(record, "setup", tuning->setup);
  cJSON_AddNumberToObject(record, "start", tuning->start);
  cJSON_AddBoolToObject(record, "cudnn", tuning->cudnn);
  cJSON_AddStringToObject(record, "difference", tuning->difference);
  const bool printed = cJSON_PrintPreallocated(record, text, sizeof text, true);
  cJSON_Delete(record);
  return printed ? tp_file_write(path, text, strlen(text), error) : TP_NO_MEMORY(error);
}

static double number_in(const cJSON *record, const char *key) {
  return cJSON_GetNumberValue(cJSON_GetObjectItem(record, key));  // NaN if it is missing
}

static bool read_file(const char *path, tp_tuning *tuning) {
  char *text = NULL;
  if (tp_file_read(path, MAX_FILE_BYTES, &text, NULL, &(tp_error){0}) != TP_OK) return false;
  cJSON *record = cJSON_Parse(text);
  const char *difference = cJSON_GetStringValue(cJSON_GetObjectItem(record, "difference"));
  *tuning = (tp_tuning){.cpu = number_in(record, "cpu"),
                        .gpu = number_in(record, "gpu"),
                        .setup = number_in(record, "setup"),
                        .start = number_in(record, "start"),
                        .cudnn = cJSON_IsTrue(cJSON_GetObjectItem(record, "cudnn"))};
  if (difference) (void)snprintf(tuning->difference, sizeof tuning->difference, "%s", difference);
  const bool timed = tuning->cpu > 0 && tuning->gpu > 0 && tuning->setup >= 0 && tuning->start >= 0;
  const bool is_whole = difference && (timed || difference[0]);
  cJSON_Delete(record);
  free(text);
  return is_whole;
}

bool tp_tuning_read(tp_tuning_key key, tp_tuning *tuning) {
  char path[TP_PATH_SIZE];
  return find_file(key, path, &(tp_error){0}) == TP_OK && read_file(path, tuning);
}

bool tp_tuning_read_best(tp_tuning_key key, tp_tuning *tuning) {
  char folder[TP_PATH_SIZE], path[TP_PATH_SIZE];
  tp_error ignored;
  DIR *listing = find_folder(key, folder, &ignored) == TP_OK ? opendir(folder) : NULL;
  if (!listing) return false;
  bool found = false;
  for (const struct dirent *entry; (entry = readdir(listing));) {
    tp_tuning other;
    if (tp_path_ends_in(entry->d_name, ".json") &&
        tp_path_format(path, &ignored, "%s/%s", folder, entry->d_name) == TP_OK &&
        read_file(path, &other) &&
        (!found || tp_tuning_break_even(&other, 0) < tp_tuning_break_even(tuning, 0))) {
      *tuning = other;
      found = true;
    }
  }
  closedir(listing);
  return found;
}
