#include "cable/sim/board.h"

enum { BOARD_STREAM = 0xCAB1E, CURLED_LINKS = 5 };
static const float kSpacing[2] = {0.08F, 0.13F}, kBadShare = 0.25F;
static const float kSpare = 0.06F;  // m, by which the cable is longer than its route
static const float kLane = 0.05F;   // m to each side, within which the clips lie

tp_vec3 tp_point_along(const tp_board *board, float distance) {
  int link = 0;
  while (link < TP_LINKS - 1 && distance > tp_cable_link(link)) distance -= tp_cable_link(link++);
  return tp_lerp(board->particles[link], board->particles[link + 1],
                 distance / tp_cable_link(link));
}

tp_frame tp_clip_frame(const tp_clip *clip) {
  return (tp_frame){tp_heading(clip->yaw), tp_heading(clip->yaw + TP_PI / 2), tp_vec(0, 0, 1),
                    tp_vec(clip->x, clip->y, 0)};
}

tp_solid tp_clip_part(const tp_clip *clip, int part) {
  const float along = TP_CHANNEL_LENGTH, wide = TP_CHANNEL_WIDTH + 2 * TP_CLIP_WALL;
  const float side = (wide - TP_CLIP_WALL) / 2, middle = TP_CHANNEL_HEIGHT / 2;
  // The base is a plinth, which stands out to each side.
  const tp_vec3 parts[TP_CLIP_PARTS][2] = {
      {{along / 2, 0, -TP_CLIP_BASE / 2 - 2e-4F}, {along, wide + 2 * TP_CLIP_WALL, TP_CLIP_BASE}},
      {{along / 2, side, middle}, {along, TP_CLIP_WALL, TP_CHANNEL_HEIGHT}},
      {{along / 2, -side, middle}, {along, TP_CLIP_WALL, TP_CHANNEL_HEIGHT}},
      {{along / 2, 0, TP_CHANNEL_HEIGHT + TP_CLIP_WALL / 2}, {along, wide, TP_CLIP_WALL}}};
  tp_frame frame = tp_clip_frame(clip);
  frame.origin.z = clip->base;
  return tp_solid_at(tp_transform(&frame, parts[part][0]), tp_vec(0, 0, clip->yaw), parts[part][1],
                     false);
}

static float within(tp_random *random, float most) {
  return tp_random_uniform(random, -most, most);
}

// False if a clip strays from the lane.
static bool lay_clips(tp_random *random, tp_board *board) {
  tp_vec3 place = tp_vec(0, within(random, 0.03F), 0);
  float way = within(random, 15 * TP_DEGREE);
  for (int i = 0; i < TP_CLIPS; i++) {
    const tp_clip clip = {place.x, place.y, .yaw = way + within(random, 15 * TP_DEGREE)};
    if (fabsf(place.y) > kLane) return false;
    way = tp_clamp(clip.yaw + within(random, 20 * TP_DEGREE), -25 * TP_DEGREE, 25 * TP_DEGREE);
    place = tp_along(place, tp_heading(way), tp_random_uniform(random, kSpacing[0], kSpacing[1]));
    board->clips[i] = clip;
    const int swapped = tp_random_below(random, i + 1);
    board->colours[i] = board->colours[swapped];
    board->colours[swapped] = i;
  }
  return true;
}

// From the first clip's mouth to the last one's exit.
static float route_length(const tp_board *board) {
  float length = TP_CHANNEL_LENGTH;
  for (const tp_clip *clip = board->clips + 1; clip < board->clips + TP_CLIPS; clip++)
    length += hypotf(clip->x - clip[-1].x, clip->y - clip[-1].y);
  return length;
}

// A stiff cable springs out of most of its curl as it settles.
tp_board tp_board_lay(tp_random *random, bool stiff, bool badly_bent) {
  tp_board board = {.stiff = stiff};
  while (!lay_clips(random, &board)) continue;
  board.cut_off = TP_LONGEST_CABLE - route_length(&board) - kSpare;
  const tp_frame first = tp_clip_frame(board.clips);
  const float side = tp_random_below(random, 2) ? 1 : -1;
  const float curl = side * TP_DEGREE *
                     (badly_bent ? tp_random_uniform(random, 100, 200) * (stiff ? 0.5F : 1)
                                 : tp_random_uniform(random, 0, 45));
  const int curled = stiff ? TP_SHORT_LINKS : CURLED_LINKS;
  float yaw = board.clips->yaw / 2 + within(random, 15 * TP_DEGREE) + curl;
  const float back = tp_random_uniform(random, 0.025F, 0.045F) + (badly_bent ? 0.02F : 0);
  board.particles[0] = tp_transform(
      &first,
      tp_vec(-back, within(random, 0.02F) + (badly_bent ? side * 0.03F : 0), TP_CABLE_RADIUS));
  for (int link = 0; link < TP_LINKS; link++) {
    board.particles[link + 1] =
        tp_along(board.particles[link], tp_heading(yaw), -tp_cable_link(link));
    yaw -= link < curled ? curl / (float)curled : within(random, 10 * TP_DEGREE);
  }
  return board;
}

tp_board tp_board_sample(tp_setting setting, uint64_t seed) {
  tp_random random = tp_random_stream(seed, BOARD_STREAM + setting);
  const bool stiff = setting == TP_BASES_HIDDEN || tp_random_below(&random, 2);
  const bool badly_bent = tp_random_uniform(&random, 0, 1) < kBadShare;
  tp_board board = tp_board_lay(&random, stiff, badly_bent);
  for (int i = 0; setting == TP_BASES_HIDDEN && i < TP_CLIPS; i++)
    board.clips[i].base = tp_random_below(&random, 2) ? TP_CLIP_BASE : 0;
  return board;
}

void tp_board_thread_first(tp_board *board) {
  const tp_frame first = tp_clip_frame(board->clips);
  float x = TP_CHANNEL_LENGTH + 2 * TP_ROUTED_LENGTH;
  for (int i = 0; i < TP_PARTICLES; x -= tp_cable_link(i++)) {
    const float raised = board->clips->base * tp_clamp(1.5F + x / 0.1F, 0, 1);
    board->particles[i] = tp_transform(&first, tp_vec(x, 0, TP_CABLE_RADIUS + raised));
  }
}

bool tp_is_engaged(const tp_board *board, int clip, float *length) {
  const tp_frame frame = tp_clip_frame(&board->clips[clip]);
  const float floor = board->clips[clip].base;
  float travelled = 0;
  for (int link = 0; link < TP_LINKS; link++) {
    const tp_vec3 front = tp_untransform(&frame, board->particles[link]),
                  back = tp_untransform(&frame, board->particles[link + 1]);
    // Just inside the mouth, where nothing can lie against the clip's face.
    const float inside = TP_CABLE_RADIUS / 2, share = (front.x - inside) / (front.x - back.x);
    const tp_vec3 at = tp_lerp(front, back, share);
    *length = travelled + share * tp_cable_link(link) + inside - TP_CHANNEL_LENGTH;
    if (front.x > inside && back.x <= inside && fabsf(at.y) < TP_CHANNEL_WIDTH / 2 &&
        at.z > floor && at.z < floor + TP_CHANNEL_HEIGHT)
      return true;
    travelled += tp_cable_link(link);
  }
  const tp_vec3 head = tp_untransform(&frame, board->particles[0]);
  *length = -hypotf(head.x - TP_CHANNEL_LENGTH, head.y);
  return false;
}

bool tp_is_routed(const tp_board *board, int clip) {
  float length = 0;
  return tp_is_engaged(board, clip, &length) && length >= TP_ROUTED_LENGTH;
}

int tp_routed_count(const tp_board *board) {
  int count = 0;
  while (count < TP_CLIPS && tp_is_routed(board, count)) count++;
  return count;
}

static bool straddles(const tp_vec3 *line, const tp_vec3 *other) {
  const tp_vec3 way = tp_sub(line[1], line[0]);
  return tp_cross(way, tp_sub(other[0], line[0])).z * tp_cross(way, tp_sub(other[1], line[0])).z <
         0;
}

bool tp_is_tangled(const tp_board *board) {
  const tp_vec3 *points = board->particles;
  for (int a = 0; a < TP_LINKS; a++) {
    for (int b = a + 2; b < TP_LINKS; b++) {
      if (straddles(points + a, points + b) && straddles(points + b, points + a)) return true;
    }
  }
  return false;
}
