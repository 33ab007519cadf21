// The floor, which the map keeps apart from all other surfaces.
#ifndef KERNELS_MAP_FLOOR_H_
#define KERNELS_MAP_FLOOR_H_

#include "core/math/vec3.h"

// Such points are left to the floor's own test. It allows for 5 mm of the sensor's noise.
TP_INLINE bool tp_is_on_floor(float floor, tp_vec3 point) {
  return point.z <= floor + 0.005F;
}

#endif
