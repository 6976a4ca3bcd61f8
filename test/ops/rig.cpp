#include "test/ops/rig.h"

#include <cmath>
#include <filesystem>
#include <random>

namespace kweld::test {

Doubles samples(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  Doubles values(count);
  for (double &value : values)
    value = static_cast<double>(random() % 257) / 64 - 2;
  return values;
}

void check_close(const Doubles &found, const Doubles &expected, double tolerance) {
  REQUIRE(found.size() == expected.size());
  const auto [ours, theirs] = std::ranges::mismatch(found, expected, [&](double a, double b) {
    return std::abs(a - b) <= tolerance * (1 + std::abs(b));
  });
  if (ours != found.end())
    FAIL_CHECK("element " << ours - found.begin() << " is " << *ours << ", not " << *theirs);
}

kernel user_kernel(const std::string &name) {
  static const program code =
      program::from_source(device(), read_text(source_dir() + "/test/ops/kernels.cl"));
  return code.get_kernel(name);
}

Rig::Rig(const Schedule &schedule) { detail::try_schedule(q.get_device(), schedule); }

statistics Rig::fuse_like_unfused(const std::vector<buffer<float>> &results,
                                  const std::function<void()> &submit) {
  submit();
  std::vector<Doubles> unfused;
  for (const buffer<float> &result : results) {
    unfused.push_back(values_in(result));
    std::ranges::fill(host_accessor{result}, NAN);
  }
  const statistics before = get_statistics();
  fusion.start_fusion();
  submit();
  fusion.complete_fusion(property::force_fusion()).wait();
  // NVIDIA's own compiler divides less exactly than the code that we give its driver.
  const double tolerance = q.get_device().is_cpu() ? 0 : 1e-6;
  for (std::size_t i = 0; i < results.size(); ++i)
    check_close(values_in(results[i]), unfused[i], tolerance);
  return get_statistics() - before;
}

Finished run_case(const std::string &name, const std::vector<std::string> &variables,
                  std::vector<std::string> prefix) {
  prefix.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  prefix.push_back(name);
  Finished child = run(prefix, variables);
  INFO(child.out << child.err);
  REQUIRE(child.status == 0);
  return child;
}

} // namespace kweld::test
