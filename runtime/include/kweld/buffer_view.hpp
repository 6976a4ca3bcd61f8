#pragma once

#include <kweld/export.hpp>
#include <kweld/property.hpp>
#include <kweld/range.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

// What buffers and accessors come to once their types are erased. Not for direct use.

namespace kweld::detail {

class buffer_state;

/// As much of a C++ type as can be compared with a kernel's parameter.
struct number_type {
  enum family : std::uint8_t { other, integer, floating };

  template <class T> static constexpr number_type of() {
    if constexpr (std::is_arithmetic_v<T>)
      return {std::is_integral_v<T> ? integer : floating, sizeof(T)};
    else
      return {};
  }

  bool operator==(const number_type &) const = default;

  family kind = other;
  std::uint8_t size = 0;
};

/// A box of bytes: `extent` counts the bytes of a row, the rows of a slice, and the slices.
struct region {
  [[nodiscard]] std::size_t size() const { return extent[0] * extent[1] * extent[2]; }

  std::size_t offset = 0;
  triple extent{0, 1, 1};
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
};

struct KWELD_API buffer_view {
  /// Makes a buffer. It reads `initial`, if not null, for as long as it lives.
  static buffer_view create(std::size_t element_size, const triple &elements, const void *initial,
                            bool initial_is_writable, property_list properties);

  /// These throw `errc::invalid` for a part that is out of bounds or a promotion that conflicts.
  [[nodiscard]] buffer_view part(std::size_t element_size, const triple &elements,
                                 const triple &first) const;
  [[nodiscard]] buffer_view reshaped(std::size_t element_size, const triple &elements) const;
  void add(property_list properties);

  /// Null copies nothing back.
  void set_final_data(void *host) const;
  void set_write_back(bool enabled) const;
  /// The first byte of `bytes` in host memory, which is up to date while the pointer lives.
  [[nodiscard]] std::shared_ptr<std::byte> on_host() const;

  std::shared_ptr<buffer_state> storage;
  region bytes;
  bool writes = true;
  bool discards = false;
  bool to_private = false;
  bool to_local = false;
};

} // namespace kweld::detail
