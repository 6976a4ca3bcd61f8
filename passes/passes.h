#pragma once

#include <llvm/IR/PassManager.h>

namespace llvm {
class PassBuilder;
}

/// The passes that need no proof. Each is in the file of its name.
namespace kweld::passes {

/// How a device's own compiler rounds.
struct Arithmetic {
  bool contracts = true;
  bool approximates = false;
  /// The driver compiles our source too, so a multiply-add can be left to it, as it was written.
  bool delegates = false;
};

/// Spells out the roundings that the device's own compiler would choose for one kernel, so that
/// they survive fusing: which expressions become one `llvm.fma`, and which
/// divisions and roots are approximate. An `llvm.fmuladd` stays where only the driver can
/// tell whether its factors are constants. Run it after inlining and SROA, before all else.
void pin_arithmetic(llvm::Function &function, Arithmetic arithmetic);

/// Contracts products into sums across statements, as NVIDIA's compiler would, and then forbids any
/// more. That compiler does so last of all, so run this once the kernel's loops are unrolled.
void contract_products(llvm::Function &function);
/// What that leaves on a function where the choice cannot be foreseen, with the product's line.
inline constexpr llvm::StringLiteral unpredictable_attribute = "kweld-unpredictable-contraction";

/// Asks for a loop to be unrolled in full where a product would then meet a sum of another
/// iteration. NVIDIA's compiler unrolls far longer loops than LLVM does by default.
void expose_products(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Turns vector and half loads and stores into plain ones, and integer minima into intrinsics, so
/// that LLVM can see them. Drops claims about aliasing, which hold only within one kernel.
void lower_builtins(llvm::Function &function);

/// `i += get_global_size(0)` on an `int` widens, adds and truncates. This adds in the narrow type
/// instead, so that ScalarEvolution sees a recurrence.
void narrow_increments(llvm::Function &function);

/// Replaces a kernel's parameters by the memories and values of one launch, and gives it local
/// variables of its own. `!kweld.arguments` has one directive for each parameter:
///   memory MEMORY OFFSET_AT | null | local SIZE_FORMULA TAG | value AT {FIELD MEMORY OFFSET_AT}
void bind_arguments(llvm::Function &function);

/// Makes the work-item functions answer for the stage's own launch. `!kweld.range` holds:
///   range DIMENSIONS GLOBAL_AT OFFSET_AT LOCAL_AT
/// Questions about groups stay as they are when the launch gave no work-group size.
void bind_range(llvm::Function &function);

/// Replaces values and formulas that are fixed by their bits. `!kweld.constants` holds:
///   bytes AT {BYTE} | formula FORMULA NUMBER
void propagate_constants(llvm::Function &function);

/// In OpenCL, an integer division by zero and a conversion of a float that no integer holds yield
/// some value, and the kernel goes on. To LLVM they cannot happen: it would drop another kernel's
/// test of the divisor, or the stores that follow once it learns the operand. This flips such
/// operands' bits by a zero that only the host knows, which hides them from the driver too.
/// `!kweld.hidden` holds:
///   zero FORMULA
///   fast math      if the stage has fast-math flags, also hide what it loads and stores, so that
///                  no other stage's arithmetic is rearranged with its own
///   merges         also hide what `copysign` and its like yield. For AVX-512, LLVM 19 miscompiles
///                  a choice between such a merge of two values' bits and one of the two.
void hide_operands(llvm::Function &function);

/// Fills an empty stage with other stages, one after another. `!kweld.body` holds:
///   run STAGE | reshape STAGE WIDTH HEIGHT COUNT OWN_WIDTH OWN_HEIGHT | barrier |
///   within X Y Z | stride COUNT STEP | chunk COUNT LENGTH | end
/// `reshape` runs the stage on the item that has the same number. What stands between `within` and
/// its `end` runs only for items inside those extents. After `stride` and `chunk` it is a loop over
/// COUNT items, of which item `i` runs `i`, `i + STEP`, ... or the LENGTH from `i * LENGTH`.
void fuse_bodies(llvm::Function &function);

/// Moves a dead memory into private or local memory, one window for each work-item or group.
/// `!kweld.internalize` holds, with SIZE a number for `private` and a formula for `local`:
///   private|local MEMORY SIZE ORIGIN SCALE_X SCALE_Y SCALE_Z   the window starts at that offset
///   private|local MEMORY SIZE                                  offsets are taken modulo SIZE
void internalize(llvm::Function &function);

/// Replaces a load by the value that the same work-item last stored at or loaded from its address,
/// however far back: GVN gives up after a hundred instructions.
void forward_stores(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Drops each store that no later load can see, from memories that nobody reads after the kernel.
/// `!kweld.dead` holds, and keeps:  dead {MEMORY}
void elide_stores(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Threads that run several items take them this far apart.
inline constexpr std::int64_t thread_block = 256;

/// Fills an empty stage with components, which are independent stages, and decides which hardware
/// thread runs which of their work-items. `!kweld.schedule` holds one or more of one of:
///   groups STAGE                 each thread is a work-item, in its own work-group
///   items STAGE START X Y Z      thread START + i runs item i, if it is inside the extents;
///                                each component ends before the next one's START
///   items ... COPIES WIDE        of X threads, the first WIDE run COPIES items each
///   chunks STAGE LENGTH X Y Z    each thread loops over LENGTH neighbouring items
///   chunks ... WIDTH             the stage takes each as a column and a row of that width
void schedule(llvm::Function &function);

/// Gathers each block's loads of global memory behind its first, past the stores that they cannot
/// meet. A GPU thread that runs several items then waits for memory once: its driver cannot see
/// that two buffers are distinct, and would keep one item's loads behind the stores of the last.
void hoist_loads(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Moves constant offsets out of masks and shifts, as in `(x | 4) & m` to `(x & m) + 4`. Addresses
/// that differ by a constant then have one base, so that their accesses can merge into a vector.
void split_offsets(llvm::Function &function);

/// Ends a counted loop early where all that it does is under `if (i < n)` or `if (i == n)`, as in a
/// step of a tree reduction whose items have become a loop.
void shorten_loops(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Cuts each loop over a group's items into ranges in which the tests of its counter are decided,
/// so that the few items that load a halo do not keep the rest from running in vectors.
void split_loops(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

/// Rather than keep a value over a barrier, PoCL may compute it again afterwards, loads included,
/// and does not ask whether their memory has changed. This makes such loads volatile, which it
/// leaves in place. Run it on a finished kernel.
void pin_loads(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

inline constexpr llvm::StringLiteral fused_kernel_name = "kweld_fused";
/// A function attribute: the kernel is never launched with a global offset.
inline constexpr llvm::StringLiteral no_offset_attribute = "kweld.no-offset";

/// Turns the stage that has `!kweld.kernel` into a kernel, with one parameter for each distinct
/// memory, value and formula that it still uses: identical ones merge, and dead ones go.
/// `!kweld.parameters` then lists them:
///   memory MEMORY IS_WRITTEN | value AT BYTES | formula FORMULA | scratch FORMULA
void collect_parameters(llvm::Module &module);

/// Makes the passes known by their `kweld-*` names, to `opt` and to our own pipelines.
void register_passes(llvm::PassBuilder &builder);

} // namespace kweld::passes
