// These run on PoCL through SPIR-V and through OpenCL C, and on Oclgrind.
#include "test/layer/host.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <utility>

namespace kweld::test {
namespace {

using Sizes = std::array<std::size_t, 3>;
using Bytes = std::vector<unsigned char>;

constexpr const char *image_kernels = R"(
  constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
  #define X get_global_id(0)
  #define Y get_global_id(1)
  #define HERE (int2)(X, Y)
  #define AT (Y * get_global_size(0) + X)
  #define PUT_AND_GET(suffix, type) \
    kernel void put##suffix(write_only image2d_t out, global const type *in) { \
      write_image##suffix(out, HERE, in[AT]); \
    } \
    kernel void get##suffix(global type *out, read_only image2d_t in) { \
      out[AT] = read_image##suffix(in, border, HERE - (int2)(1, 0)); \
    }
  PUT_AND_GET(f, float4)
  PUT_AND_GET(i, int4)
  PUT_AND_GET(ui, uint4)
  kernel void scale(write_only image2d_t out, read_only image2d_t in, float k) {
    write_imagef(out, HERE, read_imagef(in, HERE) * k);
  }
  kernel void either(write_only image2d_t out, read_only image2d_t in, float k) {
    float4 colour = read_imagef(in, HERE);
    if (colour.x < k)
      write_imagef(out, HERE, colour * k);
    else if (colour.y < k)
      write_imagef(out, HERE, colour.wzyx);
  }
  kernel void sample(write_only image2d_t out, read_only image2d_t in, sampler_t s) {
    write_imagef(out, HERE, read_imagef(in, s, (float2)(X, Y) * 0.3f));
  }
  kernel void reverse(global float *out, read_only image1d_buffer_t in) {
    out[X] = read_imagef(in, (int)(get_global_size(0) - 1 - X)).x;
  }
  #define LAYERED(name, type, place) \
    kernel void name(write_only type out, read_only type in, float k) { \
      write_imagef(out, place, read_imagef(in, place) * k + get_image_width(in) * 0.001f); \
    }
  #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
  LAYERED(line, image1d_t, (int)X)
  LAYERED(lines, image1d_array_t, HERE)
  LAYERED(planes, image2d_array_t, (int4)(X, Y, get_global_id(2), 0))
  LAYERED(volume, image3d_t, (int4)(X, Y, get_global_id(2), 0)))";

constexpr cl_image_format colours{CL_RGBA, CL_UNORM_INT8};
constexpr Sizes plane{32, 16, 1};
constexpr Sizes origin{};

Bytes noise(std::size_t size) {
  std::minstd_rand random(size);
  Bytes made(size);
  std::ranges::generate(made, [&] { return random() >> 8; });
  return made;
}

class ImageHost : public Host {
public:
  ~ImageHost() {
    std::ranges::for_each(images_, clReleaseMemObject);
    std::ranges::for_each(samplers_, clReleaseSampler);
  }

  /// It starts with noise, unless it is given other memory.
  cl_mem image(const cl_image_format &format = colours, cl_image_desc shape = {},
               void *host = nullptr) {
    if (shape.image_type == 0)
      shape = {CL_MEM_OBJECT_IMAGE2D, plane[0], plane[1]};
    Bytes start = noise(16 * plane[0] * plane[1]);
    const cl_mem_flags flags = host ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
    cl_int status = CL_SUCCESS;
    images_.push_back(clCreateImage(context, shape.buffer ? 0 : flags, &format, &shape,
                                    shape.buffer || host ? host : start.data(), &status));
    ok(status);
    return images_.back();
  }

  void release_image(cl_mem image) {
    std::erase(images_, image);
    ok(clReleaseMemObject(image));
  }

  cl_sampler sampler(cl_addressing_mode mode, cl_filter_mode filter = CL_FILTER_NEAREST) {
    return samplers_.emplace_back(clCreateSampler(context, CL_FALSE, mode, filter, nullptr));
  }

  void release_samplers() { std::ranges::for_each(std::exchange(samplers_, {}), clReleaseSampler); }

  void call(const char *name, const auto &...arguments) {
    cl_kernel called = kernel(kernels_, name);
    cl_uint index = 0;
    (ok(clSetKernelArg(called, index++, sizeof(arguments), &arguments)), ...);
    ok(clEnqueueNDRangeKernel(queue, called, range[2] > 1 ? 3 : 2, nullptr, range.data(), nullptr,
                              0, nullptr, nullptr));
    if (apart_)
      ok(clFinish(queue));
  }

  Bytes texels(cl_mem image, const Sizes &region = plane) {
    Bytes found(4 * region[0] * region[1] * region[2]);
    ok(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0, found.data(),
                          0, nullptr, nullptr));
    return found;
  }

  /// Runs the sequence with a wait after each launch and then without, and compares what it gives.
  /// Returns the launches of the second run that reached the driver.
  int compare(auto sequence) {
    apart_ = true;
    const auto plain = sequence();
    apart_ = false;
    const int before = launches();
    CHECK((sequence() == plain));
    return launches() - before;
  }

  [[nodiscard]] bool is_oclgrind() const {
    std::array<char, 64> name{};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
    return std::string_view(name.data()) == "Oclgrind";
  }

  Sizes range = plane;

private:
  cl_program kernels_ = build(image_kernels);
  bool apart_ = false;
  std::vector<cl_mem> images_;
  std::vector<cl_sampler> samplers_;
};

/// Ties and their neighbours for each format, the limits, and what lies beyond them.
Floats awkward_floats() {
  Floats values{0,    -0.F,  1,     -1,   1.5,      -1.5,      1e-41,
                6e-8, 65504, 65520, 1e30, INFINITY, -INFINITY, NAN};
  for (float step = -127.5; values.size() < 4 * plane[0] * plane[1]; ++step)
    for (const float tie : {step / 127, step / 255, step / 32767, step / 65535, 1 + step / 1024})
      values.insert(values.end(), {tie, std::nextafter(tie, step)});
  // Each lane meets each of the first.
  constexpr std::size_t odd_count = 15;
  for (int lane = 1; lane < 4; ++lane)
    std::copy_n(values.begin(), odd_count, values.begin() + lane * odd_count);
  values.resize(4 * plane[0] * plane[1]);
  return values;
}

std::vector<cl_int> awkward_integers() {
  std::vector<cl_int> values(4 * plane[0] * plane[1]);
  for (cl_uint i = 0; i < values.size(); ++i)
    values[i] = static_cast<cl_int>(((1U << i / 8 % 32) - i / 256 % 3) * (i / 4 % 2 * 2 - 1));
  return values;
}

} // namespace

TEST_CASE("An image that is internalized keeps its format's rounding, and its border", "[images]") {
  ImageHost host;
  std::vector<cl_image_format> formats(256);
  ok(clGetSupportedImageFormats(host.context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                formats.size(), formats.data(), nullptr));
  std::erase_if(formats, [&](const cl_image_format &format) {
    return std::ranges::count(std::array<cl_uint, 5>{CL_R, CL_A, CL_RG, CL_RGBA, CL_BGRA},
                              format.image_channel_order) == 0 ||
           (format.image_channel_data_type == CL_HALF_FLOAT && host.is_oclgrind());
  });
  constexpr int formats_in_a_batch = 15;
  Floats floats = awkward_floats();
  const std::size_t size = floats.size() * sizeof(float);
  cl_mem reals = host.buffer(CL_MEM_COPY_HOST_PTR, floats.data(), size);
  cl_mem integers = host.buffer(CL_MEM_COPY_HOST_PTR, awkward_integers().data(), size);

  CHECK(host.compare([&] {
    std::vector<cl_mem> outputs;
    for (const cl_image_format &format : formats) {
      const cl_channel_type type = format.image_channel_data_type;
      const std::string suffix = type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32 ? "f"
                                 : type < CL_UNSIGNED_INT8                         ? "i"
                                                                                   : "ui";
      cl_mem between = host.image(format);
      spy().watched = between;
      host.call(("put" + suffix).c_str(), between, suffix == "f" ? reals : integers);
      host.call(("get" + suffix).c_str(), outputs.emplace_back(host.buffer(0, nullptr, size)),
                between);
      spy().watched_arguments = 0;
      host.release_image(between);
      if (outputs.size() % formats_in_a_batch == 0)
        ok(clFinish(host.queue));
    }
    std::vector<std::vector<cl_uint>> results;
    for (cl_mem output : outputs) {
      auto &bits = results.emplace_back(floats.size());
      ok(clEnqueueReadBuffer(host.queue, output, CL_TRUE, 0, size, bits.data(), 0, nullptr,
                             nullptr));
    }
    return results;
  }) == (std::ssize(formats) - 1) / formats_in_a_batch + 1);
  CHECK(spy().watched_arguments == 0);
  spy().watched = nullptr;
}

TEST_CASE("Images of every type pass between fused kernels", "[images]") {
  const std::tuple<const char *, cl_image_desc, Sizes> types[] = {
      {"line", {CL_MEM_OBJECT_IMAGE1D, 8}, {8, 1, 1}},
      {"lines", {CL_MEM_OBJECT_IMAGE1D_ARRAY, 8, 0, 0, 3}, {8, 3, 1}},
      {"planes", {CL_MEM_OBJECT_IMAGE2D_ARRAY, 8, 4, 0, 3}, {8, 4, 3}},
      {"volume", {CL_MEM_OBJECT_IMAGE3D, 8, 4, 3}, {8, 4, 3}}};
  ImageHost host;
  CHECK(host.compare([&] {
    std::vector<std::pair<cl_mem, Sizes>> written;
    for (const auto &[name, shape, range] : types) {
      host.range = range;
      cl_mem between = written.emplace_back(host.image(colours, shape), range).first;
      cl_mem out = written.emplace_back(host.image(colours, shape), range).first;
      host.call(name, between, host.image(colours, shape), 0.3F);
      host.call(name, out, between, 2.5F);
    }
    std::vector<Bytes> results;
    results.reserve(written.size());
    for (const auto &[image, range] : written)
      results.push_back(host.texels(image, range));
    return results;
  }) == 1);
}

TEST_CASE("A fused kernel may overwrite an image that it reads, and keep a part of another",
          "[images]") {
  ImageHost host;
  CHECK(host.compare([&] {
    cl_mem first = host.image();
    cl_mem other = host.image();
    host.call("either", other, first, 0.6F);
    host.call("scale", first, other, 1.5F);
    return std::pair(host.texels(first), host.texels(other));
  }) == 1);
}

TEST_CASE("A filtered read waits for the whole image, and each keeps its own sampler", "[images]") {
  ImageHost host;
  CHECK(host.compare([&] {
    const std::array images{host.image(), host.image(), host.image(), host.image(), host.image()};
    host.call("scale", images[1], images[0], 0.5F);
    host.call("sample", images[2], images[1], host.sampler(CL_ADDRESS_CLAMP, CL_FILTER_LINEAR));
    host.call("sample", images[3], images[1], host.sampler(CL_ADDRESS_CLAMP_TO_EDGE));
    host.call("scale", images[4], images[2], 1.5F);
    host.release_samplers();
    return std::pair(host.texels(images[3]), host.texels(images[4]));
  }) == 2);
}

TEST_CASE("Another sampler gets another plan", "[images][C1]") {
  ImageHost host;
  for (const cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR})
    CHECK(host.compare([&] {
      const std::array images{host.image(), host.image(), host.image()};
      host.call("sample", images[1], images[0], host.sampler(CL_ADDRESS_CLAMP, filter));
      host.call("scale", images[2], images[1], 1.5F);
      return host.texels(images[2]);
    }) == 1);
}

TEST_CASE("An image of a buffer's memory keeps its place among the buffer's launches",
          "[images][F4]") {
  ImageHost host;
  host.range = {length, 1, 1};
  cl_mem values = host.input();
  cl_mem out = host.buffer();
  cl_image_desc shape{CL_MEM_OBJECT_IMAGE1D_BUFFER, length};
  shape.buffer = values;
  host.step(values);
  host.call("reverse", out, host.image({CL_R, CL_FLOAT}, shape));
  host.step(values);
  CHECK(host.read(out) == line(-1, length));
  CHECK(host.launches() == 3);
}

TEST_CASE("A released image keeps its stores while the host can see them", "[images][L5]") {
  ImageHost host;
  const auto chain_through = [&](cl_mem between) {
    host.call("scale", between, host.image(), 0.5F);
    host.call("scale", host.image(), between, 1.5F);
    host.release_image(between);
  };
  SECTION("by its own pointer") {
    CHECK(host.compare([&] {
      Bytes own(4 * plane[0] * plane[1]);
      chain_through(host.image(colours, {}, own.data()));
      ok(clFinish(host.queue));
      CHECK(own != Bytes(own.size()));
      return own;
    }) == 1);
  }
  SECTION("by a map") {
    CHECK(host.compare([&] {
      cl_mem between = host.image();
      ok(clRetainMemObject(between));
      chain_through(between);
      std::size_t pitch = 0;
      auto *row = static_cast<unsigned char *>(
          clEnqueueMapImage(host.queue, between, CL_TRUE, CL_MAP_READ, origin.data(), plane.data(),
                            &pitch, nullptr, 0, nullptr, nullptr, nullptr));
      const Bytes seen(row, row + 4 * plane[0]);
      ok(clEnqueueUnmapMemObject(host.queue, between, row, 0, nullptr, nullptr));
      ok(clReleaseMemObject(between));
      return seen;
    }) == 1);
  }
}

TEST_CASE("Images that share the host's memory run unfused", "[images][F4]") {
  ImageHost host;
  CHECK(host.compare([&] {
    Bytes own(8 * plane[0] * plane[1]);
    cl_mem out = host.image();
    const std::array sharing{host.image(colours, {}, own.data()),
                             host.image(colours, {}, own.data() + 4 * plane[0])};
    host.call("scale", sharing[0], host.image(), 0.5F);
    host.call("scale", out, sharing[1], 1.5F);
    const Bytes found = host.texels(out);
    std::ranges::for_each(sharing, [&](cl_mem each) { host.release_image(each); });
    return found;
  }) == 2);
}

TEST_CASE("A buffer's fill or copy of an image is the driver's error", "[images][L4]") {
  ImageHost host;
  if (host.is_oclgrind())
    SKIP("Oclgrind does not check this");
  const float zero = 0;
  CHECK(clEnqueueFillBuffer(host.queue, host.image(), &zero, 4, 0, 4, 0, nullptr, nullptr) ==
        CL_INVALID_MEM_OBJECT);
  CHECK(clEnqueueCopyBuffer(host.queue, host.image(), host.buffer(), 0, 0, 4, 0, nullptr,
                            nullptr) == CL_INVALID_MEM_OBJECT);
}

TEST_CASE("write an image that differs when it is fused", "[.scenario]") {
  ImageHost host;
  cl_kernel nudge = host.kernel(host.build(R"(
    kernel void nudge(write_only image1d_t nudged) {
      int i = get_global_id(0);
      write_imagef(nudged, i, (float4)(0, i == 5 ? sizeof(__FILE__) : 0, 0, 0));
    })"),
                                "nudge");
  for (int launch = 0; launch < 2; ++launch) {
    cl_mem line = host.image({CL_RG, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE1D, length});
    ok(clSetKernelArg(nudge, 0, sizeof(line), &line));
    host.launch(nudge);
  }
  CHECK(clFinish(host.queue) != CL_SUCCESS);
}

TEST_CASE("A trial compares images") {
  const Scenario run = run_scenario("write an image that differs when it is fused");
  CHECK(run.err.find("kernel nudge (launch 1 of 2), buffer nudged, index 11") != std::string::npos);
  CHECK(run["trial_failed"] == 1);
}

} // namespace kweld::test
