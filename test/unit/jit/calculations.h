#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kweld::test::jit {

inline constexpr std::size_t compared_items = 4096;

/// Statements that compute `r`, and perhaps `s`, from `a`, `b`, `c` and `d`, all of type `T`.
struct Calculation {
  std::string code;
  /// How far two results may be apart. If not zero, only moderate inputs are compared.
  std::uint64_t ulps = 0;
};

struct Family {
  /// A scalar type of OpenCL C.
  std::string element;
  unsigned lanes = 1;
  std::vector<Calculation> calculations;
};

/// The kernel `k`, which does each calculation on the same inputs.
std::string source_of(const Family &family);

/// OpenCL C 1.2's arithmetic and built-in functions. The tolerances are those on NVIDIA.
Family contractions(const std::string &type, unsigned lanes = 1);
/// Products that meet their sums only once a loop is unrolled, as in a separable filter.
Family contractions_in_loops(const std::string &type);
Family math(const std::string &type, unsigned lanes = 1);
Family approximations();
/// Built-ins that begin with a sum or end in a product, which a driver may contract across the
/// call.
Family beside_sums(const std::string &type);
Family geometry(const std::string &type, unsigned lanes);
Family integers(const std::string &type, unsigned lanes = 1);
Family conversions();

} // namespace kweld::test::jit
