// What has been seen so far: the scan, and what the tip's camera has added to it.
#ifndef HOST_LOOKOUT_H_
#define HOST_LOOKOUT_H_

#include "core/arm.h"
#include "core/cloud.h"
#include "infer/checker.h"
#include "threadplan/driver.h"

// Start from the driver and the scan, which is borrowed until an image joins it.
typedef struct {
  tp_driver driver;
  tp_cloud cloud;
  bool owns_cloud;
} tp_lookout;

// Takes an image. It joins the cloud if it shows anything that the checker's world does not account
// for, or if `thorough`; `grew` says whether it did.
tp_status tp_lookout_look(tp_lookout *lookout, const tp_checker *checker, bool thorough, bool *grew,
                          tp_error *error);
void tp_lookout_free(tp_lookout *lookout);

#endif
