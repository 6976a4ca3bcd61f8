#include "test/ops/references.h"

#include <catch2/catch_get_random_seed.hpp>

#include <random>

namespace kweld::test {
namespace {

/// A column of the table, whatever the device is.
Schedule schedule_in_column(std::size_t column) {
  const std::array<Device, 4> devices{
      {{.kind = DeviceKind::gpu}, {.format = CodeFormat::ptx}, {.kind = DeviceKind::cpu}, {}}};
  return profile_of(devices.at(column)).schedule;
}

class Sweep {
public:
  explicit Sweep(unsigned seed) : random_(seed), rig_(schedule_in_column(below(4))) {}

  void run() { below(3) == 0 ? check<ops::half>() : check<float>(); }

private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// Short as often as long, and a whole number of vectors as often as not.
  std::size_t length(int most_bits) {
    const std::size_t any = 1 + below(std::size_t{1} << below(most_bits + 1));
    return below(2) == 0 ? any : (any + 15) / 16 * 16;
  }

  template <class T> void check() {
    if (below(3) != 0)
      return check_rows<T>(below(5));
    const ops::gemm_shape shape{length(7),     length(8),     length(9),
                                below(2) == 0, below(2) == 0, 1 + below(3)};
    Multiplication(shape).check<T>(rig_.q);
  }

  template <class T> void check_rows(std::size_t operation) {
    const std::size_t columns = length(18);
    const std::size_t rows = std::min(length(11), 1 + (std::size_t{1} << 20) / columns);
    CAPTURE(operation, sizeof(T), rows, columns);
    const Doubles in = samples(rows * columns, random_()), weight = samples(columns, 2);
    const auto source = buffer_with<T>(in);
    const auto out = poisoned<T>(operation < 2 ? rows : in.size());
    Doubles expected;
    if (operation == 0) {
      ops::sum(rig_.q, out, source, rows, columns);
      expected = by_rows(in, columns, sum_of);
    } else if (operation == 1) {
      ops::max(rig_.q, out, source, rows, columns);
      expected = by_rows(in, columns, max_of);
    } else if (operation == 2) {
      ops::rms_norm(rig_.q, out, source, buffer_with<T>(weight), rows, columns, 0.25F);
      expected = by_rows(in, columns, [&](Row row) { return rms_norm_of(row, weight, 0.25); });
    } else if (operation == 3) {
      ops::softmax(rig_.q, out, source, rows, columns);
      expected = by_rows(in, columns, softmax_of);
    } else {
      ops::transpose(rig_.q, out, source, rows, columns);
      expected = transpose_of(in, rows, columns);
    }
    // A long row's shares are so small that any would pass.
    const double scale = operation == 3 && sizeof(T) == 4 ? static_cast<double>(columns) : 1;
    check_close(scaled(values_in(out), scale), scaled(expected, scale), tolerance_of<T>);
  }

  static Doubles scaled(Doubles values, double factor) {
    for (double &value : values)
      value *= factor;
    return values;
  }

  std::mt19937 random_;
  Rig rig_;
};

} // namespace

// It builds a kernel for most cases, which takes too long for every run.
TEST_CASE("Operations of random sizes match their references on every schedule", "[.sweep]") {
  for (unsigned number = 0; number < 200; ++number) {
    const unsigned seed = Catch::getSeed() * 200 + number;
    CAPTURE(seed);
    Sweep(seed).run();
  }
}

} // namespace kweld::test
