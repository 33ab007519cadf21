// nanoflann's k-d tree behind one C function, for neighbours.py.
#include <cmath>
#include <nanoflann.hpp>

namespace {

struct Cloud {
  const float *points;
  size_t count;
  size_t kdtree_get_point_count() const { return count; }
  float kdtree_get_pt(size_t index, size_t axis) const { return points[3 * index + axis]; }
  template <class Box>
  bool kdtree_get_bbox(Box & /*box*/) const {
    return false;
  }
};

using Tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Cloud>, Cloud, 3>;

}  // namespace

extern "C" void find_nearest(const float *points, int point_count, const float *queries,
                             int query_count, int leaf_size, [[maybe_unused]] int threads,
                             float *distances) {
  const Cloud cloud = {points, static_cast<size_t>(point_count)};
  nanoflann::KDTreeSingleIndexAdaptorParams settings(leaf_size);
#if NANOFLANN_VERSION >= 0x150
  settings.n_thread_build = threads;
#endif
  const Tree tree(3, cloud, settings);
#pragma omp parallel for schedule(dynamic, 256) num_threads(threads)
  for (int i = 0; i < query_count; i++) {
    uint32_t nearest = 0;
    tree.knnSearch(queries + 3 * i, 1, &nearest, &distances[i]);
    distances[i] = std::sqrt(distances[i]);
  }
}
