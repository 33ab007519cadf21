#include "cli/options.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <popt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/ranks.h"
#include "cli/report.h"
#include "core/util/files.h"
#include "core/util/text.h"
#include "envs/scene/scene.h"
#include "kernels/backend.h"

enum { MAX_OPTIONS = 96, NUMBER_SIZE = 64 };
enum { HELP_COLUMN = 28, HELP_WIDTH = 100 };  // where a flag's description starts and wraps

// A command's own options, then the common ones.
typedef struct {
  cli_call *call;
  int count;
  cli_option options[MAX_OPTIONS];
  const char *headings[MAX_OPTIONS];  // that each has in the help
  const char *given[MAX_OPTIONS];
  struct poptOption flags[MAX_OPTIONS + 1];
  poptContext context;
} parser;

void cli_point_to_help(const cli_call *call, tp_error *error) {
  const tp_error cause = *error;
  tp_error_set(error, cause.reason, "%s (see 'thread %s%s--help')", cause.message,
               call->command ? call->command->name : "", call->command ? " " : "");
}

static bool is_flag(const cli_option *option) {
  return option->name[0] == '-';
}

static const char own_heading[] = "Main flags";

static void add_options(parser *parse, const cli_option *options) {
  const char *heading = own_heading;
  int depth = 0;  // of CLI_GROUP
  for (; options->name; options++) {
    if (options->name[0] == '(') {
      if (depth++ == 0) heading = options->help;
    } else if (options->name[0] == ')') {
      if (--depth == 0) heading = own_heading;
    } else {
      assert(parse->count < MAX_OPTIONS);
      parse->headings[parse->count] = heading;
      parse->options[parse->count++] = *options;
    }
  }
}

static bool takes_list(const parser *parse, const char *argument) {
  for (const cli_option *option = parse->options; option < parse->options + parse->count;
       option++) {
    const size_t length = strlen(option->name);
    if (strncmp(argument, option->name, length) == 0 && strchr("=", argument[length]))
      return option->value && strchr(option->value, ',') && !strstr(option->value, "[,");
  }
  return false;
}

static bool is_piece_of_list(const char *argument) {
  return !argument[strspn(argument, "0123456789eE.+-,;[]() ")] &&
         strpbrk(argument, "0123456789,[]") && !tp_file_exists(argument);
}

// The shell splits a list that was pasted with spaces and no quotes.
static tp_status join_lists(const parser *parse, tp_error *error) {
  static char joined[CLI_MAX_NUMBERS * MAX_OPTIONS * 8];  // which, as argv, lasts
  cli_call *call = parse->call;
  size_t used = 0;
  int kept = 1;
  for (int i = 1; i < call->argc; kept++) {
    const bool is_list =
        kept > 1 && !strchr(call->argv[kept - 1], '=') && takes_list(parse, call->argv[kept - 1]);
    const char *first = call->argv[kept] = call->argv[i++];
    if (!is_list && !(strchr(first, '=') && takes_list(parse, first))) continue;
    for (; i < call->argc && is_piece_of_list(call->argv[i]); i++) {
      if (call->argv[kept] == first) call->argv[kept] = joined + used;
      const bool begins = call->argv[kept] == joined + used;
      used += (size_t)snprintf(joined + used, sizeof joined - used, "%s %s", begins ? first : "",
                               call->argv[i]);
      if (used + 1 >= sizeof joined) return CLI_MISUSE(call, error, "a list is too long");
    }
    used += call->argv[kept] != first;
  }
  call->argc = kept;
  return TP_OK;
}

static void make_flags(parser *parse) {
  struct poptOption *flag = parse->flags;
  for (int i = 0; i < parse->count; i++) {
    const cli_option *option = &parse->options[i];
    if (!is_flag(option)) continue;
    *flag = (struct poptOption){.longName = option->name + 2,
                                .argInfo = option->on ? POPT_ARG_NONE : POPT_ARG_STRING,
                                .val = i + 1};
    if (strcmp(option->name, "--output") == 0) flag->shortName = 'o';
    if (strcmp(option->name, "--help") == 0) flag->shortName = 'h';
    flag++;
  }
}

// popt frees its copies of the arguments, so values are found again in argv, which lasts.
static const char *original_of(const cli_call *call, const char *value) {
  const size_t length = strlen(value);
  for (int i = 1; i < call->argc; i++) {
    const size_t whole = strlen(call->argv[i]);
    if (whole >= length && strcmp(call->argv[i] + whole - length, value) == 0) {
      return call->argv[i] + whole - length;
    }
  }
  return "";
}

static tp_status reject_flag(const parser *parse, int code, tp_error *error) {
  const char *argument = poptBadOption(parse->context, POPT_BADOPTION_NOALIAS);
  if (code != POPT_ERROR_BADOPT) {
    return CLI_MISUSE(parse->call, error, "%s: %s", argument, poptStrerror(code));
  }
  char typed[NUMBER_SIZE];
  char known[MAX_OPTIONS * 20] = "";
  char hint[TP_HINT_SIZE];
  snprintf(typed, sizeof typed, "%.*s", (int)strcspn(argument, "="), argument);
  for (int i = 0; i < parse->count; i++) {
    if (is_flag(&parse->options[i])) tp_word_append(known, sizeof known, parse->options[i].name);
  }
  return CLI_MISUSE(parse->call, error, "unknown flag %s; %s", typed,
                    tp_word_hint(known, typed, hint));
}

static tp_status gather_flags(parser *parse, tp_error *error) {
  int code = 0;
  while ((code = poptGetNextOpt(parse->context)) > 0) {
    const cli_option *option = &parse->options[code - 1];
    char *copy = poptGetOptArg(parse->context);
    const char *value = copy ? original_of(parse->call, copy) : "";
    free(copy);
    if (!option->on && (!value[0] || strncmp(value, "--", 2) == 0)) {
      return CLI_MISUSE(parse->call, error, "%s needs a value", option->name);
    }
    parse->given[code - 1] = value;
  }
  return code == -1 ? TP_OK : reject_flag(parse, code, error);
}

static tp_status gather_positions(parser *parse, tp_error *error) {
  for (int i = 0; i < parse->count && poptPeekArg(parse->context); i++) {
    if (is_flag(&parse->options[i])) continue;
    parse->given[i] = original_of(parse->call, poptGetArg(parse->context));
    cli_paths *inputs = parse->options[i].inputs;
    if (inputs) inputs->paths[inputs->count++] = parse->given[i];
    while (inputs && inputs->count < CLI_MAX_NUMBERS && poptPeekArg(parse->context))
      inputs->paths[inputs->count++] = original_of(parse->call, poptGetArg(parse->context));
  }
  const char *stray = poptPeekArg(parse->context);
  return stray ? CLI_MISUSE(parse->call, error, "unexpected argument '%s'", stray) : TP_OK;
}

static bool in_range(const cli_option *option, double value) {
  return (option->low == 0 && option->high == 0) || (value >= option->low && value <= option->high);
}

static tp_status take_number(const cli_call *call, const cli_option *option, const char *text,
                             tp_error *error) {
  double value = 0;
  if (!tp_parse_number(text, &value) || (option->integer && value != floor(value))) {
    return CLI_MISUSE(call, error, "%s: '%s' is not a %s number", option->name, text,
                      option->integer ? "whole" : "finite");
  }
  // A limit may have been written as a float or as a double.
  if (!in_range(option, value) && !(option->number && in_range(option, (float)value))) {
    return CLI_MISUSE(call, error, "%s: %s is not between %g and %g", option->name, text,
                      option->low, option->high);
  }
  if (!option->integer) {
    *option->number = (float)value;
    return TP_OK;
  }
  if (fabs(value) > INT_MAX)
    return CLI_MISUSE(call, error, "%s: %s is too large", option->name, text);
  *option->integer = (int)value;
  return TP_OK;
}

tp_status cli_parse_numbers(const cli_call *call, const cli_option *option, const char *text,
                            tp_error *error) {
  cli_numbers *numbers = option->numbers;
  if (tp_parse_list(text, CLI_MAX_NUMBERS, numbers->exact, &numbers->count, error) != TP_OK) {
    const tp_error cause = *error;
    return CLI_MISUSE(call, error, "%s: %s; expected %s", option->name, cause.message,
                      option->value);
  }
  for (int i = 0; i < numbers->count; i++) numbers->values[i] = (float)numbers->exact[i];
  if (in_range(option, numbers->count)) return TP_OK;
  return CLI_MISUSE(call, error, "%s: got %d numbers; expected %s", option->name, numbers->count,
                    option->value);
}

static tp_status take_value(const cli_call *call, const cli_option *option, const char *text,
                            tp_error *error) {
  if (!text)
    return option->required ? CLI_MISUSE(call, error, "%s is required", option->name) : TP_OK;
  if (option->integer || option->number) return take_number(call, option, text, error);
  if (option->numbers) return cli_parse_numbers(call, option, text, error);
  if (option->on) *option->on = true;
  if (option->text) *option->text = text;
  if (option->input) *option->input = text;
  if (option->output) *option->output = text;
  return TP_OK;
}

static tp_status check_output(const parser *parse, const cli_option *option, tp_error *error) {
  const char *path = *option->output;
  for (int i = 0; i < parse->count; i++) {
    const cli_option *other = &parse->options[i];
    bool same = other->input && *other->input && tp_same_file(*other->input, path);
    for (int k = 0; other->inputs && k < other->inputs->count; k++)
      same |= tp_same_file(other->inputs->paths[k], path);
    if (same) {
      return TP_REJECT(error, "%s: the output would replace the input given as %s", path,
                       other->name);
    }
  }
  if (option->keeps_old) return tp_file_check_writable(path, error);
  return tp_claim_open(path, option->replaces, parse->call->force, &parse->call->output, error);
}

static tp_status check_needs(const parser *parse, const cli_option *option, tp_error *error) {
  for (int i = 0; i < parse->count; i++) {
    if (parse->given[i] && tp_word_index(option->needs, parse->options[i].name) >= 0) return TP_OK;
  }
  return CLI_MISUSE(parse->call, error, "%s applies only with one of: %s", option->name,
                    option->needs);
}

static tp_status take_values(parser *parse, tp_error *error) {
  TP_TRY(gather_positions(parse, error));
  for (int i = 0; i < parse->count; i++) {
    TP_TRY(take_value(parse->call, &parse->options[i], parse->given[i], error));
  }
  for (int i = 0; i < parse->count; i++) {
    const cli_option *option = &parse->options[i];
    if (option->needs && parse->given[i]) TP_TRY(check_needs(parse, option, error));
    if (option->output && *option->output) TP_TRY(check_output(parse, option, error));
  }
  return TP_OK;
}

uint64_t cli_first_scored_seed(const cli_call *call) {
  return call->seed_given ? call->seed : TP_FIRST_SCORING_SEED;
}

static tp_status take_seed(cli_call *call, const char *text, tp_error *error) {
  if (!text) return TP_OK;
  errno = 0;
  call->seed = strtoull(text, NULL, 10);
  call->seed_given = true;
  if (errno == 0 && text[strspn(text, "0123456789")] == '\0') return TP_OK;
  return CLI_MISUSE(call, error, "--seed: '%s' is not a whole number from 0 to 2^64 - 1", text);
}

static tp_status take_device(cli_call *call, const char *name, const char *precision,
                             tp_error *error) {
  if (tp_device_parse(name, &call->device, error) != TP_OK)
    return CLI_MISUSE(call, error, "--device: '%s' is not auto, cpu or cuda", name);
  call->device_name = name;
  call->device.fp32 = strcmp(precision, "fp32") == 0;
  if (call->device.fp32 || strcmp(precision, "auto") == 0) return TP_OK;
  return CLI_MISUSE(call, error, "--precision: '%s' is not auto or fp32", precision);
}

static void print_flag(FILE *stream, const cli_option *option, char letter) {
  int column = letter ? fprintf(stream, "  -%c, ", letter) : fprintf(stream, "      ");
  column += fprintf(stream, "%s", option->name);
  if (!option->on && option->value) column += fprintf(stream, " %s", option->value);
  const char *word = option->help ? option->help : "";
  for (bool first = true; *word; first = false) {
    const int length = (int)strcspn(word, " ");
    if (first ? column + 2 > HELP_COLUMN : column + 1 + length > HELP_WIDTH) {
      fputc('\n', stream);
      column = 0;
    }
    const int gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
    column += fprintf(stream, "%*s%.*s", gap, "", length, word);
    word += length + strspn(word + length, " ");
  }
  fputc('\n', stream);
}

// Prints the flags under `heading` that are not yet `shown`, if there are any.
static void print_group(FILE *stream, const parser *parse, const char *heading, bool *shown) {
  bool begun = false;
  for (const struct poptOption *flag = parse->flags; flag->longName; flag++) {
    const int i = flag->val - 1;
    if (shown[i] || strcmp(parse->headings[i], heading) != 0) continue;
    if (!begun) fprintf(stream, "\n%s:\n", heading);
    begun = shown[i] = true;
    print_flag(stream, &parse->options[i], flag->shortName);
  }
}

static _Noreturn void show_help(parser *parse) {
  const cli_command *command = parse->call->command;
  char *flags = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&flags, &size);
  if (stream) {
    bool shown[MAX_OPTIONS] = {0};
    print_group(stream, parse, own_heading, shown);
    for (int i = 0; i < parse->count; i++) print_group(stream, parse, parse->headings[i], shown);
    fclose(stream);
    cli_report_message(parse->call, "Usage: thread %s %s [FLAG...]\n\n%s.\n%s\nExample:\n  %s",
                       command->name, command->usage, command->summary, flags, command->example);
  }
  free(flags);
  poptFreeContext(parse->context);
  exit(cli_report_finish(parse->call, TP_OK, NULL));
}

tp_status cli_parse(cli_call *call, const cli_option *options, tp_error *error) {
  bool help = false;
  const char *seed = NULL;
  const char *device = "auto";
  const char *precision = "auto";
  const cli_option common[] = {
      CLI_GROUP("Flags of every command",
                {"--json", .help = "print the results as one JSON object", .on = &call->json},
                {"--seed", "N", "the seed of every random draw", .text = &seed},
                {"--threads", "N", "CPU threads (default: every core that is allotted)",
                 .integer = &call->threads, .low = 1, .high = TP_MAX_THREADS},
                {"--device", "NAME", "auto (default), cpu or cuda", .text = &device},
                {"--precision", "NAME",
                 "auto (default: bfloat16 products where the device has them) or fp32",
                 .text = &precision},
                {"--help", .help = "print this help", .on = &help}),
      {0}};
  parser parse = {.call = call};
  add_options(&parse, options);
  while (options->name && (!options->output || options->keeps_old)) options++;
  if (options->name) add_options(&parse, (cli_option[]){CLI_FORCE_OPTION(call), {0}});
  add_options(&parse, common);
  TP_TRY(join_lists(&parse, error));
  make_flags(&parse);
  parse.context = poptGetContext("thread", call->argc, call->argv, parse.flags, 0);
  if (!parse.context) return TP_NO_MEMORY(error);
  tp_status status = gather_flags(&parse, error);
  if (parse.given[parse.count - 1]) show_help(&parse);
  if (status == TP_OK) status = take_values(&parse, error);
  poptFreeContext(parse.context);
  TP_TRY(status);
  TP_TRY(take_seed(call, seed, error));
  if (call->threads == 0) call->threads = cli_allotted_threads(call->device.ranks);
  omp_set_num_threads(call->threads);
  return take_device(call, device, precision, error);
}
