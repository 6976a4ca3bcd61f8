// What only an optimizer makes must mean to a reader of our SPIR-V what it means to LLVM.
#include "jit/input/readers.h"
#include "jit/ir/modules.h"
#include "jit/targets/target.h"
#include "passes/builtins.h"
#include "passes/vocabulary.h"
#include "test/unit/jit/ir.h"

#include <catch2/generators/catch_generators.hpp>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <random>

namespace kweld::test::jit {
namespace {

std::string replaced(std::string text, char mark, const std::string &with) {
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;)
    text.replace(at, 1, with);
  return text;
}

/// Each computes %r from %x and %y, all of the type $. %d is never zero.
std::vector<std::string> operations_on(unsigned bits) {
  std::vector<std::string> all;
  const auto add = [&](const std::string &pattern, llvm::StringRef names) {
    for (const llvm::StringRef name : llvm::split(names, ' '))
      all.push_back(replaced(pattern, '#', name.str()));
  };
  add("%r = # $ %x, %y", "add sub mul and or xor");
  add("%r = # $ %x, " + std::to_string(bits / 2), "shl lshr ashr");
  add("%c = icmp # $ %x, %y  %r = zext i1 %c to i256  ;", "eq ne slt sle sgt sge ult ule ugt uge");
  add("%r = # $ %x to i256  ;", "sext zext");
  add("%r = call $ @llvm.#.$($ %x, $ %y)", "smin smax umin umax");
  add("%r = call $ @llvm.#.$($ %x, $ %y, $ 1)", "fshl fshr");
  add("%s = call i8 @llvm.#.i8.$($ %x, $ %y)  %r = sext i8 %s to i256  ;", "scmp ucmp");
  add(R"(%p = call {$, i1} @llvm.#.with.overflow.$($ %x, $ %y)
         %o = extractvalue {$, i1} %p, 1  %v = extractvalue {$, i1} %p, 0
         %r = select i1 %o, $ %v, $ %y)",
      "sadd usub smul umul");
  all.insert(all.end(),
             {"%r = call $ @llvm.abs.$($ %x, i1 0)", "%r = call $ @llvm.bitreverse.$($ %x)",
              "%f = freeze $ %x  %r = xor $ %f, %y",
              "%slot = alloca $  store $ %x, ptr %slot  %r = load $, ptr %slot"});
  add(R"(%v = bitcast i64 %a to <# x iW>  %c = icmp slt <# x iW> %v, zeroinitializer
         %n = bitcast <# x i1> %c to i#  %r = sext i# %n to i256  ;)",
      bits % 2 == 0 ? "4" : "8");
  all.back() = replaced(all.back(), 'W', bits % 2 == 0 ? "16" : "8");
  if (bits > 64)
    return all;
  add("%r = # $ %x, %d", "udiv urem");
  add("%z = lshr $ %x, " + std::to_string(bits > 1) + "  %r = # $ " + (bits > 1 ? "%z" : "0") +
          ", %d",
      "sdiv srem");
  add("%f = # $ %x to double  %n = bitcast double %f to i64  %r = zext i64 %n to i256  ;",
      "sitofp uitofp");
  if (bits > 48)
    return all;
  add("%w = sext $ %x to i64  %f = sitofp i64 %w to double  %r = # double %f to $", "fptosi");
  add("%w = zext $ %x to i64  %f = uitofp i64 %w to double  %r = # double %f to $", "fptoui");
  add("%r = call $ @llvm.#.sat.$($ %x, $ %y)", "sadd ssub uadd usub");
  add("%r = call $ @llvm.#.$($ %x, i1 0)", "ctlz cttz");
  add("%r = call $ @llvm.#.$($ %x)", "ctpop");
  const std::string pair = R"(%u0 = insertelement <2 x $> poison, $ %x, i32 0
    %u = insertelement <2 x $> %u0, $ %y, i32 1
    %v = shufflevector <2 x $> %u, <2 x $> poison, <2 x i32> <i32 1, i32 0> )";
  add(pair + "%s = # <2 x $> %u, %v  %r = extractelement <2 x $> %s, i32 1", "add sub mul");
  add(pair + "%s = icmp # <2 x $> %u, %v  %e = extractelement <2 x i1> %s, i32 1 "
             "%r = sext i1 %e to i256  ;",
      "slt ugt");
  add(pair + "%s = # <2 x $> %u to <2 x float>  %n = bitcast <2 x float> %s to i64 "
             "%r = zext i64 %n to i256  ;",
      "sitofp uitofp");
  return all;
}

/// An operation that ends in a semicolon has widened its result itself.
std::string kernel_of(std::size_t number, const std::string &operation, unsigned bits) {
  const std::string text = "define spir_kernel void @k" + std::to_string(number) +
                           R"((ptr addrspace(1) %out, i64 %a, i64 %b) {
      %wa = sext i64 %a to i256  %wb = sext i64 %b to i256
      %wx = mul i256 %wa, %wb  %wy = add i256 %wa, %wb  %wz = lshr i256 %wx, 1
      %x = trunc i256 %wz to $  %y = trunc i256 %wy to $  %d = or $ %y, 1
      )" + operation + "\n%wide = " +
                           (operation.ends_with(';') ? "or i256 %r, 0" : "zext $ %r to i256") +
                           R"(
      %high = lshr i256 %wide, 64  %l = trunc i256 %wide to i64  %h = trunc i256 %high to i64
      %m = mul i64 %h, 3  %all = add i64 %m, %l
      store i64 %all, ptr addrspace(1) %out
      ret void }
      )";
  return replaced(text, '$', "i" + std::to_string(bits));
}

/// The translator's reader calls built-ins for these, which LLVM cannot fold.
void restore_intrinsics(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (!call)
      continue;
    llvm::IRBuilder<> builder(call);
    const llvm::StringRef name = passes::builtin_name(*call);
    if (name == "popcount")
      passes::replace_and_erase(
          call, builder.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, call->getArgOperand(0)));
    else if (name == "clz" || name == "ctz")
      passes::replace_and_erase(call,
                                builder.CreateBinaryIntrinsic(
                                    name == "clz" ? llvm::Intrinsic::ctlz : llvm::Intrinsic::cttz,
                                    call->getArgOperand(0), builder.getFalse()));
  }
}

/// What each kernel stores, by constant folding.
std::vector<std::optional<std::uint64_t>> folded(const llvm::Module &module, std::size_t kernels,
                                                 std::uint64_t a, std::uint64_t b) {
  const auto copy = llvm::CloneModule(module);
  for (llvm::Function &function : *copy)
    if (kweld::jit::is_kernel(function)) {
      restore_intrinsics(function);
      for (llvm::Argument &argument : llvm::drop_begin(function.args()))
        argument.replaceAllUsesWith(
            llvm::ConstantInt::get(argument.getType(), argument.getArgNo() == 1 ? a : b));
    }
  kweld::jit::run_passes(*copy, "function(early-cse,sroa,instsimplify)");
  std::vector<std::optional<std::uint64_t>> results(kernels);
  for (std::size_t i = 0; i < kernels; ++i)
    for (llvm::Instruction &instruction :
         llvm::instructions(*copy->getFunction("k" + std::to_string(i))))
      if (auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
        if (auto *value = llvm::dyn_cast<llvm::ConstantInt>(store->getValueOperand()))
          results[i] = value->getZExtValue();
  return results;
}

} // namespace

TEST_CASE("every operation on every odd width survives SPIR-V", "[F17]") {
  const unsigned bits = GENERATE(1, 2, 3, 7, 12, 24, 33, 48, 63, 64, 65, 128);
  const std::vector<std::string> operations = operations_on(bits);
  std::string text;
  for (std::size_t i = 0; i < operations.size(); ++i)
    text += kernel_of(i, operations[i], bits);
  llvm::LLVMContext context;
  const auto original = parse_ir(context, text);
  const DeviceCode code =
      value_of(kweld::jit::target_for(pocl_device())->emit(*parse_ir(context, text)));
  const auto read = value_of(kweld::jit::read_spirv(context, {Language::spirv, code.bytes}));

  std::mt19937_64 random(bits);
  for (int round = 0; round < 16; ++round) {
    // The first rounds try each pair of lowest bits.
    const std::uint64_t a = round < 8 ? round % 4 : random() >> 7 * (round - 8);
    const std::uint64_t b = round < 8 ? 1 + round / 4 : random() >> round % 2 * 50;
    const auto expected = folded(*original, operations.size(), a, b);
    const auto found = folded(*read, operations.size(), a, b);
    for (std::size_t i = 0; i < operations.size(); ++i) {
      INFO("i" << bits << ": " << operations[i] << " from " << a << " and " << b);
      CHECK((expected[i] && found[i] == expected[i]));
    }
  }
}

TEST_CASE("a vector's unused lane spoils no other on its way through a wide integer") {
  const std::string text = R"(
    define spir_kernel void @k0(ptr addrspace(1) %out, i64 %a, i64 %b) {
      %pair = bitcast i64 %a to <2 x i32>
      %padded = shufflevector <2 x i32> %pair, <2 x i32> poison,
                              <4 x i32> <i32 0, i32 0, i32 1, i32 poison>
      %wide = bitcast <4 x i32> %padded to i128
      %used = trunc i128 %wide to i96
      %three = bitcast i96 %used to <3 x i32>
      %last = extractelement <3 x i32> %three, i64 2
      %all = zext i32 %last to i64
      store i64 %all, ptr addrspace(1) %out
      ret void
    })";
  llvm::LLVMContext context;
  const DeviceCode code =
      value_of(kweld::jit::target_for(pocl_device())->emit(*parse_ir(context, text)));
  const auto read = value_of(kweld::jit::read_spirv(context, {Language::spirv, code.bytes}));
  CHECK(folded(*read, 1, 0x7'0000'0005, 0)[0].value_or(0) == 7);
}

} // namespace kweld::test::jit
