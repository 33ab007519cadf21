// The robot's side of the topics. Like the robot, it drops a command whose checksum is wrong.
#include <string.h>

#include "drivers/g1/bus.h"

enum { MACHINE = 5 };  // the model with 29 motors

tp_status g1_serve(tp_g1_bus *bus, tp_error *error) {
  for (int side = 0; side < 2; side++)
    TP_TRY(g1_open_channel(bus, &(tp_g1_part){side == 0, .hand = true}, true, &bus->hands[side],
                           error));
  return g1_open_channel(bus, &(tp_g1_part){0}, true, &bus->body, error);
}

static tp_g1_order order_of(const g1_motor_command *motor) {
  return (tp_g1_order){motor->angle, motor->speed, motor->torque, motor->stiffness, motor->damping};
}

void g1_take_orders(tp_g1_bus *bus, tp_g1_orders *orders) {
  g1_command heard;
  memset(&heard, 0, sizeof heard);
  if (g1_take(bus->body, &heard) && heard.crc == g1_checksum(&heard) && heard.machine == MACHINE) {
    for (int j = TP_G1_WAIST; j < G1_SHARE; j++) orders->motors[j] = order_of(&heard.motors[j]);
    orders->share = heard.motors[G1_SHARE].angle;
  }
  for (int side = 0; side < 2; side++) {
    g1_hand_command *grip = &bus->grips[side];
    if (!g1_take(bus->hands[side], grip) || grip->motors._length != TP_G1_JOINTS) continue;
    for (int j = 0; j < TP_G1_JOINTS; j++)
      orders->motors[tp_g1_first_motor(side == 0, true) + j] = order_of(&grip->motors._buffer[j]);
  }
}

void g1_give_readings(tp_g1_bus *bus, const tp_g1_reading *motors) {
  g1_motor_state states[TP_G1_MOTORS];
  for (int j = 0; j < TP_G1_MOTORS; j++)
    states[j] = (g1_motor_state){
        .angle = motors[j].angle, .speed = motors[j].speed, .torque = motors[j].torque};
  g1_state body = {.machine = MACHINE, .tick = ++bus->tick};
  memcpy(body.motors, states, sizeof *states * TP_G1_LEFT_HAND);
  dds_write(bus->body.writer, &body);
  for (int side = 0; side < 2; side++) {
    g1_motor_state *fingers = states + tp_g1_first_motor(side == 0, true);
    dds_write(bus->hands[side].writer,
              &(g1_hand_state){{TP_G1_JOINTS, TP_G1_JOINTS, fingers, false}});
  }
}
