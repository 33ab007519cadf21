// The census of voxels, against brute force.
#include <stdlib.h>

#include "core/util/random.h"
#include "infer/points/voxel_census.h"
#include "tests/support/expect.h"

enum { COUNT = 4 * TP_CENSUS_BATCH, SIDE = 24 };
static const float kVoxel = 0.01F;

typedef struct {
  int cells[COUNT][3];
  tp_vec3 points[COUNT];
} scatter;

// It is crowded at one side and sparse at the other, and no point lies near a voxel's face.
static void draw(scatter *drawn) {
  tp_random random = tp_random_stream(3, 0);
  for (int i = 0; i < COUNT; i++) {
    float at[3];
    const int side = i % 3 ? SIDE / 4 : SIDE;
    for (int k = 0; k < 3; k++) {
      drawn->cells[i][k] = tp_random_below(&random, side) - 3;
      at[k] = kVoxel * ((float)drawn->cells[i][k] + tp_random_uniform(&random, 0.2F, 0.8F));
    }
    drawn->points[i] = tp_vec(at[0], at[1], at[2]);
  }
}

// Of the first `count` points, those whose voxels lie within `steps` of one's.
static int count_near(const scatter *drawn, int count, int point, int steps) {
  int found = 0;
  for (int i = 0; i < count; i++) {
    bool near = true;
    for (int k = 0; k < 3; k++) near &= abs(drawn->cells[i][k] - drawn->cells[point][k]) <= steps;
    found += near;
  }
  return found;
}

static void counts_each_voxel_and_its_surround(void **state) {
  (void)state;
  scatter drawn;
  draw(&drawn);
  tp_census census = tp_census_make(kVoxel);
  tp_census_entry entries[COUNT];
  for (int first = 0; first < COUNT; first += TP_CENSUS_BATCH)
    assert_true(tp_census_add(&census, drawn.points + first, TP_CENSUS_BATCH, entries + first));
  for (int i = 0; i < COUNT; i++) {
    const int earlier = count_near(&drawn, i, i, 0);
    assert_int_equal(entries[i].earlier, earlier < TP_CENSUS_MOST ? earlier : TP_CENSUS_MOST);
    for (int over = 0; over < TP_CENSUS_MOST; over++) {
      assert_int_equal(tp_census_holds_over(&census, entries[i], over),
                       count_near(&drawn, COUNT, i, 0) > over);
      assert_int_equal(tp_census_surround_holds_over(&census, entries[i], over),
                       count_near(&drawn, COUNT, i, 1) > over);
    }
  }
  tp_census_free(&census);
}

static void thinning_keeps_the_first_of_each_voxel(void **state) {
  (void)state;
  scatter drawn;
  draw(&drawn);
  tp_vec3 kept[COUNT];
  tp_census census = tp_census_make(kVoxel);
  const int count = tp_census_thin(&census, drawn.points, COUNT, 2, kept);
  int expected = 0;
  for (int i = 0; i < COUNT; i++) {
    if (count_near(&drawn, i, i, 0) < 2)
      assert_memory_equal(&kept[expected++], &drawn.points[i], sizeof *kept);
  }
  assert_int_equal(count, expected);
  tp_census_free(&census);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(counts_each_voxel_and_its_surround),
      cmocka_unit_test(thinning_keeps_the_first_of_each_voxel),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
