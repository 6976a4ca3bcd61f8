#pragma once

#include "jit/plan/layout.h"

namespace kweld::jit {

/// The most that one fused kernel may hold.
inline constexpr std::size_t max_group_launches = 128;
inline constexpr std::size_t max_group_instructions = 20'000;
inline constexpr std::size_t max_kernel_parameters = 255;

/// Roughly the arithmetic operations of one pass through the code.
std::int64_t work_of(llvm::Function &function);

bool has_loop(const llvm::Function &function);

/// How often all work-items together execute an access in the sample. A loop that has no known
/// bound counts as `unknown_trips`.
double executions(const passes::Access &access, const Member &member, double unknown_trips);

/// Whether computing `producer`'s elements wherever `consumer` reads them beats storing them.
bool recomputing_pays(const Member &producer, const Member &consumer, std::uint32_t memory,
                      const Device &device);

/// Whether `host` is a kernel that `map` is best run inside.
bool suits_as_host(const Member &host, const Member &map);

/// Whether one member with barriers is so much longer than the others that their traffic and their
/// launches do not count. Drivers compile such a kernel worse when other code stands around it.
bool one_dwarfs_the_rest(const Members &members, const Device &device);

/// The limit of the device or of the compiler that the members would exceed together, if any.
std::optional<std::string> exceeded_limit(const Members &members, const Workspace &workspace,
                                          Assumptions &assumptions);

} // namespace kweld::jit
