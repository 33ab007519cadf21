// A cable and three clips on a board at z = 0, as plain data. docs/routing.md lists the sizes.
#ifndef CABLE_SIM_BOARD_H_
#define CABLE_SIM_BOARD_H_

#include "core/util/random.h"
#include "envs/generators/sampling.h"
#include "envs/scene/scene.h"

enum {
  TP_CLIPS = 3,
  TP_SHORT_LINKS = 10,  // at the head
  TP_LINKS = 18,
  TP_PARTICLES = TP_LINKS + 1,
  TP_CLIP_PARTS = 4,
};

#define TP_CABLE_RADIUS 0.004F
#define TP_SHORT_LINK 0.015F
#define TP_LONG_LINK 0.045F
#define TP_LONGEST_CABLE \
  (TP_SHORT_LINKS * TP_SHORT_LINK + (TP_LINKS - TP_SHORT_LINKS) * TP_LONG_LINK)
#define TP_CHANNEL_LENGTH 0.015F
#define TP_CHANNEL_WIDTH 0.014F
#define TP_CHANNEL_HEIGHT 0.016F
#define TP_CLIP_WALL 0.005F
#define TP_CLIP_BASE 0.01F
#define TP_ROUTED_LENGTH 0.015F  // past a clip's exit: enough to pinch

#define TP_SURE_LENGTH 0.02F  // what the skills and the oracle seek

// Its frame is on the board, at the middle of its mouth, and x leads through it.
typedef struct {
  float x, y, yaw;
  float base;  // 0, or TP_CLIP_BASE
} tp_clip;

typedef struct {
  tp_clip clips[TP_CLIPS];          // in the order of the route
  tp_vec3 particles[TP_PARTICLES];  // from the head
  int stiff;
  int colours[TP_CLIPS];  // of each clip: 0 is red, 1 green and 2 blue
  // m, by which the cable is shorter than its particles can span. Once it is simulated or seen, the
  // particles that are left over lie at its tail.
  float cut_off;
} tp_board;

// The source's three settings.
#define TP_SETTING_NAMES "given hidden clips"
typedef enum { TP_STIFFNESS_GIVEN, TP_STIFFNESS_HIDDEN, TP_BASES_HIDDEN, TP_SETTINGS } tp_setting;

static inline float tp_cable_link(int link) {
  return link < TP_SHORT_LINKS ? TP_SHORT_LINK : TP_LONG_LINK;
}

static inline tp_vec3 tp_heading(float yaw) {
  return tp_vec(cosf(yaw), sinf(yaw), 0);
}

static inline float tp_yaw_of(tp_vec3 way) {
  return atan2f(way.y, way.x);
}

static inline float tp_turn_between(float from, float to) {
  return remainderf(to - from, 2 * TP_PI);
}

static inline tp_vec3 tp_nearest_in_box(const tp_solid *box, tp_vec3 point) {
  const tp_vec3 at = tp_untransform(&box->frame, point), half = tp_scale(box->size, 0.5F);
  return tp_transform(&box->frame,
                      tp_vec(tp_clamp(at.x, -half.x, half.x), tp_clamp(at.y, -half.y, half.y),
                             tp_clamp(at.z, -half.z, half.z)));
}

// The cable's axis, this far behind the head. It goes on straight past each end.
tp_vec3 tp_point_along(const tp_board *board, float distance);
tp_frame tp_clip_frame(const tp_clip *clip);
// Its base, sides and roof, in the board's frame. An open clip's base lies inside the board.
tp_solid tp_clip_part(const tp_clip *clip, int part);

// Open clips, and a cable that is cut for them and lies before the first. It needs to settle.
tp_board tp_board_lay(tp_random *random, bool stiff, bool badly_bent);
// The scene of a routing episode, likewise.
tp_board tp_board_sample(tp_setting setting, uint64_t seed);
// Lays the cable straight through the first clip.
void tp_board_thread_first(tp_board *board);

// Whether the cable enters this clip's channel, and if so how far its head is past the exit. If
// not, `length` is minus the head's distance from the exit.
bool tp_is_engaged(const tp_board *board, int clip, float *length);
bool tp_is_routed(const tp_board *board, int clip);
// How many are routed, from the first on.
int tp_routed_count(const tp_board *board);
// Whether the cable crosses itself, seen from above.
bool tp_is_tangled(const tp_board *board);

#endif
