#include "drivers/g1/bus.h"

#include <net/if.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

static tp_status check(dds_return_t result, const char *interface, tp_error *error) {
  if (result >= 0) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, "device_failed", "DDS cannot be used on %s: %s", interface,
                 dds_strretcode(result));
}

static void drop_message(void *self, const dds_log_data_t *message) {
  (void)self, (void)message;
}

tp_status g1_join(const tp_g1_address *address, dds_entity_t *domain, dds_entity_t *participant,
                  tp_error *error) {
  const char *name = address->interface;
  if (strpbrk(name, "\"<>&$") || if_nametoindex(name) == 0)
    return TP_REJECT(error, "there is no network interface '%s'", name);
  const bool loopback = strcmp(name, "lo") == 0;
  char settings[512];
  snprintf(settings, sizeof settings,
           "<General><Interfaces><NetworkInterface "
           "name=\"%s\"/></Interfaces><AllowMulticast>%s</AllowMulticast></General>%s",
           name, loopback ? "false" : "default",
           loopback ? "<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer "
                      "address=\"127.0.0.1\"/></Peers></Discovery>"
                    : "");
  dds_set_log_sink(drop_message, NULL);
  TP_TRY(
      check(*domain = dds_create_domain((dds_domainid_t)address->domain, settings), name, error));
  return check(*participant = dds_create_participant((dds_domainid_t)address->domain, NULL, NULL),
               name, error);
}

tp_status g1_open_channel(dds_entity_t participant, const tp_g1_address *address, bool is_robot,
                          g1_channel *channel, tp_error *error) {
  const bool hand = address->hand;
  char names[2][32] = {"rt/lowstate", "rt/arm_sdk"};
  for (int i = 0; hand && i < 2; i++)
    snprintf(names[i], sizeof names[i], "rt/dex3/%s/%s", address->left ? "left" : "right",
             i ? "cmd" : "state");
  const dds_entity_t states = dds_create_topic(
      participant,
      hand ? &unitree_hg_msg_dds__HandState__desc : &unitree_hg_msg_dds__LowState__desc, names[0],
      NULL, NULL);
  const dds_entity_t commands = dds_create_topic(
      participant, hand ? &unitree_hg_msg_dds__HandCmd__desc : &unitree_hg_msg_dds__LowCmd__desc,
      names[1], NULL, NULL);
  TP_TRY(check(
      channel->reader = dds_create_reader(participant, is_robot ? commands : states, NULL, NULL),
      address->interface, error));
  return check(
      channel->writer = dds_create_writer(participant, is_robot ? states : commands, NULL, NULL),
      address->interface, error);
}

bool g1_take(g1_channel channel, void *sample) {
  dds_sample_info_t facts;
  return dds_take(channel.reader, &sample, &facts, 1, 1) == 1 && facts.valid_data;
}

// Over the words before it, as they lie in memory with their padding at zero.
uint32_t g1_checksum(const g1_command *command) {
  uint32_t words[offsetof(g1_command, crc) / sizeof(uint32_t)], sum = UINT32_MAX;
  memcpy(words, command, sizeof words);
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    sum ^= words[i];
    for (int bit = 0; bit < 32; bit++) sum = sum << 1U ^ (sum >> 31U ? 0x04C11DB7U : 0);
  }
  return sum;
}
