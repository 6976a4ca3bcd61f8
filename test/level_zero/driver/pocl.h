// PoCL, called directly. Without an OpenCL loader in between, no layer can interfere, and a test
// can see that kweld loaded none.
#pragma once

#include <CL/cl.h>

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace kweld::test::level_zero {

bool pocl_available();

enum class AddressSpace : std::uint8_t { value, global, local };

struct PoclArgument {
  /// A value or an address.
  std::string bytes;
  std::size_t local_size = 0;
};

struct PoclRange {
  std::array<std::size_t, 3> offset{};
  std::array<std::size_t, 3> global{};
  std::array<std::size_t, 3> group{};
};

class PoclKernel {
public:
  explicit PoclKernel(cl_kernel kernel);
  PoclKernel(const PoclKernel &) = delete;
  PoclKernel &operator=(const PoclKernel &) = delete;
  ~PoclKernel();

  /// Returns once the kernel has run.
  void run(const std::vector<PoclArgument> &arguments, const PoclRange &range);

  std::vector<AddressSpace> parameters;
  std::array<std::size_t, 3> required_group{};
  cl_ulong static_local_bytes = 0;

private:
  cl_kernel kernel_;
};

class PoclProgram {
public:
  /// Returns nothing, and fills `log`, if the build fails.
  static std::unique_ptr<PoclProgram> build(const std::string &spirv, const std::string &options,
                                            const std::map<cl_uint, std::string> &constants,
                                            std::string &log);
  explicit PoclProgram(cl_program program) : program_(program) {}
  PoclProgram(const PoclProgram &) = delete;
  PoclProgram &operator=(const PoclProgram &) = delete;
  ~PoclProgram();

  [[nodiscard]] std::vector<std::string> kernel_names() const;
  [[nodiscard]] std::unique_ptr<PoclKernel> kernel(const char *name) const;

private:
  cl_program program_;
};

} // namespace kweld::test::level_zero
