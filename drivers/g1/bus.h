// What the G1's driver and its emulator share.
#ifndef DRIVERS_G1_BUS_H_
#define DRIVERS_G1_BUS_H_

#include <dds/dds.h>
#include <unitree.h>

#include "drivers/g1.h"

typedef unitree_hg_msg_dds__LowCmd_ g1_command;
typedef unitree_hg_msg_dds__LowState_ g1_state;
typedef unitree_hg_msg_dds__HandCmd_ g1_hand_command;
typedef unitree_hg_msg_dds__HandState_ g1_hand_state;
typedef unitree_hg_msg_dds__MotorCmd_ g1_motor_command;
typedef unitree_hg_msg_dds__MotorState_ g1_motor_state;

// The motors that rt/arm_sdk moves, and the place whose angle is its share of the control.
enum { G1_WAIST = 12, G1_LEFT_ARM = 15, G1_RIGHT_ARM = 22, G1_SHARE = 29 };

typedef struct {
  dds_entity_t reader, writer;
} g1_channel;

// dds_delete(*domain) frees everything, whatever has failed.
tp_status g1_join(const tp_g1_address *address, dds_entity_t *domain, dds_entity_t *participant,
                  tp_error *error);
// The robot's end reads commands and writes states, and ours the reverse.
tp_status g1_open_channel(dds_entity_t participant, const tp_g1_address *address, bool is_robot,
                          g1_channel *channel, tp_error *error);
// False if nothing new has come. `sample` keeps any memory from one call to the next.
bool g1_take(g1_channel channel, void *sample);
uint32_t g1_checksum(const g1_command *command);

tp_status g1_emulate(int domain, const volatile sig_atomic_t *stop, tp_error *error);

#endif
