#pragma once

#include "runtime/model/fields.h"
#include "support/digest.h"
#include "support/result.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kweld {

static_assert(std::endian::native == std::endian::little);

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

/// Writes plain values field by field: numbers as they are in memory, sequences after a 32-bit
/// count. Equal values give equal bytes. One encoder can be used again without allocating.
class Encoder {
public:
  /// The bytes are valid until the next call.
  template <class T> std::string_view operator()(const T &value) {
    used_ = 0;
    put(value);
    return {buffer_.data(), used_};
  }

private:
  /// A key has thousands of small fields, and each is one move only if this is inlined.
  [[gnu::always_inline]] void put_bytes(const void *bytes, std::size_t size) {
    if (buffer_.size() - used_ < size) [[unlikely]]
      buffer_.resize(2 * (used_ + size));
    std::memcpy(buffer_.data() + used_, bytes, size);
    used_ += size;
  }

  void put(const Digest &digest) { put_bytes(digest.bytes.data(), digest.bytes.size()); }
  void put(const std::string &text) {
    put(static_cast<std::uint32_t>(text.size()));
    put_bytes(text.data(), text.size());
  }
  template <class T> void put(const std::optional<T> &value) {
    put(value.has_value());
    if (value)
      put(*value);
  }
  template <class T> void put(const std::vector<T> &items) {
    put(static_cast<std::uint32_t>(items.size()));
    for (const T &item : items)
      put(item);
  }
  template <class T, std::size_t N> void put(const std::array<T, N> &items) {
    for (const T &item : items)
      put(item);
  }
  template <class T> void put(const T &value) {
    if constexpr (Number<T>)
      put_bytes(&value, sizeof(value));
    else
      std::apply([this](const auto &...field) { (this->put(field), ...); }, fields_of(value));
  }

  std::string buffer_;
  std::size_t used_ = 0;
};

/// Reads what `Encoder` wrote. It trusts no count; it does not check that an enum is in range.
class Decoder {
public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  template <class... T> bool read(T &...values) { return (get(values) && ...); }
  template <class T> bool read_whole(T &value) { return get(value) && rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

private:
  bool get_bytes(void *bytes, std::size_t size) {
    if (rest_.size() < size)
      return false;
    std::memcpy(bytes, rest_.data(), size);
    rest_.remove_prefix(size);
    return true;
  }

  bool get(bool &flag) {
    std::uint8_t byte = 0;
    const bool is_flag = get(byte) && byte <= 1;
    flag = byte != 0;
    return is_flag;
  }
  bool get(Digest &digest) { return get_bytes(digest.bytes.data(), digest.bytes.size()); }
  bool get(std::string &text) {
    std::uint32_t size = 0;
    if (!get(size) || size > rest_.size())
      return false;
    text.resize(size);
    return get_bytes(text.data(), size);
  }
  template <class T> bool get(std::optional<T> &value) {
    bool present = false;
    return get(present) && (!present || get(value.emplace()));
  }
  template <class T> bool get(std::vector<T> &items) {
    std::uint32_t count = 0;
    bool whole = get(count) && count <= rest_.size();
    for (std::uint32_t i = 0; whole && i < count; ++i)
      whole = get(items.emplace_back());
    return whole;
  }
  template <class T, std::size_t N> bool get(std::array<T, N> &items) {
    return std::all_of(items.begin(), items.end(), [this](T &item) { return this->get(item); });
  }
  template <class T> bool get(T &value) {
    if constexpr (Number<T>)
      return get_bytes(&value, sizeof(value));
    else
      return std::apply([this](auto &...field) { return (this->get(field) && ...); },
                        fields_of(value));
  }

  std::string_view rest_;
};

template <class T> std::string encode(const T &value) { return std::string(Encoder()(value)); }

template <class T> Result<T> decode(std::string_view bytes) {
  T value{};
  if (!Decoder(bytes).read_whole(value))
    return fail(ErrorKind::damaged, "the data is truncated or damaged");
  return value;
}

} // namespace kweld
