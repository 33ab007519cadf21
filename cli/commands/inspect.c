#include "threadplan/inspect.h"

#include <math.h>
#include <string.h>

#include "cli/operator.h"
#include "cli/report.h"
#include "cli/scene_input.h"

typedef struct {
  cli_planning planning;
  cli_scene_input seen;
  cli_operator person;
  cli_numbers region, field, range, joints, soft;
  float incidence;  // degrees
  bool explores, yes;
  const tp_operator *terminal;
  tp_inspect_request request;
  tp_inspection result;
} job;

static float radians(float degrees) {
  return (float)(degrees * M_PI / 180);
}

static tp_status take_camera(const cli_call *call, job *work, tp_error *error) {
  const cli_numbers *field = &work->field, *range = &work->range;
  for (int k = 0; k < field->count; k++) {
    if (field->values[k] < 5)
      return CLI_MISUSE(call, error, "--field is in degrees, and at least 5");
  }
  const float farthest = range->count ? range->values[range->count - 1] : 0;
  if (range->count && farthest <= 0) return CLI_MISUSE(call, error, "--range must reach beyond 0");
  // A least range of 0 would mean the default.
  const float nearest = range->count < 2 ? 0 : range->values[0] == 0 ? 1e-6F : range->values[0];
  work->request.camera = (tp_tip_camera){{radians(field->values[0]), radians(field->values[1])},
                                         nearest,
                                         farthest,
                                         radians(work->incidence)};
  return TP_OK;
}

static tp_status plan_tour(cli_call *call, job *work, tp_error *error) {
  tp_context *context = work->planning.context;
  const tp_robot_facts robot = tp_robot_of(context);
  tp_inspect_request request = work->request;
  float start[CLI_MAX_NUMBERS];
  memcpy(start, robot.home, sizeof *start * robot.dof);
  TP_TRY(cli_take_joints(call, "--joints", &work->joints, robot, start, error));
  TP_TRY(cli_take_config(call, "--soft", &work->soft, 3 * robot.segment_count,
                         start + robot.joint_count, error));
  if (work->joints.count || work->soft.count) request.start = start;
  TP_TRY(tp_plan_tour(context, &request, &work->result, error));
  cli_report_message(call, "Wrote %s", request.output);
  return TP_OK;
}

// An exploration is many short motions, and --yes answers for all of them.
static bool confirm(void *self, const tp_motion *motion) {
  job *work = self;
  work->person.yes = work->yes;
  return work->terminal->confirm(work->terminal->self, motion);
}

static tp_status explore(cli_call *call, job *work, tp_error *error) {
  tp_inspect_request request = work->request;
  tp_operator person = {confirm, .self = work};
  if (work->joints.count || work->soft.count)
    return CLI_MISUSE(call, error,
                      "the arm explores from where it stands, so leave out --joints and --soft");
  if (work->planning.settings.rig) {
    work->person = (cli_operator){.output = request.output, .context = work->planning.context};
    work->terminal = cli_take_charge(&work->person);
    person.stop = work->terminal->stop;
    request.person = &person;
  }
  TP_TRY(tp_explore_region(work->planning.context, &request, &work->result, error));
  cli_report_message(call, "The arm has come out. Wrote %s", request.output);
  return TP_OK;
}

static tp_status inspect(cli_call *call, job *work, tp_error *error) {
  const tp_settings *settings = &work->planning.settings;
  if (!work->explores && !cli_has_files(&work->seen) && !settings->scene && !settings->family)
    return CLI_MISUSE(call, error,
                      "a tour needs the scene: give its CAD or a scan, or with neither --explore");
  TP_TRY(take_camera(call, work, error));
  work->request.region = cli_given(&work->region);
  work->request.seed = call->seed;
  TP_TRY(cli_open(call, &work->planning, error));
  TP_TRY(cli_load_scene(call, &work->seen, work->planning.context, error));
  return (work->explores ? explore : plan_tour)(call, work, error);
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.planning = cli_planning_defaults(CLI_NO_MODEL)};
  tp_settings *settings = &work.planning.settings;
  tp_inspect_request *request = &work.request;
  const cli_option options[] = {
      {"CLOUD", .inputs = &work.seen.files},
      {"--region", "X0,Y0,Z0,X1,Y1,Z1", "see the surfaces in this box, in metres in the base frame",
       .numbers = &work.region, .low = 6, .high = 6},
      {"--surface", "FILE", "or this mesh or cloud, in the units and the frame of the scene's file",
       .input = &request->surface_file},
      {"--output", "PLAN.h5|CLOUD.ply", "the tour to write, or with --explore the cloud",
       .output = &request->output, .keeps_old = true, .required = true},
      {"--missed", "CLOUD.ply", "write the points that were not seen", .output = &request->missed,
       .keeps_old = true},
      CLI_FORCE_OPTION(call),
      CLI_GROUP("The camera",
                {"--field", "ACROSS[,DOWN]",
                 "the camera's field, in degrees (default: 90, of a 4:3 image)",
                 .numbers = &work.field, .low = 1, .high = 2},
                {"--range", "[NEAR,]FAR",
                 "the distances at which it sees well, in metres (default: 0.02,0.3)",
                 .numbers = &work.range, .low = 1, .high = 2},
                {"--incidence", "DEGREES",
                 "the most between a line of sight and the normal (default: 70)",
                 .number = &work.incidence, .low = 5, .high = 90}),
      {"--spacing", "M",
       "the distance between samples of the surface (default: by the region's size)",
       .number = &request->spacing, .low = 0.0005, .high = 0.1},
      {"--attempts", "N", "the most attempts to reach a view in a tour's search (default: 4000)",
       .integer = &request->attempts, .low = 1, .high = 100000},
      CLI_GROUP(CLI_START_GROUP,
                {"--joints", "Q1,Q2,...", "a tour's start, in radians (default: home)",
                 .numbers = &work.joints},
                {"--soft", "KX,KY,STRAIN,...", "and its soft shape (default: straight)",
                 .numbers = &work.soft}),
      CLI_GROUP("Exploring",
                {"--explore", NULL, "with no CAD: move the arm in, map as it looks, and come out",
                 .on = &work.explores},
                {"--views", "N", "images to take, at most (default: 200)",
                 .integer = &request->max_views, .low = 1, .high = 500, .needs = "--explore"},
                {"--episode", "EPISODE.h5", "write the record of the motion",
                 .output = &request->episode, .keeps_old = true, .needs = "--explore"}),
      {"--scene", "SCENE.yaml", "a simulated scene, to tour by its exact shapes or to explore",
       .input = &settings->scene},
      CLI_FAMILY_OPTION(&settings->family),
      {"--rig", "FILE", "plan for this calibrated rig, or with --explore drive it",
       .input = &settings->rig},
      {"--yes", NULL, "move the rig without asking about each motion", .on = &work.yes,
       .needs = "--explore"},
      CLI_ROBOT_OPTION(&settings->robot),
      CLI_SCENE_OPTIONS(&work.seen, &work.planning),
      CLI_BOX_OPTIONS(&work.planning),
      CLI_TRACKING_OPTION(&work.planning),
      CLI_FLOOR_OPTION(&work.planning),
      CLI_SAFETY_OPTIONS(&work.planning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = inspect(call, &work, error);
  tp_inspection_free(&work.result);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_inspect = {
    .name = "inspect",
    .usage = "[CLOUD...] --region X0,Y0,Z0,X1,Y1,Z1 | --surface FILE [--explore] -o FILE",
    .summary = "Plan a tour that sees a region or a surface, or explore one with no CAD",
    .example = "thread inspect --family wing-box --seed 7 -o tour.h5",
    .run = run,
};
