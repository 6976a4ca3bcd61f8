// What becomes of a call that the proxy does not serve. Level Zero's names begin with the object.
#include "runtime/frontends/level_zero_proxy/events.h"
#include "runtime/record/process.h"
#include "runtime/record/relays.h"

namespace kweld::proxy {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

/// These touch nothing that we hold back or follow.
bool is_harmless(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (starts_with_any(name, {"zes", "zet", "zer"}))
    return !has("CommandList");
  return (has("Get") && !has("EventGetDeviceAddress")) ||
         starts_with_any(name, {"zeInit",
                                "zeGlobal",
                                "zeDriver",
                                "zexDriver",
                                "zeFabric",
                                "zeRTAS",
                                "zeImage",
                                "zeSampler",
                                "zeModule",
                                "zeFence",
                                "zeEventPool",
                                "zePhysicalMem",
                                "zeVirtualMem",
                                "zeDeviceCanAccessPeer",
                                "zeContextMake",
                                "zeKernelSuggest",
                                "zeKernelSetIndirectAccess",
                                "zeCommandQueueCreate",
                                "zeCommandQueueDestroy",
                                "zeCommandQueueSynchronize",
                                "zeCommandListIs",
                                "zeEventQuery",
                                "zexCounterBasedEventCreate"});
}

void stand_aside(const std::string &name) {
  record::stand_aside(name, [] {
    for (const auto &event : objects->events.all()) {
      const Lock lock(*event->context);
      publish(*event, "a function that kweld does not know");
    }
    // The function may append to a list whose last launches went to another.
    for (const auto &list : objects->lists.all()) {
      const Lock lock(*list->context);
      if (const auto batch = list->tail.take(); batch && *batch)
        std::ignore = (*batch)->wait();
    }
  });
}

} // namespace

void *pass_through(const std::string &name, void *function) {
  if (is_harmless(name))
    return function;
  const bool takes_no_command = starts_with_any(name, {"zeDevice", "zeContext", "zeMem", "zexMem"});
  return record::relay_for(name, function,
                           takes_no_command ? record::issue_everything : stand_aside);
}

} // namespace kweld::proxy
