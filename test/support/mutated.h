#pragma once

#include <random>
#include <string>

namespace kweld::test {

/// The bytes after one to three random edits, for fuzzing a decoder.
inline std::string mutated(std::string bytes, std::mt19937 &random) {
  for (auto edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    switch (random() % 5) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.erase(at, random() % 9);
      break;
    case 2:
      bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 9));
      break;
    case 3:
      bytes.replace(at, 8, 8, random() % 2 ? '\xff' : '\0');
      break;
    default:
      bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

} // namespace kweld::test
