#include "drivers/g1/bus.h"

#include <net/if.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tp_status check(dds_return_t result, const char *interface, tp_error *error) {
  if (result >= 0) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, "device_failed", "DDS cannot be used on %s: %s", interface,
                 dds_strretcode(result));
}

static void drop_message(void *self, const dds_log_data_t *message) {
  (void)self, (void)message;
}

// On loopback there is no multicast, so participants are sought at its own address. A private bus
// seeks none, and its tag turns away any that should find it.
static void write_settings(const tp_g1_address *address, dds_domainid_t domain, char *settings,
                           size_t size) {
  const bool loopback = !address->interface || strcmp(address->interface, "lo") == 0;
  char discovery[160] = "";
  if (!address->interface) {
    snprintf(discovery, sizeof discovery,
             "<ExternalDomainId>0</ExternalDomainId><ParticipantIndex>none</ParticipantIndex>"
             "<Tag>thread-%ld-%u</Tag>",
             (long)getpid(), domain);
  } else if (loopback) {
    snprintf(
        discovery, sizeof discovery,
        "<ParticipantIndex>auto</ParticipantIndex><Peers><Peer address=\"127.0.0.1\"/></Peers>");
  }
  snprintf(settings, size,
           "<General><Interfaces><NetworkInterface name=\"%s\"/></Interfaces><AllowMulticast>%s"
           "</AllowMulticast></General><Discovery>%s</Discovery>",
           loopback ? "lo" : address->interface, loopback ? "false" : "default", discovery);
}

tp_status g1_join(const tp_g1_address *address, tp_g1_bus **joined, tp_error *error) {
  tp_g1_bus *bus = *joined = calloc(1, sizeof **joined);
  if (!bus) return TP_NO_MEMORY(error);
  const char *name = address->interface ? address->interface : "lo";
  if (strpbrk(name, "\"<>&$") || if_nametoindex(name) == 0)
    return TP_REJECT(error, "there is no network interface '%s'", name);
  snprintf(bus->interface, sizeof bus->interface, "%s", name);
  bus->number = address->domain;
  static atomic_uint next_private = 1000;  // above any domain of a network
  const dds_domainid_t domain =
      address->interface ? (dds_domainid_t)address->domain : next_private++;
  char settings[512];
  write_settings(address, domain, settings, sizeof settings);
  dds_set_log_sink(drop_message, NULL);
  TP_TRY(check(bus->domain = dds_create_domain(domain, settings), name, error));
  return check(bus->participant = dds_create_participant(domain, NULL, NULL), name, error);
}

void g1_leave(tp_g1_bus *bus) {
  if (!bus) return;
  dds_delete(bus->domain);
  for (int side = 0; side < 2; side++) dds_free(bus->grips[side].motors._buffer);
  free(bus);
}

tp_status g1_open_channel(const tp_g1_bus *bus, const tp_g1_part *part, bool is_robot,
                          g1_channel *channel, tp_error *error) {
  const bool hand = part->hand;
  const dds_entity_t participant = bus->participant;
  char names[2][32] = {"rt/lowstate", "rt/arm_sdk"};
  for (int i = 0; hand && i < 2; i++)
    snprintf(names[i], sizeof names[i], "rt/dex3/%s/%s", part->left ? "left" : "right",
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
      bus->interface, error));
  return check(
      channel->writer = dds_create_writer(participant, is_robot ? states : commands, NULL, NULL),
      bus->interface, error);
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
