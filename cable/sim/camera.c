#include "cable/sim/camera.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clones.h"

enum {
  LOOK_STREAM = 0x100C,
  NOISE_STREAM = 0x9015E,
  MAX_SHAPES = TP_ROD_LINKS + TP_CLIP_BOXES + TP_HAND_PARTS + TP_MAX_ARM_PARTS,
  GRAIN = 61,
  NOISE_SPARE = 1 << 14,  // each shot takes its noise from another place in one long draw
  WIDTH = 384,
  HEIGHT = 192,
};
static const float kFocal = 360, kNearest = 0.02F;  // pixels, m
static const float kDepthNoise = 0.001F, kColourNoise = 3;

const uint8_t tp_clip_colours[TP_CLIPS][3] = {{215, 40, 40}, {30, 165, 60}, {45, 85, 225}};

// In the optical frame. A capsule lies along its frame's z, and its `half` is the radius twice and
// then half of its axis.
typedef struct {
  tp_frame frame;
  tp_vec3 half, colour;
  bool round;
  uint8_t label;
  int low[2], high[2];  // the columns and rows that it may cover
} shape;

typedef struct {
  const tp_camera_model *lens;
  const tp_frame *pose;
  shape shapes[MAX_SHAPES];
  int count;
} scene;

static void add_shape(scene *all, shape one) {
  const tp_camera_model *lens = all->lens;
  const tp_frame *pose = all->pose;
  one.frame = (tp_frame){tp_unrotate(pose, one.frame.x), tp_unrotate(pose, one.frame.y),
                         tp_unrotate(pose, one.frame.z), tp_untransform(pose, one.frame.origin)};
  // The box round it along the camera's axes, as seen from the lens.
  const float *axes = &one.frame.x.x, *centre = &one.frame.origin.x;
  float half[3];
  for (int i = 0; i < 3; i++)
    half[i] =
        fabsf(axes[6 + i]) * one.half.z +
        (one.round ? one.half.x : fabsf(axes[i]) * one.half.x + fabsf(axes[3 + i]) * one.half.y);
  const float near = tp_max(centre[2] - half[2], kNearest), far = centre[2] + half[2];
  if (!(far > near)) return;
  for (int i = 0; i < 2; i++) {
    const float focal = i ? lens->fy : lens->fx, middle = i ? lens->cy : lens->cx;
    const float size = (float)(i ? lens->height : lens->width);
    const float low = centre[i] - half[i], high = centre[i] + half[i];
    one.low[i] = (int)tp_clamp(ceilf(middle + focal * tp_min(low / near, low / far)), 0, size);
    one.high[i] =
        (int)tp_clamp(floorf(middle + focal * tp_max(high / near, high / far)), -1, size - 1);
  }
  if (one.low[0] <= one.high[0] && one.low[1] <= one.high[1]) all->shapes[all->count++] = one;
}

static void add_capsule(scene *all, tp_round_part part, tp_vec3 colour, uint8_t label) {
  const tp_vec3 way = tp_sub(part.ends[1], part.ends[0]);
  const tp_vec3 axis = tp_norm(way) > 1e-6F ? tp_unit(way) : tp_vec(0, 0, 1);
  add_shape(all, (shape){tp_frame_across(tp_along(part.ends[0], way, 0.5F), axis),
                         {part.radius, part.radius, tp_norm(way) / 2},
                         colour,
                         true,
                         label,
                         .low = {0}});
}

// These two take a unit ray in the shape's frame. They return how far along it the shape is met, or
// infinity, and how squarely the surface faces it there.
static float meet_capsule(const shape *one, tp_vec3 from, tp_vec3 way, float *facing) {
  const float radius = one->half.x, level = way.x * way.x + way.y * way.y + 1e-12F;
  const float middle = -(from.x * way.x + from.y * way.y) / level;
  const tp_vec3 nearest = tp_along(from, way, middle);
  const float room = radius * radius - nearest.x * nearest.x - nearest.y * nearest.y;
  if (room < 0) return INFINITY;
  // The ray meets the ball about that point of the axis which is level with its way into the tube.
  from.z -= tp_clamp(nearest.z - way.z * sqrtf(room / level), -one->half.z, one->half.z);
  const float along = -tp_dot(from, way);
  const tp_vec3 miss = tp_along(from, way, along);
  const float inside = radius * radius - tp_dot(miss, miss);
  if (inside < 0) return INFINITY;
  *facing = sqrtf(inside) / radius;
  return along - *facing * radius;
}

static float meet_box(const shape *one, tp_vec3 from, tp_vec3 way, float *facing) {
  float enters = -INFINITY, leaves = INFINITY;
  for (int i = 0; i < 3; i++) {
    const float slope = (&way.x)[i], rate = 1 / (fabsf(slope) + 1e-9F);
    const float middle = -(&from.x)[i] * copysignf(rate, slope), half = (&one->half.x)[i] * rate;
    if (middle - half > enters) enters = middle - half, *facing = fabsf(slope);
    leaves = tp_min(leaves, middle + half);
  }
  return enters < leaves ? enters : INFINITY;
}

static tp_vec3 draw_colour(tp_random *random, float low, float high) {
  const float red = tp_random_uniform(random, low, high),
              green = tp_random_uniform(random, low, high);
  return tp_vec(red, green, tp_random_uniform(random, low, high));
}

static void put_pixel(uint8_t *rgb, tp_vec3 colour, float light) {
  rgb[0] = (uint8_t)(light * colour.x);
  rgb[1] = (uint8_t)(light * colour.y);
  rgb[2] = (uint8_t)(light * colour.z);
}

// Over the board, whose own depth is then the limit.
TP_CLONED static void draw_row(const scene *all, int row, uint8_t *rgb, float *restrict depths,
                               uint8_t *labels) {
  const tp_camera_model lens = *all->lens;
  const tp_frame pose = *all->pose;
  const float y = ((float)row - lens.cy) / lens.fy, pitch = 1 / lens.fx;
  for (int column = 0; column < lens.width; column++) {
    const float fall = -(((float)column - lens.cx) * pitch * pose.x.z + y * pose.y.z + pose.z.z);
    depths[column] = pose.origin.z / tp_max(fall, 1e-3F);
  }
  for (const shape *one = all->shapes; one < all->shapes + all->count; one++) {
    if (row < one->low[1] || row > one->high[1]) continue;
    const tp_vec3 from = tp_untransform(&one->frame, tp_vec(0, 0, 0));
    for (int column = one->low[0]; column <= one->high[0]; column++) {
      const tp_vec3 ray = tp_unit(tp_vec(((float)column - lens.cx) * pitch, y, 1));
      const tp_vec3 way = tp_unrotate(&one->frame, ray);
      float facing = 0;
      const float depth = ray.z * (one->round ? meet_capsule(one, from, way, &facing)
                                              : meet_box(one, from, way, &facing));
      if (!(depth > 0 && depth < depths[column])) continue;
      depths[column] = depth;
      put_pixel(rgb + 3 * column, one->colour, 0.35F + 0.65F * tp_min(facing, 1));
      if (labels) labels[column] = one->label;
    }
  }
}

static void add_shapes(scene *all, const tp_board_scene *given, tp_random *random) {
  const tp_vec3 cable = draw_colour(random, 20, 130);
  const float grey = tp_random_uniform(random, 150, 230);
  for (int i = 0; i + 1 < given->points; i++)
    add_capsule(all, (tp_round_part){{given->line[i], given->line[i + 1]}, TP_CABLE_RADIUS}, cable,
                TP_MASK_CABLE);
  for (int i = 0; i < given->robot_parts; i++)
    add_capsule(all, given->robot[i], tp_vec(grey, grey, grey), TP_MASK_HAND);
  for (int i = 0; i < TP_CLIP_BOXES; i++) {
    const tp_solid part = tp_clip_part(&given->clips[i / TP_CLIP_PARTS], i % TP_CLIP_PARTS);
    const int number = given->colours[i / TP_CLIP_PARTS];
    const uint8_t *colour = tp_clip_colours[number];
    if (part.frame.origin.z > 0)
      add_shape(all, (shape){part.frame, tp_scale(part.size, 0.5F),
                             tp_vec(colour[0], colour[1], colour[2]),
                             .label = (uint8_t)(TP_MASK_FIRST_CLIP + number)});
  }
}

void tp_board_render(const tp_board_scene *given, const tp_camera_model *lens, const tp_frame *pose,
                     uint8_t *rgb, float *depths, uint8_t *labels) {
  scene all;
  all.lens = lens, all.pose = pose, all.count = 0;
  tp_random random = tp_random_stream(given->look, LOOK_STREAM);
  const tp_vec3 board = draw_colour(&random, 195, 245);
  add_shapes(&all, given, &random);
  const size_t width = (size_t)lens->width;
  uint8_t grain[TP_MAX_BOARD_WIDTH + GRAIN][3];
  for (size_t i = 0; i < GRAIN; i++)
    put_pixel(grain[i], board, tp_random_uniform(&random, 0.94F, 1));
  for (size_t i = GRAIN; i < width + GRAIN; i++) memcpy(grain[i], grain[i - GRAIN], 3);
  if (labels) memset(labels, TP_MASK_BOARD, width * lens->height);
  float own[TP_MAX_BOARD_WIDTH];
  for (int row = 0; row < lens->height; row++) {
    memcpy(rgb + 3 * row * width, grain[row * row % GRAIN], 3 * width);
    draw_row(&all, row, rgb + 3 * row * width, depths ? depths + row * width : own,
             labels ? labels + row * width : NULL);
  }
}

tp_frame tp_camera_aimed(tp_vec3 eye, tp_vec3 target) {
  const tp_vec3 ahead = tp_unit(tp_sub(target, eye));
  const tp_vec3 down = tp_unit(tp_cross(ahead, tp_vec(1, 0, 0)));
  return (tp_frame){tp_cross(down, ahead), down, ahead, eye};
}

tp_status tp_board_camera_open(const tp_camera_model *lens, const tp_frame *pose,
                               tp_board_camera *camera, tp_error *error) {
  tp_shot *shot = &camera->shot;
  *camera = (tp_board_camera){
      .shot.lens = lens ? *lens : tp_ideal_lens(WIDTH, HEIGHT, kFocal),
      .shot.pose =
          pose ? *pose : tp_camera_aimed(tp_vec(0.08F, -0.15F, 0.58F), tp_vec(0.08F, 0, 0))};
  if (shot->lens.width > TP_MAX_BOARD_WIDTH)
    return TP_REJECT(error, "a simulated camera is at most %d pixels wide", TP_MAX_BOARD_WIDTH);
  TP_TRY(tp_picture_allocate(shot->lens.width, shot->lens.height, &shot->colour, error));
  TP_TRY(tp_depth_allocate(shot->lens.width, shot->lens.height, &shot->depth, error));
  const size_t pixels = (size_t)shot->lens.width * shot->lens.height;
  camera->labels = malloc(pixels);
  camera->depth_noise = calloc(pixels + NOISE_SPARE, sizeof(float));
  camera->colour_noise = malloc(3 * pixels + NOISE_SPARE);
  if (!camera->labels || !camera->depth_noise || !camera->colour_noise) return TP_NO_MEMORY(error);
  tp_random random = tp_random_stream(0, NOISE_STREAM);
  for (size_t i = 0; i < pixels + NOISE_SPARE; i++)
    camera->depth_noise[i] = kDepthNoise * tp_random_normal(&random);
  for (size_t i = 0; i < 3 * pixels + NOISE_SPARE; i++)
    camera->colour_noise[i] = (int8_t)(camera->depth_noise[tp_random_below(&random, NOISE_SPARE)] *
                                       (kColourNoise / kDepthNoise));
  return TP_OK;
}

void tp_board_camera_close(tp_board_camera *camera) {
  tp_picture_free(&camera->shot.colour);
  free(camera->shot.depth.values);
  free(camera->labels);
  free(camera->depth_noise);
  free(camera->colour_noise);
  *camera = (tp_board_camera){0};
}

TP_CLONED static void add_noise(const tp_board_camera *camera, int first) {
  const int pixels = camera->shot.lens.width * camera->shot.lens.height;
  float *restrict depths = camera->shot.depth.values;
  uint8_t *restrict rgb = camera->shot.colour.rgb;
  const float *depth_noise = camera->depth_noise + first;
  const int8_t *colour_noise = camera->colour_noise + first;
  for (int i = 0; i < pixels; i++) depths[i] += depth_noise[i];
  for (int i = 0; i < 3 * pixels; i++) {
    const int16_t value = (int16_t)(rgb[i] + colour_noise[i]);
    rgb[i] = (uint8_t)(value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : value);
  }
}

void tp_board_camera_shoot(tp_board_camera *camera, const tp_cable *cable, const tp_round_part *arm,
                           int arm_parts, uint64_t look) {
  tp_vec3 line[TP_ROD_NODES];
  tp_round_part robot[TP_HAND_PARTS + TP_MAX_ARM_PARTS];
  for (int i = 0; i < TP_ROD_NODES; i++) line[i] = tp_lane(&cable->rod.at, i);
  tp_hand_parts(&cable->hand, cable->closure, robot);
  int parts = TP_HAND_PARTS;
  for (int i = 0; i < arm_parts && i < TP_MAX_ARM_PARTS; i++) robot[parts++] = arm[i];
  const tp_board_scene given = {
      cable->board.clips, cable->board.colours, line, cable->rod.links + 1, robot, parts, look};
  const tp_shot *shot = &camera->shot;
  tp_board_render(&given, &shot->lens, &shot->pose, shot->colour.rgb, shot->depth.values,
                  camera->labels);
  tp_random random = tp_random_stream(look, NOISE_STREAM + (uint64_t)cable->ticks);
  add_noise(camera, tp_random_below(&random, NOISE_SPARE));
}
