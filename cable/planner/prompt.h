// What a vision-language model is asked, and how it answers: in use and in fine-tuning alike.
#ifndef CABLE_PLANNER_PROMPT_H_
#define CABLE_PLANNER_PROMPT_H_

#include "cable/train/rollouts.h"

enum { TP_PROMPT_VIEW_WIDTH = 512, TP_ANSWER_SIZE = 96 };

extern const char tp_route_instructions[], tp_route_schema[];

// It follows the four views.
const char *tp_route_question(tp_hint hint);
// Returns `answer`.
const char *tp_route_answer(int decision, const int colours[TP_CLIPS], char answer[TP_ANSWER_SIZE]);
// False unless the text is what the schema allows. The decision's clip is a colour.
bool tp_route_parse_answer(const char *text, int *decision);

// Writes images/, trl.jsonl, llama_factory.jsonl and dataset_info.json, of at most `most` turns.
tp_status tp_rollouts_export(const tp_rollouts *rollouts, int most, const char *folder,
                             const tp_workers *workers, int *count, tp_error *error);

#endif
