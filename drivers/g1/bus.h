// What the G1's driver and the robot's end share.
#ifndef DRIVERS_G1_BUS_H_
#define DRIVERS_G1_BUS_H_

#include <dds/dds.h>
#include <net/if.h>
#include <unitree.h>

#include "drivers/g1.h"

typedef unitree_hg_msg_dds__LowCmd_ g1_command;
typedef unitree_hg_msg_dds__LowState_ g1_state;
typedef unitree_hg_msg_dds__HandCmd_ g1_hand_command;
typedef unitree_hg_msg_dds__HandState_ g1_hand_state;
typedef unitree_hg_msg_dds__MotorCmd_ g1_motor_command;
typedef unitree_hg_msg_dds__MotorState_ g1_motor_state;

// The place in a command whose angle is rt/arm_sdk's share of the control.
enum { G1_SHARE = 29 };

typedef struct {
  dds_entity_t reader, writer;
} g1_channel;

struct tp_g1_bus {
  char interface[IF_NAMESIZE];
  int number;  // of the domain
  dds_entity_t domain, participant;
  // The robot's end, if it is served. The left hand comes first.
  g1_channel body, hands[2];
  g1_hand_command grips[2];
  uint32_t tick;
};

tp_status g1_join(const tp_g1_address *address, tp_g1_bus **joined, tp_error *error);
void g1_leave(tp_g1_bus *bus);
// The robot's end reads commands and writes states, and ours the reverse.
tp_status g1_open_channel(const tp_g1_bus *bus, const tp_g1_part *part, bool is_robot,
                          g1_channel *channel, tp_error *error);
// False if nothing new has come. `sample` keeps any memory from one call to the next.
bool g1_take(g1_channel channel, void *sample);
uint32_t g1_checksum(const g1_command *command);

// robot_end.c
tp_status g1_serve(tp_g1_bus *bus, tp_error *error);
void g1_take_orders(tp_g1_bus *bus, tp_g1_orders *orders);
void g1_give_readings(tp_g1_bus *bus, const tp_g1_reading *motors);

#endif
