#include "test/layer/host.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <stdexcept>

namespace kweld::test {
namespace {

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string spy_path() { return build_dir() + "/lib/libkweld_spy_layer.so"; }

/// layer_test_thread loads libkweld-layer_thread.so, and so on.
void load_layers() {
  const std::string variant = own_path().substr(own_path().rfind("_test") + 5);
  const std::string layer = build_dir() + "/lib/libkweld-layer" + variant + ".so";
  setenv("OPENCL_LAYERS", (spy_path() + ":" + layer).c_str(), 1);
  setenv("KWELD_STRICT", "1", 0);
  setenv("KWELD_COMPILE", "blocking", 0);
  setenv("KWELD_HOLD_MS", "600000", 0);
  if (const char *cache = std::getenv("LAYER_TEST_CACHE"))
    setenv("KWELD_CACHE_DIR", cache, 1);
}

template <class Create, class... Arguments> auto created(Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto made = create(arguments..., &status);
  ok(status);
  return made;
}

const cl_event *list_of(const Waits &waits) {
  return waits.after.empty() ? nullptr : waits.after.data();
}

} // namespace

const char *const add_and_times = R"(
  kernel void add(global float *out, global const float *in, float k) {
    out[get_global_id(0)] = in[get_global_id(0)] + k;
  }
  kernel void times(global float *out, global const float *in, float k) {
    out[get_global_id(0)] = in[get_global_id(0)] * k;
  })";

void ok(cl_int status) {
  if (status != CL_SUCCESS)
    throw std::runtime_error("OpenCL error " + std::to_string(status));
}

Spy &spy() {
  static auto *const found =
      static_cast<Spy *>(dlsym(dlopen(spy_path().c_str(), RTLD_NOW), "kweld_spy"));
  return *found;
}

Floats line(float slope, float start) {
  Floats values(length);
  for (std::size_t i = 0; i < length; ++i)
    values[i] = slope * static_cast<float>(i) + start;
  return values;
}

Host::Host(cl_command_queue_properties properties) {
  [[maybe_unused]] static const bool loaded = (load_layers(), true);
  std::array<cl_platform_id, 8> platforms{};
  ok(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr));
  const cl_device_type type =
      std::getenv("LAYER_TEST_ON_GPU") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
  for (std::size_t i = 0; !device && platforms.at(i); ++i)
    clGetDeviceIDs(platform = platforms[i], type, 1, &device, nullptr);
  context = created(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  queue = make_queue(properties);
  program = build(add_and_times);
  add = kernel(program, "add");
  times = kernel(program, "times");
  launches_before_ = spy().launches;
}

Host::~Host() {
  std::ranges::for_each(buffers_, clReleaseMemObject);
  std::for_each(releases_.rbegin(), releases_.rend(), [](const auto &release) { release(); });
  clReleaseContext(context);
}

cl_command_queue Host::make_queue(cl_command_queue_properties properties) {
  cl_command_queue made = created(clCreateCommandQueue, context, device, properties);
  releases_.emplace_back([made] {
    clFinish(made);
    clReleaseCommandQueue(made);
    const std::lock_guard lock(spy().queues_mutex);
    spy().queues.erase(made);
  });
  const std::lock_guard lock(spy().queues_mutex);
  spy().queues.insert(made);
  return made;
}

cl_program Host::own(cl_program made) {
  releases_.emplace_back([made] { clReleaseProgram(made); });
  return made;
}

cl_program Host::from_source(const std::string &source) {
  const char *text = source.c_str();
  return own(created(clCreateProgramWithSource, context, 1, &text, nullptr));
}

cl_program Host::build(const std::string &source, const std::string &options) {
  cl_program made = from_source(source);
  ok(clBuildProgram(made, 0, nullptr, options.c_str(), nullptr, nullptr));
  return made;
}

cl_kernel Host::kernel(cl_program from, const char *name) {
  cl_kernel made = created(clCreateKernel, from, name);
  releases_.emplace_back([made] { clReleaseKernel(made); });
  return made;
}

cl_event *Host::event() {
  const auto place = std::make_shared<cl_event>();
  releases_.emplace_back([place] { clReleaseEvent(*place); });
  return place.get();
}

cl_event Host::user_event() { return *event() = created(clCreateUserEvent, context); }

cl_mem Host::input() { return buffer(CL_MEM_COPY_HOST_PTR, line(1, 0).data()); }

cl_mem Host::buffer(cl_mem_flags flags, void *host, std::size_t size) {
  return buffers_.emplace_back(created(clCreateBuffer, context, flags, size, host));
}

cl_mem Host::part_of(cl_mem whole, std::size_t offset, std::size_t size) {
  const cl_buffer_region region{offset, size};
  return buffers_.emplace_back(
      created(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region));
}

void Host::release(cl_mem buffer) {
  std::erase(buffers_, buffer);
  ok(clReleaseMemObject(buffer));
}

void Host::run(cl_kernel kernel, cl_mem out, cl_mem in, float k, const Waits &waits,
               cl_command_queue on) const {
  ok(clSetKernelArg(kernel, 0, sizeof(out), &out));
  ok(clSetKernelArg(kernel, 1, sizeof(in), &in));
  ok(clSetKernelArg(kernel, 2, sizeof(k), &k));
  launch(kernel, waits, on);
}

void Host::launch(cl_kernel kernel, const Waits &waits, cl_command_queue on) const {
  ok(clEnqueueNDRangeKernel(on ? on : queue, kernel, 1, nullptr, &length, nullptr,
                            waits.after.size(), list_of(waits), waits.done));
}

cl_mem Host::chain(cl_mem out, const Waits &last) {
  cl_mem temporary = buffer();
  cl_event *first = event();
  run(add, temporary, input(), 1, {.done = first});
  Waits waits = last;
  waits.after.push_back(*first);
  run(times, out, temporary, 2, waits);
  return temporary;
}

void Host::step(cl_mem values, cl_event *done) {
  cl_mem temporary = buffer();
  run(add, temporary, values, 1);
  run(times, values, temporary, 1, {.done = done});
  release(temporary);
}

Floats Host::read(cl_mem buffer, const Waits &waits, cl_command_queue on) const {
  Floats values(length);
  ok(clEnqueueReadBuffer(on ? on : queue, buffer, CL_TRUE, 0, bytes, values.data(),
                         waits.after.size(), list_of(waits), nullptr));
  return values;
}

cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, nullptr));
  return status;
}

long Scenario::operator[](const std::string &name) const {
  const std::size_t found = stats.find('"' + name + "\":");
  return found == std::string::npos ? 0 : std::strtol(&stats[found + name.size() + 3], nullptr, 10);
}

Scenario run_scenario(const std::string &name, std::vector<std::string> variables) {
  const TempDir folder;
  variables.push_back("KWELD_STATS=" + folder / "stats.json");
  Scenario scenario{test::run({own_path(), name}, variables)};
  INFO(scenario.out << scenario.err);
  REQUIRE(scenario.status == 0);
  scenario.stats = read_text(folder / "stats.json");
  return scenario;
}

} // namespace kweld::test
