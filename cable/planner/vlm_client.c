#include "cable/planner/vlm_client.h"

#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "cable/planner/prompt.h"
#include "core/util/clock.h"
#include "core/util/curl.h"
#include "core/util/files.h"
#include "core/util/text.h"

enum { LONGEST_REPLY = 1 << 20, QUOTED = 200, BAD_REQUEST = 400, BUSY = 429, SERVER_FAILED = 500 };
static const double kFirstPause = 0.25;  // s

static cJSON *add_object(cJSON *list, const char *key, const char *value) {
  cJSON *object = cJSON_CreateObject();
  cJSON_AddItemToArray(list, object);
  cJSON_AddStringToObject(object, key, value);
  return object;
}

static tp_status add_image(cJSON *parts, const tp_picture *view, tp_error *error) {
  char *url = NULL;
  TP_TRY(tp_picture_url(view, &url, error));
  const bool added = cJSON_AddStringToObject(
      cJSON_AddObjectToObject(add_object(parts, "type", "image_url"), "image_url"), "url", url);
  free(url);
  return added ? TP_OK : TP_NO_MEMORY(error);
}

// No limit is put on the reply's tokens. A reasoning model spends thousands before it answers, and
// servers differ on that limit's name. The schema and the time-out bound a reply.
static tp_status compose(const tp_endpoint *endpoint, const tp_situation *now, cJSON *request,
                         tp_error *error) {
  char answer[TP_ANSWER_SIZE];
  const char *question = tp_route_question(now->hint);
  cJSON_AddStringToObject(request, "model", endpoint->model ? endpoint->model : "default");
  if (!endpoint->refuses_temperature) cJSON_AddNumberToObject(request, "temperature", 0);
  cJSON_AddRawToObject(request, "response_format", tp_route_schema);
  cJSON *messages = cJSON_AddArrayToObject(request, "messages");
  cJSON_AddStringToObject(add_object(messages, "role", "system"), "content", tp_route_instructions);
  for (int i = 0; endpoint->multi_turn && i < now->count; i++) {
    cJSON_AddStringToObject(add_object(messages, "role", "user"), "content", question);
    cJSON_AddStringToObject(add_object(messages, "role", "assistant"), "content",
                            tp_route_answer(now->decisions[i], now->colours, answer));
  }
  cJSON *parts = cJSON_AddArrayToObject(add_object(messages, "role", "user"), "content");
  for (int view = 0; view < TP_ROUTE_VIEWS; view++)
    TP_TRY(add_image(parts, &now->views[view], error));
  return cJSON_AddStringToObject(add_object(parts, "type", "text"), "text", question)
             ? TP_OK
             : TP_NO_MEMORY(error);
}

typedef struct {
  CURL *curl;
  CURLU *address;
  struct curl_slist *headers;
  tp_curl calls;
  const char *key;  // or NULL
  char *body;
  long code;  // HTTP's, of the last reply
  size_t size;
  char reply[LONGEST_REPLY + 1];
} exchange;

static size_t receive(const char *bytes, size_t one, size_t size, void *self) {
  (void)one;
  exchange *talk = self;
  if (size > LONGEST_REPLY - talk->size) return 0;
  memcpy(talk->reply + talk->size, bytes, size);
  talk->size += size;
  return size;
}

static bool has_part(const exchange *talk, CURLUPart part, const char *words) {
  char *text = NULL;
  const bool found = talk->calls.url_get(talk->address, part, &text, 0) == CURLUE_OK &&
                     tp_word_index(words, text) >= 0;
  talk->calls.free(text);
  return found;
}

// No redirect is followed, since the key would be for another server.
static tp_status prepare(const tp_endpoint *endpoint, exchange *talk, tp_error *error) {
  char url[TP_PATH_SIZE];
  const int length = (int)strlen(endpoint->url);
  TP_TRY(tp_path_format(url, error, "%.*s/chat/completions",
                        length - (length && endpoint->url[length - 1] == '/'), endpoint->url));
  const char *key = getenv(TP_KEY_VARIABLE);  // NOLINT(concurrency-mt-unsafe)
  talk->key = key && *key ? key : NULL;
  CURL *curl = talk->curl = talk->calls.easy_init();
  talk->address = talk->calls.url();
  talk->headers = talk->calls.slist_append(NULL, "Content-Type: application/json");
  if (!curl || !talk->address || !talk->headers || !talk->body) return TP_NO_MEMORY(error);
  if (talk->calls.url_set(talk->address, CURLUPART_URL, url, 0) != CURLUE_OK ||
      !has_part(talk, CURLUPART_SCHEME, "http https"))
    return TP_REJECT(error, "the endpoint is not an http or https address");
  const bool local = has_part(talk, CURLUPART_HOST, "127.0.0.1 localhost [::1]");
  if (talk->key && strpbrk(talk->key, "\r\n"))
    return TP_REJECT(error, TP_KEY_VARIABLE " holds a line's end");
  if (talk->key && !local && !has_part(talk, CURLUPART_SCHEME, "https"))
    return TP_REJECT(
        error, TP_KEY_VARIABLE " would cross the network in the clear; use https, or unset it");
  if (local) talk->calls.easy_setopt(curl, CURLOPT_PROXY, "");
  if (talk->key) talk->calls.easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
  talk->calls.easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, talk->key);
  talk->calls.easy_setopt(curl, CURLOPT_CURLU, talk->address);
  talk->calls.easy_setopt(curl, CURLOPT_HTTPHEADER, talk->headers);
  talk->calls.easy_setopt(curl, CURLOPT_POSTFIELDS, talk->body);
  talk->calls.easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  talk->calls.easy_setopt(curl, CURLOPT_WRITEDATA, talk);
  talk->calls.easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  talk->calls.easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)ceilf(1000 * endpoint->seconds));
  return TP_OK;
}

// A server may say the key back, or something that a terminal would obey.
static const char *quotable(char *text, const char *key) {
  for (char *at = text; key && (at = strstr(at, key)); at += strlen(key))
    memset(at, '*', strlen(key));
  for (char *at = text; *at; at++) {
    if (*at < ' ' || *at > '~') *at = ' ';
  }
  return text;
}

static tp_status ask(exchange *talk, int *decision, bool *may_retry, tp_error *error) {
  talk->size = 0;
  const CURLcode sent = talk->calls.easy_perform(talk->curl);
  talk->calls.easy_getinfo(talk->curl, CURLINFO_RESPONSE_CODE, &talk->code);
  const long code = talk->code;
  talk->reply[talk->size] = '\0';
  *may_retry = sent != CURLE_OK || code / 100 == 2 || code == BUSY || code >= SERVER_FAILED;
  if (sent != CURLE_OK)
    return TP_FAIL(
        error, TP_SYSTEM, "endpoint_failed", "%s",
        sent == CURLE_WRITE_ERROR ? "its reply is over 1 MiB" : talk->calls.easy_strerror(sent));
  cJSON *reply = cJSON_Parse(talk->reply);
  const cJSON *message =
      cJSON_GetObjectItem(cJSON_GetArrayItem(cJSON_GetObjectItem(reply, "choices"), 0), "message");
  char *content = cJSON_GetStringValue(cJSON_GetObjectItem(message, "content"));
  char *cause =
      cJSON_GetStringValue(cJSON_GetObjectItem(cJSON_GetObjectItem(reply, "error"), "message"));
  tp_status status = TP_OK;
  if (code / 100 != 2) {
    status = TP_FAIL(error, TP_SYSTEM, "endpoint_failed", "HTTP %ld: %.*s", code, QUOTED,
                     quotable(cause ? cause : talk->reply, talk->key));
  } else if (!content || !tp_route_parse_answer(content, decision)) {
    status = TP_FAIL(error, TP_SYSTEM, "bad_reply", "its reply is not a decision: %.*s", QUOTED,
                     quotable(content ? content : talk->reply, talk->key));
  }
  cJSON_Delete(reply);
  return status;
}

static tp_status persist(const tp_endpoint *endpoint, exchange *talk, int *decision,
                         tp_error *error) {
  TP_TRY(prepare(endpoint, talk, error));
  for (int retries = 0;; retries++) {
    bool may_retry = false;
    const tp_status status = ask(talk, decision, &may_retry, error);
    if (status == TP_OK) return TP_OK;
    if (!may_retry || retries == endpoint->retries) {
      tp_error_prefix(error, "the endpoint, at try %d", retries + 1);
      return status;
    }
    tp_sleep(tp_real_clock(), ldexp(kFirstPause, retries));
  }
}

static tp_status consult(const tp_endpoint *endpoint, const tp_situation *now, int *decision,
                         long *code, tp_error *error) {
  exchange *talk = calloc(1, sizeof *talk);
  tp_status status = talk ? tp_curl_load(&talk->calls, error) : TP_NO_MEMORY(error);
  if (status != TP_OK) {
    free(talk);
    return status;
  }
  cJSON *request = cJSON_CreateObject();
  status = compose(endpoint, now, request, error);
  talk->body = cJSON_PrintUnformatted(request);
  if (status == TP_OK) status = persist(endpoint, talk, decision, error);
  if (status == TP_OK) *decision = tp_decision_by_place(*decision, now->colours);
  *code = talk->code;
  cJSON_Delete(request);
  cJSON_free(talk->body);
  talk->calls.easy_cleanup(talk->curl);
  talk->calls.url_cleanup(talk->address);
  talk->calls.slist_free_all(talk->headers);
  free(talk);
  return status;
}

// OpenAI's reasoning models take no temperature but their own.
static tp_status decide(void *self, const tp_situation *now, int *decision, tp_error *error) {
  tp_endpoint *endpoint = self;
  const bool known = endpoint->refuses_temperature;
  long code = 0;
  const tp_status status = consult(endpoint, now, decision, &code, error);
  if (code != BAD_REQUEST || known) return status;
  endpoint->refuses_temperature = true;
  return consult(endpoint, now, decision, &code, error);
}

tp_router tp_endpoint_router(tp_endpoint *endpoint) {
  return (tp_router){endpoint, TP_PROMPT_VIEW_WIDTH, decide, .sees_colours = true};
}
