// Normalising, adding and copying the rows that one block owns. They serve chains, and kernels of
// their own.
#ifndef KERNELS_CUDA_BLOCK_ROWS_CUH_
#define KERNELS_CUDA_BLOCK_ROWS_CUH_

#include "kernels/cuda/runs.cuh"

namespace tp_cuda {

// kLanes neighbouring lanes share a row. A warp's lanes stay together past the last row, since they
// all take part in each sum.
template <int kLanes>
struct RowLanes {
  int row, width;

  template <class Work>
  __device__ static void each_row(int rows, int width, const Work &work) {
    constexpr int kRowsOfWarp = kWarp / kLanes;
    for (int first = warp_in_block() * kRowsOfWarp; first < rows;
         first += warps_in_block() * kRowsOfWarp) {
      work(RowLanes{first + lane_in_warp() / kLanes, width});
    }
  }
  __device__ static int first_column() { return lane_in_warp() % kLanes * kQuad; }
  // As in for_each_quad.
  template <class Read, class Use>
  __device__ void each_quad(const Read &read, const Use &use) const {
    constexpr int kAtOnce = kLanes / 8;
#pragma unroll 1
    for (int first = first_column(); first < width; first += kAtOnce * kLanes * kQuad) {
      decltype(read(0)) held[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; i++) held[i] = read(first + i * kLanes * kQuad);
#pragma unroll
      for (int i = 0; i < kAtOnce; i++) {
        if (first + i * kLanes * kQuad < width) use(first + i * kLanes * kQuad, held[i]);
      }
    }
  }
  __device__ float mean(float value) const {
#pragma unroll
    for (int apart = kLanes / 2; apart > 0; apart /= 2) {
      value += __shfl_xor_sync(kAllLanes, value, apart);
    }
    return value / static_cast<float>(width);
  }
};

struct ThreeQuads {
  Quad first, second, third;
};

template <int kLanes>
__device__ void block_layer_norm(const tp_layer_norm_args &a, Span rows) {
  const Source x = view(a.x, rows, a.width);
  const Source gain = view(a.gain, {0, 1}, a.width);
  const Source bias = view(a.bias, {0, 1}, a.width);
  const Target y = view(a.y, rows, a.width);
  RowLanes<kLanes>::each_row(rows.count, a.width, [&](const RowLanes<kLanes> &lanes) {
    const auto read_x = [&](int column) { return x.read<kQuad>(lanes.row, column); };
    float sum = 0;
    lanes.each_quad(read_x, [&](int /*column*/, const Quad &quad) {
      for (const float value : quad.at) sum += value;
    });
    const float mean = lanes.mean(sum);
    float squares = 0;
    lanes.each_quad(read_x, [&](int column, const Quad &quad) {
      for (int i = 0; i < kQuad; i++) {
        squares += column + i < a.width ? (quad.at[i] - mean) * (quad.at[i] - mean) : 0;
      }
    });
    const float scale = 1 / sqrtf(lanes.mean(squares) + TP_LAYER_NORM_EPSILON);
    if (lanes.row >= rows.count) return;
    const size_t row = rows.first + lanes.row;
    lanes.each_quad(
        [&](int column) {
          return ThreeQuads{read_x(column), gain.read<kQuad>(0, column),
                            bias.read<kQuad>(0, column)};
        },
        [&](int column, const ThreeQuads &read) {
          Quad quad = read.third;
          for (int i = 0; i < kQuad; i++) {
            quad.at[i] += (read.first.at[i] - mean) * scale * read.second.at[i];
          }
          y.write(lanes.row, column, quad);
          write_rounded(a.rounded_y, row, column, a.width, quad);
        });
    if (!a.statistics || lanes.first_column() > 0) return;
    a.statistics[2 * row] = mean;
    a.statistics[2 * row + 1] = scale;
  });
}

// A parameter's gradient is first summed over groups of so many rows.
constexpr int kGroupRows = 8;

struct NormBackwardStep {
  tp_layer_norm_backward_args a;
  int groups;                    // of each block
  float *gain_sums, *bias_sums;  // [blocks, groups, width]
};

inline __device__ void sum_norm_groups(const NormBackwardStep &step, Span rows) {
  const tp_layer_norm_backward_args &a = step.a;
  const int group_rows = static_cast<int>(groups_of(rows.count, step.groups));
  const size_t first_group = static_cast<size_t>(blockIdx.x) * step.groups;
  for (int task = static_cast<int>(threadIdx.x); task < step.groups * a.width;
       task += static_cast<int>(blockDim.x)) {
    const int first = task / a.width * group_rows;
    const int end = first + group_rows < rows.count ? first + group_rows : rows.count;
    float of_gain = 0;
    float of_bias = 0;
#pragma unroll 8
    for (int r = first; r < end; r++) {
      const size_t row = rows.first + r;
      const size_t at = row * a.width + task % a.width;
      of_gain += a.dy[at] * (a.x[at] - a.statistics[2 * row]) * a.statistics[2 * row + 1];
      of_bias += a.dy[at];
    }
    step.gain_sums[first_group * a.width + task] = of_gain;
    step.bias_sums[first_group * a.width + task] = of_bias;
  }
}

template <int kLanes>
__device__ void block_layer_norm_backward(const NormBackwardStep &step, Span rows) {
  const tp_layer_norm_backward_args &a = step.a;
  sum_norm_groups(step, rows);
  if (a.dx == a.dy) __syncthreads();
  const Source x = view(a.x, rows, a.width);
  const Source dy = view(a.dy, rows, a.width);
  const Source gain = view(a.gain, {0, 1}, a.width);
  const Source old_dx = view<const float>(a.accumulate ? a.dx : nullptr, rows, a.width);
  const Target dx = view(a.dx, rows, a.width);
  RowLanes<kLanes>::each_row(rows.count, a.width, [&](const RowLanes<kLanes> &lanes) {
    const auto statistics = view(a.statistics, rows, 2).template read<2>(lanes.row, 0);
    // The normalised x, the gradient with respect to it, and what dx holds.
    const auto read = [&](int column) {
      ThreeQuads quads = {x.read<kQuad>(lanes.row, column), dy.read<kQuad>(lanes.row, column),
                          old_dx.read<kQuad>(lanes.row, column)};
      const Quad gains = gain.read<kQuad>(0, column);
      for (int i = 0; i < kQuad; i++) {
        quads.first.at[i] = (quads.first.at[i] - statistics.at[0]) * statistics.at[1];
        quads.second.at[i] *= gains.at[i];
      }
      return quads;
    };
    float shift = 0;
    float stretch = 0;
    lanes.each_quad(read, [&](int /*column*/, const ThreeQuads &quads) {
      for (int i = 0; i < kQuad; i++) {
        shift += quads.second.at[i];
        stretch += quads.second.at[i] * quads.first.at[i];
      }
    });
    shift = lanes.mean(shift);
    stretch = lanes.mean(stretch);
    lanes.each_quad(read, [&](int column, const ThreeQuads &quads) {
      Quad quad = quads.third;
      for (int i = 0; i < kQuad; i++) {
        quad.at[i] += (quads.second.at[i] - shift - quads.first.at[i] * stretch) * statistics.at[1];
      }
      dx.write(lanes.row, column, quad);
    });
  });
}

inline __device__ void block_add_rows(const tp_add_rows_args &a, Span rows) {
  const Source x = view(a.x, rows, a.width);
  const Source table = view(a.table, {0, a.period}, a.width);
  const Target y = view(a.y, rows, a.width);
  for_each_quad(
      rows.count, a.width,
      [&](int row, int column) {
        return Quads{x.read<kQuad>(row, column),
                     table.read<kQuad>((rows.first + row) / a.repeat % a.period, column)};
      },
      [&](int row, int column, Quads read) {
        add_to(read.first, read.second);
        y.write(row, column, read.first);
        write_rounded(a.rounded_y, rows.first + row, column, a.width, read.first);
      });
}

// Here the block owns rows of the table, and sums all of dy's that belong to them.
inline __device__ void block_add_rows_backward(const tp_add_rows_backward_args &a, Span entries) {
  const size_t cycle = static_cast<size_t>(a.period) * a.repeat;
  for (int task = static_cast<int>(threadIdx.x); task < entries.count * a.width;
       task += static_cast<int>(blockDim.x)) {
    const size_t entry = entries.first + task / a.width;
    float &total = a.dtable[entry * a.width + task % a.width];
    float sum = a.of_activation && !a.accumulate ? 0 : total;
    for (size_t first = entry * a.repeat; first < static_cast<size_t>(a.rows); first += cycle) {
      const float *terms = a.dy + first * a.width + task % a.width;
      const int left = a.rows - static_cast<int>(first);
#pragma unroll 8
      for (int r = 0; r < (left < a.repeat ? left : a.repeat); r++) {
        sum += terms[static_cast<size_t>(r) * a.width];
      }
    }
    total = sum;
  }
}

// Rows may be long and few, so threads run along them. The block copies `columns` of each.
inline __device__ void block_copy_rows(const tp_copy_rows_args &a, Span rows, Span columns) {
  constexpr int kAtOnce = 4;
  const int step = static_cast<int>(blockDim.x) * kQuad;
  const Source from = view(a.from + columns.first, rows, columns.count, a.from_stride);
  const Target to = view(a.to + columns.first, rows, columns.count, a.to_stride);
  for (int row = 0; row < rows.count; row++) {
#pragma unroll 1
    for (int first = static_cast<int>(threadIdx.x) * kQuad; first < columns.count;
         first += kAtOnce * step) {
      Quads held[kAtOnce] = {};
#pragma unroll
      for (int i = 0; i < kAtOnce; i++) {
        held[i].first = from.read<kQuad>(row, first + i * step);
        if (a.accumulate) held[i].second = to.read<kQuad>(row, first + i * step);
      }
#pragma unroll
      for (int i = 0; i < kAtOnce; i++) {
        if (a.accumulate) add_to(held[i].first, held[i].second);
        to.write(row, first + i * step, held[i].first);
      }
    }
  }
}

}  // namespace tp_cuda

#endif
