#include "kernels/cuda/block_linear.cuh"
#include "kernels/cuda/block_rows.cuh"
#include "kernels/cuda/gradients.cuh"

namespace tp_cuda {
namespace {

// A block owns a tile of one gradient, and its warps take the rows in turn.
constexpr int kTile = kDepth;
constexpr int kWarps = kBlock / kWarp;

// A lane's part of a tile: 4 outputs by 8 inputs.
using Tile = Patch<kRight>;

__device__ Tile rounded_products(const Source &dy, const Source &x, int output, int input) {
  Patch<kLeft> halves[2] = {};
#pragma unroll 1
  for (int row = warp_in_block() * kDepth; row < dy.rows; row += kWarps * kDepth) {
    const Patch<kRight> slopes = read_columns<kRight>(dy, output, row);
    const auto right = rounded(read_columns<kRight>(x, input, row));
    const auto left = rounded(slopes);
    multiply_add(halves[0], {{left.line[0], left.line[1]}}, right);
    multiply_add(halves[1], {{left.line[2], left.line[3]}}, right);
  }
  return {{halves[0].line[0], halves[0].line[1], halves[1].line[0], halves[1].line[1]}};
}

__device__ Tile exact_products(const Source &dy, const Source &x, int output, int input) {
  constexpr int kAtOnce = 8;
  Tile tile = {};
  output += first_line_of_lane(kRight);
  input += first_depth_of_lane();
#pragma unroll 1
  for (int first = warp_in_block() * kAtOnce; first < dy.rows; first += kWarps * kAtOnce) {
    ThreeQuads held[kAtOnce];
#pragma unroll
    for (int r = 0; r < kAtOnce; r++) {
      held[r] = {dy.read<kQuad>(first + r, output), x.read<kQuad>(first + r, input),
                 x.read<kQuad>(first + r, input + kQuad)};
    }
#pragma unroll
    for (const ThreeQuads &row : held) {
#pragma unroll
      for (int i = 0; i < kRight * kQuad; i++) {
        const float slope = row.first.at[i / kQuad];
        tile.line[i / kQuad].at[i % kQuad] += slope * row.second.at[i % kQuad];
        tile.line[i / kQuad].at[kQuad + i % kQuad] += slope * row.third.at[i % kQuad];
      }
    }
  }
  return tile;
}

// Adds up `parts` tiles of `rows` rows in shared memory, in a fixed order, onto the sums.
__device__ void add_parts(int parts, int rows, const Target &sums, int first_row,
                          int first_column) {
  const int at = static_cast<int>(threadIdx.x) * kQuad;
  const int row = first_row + at / kTile;
  const int column = first_column + at % kTile;
  Quad sum = at < rows * kTile ? sums.read<kQuad>(row, column) : Quad{};
  __syncthreads();
  if (at >= rows * kTile) return;
#pragma unroll 8
  for (int p = 0; p < parts; p++) add_to(sum, load_as<Quad>(tp_shared + p * rows * kTile + at));
  sums.write(row, column, sum);
}

__device__ void sum_products(const Gradient &job, int tile) {
  const int across = static_cast<int>(groups_of(job.inputs, kTile));
  const int output = tile / across * kTile;
  const int input = tile % across * kTile;
  const Source dy = view(job.dy, {0, job.rows}, job.outputs);
  const Source x = view(job.x, {0, job.rows}, job.inputs);
  const Tile part =
      job.bf16 ? rounded_products(dy, x, output, input) : exact_products(dy, x, output, input);
  float *own = tp_shared + (warp_in_block() * kTile + first_line_of_lane(kRight)) * kTile;
#pragma unroll
  for (int l = 0; l < kRight; l++) store_as(own + l * kTile + first_depth_of_lane(), part.line[l]);
  add_parts(kWarps, kTile, view(job.sums, {0, job.outputs}, job.inputs), output, input);
}

__device__ void sum_columns(const Gradient &job, int tile) {
  constexpr int kLanes = kTile / kQuad;
  constexpr int kParts = kBlock / kLanes;
  constexpr int kAtOnce = 8;
  const int thread = static_cast<int>(threadIdx.x);
  const int column = tile * kTile + thread % kLanes * kQuad;
  const Source dy = view(job.dy, {0, job.rows}, job.outputs);
  Quad sum = {};
#pragma unroll 1
  for (int first = thread / kLanes; first < job.rows; first += kAtOnce * kParts) {
    Quad held[kAtOnce];
#pragma unroll
    for (int r = 0; r < kAtOnce; r++) held[r] = dy.read<kQuad>(first + r * kParts, column);
#pragma unroll
    for (const Quad &term : held) add_to(sum, term);
  }
  store_as(tp_shared + thread * kQuad, sum);
  add_parts(kParts, 1, view(job.sums, {0, 1}, job.outputs), 0, tile * kTile);
}

__global__ void __launch_bounds__(kBlock, 1)
    gradients_kernel(const __grid_constant__ Gradients all) {
  const int block = static_cast<int>(blockIdx.x);
  int index = 0;
  for (int step = kMaxGradients / 2; step > 0; step /= 2) {
    if (index + step < all.count && all.first_blocks[index + step] <= block) index += step;
  }
  const Gradient job = all.jobs[index];
  const int tile = block - all.first_blocks[index];
  job.x ? sum_products(job, tile) : sum_columns(job, tile);
}

void launch_gradients(Device &device) {
  Gradients &all = device.gradients;
  launch(device, {"gradients", dim3(all.first_blocks[all.count]), kBlock, kWarps * kTile * kTile},
         gradients_kernel, all);
  all = {};
}

// A thread takes four columns of a group of rows.
__global__ void slopes_kernel(Slopes a, int group_rows, float *group_sums) {
  const QuadPlace own = quad_of_thread(a.width);
  const int group = own.row;
  const int column = own.column;
  const Span all = {0, a.rows};
  const Source dy = view(a.dy, all, a.width);
  const Source before =
      view(a.activation == TP_IDENTITY ? nullptr : a.pre_activation, all, a.width);
  const int groups = static_cast<int>(groups_of(a.rows, group_rows));
  if (group >= groups) return;
  Quad sum = {};
  for (int first = group * group_rows; first < (group + 1) * group_rows; first += kGroupRows) {
    Quads held[kGroupRows];
#pragma unroll
    for (int r = 0; r < kGroupRows; r++) {
      held[r] = {dy.read<kQuad>(first + r, column), before.read<kQuad>(first + r, column)};
    }
#pragma unroll
    for (int r = 0; r < kGroupRows; r++) {
      if (first + r >= a.rows) continue;
      const Quad slopes = through_activation(a.activation, held[r].first, held[r].second);
      view(a.exact, all, a.width).write(first + r, column, slopes);
      write_rounded(a.rounded, first + r, column, a.width, slopes);
      add_to(sum, slopes);
    }
  }
  view(group_sums, {0, groups}, a.width).write(group, column, sum);
}

}  // namespace

void settle(Device &device) {
  end_chain(device);
  if (device.gradients.count > 0) launch_gradients(device);
  device.scratch_in_use = 0;
}

float *take_scratch(Device &device, size_t floats) {
  constexpr int kAlignment = 32;  // floats
  if (floats > kScratchFloats) {
    fail(device, "a gradient", "the layer is too wide");
    return nullptr;
  }
  if (device.scratch_in_use + floats > kScratchFloats) settle(device);
  float *room = device.scratch + device.scratch_in_use;
  device.scratch_in_use += groups_of(floats, kAlignment) * kAlignment;
  return room;
}

// Layers that share a parameter go in different launches, so that each sum has one owner.
void add_gradient(Device &device, const Gradient &gradient) {
  Gradients &all = device.gradients;
  if (!gradient.sums) return;
  bool must_wait = all.count == kMaxGradients;
  for (int i = 0; i < all.count; i++) must_wait |= all.jobs[i].sums == gradient.sums;
  if (must_wait) launch_gradients(device);
  const unsigned tiles = groups_of(gradient.outputs, kTile) * groups_of(gradient.inputs, kTile);
  all.jobs[all.count] = gradient;
  all.first_blocks[all.count + 1] = all.first_blocks[all.count] + static_cast<int>(tiles);
  all.count++;
}

int rows_of_group(int rows, int width) {
  const size_t floats = static_cast<size_t>(groups_of(rows, kGroupRows)) * width;
  return kGroupRows * static_cast<int>(groups_of(floats, kScratchFloats / 4));
}

void take_slopes(Device &device, const Slopes &slopes) {
  constexpr int kThreads = 4 * kWarp;
  if (slopes.rows == 0 || (!slopes.exact && !slopes.rounded && !slopes.sums)) return;
  const int group_rows = rows_of_group(slopes.rows, slopes.width);
  const size_t groups = groups_of(slopes.rows, group_rows);
  float *group_sums = slopes.sums ? take_scratch(device, groups * slopes.width) : nullptr;
  launch(device, thread_each("slopes", groups * groups_of(slopes.width, kQuad), kThreads),
         slopes_kernel, slopes, group_rows, group_sums);
  add_gradient(device,
               column_sums(group_sums, static_cast<int>(groups), slopes.width, slopes.sums));
}

}  // namespace tp_cuda
