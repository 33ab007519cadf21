#include "cable/replay/page.h"

#include <stdlib.h>

#include "viz/html.h"

enum { ARM_KIND, HAND_KIND, CABLE_KIND };                       // the page's colours
static const float kBoardRim = 0.05F, kBoardThickness = 0.01F;  // m
static const uint8_t kBoardColour[3] = {232, 226, 212};

// The page may load no image, so each picture is decoded into a canvas. The page rewrites its
// clock at every frame that it shows.
static const char kStrip[] =
    "<script>\n"
    "function showPictures({names, stepOfFrame, steps}) {\n"
    "  const strip = Object.assign(document.createElement('div'), {id: 'pictures'});\n"
    "  strip.style.cssText = 'display: flex; gap: 8px; margin-top: 6px';\n"
    "  const canvases = steps[0].map((_, i) => {\n"
    "    const [figure, canvas] = ['div', 'canvas'].map((tag) => document.createElement(tag));\n"
    "    figure.style.cssText = 'flex: 1; min-width: 0; max-width: 384px; font-size: 12px';\n"
    "    canvas.style.cssText = 'display: block; width: 100%; image-rendering: pixelated';\n"
    "    figure.append(canvas, names[i]);\n"
    "    strip.append(figure);\n"
    "    return canvas;\n"
    "  });\n"
    "  const bytes = (url) => Uint8Array.from(atob(url.split(',')[1]), (c) => c.charCodeAt(0));\n"
    "  const decode = (url) => createImageBitmap(new Blob([bytes(url)]));\n"
    "  let wanted = null;\n"
    "  const show = async () => {\n"
    "    const step = Math.max(stepOfFrame[document.getElementById('slider').value], 0);\n"
    "    if (step === wanted) return;\n"
    "    wanted = step;\n"
    "    const images = await Promise.all(steps[step].map(decode));\n"
    "    if (step !== wanted) return;\n"
    "    images.forEach((image, i) => {\n"
    "      Object.assign(canvases[i], {width: image.width, height: image.height});\n"
    "      canvases[i].getContext('2d').drawImage(image, 0, 0);\n"
    "    });\n"
    "    strip.dataset.step = step;\n"
    "  };\n"
    "  document.getElementById('timeline').append(strip);\n"
    "  new MutationObserver(show).observe(document.getElementById('clock'), {childList: true});\n"
    "  show().then(() => dispatchEvent(new Event('resize')));\n"
    "}\n"
    "showPictures({";

// The board is drawn under all the places where the cable has been.
static void put_solids(const tp_route_recording *recording, const tp_board *board, FILE *stream) {
  tp_vec3 ends[2] = {{board->clips[TP_CLIPS - 1].x, board->clips[TP_CLIPS - 1].y, 0}};
  ends[1] = ends[0];
  for (int i = 0; i < recording->frame_count * TP_PARTICLES; i++) {
    const tp_vec3 at = recording->frames[i / TP_PARTICLES].particles[i % TP_PARTICLES];
    ends[0] = tp_vec(tp_min(ends[0].x, at.x), tp_min(ends[0].y, at.y), 0);
    ends[1] = tp_vec(tp_max(ends[1].x, at.x), tp_max(ends[1].y, at.y), 0);
  }
  const tp_solid slab = tp_solid_at(
      tp_add(tp_lerp(ends[0], ends[1], 0.5F), tp_vec(0, 0, -kBoardThickness / 2)), tp_vec(0, 0, 0),
      tp_add(tp_sub(ends[1], ends[0]), tp_vec(2 * kBoardRim, 2 * kBoardRim, kBoardThickness)),
      false);
  fprintf(stream, "floor:%ld,solids:[", tp_page_units(-kBoardThickness));
  tp_page_solid(stream, &slab, kBoardColour);
  for (int i = 0; i < TP_CLIPS * TP_CLIP_PARTS; i++) {
    const tp_solid part = tp_clip_part(&board->clips[i / TP_CLIP_PARTS], i % TP_CLIP_PARTS);
    if (part.frame.origin.z > 0)
      tp_page_solid(stream, &part, tp_clip_colours[board->colours[i / TP_CLIP_PARTS]]);
  }
  fputs("],", stream);
}

static void put_frames(const tp_route_recording *recording, const tp_routing *routing,
                       FILE *stream) {
  fputs("parts:[", stream);
  for (int i = 0; i < TP_LINKS; i++)
    fprintf(stream, "{radius:%ld,kind:%d},", tp_page_units(TP_CABLE_RADIUS), CABLE_KIND);
  for (int i = 0; i < recording->robot_parts; i++)
    fprintf(stream, "{radius:%ld,kind:%d},", tp_page_units(recording->frames->robot[i].radius),
            i < TP_HAND_PARTS ? HAND_KIND : ARM_KIND);
  fputs("],frames:[", stream);
  for (int i = 0; i < recording->frame_count; i++) {
    const tp_route_frame *frame = &recording->frames[i];
    fprintf(stream, "\n{time:%.2f,ends:[", frame->time);
    for (int end = 0; end < 2 * TP_LINKS; end++)
      tp_page_point(stream, frame->particles[(end + 1) / 2]);
    for (int end = 0; end < 2 * recording->robot_parts; end++)
      tp_page_point(stream, frame->robot[end / 2].ends[end % 2]);
    fputs("],tip:", stream);
    tp_page_points(stream, frame->particles, 1, 1);
    tp_page_text(stream, "note", tp_frame_text(routing, frame, (char[TP_DECISION_TEXT_SIZE]){0}));
    fputs("},", stream);
  }
  fputs("],", stream);
}

static tp_status put_pictures(const tp_route_recording *recording, FILE *stream, tp_error *error) {
  fprintf(stream, "%snames:[", kStrip);
  for (int i = 0; i < TP_STEP_PICTURES; i++) fprintf(stream, "'%s',", tp_step_picture_names[i]);
  fputs("],stepOfFrame:[", stream);
  for (int i = 0; i < recording->frame_count; i++)
    fprintf(stream, "%d,", recording->frames[i].step);
  fputs("],steps:[", stream);
  for (int step = 0; step < recording->step_count; step++) {
    const tp_picture *pictures = recording->steps[step].pictures;
    fputs("\n[", stream);
    for (int i = 0; i < TP_STEP_PICTURES && pictures[i].rgb; i++) {
      char *url = NULL;
      TP_TRY(tp_picture_url(&pictures[i], &url, error));
      fprintf(stream, "'%s',", url);
      free(url);
    }
    fputs("],", stream);
  }
  fputs("]});\n</script>\n", stream);
  return TP_OK;
}

tp_status tp_write_route_page(const tp_route_recording *recording, const tp_routing *routing,
                              FILE *stream, tp_error *error) {
  const bool failed = routing->ending.reason, is_simulated = recording->robot_parts > 0;
  const char *title = routing->board.stiff ? "A stiff cable" : "A flexible cable";
  tp_page_begin(stream, is_simulated ? title : "A cable, as it was seen",
                tp_outcome_text(routing, (char[TP_DECISION_TEXT_SIZE]){0}),
                failed ? routing->ending.message : NULL, failed);
  fputs("view:{target:[0.05,0,0],yaw:-1.75,pitch:0.7,distance:0.7},", stream);
  put_solids(recording, &routing->board, stream);
  put_frames(recording, routing, stream);
  tp_page_end(stream);
  return recording->step_count > 0 ? put_pictures(recording, stream, error) : TP_OK;
}
