#include <string.h>

#include "cable/planner/vlm_client.h"
#include "cable/replay/replay.h"
#include "cable/rig/route_run.h"
#include "cli/operator.h"
#include "cli/report.h"
#include "cli/routing.h"
#include "core/util/text.h"

typedef struct {
  const char *setting, *planner, *model, *output, *rig, *cable, *masks;
  char mask_program[TP_PATH_SIZE];
  int episodes;
  bool yes;
  tp_endpoint endpoint;
  tp_workers workers;
  tp_classifier vision;
  tp_route_run run;
} job;

static tp_status ask(tp_error *error) {
  cli_note("The arm will go home, and then route the cable with no further question. Move? [y/N]");
  return cli_hears_yes()
             ? TP_OK
             : TP_FAIL(error, TP_UNSAFE, "not_confirmed", "the route was not confirmed");
}

// What only a simulated board can give is refused on a real one, and the reverse.
static tp_status check_board(const cli_call *call, const job *work, tp_setting setting,
                             const tp_router *router, tp_error *error) {
  const bool is_real = !work->run.cable;
  if (is_real && work->episodes)
    return CLI_MISUSE(call, error, "a real board is routed once, so leave out --episodes");
  if (is_real && router && router->view_width == 0)
    return CLI_MISUSE(call, error, "that planner reads the true state, which a real board lacks");
  if ((work->cable != NULL) != (is_real && setting == TP_STIFFNESS_GIVEN))
    return CLI_MISUSE(call, error,
                      "--cable is needed with --setting given on a real board, and only then");
  if (work->cable && tp_word_index("flexible stiff", work->cable) < 0)
    return CLI_MISUSE(call, error, "--cable is flexible or stiff");
  return TP_OK;
}

static tp_status open_run(const cli_call *call, job *work, tp_setting setting,
                          const tp_router *router, tp_error *error) {
  tp_route_run *run = &work->run;
  run->records = work->output != NULL;
  if (work->rig) run->session.signal = cli_catch(CLI_STOPPING_SIGNALS);
  TP_TRY(tp_route_run_open(run, &work->workers, work->rig, error));
  if (!run->cable && !work->yes) run->session.confirm = ask;
  return check_board(call, work, setting, router, error);
}

static tp_status play(job *work, tp_setting setting, uint64_t seed, const tp_router *router,
                      tp_error *error) {
  tp_route_run *run = &work->run;
  TP_TRY(tp_route_run_lay(run, setting, seed, error));
  if (!run->cable)
    run->routing.hint = tp_hint_for(setting, !work->cable || strcmp(work->cable, "stiff") == 0);
  return tp_route_play(&run->worker.stage, router ? *router : run->worker.router, &run->routing,
                       error);
}

// Sums and least values over a G1's routes.
typedef struct {
  int pinches, turned, declined, collisions, at_limits;
  float clearance, joint_room;
} arm_score;

static bool ended_as(const tp_routing *routing, const char *reason) {
  return routing->ending.reason && strcmp(routing->ending.reason, reason) == 0;
}

static void add_arm_score(const tp_route_run *run, arm_score *score) {
  const tp_emulated_board *emulated = run->session.emulated;
  score->pinches += run->session.pinches;
  score->turned += run->session.turned;
  score->declined += run->session.declined;
  score->collisions += ended_as(&run->routing, "collision");
  score->at_limits += ended_as(&run->routing, "joint_limit");
  if (!emulated) return;
  score->clearance = tp_min(score->clearance, emulated->monitor.score.clearance);
  score->joint_room = tp_min(score->joint_room, emulated->joint_room);
}

static void report_arm(cli_call *call, const tp_route_run *run, const arm_score *score) {
  cli_report_count(call, "pinches", score->pinches);
  cli_report_count(call, "turned_less", score->turned);
  cli_report_count(call, "declined", score->declined);
  if (score->declined) cli_report_text(call, "last_refusal", run->session.refusal.message);
  if (!run->cable) return;
  cli_report_count(call, "collisions", score->collisions);
  cli_report_count(call, "at_joint_limits", score->at_limits);
  cli_report_number(call, "least_clearance", score->clearance, "%.4f m");
  cli_report_number(call, "least_joint_room", score->joint_room, "%.3f rad");
}

// A route that a device cuts short still leaves its replay.
static tp_status route_one(cli_call *call, job *work, tp_setting setting, const tp_router *router,
                           tp_error *error) {
  tp_route_run *run = &work->run;
  const tp_routing *routing = &run->routing;
  TP_TRY(open_run(call, work, setting, router, error));
  const tp_status status = play(work, setting, call->seed, router, error);
  if (status != TP_OK && work->output && work->rig && routing->count > 0)
    tp_route_run_write(run, work->output, &(tp_error){0});
  TP_TRY(status);
  if (work->output) TP_TRY(tp_route_run_write(run, work->output, error));
  cJSON *decisions = cli_report_rows(call, "decisions");
  for (int i = 0; i < routing->count; i++) {
    char text[TP_DECISION_TEXT_SIZE];
    cJSON_AddItemToArray(decisions, cJSON_CreateString(tp_decision_text(routing, i, text)));
    cli_report_line(call, "%2d  %s", i + 1, text);
  }
  if (run->cable) cli_report_text(call, "cable", routing->board.stiff ? "stiff" : "flexible");
  cli_report_bool(call, "success", !routing->ending.reason);
  cli_report_count(call, "routed", routing->routed);
  cli_report_count(call, "failed_inserts", routing->failed_insertions);
  if (work->rig) {
    arm_score score = {.clearance = INFINITY, .joint_room = INFINITY};
    add_arm_score(run, &score);
    report_arm(call, run, &score);
  }
  if (routing->ending.reason) return *error = routing->ending, TP_UNSAFE;
  cli_report_message(call, "The cable is routed");
  return TP_OK;
}

static tp_status study_rig(cli_call *call, job *work, tp_setting setting, const tp_router *router,
                           tp_routing_row *row, tp_error *error) {
  const tp_routing *routing = &work->run.routing;
  arm_score score = {.clearance = INFINITY, .joint_room = INFINITY};
  TP_TRY(open_run(call, work, setting, router, error));
  for (int episode = 0; episode < work->episodes; episode++) {
    const uint64_t seed = cli_first_scored_seed(call) + episode;
    TP_TRY(play(work, setting, seed, router, error));
    if (ended_as(routing, "interrupted")) return *error = routing->ending, TP_UNSAFE;
    if (routing->ending.reason)
      cli_report_line(call, "seed %llu: %s", (unsigned long long)seed, routing->ending.message);
    row->successes += !routing->ending.reason;
    row->routed_clips += routing->routed;
    row->failed_insertions += routing->failed_insertions;
    add_arm_score(&work->run, &score);
    tp_progress_show(cli_progress("routing"), episode + 1, work->episodes);
  }
  report_arm(call, &work->run, &score);
  return TP_OK;
}

static tp_status route_many(cli_call *call, job *work, tp_setting setting, const tp_router *router,
                            tp_error *error) {
  const tp_route_trials trials = {work->episodes, cli_first_scored_seed(call)};
  tp_routing_row row = {0};
  if (work->output)
    return CLI_MISUSE(call, error, "a replay is of one episode, so leave out --episodes");
  TP_TRY(work->rig ? study_rig(call, work, setting, router, &row, error)
                   : tp_study_routing(&work->workers, trials, setting, router, &row, error));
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
  const int kind = work->planner ? tp_word_index(TP_ROUTER_NAMES, work->planner) : TP_VISION_ROUTER;
  if (setting < 0) return CLI_MISUSE(call, error, "--setting is given, hidden or clips");
  if (kind < 0 || (work->planner && work->endpoint.url))
    return CLI_MISUSE(call, error, "give --endpoint, or --planner vision, oracle or symbolic");
  if (work->endpoint.multi_turn && !work->endpoint.url)
    return CLI_MISUSE(call, error, "--multi-turn needs --endpoint");
  if (work->model && kind != TP_VISION_ROUTER)
    return CLI_MISUSE(call, error, "--model is for the vision network or an endpoint");
  if (work->output) TP_TRY(tp_check_replay_name(work->output, error));
  if (work->masks) {
    TP_TRY(tp_path_absolute(work->masks, work->mask_program, error));
    work->workers.masker = tp_program_masker(work->mask_program);
  }
  work->workers.device = call->device;
  work->workers.threads = call->threads;
  work->endpoint.model = work->model;
  tp_router router = tp_informed_router(kind);
  if (work->endpoint.url) {
    router = tp_endpoint_router(&work->endpoint);
  } else if (kind == TP_VISION_ROUTER) {
    TP_TRY(tp_classifier_load(&tp_vision_kind, work->model, &work->vision, error));
    work->workers.vision = &work->vision;
  }
  const tp_router *given = work->workers.vision ? NULL : &router;
  return work->episodes ? route_many(call, work, setting, given, error)
                        : route_one(call, work, setting, given, error);
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.setting = "hidden", .endpoint = {.seconds = 120, .retries = 3}};
  const cli_option options[] = {
      {"--setting", "NAME",
       "given or hidden stiffness (default: hidden), or clips with hidden bases",
       .text = &work.setting},
      {"--output", "OUT.html|OUT.gif", "the replay to write", .output = &work.output,
       .replaces = tp_is_our_drawing},
      {"--episodes", "N", "score this many, from --seed on (default: from 1000000)",
       .integer = &work.episodes, .low = 1, .high = 1e6},
      {"--planner", "NAME", "vision (default), oracle or symbolic", .text = &work.planner},
      {"--model", "FILE|NAME",
       "the vision network (default: the shipped one), or the endpoint's model",
       .input = &work.model},
      CLI_SKILLS_OPTION(&work.workers),
      {"--masks", "PROGRAM", "labels each image in place of the segmenter, as with SAM",
       .input = &work.masks},
      {"--rig", "RIG.yaml", "a Unitree G1 does the work; `emulated` is a shipped example",
       .input = &work.rig},
      {"--cable", "NAME", "flexible or stiff, to tell the planner at a real board",
       .text = &work.cable, .needs = "--rig"},
      {"--yes", NULL, "move a real robot without asking", .on = &work.yes, .needs = "--rig"},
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
  tp_route_run_close(&work.run);
  tp_classifier_free(&work.vision);
  return status;
}

const cli_command cli_route = {
    .name = "route",
    .usage = "[--setting NAME] [--rig RIG.yaml] [-o REPLAY.html]",
    .summary = "Route a cable through three clips, in simulation or with a G1",
    .example = "thread route --setting clips --seed 3 -o route.html",
    .run = run,
};
