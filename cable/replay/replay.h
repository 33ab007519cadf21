// Writing a recorded route, as a page or as an animation.
#ifndef CABLE_REPLAY_REPLAY_H_
#define CABLE_REPLAY_REPLAY_H_

#include "cable/replay/recording.h"

// Fails unless the name's ending is that of a replay.
tp_status tp_check_replay_name(const char *path, tp_error *error);
tp_status tp_write_route_replay(const tp_route_recording *recording, const tp_routing *routing,
                                const char *path, tp_error *error);

#endif
