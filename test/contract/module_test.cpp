#include "test/contract/rig.h"

#include <algorithm>
#include <future>

namespace kweld::test::contract {

TEST_CASE("A device states its limits", "[device]") {
  DriverDevice &offered = each_device();
  const Device &device = offered.description();
  CHECK_FALSE(device.name.empty());
  CHECK_FALSE(device.driver_version.empty());
  CHECK(device.format != CodeFormat::none);
  CHECK(device.format_version >= 10);
  CHECK(device.max_group_size >= 64);
  CHECK(device.max_group_extent[0] >= 64);
  CHECK(device.local_memory_bytes >= 16384);
  CHECK(device.max_parameter_bytes >= 256);
  CHECK(device.cache_bytes > 0);
  CHECK(offered.global_memory_bytes() > 0);
}

TEST_CASE("A module lists its own kernels and no others") {
  auto names = must(each_rig().module->kernel_names());
  std::ranges::sort(names);
  CHECK(names == std::vector<std::string>{"add", "add_indirectly", "coordinates", "in_eights",
                                          "read_or_minus_one", "reverse_groups", "twice"});
}

TEST_CASE("An unknown kernel is an error that names it") {
  fails(each_rig().module->make_kernel("absent"), ErrorKind::invalid_argument, "absent");
}

TEST_CASE("A built kernel states its own limits") {
  const Rig &rig = each_rig();
  const KernelLimits plain = rig.kernel("add")->limits();
  CHECK(plain.max_group_size <= rig.context->device().max_group_size);
  CHECK(plain.group_multiple >= 1);
  CHECK(plain.group_multiple <= plain.max_group_size);
  CHECK_FALSE(plain.required_group);
  const KernelLimits fixed = rig.kernel("in_eights")->limits();
  CHECK(fixed.required_group == Extent{8, 1, 1});
  CHECK(fixed.local_memory_bytes >= 8 * sizeof(int));
}

TEST_CASE("A module's binary runs in another context") {
  DriverDevice &device = each_device();
  const Program source{{{.code = "kernel void seven(global int *out) { *out = 7; }"}}};
  const bool takes_spirv = device.description().format == CodeFormat::spirv;
  const Program program = takes_spirv ? spirv_program(source.units[0].code) : source;
  Rig rig(device);
  const auto first = must(device.make_context());
  const auto binary = must(must(first->build(program))->binary());
  rig.module = must(rig.context->load_binary(binary, ""));
  const auto out = rig.upload({0});
  must(launch(rig.queue, rig.kernel("seven"), {pointer(out)}, items(1)));
  CHECK(rig.download(out) == Ints{7});
}

TEST_CASE("Bytes that are no code fail to build") {
  Context &context = *each_rig().context;
  const std::string rubbish(64, 'x');
  fails(context.load_binary(rubbish, ""), ErrorKind::build_failed);
  fails(context.load_binary("", ""), ErrorKind::build_failed);
  fails(context.load({context.device().format, rubbish}), ErrorKind::build_failed);
}

TEST_CASE("Specialization constants reach the kernel") {
  Rig rig = each_rig();
  if (rig.context->device().format != CodeFormat::spirv)
    SKIP("the driver takes no SPIR-V");
  static const Program unspecialized = spirv_program(R"(
    __attribute__((overloadable)) int __spirv_SpecConstant(int id, int otherwise);
    kernel void constants(global int *out) {
      out[0] = __spirv_SpecConstant(3, -1);
      out[1] = __spirv_SpecConstant(4, -2);
    })");
  Program program = unspecialized;
  program.units[0].specializations = {{4, std::string(bytes_of(41))}};
  if (!rig.context->accepts(program))
    SKIP("the driver takes no specialization constants");
  rig.module = must(rig.context->build(program));
  const auto out = rig.upload({0, 0});
  must(launch(rig.queue, rig.kernel("constants"), {pointer(out)}, items(1)));
  CHECK(rig.download(out) == Ints{-1, 41});
}

TEST_CASE("Many threads build modules, kernels and events at once") {
  const Rig &rig = each_rig();
  const auto work = [&](int amount) {
    Rig own = rig;
    own.queue = rig.make_queue();
    if (amount % 2 == 0)
      own.module = must(rig.context->build(suite_program(*rig.context)));
    const auto data = own.upload({0});
    for (int i = 0; i < 20; ++i) {
      DriverEventPtr done;
      must(launch(own.queue, own.kernel("add"), {pointer(data), value(amount)}, items(1),
                  signals(done)));
      must(done->wait());
    }
    return own.download(data);
  };
  std::vector<std::future<Ints>> results(4);
  for (int thread = 0; thread < 4; ++thread)
    results[thread] = std::async(std::launch::async, work, thread + 1);
  for (int thread = 0; thread < 4; ++thread)
    CHECK(results[thread].get() == Ints{20 * (thread + 1)});
}

} // namespace kweld::test::contract
