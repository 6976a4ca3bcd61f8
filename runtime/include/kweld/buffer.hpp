#pragma once

#include <kweld/buffer_view.hpp>
#include <kweld/exception.hpp>

#include <algorithm>
#include <iterator>
#include <ranges>

namespace kweld {

enum class access_mode { read, write, read_write };

class handler;
template <class T, int Dimensions = 1, access_mode Mode = access_mode::read_write> class accessor;
template <class T, int Dimensions = 1, access_mode Mode = access_mode::read_write>
class host_accessor;

/// Copies, sub-buffers and accessors share the data. When the last of them goes, a buffer made
/// over host memory waits for its commands and copies the result back. Any other buffer is then
/// dead: a fusion in progress need not store it at all.
template <class T, int Dimensions = 1> class buffer {
  static_assert(std::is_trivially_copyable_v<T>, "a buffer's elements are copied as bytes");

public:
  using value_type = T;

  buffer(const range<Dimensions> &size, property_list properties = {})
      : buffer(nullptr, false, size, properties) {}
  buffer(T *host, const range<Dimensions> &size, property_list properties = {})
      : buffer(host, true, size, properties) {}
  /// Nothing is copied back.
  buffer(const T *host, const range<Dimensions> &size, property_list properties = {})
      : buffer(host, false, size, properties) {}

  template <std::ranges::contiguous_range Container>
    requires(Dimensions == 1)
  buffer(Container &host, property_list properties = {})
      : buffer(std::ranges::data(host), range<1>(std::ranges::size(host)), properties) {}

  /// Takes a copy of the elements. Nothing is copied back.
  template <std::forward_iterator Iterator>
    requires(Dimensions == 1)
  buffer(Iterator first, Iterator last, property_list properties = {})
      : buffer(range<1>(std::distance(first, last)), properties) {
    std::copy(first, last, reinterpret_cast<T *>(view_.on_host().get()));
  }

  /// A sub-buffer: a contiguous part of `parent`, at any element.
  buffer(const buffer &parent, const id<Dimensions> &first, const range<Dimensions> &size)
      : view_(parent.view_.part(sizeof(T), fastest_first(size, 1), fastest_first(first, 0))
                  .reshaped(sizeof(T), fastest_first(size, 1))),
        range_(size), is_sub_buffer_(true) {}

  [[nodiscard]] range<Dimensions> get_range() const { return range_; }
  [[nodiscard]] std::size_t size() const { return range_.size(); }
  [[nodiscard]] std::size_t byte_size() const { return size() * sizeof(T); }
  [[nodiscard]] bool is_sub_buffer() const { return is_sub_buffer_; }

  /// The same bytes as other elements.
  template <class U, int Others>
  [[nodiscard]] buffer<U, Others> reinterpret(range<Others> size) const {
    return {view_.reshaped(sizeof(U), fastest_first(size, 1)), size, is_sub_buffer_};
  }
  template <class U> [[nodiscard]] buffer<U, 1> reinterpret() const {
    return reinterpret<U>(range<1>(byte_size() / sizeof(U)));
  }

  /// These take what an accessor's constructor takes after the buffer.
  template <class... Rest> auto get_access(Rest &&...rest) const {
    return accessor{*this, std::forward<Rest>(rest)...};
  }
  template <access_mode Mode, class... Rest> auto get_access(Rest &&...rest) const {
    return accessor<T, Dimensions, Mode>{*this, std::forward<Rest>(rest)...};
  }
  template <class... Rest> auto get_host_access(Rest &&...rest) const {
    return host_accessor{*this, std::forward<Rest>(rest)...};
  }

  void set_final_data(T *host = nullptr) { view_.set_final_data(host); }
  void set_write_back(bool enabled = true) { view_.set_write_back(enabled); }

private:
  template <class, int> friend class buffer;
  template <class, int, access_mode> friend class accessor;
  template <class, int, access_mode> friend class host_accessor;
  friend handler;
  friend detail::internals;

  buffer(const void *host, bool writable, const range<Dimensions> &size, property_list properties)
      : view_(detail::buffer_view::create(sizeof(T), fastest_first(size, 1), host, writable,
                                          properties)),
        range_(size) {}
  buffer(detail::buffer_view view, const range<Dimensions> &size, bool is_sub_buffer)
      : view_(std::move(view)), range_(size), is_sub_buffer_(is_sub_buffer) {}

  detail::buffer_view view_;
  range<Dimensions> range_;
  bool is_sub_buffer_ = false;
};

template <std::ranges::contiguous_range Container>
buffer(Container &, property_list = {}) -> buffer<std::ranges::range_value_t<Container>, 1>;
template <std::forward_iterator Iterator>
buffer(Iterator, Iterator, property_list = {}) -> buffer<std::iter_value_t<Iterator>, 1>;

} // namespace kweld
