// Passing through kweld's compiler must not change what a kernel computes.
#include "runtime/backends/devices.h"
#include "test/unit/jit/comparison.h"
#include "test/unit/jit/support.h"

#include <catch2/generators/catch_generators.hpp>

namespace kweld::test::jit {
namespace {

std::shared_ptr<DriverDevice> find_device(bool (*wanted)(const Device &)) {
  for (const BackendDevices &backend : list_devices("opencl"))
    for (const auto &device :
         backend.devices.value_or(std::vector<std::shared_ptr<DriverDevice>>()))
      if (wanted(device->description()))
        return device;
  return nullptr;
}

Comparison on_pocl() {
  const auto device = find_device([](const Device &found) {
    return found.platform == pocl_device().platform && found.format == CodeFormat::spirv;
  });
  REQUIRE(device);
  return Comparison(*device);
}

Comparison through_source(Comparison comparison) {
  comparison.described.chosen_format = CodeFormat::opencl_c;
  return comparison;
}

Comparison on_another_driver() {
  const auto device = find_device([](const Device &found) {
    return found.platform != pocl_device().platform && found.format != CodeFormat::ptx &&
           found.format != CodeFormat::none;
  });
  if (!device)
    SKIP("there is no driver but PoCL or NVIDIA's");
  return Comparison(*device);
}

Comparison on_nvidia(std::optional<CodeFormat> format = CodeFormat::ptx) {
  const auto device =
      find_device([](const Device &found) { return found.format == CodeFormat::ptx; });
  if (!device)
    SKIP("there is no NVIDIA GPU");
  Comparison comparison(*device);
  comparison.described.chosen_format = format;
  return comparison;
}

Family exactly(Family family) {
  for (Calculation &calculation : family.calculations)
    calculation.ulps = 0;
  return family;
}

constexpr const char *work_item_kernel = R"(
  #define INDEX(d) (get_global_id(d) - get_global_offset(d))
  #define ANSWER(d) \
    ((((((get_global_id(d) * 1009 + get_global_offset(d)) * 1009 + get_global_size(d)) * 1009 + \
    get_group_id(d)) * 1009 + get_num_groups(d)) * 1009 + get_local_id(d)) * 1009 + get_local_size(d))
  kernel void k(global uint4 *out, global const int *in) {
    out[(INDEX(2) * get_global_size(1) + INDEX(1)) * get_global_size(0) + INDEX(0)] =
        (uint4)(ANSWER(0), ANSWER(1), ANSWER(2), get_work_dim());
  })";

constexpr const char *memory_kernel = R"(
  typedef struct { char tag; double weight; int table[3]; } Record;
  constant int primes[4] = {2, 3, 5, 7};
  constant float extremes[4] = {1.0f / 0.0f, 1e-42f, -0.0f, 1.5f};
  kernel void k(global int *out, constant int *in, local int4 *scratch, Record record, float3 v) {
    local int copied[128], total;
    const int i = get_global_id(0), l = get_local_id(0);
    if (l == 0)
      total = 0;
    scratch[l] = vload4(i, in + 1) / 4;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total, scratch[63 - l].y >> 8);
    vstore2(scratch[l ^ 1].xz, l, copied);
    mem_fence(CLK_LOCAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(out + 1024 + 128 * get_group_id(0), copied, 128, 0);
    done = async_work_group_strided_copy(out + 2048 + 384 * get_group_id(0), copied, 128, 3, done);
    wait_group_events(1, &done);
    out[64 + i] = total + primes[i % 4] * record.table[i % 3] + (int)(record.weight * v.z) +
                  as_int(extremes[i % 4]) / 4;

    atomic_inc(out), atomic_dec(out + 1), atomic_sub(out + 2, in[i]), atomic_xor(out + 3, in[i]);
    atomic_min(out + 4, in[i]), atomic_max((global uint *)out + 5, (uint)in[i]);
    atomic_or(out + 6, in[i] & 0x1234), atomic_and(out + 7, in[i]), atomic_cmpxchg(out + 8, 0, 9);
    atomic_xchg((global float *)out + 9, 2.5f), atom_add((global long *)out + 5, (long)in[i] << 9);
    atom_min((global long *)out + 6, (long)in[i]);
  })";

void check_memory_kernel(Comparison &comparison) {
  const struct {
    std::int64_t tag = 1;
    double weight = 2.5;
    std::int32_t table[4] = {4, 5, 6};
  } record;
  const float v[4] = {1, 2, 4};
  comparison.check_kernel(memory_kernel, {.global = {256, 1, 1}, .local = {64, 1, 1}},
                          {{.kind = ArgumentKind::local, .amount = 1024},
                           {.bytes = {reinterpret_cast<const char *>(&record), sizeof record}},
                           {.bytes = {reinterpret_cast<const char *>(v), sizeof v}}});
}

void check_without_contraction(Comparison comparison) {
  const Family family = contractions("float");
  comparison.check_family(family,
                          source_program("#pragma OPENCL FP_CONTRACT OFF\n" + source_of(family)));
}

constexpr NdRange offset_range{3, {8, 6, 4}, {100, 20, 3}, {4, 3, 2}};

} // namespace

TEST_CASE("on PoCL, arithmetic from source keeps its bits", "[F10]") {
  on_pocl().check_family(exactly(contractions("float")));
  on_pocl().check_family(exactly(contractions_in_loops("float")));
  on_pocl().check_family(exactly(contractions("double", 2)), "-cl-mad-enable -cl-std=CL1.2");
}

TEST_CASE("on PoCL, FP_CONTRACT OFF keeps its meaning", "[F10]") {
  check_without_contraction(on_pocl());
}

TEST_CASE("on PoCL, arithmetic from SPIR-V keeps its bits", "[F10]") {
  const Family family = exactly(contractions("float"));
  on_pocl().check_family(family, spirv_program(source_of(family)));
}

TEST_CASE("on PoCL, built-in functions keep their bits") {
  const Family family =
      GENERATE(math("float"), approximations(), geometry("float", 4), integers("int", 4));
  on_pocl().check_family(exactly(family));
}

TEST_CASE("on PoCL, built-in functions of the other types keep their bits", "[.slow]") {
  const Family family = GENERATE(math("double"), math("float", 4), conversions(),
                                 geometry("double", 3), integers("uchar"), integers("long", 4));
  on_pocl().check_family(exactly(family));
  through_source(on_pocl()).check_family(exactly(family));
}

TEST_CASE("on PoCL, ids, memory and atomics work as in the driver's build") {
  Comparison comparison = on_pocl();
  comparison.check_kernel(work_item_kernel, offset_range);
  check_memory_kernel(comparison);
}

TEST_CASE("on PoCL, arithmetic and built-in functions keep their bits through OpenCL C", "[F10]") {
  const Family family = GENERATE(contractions("float"), contractions("double", 2), math("float"),
                                 geometry("float", 3), integers("short", 4));
  through_source(on_pocl()).check_family(exactly(family));
}

TEST_CASE("on PoCL, ids, memory and atomics keep their meaning through OpenCL C") {
  Comparison comparison = through_source(on_pocl());
  comparison.check_kernel(work_item_kernel, offset_range);
  check_memory_kernel(comparison);
}

TEST_CASE("on a device with 32-bit addresses, size_t stays that narrow") {
  Comparison comparison = through_source(on_pocl());
  comparison.described.address_bits = 32;
  comparison.check_kernel(R"(
    #ifndef SIZE
    #define SIZE size_t
    #endif
    kernel void k(global long *out, global const int *in) {
      const SIZE i = get_global_id(0);
      out[i] = (i - 5) / 2 + sizeof(i) + (long)(i * 0x40000001) + vload2(i, in).y;
    })",
                          {.global = {64, 1, 1}}, {}, "-DSIZE=uint");
}

TEST_CASE("on any other driver, arithmetic keeps its bits", "[other_driver]") {
  const Family family = GENERATE(contractions("float"), contractions("float", 4), math("float"),
                                 approximations(), geometry("float", 3), integers("int"));
  on_another_driver().check_family(exactly(family));
}

TEST_CASE("on NVIDIA, arithmetic is contracted and approximated as by the driver", "[nvidia]") {
  const Family family = GENERATE(contractions("float"), contractions("double"),
                                 contractions("float", 4), contractions_in_loops("float"));
  on_nvidia().check_family(family);
  on_nvidia().check_family(family, "-cl-fp32-correctly-rounded-divide-sqrt");
}

TEST_CASE("on NVIDIA, FP_CONTRACT OFF keeps its meaning", "[nvidia]") {
  check_without_contraction(on_nvidia());
}

TEST_CASE("on NVIDIA, math functions agree with the driver's", "[nvidia]") {
  on_nvidia().check_family(
      GENERATE(math("float"), math("double"), math("float", 3), approximations()));
}

TEST_CASE("on NVIDIA, geometric functions agree with the driver's", "[nvidia]") {
  const char *type = GENERATE("float", "double");
  on_nvidia().check_family(geometry(type, GENERATE(1, 2, 3, 4)));
}

TEST_CASE("on NVIDIA, integer functions and conversions agree with the driver's", "[nvidia]") {
  Comparison comparison = on_nvidia();
  for (const char *type : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"})
    for (const unsigned lanes : {1, 4})
      comparison.check_family(integers(type, lanes));
  comparison.check_family(conversions());
}

TEST_CASE("on NVIDIA, each function gives the driver's bits by default", "[nvidia]") {
  const Family family = GENERATE(math("float"), math("double"), approximations(),
                                 geometry("float", 3), geometry("double", 2), integers("long"),
                                 beside_sums("float"), beside_sums("double"));
  // One at a time, since a single function may take the whole kernel to OpenCL C.
  Comparison comparison = on_nvidia(std::nullopt);
  for (const Calculation &calculation : family.calculations)
    comparison.check_family({family.element, family.lanes, {{calculation.code}}});
}

TEST_CASE("on NVIDIA, OpenCL C gives the driver's bits", "[nvidia]") {
  Comparison comparison = on_nvidia(CodeFormat::opencl_c);
  for (const Family &family :
       {math("float"), math("double"), approximations(), geometry("float", 3), integers("long"),
        conversions(), beside_sums("float")})
    comparison.check_family(exactly(family));
  for (const Family &family :
       {contractions("float"), contractions("double"), contractions("float", 4)}) {
    comparison.check_family(family);
    comparison.check_family(family, "-cl-fp32-correctly-rounded-divide-sqrt");
  }
  check_memory_kernel(comparison);
}

TEST_CASE("on NVIDIA, ids are right with offsets and in grids that the driver cuts", "[nvidia]") {
  Comparison comparison = on_nvidia();
  comparison.check_kernel(work_item_kernel, offset_range);
  comparison.check_kernel(work_item_kernel, {2, {2, 200'000, 1}, {5, 7, 0}, {1, 1, 1}});
  comparison.check_kernel(work_item_kernel, {1, {1'000'000, 1, 1}, {}, {2, 1, 1}});
}

TEST_CASE("on NVIDIA, memory and atomics work as in the driver's build", "[nvidia]") {
  Comparison comparison = on_nvidia();
  check_memory_kernel(comparison);
}

} // namespace kweld::test::jit
