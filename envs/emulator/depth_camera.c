// A stereo camera behind a bridge. Its frames are late, and show the arm and any intruders.
#include <stdlib.h>

#include "core/util/bytes.h"
#include "envs/emulator/devices.h"

enum { HEAD = 36, REQUEST = 2 };

static const double kRate = 30, kLatency = 0.05, kAnswerTime = 0.002;  // 1/s, s and s

bool tp_emulated_depth_is_due(const tp_emulated_depth *camera, double now) {
  return now * kRate >= (double)camera->exposed;
}

tp_exposure *tp_emulated_depth_expose(tp_emulated_depth *camera) {
  return &camera->exposures[camera->exposed++ % TP_KEPT_EXPOSURES];
}

// Or -1.
static long newest_ready(const tp_emulated_depth *camera, double now) {
  long number = camera->exposed - 1;
  while (number >= 0 && camera->exposures[number % TP_KEPT_EXPOSURES].time > now - kLatency)
    number--;
  return number;
}

static tp_status render(const tp_emulated_depth *camera, const tp_exposure *exposure, long number,
                        const tp_camera_model *lens, uint8_t *at, tp_error *error) {
  tp_depth_picture depth;
  const tp_status status =
      tp_scene_stereo_depth_among(camera->scene, &exposure->rods, &exposure->optical, lens,
                                  camera->seed + (uint64_t)number, &depth, error);
  for (int i = 0; status == TP_OK && i < lens->width * lens->height; i++)
    at = tp_put_little(at, 2, (float)depth.values[i] < 1000 * camera->near ? 0 : depth.values[i]);
  free(depth.values);
  return status;
}

// With no new frame the reply has no pixels.
static tp_status answer(tp_emulated_depth *camera, const tp_plant *plant, tp_error *error) {
  const long number = newest_ready(camera, plant->now);
  const bool is_new = number >= camera->unsent && !tp_has_fault(plant->faults, TP_FAULT_FREEZE);
  const tp_exposure *exposure = &camera->exposures[is_new ? number % TP_KEPT_EXPOSURES : 0];
  const tp_camera_model lens = is_new ? tp_scan_lens() : (tp_camera_model){0};
  const size_t size = HEAD + 2 * (size_t)lens.width * lens.height;
  uint8_t *reply = calloc(size, 1);
  if (!reply) return TP_NO_MEMORY(error);
  memcpy(reply, (uint8_t[]){'D', 'F', camera->wire.bytes[1]}, 3);
  uint8_t *at = tp_put_little(tp_put_little(reply + 4, 2, lens.width), 2, lens.height);
  at = tp_put_little(at, 4, (uint64_t)number);
  const float numbers[] = {
      (float)(plant->now - exposure->time), lens.fx, lens.fy, lens.cx, lens.cy, 0.001F};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    at = tp_put_little_float(at, numbers[i]);
  const tp_status status = is_new ? render(camera, exposure, number, &lens, at, error) : TP_OK;
  if (is_new) camera->unsent = number + 1;
  tp_wire_reply(&camera->wire, reply, size, plant->now + kAnswerTime, plant->faults);
  free(reply);
  return status;
}

tp_status tp_emulated_depth_serve(tp_emulated_depth *camera, const tp_plant *plant,
                                  tp_error *error) {
  tp_wire *wire = &camera->wire;
  for (; tp_wire_waiting(wire, plant->now) >= REQUEST; tp_wire_take(wire, REQUEST, plant->now)) {
    if (wire->bytes[0] == 'D') TP_TRY(answer(camera, plant, error));
  }
  return TP_OK;
}
