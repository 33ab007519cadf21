// The V4L2 driver against a stand-in for the kernel, whose buffers are pages of a file.
#include <errno.h>
#include <string.h>
#include <sys/time.h>
#include <turbojpeg.h>

// After the time types, which it uses.
#include <linux/videodev2.h>

#include "drivers/camera.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

enum { SIDE = 16, STRIDE = 2 * SIDE + 8, PAGE = 65536, BUFFERS = 2 };

static struct {
  uint32_t format, used;
  bool queued[BUFFERS], streaming, broken;
  int frames;
} camera;

static int exchange_buffer(unsigned long request, struct v4l2_buffer *buffer) {
  if (buffer->type != V4L2_BUF_TYPE_VIDEO_CAPTURE || buffer->memory != V4L2_MEMORY_MMAP) return -1;
  if (request == VIDIOC_DQBUF) buffer->index = camera.frames++ % BUFFERS;
  if (buffer->index >= BUFFERS) return -1;
  bool *queued = &camera.queued[buffer->index];
  if (request == VIDIOC_DQBUF ? !camera.streaming || !*queued : *queued) return -1;
  *queued = request == VIDIOC_QBUF;
  buffer->length = PAGE;
  buffer->m.offset = buffer->index * PAGE;
  buffer->bytesused = camera.used;
  buffer->flags = camera.broken ? V4L2_BUF_FLAG_ERROR : 0;
  return 0;
}

static int kernel(int fd, unsigned long request, void *argument) {
  (void)fd;
  errno = EINVAL;
  switch (request) {
    case VIDIOC_QUERYCAP:
      ((struct v4l2_capability *)argument)->capabilities =
          V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_S_FMT:
      ((struct v4l2_format *)argument)->fmt.pix =
          (struct v4l2_pix_format){SIDE, SIDE, camera.format, .bytesperline = STRIDE};
      return 0;
    case VIDIOC_REQBUFS:
      ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
      return 0;
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
      camera.streaming = request == VIDIOC_STREAMON;
      return 0;
    default:
      return exchange_buffer(request, argument);
  }
}

static tp_status take(uint32_t format, const uint8_t *frame, size_t size, int width,
                      tp_picture *picture, tp_error *error) {
  static uint8_t pages[BUFFERS][PAGE];
  tp_rig_camera settings = {TP_CAMERA_V4L2, .width = width, .height = SIDE};
  for (int i = 0; i < BUFFERS; i++) memcpy(pages[i], frame, size);
  snprintf(settings.address.name, TP_ADDRESS_SIZE, "%s",
           scratch_bytes("video", pages, sizeof pages));

  memset(camera.queued, 0, sizeof camera.queued);
  camera.format = format;
  camera.used = (uint32_t)size;
  *picture = (tp_picture){0};
  return tp_v4l2_take(&settings, kernel, picture, error);
}

static void expect_red(tp_picture *picture) {
  for (int i = 0; i < 3 * SIDE * SIDE; i++) expect_near(picture->rgb[i], i % 3 ? 0 : 255, 3);
  tp_picture_free(picture);
}

static void padded_yuyv_becomes_rgb(void **state) {
  (void)state;
  uint8_t frame[SIDE * STRIDE] = {0};
  for (int i = 0; i < SIDE * STRIDE; i++) {
    if (i % STRIDE < 2 * SIDE) frame[i] = (uint8_t[]){81, 90, 81, 240}[i % 4];  // BT.601's red
  }
  tp_picture picture;
  tp_error error;
  expect_ok(take(V4L2_PIX_FMT_YUYV, frame, sizeof frame, SIDE, &picture, &error));
  expect_red(&picture);
  expect_failure(take(V4L2_PIX_FMT_YUYV, frame, sizeof frame, 640, &picture, &error), TP_DEVICE,
                 "offers 16 by 16");
  expect_failure(take(V4L2_PIX_FMT_YUYV, frame, sizeof frame / 2, SIDE, &picture, &error),
                 TP_DEVICE, "camera");
  tp_picture_free(&picture);
  camera.broken = true;
  expect_failure(take(V4L2_PIX_FMT_YUYV, frame, sizeof frame, SIDE, &picture, &error), TP_DEVICE,
                 "camera");
  camera.broken = false;
  tp_picture_free(&picture);
}

static void motion_jpeg_needs_no_huffman_tables(void **state) {
  (void)state;
  uint8_t red[SIDE * SIDE][3] = {0}, *jpeg = NULL;
  unsigned long size = 0;
  for (int i = 0; i < SIDE * SIDE; i++) red[i][0] = 255;
  tjhandle encoder = tjInitCompress();
  assert_int_equal(
      tjCompress2(encoder, red[0], SIDE, 0, SIDE, TJPF_RGB, &jpeg, &size, TJSAMP_422, 95, 0), 0);
  const unsigned long whole = size;
  for (size_t at = 2; jpeg[at + 1] != 0xDA;) {
    const size_t length = 2 + 256U * jpeg[at + 2] + jpeg[at + 3];
    if (jpeg[at + 1] != 0xC4) {
      at += length;
      continue;
    }
    size -= length;
    memmove(jpeg + at, jpeg + at + length, size - at);
  }
  assert_true(size < whole);
  tp_picture picture;
  tp_error error;
  expect_ok(take(V4L2_PIX_FMT_MJPEG, jpeg, size, SIDE, &picture, &error));
  expect_red(&picture);
  tjFree(jpeg);
  tjDestroy(encoder);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(padded_yuyv_becomes_rgb),
                                     cmocka_unit_test(motion_jpeg_needs_no_huffman_tables)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
