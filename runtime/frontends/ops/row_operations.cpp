#include "runtime/frontends/api/stream.h"
#include "runtime/frontends/ops/sources.h"
#include "runtime/frontends/ops/variants.h"

#include <map>

namespace kweld::ops {
namespace {

constexpr std::uint32_t steps_for_a_vector = 16;
/// More floats than this in one item spill out of registers.
constexpr std::uint32_t max_held_floats = 64;
/// A piece shorter than this does not repay a second launch.
constexpr std::size_t min_piece_elements = 1 << 14;
constexpr std::size_t pieces_for_each_core = 16;

std::uint32_t most_held(const Schedule &schedule, std::uint32_t width) {
  return std::clamp(schedule.reduce_unroll / steps_for_a_vector, 1U, max_held_floats / width);
}

std::size_t held_for(std::size_t vectors, std::uint32_t team_size) {
  return std::bit_ceil(divided_up(vectors, team_size));
}

/// Room for the pieces of one reduction. Each queue has its own, so queues never wait for it.
buffer<float> pieces_buffer(const Call &call) {
  static std::mutex mutex;
  static auto &buffers = *new std::map<std::shared_ptr<detail::Stream>, buffer<float>>;
  const std::lock_guard lock(mutex);
  std::erase_if(buffers, [](const auto &entry) { return entry.first->is_closed(); });
  const range<1> size(pieces_for_each_core * call.device().compute_units);
  return buffers.try_emplace(detail::stream_of(call.commands()), size).first->second;
}

event reduce_in_pieces(const Call &call, const Array &out, const Array &in, std::size_t rows,
                       std::size_t vectors, std::size_t most_pieces, Variant like) {
  const Schedule schedule = schedule_for(call.device());
  const auto whole_groups = [&](const char *name) {
    return fit(call, schedule.reduce_threads, [&](std::uint32_t threads) {
      like.name = name;
      like.threads = like.team_size = threads;
      like.held = most_held(schedule, like.width);
      return like;
    });
  };
  const Fitted first = whole_groups("reduce_pieces");
  const Fitted second = whole_groups("join_pieces");
  const std::size_t threads = first.variant.threads;
  const std::size_t length =
      rounded_up(divided_up(vectors, most_pieces), threads * first.variant.held);
  const std::size_t pieces = divided_up(vectors, length);

  const operand partial(pieces_buffer(call));
  const Array partials{&detail::internals::state_of(partial)};
  call.launch(first.code, nd_range<2>({rows, pieces * threads}, {1, threads}), partials, {&in},
              static_cast<int>(vectors), static_cast<int>(length));
  return call.launch(second.code, teams_of(second.variant, rows), out, {&partials},
                     static_cast<int>(pieces));
}

event reduce(queue &commands, const operand &result, const operand &source, std::size_t rows,
             std::size_t columns, bool maximum) {
  Call call(maximum ? "ops::max" : "ops::sum", commands, {rows, columns});
  const Array &out = call.output("out", result, rows);
  const Array in = call.input("in", source, rows * columns);
  if (rows == 0)
    return nothing_to_do(call);

  Variant variant{.source = sources::reduce,
                  .name = "reduce_rows",
                  .width = call.width_for(columns, {&in}),
                  .maximum = maximum};
  const std::size_t vectors = columns / variant.width;
  const Device &device = call.device();
  const std::size_t pieces =
      std::min(columns / min_piece_elements, pieces_for_each_core * device.compute_units / rows);
  if (are_few(rows, device) && pieces > 2)
    return reduce_in_pieces(call, out, in, rows, vectors, pieces, variant);

  const Schedule schedule = schedule_for(device);
  const Fitted fitted = fit(call, schedule.reduce_threads, [&](std::uint32_t threads) {
    variant.threads = threads;
    variant.team_size = are_few(rows, device) ? threads : team_size_for(vectors, threads);
    const std::uint32_t most = most_held(schedule, variant.width);
    variant.held = held_for(vectors, variant.team_size) > 4 ? most : std::min(most, 4U);
    return variant;
  });
  return call.launch(fitted.code, teams_of(fitted.variant, rows), out, {&in},
                     static_cast<int>(rows), static_cast<int>(vectors));
}

/// Launches a kernel of rows.cl.
template <class... Values>
event rescale(const Call &call, const char *name, std::uint32_t Schedule::*wanted_threads,
              const Array &out, std::initializer_list<const Array *> inputs, std::size_t rows,
              std::size_t columns, const Values &...values) {
  if (rows == 0 || columns == 0)
    return nothing_to_do(call);
  const Schedule schedule = schedule_for(call.device());
  const bool few = are_few(rows, call.device());
  const std::uint32_t widest =
      std::min(call.width_for(columns, inputs), call.width_for(columns, {&out}));

  // A larger group would only add idle items to a short row.
  const std::uint32_t wanted = columns / widest <= ordinary_threads
                                   ? std::min(schedule.*wanted_threads, ordinary_threads)
                                   : schedule.*wanted_threads;
  const Fitted fitted = fit(call, wanted, [&](std::uint32_t threads) {
    // With an item to spare for each element, one build serves every length.
    const std::uint32_t width = few && columns <= threads ? 1 : widest;
    const std::size_t vectors = columns / width;
    Variant variant{sources::rows, name, threads, few ? threads : team_size_for(vectors, threads),
                    width};
    const std::size_t held = held_for(vectors, variant.team_size);
    // A lone item finds its row in the cache again.
    variant.held = threads > 1 && held <= most_held(schedule, width) ? held : 0;
    variant.ragged = variant.held != 0 && vectors % held != 0;
    return variant;
  });
  const std::size_t vectors = columns / fitted.variant.width;
  const std::size_t span = divided_up(vectors, std::max(fitted.variant.held, 1U));
  return call.launch(fitted.code, teams_of(fitted.variant, rows), out, inputs,
                     static_cast<int>(rows), static_cast<int>(vectors), static_cast<int>(span),
                     values...);
}

} // namespace

event sum(queue &commands, const operand &out, const operand &in, std::size_t rows,
          std::size_t columns) {
  return reduce(commands, out, in, rows, columns, false);
}

event max(queue &commands, const operand &out, const operand &in, std::size_t rows,
          std::size_t columns) {
  return reduce(commands, out, in, rows, columns, true);
}

event rms_norm(queue &commands, const operand &out, const operand &in, const operand &weight,
               std::size_t rows, std::size_t columns, float epsilon) {
  Call call("ops::rms_norm", commands, {rows, columns});
  const Array &result = call.output("out", out, rows * columns);
  const Array source = call.input("in", in, rows * columns, Call::Alias::in_place);
  const Array weights = call.input("weight", weight, columns);
  return rescale(call, "rms_norm", &Schedule::norm_threads, result, {&source, &weights}, rows,
                 columns, epsilon);
}

event softmax(queue &commands, const operand &out, const operand &in, std::size_t rows,
              std::size_t columns) {
  Call call("ops::softmax", commands, {rows, columns});
  const Array &result = call.output("out", out, rows * columns);
  const Array source = call.input("in", in, rows * columns, Call::Alias::in_place);
  return rescale(call, "softmax", &Schedule::reduce_threads, result, {&source}, rows, columns);
}

} // namespace kweld::ops
