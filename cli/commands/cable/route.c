#include <stdlib.h>

#include "cable/planner/vlm_client.h"
#include "cli/report.h"
#include "cli/routing.h"
#include "core/util/text.h"
#include "viz/html.h"

enum { VISION, ORACLE, SYMBOLIC };
static const float kFingerRadius = 0.0025F;  // m, as drawn

typedef struct {
  const char *setting, *planner, *model, *output;
  int episodes;
  tp_endpoint endpoint;
  tp_workers workers;
  tp_vision vision;
  tp_worker worker;
  tp_routing routing;
  FILE *frames;  // of the replay
  int frame_count;
} job;

static const char *describe(const tp_routing *routing, int number, char text[TP_HINT_SIZE]) {
  char clip[TP_HINT_SIZE];
  const int decision = routing->decisions[number];
  if (decision == TP_ROUTE_DONE) return "done";
  snprintf(text, TP_HINT_SIZE, "%s, %.8s clip", tp_skill_name(decision % TP_SKILLS),
           tp_word_at(TP_CLIP_NAMES, routing->sensed.colours[decision / TP_SKILLS], clip));
  return text;
}

static void add_frame(void *self, const tp_cable *cable) {
  const tp_board *board = &cable->board;
  job *work = self;
  FILE *stream = work->frames;
  fprintf(stream, "\n{time:%.2f,ends:[", work->frame_count++ * TP_CABLE_FRAME);
  for (int end = 0; end < 2 * TP_LINKS; end++)
    tp_page_point(stream, board->particles[(end + 1) / 2]);
  tp_round_part hand[TP_HAND_PARTS];
  tp_hand_parts(&cable->hand, cable->closure, hand);
  for (int end = 0; end < 2 * TP_FINGERS; end++) tp_page_point(stream, hand[end / 2].ends[end % 2]);
  fputs("],tip:", stream);
  tp_page_points(stream, board->particles, 1, 1);
  const int count = work->routing.count;
  char note[2 * TP_HINT_SIZE] = "";
  if (count > 0)
    snprintf(note, sizeof note, "Decision %d: %s. Routed: %d", count,
             describe(&work->routing, count - 1, (char[TP_HINT_SIZE]){0}), tp_routed_count(board));
  tp_page_text(stream, "note", note);
  fputs("},", stream);
}

static tp_status write_replay(const job *work, const char *frames, tp_error *error) {
  const tp_routing *routing = &work->routing;
  char outcome[TP_HINT_SIZE];
  snprintf(outcome, sizeof outcome, "%d of %d clips in %d decisions", routing->routed, TP_CLIPS,
           routing->count);
  tp_output output;
  TP_TRY(tp_output_open(work->output, &output, error));
  FILE *stream = output.stream;
  tp_page_begin(stream, routing->board.stiff ? "A stiff cable" : "A flexible cable", outcome,
                routing->ending.reason ? routing->ending.message : NULL,
                routing->ending.reason != NULL);
  fputs("view:{yaw:-1.9,pitch:0.7,distance:0.65},solids:[", stream);
  for (int i = 0; i < TP_CLIPS * TP_CLIP_PARTS; i++) {
    const tp_solid part = tp_clip_part(&routing->board.clips[i / TP_CLIP_PARTS], i % TP_CLIP_PARTS);
    if (part.frame.origin.z > 0)
      tp_page_solid(stream, &part, tp_clip_colours[routing->board.colours[i / TP_CLIP_PARTS]]);
  }
  fputs("],parts:[", stream);
  for (int i = 0; i < TP_LINKS + 2; i++)
    fprintf(stream, "{radius:%ld,kind:%d},",
            tp_page_units(i < TP_LINKS ? TP_CABLE_RADIUS : kFingerRadius), i < TP_LINKS ? 2 : 1);
  fprintf(stream, "],frames:[%s],", frames);
  tp_page_end(stream);
  return tp_output_commit(&output, error);
}

static tp_status route_one(cli_call *call, job *work, const tp_router *router, tp_error *error) {
  const tp_routing *routing = &work->routing;
  char *frames = NULL;
  size_t size = 0;
  TP_TRY(tp_worker_open(&work->workers, &work->worker, error));
  work->frames = open_memstream(&frames, &size);
  if (!work->frames) return TP_NO_MEMORY(error);
  work->worker.simulator.cable.watch = work->output ? add_frame : NULL;
  work->worker.simulator.cable.self = work;
  tp_status status =
      tp_route_cable(&work->worker, router ? *router : work->worker.router, &work->routing, error);
  fclose(work->frames);
  if (status == TP_OK && work->output) status = write_replay(work, frames, error);
  free(frames);
  TP_TRY(status);
  cJSON *decisions = cli_report_rows(call, "decisions");
  for (int i = 0; i < routing->count; i++) {
    const char *text = describe(routing, i, (char[TP_HINT_SIZE]){0});
    cJSON_AddItemToArray(decisions, cJSON_CreateString(text));
    cli_report_line(call, "%2d  %s", i + 1, text);
  }
  cli_report_text(call, "cable", routing->board.stiff ? "stiff" : "flexible");
  cli_report_bool(call, "success", !routing->ending.reason);
  cli_report_count(call, "routed", routing->routed);
  cli_report_count(call, "failed_inserts", routing->failed_insertions);
  if (routing->ending.reason) return *error = routing->ending, TP_UNSAFE;
  cli_report_message(call, "The cable is routed");
  return TP_OK;
}

static tp_status route_many(cli_call *call, const job *work, const tp_router *router,
                            tp_error *error) {
  const tp_route_trials trials = {work->episodes, cli_first_scored_seed(call)};
  tp_routing_row row;
  if (work->output)
    return CLI_MISUSE(call, error, "a replay is of one episode, so leave out --episodes");
  TP_TRY(tp_study_routing(&work->workers, trials, work->routing.setting, router, &row, error));
  cli_report_number(call, "success", (double)row.successes / trials.episodes, "%.3f");
  cli_report_number(call, "clips", (double)row.routed_clips / (TP_CLIPS * trials.episodes), "%.3f");
  cli_report_number(call, "failed_inserts",
                    row.routed_clips ? (double)row.failed_insertions / row.routed_clips : NAN,
                    "%.2f a routed clip");
  cli_report_message(call, "%d of %d cables were routed", row.successes, trials.episodes);
  return TP_OK;
}

static tp_status route(cli_call *call, job *work, tp_error *error) {
  const int setting = tp_word_index(TP_SETTING_NAMES, work->setting);
  const int kind = work->planner ? tp_word_index("vision oracle symbolic", work->planner) : VISION;
  if (setting < 0) return CLI_MISUSE(call, error, "--setting is given, hidden or clips");
  if (kind < 0 || (work->planner && work->endpoint.url))
    return CLI_MISUSE(call, error, "give --endpoint, or --planner vision, oracle or symbolic");
  if (work->endpoint.multi_turn && !work->endpoint.url)
    return CLI_MISUSE(call, error, "--multi-turn needs --endpoint");
  if (work->model && kind != VISION)
    return CLI_MISUSE(call, error, "--model is for the vision network or an endpoint");
  if (work->output && !tp_path_ends_in(work->output, ".html"))
    return CLI_MISUSE(call, error, "the replay's name must end in .html");
  work->routing = (tp_routing){.setting = setting, .seed = call->seed};
  work->workers.device = call->device;
  work->workers.threads = call->threads;
  work->endpoint.model = work->model;
  tp_router router = kind == ORACLE ? tp_oracle_router(false) : tp_symbolic_router();
  if (work->endpoint.url) {
    router = tp_endpoint_router(&work->endpoint);
  } else if (kind == VISION) {
    TP_TRY(tp_vision_load(work->model, &work->vision, error));
    work->workers.vision = &work->vision;
  }
  const tp_router *given = work->workers.vision ? NULL : &router;
  return work->episodes ? route_many(call, work, given, error)
                        : route_one(call, work, given, error);
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.setting = "hidden", .endpoint = {.seconds = 120, .retries = 3}};
  const cli_option options[] = {
      {"--setting", "NAME",
       "given or hidden stiffness (default: hidden), or clips with hidden bases",
       .text = &work.setting},
      {"--output", "REPLAY.html", "the replay to write", .output = &work.output,
       .replaces = tp_is_our_drawing},
      {"--episodes", "N", "score this many, from --seed on (default: from 1000000)",
       .integer = &work.episodes, .low = 1, .high = 1e6},
      {"--planner", "NAME", "vision (default), oracle or symbolic", .text = &work.planner},
      {"--model", "FILE|NAME",
       "the vision network (default: the shipped one), or the endpoint's model",
       .input = &work.model},
      CLI_SKILLS_OPTION(&work.workers),
      {"--endpoint", "URL",
       "ask a vision-language model, as at http://127.0.0.1:8080/v1; a key goes "
       "in " TP_KEY_VARIABLE,
       .text = &work.endpoint.url},
      {"--multi-turn", NULL, "remind it of its earlier answers", .on = &work.endpoint.multi_turn},
      {"--timeout", "S", "for each request (default: 120)", .number = &work.endpoint.seconds,
       .low = 0.01, .high = 3600},
      {"--retries", "N", "of each request (default: 3)", .integer = &work.endpoint.retries,
       .high = 8},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = route(call, &work, error);
  tp_worker_close(&work.worker);
  tp_vision_free(&work.vision);
  return status;
}

const cli_command cli_route = {
    .name = "route",
    .usage = "[--setting NAME] [-o REPLAY.html]",
    .summary = "Route a simulated cable through three clips",
    .example = "thread route --setting clips --seed 3 -o route.html",
    .run = run,
};
