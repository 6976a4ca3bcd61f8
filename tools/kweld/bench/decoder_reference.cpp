#include "tools/kweld/bench/decoder.h"

#include <cmath>
#include <numeric>

namespace kweld::bench::decoder {
namespace {

Vector normalized(Vector x, const std::vector<float> &weight) {
  const double mean = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / hidden;
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] *= weight[i] / std::sqrt(mean + 1e-6);
  return x;
}

Vector projected(const std::vector<float> &matrix, const Vector &x) {
  Vector y(matrix.size() / x.size());
  for (std::size_t row = 0; row < y.size(); ++row)
    y[row] = std::inner_product(x.begin(), x.end(), &matrix[row * x.size()], 0.0);
  return y;
}

template <class Number> Vector plus(Vector x, const std::vector<Number> &y) {
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] += y[i];
  return x;
}

Vector rotated(Vector x, std::size_t position) {
  for (std::size_t head = 0; head < x.size(); head += head_size)
    for (std::size_t pair = 0; pair < head_size / 2; ++pair) {
      const double angle = rotation(position, pair);
      const double low = x[head + pair], high = x[head + pair + head_size / 2];
      x[head + pair] = low * std::cos(angle) - high * std::sin(angle);
      x[head + pair + head_size / 2] = high * std::cos(angle) + low * std::sin(angle);
    }
  return x;
}

} // namespace

double rotation(std::size_t position, std::size_t pair) {
  return static_cast<double>(position) * std::pow(1e6, -2 * static_cast<double>(pair) / head_size);
}

void Reference::append(const float *token) {
  token_.assign(token, token + hidden);
  const Vector x = normalized(token_, weights_.attention_norm);
  keys_.push_back(rotated(plus(projected(weights_.key, x), weights_.key_bias), keys_.size()));
  values_.push_back(plus(projected(weights_.value, x), weights_.value_bias));
}

Vector Reference::attend(const Vector &query) const {
  Vector mixed(hidden);
  for (std::size_t head = 0; head < heads; ++head) {
    const double *own = &query[head * head_size];
    const std::size_t shared = head / (heads / kv_heads) * head_size;
    Vector shares;
    for (const Vector &key : keys_)
      shares.push_back(std::exp(std::inner_product(own, own + head_size, &key[shared], 0.0) / 8));
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (std::size_t token = 0; token < shares.size(); ++token)
      for (std::size_t i = 0; i < head_size; ++i)
        mixed[head * head_size + i] += shares[token] / total * values_[token][shared + i];
  }
  return mixed;
}

Vector Reference::output() const {
  const Vector x = normalized(token_, weights_.attention_norm);
  const Vector query =
      rotated(plus(projected(weights_.query, x), weights_.query_bias), keys_.size() - 1);
  const Vector middle = plus(projected(weights_.output, attend(query)), token_);
  const Vector y = normalized(middle, weights_.feed_forward_norm);
  const Vector gate = projected(weights_.gate, y);
  Vector gated = projected(weights_.up, y);
  for (std::size_t i = 0; i < inner; ++i)
    gated[i] *= gate[i] / (1 + std::exp(-gate[i]));
  return plus(projected(weights_.down, gated), middle);
}

} // namespace kweld::bench::decoder
