#pragma once

#include <string_view>

/// Defines the function `name`, which gives the bytes of a file. A NUL follows them.
#define KWELD_EMBED(name, path)                                                                    \
  asm(".pushsection .rodata\n.balign 16\nkweld_" #name ":\n.incbin \"" path "\"\nkweld_" #name     \
      "_end:\n.byte 0\n.popsection");                                                              \
  extern "C" __attribute__((visibility("hidden"))) const char kweld_##name[],                      \
      kweld_##name##_end[];                                                                        \
  std::string_view name() { return {kweld_##name, kweld_##name##_end}; }
