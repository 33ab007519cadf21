// Finds the pointers among a kernel's arguments, so that one into the host's memory is refused:
// an emulated kernel would read it happily.
#ifndef TESTS_CUDA_SHIM_POINTER_FIELDS_H_
#define TESTS_CUDA_SHIM_POINTER_FIELDS_H_

#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

namespace shim {

inline char pointer_mark;

// Initialises one scalar: a pointer to the mark, anything else to zero. It cannot become a struct
// or an array, so a list of them runs through nested ones field by field.
struct Marker {
  template <class Field, class = std::enable_if_t<std::is_scalar_v<Field>>>
  operator Field() const {
    if constexpr (std::is_pointer_v<Field>) {
      return static_cast<Field>(static_cast<void *>(&pointer_mark));
    }
    return Field{};
  }
};

template <size_t>
using NthMarker = Marker;

// Compiles unless T has fewer scalars than there are indices.
template <class T, size_t... kIndices>
auto marked(std::index_sequence<kIndices...> /*indices*/) -> decltype(T{NthMarker<kIndices>{}...}) {
  return T{NthMarker<kIndices>{}...};
}

template <class T, size_t kCount, class = void>
constexpr bool kHolds = false;
template <class T, size_t kCount>
constexpr bool
    kHolds<T, kCount, std::void_t<decltype(marked<T>(std::make_index_sequence<kCount>{}))>> = true;

template <class T, size_t kLow = 0, size_t kHigh = sizeof(T)>
constexpr size_t count_scalars() {
  constexpr size_t kMiddle = (kLow + kHigh + 1) / 2;
  if constexpr (kLow == kHigh) {
    return kLow;
  } else if constexpr (kHolds<T, kMiddle>) {
    return count_scalars<T, kMiddle, kHigh>();
  } else {
    return count_scalars<T, kLow, kMiddle - 1>();
  }
}

template <class T>
void collect_pointers(const T &argument, std::vector<const void *> &pointers) {
  static const T kMap = marked<T>(std::make_index_sequence<count_scalars<T>()>{});
  const auto word = [](const T &object, size_t offset) {
    const void *value = nullptr;
    memcpy(&value, reinterpret_cast<const char *>(&object) + offset, sizeof value);
    return value;
  };
  for (size_t offset = 0; offset + sizeof(void *) <= sizeof(T); offset += sizeof(void *)) {
    if (word(kMap, offset) == &pointer_mark) pointers.push_back(word(argument, offset));
  }
}

}  // namespace shim

#endif
