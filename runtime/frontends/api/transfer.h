#pragma once

#include "runtime/execute/queue.h"
#include "runtime/frontends/api/command.h"

namespace kweld::detail {

/// A fill or a copy whose buffers are on the device, checked and cut into contiguous pieces.
class Transfer {
public:
  Transfer(const command &work, Engine &engine);

  /// Whether it has bytes to move, all of them in the device's memory.
  [[nodiscard]] bool can_be_fused() const;
  /// Whether a recorded launch names unified shared memory that it touches.
  [[nodiscard]] bool shares_memory_with(const Queue &commands) const;
  /// `records` is only for one that can be fused.
  void run(Queue &commands, bool records, const Dependences &dependences) const;

private:
  /// With no memory, offsets count from `host`.
  struct Side {
    std::shared_ptr<Allocation> memory;
    std::byte *host = nullptr;
    region bytes;
  };

  struct Piece {
    std::size_t target = 0;
    std::size_t source = 0;
    std::size_t size = 0;
  };

  static Side locate(const Operand &operand, Engine &engine);
  void cut_into_pieces(std::size_t total);
  [[nodiscard]] bool sides_overlap() const;
  [[nodiscard]] bool driver_can_fill() const;
  [[nodiscard]] Launch launch_of(const Piece &piece) const;
  Result<> run_through_host(Queue &commands, const Piece &piece,
                            const Dependences &dependences) const;

  const command &work_;
  bool is_fill_;
  Side target_;
  Side source_;
  std::vector<Piece> pieces_;
};

} // namespace kweld::detail
