#include "host/replan/lookout.h"

#include "host/replan/exploration.h"
#include "host/vision/mapped_view.h"

// Far returns are misplaced by more, and must not be taken for new solids beside the scan's.
static const float kWatchingDeviations = 6;
// A stereo camera loses other pixels in each frame, so an arm at rest takes so many.
enum { FRAMES_AT_REST = 3 };

static tp_status add_view(const tp_lookout *lookout, const tp_look_request *request, tp_cloud image,
                          const tp_view_returns *rays, tp_error *error) {
  image.deviation = tp_max(image.deviation, request->deviation);
  if (request->solids_only) {
    image.view_count = 0;
    image.deviation *= kWatchingDeviations;
  }
  TP_TRY(request->planner ? tp_planner_add_view(request->planner, &image, rays, error)
                          : tp_map_add_rays(&request->checker->map, &image, rays, error));
  tp_camera_log_map(lookout->log, request->checker->map.next_view);
  return TP_OK;
}

static tp_status look_through_driver(const tp_lookout *lookout, const tp_look_request *request,
                                     tp_error *error) {
  tp_cloud image = {0};
  tp_status status = request->driver->look(request->driver->self, &image, error);
  if (status == TP_OK) tp_camera_log_look(lookout->log, &image);
  tp_view_returns rays = {.points = image.points, image.count, .has_near_limit = true};
  const bool distrusts = lookout->has_near_limit && image.view_count == 1;
  if (distrusts) rays.camera.origin = image.views->origin;
  if (status == TP_OK) status = add_view(lookout, request, image, distrusts ? &rays : NULL, error);
  tp_cloud_free(&image);
  return status;
}

static tp_status add_frames(const tp_lookout *lookout, const tp_look_request *request,
                            tp_error *error) {
  const tp_depth_rig *vision = lookout->vision;
  for (int i = 0; i < vision->rig->depth_count; i++) {
    const tp_rig_depth_camera *camera = &vision->rig->depth[i];
    const tp_placed_frame *frame = &vision->frames[i];
    if (!vision->is_new[i]) continue;
    tp_camera_log_image(lookout->log, i, &frame->pose, &frame->lens, &frame->returns);
    if (camera->range == 0 ||
        (camera->mount == TP_MOUNT_BASE && request->occasion != TP_LOOK_TO_PLAN))
      continue;
    tp_mapped_view view;
    tp_status status = tp_view_of_frame(frame, &view, error);
    if (status == TP_OK) status = add_view(lookout, request, view.solids, &view.rays, error);
    tp_mapped_view_free(&view);
    TP_TRY(status);
  }
  return TP_OK;
}

static tp_status place_intruders(const tp_lookout *lookout, tp_checker *checker, tp_error *error) {
  return tp_map_set_intruders(&checker->map, lookout->watch.solids, lookout->watch.solid_count,
                              error);
}

tp_status tp_look_out(tp_lookout *lookout, const tp_look_request *request, bool *changed,
                      tp_error *error) {
  tp_depth_rig *vision = lookout->vision;
  *changed = request->driver->look != NULL;
  if (!vision) return *changed ? look_through_driver(lookout, request, error) : TP_OK;
  const double now = tp_now(vision->guard->clock);
  const bool plans = request->occasion == TP_LOOK_TO_PLAN;
  const bool views = plans || (request->occasion == TP_LOOK_IN_MOTION &&
                               now > lookout->viewed_at + TP_LOOK_PERIOD - TP_WATCH_PERIOD / 2);
  if (views) lookout->viewed_at = now;
  TP_TRY(tp_map_set_intruders(&request->checker->map, NULL, 0, error));
  for (int i = 0; i < (plans ? FRAMES_AT_REST : 1); i++) {
    TP_TRY(tp_depth_rig_renew(vision, plans || request->occasion == TP_LOOK_TO_WAIT, error));
    TP_TRY(tp_cell_watch_update(&lookout->watch, vision, request->checker, error));
    if (views) TP_TRY(add_frames(lookout, request, error));
  }
  if (views && request->driver->look && !vision->lends_look)
    TP_TRY(look_through_driver(lookout, request, error));
  *changed = (views && request->driver->look) || lookout->watch.solid_count > 0;
  return place_intruders(lookout, request->checker, error);
}

tp_status tp_blame_intruder(const tp_lookout *lookout, tp_checker *checker, const tp_plan *plan,
                            int frame, bool *intruded, tp_error *error) {
  *intruded = false;
  if (lookout->watch.solid_count == 0) return TP_OK;
  TP_TRY(tp_map_set_intruders(&checker->map, NULL, 0, error));
  *intruded = tp_check_rest(checker, plan, frame, &(tp_error){0}) == TP_OK;
  return place_intruders(lookout, checker, error);
}

void tp_lookout_free(tp_lookout *lookout, tp_checker *checker) {
  if (lookout->watch.solid_count > 0) tp_map_set_intruders(&checker->map, NULL, 0, &(tp_error){0});
  tp_cell_watch_free(&lookout->watch);
}
