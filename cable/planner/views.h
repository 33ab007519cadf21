// What a planner is shown: the cable and the clips that perception found, drawn again from above
// and a little behind. The hand and the room are thus left out, wherever the camera stands.
#ifndef CABLE_PLANNER_VIEWS_H_
#define CABLE_PLANNER_VIEWS_H_

#include "cable/sim/camera.h"

// The last three are zoomed on the last skill's clip, and turned so that it opens to the left.
typedef enum {
  TP_VIEW_GLOBAL,
  TP_VIEW_BEFORE,
  TP_VIEW_HELD,
  TP_VIEW_NOW,
  TP_ROUTE_VIEWS
} tp_route_view;

// All that the views are made from.
typedef struct {
  tp_clip clips[TP_CLIPS];
  tp_vec3 particles[3][TP_PARTICLES];  // before the last skill, as it let go, and now
  int clip;
  int colours[TP_CLIPS];  // see tp_board
} tp_snapshot;

// The picture is twice as wide as it is high. `look` draws its colours, as in tp_board_scene.
void tp_route_render(const tp_snapshot *snapshot, tp_route_view view, uint64_t look,
                     const tp_picture *picture);

// With a width of 0 they stay empty. Free them either way.
tp_status tp_views_allocate(int width, tp_picture views[TP_ROUTE_VIEWS], tp_error *error);
void tp_views_free(tp_picture views[TP_ROUTE_VIEWS]);

// A data URL of it as a PNG, for the caller to free.
tp_status tp_picture_url(const tp_picture *picture, char **url, tp_error *error);

#endif
