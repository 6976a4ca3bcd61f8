#pragma once

#include "test/random/sequence.h"

#include <kweld/kweld.hpp>

#include <map>

namespace kweld::test {

struct Comparison {
  /// Of the fused run.
  statistics counts;
  /// Where the first live byte differs; empty if none does.
  std::string difference;
};

/// Runs sequences on the device that KWELD_DEVICE selects.
class Runner {
public:
  /// Runs it twice from the same data: as the driver's own launches, and in a fusion.
  Comparison compare(const Sequence &sequence);

private:
  using Bytes = std::vector<unsigned char>;
  class Storage;

  /// Gives each live memory's content, and nothing for the others.
  std::vector<Bytes> run(const Sequence &sequence, bool fused);
  void submit(const RandomLaunch &launch, const std::vector<Storage> &memories);
  const kernel &built(const PoolKernel &code);

  queue queue_{{property::queue::enable_fusion{}, property::queue::in_order{}}};
  std::map<const PoolKernel *, kernel> kernels_;
};

} // namespace kweld::test
