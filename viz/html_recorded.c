// The page's fields for what an episode recorded for it: images, the map's growth and meshes.
#include "viz/html.h"
#include "viz/replay.h"

// A pixel is one letter: a space for no return, and then the depths on a scale of equal ratios.
enum { FIRST_LETTER = '#', LEVELS = '~' - FIRST_LETTER + 1 };
enum { PIXELS = TP_LOGGED_ROWS * TP_LOGGED_COLUMNS };
static const float kNearest = 0.005F, kFarthest = 20;  // m

static void put_time(const tp_playback *replay, float frame, FILE *stream) {
  if (frame < (float)replay->frame_count) {
    fprintf(stream, "%.3f,", replay->frames[(int)tp_max(frame, 0)].time);
  } else {
    fputs("1e9,", stream);
  }
}

static void put_timed(const tp_playback *replay, const char *key, tp_timed_points points,
                      FILE *stream) {
  const tp_timed_point *end = points.all + points.count;
  if (points.count == 0) return;
  fprintf(stream, "\n%s:{points:[", key);
  for (const tp_timed_point *at = points.all; at < end; at++) tp_page_point(stream, at->place);
  fputs("],from:[", stream);
  for (const tp_timed_point *at = points.all; at < end; at++) put_time(replay, at->from, stream);
  fputs("],until:[", stream);
  for (const tp_timed_point *at = points.all; at < end; at++) put_time(replay, at->until, stream);
  fputs("]},", stream);
}

static void put_depths(const float *depths, FILE *stream) {
  float near = kFarthest, far = kNearest;
  for (int i = 0; i < PIXELS; i++) {
    if (depths[i] <= 0) continue;
    near = tp_clamp(depths[i], kNearest, near);
    far = tp_clamp(depths[i], far, kFarthest);
  }
  char letters[PIXELS + 1] = "";
  const float span = logf(tp_max(far / near, 1.001F));
  for (int i = 0; i < PIXELS; i++) {
    const float share = tp_clamp(logf(tp_max(depths[i], near) / near) / span, 0, 1);
    letters[i] = (char)(depths[i] <= 0 ? ' ' : FIRST_LETTER + lroundf(share * (LEVELS - 1)));
  }
  fprintf(stream, "near:%.4f,far:%.4f,", near, far);
  tp_page_text(stream, "depths", letters);
}

void tp_put_recorded(const tp_playback *replay, FILE *stream) {
  const tp_replay_data *data = &replay->recorded;
  put_timed(replay, "seen", data->returns, stream);
  put_timed(replay, "haze", data->hidden, stream);
  fputs("\nimages:[", stream);
  for (int i = 0; i < data->cameras.image_count; i++) {
    const tp_logged_image *image = &data->cameras.images[i];
    fprintf(stream, "{camera:%d,columns:%d,rows:%d,focal:%.2f,time:", image->camera,
            TP_LOGGED_COLUMNS, TP_LOGGED_ROWS, image->focal);
    put_time(replay, (float)image->frame, stream);
    fputs("pose:", stream);
    tp_page_frame(stream, &image->pose);
    put_depths(&image->depths[0][0], stream);
    fputs("},", stream);
  }
  fputs("],\nmeshes:[", stream);
  const int links = tp_link_triangle_count(&data->meshes) ? replay->robot.arm.joint_count + 1 : 0;
  for (const tp_mesh *mesh = data->meshes.links; mesh < data->meshes.links + links; mesh++)
    tp_page_points(stream, (const tp_vec3 *)mesh->triangles, 3 * mesh->count, 1);
  fputs("],", stream);
}
