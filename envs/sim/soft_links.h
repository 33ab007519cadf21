// The body of an arm whose soft part is a chain of links (core/robot/soft_links.h).
//
// `links` holds a frame for the base, then for each rigid link, then for each soft one.
#ifndef ENVS_SIM_SOFT_LINKS_H_
#define ENVS_SIM_SOFT_LINKS_H_

#include "core/robot/soft_links.h"
#include "envs/sim/centerline.h"

enum { TP_MAX_LINKS = 1 + TP_MAX_JOINTS + TP_MAX_SOFT_LINKS };

// The number of the last link.
static inline int tp_last_link(const tp_arm *arm) {
  return arm->joint_count + arm->segment_count * TP_SEGMENT_LINKS;
}

// In the last link's frame, but for the bend of that link's far half.
tp_frame tp_tip_on_last_link(const tp_arm *arm);
tp_frame tp_links_tip(const tp_arm *arm, const tp_frame *links);
void tp_links_centerline(const tp_arm *arm, const tp_frame *links, tp_centerline *body);

#endif
