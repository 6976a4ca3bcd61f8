#pragma once

#include <kweld/buffer.hpp>

namespace kweld {

template <access_mode Mode> struct mode_tag_t {
  explicit mode_tag_t() = default;
};

inline constexpr mode_tag_t<access_mode::read> read_only{};
inline constexpr mode_tag_t<access_mode::write> write_only{};
inline constexpr mode_tag_t<access_mode::read_write> read_write{};

namespace detail {

KWELD_API void require(handler &cgh, const buffer_view &view);

template <class... Rest> inline constexpr access_mode mode_among = access_mode::read_write;
template <class First, class... Rest>
inline constexpr access_mode mode_among<First, Rest...> = mode_among<Rest...>;
template <access_mode Mode, class... Rest>
inline constexpr access_mode mode_among<mode_tag_t<Mode>, Rest...> = Mode;

/// The optional arguments that follow the buffer in an accessor's constructor.
template <int Dimensions, access_mode Mode> struct access_request {
  template <class... Rest>
  access_request(const range<Dimensions> &whole, Rest &&...rest) : size(whole) {
    (take(std::forward<Rest>(rest)), ...);
  }

  void take(handler &given) { group = &given; }
  void take(const range<Dimensions> &given) {
    size = given;
    is_ranged = true;
  }
  void take(const id<Dimensions> &given) {
    first = given;
    is_ranged = true;
  }
  void take(mode_tag_t<Mode> /*mode*/) {}
  void take(property_list given) { properties = given; }

  [[nodiscard]] buffer_view of(const buffer_view &whole, std::size_t element_size) const {
    buffer_view view =
        is_ranged ? whole.part(element_size, fastest_first(size, 1), fastest_first(first, 0))
                  : whole;
    view.writes = Mode != access_mode::read;
    view.add(properties);
    return view;
  }

  handler *group = nullptr;
  range<Dimensions> size;
  id<Dimensions> first;
  bool is_ranged = false;
  property_list properties;
};

} // namespace detail

/// A kernel receives it as a pointer to its first element.
template <class T, int Dimensions, access_mode Mode> class accessor {
public:
  using value_type = T;

  /// After the buffer come, each optional: a handler, a `range`, an `id` as the offset, a mode tag
  /// such as `read_only`, and a property or a `property_list`.
  template <class... Rest>
  explicit accessor(const buffer<T, Dimensions> &data, Rest &&...rest)
      : accessor(request(data.range_, std::forward<Rest>(rest)...), data) {}

  [[nodiscard]] range<Dimensions> get_range() const { return range_; }
  [[nodiscard]] id<Dimensions> get_offset() const { return offset_; }
  [[nodiscard]] std::size_t size() const { return range_.size(); }
  [[nodiscard]] std::size_t byte_size() const { return size() * sizeof(T); }

private:
  friend handler;
  using request = detail::access_request<Dimensions, Mode>;

  accessor(const request &wanted, const buffer<T, Dimensions> &data)
      : view_(wanted.of(data.view_, sizeof(T))), range_(wanted.size), offset_(wanted.first) {
    if (wanted.group != nullptr)
      detail::require(*wanted.group, view_);
  }

  detail::buffer_view view_;
  range<Dimensions> range_;
  id<Dimensions> offset_;
};

template <class T, int Dimensions, class... Rest>
accessor(const buffer<T, Dimensions> &, Rest &&...)
    -> accessor<T, Dimensions, detail::mode_among<std::remove_cvref_t<Rest>...>>;

/// Making one waits for the buffer's commands, and cancels a fusion that holds any of them back.
/// While it lives, submitting a command that conflicts with it throws `errc::accessor`.
template <class T, int Dimensions, access_mode Mode> class host_accessor {
public:
  using value_type = std::conditional_t<Mode == access_mode::read, const T, T>;

  /// Takes what `accessor` takes, but for the handler.
  template <class... Rest>
  explicit host_accessor(const buffer<T, Dimensions> &data, const Rest &...rest)
      : whole_(data.range_) {
    const detail::access_request<Dimensions, Mode> wanted(data.range_, rest...);
    first_ = wanted.of(data.view_, sizeof(T)).on_host();
    range_ = wanted.size;
    offset_ = wanted.first;
  }

  /// Indices count from the accessor's offset.
  value_type &operator[](const id<Dimensions> &index) const {
    std::size_t position = 0;
    for (int d = 0; d < Dimensions; ++d)
      position = position * whole_[d] + index[d];
    return first()[position];
  }

  [[nodiscard]] value_type *begin() const
    requires(Dimensions == 1)
  {
    return first();
  }
  [[nodiscard]] value_type *end() const
    requires(Dimensions == 1)
  {
    return first() + size();
  }

  [[nodiscard]] range<Dimensions> get_range() const { return range_; }
  [[nodiscard]] id<Dimensions> get_offset() const { return offset_; }
  [[nodiscard]] std::size_t size() const { return range_.size(); }
  [[nodiscard]] std::size_t byte_size() const { return size() * sizeof(T); }

private:
  [[nodiscard]] value_type *first() const { return reinterpret_cast<value_type *>(first_.get()); }

  std::shared_ptr<std::byte> first_;
  range<Dimensions> whole_;
  range<Dimensions> range_;
  id<Dimensions> offset_;
};

template <class T, int Dimensions, class... Rest>
host_accessor(const buffer<T, Dimensions> &, const Rest &...)
    -> host_accessor<T, Dimensions, detail::mode_among<Rest...>>;

/// Memory of each work-group, for a `local` pointer parameter.
template <class T, int Dimensions = 1> class local_accessor {
public:
  using value_type = T;

  explicit local_accessor(const range<Dimensions> &size) : range_(size) {}
  local_accessor(const range<Dimensions> &size, handler & /*group*/) : range_(size) {}

  [[nodiscard]] range<Dimensions> get_range() const { return range_; }
  [[nodiscard]] std::size_t size() const { return range_.size(); }
  [[nodiscard]] std::size_t byte_size() const { return size() * sizeof(T); }

private:
  range<Dimensions> range_;
};

} // namespace kweld
