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
  const auto between = llvm::ArrayRef(members).slice(first + 1, second - first - 1);

  if (llvm::none_of(between, [&](const Member *each) { return each->conflicts_with(writer); }))
    if (const Member *both = joined(writer, reader, memory)) {
      members[second] = both;
      members.erase(members.begin() + first);
      return true;
    }

  const auto disturbs = [&](const Member *each) {
    return passes::enforced(passes::Rule::stable_inputs) &&
           (each->writes[memory] || each->writes.anyCommon(writer.reads));
  };
  if (disturbs(&reader) || llvm::any_of(between, disturbs))
    return false;
  const Member *recomputing = with_producer(writer, reader, memory);
  if (recomputing)
    members[second] = recomputing;
  return recomputing != nullptr;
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

/// The reader as the writer's epilogue, or the writer as the reader's prologue.
const Member *Rewrites::joined(const Member &writer, const Member &reader, std::uint32_t memory) {
  const auto attach = [&](const Member &host, passes::Direction direction, const Member &map) {
    return suits_as_host(host, map)
               ? adopt(attach_map(host.stage, direction, map.stage, memory, workspace_.context),
                       host)
               : nullptr;
  };
  const auto [entry, is_new] = attached_.try_emplace({&writer, &reader, memory});
  if (is_new)
    entry->second = attach(writer, passes::Direction::stores, reader);
  if (is_new && !entry->second)
    entry->second = attach(reader, passes::Direction::loads, writer);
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
