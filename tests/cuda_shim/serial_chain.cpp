// How much sooner a block ends a step of refinement than one thread for each path.
#include <cuda_runtime.h>

#include <vector>

#include "kernels/trajopt/refine.h"
#include "tests/cuda_shim/shim.h"

extern "C" {
#include "infer/points/point_bvh_build.h"
#include "tests/cuda_shim/one_thread.h"
#include "tests/support/walls.h"
}

namespace {

constexpr int kWaypoints = TP_PATH_WAYPOINTS;

// The team's size is a constant, and calls are inlined, as in a kernel.
template <class Memory, auto kElement, int kThreads, class Args>
long chain_of(const Args &args) {
  static Memory memory;
  const cudaLaunchConfig_t config = {dim3(args.count), dim3(kThreads), 0, nullptr};
  assert_null(shim::run_grid(
      config, [&]() __attribute__((flatten)) {
        kElement(&args, static_cast<int>(blockIdx.x), {static_cast<int>(threadIdx.x), kThreads},
                 &memory);
      }));
  return shim::longest_chain;
}

struct Turns {
  int count;
  bool wait;
};

// Two threads of different warps each work for a while, the second after any barrier.
void take_turns(const Turns *turns, int /*index*/, tp_team team, volatile int *sink) {
  for (int turn = 0; turn < 2; turn++) {
    for (int i = 0; i < 1000 && team.lane == turn * TP_WARP; i++) *sink = i;
    if (turns->wait) tp_team_sync(team);
  }
}

void chains_join_at_barriers_alone(void ** /*state*/) {
  const long apart = chain_of<int, take_turns, 2 * TP_WARP>(Turns{1, false});
  const long in_turn = chain_of<int, take_turns, 2 * TP_WARP>(Turns{1, true});
  expect_between(apart, 1000, 20000);
  expect_near(in_turn, 2 * apart, 100);
}

void a_block_takes_a_fiftieth_of_one_threads_steps(void ** /*state*/) {
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  const test_wall wall = {.x = 0.56F,
                          .pitch = 0.006F,
                          .y = {-0.2F, 0.2F},
                          .z = {0.2F, 0.6F},
                          .holes = {{0.004F, 0.385F, 0.06F, 0.02F}}};
  tp_cloud cloud = wall_cloud(&wall);
  tp_pool memory = {};
  std::vector<float> trials(size_t{kWaypoints} * arm->dof), best(trials.size());
  std::vector<float> scratch(tp_refine_scratch(kWaypoints, arm->dof));
  std::vector<tp_waypoint_cost> costs(size_t{2} * kWaypoints);
  tp_refinement state;
  tp_refine_batch batch = {{},     kWaypoints,    TP_LENGTH_WEIGHT, TP_SETTLED,   false,
                           &state, trials.data(), best.data(),      costs.data(), scratch.data()};
  batch.task.arm = arm;
  batch.task.obstacles.thinned = tp_point_bvh_build(cloud.points, cloud.count, &memory);
  batch.task.goal.point = tp_vec(0.64F, 0.01F, 0.39F);

  const auto seed = [&] {
    state = {};
    for (size_t i = 0; i < trials.size(); i++) trials[i] = arm->home[i % arm->dof];
  };
  const tp_evaluate_args pricing = {kWaypoints, batch};
  const tp_lm_step_args stepping = {1, batch};
  seed();
  const long priced = chain_of<tp_evaluate_memory, tp_evaluate_element, TP_WARP>(pricing);
  const long alone = chain_of<tp_lm_step_memory, lm_step_alone, 1>(stepping);
  seed();
  chain_of<tp_evaluate_memory, tp_evaluate_element, TP_WARP>(pricing);
  const long stepped = chain_of<tp_lm_step_memory, tp_lm_step_element, TP_REFINE_THREADS>(stepping);
  print_message("basic blocks in a chain: %ld to price and %ld to step, or %ld by one thread\n",
                priced, stepped, alone);
  assert_in_range(priced, 1, alone / 50);
  assert_in_range(stepped, 1, alone / 50);
  tp_pool_release(&memory);
  tp_cloud_free(&cloud);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {cmocka_unit_test(chains_join_at_barriers_alone),
                              cmocka_unit_test(a_block_takes_a_fiftieth_of_one_threads_steps)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
