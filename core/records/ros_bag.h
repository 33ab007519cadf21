// ROS bags, which the scripts in ros/ read and write through Python's rosbags. They run under
// $THREAD_PYTHON, or else python3.
#ifndef CORE_RECORDS_ROS_BAG_H_
#define CORE_RECORDS_ROS_BAG_H_

#include "core/records/episode.h"
#include "core/sensor/scan_manifest.h"

// A file of ROS 1 or ROS 2, or the folder that ROS 2 records.
bool tp_is_bag(const char *path);

typedef struct {
  const char *path;
  const char *topics;      // with commas between; NULL takes all that show depth
  const char *base_frame;  // NULL takes base_link
  bool posed;              // the caller places the one sensor's frame, so TF is not used
  const tp_robot *robot;
} tp_bag_request;

enum { TP_BAG_TEXT_SIZE = 512 };
typedef struct {
  char base_frame[TP_BAG_TEXT_SIZE], topics[TP_BAG_TEXT_SIZE];
  int views;
  int unplaced;  // images and clouds at whose moment TF gives no pose
} tp_bag_facts;

// Adds the bag's views to `sources`. Their files are written to `folder`, which is made.
tp_status tp_bag_unpack(const tp_bag_request *request, const char *folder, tp_sources *sources,
                        tp_bag_facts *facts, tp_error *error);

// As ROS 2 messages in an MCAP file, with the cloud of the scene, which may be empty.
tp_status tp_episode_export(const char *path, const tp_episode *episode, const tp_robot *robot,
                            const tp_cloud *scene, tp_error *error);

#endif
