// The benchmark's depth camera.
#ifndef ENVS_SIM_DEPTH_CAMERA_H_
#define ENVS_SIM_DEPTH_CAMERA_H_

#include "core/sensor/camera_model.h"
#include "core/sensor/cloud.h"
#include "envs/sim/rods.h"

// The five views, with their origins. The scene's rig sets their size and their range, and the seed
// draws the range noise.
tp_status tp_scene_scan(const tp_scene *scene, uint64_t seed, tp_cloud *cloud, tp_error *error);

// One 160 x 120 image, out to 4 m and with the room, from a camera that looks along its z axis. The
// caller frees it either way.
tp_status tp_scene_image(const tp_scene *scene, const tp_frame *camera, uint64_t seed,
                         tp_cloud *image, tp_error *error);

// The pose of one of the scan's five cameras, and the lens of each.
enum { TP_SCAN_VIEWS = 5 };
tp_frame tp_scan_camera(const tp_scan_rig *rig, int view);
tp_camera_model tp_scan_rig_lens(const tp_scan_rig *rig);
// The 160 x 120 one.
tp_camera_model tp_scan_lens(void);
// A camera's image in whole millimetres, out to 4 m and with the room. A pixel with no return is 0.
// The caller frees the values either way.
tp_status tp_scene_depth(const tp_scene *scene, const tp_frame *camera, const tp_camera_model *lens,
                         uint64_t seed, tp_depth_picture *depth, tp_error *error);
// The same with a stereo camera's faults; see envs/sim/stereo.h. Give each view its own seed.
tp_status tp_scene_stereo_depth(const tp_scene *scene, const tp_frame *camera,
                                const tp_camera_model *lens, uint64_t seed, tp_depth_picture *depth,
                                tp_error *error);
// And with rods in the scene.
tp_status tp_scene_stereo_depth_among(const tp_scene *scene, const tp_rods *rods,
                                      const tp_frame *camera, const tp_camera_model *lens,
                                      uint64_t seed, tp_depth_picture *depth, tp_error *error);

// Fills an allocated picture as a pinhole camera sees the scene: mottled light grey before a white
// sky, with a black ball if `ball_radius` is positive.
void tp_scene_photograph(const tp_scene *scene, const tp_frame *camera, float focal, tp_vec3 ball,
                         float ball_radius, tp_picture *picture);

// Leaves half of all scans as they are. The rest lose views, patches or most of their points, gain
// noise, or forget their origins, as users' clouds do.
void tp_scan_spoil(uint64_t seed, tp_cloud *scan);

// Fails if a camera of the scan stands behind a wall's face or inside a solid.
tp_status tp_scene_check_scan(const tp_scene *scene, tp_error *error);

#endif
