#include "test/e2e/harness.h"

#include <catch2/matchers/catch_matchers_string.hpp>

#include <cstdlib>
#include <filesystem>
#include <map>

namespace kweld::test {
namespace {

// Otherwise a failed fusion would fall back to unfused launches, and give the right values.
[[maybe_unused]] const int strict_mode = setenv("KWELD_STRICT", "1", 0);

const char *const shared_kernels = R"(
  kernel void add(global int *out, global const int *a, global const int *b) {
    size_t i = get_global_id(0);
    out[i] = a[i] + b[i];
  }
  kernel void multiply(global int *out, global const int *a, global const int *b) {
    size_t i = get_global_id(0);
    out[i] = a[i] * b[i];
  }
  kernel void add_value(global int *out, global const int *a, int value) {
    size_t i = get_global_id(0);
    out[i] = a[i] + value;
  }
  kernel void increase(global int *t, global const int *a) {
    t[get_global_id(0)] += a[get_global_id(0)];
  }
  kernel void reverse(global int *out, global const int *a) {
    size_t i = get_global_id(0);
    out[i] = a[get_global_size(0) - 1 - i];
  }
  kernel void reverse_groups(global int *out, global const int *a) {
    size_t first = get_group_id(0) * get_local_size(0);
    out[first + get_local_id(0)] = a[first + get_local_size(0) - 1 - get_local_id(0)];
  })";

} // namespace

kernel kernel_of(const std::string &source, const std::string &name, const std::string &options) {
  static auto &programs = *new std::map<std::pair<std::string, std::string>, program>;
  static auto &kernels = *new std::map<Names, kernel>;
  const Names key{source, name, options};
  if (!programs.contains({source, options}))
    programs.emplace(std::pair(source, options), program::from_source(device(), source, options));
  if (!kernels.contains(key))
    kernels.emplace(key, programs.at({source, options}).get_kernel(name));
  return kernels.at(key);
}

kernel add() { return kernel_of(shared_kernels, "add"); }
kernel multiply() { return kernel_of(shared_kernels, "multiply"); }
kernel add_value() { return kernel_of(shared_kernels, "add_value"); }
kernel increase() { return kernel_of(shared_kernels, "increase"); }
kernel reverse() { return kernel_of(shared_kernels, "reverse"); }
kernel reverse_groups() { return kernel_of(shared_kernels, "reverse_groups"); }

bool runs_on_pocl() {
  return device().get_backend() == backend::opencl &&
         device().get_info<info::device::name>().starts_with("cpu-");
}

bool hides_pocl() {
  return device().get_backend() != backend::opencl && std::getenv("ZE_ENABLE_ALT_DRIVERS");
}

Ints ramp(int step, std::size_t count) {
  return table([&](int i) { return step * i; }, count);
}

Ints repeated(int value, std::size_t count) { return Ints(count, value); }

statistics counted(const std::function<void()> &work) {
  const statistics before = get_statistics();
  work();
  return get_statistics() - before;
}

Names refusal_names(const statistics &counts) {
  Names names;
  for (const auto &[name, count] : counts.refusals)
    names.push_back(name);
  return names;
}

statistics Fusing::fuse(const std::function<void()> &submit, property_list properties) {
  return counted([&] {
    fusion.start_fusion();
    submit();
    REQUIRE(fusion.is_in_fusion_mode());
    fusion.complete_fusion(properties).wait();
  });
}

void check_throws(errc code, const Names &words, const std::function<void()> &work) {
  try {
    work();
    FAIL_CHECK("nothing was thrown");
  } catch (const exception &error) {
    INFO(error.what());
    CHECK(error.code() == code);
    for (const std::string &word : words)
      CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring(word));
  }
}

Finished run_hidden_case(const std::string &name, const Names &variables) {
  Finished child = run({std::filesystem::read_symlink("/proc/self/exe"), name}, variables);
  INFO(child.out << child.err);
  REQUIRE(child.status == 0);
  return child;
}

std::size_t occurrences(const std::string &text, const std::string &word) {
  std::size_t count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + word.size()))
    ++count;
  return count;
}

std::vector<std::byte> spirv_of(const std::string &source) {
  if (run({"sh", "-c", "command -v clang && command -v llvm-spirv-19"}).status != 0)
    SKIP("clang or llvm-spirv-19 is missing");
  const TempDir folder;
  write_text(folder / "k.cl", source);
  const Finished made = run({"sh", "-c",
                             "cd \"$0\" && clang -c -target spir64 -cl-std=CL1.2 -O2 -emit-llvm "
                             "k.cl && llvm-spirv-19 --spirv-max-version=1.2 k.bc",
                             folder.path()});
  INFO(made.err);
  REQUIRE(made.status == 0);
  const std::string module = read_text(folder / "k.spv");
  const auto bytes = std::as_bytes(std::span(module));
  return {bytes.begin(), bytes.end()};
}

} // namespace kweld::test
