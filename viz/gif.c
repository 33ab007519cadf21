// Writes rendered frames as PNG or GIF.
#include <errno.h>
#include <gif_lib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/records/cheap_files.h"
#include "core/sensor/image.h"
#include "core/util/dynamic_library.h"
#include "viz/animation.h"
#include "viz/replay.h"

enum {
  COLOURS = 255,
  UNCHANGED = COLOURS,  // the transparent index, which keeps the frame before
  BINS = 1 << 18,       // six bits a channel
  MAX_GIF_FRAMES = 150,
  LAST_FRAME_DELAY = 200,  // hundredths of a second
};
static const double kShortestDelay = 0.1;  // s

// clang-format off
#define GIF_CALLS(X) \
  X(Open) X(CloseFile) X(SetGifVersion) X(PutScreenDesc) X(PutExtensionLeader) X(PutExtensionBlock) \
  X(PutExtensionTrailer) X(GCBToExtension) X(PutExtension) X(PutImageDesc) X(PutLine)
// clang-format on
#define DECLARE(name) __typeof__(EGif##name) *name;  // NOLINT(bugprone-macro-parentheses)
static const tp_library kGif = {"libgif.so.7", "EGif", GIF_CALLS(TP_WORD), "no_renderer",
                                .need = "animations need giflib (the package libgif7)"};

typedef struct {
  GIF_CALLS(DECLARE)
  GifColorType colours[COLOURS + 1];
  int counts[BINS];
  short nearest[BINS];  // one more than the palette's index; 0 until it is needed
  GifFileType *file;
  GifPixelType *shown, *row;
} gif_writer;

tp_status tp_write_png(tp_renderer *renderer, const tp_playback *replay, tp_output *output,
                       tp_error *error) {
  const tp_rendering *image = NULL;
  TP_TRY(tp_renderer_draw(renderer, replay->frame_count - 1, &image, error));
  return tp_picture_put(&(tp_picture){image->width, image->height, image->pixels}, output, error);
}

static int bin_of(const unsigned char *pixel) {
  return pixel[0] / 4 * 64 * 64 + pixel[1] / 4 * 64 + pixel[2] / 4;
}

static GifColorType colour_of(int bin) {
  return (GifColorType){bin / (64 * 64) * 4 + 2, bin / 64 % 64 * 4 + 2, bin % 64 * 4 + 2};
}

static int colour_distance(GifColorType a, GifColorType b) {
  const int red = a.Red - b.Red;
  const int green = a.Green - b.Green;
  const int blue = a.Blue - b.Blue;
  return red * red + green * green + blue * blue;
}

// Again and again, takes the colour that the palette so far serves worst. giflib 5.2 has no
// quantiser of its own.
static tp_status choose_palette(gif_writer *gif, tp_error *error) {
  struct {
    GifColorType colour;
    float weight;
    int distance;
  } *used = malloc(sizeof *used * BINS);
  if (!used) return TP_NO_MEMORY(error);
  int count = 0;
  for (int bin = 0; bin < BINS; bin++) {
    if (gif->counts[bin] == 0) continue;
    used[count].colour = colour_of(bin);
    used[count].weight = (float)gif->counts[bin];
    used[count++].distance = INT_MAX;
  }
  for (int c = 0; c < COLOURS; c++) {
    float worst = -1;
    for (int i = 0; i < count; i++) {
      const int distance = c ? colour_distance(used[i].colour, gif->colours[c - 1]) : INT_MAX;
      if (distance < used[i].distance) used[i].distance = distance;
      const float need = used[i].weight * (float)used[i].distance;
      if (need > worst) gif->colours[c] = used[i].colour;
      worst = tp_max(worst, need);
    }
  }
  free(used);
  return TP_OK;
}

static GifPixelType index_of(gif_writer *gif, int bin) {
  if (gif->nearest[bin] == 0) {
    int least = INT_MAX;
    for (int c = 0; c < COLOURS; c++) {
      const int distance = colour_distance(colour_of(bin), gif->colours[c]);
      if (distance >= least) continue;
      least = distance;
      gif->nearest[bin] = (short)(c + 1);
    }
  }
  return (GifPixelType)(gif->nearest[bin] - 1);
}

static int write_bytes(GifFileType *file, const GifByteType *bytes, int count) {
  return (int)fwrite(bytes, 1, count, file->UserData);
}

static bool put_header(gif_writer *gif, const tp_picture *image) {
  const ColorMapObject palette = {
      .ColorCount = COLOURS + 1, .BitsPerPixel = 8, .Colors = gif->colours};
  const unsigned char forever[3] = {1, 0, 0};
  gif->SetGifVersion(gif->file, true);
  return gif->PutScreenDesc(gif->file, image->width, image->height, 8, 0, &palette) &&
         gif->PutExtensionLeader(gif->file, APPLICATION_EXT_FUNC_CODE) &&
         gif->PutExtensionBlock(gif->file, 11, "NETSCAPE2.0") &&
         gif->PutExtensionBlock(gif->file, sizeof forever, forever) &&
         gif->PutExtensionTrailer(gif->file) &&
         gif->PutExtension(gif->file, COMMENT_EXT_FUNC_CODE, sizeof TP_SIGNATURE - 1, TP_SIGNATURE);
}

static bool put_frame(gif_writer *gif, const tp_picture *image, int delay) {
  const GraphicsControlBlock control = {
      .DisposalMode = DISPOSE_DO_NOT, .DelayTime = delay, .TransparentColor = UNCHANGED};
  GifByteType bytes[4];
  gif->GCBToExtension(&control, bytes);
  bool written = gif->PutExtension(gif->file, GRAPHICS_EXT_FUNC_CODE, sizeof bytes, bytes) &&
                 gif->PutImageDesc(gif->file, 0, 0, image->width, image->height, false, NULL);
  for (int y = 0, i = 0; written && y < image->height; y++) {
    for (int x = 0; x < image->width; x++, i++) {
      const GifPixelType index = index_of(gif, bin_of(&image->rgb[3 * i]));
      gif->row[x] = index == gif->shown[i] ? UNCHANGED : index;
      gif->shown[i] = index;
    }
    written = gif->PutLine(gif->file, gif->row, image->width);
  }
  return written;
}

// The palette comes from the first and last frames.
static tp_status start_gif(gif_writer *gif, const tp_animation *animation, tp_output *output,
                           tp_error *error) {
  tp_picture drawn = {0};
  const tp_picture *image = &drawn;
  for (int end = 0; end < 2; end++) {
    TP_TRY(animation->draw(animation->self, end * (animation->count - 1), &drawn, &(double){0},
                           error));
    for (int i = 0; i < image->width * image->height; i++) {
      gif->counts[bin_of(&image->rgb[3 * i])]++;
    }
  }
  TP_TRY(choose_palette(gif, error));
  int code = 0;
  gif->file = gif->Open(output->stream, write_bytes, &code);
  gif->shown = malloc((size_t)image->width * image->height);
  gif->row = malloc(image->width);
  if (!gif->file || !gif->shown || !gif->row) return TP_NO_MEMORY(error);
  memset(gif->shown, UNCHANGED, (size_t)image->width * image->height);
  return put_header(gif, image) ? TP_OK : tp_file_failure(output->path, "write", errno, error);
}

static tp_status put_frames(gif_writer *gif, const tp_animation *animation, tp_output *output,
                            tp_error *error) {
  for (int frame = 0; frame < animation->count; frame++) {
    tp_picture image = {0};
    double seconds = 0;
    TP_TRY(animation->draw(animation->self, frame, &image, &seconds, error));
    const int delay = frame + 1 < animation->count ? (int)lround(100 * seconds) : LAST_FRAME_DELAY;
    if (!put_frame(gif, &image, delay)) return tp_file_failure(output->path, "write", errno, error);
    tp_progress_show(animation->progress, frame + 1, animation->count);
  }
  return TP_OK;
}

tp_status tp_write_animation(const tp_animation *animation, tp_output *output, tp_error *error) {
  gif_writer *gif = calloc(1, sizeof *gif);
  if (!gif) return TP_NO_MEMORY(error);
  tp_status status = tp_load_library(&kGif, gif, error);
  if (status == TP_OK) status = start_gif(gif, animation, output, error);
  if (status == TP_OK) status = put_frames(gif, animation, output, error);
  int code = 0;
  if (gif->file) gif->CloseFile(gif->file, &code);  // a failed write shows at the output's commit
  free(gif->shown);
  free(gif->row);
  free(gif);
  return status;
}

typedef struct {
  tp_renderer *renderer;
  double period;
  int last, stride;  // control steps
} arm_animation;

static tp_status draw_arm(void *self, int number, tp_picture *picture, double *seconds,
                          tp_error *error) {
  const arm_animation *arm = self;
  const int frame = number * arm->stride < arm->last ? number * arm->stride : arm->last;
  const tp_rendering *image = NULL;
  TP_TRY(tp_renderer_draw(arm->renderer, frame, &image, error));
  *picture = (tp_picture){image->width, image->height, image->pixels};
  *seconds = arm->period * (arm->last - frame < arm->stride ? arm->last - frame : arm->stride);
  return TP_OK;
}

tp_status tp_write_gif(tp_renderer *renderer, const tp_playback *replay, tp_output *output,
                       tp_error *error) {
  const tp_arm *arm = &replay->robot.arm;
  const int last = replay->frame_count - 1, shortest = tp_steps_in(arm, kShortestDelay);
  const int stride = shortest * (1 + last / (shortest * MAX_GIF_FRAMES));
  const tp_animation animation = {&(arm_animation){renderer, arm->period, last, stride}, draw_arm,
                                  1 + (last + stride - 1) / stride, replay->progress};
  return tp_write_animation(&animation, output, error);
}
