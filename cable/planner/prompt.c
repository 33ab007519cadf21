#include "cable/planner/prompt.h"

#include <cJSON.h>
#include <stdio.h>

#include "core/util/text.h"

const char tp_route_instructions[] =
    "You direct a robot that routes a cable's head through a red, a green and a blue clip, in the "
    "order in which they stand from left to right. "
    "A clip is routed once the head is 2 cm past it. The cable has little to spare, so a needless "
    "push can draw its tail out of the first clip. You see four images: the whole board, then the "
    "last skill's clip before that skill, as it let go, and now. The skills are: "
    "insert-flexible, which pushes a flexible cable into an open clip; "
    "insert-stiff, which pushes a stiff cable into an open clip; "
    "insert-lift, which raises a stiff cable into a clip that stands on a base; "
    "pull, which carries the head from a routed clip to the next, which you name; "
    "flatten, which straightens a cable that is too bent to insert. "
    "Answer with one JSON object alone: \"done\" is true once all three are routed, \"clip\" is "
    "red, green or blue, and \"skill\" is the next skill.";

const char tp_route_schema[] =
    "{\"type\":\"json_schema\",\"json_schema\":{\"name\":\"decision\",\"strict\":true,\"schema\":"
    "{\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"done\",\"clip\",\"skill\"]"
    ","
    "\"properties\":{\"done\":{\"type\":\"boolean\"},"
    "\"clip\":{\"type\":\"string\",\"enum\":[\"red\",\"green\",\"blue\"]},"
    "\"skill\":{\"type\":\"string\",\"enum\":"
    "[\"insert-flexible\",\"insert-stiff\",\"insert-lift\",\"pull\",\"flatten\"]}}}}}";

const char *tp_route_question(tp_hint hint) {
  static const char *const questions[TP_HINTS] = {
      "Judge from the images whether the cable is stiff. What next?",
      "The cable is flexible. What next?", "The cable is stiff. What next?"};
  return questions[hint];
}

const char *tp_route_answer(int decision, const int colours[TP_CLIPS],
                            char answer[TP_ANSWER_SIZE]) {
  const bool done = decision == TP_ROUTE_DONE;
  char clip[TP_HINT_SIZE];
  snprintf(answer, TP_ANSWER_SIZE, "{\"done\": %s, \"clip\": \"%.8s\", \"skill\": \"%s\"}",
           done ? "true" : "false",
           tp_word_at(TP_CLIP_NAMES, colours[done ? TP_CLIPS - 1 : decision / TP_SKILLS], clip),
           tp_skill_name(done ? TP_PULL : decision % TP_SKILLS));
  return answer;
}

static int choice(const cJSON *object, const char *key, const char *words) {
  const char *word = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
  return word ? tp_word_index(words, word) : -1;
}

bool tp_route_parse_answer(const char *text, int *decision) {
  cJSON *object = cJSON_ParseWithOpts(text, NULL, true);
  const cJSON *done = cJSON_GetObjectItemCaseSensitive(object, "done");
  const int clip = choice(object, "clip", TP_CLIP_NAMES),
            skill = choice(object, "skill", TP_SKILL_NAMES);
  const bool valid = cJSON_IsObject(object) && cJSON_GetArraySize(object) == 3 &&
                     cJSON_IsBool(done) && clip >= 0 && skill >= 0;
  if (valid) *decision = cJSON_IsTrue(done) ? TP_ROUTE_DONE : TP_SKILLS * clip + skill;
  cJSON_Delete(object);
  return valid;
}
