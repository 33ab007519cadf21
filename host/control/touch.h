// Tells by the soft arm's shape that it has met something.
//
// Sag and a wrong gain move the tip off its plan slowly, and feedback then draws it back. A touch
// holds it back from its plan, by about as far as it should have gone; or knocks it aside at once.
#ifndef HOST_CONTROL_TOUCH_H_
#define HOST_CONTROL_TOUCH_H_

#include "core/sensor/mesh.h"
#include "host/control/tracker.h"

typedef struct {
  int frame;       // the control step at which it was noticed, or 0 with no touch
  tp_vec3 place;   // on the thing's surface
  tp_vec3 normal;  // out of that
} tp_touch;

#define TP_TOUCH_PERIOD 0.05  // s, between two samples
enum { TP_TOUCH_SAMPLES = 20 };

// Start from the first. Empty it whenever the arm sets off from rest.
typedef struct {
  float least;  // m, by which the tip must be held back
  int count;
  // The latest samples first: the tip's planned place, and its stray from that.
  tp_vec3 planned[TP_TOUCH_SAMPLES], strays[TP_TOUCH_SAMPLES];
  tp_vec3 bent;    // the latest planned place, in the soft arm's mount's frame
  float bending;   // m, that this has lately moved
  float variance;  // of the strays' noise, on each axis
  float closest;   // m, the least stray since the arm turned back from a touch
} tp_touch_sense;

// For an arm that moves at this share of its speed. m
float tp_usual_touch(const tp_arm *arm, float speed);

typedef struct {
  const tp_tracker *tracker;
  const tp_plan *plan;
  float frame;    // at which the tip's reading should be
  float excused;  // m, of stray that a policy has asked for
} tp_touch_request;

// Takes one sample. If it shows a touch, sets that but for its frame.
bool tp_feel_touch(tp_touch_sense *sense, const tp_touch_request *request, const tp_state *state,
                   tp_touch *touch);

// For an arm that has turned back from a touch. One that was held comes free, and so nears its
// plan. False if it leaves it instead, as one whose actuator has failed does.
bool tp_comes_free(tp_touch_sense *sense, const tp_touch_request *request, const tp_state *state);

// A square of the touched surface, as wide as two tips.
enum { TP_TOUCH_TRIANGLES = 2 };
void tp_touch_mark(const tp_arm *arm, const tp_touch *touch, tp_triangle mark[TP_TOUCH_TRIANGLES]);

#endif
