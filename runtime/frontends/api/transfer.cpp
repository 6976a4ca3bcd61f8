#include "runtime/frontends/api/transfer.h"

#include "runtime/execute/launches.h"
#include "runtime/frontends/api/buffer_state.h"
#include "runtime/frontends/api/errors.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kweld::detail {
namespace {

constexpr std::size_t max_driver_pattern = 128;

/// Where a region's byte number `count` is.
std::size_t position_in(const region &bytes, std::size_t count) {
  const std::size_t row = count / bytes.extent[0];
  return bytes.offset + count % bytes.extent[0] + row % bytes.extent[1] * bytes.row_pitch +
         row / bytes.extent[1] * bytes.slice_pitch;
}

void repeat_pattern(std::byte *target, std::size_t size, const std::string &pattern) {
  for (std::size_t at = 0; at < size; at += pattern.size())
    std::memcpy(target + at, pattern.data(), pattern.size());
}

} // namespace

Transfer::Transfer(const command &work, Engine &engine)
    : work_(work), is_fill_(work.operation == Operation::fill),
      target_(locate(work.target, engine)),
      source_(is_fill_ ? target_ : locate(work.source, engine)) {
  const std::size_t total = source_.bytes.size();
  if (total > target_.bytes.size())
    throw exception(errc::invalid, "a copy of " + std::to_string(total) +
                                       " bytes overruns a target of " +
                                       std::to_string(target_.bytes.size()));
  cut_into_pieces(total);
  if (!is_fill_ && sides_overlap())
    throw exception(errc::invalid, "a copy's source and target overlap");
}

Transfer::Side Transfer::locate(const Operand &operand, Engine &engine) {
  if (operand.storage != nullptr)
    return {operand.storage->allocation(), nullptr, operand.bytes};
  auto location = engine.addresses().find(operand.pointer);
  if (!location)
    return {nullptr, static_cast<std::byte *>(const_cast<void *>(operand.pointer)), operand.bytes};
  checked(check_bounds(*location->memory, location->offset, operand.bytes.size()));
  Side side{std::move(location->memory), nullptr, operand.bytes};
  side.bytes.offset = location->offset;
  return side;
}

void Transfer::cut_into_pieces(std::size_t total) {
  const auto rest_of_row = [](const Side &side, std::size_t count) {
    return side.bytes.extent[0] - count % side.bytes.extent[0];
  };
  for (std::size_t count = 0; count < total;) {
    const Piece next{position_in(target_.bytes, count), position_in(source_.bytes, count),
                     std::min(rest_of_row(target_, count), rest_of_row(source_, count))};
    Piece *last = pieces_.empty() ? nullptr : &pieces_.back();
    if (last != nullptr && last->target + last->size == next.target &&
        last->source + last->size == next.source)
      last->size += next.size;
    else
      pieces_.push_back(next);
    count += next.size;
  }
}

bool Transfer::sides_overlap() const {
  if (!target_.memory || target_.memory != source_.memory)
    return false;
  auto read = pieces_.begin();
  for (const Piece &written : pieces_) {
    while (read != pieces_.end() && read->source + read->size <= written.target)
      ++read;
    if (read != pieces_.end() && read->source < written.target + written.size)
      return true;
  }
  return false;
}

bool Transfer::driver_can_fill() const {
  const std::size_t size = work_.pattern.size();
  return std::has_single_bit(size) && size <= max_driver_pattern &&
         target_.bytes.offset % size == 0;
}

bool Transfer::can_be_fused() const {
  return !pieces_.empty() && target_.memory && source_.memory && (!is_fill_ || driver_can_fill());
}

bool Transfer::shares_memory_with(const Queue &commands) const {
  const auto is_shared = [&](const Operand &operand, const Side &side) {
    return operand.storage == nullptr && side.memory && commands.uses(*side.memory);
  };
  return is_shared(work_.target, target_) || (!is_fill_ && is_shared(work_.source, source_));
}

Launch Transfer::launch_of(const Piece &piece) const {
  Launch launch = is_fill_ ? fill_launch(target_.memory, piece.target, piece.size, work_.pattern)
                           : copy_launch(target_.memory, piece.target, source_.memory, piece.source,
                                         piece.size);
  launch.arguments[0].promotion = work_.target.promotion;
  if (!is_fill_)
    launch.arguments[1].promotion = work_.source.promotion;
  return launch;
}

Result<> Transfer::run_through_host(Queue &commands, const Piece &piece,
                                    const Dependences &dependences) const {
  if (target_.memory && is_fill_) {
    std::vector<std::byte> staged(piece.size);
    repeat_pattern(staged.data(), piece.size, work_.pattern);
    KWELD_TRY(
        commands.write(*target_.memory, piece.target, staged.data(), piece.size, dependences));
    return (*dependences.done)->wait();
  }
  if (target_.memory)
    return commands.write(*target_.memory, piece.target, source_.host + piece.source, piece.size,
                          dependences);
  if (source_.memory)
    return commands.read(target_.host + piece.target, *source_.memory, piece.source, piece.size,
                         dependences);

  KWELD_TRY(commands.marker(dependences));
  KWELD_TRY((*dependences.done)->wait());
  if (is_fill_)
    repeat_pattern(target_.host, piece.size, work_.pattern);
  else
    std::memmove(target_.host, source_.host, piece.size);
  return {};
}

void Transfer::run(Queue &commands, bool records, const Dependences &dependences) const {
  if (pieces_.empty())
    checked(commands.marker(dependences));
  for (const Piece &piece : pieces_) {
    if (can_be_fused()) {
      Launch launch = launch_of(piece);
      checked(records ? commands.record(launch, dependences)
                      : commands.submit(launch, dependences));
    } else {
      checked(run_through_host(commands, piece, dependences));
    }
  }
}

} // namespace kweld::detail
