#include "test/layer/spy.h"
#include "test/random/run/host.h"
#include "test/random/run/oclgrind_log.h"

#include <CL/cl_icd.h>

#include <algorithm>
#include <dlfcn.h>

namespace kweld::test {
namespace {

void check_status(cl_int status, const std::string &action) {
  if (status != CL_SUCCESS)
    throw std::runtime_error("OpenCL error " + std::to_string(status) + " in " + action);
}

template <class Handle> using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Release, class Create, class... Arguments>
auto create(const char *what, Release release, Create call, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = call(arguments..., &status);
  check_status(status, std::string("making a ") + what);
  return Owned<decltype(handle)>(handle, release);
}

template <class T> T device_info(cl_device_id device, cl_device_info name) {
  T value{};
  check_status(clGetDeviceInfo(device, name, sizeof(value), &value, nullptr), "clGetDeviceInfo");
  return value;
}

/// Reads KWELD_DEVICE as the API does, but takes the first GPU for the best.
cl_device_id selected_device() {
  std::array<cl_platform_id, 16> platforms{};
  check_status(clGetPlatformIDs(platforms.size(), platforms.data(), nullptr), "clGetPlatformIDs");
  std::vector<cl_device_id> devices;
  for (std::size_t i = 0; i < platforms.size() && platforms[i]; ++i) {
    std::array<cl_device_id, 16> found{};
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, found.size(), found.data(), nullptr);
    devices.insert(devices.end(), found.begin(), std::ranges::find(found, nullptr));
  }
  const char *variable = std::getenv("KWELD_DEVICE");
  std::string_view wanted = variable ? variable : "";
  if (wanted.starts_with("opencl") || wanted.starts_with("*:"))
    wanted.remove_prefix(std::min(wanted.find(':'), wanted.size() - 1) + 1);
  const bool takes_any = wanted.empty() || wanted == "*";
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const auto type = device_info<cl_device_type>(devices[i], CL_DEVICE_TYPE);
    if (wanted == std::to_string(i) || (wanted == "cpu" && (type & CL_DEVICE_TYPE_CPU)) ||
        ((wanted == "gpu" || takes_any) && (type & CL_DEVICE_TYPE_GPU)))
      return devices[i];
  }
  if (!takes_any || devices.empty())
    throw std::runtime_error("no OpenCL device matches KWELD_DEVICE");
  return devices.front();
}

/// NVIDIA's driver crashes on sub-buffers that overlap. So there each is a whole slot of this size,
/// which is more than any argument takes.
std::size_t slot_bytes(cl_device_id device) {
  constexpr cl_uint nvidia = 0x10de;
  return device_info<cl_uint>(device, CL_DEVICE_VENDOR_ID) == nvidia ? 1 << 18 : 0;
}

/// The loader's functions, which lead through the layers.
cl_icd_dispatch through_loader() {
  cl_icd_dispatch table{};
#define KWELD_CALL(name) table.name = name
  KWELD_CALL(clCreateContext), KWELD_CALL(clReleaseContext);
  KWELD_CALL(clCreateCommandQueue), KWELD_CALL(clReleaseCommandQueue), KWELD_CALL(clFinish);
  KWELD_CALL(clCreateProgramWithSource), KWELD_CALL(clReleaseProgram);
  KWELD_CALL(clBuildProgram), KWELD_CALL(clGetProgramBuildInfo);
  KWELD_CALL(clCreateKernel), KWELD_CALL(clReleaseKernel), KWELD_CALL(clSetKernelArg);
  KWELD_CALL(clCreateBuffer), KWELD_CALL(clCreateSubBuffer), KWELD_CALL(clReleaseMemObject);
  KWELD_CALL(clEnqueueNDRangeKernel), KWELD_CALL(clEnqueueReadBuffer);
  KWELD_CALL(clEnqueueFillBuffer), KWELD_CALL(clEnqueueCopyBuffer);
  KWELD_CALL(clEnqueueWriteBuffer);
#undef KWELD_CALL
  return table;
}

/// Every handle of a driver starts with the table of its own functions.
const cl_icd_dispatch &past_loader(cl_device_id device) {
  return **reinterpret_cast<const cl_icd_dispatch *const *>(device);
}

/// An ordinary OpenCL program, with a context of its own.
class Client {
public:
  Client(const cl_icd_dispatch &calls, cl_device_id device)
      : cl_(calls), device_(device),
        context_(create("context", cl_.clReleaseContext, cl_.clCreateContext, nullptr, 1, &device,
                        nullptr, nullptr)),
        queue_(create("queue", cl_.clReleaseCommandQueue, cl_.clCreateCommandQueue, context_.get(),
                      device, 0)) {}

  [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }

  Outcome run(const std::vector<Source> &sources, const Sequence &sequence) {
    // Building in the middle of a batch might cut it.
    for (const Command &command : sequence.commands)
      if (command.kind == Command::Kind::kernel)
        kernel_of(sources, command);
    Buffers buffers(sequence.memories.size());
    for (const Command &command : sequence.commands)
      for (const Argument &argument : command.arguments)
        if (argument.kind == Argument::Kind::pointer && !buffers[argument.memory].whole)
          buffers[argument.memory] = {make_buffer(sequence.memories[argument.memory]),
                                      {},
                                      sequence.memories[argument.memory].size};
    for (const Command &command : sequence.commands) {
      if (command.kind == Command::Kind::kernel)
        launch(kernel_of(sources, command), command, buffers);
      else
        transfer(command, buffers);
      for (const std::size_t memory : released_after(sequence, command))
        buffers[memory] = {};
    }
    check_status(cl_.clFinish(queue()), "clFinish");

    Outcome outcome{std::vector<Bytes>(buffers.size())};
    for (std::size_t i = 0; i < buffers.size(); ++i)
      if (buffers[i].whole)
        outcome.contents[i] = read(buffers[i].whole.get(), sequence.memories[i].size);
    outcome.reports = log_.take();
    return outcome;
  }

private:
  /// PoCL 7.1 may crash if a sub-buffer is freed while a command is enqueued on its parent, so
  /// they are all released together.
  struct Buffer {
    Owned<cl_mem> whole;
    std::map<std::pair<std::size_t, std::size_t>, Owned<cl_mem>> parts;
    std::size_t size = 0;
  };
  using Buffers = std::vector<Buffer>;

  struct Built {
    Owned<cl_program> program;
    std::map<std::string, Owned<cl_kernel>> kernels;
  };

  Owned<cl_program> build(const Source &source) const {
    const std::string text = source.text();
    const char *start = text.c_str();
    auto program = create("program", cl_.clReleaseProgram, cl_.clCreateProgramWithSource,
                          context_.get(), 1, &start, nullptr);
    const cl_int status =
        cl_.clBuildProgram(program.get(), 0, nullptr, source.options.c_str(), nullptr, nullptr);
    std::vector<char> log(1 << 16);
    cl_.clGetProgramBuildInfo(program.get(), device_, CL_PROGRAM_BUILD_LOG, log.size() - 1,
                              log.data(), nullptr);
    check_status(status, std::string("clBuildProgram: ") + log.data());
    return program;
  }

  cl_kernel kernel_of(const std::vector<Source> &sources, const Command &command) {
    Built &built = programs_[sources[command.source]];
    if (!built.program)
      built.program = build(sources[command.source]);
    Owned<cl_kernel> &kernel = built.kernels[command.kernel];
    if (!kernel)
      kernel = create("kernel", cl_.clReleaseKernel, cl_.clCreateKernel, built.program.get(),
                      command.kernel.c_str());
    return kernel.get();
  }

  /// NVIDIA's driver mixes up the sub-buffers of one that has yet to reach the device, as one made
  /// with CL_MEM_COPY_HOST_PTR has.
  Owned<cl_mem> make_buffer(const Memory &memory) const {
    auto buffer = create("buffer", cl_.clReleaseMemObject, cl_.clCreateBuffer, context_.get(), 0,
                         memory.size, nullptr);
    check_status(cl_.clEnqueueWriteBuffer(queue(), buffer.get(), CL_TRUE, 0, memory.size,
                                          memory.initial_bytes().data(), 0, nullptr, nullptr),
                 "clEnqueueWriteBuffer");
    return buffer;
  }

  /// One launch must not use both a buffer and a sub-buffer of it.
  cl_mem part_for(const Argument &pointer, const Command &command, Buffer &buffer) const {
    if (std::ranges::none_of(command.arguments, [&](const Argument &other) {
          return other.memory == pointer.memory && other.offset != 0;
        }))
      return buffer.whole.get();
    const cl_buffer_region region{
        pointer.offset,
        std::max(pointer.size, std::min(slot_bytes(device_), buffer.size - pointer.offset))};
    Owned<cl_mem> &part = buffer.parts[{region.origin, region.size}];
    if (!part)
      part = create("sub-buffer", cl_.clReleaseMemObject, cl_.clCreateSubBuffer, buffer.whole.get(),
                    0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    return part.get();
  }

  void launch(cl_kernel kernel, const Command &command, Buffers &buffers) const {
    for (cl_uint i = 0; const Argument &argument : command.arguments) {
      const auto set = [&](std::size_t size, const void *value) {
        check_status(cl_.clSetKernelArg(kernel, i++, size, value), "clSetKernelArg");
      };
      if (argument.kind == Argument::Kind::pointer) {
        cl_mem part = part_for(argument, command, buffers[argument.memory]);
        set(sizeof(part), &part);
      } else if (argument.kind == Argument::Kind::local) {
        set(argument.size, nullptr);
      } else {
        set(argument.bytes.size(), argument.bytes.data());
      }
    }
    const Range &range = command.range;
    check_status(cl_.clEnqueueNDRangeKernel(
                     queue(), kernel, range.dimensions,
                     range.offset == Triple{} ? nullptr : range.offset.data(), range.global.data(),
                     range.local[0] == 0 ? nullptr : range.local.data(), 0, nullptr, nullptr),
                 "clEnqueueNDRangeKernel");
  }

  void transfer(const Command &command, const Buffers &buffers) const {
    const Argument &to = command.arguments.at(0);
    const Argument &from = command.arguments.at(1);
    cl_mem target = buffers[to.memory].whole.get();
    check_status(
        command.kind == Command::Kind::fill
            ? cl_.clEnqueueFillBuffer(queue(), target, from.bytes.data(), from.bytes.size(),
                                      to.offset, to.size, 0, nullptr, nullptr)
            : cl_.clEnqueueCopyBuffer(queue(), buffers[from.memory].whole.get(), target,
                                      from.offset, to.offset, to.size, 0, nullptr, nullptr),
        "a fill or a copy");
  }

  Bytes read(cl_mem buffer, std::size_t size) const {
    Bytes bytes(size);
    check_status(cl_.clEnqueueReadBuffer(queue(), buffer, CL_TRUE, 0, size, bytes.data(), 0,
                                         nullptr, nullptr),
                 "clEnqueueReadBuffer");
    return bytes;
  }

  cl_icd_dispatch cl_;
  cl_device_id device_;
  OclgrindLog log_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  std::map<Source, Built> programs_;
};

/// The layer gives its statistics only at exit, so a spy below it counts each sequence's launches.
Spy &load_layers() {
  const std::string spy = own_prefix() + "/lib/libkweld_spy_layer.so";
  setenv("OPENCL_LAYERS", (spy + ":" + own_prefix() + "/lib/libkweld-layer.so").c_str(), 1);
  setenv("KWELD_COMPILE", "blocking", 1);
  setenv("KWELD_HOLD_MS", "600000", 1);
  // A trial would be a second judge of the same bits, and would hide Oclgrind's reports among its
  // own.
  setenv("KWELD_TRIAL", "0", 0);
  void *library = dlopen(spy.c_str(), RTLD_NOW);
  if (!library)
    throw std::runtime_error("cannot load " + spy);
  return *static_cast<Spy *>(dlsym(library, "kweld_spy"));
}

class LayerHost final : public Host {
public:
  LayerHost() {
    const std::lock_guard lock(spy_.queues_mutex);
    spy_.queues.insert(layered_.queue());
  }

  [[nodiscard]] Limits limits() const override {
    return {device_info<cl_device_fp_config>(device_, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
            std::max<std::size_t>(device_info<cl_uint>(device_, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
                                  slot_bytes(device_))};
  }

  Outcome run(const std::vector<Source> &sources, const Sequence &sequence, bool fused) override {
    if (!fused)
      return plain_.run(sources, sequence);
    const int before = spy_.launches;
    Outcome outcome = layered_.run(sources, sequence);
    outcome.launches = spy_.launches - before;
    return outcome;
  }

private:
  Spy &spy_ = load_layers();
  cl_device_id device_ = selected_device();
  Client plain_{past_loader(device_), device_};
  Client layered_{through_loader(), device_};
};

} // namespace

std::unique_ptr<Host> make_layer_host() { return std::make_unique<LayerHost>(); }

} // namespace kweld::test
