#include "test/unit/jit/comparison.h"

#include "runtime/compile/service_compiler.h"
#include "test/unit/jit/support.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <sstream>

namespace kweld::test::jit {
namespace {

/// The work-items before this one get inputs that are neither special nor extreme.
constexpr std::size_t moderate_items = 2048;

bool is_floating(const Family &family) {
  return family.element == "float" || family.element == "double";
}

std::size_t element_size(const Family &family) {
  const std::string &type = family.element;
  if (type.ends_with("char") || type.ends_with("short"))
    return type.ends_with("char") ? 1 : 2;
  return type.ends_with("long") || type == "double" ? 8 : 4;
}

std::uint64_t floating_input(std::mt19937_64 &random, std::size_t item, std::size_t size) {
  constexpr double special[] = {0.0, -0.0, 1,     -1,       2,         -3,
                                0.5, -2.5, 1e-42, INFINITY, -INFINITY, NAN};
  constexpr double scales[] = {1, 1, 4, 20};
  if (item >= moderate_items && item % 2 == 0)
    return random();
  const double value = item >= moderate_items
                           ? special[random() % std::size(special)]
                           : std::uniform_real_distribution(-1.0, 1.0)(random) * scales[item % 4];
  return size == 8 ? std::bit_cast<std::uint64_t>(value)
                   : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

std::uint64_t integer_input(std::mt19937_64 &random, std::size_t item, std::size_t size) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * size - 1);
  const std::uint64_t special[] = {0, 1, ~std::uint64_t{0}, sign, sign - 1};
  if (item >= moderate_items && item % 2 == 0)
    return special[random() % std::size(special)];
  const auto bits = static_cast<std::int64_t>(random());
  return item % 4 == 1 ? bits : bits >> random() % 64;
}

std::string inputs_for(const Family &family) {
  std::mt19937_64 random(1);
  const std::size_t size = element_size(family);
  std::string bytes;
  for (std::size_t item = 0; item < compared_items; ++item)
    for (unsigned i = 0; i < 4 * std::bit_ceil(family.lanes); ++i) {
      const std::uint64_t bits =
          (is_floating(family) ? floating_input : integer_input)(random, item, size);
      bytes.append(reinterpret_cast<const char *>(&bits), size);
    }
  return bytes;
}

std::uint64_t element_at(const std::string &bytes, std::size_t index, std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data() + index * size, size);
  return bits;
}

/// Any two NaNs are equal: which one an operation passes on depends on its operands' order.
std::uint64_t distance_between(std::uint64_t a, std::uint64_t b, const Family &family) {
  const auto is_nan = [&](std::uint64_t bits) {
    return family.element == "double"
               ? std::isnan(std::bit_cast<double>(bits))
               : std::isnan(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  };
  return is_floating(family) && is_nan(a) && is_nan(b) ? 0 : std::max(a, b) - std::min(a, b);
}

void check_calculation(const Family &family, std::size_t number, const std::string &inputs,
                       const std::string &expected, const std::string &found) {
  const Calculation &calculation = family.calculations[number];
  const std::size_t size = element_size(family), lanes = std::bit_ceil(family.lanes);
  const std::size_t items = calculation.ulps == 0 ? compared_items : moderate_items;
  std::uint64_t worst = 0, differing = 0;
  std::ostringstream example;
  for (std::size_t i = 0; i < 2 * lanes * items; ++i) {
    const std::size_t at = 2 * lanes * compared_items * number + i;
    const std::uint64_t theirs = element_at(expected, at, size), ours = element_at(found, at, size);
    const std::uint64_t distance =
        i % lanes < family.lanes ? distance_between(theirs, ours, family) : 0;
    differing += distance != 0 ? 1 : 0;
    if (distance <= worst)
      continue;
    worst = distance;
    const std::size_t a = i / (2 * lanes) * 4 * lanes + i % lanes;
    example.str("");
    example << std::hex << "a=" << element_at(inputs, a, size)
            << " b=" << element_at(inputs, a + lanes, size) << " driver=" << theirs
            << " kweld=" << ours;
  }
  INFO(family.element << " x" << family.lanes << " `" << calculation.code << "` differs "
                      << differing << " times; " << example.str());
  CHECK(worst <= calculation.ulps);
}

} // namespace

Comparison::Comparison(DriverDevice &device)
    : described(device.description()), context_(value_of(device.make_context())),
      queue_(value_of(context_->make_queue({}))) {}

std::shared_ptr<Module> Comparison::translated(const Program &program) {
  static const auto compiler = make_service_compiler();
  const DeviceCode code = value_of(compiler->translate(program, described));
  REQUIRE((code.format == described.written_format() ||
           (code.format == CodeFormat::opencl_c && !described.chosen_format)));
  REQUIRE((code.bytes != program.units[0].code));
  return value_of(context_->load(code));
}

std::string Comparison::output_of(Module &module, const std::string &input, std::size_t size,
                                  const NdRange &range, const std::vector<DriverArgument> &more) {
  std::string output(size, '\0');
  const auto out = value_of(context_->allocate(MemoryKind::buffer, size));
  const auto in = value_of(context_->allocate(MemoryKind::buffer, input.size()));
  value_of(queue_->write(*out, 0, output.data(), size, {}));
  value_of(queue_->write(*in, 0, input.data(), input.size(), {}));
  std::vector<DriverArgument> arguments{{ArgumentKind::pointer, out.get()},
                                        {ArgumentKind::pointer, in.get()}};
  arguments.insert(arguments.end(), more.begin(), more.end());
  value_of(queue_->launch(*value_of(module.make_kernel("k")), arguments, range, {}));
  value_of(queue_->read(output.data(), *out, 0, size, {}));
  value_of(queue_->finish());
  REQUIRE(output.find_first_not_of('\0') != std::string::npos);
  return output;
}

void Comparison::check_family(const Family &family, const Program &program) {
  const std::string inputs = inputs_for(family);
  const std::size_t size = inputs.size() / 2 * family.calculations.size();
  const NdRange range{.global = {compared_items, 1, 1}, .local = {64, 1, 1}};
  const std::string expected =
      output_of(*value_of(context_->build(program)), inputs, size, range, {});
  const std::string found = output_of(*translated(program), inputs, size, range, {});
  for (std::size_t number = 0; number < family.calculations.size(); ++number)
    check_calculation(family, number, inputs, expected, found);
}

void Comparison::check_family(const Family &family, const std::string &options) {
  check_family(family, source_program(source_of(family), options));
}

void Comparison::check_kernel(const std::string &source, const NdRange &range,
                              const std::vector<DriverArgument> &more,
                              const std::string &drivers_options) {
  constexpr std::size_t size = std::size_t{16} << 20;
  const Program program = source_program(source);
  const std::string inputs = inputs_for({"int"});
  const std::string expected =
      output_of(*value_of(context_->build(source_program(source, drivers_options))), inputs, size,
                range, more);
  const std::string found = output_of(*translated(program), inputs, size, range, more);
  const std::size_t same_bytes = std::ranges::mismatch(expected, found).in1 - expected.begin();
  CHECK(same_bytes == size);
}

} // namespace kweld::test::jit
