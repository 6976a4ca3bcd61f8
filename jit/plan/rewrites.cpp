#include "jit/plan/rewrites.h"

#include "jit/plan/cost.h"
#include "jit/plan/prepare.h"
#include "passes/attach_epilogue.h"
#include "passes/inline_producer.h"
#include "passes/rules.h"

namespace kweld::jit {

bool Rewrites::mend(Members &members, std::size_t first, std::size_t second, std::uint32_t memory) {
  const Member &writer = *members[first];
  const Member &reader = *members[second];
  if (!writer.writes[memory] || !reader.reads[memory])
    return false;
  const auto between = llvm::ArrayRef(members).slice(first + 1, second - first - 1);

  if (llvm::none_of(between, [&](const Member *each) { return each->conflicts_with(writer); }))
    if (const Member *both = with_epilogue(writer, reader, memory)) {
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

const Member *Rewrites::with_epilogue(const Member &host, const Member &map, std::uint32_t memory) {
  const auto [entry, is_new] = attached_.try_emplace({&host, &map, memory});
  if (is_new && suits_as_host(host, map))
    entry->second =
        adopt(passes::attach_epilogue(host.stage, map.stage, memory, workspace_.context), host);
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
