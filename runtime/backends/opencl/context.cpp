#include "runtime/backends/opencl/memory.h"
#include "runtime/backends/opencl/module.h"

#include <algorithm>

namespace kweld::opencl {
namespace {

class ClContext final : public Context {
public:
  explicit ClContext(ConnectionPtr connection) : connection_(std::move(connection)) {}

  [[nodiscard]] const ConnectionPtr &connection() const { return connection_; }
  [[nodiscard]] const Device &device() const override { return connection_->device; }

  [[nodiscard]] bool accepts(const Program &program) const override {
    const bool specializes =
        device().opencl_version >= 220 && connection_->cl.clSetProgramSpecializationConstant;
    return std::ranges::all_of(program.units, [&](const TranslationUnit &unit) {
      return unit.language == Language::opencl_c ||
             (device().format == CodeFormat::spirv &&
              spirv_version(unit.code).value_or(0) <= device().format_version &&
              (unit.specializations.empty() || specializes));
    });
  }

  Result<std::shared_ptr<Module>> build(const Program &program) override {
    return build_program(connection_, program);
  }

  Result<std::shared_ptr<Module>> load(const DeviceCode &code) override {
    if (code.format == CodeFormat::none || code.format != device().format)
      return fail(ErrorKind::unsupported, device().name + " does not take code of this format");
    return code.format == CodeFormat::spirv
               ? build_spirv(connection_, code.bytes, code.build_options)
               : build_binary(connection_, code.bytes, code.build_options);
  }

  Result<std::shared_ptr<Module>> load_binary(std::string_view binary,
                                              const std::string &build_options) override {
    return build_binary(connection_, binary, build_options);
  }

  [[nodiscard]] bool supports(MemoryKind kind) const override {
    return supports_memory(*connection_, kind);
  }

  Result<std::shared_ptr<Allocation>> allocate(MemoryKind kind, std::uint64_t size) override {
    return allocate_memory(connection_, kind, size);
  }

  Result<std::shared_ptr<DriverQueue>> make_queue(const QueueProperties &properties) override {
    const Dispatch &cl = connection_->cl;
    const auto offered = query_value<cl_command_queue_properties>(
        cl.clGetDeviceInfo, connection_->device_id, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES);
    const cl_command_queue_properties flags =
        (properties.in_order ? 0 : offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) |
        (properties.profiling ? CL_QUEUE_PROFILING_ENABLE : 0);
    cl_int status = CL_SUCCESS;
    const QueueHandle queue(cl, cl.clCreateCommandQueue(connection_->context.get(),
                                                        connection_->device_id, flags, &status));
    KWELD_TRY(check(status, "clCreateCommandQueue"));
    return adopt_queue(*this, queue.get());
  }

private:
  ConnectionPtr connection_;
};

} // namespace

const ConnectionPtr &connection_of(Context &context) {
  return static_cast<ClContext &>(context).connection();
}

Result<std::shared_ptr<Context>> adopt_context(const Dispatch &cl, cl_context context,
                                               cl_device_id device) {
  KWELD_ASSIGN(Device description, describe_device(cl, device));
  return std::make_shared<ClContext>(
      std::make_shared<Connection>(cl, context, device, std::move(description)));
}

} // namespace kweld::opencl
