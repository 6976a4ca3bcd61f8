#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Module.h>

#include <map>
#include <set>
#include <string>

namespace kweld::jit::opencl_c {

/// How a module's types and values read in OpenCL C. An integer is unsigned, and a vector of truth
/// values is a `charN` of -1 and 0. Memory is reached only through `may_alias` types, since fused
/// kernels may each take it for another.
class Spelling {
public:
  explicit Spelling(const llvm::DataLayout &data_layout) : layout(data_layout) {}

  std::string type(llvm::Type *type, bool is_signed = false);
  /// The type as it lies in memory.
  std::string stored_type(llvm::Type *type, llvm::MaybeAlign alignment = {});
  /// A struct of that many bytes.
  std::string block_type(std::uint64_t bytes, llvm::Align alignment);
  /// What a pointer is declared to point to.
  llvm::Type *pointee_of(const llvm::Value *pointer);
  std::string pointer_type(const llvm::Value *pointer, const std::string &pointee);
  /// Of the variable that holds it.
  std::string type_of(const llvm::Value *value);
  std::string declaration(const llvm::Value *value, const std::string &suffix = "");

  /// A variable's name or a literal, which needs no parentheses as an operand.
  std::string value(const llvm::Value *value);
  std::string signed_value(const llvm::Value *value);
  /// The value with the type of the variable that holds `other`.
  std::string value_like(const llvm::Value *value, const llvm::Value *other);
  std::string lane(const llvm::Value *vector, unsigned index);
  std::string pointer_to(const llvm::Value *pointer, const std::string &pointee);
  /// A constant as `count` elements, between braces.
  std::string initializer(const llvm::Constant *constant, llvm::Type *element, std::uint64_t count);

  /// Notes the first thing that cannot be written. The text is then worthless.
  std::string refuse(const llvm::Twine &what);

  const llvm::DataLayout &layout;
  /// What must precede the text so far: types and functions by their names, in order.
  llvm::MapVector<std::string, std::string, std::map<std::string, unsigned>> definitions;
  std::set<std::string> extensions;
  bool needs_version_2 = false;
  std::string refusal;

private:
  std::string literal(const llvm::Constant *constant);
  std::string space_name(unsigned space);

  llvm::DenseMap<const llvm::Value *, std::string> names_;
};

/// Whether C has a type of this size and alignment, on any device, to index memory by.
bool is_indexable(const llvm::Type *type);
/// Letters, digits and underscores alone, of a bounded length.
std::string as_identifier(llvm::StringRef name);
std::string parenthesized(const std::string &type, const std::string &operand);

} // namespace kweld::jit::opencl_c
