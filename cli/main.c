#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/options.h"
#include "cli/ranks.h"
#include "cli/report.h"
#include "core/util/text.h"

#define ADDRESS(name) &cli_##name,
static const cli_command *const commands[] = {CLI_COMMANDS(CLI_NO_HEADING, ADDRESS)};

enum { COMMAND_COUNT = sizeof commands / sizeof(cli_command *), HELP_SIZE = 8192 };

// The help's list, in which each row is a heading or a command.
#define HEADING_ROW(title) {.heading = (title)},
#define COMMAND_ROW(name) {.command = &cli_##name},
static const struct {
  const char *heading;
  const cli_command *command;
} rows[] = {CLI_COMMANDS(HEADING_ROW, COMMAND_ROW)};

static bool has_argument(const cli_call *call, const char *argument) {
  for (int i = 1; i < call->argc && strcmp(call->argv[i], "--") != 0; i++) {
    if (strcmp(call->argv[i], argument) == 0) return true;
  }
  return false;
}

// Lists the commands that begin with the word `first`, or with NULL all of them.
static void show_commands(cli_call *call, const char *first) {
  char list[HELP_SIZE] = "";
  const char *heading = NULL;
  const char *example = NULL;
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
    const cli_command *command = rows[i].command;
    if (!command) heading = rows[i].heading;
    if (!command || (first && tp_word_index(command->name, first) != 0)) continue;
    if (heading) snprintf(list + strlen(list), sizeof list - strlen(list), "\n%s:\n", heading);
    snprintf(list + strlen(list), sizeof list - strlen(list), "  %-18s%s\n", command->name,
             command->summary);
    heading = NULL;
    if (!example) example = command->example;
  }
  cli_report_message(
      call,
      "Usage: thread %s%sCOMMAND ...\n%s%s\n"
      "Add --help to a command for its flags. 'thread --version' prints the "
      "release.\n\nExample:\n  %s",
      first ? first : "", first ? " " : "",
      first ? "" : "\nPlans and controls a rigid and soft arm through narrow openings.\n", list,
      example);
}

// Finds the command that the first one or two arguments name. Failing that, `known` gets the words
// that would have fitted, and `*depth` the position of the argument that did not.
static const cli_command *find_command(const cli_call *call, int *depth, char known[TP_HINT_SIZE]) {
  *depth = 1;
  for (int i = 0; i < COMMAND_COUNT; i++) {
    if (tp_word_index(commands[i]->name, call->argv[1]) == 0 && strchr(commands[i]->name, ' ')) {
      *depth = 2;
    }
  }
  for (int i = 0; i < COMMAND_COUNT; i++) {
    const char *name = commands[i]->name;
    if (*depth == 2 && tp_word_index(name, call->argv[1]) != 0) continue;
    if (*depth == 2) name += strlen(call->argv[1]) + 1;
    char word[TP_HINT_SIZE];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(name, " "), name);
    if (*depth < call->argc && strcmp(word, call->argv[*depth]) == 0) return commands[i];
    if (tp_word_index(known, word) < 0) tp_word_append(known, TP_HINT_SIZE, word);
  }
  return NULL;
}

static tp_status dispatch(cli_call *call, tp_error *error) {
  if (call->argc < 2) {
    show_commands(call, NULL);
    return TP_FAIL(error, TP_BAD_INPUT, "bad_usage", "no command was given");
  }
  int depth = 0;
  char known[TP_HINT_SIZE] = "";
  call->command = find_command(call, &depth, known);
  if (call->command) {
    call->argc -= depth;
    call->argv += depth;
    const bool wants_help = has_argument(call, "--help") || has_argument(call, "-h");
    if (call->command->spans_ranks && !wants_help) TP_TRY(cli_join_ranks(call, error));
    return call->command->run(call, error);
  }
  if (has_argument(call, "--help") || has_argument(call, "-h") || has_argument(call, "help")) {
    show_commands(call, depth == 2 ? call->argv[1] : NULL);
    return TP_OK;
  }
  if (has_argument(call, "--version")) {
    cli_report_message(call, "thread %s", TP_VERSION);
    cli_report_json(call, "version", cJSON_CreateString(TP_VERSION));
    return TP_OK;
  }
  if (depth == call->argc || call->argv[depth][0] == '-') {
    return CLI_MISUSE(call, error, "after '%s', expected one of: %s",
                      depth == 2 ? call->argv[1] : "thread", known);
  }
  char hint[TP_HINT_SIZE];
  return CLI_MISUSE(call, error, "unknown command '%s'; %s", call->argv[depth],
                    tp_word_hint(known, call->argv[depth], hint));
}

int main(int argc, char **argv) {
  // A closed pipe or a file size limit then fails a write, which is reported and cleaned up.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  cli_call call = {.argc = argc, .argv = (const char **)argv};
  call.json = has_argument(&call, "--json");  // known first, so that usage errors are JSON too
  tp_error error = {.reason = "failed"};
  const tp_status status = dispatch(&call, &error);
  tp_claim_close(&call.output);
  return cli_leave_ranks(&call, status, &error);
}
