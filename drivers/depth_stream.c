// Depth frames from a bridge on TCP. docs/rig-cameras.md has the protocol.
#include <stdlib.h>

#include "core/util/bytes.h"
#include "drivers/depth_cameras.h"
#include "drivers/transport.h"

enum { HEAD = 36 };
// s. A reply that begins later than the first cannot be dated, and is thrown away.
static const double kPromptness = 0.03, kPatience = 0.1;

typedef struct {
  tp_link link;
  uint8_t tag;       // of the latest request
  uint32_t counter;  // of the latest frame that was given
  bool has_given;
  // The reply that is coming in.
  bool in_body, is_wanted, is_garbled;
  tp_depth_frame frame;
  uint32_t its_counter;
  float unit;
  float *depths;
  size_t received, capacity;  // pixels
} stream;

static void parse_head(stream *self, const uint8_t *head) {
  tp_link *link = &self->link;
  tp_depth_frame *frame = &self->frame;
  *frame = (tp_depth_frame){link->asked_at - tp_get_little_float(head + 12),
                            (int)tp_get_little(head + 4, 2),
                            (int)tp_get_little(head + 6, 2),
                            tp_get_little_float(head + 16),
                            tp_get_little_float(head + 20),
                            tp_get_little_float(head + 24),
                            .cy = tp_get_little_float(head + 28)};
  self->its_counter = (uint32_t)tp_get_little(head + 8, 4);
  self->unit = tp_get_little_float(head + 32);
  self->is_garbled = memcmp(head, "DF", 2) != 0 || frame->width > TP_MAX_DEPTH_SIDE ||
                     frame->height > TP_MAX_DEPTH_SIDE;
  self->is_wanted = head[2] == self->tag && tp_now(link->clock) <= link->asked_at + kPromptness &&
                    frame->width > 0 && !(self->has_given && self->its_counter == self->counter);
  link->asked &= head[2] != self->tag;
  self->in_body = !self->is_garbled;
  self->received = 0;
  const size_t pixels = (size_t)frame->width * frame->height;
  if (self->is_garbled || pixels <= self->capacity) return;
  free(self->depths);
  self->depths = malloc(pixels * sizeof *self->depths);
  self->capacity = self->depths ? pixels : 0;
  self->is_wanted &= self->depths != NULL;
}

// Returns whether a reply has ended.
static bool parse(void *camera, tp_link *link) {
  stream *self = camera;
  if (!self->in_body) {
    if (link->count < HEAD) return false;
    parse_head(self, link->bytes);
    tp_link_take(link, HEAD);
    if (self->is_garbled) return true;
  }
  const size_t left = (size_t)self->frame.width * self->frame.height - self->received;
  const size_t count = (size_t)link->count / 2 < left ? (size_t)link->count / 2 : left;
  for (size_t i = 0; i < count && self->is_wanted; i++) {
    const uint64_t value = tp_get_little(link->bytes + 2 * i, 2);
    self->depths[self->received + i] = value == UINT16_MAX ? 0 : self->unit * (float)value;
  }
  self->received += count;
  tp_link_take(link, (int)(2 * count));
  self->in_body = count < left;
  return !self->in_body;
}

static tp_status take(void *camera, tp_depth_frame *frame, tp_error *error) {
  stream *self = camera;
  tp_link *link = &self->link;
  if (!self->in_body && (!link->asked || tp_now(link->clock) > link->asked_at + kPatience)) {
    link->asked = true;
    link->asked_at = tp_now(link->clock);
    TP_TRY(tp_link_write(link, (uint8_t[]){'D', ++self->tag}, 2, error));
  }
  bool ended = false;
  do TP_TRY(tp_link_await(link, link->asked_at + kPromptness, parse, self, &ended, error));
  while (ended && link->asked && !self->is_garbled);
  if (self->is_garbled)
    return TP_LINK_FAIL(link, error, "absurd_reading", "sends something that is no depth frame");
  if (!ended || !self->is_wanted) return TP_OK;
  self->counter = self->its_counter;
  self->has_given = true;
  *frame = self->frame;
  frame->depths = self->depths;
  return TP_OK;
}

static void close_stream(void *camera) {
  stream *self = camera;
  tp_link_close(&self->link);
  free(self->depths);
  free(self);
}

tp_status tp_depth_stream_open(const tp_address *address, tp_clock clock, tp_depth_camera *camera,
                               tp_error *error) {
  stream *self = calloc(1, sizeof *self);
  if (!self) return TP_NO_MEMORY(error);
  *camera = (tp_depth_camera){self, take, close_stream};
  return tp_link_open(&self->link, "the stream", address, clock, error);
}
