// A whole driver, for a six-joint robot with six chambers whose own controller listens on a Unix
// socket. Build it, and name it in the rig file in place of the shipped drivers:
//
//   cc -shared -fPIC -I include examples/driver.c -o driver.so
//   driver: {library: driver.so, argument: /run/robot.socket}
//
// Each message is one packet of doubles. Ours start with their kind. The controller answers READ
// with the time on CLOCK_MONOTONIC, the joints, and the tip sensor's three axes and origin.
#include "threadplan/driver.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { JOINTS = 6, CHAMBERS = 6, FIRST_WAIT_MS = 2000, WAIT_MS = 20 };
enum { READ, MOVE, STOP, VENT };

typedef struct {
  int socket;
  int wait_ms;
  double reply[1 + JOINTS + 12];
} robot;

static tp_status fail(tp_error *error, const char *cause) {
  error->reason = "link_lost";
  snprintf(error->message, sizeof error->message, "the robot's controller: %s", cause);
  return TP_DEVICE;
}

static tp_status put(const robot *own, const double *message, size_t count, tp_error *error) {
  if (send(own->socket, message, count * sizeof *message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0)
    return TP_OK;
  return fail(error, strerror(errno));
}

// With no new reply the last is given again, and the guard judges its age.
static tp_status read_state(void *self, tp_state *state, tp_error *error) {
  robot *own = self;
  if (put(own, (double[]){READ}, 1, error) != TP_OK) return TP_DEVICE;
  struct pollfd ready = {.fd = own->socket, .events = POLLIN};
  for (int wait = own->wait_ms; poll(&ready, 1, wait) > 0; wait = 0) {
    if (recv(own->socket, own->reply, sizeof own->reply, 0) != sizeof own->reply)
      return fail(error, "hung up");
  }
  own->wait_ms = WAIT_MS;
  state->time = own->reply[0];
  for (int j = 0; j < JOINTS; j++) state->joints[j] = (float)own->reply[1 + j];
  tp_vec3 *rows[] = {&state->tip.x, &state->tip.y, &state->tip.z, &state->tip.origin};
  for (size_t i = 0; i < 4; i++) {
    const double *row = &own->reply[1 + JOINTS + 3 * i];
    *rows[i] = (tp_vec3){(float)row[0], (float)row[1], (float)row[2]};
  }
  return TP_OK;
}

static tp_status send_command(void *self, const tp_command *command, tp_error *error) {
  double message[1 + JOINTS + CHAMBERS] = {MOVE};
  for (int j = 0; j < JOINTS; j++) message[1 + j] = command->joints[j];
  for (int i = 0; i < CHAMBERS; i++) message[1 + JOINTS + i] = command->soft[i];
  return put(self, message, 1 + JOINTS + CHAMBERS, error);
}

static void stop(void *self) {
  robot *own = self;
  put(own, (double[]){STOP}, 1, &(tp_error){0});
  own->wait_ms = FIRST_WAIT_MS;
}

static void vent(void *self) {
  put(self, (double[]){VENT}, 1, &(tp_error){0});
}

static void close_robot(void *self) {
  const robot *own = self;
  if (own->socket >= 0) close(own->socket);
  free(self);
}

tp_status tp_open_driver(const char *argument, tp_driver *driver, tp_error *error) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (strlen(argument) >= sizeof address.sun_path) return fail(error, "its path is too long");
  memcpy(address.sun_path, argument, strlen(argument));
  robot *own = malloc(sizeof *own);
  if (!own) return fail(error, "out of memory");
  *own = (robot){socket(AF_UNIX, SOCK_SEQPACKET, 0), .wait_ms = FIRST_WAIT_MS};
  if (connect(own->socket, (struct sockaddr *)&address, sizeof address) != 0) {
    const tp_status status = fail(error, strerror(errno));
    close_robot(own);
    return status;
  }
  *driver = (tp_driver){own, read_state, send_command, stop, .vent = vent, .close = close_robot};
  return TP_OK;
}
