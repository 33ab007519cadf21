// Runs bench/peer.py, which times the same work in PyTorch.
#ifndef CLI_PEER_H_
#define CLI_PEER_H_

#include <cJSON.h>

#include "train/speed.h"

typedef struct {
  const char *python;
  bool eager;  // leaves torch.compile out
  const tp_speed_scenes *scenes;
  const tp_model *compact;
  int candidates;  // of the compact model
  tp_model *full;  // untrained
} cli_peer;

// The caller deletes `*results`, which bench/peer.py describes.
tp_status cli_peer_run(const cli_peer *peer, cJSON **results, tp_error *error);

#endif
