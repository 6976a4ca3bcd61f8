#pragma once

#include "runtime/model/request.h"
#include "runtime/record/traces/ring.h"

#include <array>
#include <cstddef>
#include <cstdint>

namespace kweld::record {

/// Chooses where a stream of launches is cut into batches, so that a loop yields the same batch
/// again and again. It finds the loop's period, cuts at the phase that splits the fewest
/// temporaries, and keeps one period in hand, to see the releases that follow their last use.
class CutFinder {
public:
  static constexpr std::size_t max_period = max_request_launches / 2;

  /// The first launch held, and one past the last.
  [[nodiscard]] Position begin() const { return begin_; }
  [[nodiscard]] Position end() const { return ring_.end(); }
  /// Whether the last cut was made in a loop that still goes on.
  [[nodiscard]] bool in_loop() const { return in_loop_ && period_ != 0; }

  /// `dataflow` hashes the kernel together with how long ago each of its buffers was last used,
  /// which stays the same when buffers are fresh in each iteration or rotate through a pool.
  void push(std::uint32_t kernel, std::uint32_t dataflow);
  /// A buffer that these launches were the first and last to use has been released.
  void note_temporary(Position first, Position last);

  /// Each of these gives the number of launches to issue next, and counts them as issued.
  /// Zero unless a loop has come round or the batch is full.
  std::size_t cut_if_due();
  /// Some but, if possible, not all.
  std::size_t cut_early();
  /// All, but a loop's usual batch comes first.
  std::size_t cut_to_drain();

private:
  struct Entry {
    std::uint32_t kernel = 0;
    std::uint32_t dataflow = 0;
    /// The temporaries that a cut just before this launch would split.
    std::uint32_t live_across = 0;
  };

  [[nodiscard]] Entry &at(Position position) { return ring_[position]; }
  [[nodiscard]] std::size_t held() const { return end() - begin_; }
  [[nodiscard]] std::uint32_t context_hash(Position position);
  [[nodiscard]] Position loop_start();
  [[nodiscard]] Position best_phase();
  std::size_t cut_at(Position position, bool in_loop);

  Ring<Entry> ring_;
  /// The latest dataflow hashes, newest first from `end()` on. Each is there twice, so that no
  /// window wraps.
  std::array<std::int16_t, 2 * max_period> recent_{};
  /// Indexed by the distance less one: how many launches in a row had the same dataflow as the
  /// launch that far before.
  std::array<std::int16_t, max_period> repeats_{};
  Position begin_ = 0;
  std::size_t period_ = 0;
  std::uint32_t last_phase_ = 0;
  bool in_loop_ = false;
};

} // namespace kweld::record
