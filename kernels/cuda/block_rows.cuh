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
  // A lane keeps so many quads from one pass to the next, and reads the rest of a wider row again.
  static constexpr int kHeld = 4;
  template <class Value>
  struct Held {
    Value at[kHeld];
  };
  int row, width;

  template <class Work>
  __device__ static void each_row(int rows, int width, const Work &work) {
    constexpr int kRowsOfWarp = kWarp / kLanes;
#pragma unroll 1
    for (int first = warp_in_block() * kRowsOfWarp; first < rows;
         first += warps_in_block() * kRowsOfWarp) {
      work(RowLanes{first + lane_in_warp() / kLanes, width});
    }
  }
  __device__ static int first_column() {
    return lane_in_warp() % kLanes * kQuad;
  }
  template <class Read>
  __device__ static auto hold(const Read &read) {
    Held<decltype(read(0))> held;
#pragma unroll
    for (int i = 0; i < kHeld; i++) held.at[i] = read(first_column() + i * kLanes * kQuad);
    return held;
  }
  // Calls use(column, read(column)) for the lane's quads, of which `held` are the first.
  template <class Value, class Read, class Use>
  __device__ void each_quad(const Held<Value> &held, const Read &read, const Use &use) const {
    constexpr int kStep = kLanes * kQuad;
#pragma unroll
    for (int i = 0; i < kHeld; i++) {
      if (first_column() + i * kStep < width) use(first_column() + i * kStep, held.at[i]);
    }
#pragma unroll 1
    for (int column = first_column() + kHeld * kStep; column < width; column += kStep) {
      use(column, read(column));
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

// What the steps below may be given for kAligned.
inline bool all_aligned(const tp_layer_norm_args &a) {
  return all_aligned(a.width, a.x, a.gain, a.bias, a.y);
}

inline bool all_aligned(const tp_layer_norm_backward_args &a) {
  return all_aligned(a.width, a.x, a.gain, a.dy, a.dx);
}

inline bool all_aligned(const tp_add_rows_args &a) {
  return all_aligned(a.width, a.x, a.table, a.y);
}

template <int kLanes, bool kAligned>
__device__ void block_layer_norm(const tp_layer_norm_args &a, Span rows) {
  const Source x = view(a.x, rows, a.width).as(kAligned);
  const Source gain = view(a.gain, {0, 1}, a.width).as(kAligned);
  const Source bias = view(a.bias, {0, 1}, a.width).as(kAligned);
  const Target y = view(a.y, rows, a.width).as(kAligned);
  RowLanes<kLanes>::each_row(rows.count, a.width, [&](const RowLanes<kLanes> &lanes) {
    const auto read = [&](int column) {
      return ThreeQuads{x.read<kQuad>(lanes.row, column), gain.read<kQuad>(0, column),
                        bias.read<kQuad>(0, column)};
    };
    const auto held = lanes.hold(read);
    float sum = 0;
    lanes.each_quad(held, read, [&](int /*column*/, const ThreeQuads &quads) {
      sum += (quads.first.at[0] + quads.first.at[1]) + (quads.first.at[2] + quads.first.at[3]);
    });
    const float mean = lanes.mean(sum);
    float squares = 0;
    lanes.each_quad(held, read, [&](int column, const ThreeQuads &quads) {
      for (int i = 0; i < kQuad; i++) {
        const float apart = kAligned || column + i < a.width ? quads.first.at[i] - mean : 0;
        squares += apart * apart;
      }
    });
    const float scale = 1 / sqrtf(lanes.mean(squares) + TP_LAYER_NORM_EPSILON);
    if (lanes.row >= rows.count) return;
    const size_t row = rows.first + lanes.row;
    lanes.each_quad(held, read, [&](int column, const ThreeQuads &quads) {
      Quad quad = quads.third;
      for (int i = 0; i < kQuad; i++) {
        quad.at[i] += (quads.first.at[i] - mean) * scale * quads.second.at[i];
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

// A thread takes four columns of a group of rows.
inline __device__ void sum_norm_groups(const NormBackwardStep &step, const Source &x,
                                       const Source &dy, const Source &statistics) {
  const int quads = static_cast<int>(groups_of(x.width, kQuad));
  const int group_rows = (x.rows + step.groups - 1) / step.groups;
  const Span groups = {static_cast<int>(blockIdx.x) * step.groups, step.groups};
#pragma unroll 1
  for (int task = static_cast<int>(threadIdx.x); task < step.groups * quads;
       task += static_cast<int>(blockDim.x)) {
    const int group = task / quads;
    const int column = task % quads * kQuad;
    Quad of_gain = {};
    Quad of_bias = {};
#pragma unroll 8
    for (int row = group * group_rows; row < (group + 1) * group_rows; row++) {
      const Quads read = {x.read<kQuad>(row, column), dy.read<kQuad>(row, column)};
      const auto own = statistics.read<2>(row, 0);
      for (int i = 0; i < kQuad; i++) {
        of_gain.at[i] += read.second.at[i] * (read.first.at[i] - own.at[0]) * own.at[1];
      }
      add_to(of_bias, read.second);
    }
    view(step.gain_sums, groups, x.width).as(x.aligned).write(group, column, of_gain);
    view(step.bias_sums, groups, x.width).as(x.aligned).write(group, column, of_bias);
  }
}

template <int kLanes, bool kAligned>
__device__ void block_layer_norm_backward(const NormBackwardStep &step, Span rows) {
  const tp_layer_norm_backward_args &a = step.a;
  const Source x = view(a.x, rows, a.width).as(kAligned);
  const Source dy = view(a.dy, rows, a.width).as(kAligned);
  const Source gain = view(a.gain, {0, 1}, a.width).as(kAligned);
  const Source all_statistics = view(a.statistics, rows, 2).as(false);
  const Source old_dx =
      view<const float>(a.accumulate ? a.dx : nullptr, rows, a.width).as(kAligned);
  const Target dx = view(a.dx, rows, a.width).as(kAligned);
  sum_norm_groups(step, x, dy, all_statistics);
  if (a.dx == a.dy) __syncthreads();
  RowLanes<kLanes>::each_row(rows.count, a.width, [&](const RowLanes<kLanes> &lanes) {
    const auto statistics = all_statistics.read<2>(lanes.row, 0);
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
    const auto held = lanes.hold(read);
    float shift = 0;
    float stretch = 0;
    lanes.each_quad(held, read, [&](int /*column*/, const ThreeQuads &quads) {
      for (int i = 0; i < kQuad; i++) {
        shift += quads.second.at[i];
        stretch += quads.second.at[i] * quads.first.at[i];
      }
    });
    shift = lanes.mean(shift);
    stretch = lanes.mean(stretch);
    lanes.each_quad(held, read, [&](int column, const ThreeQuads &quads) {
      Quad quad = quads.third;
      for (int i = 0; i < kQuad; i++) {
        quad.at[i] += (quads.second.at[i] - shift - quads.first.at[i] * stretch) * statistics.at[1];
      }
      dx.write(lanes.row, column, quad);
    });
  });
}

template <int kLanes, bool kAligned>
__device__ void block_add_rows(const tp_add_rows_args &a, Span rows) {
  const Source x = view(a.x, rows, a.width).as(kAligned);
  const Source table = view(a.table, {0, a.period}, a.width).as(kAligned);
  const Target y = view(a.y, rows, a.width).as(kAligned);
  for_each_quad<kLanes, 4>(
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
  const Source from = view(a.from + columns.first, rows, columns.count, a.from_stride);
  const Target to = view(a.to + columns.first, rows, columns.count, a.to_stride);
  by_alignment(from.aligned && to.aligned, [&](bool aligned) {
    for_each_quad<kBlock, 4>(
        rows.count, columns.count,
        [&](int row, int column) {
          return Quads{from.as(aligned).read<kQuad>(row, column),
                       a.accumulate ? to.as(aligned).read<kQuad>(row, column) : Quad{}};
        },
        [&](int row, int column, Quads read) {
          if (a.accumulate) add_to(read.first, read.second);
          to.as(aligned).write(row, column, read.first);
        });
  });
}

}  // namespace tp_cuda

#endif
