#pragma once

#include <array>
#include <cstddef>

// As in SYCL, the last dimension varies fastest. It is dimension 0 inside an OpenCL C kernel.

namespace kweld {
namespace detail {

template <int Dimensions> class coordinates {
  static_assert(Dimensions >= 1 && Dimensions <= 3);

public:
  static constexpr int dimensions = Dimensions;

  constexpr coordinates() = default;
  constexpr coordinates(std::size_t first)
    requires(Dimensions == 1)
      : values_{first} {}
  constexpr coordinates(std::size_t first, std::size_t second)
    requires(Dimensions == 2)
      : values_{first, second} {}
  constexpr coordinates(std::size_t first, std::size_t second, std::size_t third)
    requires(Dimensions == 3)
      : values_{first, second, third} {}

  [[nodiscard]] constexpr std::size_t get(int dimension) const { return values_[dimension]; }
  constexpr std::size_t operator[](int dimension) const { return values_[dimension]; }
  constexpr std::size_t &operator[](int dimension) { return values_[dimension]; }
  constexpr bool operator==(const coordinates &) const = default;

private:
  std::array<std::size_t, Dimensions> values_{};
};

using triple = std::array<std::size_t, 3>;

template <int Dimensions>
constexpr triple fastest_first(const coordinates<Dimensions> &values, std::size_t unused) {
  triple result{unused, unused, unused};
  for (int d = 0; d < Dimensions; ++d)
    result[d] = values[Dimensions - 1 - d];
  return result;
}

} // namespace detail

template <int Dimensions = 1> class range : public detail::coordinates<Dimensions> {
public:
  using detail::coordinates<Dimensions>::coordinates;

  [[nodiscard]] constexpr std::size_t size() const {
    const detail::triple sizes = detail::fastest_first(*this, 1);
    return sizes[0] * sizes[1] * sizes[2];
  }
};

range(std::size_t) -> range<1>;
range(std::size_t, std::size_t) -> range<2>;
range(std::size_t, std::size_t, std::size_t) -> range<3>;

template <int Dimensions = 1> class id : public detail::coordinates<Dimensions> {
public:
  using detail::coordinates<Dimensions>::coordinates;
};

id(std::size_t) -> id<1>;
id(std::size_t, std::size_t) -> id<2>;
id(std::size_t, std::size_t, std::size_t) -> id<3>;

template <int Dimensions = 1> class nd_range {
public:
  static constexpr int dimensions = Dimensions;

  constexpr nd_range(range<Dimensions> global, range<Dimensions> local, id<Dimensions> offset = {})
      : global_(global), local_(local), offset_(offset) {}

  [[nodiscard]] constexpr range<Dimensions> get_global_range() const { return global_; }
  [[nodiscard]] constexpr range<Dimensions> get_local_range() const { return local_; }
  [[nodiscard]] constexpr id<Dimensions> get_offset() const { return offset_; }

private:
  range<Dimensions> global_;
  range<Dimensions> local_;
  id<Dimensions> offset_;
};

namespace detail {

/// Any of the ways to say which work-items run, fastest dimension first.
struct work_items {
  constexpr work_items(std::size_t count) : work_items(range<1>(count)) {}
  template <int Dimensions>
  constexpr work_items(range<Dimensions> size, id<Dimensions> first = {})
      : dimensions(Dimensions), global(fastest_first(size, 1)), offset(fastest_first(first, 0)) {}
  template <int Dimensions>
  constexpr work_items(const nd_range<Dimensions> &items)
      : work_items(items.get_global_range(), items.get_offset()) {
    local = fastest_first(items.get_local_range(), 1);
    has_local = true;
  }

  int dimensions;
  triple global;
  triple offset;
  triple local{};
  bool has_local = false;
};

} // namespace detail
} // namespace kweld
