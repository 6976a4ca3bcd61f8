#include "jit/plan/rewrites.h"

#include "jit/plan/cost.h"
#include "jit/plan/prepare.h"
#include "passes/attach_map.h"
#include "passes/inline_producer.h"
#include "passes/rules.h"
#include "passes/shift_items.h"

namespace kweld::jit {

bool Rewrites::line_up(Members &members, std::size_t first, std::size_t second) {
  for (const auto &[moved, fixed] : {std::pair(first, second), std::pair(second, first)})
    if (const Member *member = shifted(*members[moved], *members[fixed])) {
      members[moved] = member;
      return true;
    }
  return false;
}

const Member *Rewrites::shifted(const Member &member, const Member &other) {
  const auto [entry, is_new] = shifted_.try_emplace({&member, &other, 0});
  if (!is_new || member.needs_groups || member.flattened || member.dimensions != other.dimensions)
    return entry->second;
  Assumptions assumptions;
  Box shift;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    shift[dimension] = member.origin[dimension] - other.origin[dimension];
    if (!assumptions.require(at_most(0, shift[dimension])) ||
        shift[dimension].sample() > other.stage.geometry.extent[dimension].sample())
      return nullptr;
  }
  if (llvm::all_of(shift, [](const Uniform &each) { return each.sample() == 0; }))
    return nullptr;
  passes::Stage stage = passes::shift_items(member.stage, shift, workspace_.context);
  stage.assumptions.absorb(assumptions);
  Member model = member;
  model.origin = other.origin;
  return entry->second = adopt(std::move(stage), model);
}

bool Rewrites::mend(Members &members, std::size_t first, std::size_t second, std::uint32_t memory) {
  const Member &writer = *members[first];
  const Member &reader = *members[second];
  if (!writer.writes[memory] || !reader.reads[memory])
    return false;
  using enum passes::Direction;
  if ((suits_as_host(writer, reader) && attach(members, first, second, memory, stores)) ||
      (suits_as_host(reader, writer) && attach(members, first, second, memory, loads)))
    return true;

  const auto between = llvm::ArrayRef(members).slice(first + 1, second - first - 1);
  const auto disturbs = [&](const Member *each) {
    return passes::enforced(passes::Rule::stable_inputs) &&
           (each->writes[memory] || each->writes.anyCommon(writer.reads));
  };
  if (!disturbs(&reader) && llvm::none_of(between, disturbs))
    if (const Member *recomputing = with_producer(writer, reader, memory)) {
      members[second] = recomputing;
      return true;
    }

  // However a light writer scatters its stores, a map can take their place at no cost.
  const bool replaces_store = reader.stage.accesses.size() == 2 &&
                              (workspace_.request.memories[memory].dead || reader.writes[memory]);
  return replaces_store && attach(members, first, second, memory, stores);
}

bool Rewrites::attach(Members &members, std::size_t first, std::size_t second, std::uint32_t memory,
                      passes::Direction direction) {
  const Member &writer = *members[first];
  const Member &reader = *members[second];
  if (!writer.writes[memory] || !reader.reads[memory] ||
      llvm::any_of(llvm::ArrayRef(members).slice(first + 1, second - first - 1),
                   [&](const Member *each) { return each->conflicts_with(writer); }))
    return false;
  const Member *both = direction == passes::Direction::stores
                           ? with_map(writer, direction, reader, memory)
                           : with_map(reader, direction, writer, memory);
  if (!both)
    return false;
  members[second] = both;
  members.erase(members.begin() + first);
  return true;
}

const Member *Rewrites::with_producer(const Member &producer, const Member &consumer,
                                      std::uint32_t memory) {
  const auto [entry, is_new] = inlined_.try_emplace({&producer, &consumer, memory});
  if (is_new && recomputing_pays(producer, consumer, memory, workspace_.job.device))
    entry->second =
        adopt(passes::inline_producer(producer.stage, consumer.stage, memory,
                                      workspace_.memory_size(memory), workspace_.context),
              consumer);
  return entry->second;
}

const Member *Rewrites::with_map(const Member &host, passes::Direction direction, const Member &map,
                                 std::uint32_t memory) {
  const auto [entry, is_new] = attached_[direction].try_emplace({&host, &map, memory});
  if (is_new && !has_loop(*map.stage.function))
    entry->second =
        adopt(attach_map(host.stage, direction, map.stage, memory, workspace_.context), host);
  return entry->second;
}

const Member *Rewrites::adopt(std::optional<passes::Stage> stage, const Member &model) {
  if (!stage)
    return nullptr;
  Member &member = workspace_.members.emplace_back(model);
  member.stage = std::move(*stage);
  workspace_.runner.run(pipeline::tidy, *member.stage.function);
  finish_member(member, workspace_);
  return &member;
}

} // namespace kweld::jit
