#include "tools/kweld/bench/decoder.h"

#include "tools/kweld/bench/workload.h"

#include <cmath>
#include <memory>

namespace kweld::bench {
namespace decoder {
namespace {

/// Projections give a row for each token; attention wants `room` rows for each head.
constexpr const char *head_source = R"(
#define FIND(first)                                                            \
  const uint i = get_global_id(0), token = i / width, head = i % width / 64;   \
  const uint by_head = (head * room + first + token) * 64 + i % 64
kernel void rotate_heads(global float *out, global const float *in, global const float2 *turns,
                         uint width, uint room, uint first, uint position) {
  FIND(first);
  const float2 turn = turns[(position + token) * 32 + i % 32];
  out[by_head] = in[i] * turn.x + (i % 64 < 32 ? -turn.y : turn.y) * in[i ^ 32];
}
kernel void split_heads(global float *out, global const float *in, uint width, uint room,
                        uint first) {
  FIND(first);
  out[by_head] = in[i];
}
kernel void merge_heads(global float *out, global const float *in, uint width, uint room) {
  FIND(0);
  out[i] = in[by_head];
})";

enum Map : std::uint8_t { add, add_repeated, scale, silu, multiply, rotate, split, merge };

Workload with_maps() {
  return {std::string(add_source) + gating_source + scaling_source + head_source,
          {"add", "add_repeated", "scale", "silu", "multiply", "rotate_heads", "split_heads",
           "merge_heads"}};
}

HostWeights random_weights() {
  const auto matrix = [](std::size_t outputs, std::size_t inputs) {
    return random_values(outputs * inputs, 3 / std::sqrt(static_cast<float>(inputs)));
  };
  return {random_values(hidden),   matrix(hidden, hidden), random_values(hidden),
          matrix(kv_size, hidden), random_values(kv_size), matrix(kv_size, hidden),
          random_values(kv_size),  matrix(hidden, hidden), random_values(hidden),
          matrix(inner, hidden),   matrix(inner, hidden),  matrix(hidden, inner)};
}

Weights<buffer<float>> in_buffers(const HostWeights &host) {
  const auto &[a, b, c, d, e, f, g, h, i, j, k, l] = host;
  const auto copied = [](const auto &...each) {
    return Weights<buffer<float>>{buffer_of(each)...};
  };
  return copied(a, b, c, d, e, f, g, h, i, j, k, l);
}

std::vector<float> turns_for(std::size_t positions) {
  std::vector<float> turns;
  for (std::size_t position = 0; position < positions; ++position)
    for (std::size_t pair = 0; pair < head_size / 2; ++pair) {
      turns.push_back(static_cast<float>(std::cos(rotation(position, pair))));
      turns.push_back(static_cast<float>(std::sin(rotation(position, pair))));
    }
  return turns;
}

std::uint32_t narrowed(std::size_t size) { return static_cast<std::uint32_t>(size); }

/// Takes `tokens` at a time, and remembers up to `capacity`.
class Layer {
public:
  Layer(std::size_t tokens, std::size_t capacity) : tokens_(tokens), capacity_(capacity) {}

  void submit(queue &q, const Kernels &maps, const buffer<float> &x, std::size_t position) const {
    ops::rms_norm(q, normed_, x, weights_.attention_norm, tokens_, hidden);
    project_heads(q, maps, position);
    attend(q, maps, position + tokens_);
    linear(q, projected_, tokens_ > 1 ? merged_ : mixed_, weights_.output);
    q.parallel_for(middle_.size(), maps[add], middle_, projected_, x);

    ops::rms_norm(q, normed_middle_, middle_, weights_.feed_forward_norm, tokens_, hidden);
    linear(q, gate_, normed_middle_, weights_.gate);
    linear(q, up_, normed_middle_, weights_.up);
    q.parallel_for(gate_.size(), maps[silu], activated_, gate_);
    q.parallel_for(gate_.size(), maps[multiply], gated_, activated_, up_);
    linear(q, down_, gated_, weights_.down);
    q.parallel_for(out_.size(), maps[add], out_, down_, middle_);
  }

  [[nodiscard]] const HostWeights &weights() const { return host_weights_; }

  void compare(std::size_t row, const Reference &reference, Distance &distance) const {
    const host_accessor found(out_, read_only);
    const std::vector<double> expected = reference.output();
    for (std::size_t i = 0; i < hidden; ++i)
      distance.add(found[row * hidden + i], expected[i]);
  }

private:
  [[nodiscard]] buffer<float> rows_of(std::size_t width) const { return range<1>(tokens_ * width); }

  void linear(queue &q, const buffer<float> &out, const buffer<float> &in,
              const buffer<float> &matrix) const {
    ops::gemm(
        q, out, in, matrix,
        {.m = tokens_, .n = out.size() / tokens_, .k = in.size() / tokens_, .transpose_b = true});
  }

  void project_heads(queue &q, const Kernels &maps, std::size_t position) const {
    const auto project = [&](const auto &stages, const auto &matrix, const auto &bias) {
      linear(q, stages[0], normed_, matrix);
      q.parallel_for(stages[0].size(), maps[add_repeated], stages[1], stages[0], bias,
                     narrowed(bias.size()));
    };
    project(query_, weights_.query, weights_.query_bias);
    project(key_, weights_.key, weights_.key_bias);
    project(value_, weights_.value, weights_.value_bias);
    const std::uint32_t at = narrowed(position), room = narrowed(capacity_);
    q.parallel_for(queries_.size(), maps[rotate], queries_, query_[1], turns_, narrowed(hidden),
                   narrowed(tokens_), 0U, at);
    q.parallel_for(key_[1].size(), maps[rotate], keys_, key_[1], turns_, narrowed(kv_size), room,
                   at, at);
    q.parallel_for(value_[1].size(), maps[split], values_, value_[1], narrowed(kv_size), room, at);
  }

  /// A single token needs no mask, and its heads are already side by side.
  void attend(queue &q, const Kernels &maps, std::size_t length) const {
    const std::size_t rows = heads * tokens_;
    ops::gemm_shape shape{.m = rows / kv_heads,
                          .n = length,
                          .k = head_size,
                          .transpose_b = true,
                          .batches = kv_heads,
                          .b_stride = capacity_ * head_size};
    ops::gemm(q, scores_, queries_, keys_, shape);
    q.parallel_for(rows * length, maps[scale], scaled_, scores_, 0.125F);
    if (tokens_ > 1)
      q.parallel_for(rows * length, maps[add_repeated], masked_, scaled_, mask_,
                     narrowed(mask_.size()));
    ops::softmax(q, probabilities_, tokens_ > 1 ? masked_ : scaled_, rows, length);
    std::swap(shape.n, shape.k);
    shape.transpose_b = false;
    ops::gemm(q, mixed_, probabilities_, values_, shape);
    if (tokens_ > 1)
      q.parallel_for(merged_.size(), maps[merge], merged_, mixed_, narrowed(hidden),
                     narrowed(tokens_));
  }

  std::size_t tokens_;
  std::size_t capacity_;
  HostWeights host_weights_ = random_weights();
  Weights<buffer<float>> weights_ = in_buffers(host_weights_);
  buffer<float> turns_ = buffer_of(turns_for(capacity_));
  buffer<float> mask_ = buffer_of(causal_mask(tokens_));
  buffer<float> keys_{range<1>(capacity_ * kv_size)}, values_{keys_.get_range()};
  /// Before the bias, and after it.
  std::array<buffer<float>, 2> query_{rows_of(hidden), rows_of(hidden)},
      key_{rows_of(kv_size), rows_of(kv_size)}, value_{rows_of(kv_size), rows_of(kv_size)};
  buffer<float> scores_ = rows_of(heads * capacity_), scaled_{scores_.get_range()},
                masked_{scores_.get_range()}, probabilities_{scores_.get_range()};
  buffer<float> normed_ = rows_of(hidden), queries_ = rows_of(hidden), mixed_ = rows_of(hidden),
                merged_ = rows_of(hidden), projected_ = rows_of(hidden), middle_ = rows_of(hidden),
                normed_middle_ = rows_of(hidden), down_ = rows_of(hidden), out_ = rows_of(hidden);
  buffer<float> gate_ = rows_of(inner), up_ = rows_of(inner), activated_ = rows_of(inner),
                gated_ = rows_of(inner);
};

/// The reference is slow, so it checks the last token and some odd and even lengths before it.
bool is_checked(std::size_t token, std::size_t tokens) {
  return token % 37 == 0 || token + 1 == tokens;
}

} // namespace
} // namespace decoder

Workload prefill(Shape shape) {
  const auto layer = std::make_shared<const decoder::Layer>(shape.rows, shape.rows);
  const std::vector<float> tokens = random_values(shape.rows * decoder::hidden);
  Workload workload = decoder::with_maps();
  workload.submit = [layer, x = buffer_of(tokens)](queue &q, const Kernels &maps, std::size_t) {
    layer->submit(q, maps, x, 0);
  };
  workload.compare = [=](const Runner &run, Distance &distance) {
    run(0);
    decoder::Reference reference(layer->weights());
    for (std::size_t token = 0; token < shape.rows; ++token) {
      reference.append(&tokens[token * decoder::hidden]);
      if (decoder::is_checked(token, shape.rows))
        layer->compare(token, reference, distance);
    }
  };
  return workload;
}

Workload decode(Shape shape) {
  const auto layer = std::make_shared<const decoder::Layer>(1, shape.rows);
  std::vector<buffer<float>> tokens;
  tokens.reserve(shape.rows);
  for (std::size_t token = 0; token < shape.rows; ++token)
    tokens.push_back(buffer_of(random_values(decoder::hidden)));
  Workload workload = decoder::with_maps();
  workload.steps = shape.rows;
  workload.submit = [=](queue &q, const Kernels &maps, std::size_t step) {
    layer->submit(q, maps, tokens[step], step);
  };
  workload.compare = [=](const Runner &run, Distance &distance) {
    decoder::Reference reference(layer->weights());
    for (std::size_t token = 0; token < shape.rows; ++token) {
      run(token);
      reference.append(host_accessor(tokens[token], read_only).begin());
      if (decoder::is_checked(token, shape.rows))
        layer->compare(0, reference, distance);
    }
  };
  return workload;
}

} // namespace kweld::bench
