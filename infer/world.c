#include "infer/world.h"

#include "infer/index_build.h"
#include "infer/voxels.h"

tp_status tp_world_build(tp_backend *backend, const tp_cloud *cloud,
                         const tp_world_settings *settings, tp_world *world, tp_error *error) {
  tp_world_free(world);
  world->device_memory.backend = backend;
  tp_vec3 *points = tp_pool_take(&world->host_memory, cloud->count, sizeof *points);
  if (world->host_memory.failed) return TP_NO_MEMORY(error);
  int count = 0;
  for (int i = 0; i < cloud->count; ++i) {
    if (tp_norm(cloud->points[i]) > settings->reach) continue;
    ++world->points_in_reach;
    if (cloud->points[i].z > settings->floor + 0.005F) points[count++] = cloud->points[i];
  }
  world->host.seen = tp_index_build(points, count, &world->host_memory);
  tp_voxels voxels = tp_voxels_make(TP_SPARSE_VOXEL);
  count = tp_voxels_keep_first(&voxels, points, count, points);
  world->host_memory.failed |= voxels.failed;
  tp_voxels_free(&voxels);
  world->host.sparse = tp_index_build(points, count, &world->host_memory);
  world->device = world->host;
  if (!backend->on_host) {
    world->device.seen = tp_index_upload(&world->host.seen, &world->device_memory);
    world->device.sparse = tp_index_upload(&world->host.sparse, &world->device_memory);
  }
  return world->host_memory.failed || world->device_memory.failed ? TP_NO_MEMORY(error) : TP_OK;
}

void tp_world_free(tp_world *world) {
  tp_pool_release(&world->host_memory);
  tp_pool_release(&world->device_memory);
  *world = (tp_world){0};
}
