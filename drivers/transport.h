// A serial port or a TCP connection that never blocks.
#ifndef DRIVERS_TRANSPORT_H_
#define DRIVERS_TRANSPORT_H_

#include <stdint.h>

#include "core/robot/rig_config.h"
#include "core/util/clock.h"

enum { TP_LINK_BUFFER = 4096 };

typedef struct {
  const char *name;  // of the device, for messages; NULL until it is open
  tp_address address;
  tp_clock clock;
  int fd;
  uint8_t bytes[TP_LINK_BUFFER];  // received and not yet taken
  int count;
  bool asked;  // a request awaits its reply
  double asked_at;
  double patience;     // s, after which that reply counts as lost; the driver sets it
  double quiet_until;  // no request goes out before this
} tp_link;

// Takes a serial port for this process alone, at 8N1. A host must be given as an IP address.
tp_status tp_link_open(tp_link *link, const char *name, const tp_address *address, tp_clock clock,
                       tp_error *error);
// Safe on a zeroed link.
void tp_link_close(tp_link *link);
// Sets the error, with the device's name and address before the message.
void tp_link_blame(const tp_link *link, tp_error *error, const char *reason, const char *format,
                   ...) __attribute__((format(printf, 4, 5)));
#define TP_LINK_FAIL(...) (tp_link_blame(__VA_ARGS__), TP_DEVICE)

tp_status tp_link_write(tp_link *link, const void *bytes, size_t size, tp_error *error);
// Adds what has arrived, as far as there is room. Fails if the other end has gone.
tp_status tp_link_fill(tp_link *link, tp_error *error);
void tp_link_take(tp_link *link, int count);
// Discards all that has arrived.
tp_status tp_link_flush(tp_link *link, tp_error *error);

// Takes what it can from the link's bytes, and says whether the awaited reply was among them.
typedef bool tp_link_parser(void *self, tp_link *link);
// Parses until that reply or the deadline.
tp_status tp_link_await(tp_link *link, double deadline, tp_link_parser *parse, void *self,
                        bool *answered, tp_error *error);

// For replies that do not say which request they answer. No request goes out while a reply is due,
// nor for a while after one was lost, so that a late reply is discarded and never passes for a
// fresh one. A reply that misses the deadline may still be collected by a later call.
tp_status tp_link_ask(tp_link *link, const void *bytes, size_t size, tp_error *error);
tp_status tp_link_collect(tp_link *link, double deadline, tp_link_parser *parse, void *self,
                          bool *answered, tp_error *error);

// How long so many bytes take on a serial line, at ten bits each; 0 over TCP.
static inline double tp_line_time(const tp_address *address, int bytes) {
  return address->port ? 0 : 10.0 * bytes / address->baud;
}

#endif
