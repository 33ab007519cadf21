// Plans through the best opening of a cloud: plan CLOUD PLAN.h5
#include <stdio.h>
#include <threadplan/threadplan.h>

int main(int argc, char **argv) {
  tp_context *context = NULL;
  tp_error error = {.message = "usage: plan CLOUD PLAN.h5, where the cloud shows an opening"};
  tp_found_hole hole;
  tp_motion motion = {0};
  int holes = 0;
  const bool failed = argc != 3 || tp_open(NULL, &context, &error) ||
                      tp_load_cloud(context, argv[1], &error) ||
                      tp_list_holes(context, &hole, 1, &holes, &error) || holes == 0 ||
                      tp_plan_motion(context, &(tp_request){.goal = hole.goal}, &motion, &error) ||
                      tp_save_motion(context, &motion, argv[2], &error);
  if (failed) fprintf(stderr, "%s\n", error.message);
  tp_motion_free(&motion);
  tp_close(context);
  return failed;
}
