#pragma once

#include <kweld/accessor.hpp>
#include <kweld/event.hpp>
#include <kweld/program.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

namespace kweld {
namespace detail {
struct command;
} // namespace detail

/// An argument to compile into the fused kernel: a scalar or a struct. Each new value compiles
/// again. Values are compared by their bits, without a struct's padding.
template <class T> struct constant {
  explicit constant(const T &given) : value(given) {}

  T value;
};

/// Collects one command: a kernel, a fill or a copy. `queue::submit` checks it.
class KWELD_API handler {
public:
  handler(const handler &) = delete;
  handler &operator=(const handler &) = delete;
  ~handler();

  void depends_on(const event &earlier);
  void depends_on(const std::vector<event> &earlier);

  template <class T, int D, access_mode Mode> void require(const accessor<T, D, Mode> &data) {
    detail::require(*this, data.view_);
  }

  template <class T, int D, access_mode Mode>
  void set_arg(int index, const accessor<T, D, Mode> &data) {
    set_buffer(index, data.view_, detail::number_type::of<T>());
  }
  /// The whole buffer, to read and write.
  template <class T, int D> void set_arg(int index, const buffer<T, D> &data) {
    set_buffer(index, data.view_, detail::number_type::of<T>());
  }
  template <class T, int D> void set_arg(int index, const local_accessor<T, D> &scratch) {
    set_local(index, scratch.byte_size(), detail::number_type::of<T>());
  }
  /// Null, or a pointer into unified shared memory.
  template <class T> void set_arg(int index, T *pointer) {
    set_pointer(index, pointer, detail::number_type::of<T>());
  }
  void set_arg(int index, std::nullptr_t) { set_pointer(index, nullptr, {}); }
  template <class T> void set_arg(int index, const constant<T> &fixed) {
    set_plain(index, fixed.value, true);
  }
  /// A scalar, a vector or a struct. It may hold pointers into unified shared memory.
  template <class T>
    requires(!std::is_pointer_v<std::decay_t<T>>)
  void set_arg(int index, const T &value) {
    set_plain(index, value, false);
  }

  template <class... Arguments> void set_args(const Arguments &...arguments) {
    [[maybe_unused]] int index = 0;
    (set_arg(index++, arguments), ...);
  }

  /// `items` is a count, a `range` or an `nd_range`. Any `arguments` go to `set_args`.
  template <class... Arguments>
  void parallel_for(const detail::work_items &items, const kernel &code,
                    const Arguments &...arguments) {
    set_args(arguments...);
    set_kernel(items, code);
  }
  template <int D, class... Arguments>
  void parallel_for(range<D> size, id<D> offset, const kernel &code,
                    const Arguments &...arguments) {
    parallel_for(detail::work_items(size, offset), code, arguments...);
  }
  template <class... Arguments>
  void single_task(const kernel &code, const Arguments &...arguments) {
    parallel_for(1, code, arguments...);
  }

  void memcpy(void *target, const void *source, std::size_t bytes) {
    set_copy({nullptr, target, bytes}, {nullptr, source, bytes});
  }
  template <class T> void copy(const T *source, T *target, std::size_t count) {
    memcpy(target, source, bytes_of(count, sizeof(T)));
  }
  template <class T, int D, access_mode Mode>
  void copy(const accessor<T, D, Mode> &source, T *target) {
    set_copy({nullptr, target, source.byte_size()}, readable(source));
  }
  template <class T, int D, access_mode Mode>
  void copy(const T *source, const accessor<T, D, Mode> &target) {
    set_copy(writable(target), {nullptr, source, target.byte_size()});
  }
  /// The target must have at least as many bytes as the source.
  template <class T, int D, access_mode Mode, class U, int E, access_mode TargetMode>
  void copy(const accessor<T, D, Mode> &source, const accessor<U, E, TargetMode> &target) {
    set_copy(writable(target), readable(source));
  }

  void memset(void *target, int value, std::size_t bytes) {
    fill(target, static_cast<unsigned char>(value), bytes);
  }
  template <class T> void fill(void *target, const T &pattern, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>, "a pattern is copied as bytes");
    set_fill({nullptr, target, bytes_of(count, sizeof(T))}, &pattern, sizeof(T));
  }
  template <class T, int D, access_mode Mode>
  void fill(const accessor<T, D, Mode> &target, const std::type_identity_t<T> &pattern) {
    set_fill(writable(target), &pattern, sizeof(T));
  }

private:
  friend class queue;
  friend detail::internals;

  /// One side of a copy: a buffer, or else `size` bytes at `pointer`.
  struct place {
    const detail::buffer_view *view;
    const void *pointer;
    std::size_t size;
  };

  handler();

  template <class T> void set_plain(int index, const T &value, bool is_constant) {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel's argument is copied as bytes");
    set_value(index, &value, sizeof(T), detail::number_type::of<T>(), is_constant);
  }
  template <class T, int D, access_mode Mode>
  static place readable(const accessor<T, D, Mode> &data) {
    static_assert(Mode != access_mode::write, "this accessor cannot be read");
    return {&data.view_, nullptr, 0};
  }
  template <class T, int D, access_mode Mode>
  static place writable(const accessor<T, D, Mode> &data) {
    static_assert(Mode != access_mode::read, "this accessor cannot be written");
    return {&data.view_, nullptr, 0};
  }

  static std::size_t bytes_of(std::size_t count, std::size_t element_size);
  void set_buffer(int index, const detail::buffer_view &view, detail::number_type element);
  void set_local(int index, std::size_t bytes, detail::number_type element);
  void set_pointer(int index, const void *pointer, detail::number_type element);
  void set_value(int index, const void *bytes, std::size_t size, detail::number_type type,
                 bool is_constant);
  void set_kernel(const detail::work_items &items, const kernel &code);
  void set_copy(const place &target, const place &source);
  void set_fill(const place &target, const void *pattern, std::size_t pattern_size);

  std::unique_ptr<detail::command> command_;
};

} // namespace kweld
