#include "infer/perception/hub.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/util/curl.h"

enum { UNAUTHORISED = 401, FORBIDDEN = 403, NOT_FOUND = 404 };
enum { CONNECTING_SECONDS = 30, STALLED_SECONDS = 300, COMMIT_DIGITS = 40 };

// A model on the hub, and its folder in the cache.
typedef struct {
  char repository[TP_PATH_SIZE], folder[TP_PATH_SIZE];
  char revision[TP_PATH_SIZE];     // a branch, a tag or a commit
  char commit[COMMIT_DIGITS + 1];  // that its first file came from, as all the others must
} hub_model;

static const char *setting(const char *name, const char *usual) {
  const char *value = getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value && *value ? value : usual;
}

// So that it stays within the cache's folder.
static bool is_plain_path(const char *path) {
  static const char letters[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./@";
  return strspn(path, letters) == strlen(path) && !strchr("./", *path) && !strstr(path, "..");
}

static void take_commit(const char *text, size_t size, hub_model *model) {
  if (model->commit[0] || size < COMMIT_DIGITS) return;
  memcpy(model->commit, text, COMMIT_DIGITS);
  if (strspn(model->commit, "0123456789abcdef") != COMMIT_DIGITS) model->commit[0] = 0;
}

static size_t take_header(char *line, size_t size, size_t count, void *model) {
  static const char name[] = "x-repo-commit: ";
  const size_t length = strlen(name);
  if (size * count > length && strncasecmp(line, name, length) == 0)
    take_commit(line + length, size * count - length, model);
  return size * count;
}

// With no stream it asks for the headers alone. curl sends the token to the hub alone, and not to
// the hosts that it redirects to.
static CURLcode perform(const tp_curl *calls, const char *url, hub_model *model, FILE *stream,
                        long *reply, char *cause) {
  CURL *curl = calls->easy_init();
  const char *token = setting("HF_TOKEN", NULL);
  calls->easy_setopt(curl, CURLOPT_URL, url);
  calls->easy_setopt(curl, CURLOPT_NOBODY, (long)!stream);
  if (stream) calls->easy_setopt(curl, CURLOPT_WRITEDATA, stream);
  calls->easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
  calls->easy_setopt(curl, CURLOPT_HEADERDATA, model);
  calls->easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
  calls->easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  calls->easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  calls->easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  calls->easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECTING_SECONDS);
  calls->easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  calls->easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALLED_SECONDS);
  if (token) {
    calls->easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    calls->easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
  }
  const CURLcode code = calls->easy_perform(curl);
  calls->easy_getinfo(curl, CURLINFO_RESPONSE_CODE, reply);
  calls->easy_cleanup(curl);
  return code;
}

static tp_status address_of(const hub_model *model, const char *path, char *url, tp_error *error) {
  return tp_path_format(url, error, "%s/%s/resolve/%s%s",
                        setting("HF_ENDPOINT", "https://huggingface.co"), model->repository,
                        model->commit[0] ? model->commit : model->revision,
                        path + strlen(model->folder));
}

// Leaves no file, and succeeds, if the hub has none.
static tp_status download(hub_model *model, const char *path, tp_error *error) {
  tp_curl calls;
  tp_output output;
  char url[TP_PATH_SIZE], cause[CURL_ERROR_SIZE] = "";
  long reply = 0;
  TP_TRY(tp_curl_load(&calls, error));
  TP_TRY(address_of(model, path, url, error));
  // Mirrors name the commit only when asked for headers. Any failure here recurs below.
  if (!model->commit[0]) perform(&calls, url, model, NULL, &reply, cause);
  TP_TRY(address_of(model, path, url, error));
  TP_TRY(tp_output_open(path, &output, error));
  const CURLcode code = perform(&calls, url, model, output.stream, &reply, cause);
  if (code == CURLE_OK) return tp_output_commit(&output, error);
  tp_output_discard(&output);
  if (reply == NOT_FOUND) return TP_OK;
  if (reply == UNAUTHORISED || reply == FORBIDDEN) {
    return TP_FAIL(error, TP_BAD_INPUT, "model_denied",
                   "%s: the hub refused it (%ld). Check its name; a gated or private model needs "
                   "its terms accepted, and your token in HF_TOKEN",
                   model->repository, reply);
  }
  return TP_FAIL(error, TP_SYSTEM, "download_failed",
                 "%s: %s; or fetch the model yourself, and give its folder", url,
                 *cause ? cause : calls.easy_strerror(code));
}

// The file `revision` pins the model's folder to one commit, however its branch moves on.
static tp_status fetch(hub_model *model, const char *path, tp_error *error) {
  char folder[TP_PATH_SIZE], pin[TP_PATH_SIZE], *pinned = NULL;
  size_t size = 0;
  TP_TRY(tp_path_format(pin, error, "%s/revision", model->folder));
  if (tp_file_exists(pin)) TP_TRY(tp_file_read(pin, TP_PATH_SIZE, &pinned, &size, error));
  if (pinned) take_commit(pinned, size, model);
  free(pinned);
  TP_TRY(tp_path_beside(path, ".", folder, error));
  TP_TRY(tp_folder_make(folder, error));
  TP_TRY(download(model, path, error));
  if (!model->commit[0] || size > 0 || !tp_file_exists(path)) return TP_OK;
  return tp_file_write(pin, model->commit, COMMIT_DIGITS, error);
}

// A graph names each file of weights in a protobuf entry with this key and a short value.
static tp_status fetch_named(hub_model *model, const char *graph, const char *at, const char *end,
                             tp_error *error) {
  static const char key[] = "\x0A\x08location\x12";
  const ptrdiff_t before = sizeof key;  // with the value's length
  for (; (at = memchr(at, key[0], (size_t)(end - at))) && end - at > before; at++) {
    const int length = (unsigned char)at[before - 1];
    if (memcmp(at, key, strlen(key)) != 0 || length > INT8_MAX || length > end - at - before)
      continue;
    char name[TP_PATH_SIZE], path[TP_PATH_SIZE];
    TP_TRY(tp_path_format(name, error, "%.*s", length, at + before));
    if (!is_plain_path(name)) continue;
    TP_TRY(tp_path_beside(graph, name, path, error));
    if (!tp_file_exists(path)) TP_TRY(fetch(model, path, error));
    if (!tp_file_exists(path))
      return TP_FAIL(error, TP_BAD_INPUT, "no_model_file", "%s: lacks %s, which holds its weights",
                     model->repository, name);
  }
  return TP_OK;
}

// Large graphs keep their weights beside them, as in model.onnx_data.
static tp_status fetch_weights(hub_model *model, const char *graph, tp_error *error) {
  const int file = open(graph, O_RDONLY | O_CLOEXEC);
  if (file < 0) return tp_file_failure(graph, "read", errno, error);
  const off_t size = lseek(file, 0, SEEK_END);
  char *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  if (bytes == MAP_FAILED) return TP_OK;  // opening the graph will say what is wrong with it
  const tp_status status = fetch_named(model, graph, bytes, bytes + size, error);
  munmap(bytes, (size_t)size);
  return status;
}

// With no `model` nothing is fetched. Nor is it while any of the files is at hand.
static tp_status find_any(const char *folder, hub_model *model, const char *files, char *path,
                          tp_error *error) {
  for (int fetches = 0; fetches <= (model != NULL); fetches++) {
    for (const char *at = files; *at; at += strcspn(at, " "), at += *at == ' ') {
      TP_TRY(tp_path_format(path, error, "%s/%.*s", folder, (int)strcspn(at, " "), at));
      if (fetches) TP_TRY(fetch(model, path, error));
      if (tp_file_exists(path)) return TP_OK;
    }
  }
  return TP_FAIL(error, TP_BAD_INPUT, "no_model_file", "%s: holds none of: %s",
                 model ? model->repository : folder, files);
}

// From OWNER/NAME[@REVISION], which is the first `length` letters of `name`.
static tp_status locate(const char *name, int length, hub_model *model, tp_error *error) {
  const int bare = (int)strcspn(name, "@") < length ? (int)strcspn(name, "@") : length;
  char cache[TP_PATH_SIZE];
  TP_TRY(tp_cache_folder(cache, error));
  TP_TRY(tp_path_format(model->repository, error, "%.*s", bare, name));
  TP_TRY(bare + 1 < length
             ? tp_path_format(model->revision, error, "%.*s", length - bare - 1, name + bare + 1)
             : tp_path_format(model->revision, error, "main"));
  return tp_path_format(model->folder, error, "%s/%.*s", cache, length, name);
}

tp_status tp_hub_find(const char *model, const char *files, char path[TP_PATH_SIZE],
                      tp_error *error) {
  const bool wants_graph = tp_path_ends_in(files, ".onnx");
  if (tp_is_folder(model)) return find_any(model, NULL, files, path, error);
  if (tp_file_exists(model)) {
    char folder[TP_PATH_SIZE];
    if (wants_graph) return tp_path_format(path, error, "%s", model);
    TP_TRY(tp_path_beside(model, ".", folder, error));
    return find_any(folder, NULL, files, path, error);
  }
  if (!is_plain_path(model) || !strchr(model, '/'))
    return TP_REJECT(error, "%s: is no folder or file, nor a model's name such as OWNER/NAME",
                     model);
  hub_model remote = {0};
  const char *graph = strchr(strchr(model, '/') + 1, '/');
  TP_TRY(locate(model, (int)(graph ? (size_t)(graph - model) : strlen(model)), &remote, error));
  TP_TRY(find_any(remote.folder, &remote, graph && wants_graph ? graph + 1 : files, path, error));
  return wants_graph ? fetch_weights(&remote, path, error) : TP_OK;
}
