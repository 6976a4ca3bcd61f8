// Plans the launches named on the command line, over the kernels of one file, and prints the plan.
//
//   kweld-plan FILE [--gpu | --ptx] [--ir] [--no-barriers] [--dead=t,u] [--source] [--32-bit]
//              [--relaxed | --no-fast-math] [--other-driver] [--options=...] [--only-ptx]
//              [--exported] [--resident] [--again] LAUNCH... [--times=N]
//   LAUNCH   = name<GLOBAL[/LOCAL][+OFFSET]>(ARGUMENT,...), with sizes such as 64x32
//   ARGUMENT = buffer[+BYTES][:private|:local] | local:BYTES | [const:]NUMBER, as 3, 3l or 3.0f
//            | sampler:STATE
//
// `fill<COUNT>(buffer,NUMBER)` and `copy<BYTES>(to,from)` are the two transfers. Buffers hold 4096
// bytes, unless `--size=buffer,BYTES` comes first. Launches after `--then` are not planned: the
// tool says how the plan fits them. `--images=CHANNEL,WIDTHxHEIGHT,NAME...` makes RGBA images, with
// a channel type of unorm8, uint8, uint32 or float. `--times` repeats the launches before it. The
// CPU can have resident kernels only with `--resident`.

#include "jit/planner.h"
#include "runtime/model/encoding.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <map>

namespace {

using namespace kweld;
using llvm::outs;
using llvm::StringRef;

template <class Number> std::string bytes_of(Number number) {
  return {reinterpret_cast<const char *>(&number), sizeof(number)};
}

std::uint8_t parse_extent(StringRef text, Extent &extent) {
  std::uint8_t dimensions = 0;
  for (const StringRef size : llvm::split(text, 'x'))
    extent[dimensions++] = std::stoull(size.str());
  return dimensions;
}

class Script {
public:
  std::shared_ptr<Program> program = std::make_shared<Program>();

  std::shared_ptr<Memory> memory(StringRef name, std::size_t bytes = 4096) {
    auto &memory = memories_[name.str()];
    if (!memory)
      memory = std::make_shared<Memory>(bytes);
    return memory;
  }

  void add_images(StringRef text) {
    const auto [channel, rest] = text.split(',');
    Image image;
    if (channel == "uint32")
      image.format.channel = ChannelType::uint32;
    else if (channel != "float")
      image.format = {.channel = channel == "uint8" ? ChannelType::uint8 : ChannelType::unorm8,
                      .texel_bytes = 4};
    Extent extent{1, 1, 1};
    parse_extent(rest.split(',').first, extent);
    llvm::copy(extent, image.extent.begin());
    for (const StringRef name : llvm::split(rest.split(',').second, ','))
      memories_[name.str()] = std::make_shared<Memory>(image);
  }

  [[nodiscard]] std::string name_of(const Memory *memory) const {
    return llvm::find_if(memories_, [&](auto &each) { return each.second.get() == memory; })->first;
  }

  Launch parse_launch(StringRef text) {
    const auto [name, rest] = text.split('<');
    const auto [range, arguments] = rest.drop_back().split(">(");
    const auto [sizes, offset] = range.split('+');
    const auto [global, local] = sizes.split('/');
    Launch launch;
    if (name == "fill" || name == "copy")
      launch.operation = name == "fill" ? Operation::fill : Operation::copy;
    else
      launch.kernel = std::make_shared<Kernel>(program, Digest(), name.str());
    launch.range.dimensions = parse_extent(global, launch.range.global);
    if (!local.empty())
      parse_extent(local, launch.range.local = {1, 1, 1});
    if (!offset.empty())
      parse_extent(offset, launch.range.offset);
    for (const StringRef argument : llvm::split(arguments, ','))
      launch.arguments.push_back(parse_argument(argument));
    return launch;
  }

private:
  Argument parse_argument(StringRef text) {
    Argument argument;
    const bool is_constant = text.consume_front("const:");
    if (text.consume_front("local:")) {
      argument.kind = ArgumentKind::local;
      argument.amount = std::stoull(text.str());
    } else if (text.consume_front("sampler:")) {
      argument.kind = ArgumentKind::sampler;
      argument.bytes = bytes_of(std::stoi(text.str()));
    } else if (llvm::isAlpha(text.front())) {
      const auto [place, promotion] = text.split(':');
      const auto [name, offset] = place.split('+');
      argument.kind = ArgumentKind::pointer;
      argument.memory = memory(name);
      argument.amount = offset.empty() ? 0 : std::stoull(offset.str());
      if (!promotion.empty())
        argument.promotion = promotion == "local" ? Promotion::to_local : Promotion::to_private;
    } else {
      argument.bytes = text.ends_with("f")   ? bytes_of(std::stof(text.str()))
                       : text.ends_with("l") ? bytes_of(std::stoll(text.str()))
                                             : bytes_of(std::stoi(text.str()));
    }
    if (is_constant)
      argument.constant = {{0, static_cast<std::uint32_t>(argument.bytes.size())}};
    return argument;
  }

  std::map<std::string, std::shared_ptr<Memory>> memories_;
};

Device cpu_device() {
  Device device{"opencl", "Portable Computing Language", "test", "1", DeviceKind::cpu};
  device.format = CodeFormat::spirv;
  device.format_version = 14;
  device.opencl_version = 300;
  device.extensions = "cl_khr_fp64 cl_khr_subgroups __opencl_c_fp64 __opencl_c_int64 "
                      "__opencl_c_images __opencl_c_subgroups __opencl_c_generic_address_space "
                      "__opencl_c_program_scope_global_variables";
  device.compute_units = 2;
  device.max_group_size = 4096;
  device.local_memory_bytes = 32768;
  return device;
}

Device nvidia_device() {
  Device device{"opencl", "NVIDIA CUDA", "test", "1", DeviceKind::gpu};
  device.format = CodeFormat::ptx;
  device.format_version = 90;
  device.opencl_version = 120;
  device.compute_units = 132;
  device.max_group_size = 1024;
  device.local_memory_bytes = 49152;
  device.max_parameter_bytes = 32764;
  return device;
}

void print_step(const Step &step, const Plan &plan, const BoundRequest &bound,
                const Script &script) {
  outs() << (step.fused ? "fused:" : "unfused:");
  for (const std::uint32_t number : step.launches) {
    const LaunchShape &launch = bound.request.launches[number];
    outs() << ' ' << (launch.operation == Operation::kernel ? launch.kernel : "transfer");
  }
  outs() << ";\n";
  if (!step.fused)
    return;
  std::vector<std::int64_t> numbers;
  evaluate(plan.formulas, bound.values, numbers);
  const FusedKernel &kernel = *step.fused;
  outs() << "  internalized:";
  for (const std::uint32_t memory : kernel.internalized)
    outs() << ' ' << script.name_of(bound.memories[memory]);
  outs() << ";\n  global:";
  for (unsigned dimension = 0; dimension < kernel.dimensions; ++dimension)
    outs() << ' ' << numbers[kernel.global[dimension]];
  outs() << (kernel.local ? " in given groups;\n" : ";\n");
  if (!kernel.structure.empty())
    outs() << "  " << kernel.structure << ";\n";
  for (const Dump &dump : kernel.dumps)
    outs() << (dump.name.ends_with(".ll") ? dump.content : "");
  if (kernel.code.format != CodeFormat::spirv)
    outs() << kernel.code.bytes;
}

void repeat(std::vector<Launch> &launches, int times) {
  const std::vector<Launch> once = launches;
  while (--times > 0)
    llvm::append_range(launches, once);
}

BoundRequest bind(const Batch &batch) {
  BoundRequest bound;
  describe(batch, {}, {}, bound);
  return bound;
}

} // namespace

int main(int argc, char **argv) {
  Script script;
  TranslationUnit &unit = script.program->units.emplace_back();
  unit.code = (*llvm::MemoryBuffer::getFile(argv[1]))->getBuffer();
  FusionJob job;
  job.device = cpu_device();
  std::vector<Batch> batches(1);
  for (StringRef word : llvm::ArrayRef(argv + 2, argv + argc)) {
    if (word == "--then")
      batches.push_back({{}, batches[0].dead, batches[0].options});
    else if (word == "--gpu")
      job.device.kind = DeviceKind::gpu;
    else if (word == "--ptx")
      job.device = nvidia_device();
    else if (word == "--only-ptx")
      job.device.chosen_format = CodeFormat::ptx;
    else if (word == "--resident")
      job.device.extensions += " __opencl_c_atomic_order_acq_rel __opencl_c_atomic_scope_device";
    else if (word == "--again")
      job.variant = 2;
    else if (word == "--exported")
      batches[0].options.exported = true;
    else if (word.consume_front("--times="))
      repeat(batches.back().launches, std::stoi(word.str()));
    else if (word == "--ir")
      job.keep_ir = true;
    else if (word == "--no-barriers")
      batches[0].options.no_barriers = true;
    else if (word == "--relaxed")
      batches[0].options.relaxed_math = RelaxedMath::across_kernels;
    else if (word == "--no-fast-math")
      batches[0].options.relaxed_math = RelaxedMath::nowhere;
    else if (word == "--32-bit")
      job.device.address_bits = 32;
    else if (word == "--source")
      job.device.chosen_format = CodeFormat::opencl_c;
    else if (word.consume_front("--options="))
      unit.options = word;
    else if (word.consume_front("--size="))
      script.memory(word.split(',').first, std::stoull(word.split(',').second.str()));
    else if (word.consume_front("--images="))
      script.add_images(word);
    else if (word == "--other-driver")
      job.device.platform = "another";
    else if (word.consume_front("--dead="))
      for (const StringRef name : llvm::split(word, ','))
        batches[0].dead.push_back(script.memory(name).get());
    else
      batches.back().launches.push_back(script.parse_launch(word));
  }

  const BoundRequest bound = bind(batches[0]);
  job.request = bound.request;
  job.sample = bound.values;
  job.programs.assign(bound.programs.size(), *script.program);
  const Result<Plan> plan = jit::make_plan(job);
  if (const Result<> checked =
          plan.and_then([&](auto &each) { return check_plan(each, job.request); });
      !checked) {
    llvm::errs() << checked.error().message << '\n';
    return 1;
  }

  for (const Step &step : plan->steps)
    print_step(step, *plan, bound, script);
  for (const Refusal &refusal : plan->refusals)
    outs() << "refusal: " << to_text(refusal) << '\n';
  for (const Batch &batch : batches) {
    const BoundRequest later = bind(batch);
    if (encode(later.request) != encode(bound.request)) {
      llvm::errs() << "the launches after --then are another request, so no plan would be shared\n";
      return 1;
    }
    std::vector<std::int64_t> numbers;
    evaluate(plan->formulas, later.values, numbers);
    outs() << "fit: "
           << std::array{"wrong", "right", "best"}[static_cast<int>(fit_of(*plan, numbers))]
           << '\n';
  }
  outs() << plan->guards.size() << " guards, " << plan->formulas.size() << " formulas\n";
  outs() << "may differ:" << (plan->order_dependent ? " order" : "")
         << (plan->inexact ? " last bits" : "") << ";\n";
}
