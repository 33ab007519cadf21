// A recorded route as the replay page, with a strip of the pictures that each decision was made on.
#ifndef CABLE_REPLAY_PAGE_H_
#define CABLE_REPLAY_PAGE_H_

#include "cable/replay/recording.h"

tp_status tp_write_route_page(const tp_route_recording *recording, const tp_routing *routing,
                              FILE *stream, tp_error *error);

#endif
