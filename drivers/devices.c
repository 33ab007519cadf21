#include "drivers/devices.h"

#include <stdlib.h>
#include <string.h>

#include "drivers/polhemus.h"
#include "drivers/regulators.h"
#include "drivers/rigid_arm.h"
#include "drivers/shape_sensor.h"
#include "drivers/user_library.h"

enum { PART_COUNT = TP_PART_SENSOR + 1, VENT_TRIES = 5, EXAMINED_READS = 20 };
static const double kPollPeriod = 0.025;  // s, while no command sets the pace
// In a shorter control period no reply is waited for, and each reading is the newest that has come.
static const double kShortestWaitingPeriod = 0.02;  // s

typedef struct {
  tp_clock clock;
  double stale_after;
  double patience, wait;  // s, that a reply may take, and that a control step waits for it
  const tp_arm_protocol *protocol;
  tp_rigid_arm *arm;  // or NULL, and then a user's driver moves the joints
  tp_driver own;
  tp_regulators regulators;
  tp_polhemus tracker;
  tp_shape_sensor shape;
  bool senses_shape;  // by that, in place of the tracker
  bool is_rigid;      // the arm is its only part
  bool resting;       // since it was opened or stopped
} devices;

static const tp_link *link_of(const devices *all, tp_rig_part part, double *heard_at) {
  if (part == TP_PART_ARM) return *heard_at = all->arm->heard_at, &all->arm->link;
  if (part == TP_PART_REGULATORS)
    return *heard_at = all->regulators.heard_at, &all->regulators.link;
  *heard_at = all->senses_shape ? all->shape.heard_at : all->tracker.heard_at;
  return all->senses_shape ? &all->shape.link : &all->tracker.link;
}

static tp_status ask_sensor(devices *all, tp_error *error) {
  return all->senses_shape ? tp_shape_sensor_ask(&all->shape, error)
                           : tp_polhemus_ask(&all->tracker, error);
}

static tp_status collect_sensor(devices *all, double deadline, tp_error *error) {
  return all->senses_shape ? tp_shape_sensor_collect(&all->shape, deadline, error)
                           : tp_polhemus_collect(&all->tracker, deadline, error);
}

// The parts from `first` to `last`, side by side.
static tp_status exchange(devices *all, tp_rig_part first, tp_rig_part last, tp_error *error) {
  const double deadline = tp_now(all->clock) + (all->resting ? all->patience : all->wait);
  if (last == TP_PART_SENSOR) TP_TRY(ask_sensor(all, error));
  if (first == TP_PART_ARM) TP_TRY(all->protocol->read(all->arm, deadline, error));
  if (last == TP_PART_SENSOR) TP_TRY(collect_sensor(all, deadline, error));
  if (first > TP_PART_REGULATORS || last < TP_PART_REGULATORS) return TP_OK;
  return tp_regulators_read(&all->regulators, deadline, error);
}

// Finds the part that was heard longest ago, and fails if that was before `since`.
static tp_status require_heard(const devices *all, tp_rig_part first, tp_rig_part last,
                               double since, double *oldest, tp_error *error) {
  *oldest = INFINITY;
  for (int part = first; part <= (int)last; part++) {
    double heard_at;
    const tp_link *link = link_of(all, part, &heard_at);
    *oldest = fmin(*oldest, heard_at);
    if (heard_at >= since) continue;
    if (all->resting) {
      return TP_LINK_FAIL(link, error, "no_answer",
                          "no valid answer; check its kind, its settings and its cable");
    }
    return TP_LINK_FAIL(link, error, "stale_reading", "no new reading for %.0f ms",
                        1000 * (tp_now(all->clock) - heard_at));
  }
  return TP_OK;
}

// After a rest every part must answer afresh, and has time to.
static tp_status refresh(devices *all, tp_rig_part first, tp_rig_part last, double *oldest,
                         tp_error *error) {
  const double began = tp_now(all->clock);
  for (;;) {
    TP_TRY(exchange(all, first, last, error));
    const double now = tp_now(all->clock);
    const double since = fmax(now - all->stale_after, all->resting ? began : -INFINITY);
    const tp_status status = require_heard(all, first, last, since, oldest, error);
    if (status == TP_OK) all->resting = false;
    if (!all->resting || now > began + TP_OPENING_TIME) return status;
    tp_sleep(all->clock, kPollPeriod);
  }
}

static tp_status read_state(void *self, tp_state *state, tp_error *error) {
  devices *all = self;
  const tp_rig_part last = all->is_rigid ? TP_PART_ARM : TP_PART_SENSOR;
  double oldest = 0;
  TP_TRY(refresh(all, all->arm ? TP_PART_ARM : TP_PART_REGULATORS, last, &oldest, error));
  if (all->arm) memcpy(state->joints, all->arm->joints, sizeof all->arm->joints);
  if (!all->arm) TP_TRY(all->own.read(all->own.self, state, error));
  // A time from the future is kept for the guard to refuse.
  if (all->arm || (oldest < state->time && state->time <= tp_now(all->clock))) state->time = oldest;
  state->tip = all->tracker.pose;
  memcpy(state->shape, all->shape.shape, (size_t)all->shape.count * sizeof *state->shape);
  return TP_OK;
}

// Each half is commanded even if the other fails, so that it can still brake.
static tp_status send_command(void *self, const tp_command *command, tp_error *error) {
  devices *all = self;
  tp_error soft_error;
  const tp_status rigid = all->arm ? all->protocol->send(all->arm, command->joints, error)
                                   : all->own.send(all->own.self, command, error);
  if ((all->arm && !all->arm->engaged) || all->is_rigid) return rigid;
  const tp_status soft = tp_regulators_set(&all->regulators, command->soft, &soft_error);
  if (rigid == TP_OK && soft != TP_OK) *error = soft_error;
  return rigid != TP_OK ? rigid : soft;
}

static void stop(void *self) {
  devices *all = self;
  if (all->arm) all->protocol->stop(all->arm);
  if (!all->arm) all->own.stop(all->own.self);
  if (all->regulators.pending) tp_regulators_drain(&all->regulators, &(tp_error){0});
  all->resting = true;
}

static tp_status look(void *self, tp_cloud *image, tp_error *error) {
  const devices *all = self;
  return all->own.look(all->own.self, image, error);
}

static void vent(void *self) {
  devices *all = self;
  tp_regulators *regulators = &all->regulators;
  tp_error ignored;
  tp_regulators_drain(regulators, &ignored);
  const double began = tp_now(all->clock);
  for (int tries = 0; tries < VENT_TRIES && regulators->heard_at <= began; tries++) {
    tp_regulators_set(regulators, (float[3 * TP_MAX_SEGMENTS]){0}, &ignored);
    tp_regulators_read(regulators, tp_now(all->clock) + all->stale_after, &ignored);
  }
}

static void close_all(void *self) {
  devices *all = self;
  if (!all) return;
  if (all->arm) {
    all->protocol->stop(all->arm);
    tp_link_close(&all->arm->link);
  }
  if (all->own.close) all->own.close(all->own.self);
  tp_regulators_close(&all->regulators);
  tp_link_close(&all->tracker.link);
  tp_link_close(&all->shape.link);
  free(all->arm);
  free(all);
}

static tp_status open_part(devices *all, const tp_rig *rig, const tp_arm *arm, tp_rig_part part,
                           tp_error *error) {
  if (part == TP_PART_SENSOR && all->senses_shape) {
    return tp_shape_sensor_open(&all->shape, &rig->sensor.address,
                                tp_shape_count(&rig->soft, arm->segment_count), all->patience,
                                all->clock, error);
  }
  if (part == TP_PART_SENSOR)
    return tp_polhemus_open(&all->tracker, &rig->sensor, all->patience, all->clock, error);
  if (part == TP_PART_REGULATORS) {
    return tp_regulators_open(&all->regulators, &rig->regulators, arm, all->patience, all->clock,
                              error);
  }
  if (arm->joint_count != TP_DRIVEN_JOINTS) {
    return TP_REJECT(error, "the rig's arm has %d joints, and its robot file %d", TP_DRIVEN_JOINTS,
                     arm->joint_count);
  }
  all->protocol = rig->arm.kind == TP_ARM_UR ? &tp_ur_protocol : &tp_mycobot_protocol;
  all->arm = calloc(1, all->protocol->size);
  if (!all->arm) return TP_NO_MEMORY(error);
  all->arm->heard_at = -INFINITY;
  all->arm->model = arm;
  all->arm->speed_share = 1;
  return all->protocol->open(all->arm, &rig->arm, all->clock, error);
}

static devices *make_devices(const tp_rig *rig, tp_clock clock) {
  const double stale_after = rig->limits.stale_after;
  devices *all = malloc(sizeof *all);
  if (!all) return NULL;
  *all = (devices){clock, stale_after, stale_after / 5, stale_after / 5, .resting = true};
  all->senses_shape = rig->soft.sensing != TP_SENSES_TIP;
  all->is_rigid = !rig->has_regulators;
  return all;
}

static tp_status open_library(const tp_rig *rig, tp_driver *driver, tp_error *error) {
  __typeof__(tp_open_driver) *open_driver;
  TP_TRY(tp_load_user_library(rig->library, "tp_open_driver", &open_driver, error));
  return open_driver(rig->argument, driver, error);
}

static tp_status open_own(const tp_rig *rig, tp_driver *driver, tp_error *error) {
  if (rig->library[0]) {
    TP_TRY(open_library(rig, driver, error));
  } else if (rig->driver) {
    *driver = *rig->driver;
    driver->close = NULL;
  } else {
    return TP_REJECT(error, "the rig's driver is supplied by a program, and none was given");
  }
  const bool vents = rig->limits.vents && tp_driver_is_whole(rig);
  if (driver->read && driver->send && driver->stop && (driver->vent || !vents)) return TP_OK;
  if (driver->close) driver->close(driver->self);
  *driver = (tp_driver){0};
  return TP_REJECT(error, "the rig's driver must have read, send and stop%s",
                   vents ? ", and for this safe state vent" : "");
}

tp_status tp_devices_open(const tp_rig *rig, const tp_arm *arm, tp_clock clock, tp_driver *driver,
                          tp_error *error) {
  *driver = (tp_driver){0};
  if (rig->driver && (!rig->has_own_driver || rig->library[0]))
    return TP_REJECT(error, "to supply a driver, the rig file needs `driver: {supplied: true}`");
  if (tp_driver_is_whole(rig)) return open_own(rig, driver, error);
  devices *all = make_devices(rig, clock);
  if (!all) return TP_NO_MEMORY(error);
  all->wait = arm->period < kShortestWaitingPeriod ? 0 : fmin(all->patience, arm->period / 2);
  for (int part = 0; part < PART_COUNT && (part == TP_PART_ARM || !all->is_rigid); part++) {
    const tp_status status = tp_rig_has_part(rig, part) ? open_part(all, rig, arm, part, error)
                                                        : open_own(rig, &all->own, error);
    if (status == TP_OK) continue;
    close_all(all);
    return status;
  }
  *driver = (tp_driver){all,  read_state, send_command, stop, all->own.look ? look : NULL,
                        vent, close_all};
  return TP_OK;
}

float tp_devices_speed_share(const tp_driver *driver) {
  const devices *all = driver->self;
  return driver->read == read_state && all->arm ? all->arm->speed_share : 1;
}

const float *tp_devices_pressures(const tp_driver *driver) {
  return driver->read == read_state ? ((const devices *)driver->self)->regulators.pressures : NULL;
}

static tp_status clear_error(const devices *all, tp_error *error) {
  if (all->protocol->clear_error) return all->protocol->clear_error(all->arm, error);
  return TP_REJECT(error, "this arm's errors are cleared at its pendant alone");
}

tp_status tp_devices_clear_error(const tp_rig *rig, const tp_arm *arm, tp_clock clock,
                                 tp_error *error) {
  if (rig->has_own_driver) return TP_REJECT(error, "only a shipped driver can clear an error");
  devices *all = make_devices(rig, clock);
  if (!all) return TP_NO_MEMORY(error);
  tp_status status = open_part(all, rig, arm, TP_PART_ARM, error);
  if (status == TP_OK) status = clear_error(all, error);
  close_all(all);
  return status;
}

// What a part reads, and in which unit.
typedef struct {
  const float *values;
  int count;
  const char *unit;
} readings;

static readings readings_of(const devices *all, tp_rig_part part) {
  const tp_regulators *regulators = &all->regulators;
  if (part == TP_PART_ARM) return (readings){all->arm->joints, TP_DRIVEN_JOINTS, "rad"};
  if (part == TP_PART_SENSOR && all->senses_shape)
    return (readings){&all->shape.shape[all->shape.count - 1].x, 3, "at the tip"};
  if (part == TP_PART_SENSOR)
    return (readings){&all->tracker.pose.origin.x, 3, "m from its source"};
  if (regulators->settings.are_tendons)
    return (readings){regulators->pressures, 3, "in the first segment"};
  return (readings){regulators->pressures, regulators->channels, "kPa"};
}

static void describe(const devices *all, tp_rig_part part, double slowest, char *finding) {
  const readings read = readings_of(all, part);
  int used = 0;
  for (int i = 0; i < read.count && used < TP_FINDING_SIZE; i++) {
    used += snprintf(finding + used, TP_FINDING_SIZE - used, "%s%.4g", i ? ", " : "at ",
                     read.values[i]);
  }
  if (used >= TP_FINDING_SIZE) return;
  used += snprintf(finding + used, TP_FINDING_SIZE - used, " %s; answers within %.0f ms", read.unit,
                   1000 * slowest);
  if (used >= TP_FINDING_SIZE || part != TP_PART_ARM || all->arm->speed_share == 1) return;
  snprintf(finding + used, TP_FINDING_SIZE - used, "; its slider slows runs to %.0f%%",
           100 * all->arm->speed_share);
}

static tp_status examine(devices *all, tp_rig_part part, char *finding, tp_error *error) {
  double slowest = 0, oldest;
  TP_TRY(refresh(all, part, part, &oldest, error));
  for (int i = 0; i < EXAMINED_READS; i++) {
    const double began = tp_now(all->clock);
    TP_TRY(refresh(all, part, part, &oldest, error));
    slowest = fmax(slowest, tp_now(all->clock) - began);
    all->clock.sleep_until(all->clock.self, began + kPollPeriod);
  }
  describe(all, part, slowest, finding);
  return TP_OK;
}

tp_status tp_devices_examine(const tp_rig *rig, const tp_arm *arm, tp_clock clock, tp_rig_part part,
                             char finding[TP_FINDING_SIZE], tp_error *error) {
  devices *all = make_devices(rig, clock);
  if (!all) return TP_NO_MEMORY(error);
  tp_status status = open_part(all, rig, arm, part, error);
  if (status == TP_OK) status = examine(all, part, finding, error);
  close_all(all);
  return status;
}
