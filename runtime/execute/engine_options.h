#pragma once

#include <cstdint>
#include <memory>

namespace kweld {

class Compiler;
class Observer;

enum class CompileMode : std::uint8_t { blocking, background };

struct EngineOptions {
  /// What KWELD_COMPILE=auto means.
  CompileMode compile_mode = CompileMode::blocking;
  /// Null: `default_compiler()`.
  std::shared_ptr<Compiler> compiler;
  std::shared_ptr<Observer> observer;
  /// Asks for the IR before and after, in each plan.
  bool keep_ir = false;
};

} // namespace kweld
