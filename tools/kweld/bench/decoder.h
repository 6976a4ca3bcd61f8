#pragma once

#include <cstddef>
#include <vector>

/// One decoder layer with the shapes of Qwen2-0.5B.
namespace kweld::bench::decoder {

inline constexpr std::size_t hidden = 896;
inline constexpr std::size_t heads = 14;
inline constexpr std::size_t kv_heads = 2;
inline constexpr std::size_t head_size = 64;
inline constexpr std::size_t kv_size = kv_heads * head_size;
inline constexpr std::size_t inner = 4864;

/// Each matrix has a row for each of its outputs.
template <class Array> struct Weights {
  Array attention_norm, query, query_bias, key, key_bias, value, value_bias, output;
  Array feed_forward_norm, gate, up, down;
};

using Vector = std::vector<double>;
using HostWeights = Weights<std::vector<float>>;

/// The angle by which a token's position turns one pair of a head's elements.
double rotation(std::size_t position, std::size_t pair);

/// The layer in double precision, one token after another.
class Reference {
public:
  explicit Reference(const HostWeights &weights) : weights_(weights) {}

  void append(const float *token);
  /// The layer's output for the token appended last.
  [[nodiscard]] Vector output() const;

private:
  [[nodiscard]] Vector attend(const Vector &query) const;

  const HostWeights &weights_;
  Vector token_;
  std::vector<Vector> keys_;
  std::vector<Vector> values_;
};

} // namespace kweld::bench::decoder
