// How likely a plan is to run without contact.
#ifndef INFER_CONFIDENCE_H_
#define INFER_CONFIDENCE_H_

#include "infer/checker.h"

// Standard deviations. m
typedef struct {
  float sensor;    // of a point's range
  float tracking;  // of the tip from its plan, on each axis
} tp_uncertainty;

// The benchmark's sensor, and its arm under the default control.
#define TP_USUAL_UNCERTAINTY ((tp_uncertainty){.sensor = 0.001F, .tracking = 0.0005F})

// From 0 to 1. It allows for the seen surfaces alone, and takes the rigid arm to be exact.
float tp_plan_confidence(const tp_checker *checker, const tp_plan *plan,
                         tp_uncertainty uncertainty);

#endif
