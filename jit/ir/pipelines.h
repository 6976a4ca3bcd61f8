#pragma once

#include <string_view>

namespace kweld::jit {

/// Every sequence of LLVM passes but the targets' own, in the order in which a kernel meets them.
/// InstCombine waits until the analysis is done, since it turns plain accesses into choices between
/// pointers.
namespace pipeline {

/// On a program: one function for each kernel, in registers.
inline constexpr std::string_view flatten_calls = "always-inline,globaldce,function(sroa)";

/// On a copy of a kernel, to see what a driver's optimizer may find constant.
inline constexpr std::string_view fold =
    "kweld-lower-builtins,instcombine<no-verify-fixpoint>,gvn,sccp,correlated-propagation,"
    "simplifycfg,instcombine<no-verify-fixpoint>";

/// On a kernel, once its arithmetic is pinned.
inline constexpr std::string_view normalize =
    "kweld-lower-builtins,kweld-scalarize-indices,kweld-narrow-increments";

/// The passes that finish the pinning of a kernel's arithmetic, whether or not it is fused.
inline constexpr std::string_view unroll_and_contract =
    "early-cse,simplifycfg,loop(loop-rotate),simplifycfg,kweld-expose-products,"
    "loop(loop-unroll-full),sroa,early-cse,simplifycfg,kweld-contract-products";

/// On a copy of the kernel, for one launch.
inline constexpr std::string_view bind =
    "kweld-bind-arguments,kweld-bind-range,kweld-propagate-constants,sroa,"
    "kweld-resolve-generic,kweld-resolve-constant,kweld-hide-operands";

/// On a stage, after each change.
inline constexpr std::string_view tidy = "sroa,early-cse,simplifycfg,early-cse,dce,loop-simplify";

/// On the stages that share work-items.
inline constexpr std::string_view fuse = "kweld-fuse-bodies,kweld-propagate-constants";
inline constexpr std::string_view optimize =
    "kweld-internalize,kweld-propagate-constants,simplifycfg,early-cse,kweld-forward-stores,"
    "kweld-elide-stores,instcombine<no-verify-fixpoint>,sroa,gvn,jump-threading,gvn,"
    "kweld-elide-stores,dse,adce,simplifycfg";

/// In place of that, where the analysis must read the result.
inline constexpr std::string_view optimize_plainly =
    "kweld-internalize,kweld-propagate-constants,simplifycfg,early-cse,kweld-forward-stores,"
    "kweld-elide-stores,sroa,early-cse,dse,adce,simplifycfg,loop-simplify";

/// On a stage whose items each run a whole work-group.
inline constexpr std::string_view tidy_serial =
    "sroa,early-cse,instsimplify,simplifycfg,loop-mssa(licm,loop-deletion),simplifycfg,"
    "loop-mssa(licm),instsimplify,loop-simplify,kweld-shorten-loops,kweld-split-loops,"
    "instsimplify,simplifycfg,loop-simplify,adce";

/// On a resident kernel's module.
inline constexpr std::string_view inline_skeleton =
    "always-inline,globaldce,function(sroa,instsimplify,simplifycfg,early-cse,adce)";

/// On a stage whose addresses have been written anew, so that equal ones are now the same.
inline constexpr std::string_view share_loads = "instcombine<no-verify-fixpoint>,gvn,adce";

/// On the whole kernel. The target and the driver optimize it further.
inline constexpr std::string_view schedule = "kweld-schedule,kweld-propagate-constants";
inline constexpr std::string_view interleave = "simplifycfg,early-cse,kweld-hoist-loads";
inline constexpr std::string_view finish =
    "kweld-collect-parameters,globaldce,function(early-cse,simplifycfg)";

} // namespace pipeline

} // namespace kweld::jit
