// Exploring a region with the tip's depth camera: in, from view to view, and out again.
#ifndef RIG_SURVEY_H_
#define RIG_SURVEY_H_

#include "core/util/progress.h"
#include "host/control/controller.h"
#include "infer/inspection/next_view.h"

enum { TP_DEFAULT_SURVEY_VIEWS = 200, TP_MAX_SURVEY_VIEWS = 500 };

typedef struct {
  tp_control control;           // with the robot's side, and a journal if one is wanted
  tp_checker *checker;          // with no empty world. It must see a scene anew afterwards
  const tp_evidence *evidence;  // what is known at the start
  tp_explorer_settings settings;
  int max_views;
  tp_progress progress;
} tp_survey_request;

typedef struct {
  tp_cloud cloud;  // the tip's images, a view for each
  tp_coverage coverage;
  tp_episode episode;
  int view_frames[TP_MAX_SURVEY_VIEWS];   // of the episode, at which each was taken
  tp_frame cameras[TP_MAX_SURVEY_VIEWS];  // as sensed
  bool out_of_views;                      // and not out of things to see
  bool has_near_limit;                    // the camera that took the cloud; see tp_source
} tp_survey;

// The arm takes each image at rest, and moves only through what is then known to be free. A rig is
// asked about each motion. After a failure the zeroed `survey` holds what was gathered until then;
// the caller frees it either way.
tp_status tp_survey_region(const tp_survey_request *request, tp_survey *survey, tp_error *error);
void tp_survey_free(tp_survey *survey);

#endif
