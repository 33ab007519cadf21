#include "cable/replay/replay.h"

#include "cable/replay/animation.h"
#include "cable/replay/page.h"

tp_status tp_check_replay_name(const char *path, tp_error *error) {
  if (tp_path_ends_in(path, ".html .gif")) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "bad_usage",
                 "%s: the replay's name must end in .html or .gif", path);
}

tp_status tp_write_route_replay(const tp_route_recording *recording, const tp_routing *routing,
                                const char *path, tp_error *error) {
  TP_TRY(tp_check_replay_name(path, error));
  if (recording->lacks_memory) return TP_NO_MEMORY(error);
  if (recording->frame_count == 0) return TP_REJECT(error, "nothing has been recorded");
  tp_output output;
  TP_TRY(tp_output_open(path, &output, error));
  const tp_status status = tp_path_ends_in(path, ".gif")
                               ? tp_write_route_gif(recording, routing, &output, error)
                               : tp_write_route_page(recording, routing, output.stream, error);
  if (status == TP_OK) return tp_output_commit(&output, error);
  tp_output_discard(&output);
  return status;
}
