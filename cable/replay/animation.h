// A recorded route as a GIF: the board above, and under it the decision and its pictures.
#ifndef CABLE_REPLAY_ANIMATION_H_
#define CABLE_REPLAY_ANIMATION_H_

#include "cable/replay/recording.h"

tp_status tp_write_route_gif(const tp_route_recording *recording, const tp_routing *routing,
                             tp_output *output, tp_error *error);

#endif
