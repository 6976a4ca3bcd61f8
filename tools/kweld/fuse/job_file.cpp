#include "tools/kweld/fuse/job_file.h"

#include "runtime/model/request.h"
#include "support/files.h"
#include "tools/kweld/fuse/json_input.h"

#include <charconv>
#include <cmath>
#include <deque>
#include <filesystem>

namespace kweld::cli {
namespace {

constexpr std::uint64_t max_job_bytes = 16 << 20;

struct ScalarType {
  const char *name;
  std::size_t size;
  enum : std::uint8_t { with_sign, without_sign, floating, hex } form;
};

constexpr ScalarType scalar_types[] = {
    {"char", 1, ScalarType::with_sign},  {"uchar", 1, ScalarType::without_sign},
    {"short", 2, ScalarType::with_sign}, {"ushort", 2, ScalarType::without_sign},
    {"int", 4, ScalarType::with_sign},   {"uint", 4, ScalarType::without_sign},
    {"long", 8, ScalarType::with_sign},  {"ulong", 8, ScalarType::without_sign},
    {"float", 4, ScalarType::floating},  {"double", 8, ScalarType::floating},
    {"bytes", 0, ScalarType::hex}};

template <class Number> std::string low_bytes(Number number, std::size_t size) {
  return {reinterpret_cast<const char *>(&number), size};
}

Result<std::string> read_hex(const JsonField &field) {
  KWELD_ASSIGN(const std::string digits, field.text());
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    const char *end = digits.data() + std::min(at + 2, digits.size());
    std::uint8_t byte = 0;
    if (std::from_chars(&digits[at], end, byte, 16).ptr != &digits[at] + 2)
      return field.expected("two hexadecimal digits for each byte");
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

Result<std::string> read_scalar(const JsonField &field, const ScalarType &type) {
  if (type.form == ScalarType::hex)
    return read_hex(field);
  if (type.form == ScalarType::floating) {
    KWELD_ASSIGN(const double real, field.real());
    if (type.size == sizeof(float) && std::isinf(static_cast<float>(real)))
      return field.expected("within the range of a float");
    return type.size == sizeof(float) ? low_bytes(static_cast<float>(real), type.size)
                                      : low_bytes(real, type.size);
  }
  const bool has_sign = type.form == ScalarType::with_sign;
  const std::uint64_t most = UINT64_MAX >> (64 - 8 * type.size + (has_sign ? 1 : 0));
  KWELD_ASSIGN(const std::uint64_t bits,
               field.integer(has_sign ? -static_cast<std::int64_t>(most) - 1 : 0, most));
  return low_bytes(bits, type.size);
}

/// One number, or an array of up to three. Gives their count.
Result<std::size_t> read_extent(const JsonField &field, std::size_t *extent) {
  const auto sizes = field.items().value_or(std::vector{field});
  if (sizes.size() > 3)
    return field.expected("at most three sizes");
  for (const JsonField &size : sizes) {
    KWELD_ASSIGN(*extent++, size.integer());
  }
  return sizes.size();
}

Result<> read_range(const JsonField &field, kweld_launch &launch) {
  KWELD_ASSIGN(launch.dimensions, read_extent(field["global"], launch.global));
  if (launch.dimensions == 0)
    return field["global"].expected("one to three sizes");
  for (const auto &[key, extent] : {std::pair{"local", launch.local}, {"offset", launch.offset}}) {
    KWELD_ASSIGN(const std::size_t count, read_extent(field[key], extent));
    if (count != 0 && count != launch.dimensions)
      return field[key].expected("as many sizes as \"global\"");
  }
  return {};
}

Result<> check_status_at(const JsonField &field, kweld_status status) {
  return status == KWELD_OK ? Result<>() : field.reject(kweld_last_error());
}

/// The library would only tell once every program was built.
Result<> check_count(const JsonField &field, std::size_t count) {
  if (count <= max_request_launches)
    return {};
  return field.reject("at most " + std::to_string(max_request_launches) +
                      " can be compiled at once, not " + std::to_string(count));
}

class JobReader {
public:
  explicit JobReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Result<FuseJob> read(const JsonField &root, const std::string &device) {
    KWELD_TRY(root.allow_only(
        {"target", "programs", "buffers", "launches", "no_barriers", "relaxed_math"}));
    KWELD_ASSIGN(const bool no_barriers, root["no_barriers"].flag());
    KWELD_ASSIGN(const bool relaxed_math, root["relaxed_math"].flag());
    job_.flags = (no_barriers ? KWELD_NO_BARRIERS : 0) | (relaxed_math ? KWELD_RELAXED_MATH : 0);
    KWELD_ASSIGN(const auto programs, root["programs"].members());
    KWELD_ASSIGN(const auto buffers, root["buffers"].members());
    KWELD_ASSIGN(const auto launches, root["launches"].items());
    if (launches.empty())
      return root["launches"].expected("an array of at least one launch");
    KWELD_TRY(check_count(root["launches"], launches.size()));
    KWELD_TRY(check_count(root["programs"], programs.size()));

    KWELD_TRY(open_batch(root["target"], device));
    for (const JsonField &buffer : buffers)
      KWELD_TRY(read_buffer(buffer));
    for (const JsonField &program : programs)
      KWELD_TRY(read_program(program));
    for (const JsonField &launch : launches)
      KWELD_TRY(read_launch(launch));
    for (const JobBuffer *buffer : discarded_)
      KWELD_TRY(check_status(kweld_batch_discard(job_.batch.get(), buffer)));
    return std::move(job_);
  }

private:
  static Result<> open_target(const JsonField &field, kweld_context **context) {
    KWELD_TRY(field.allow_only({"spirv_version", "is_cpu", "extensions", "max_group_size",
                                "local_memory_bytes", "max_parameter_bytes"}));
    KWELD_ASSIGN(const std::string extensions, field["extensions"].text_or_empty());
    kweld_target target{sizeof target, extensions.c_str()};
    KWELD_ASSIGN(target.max_group_size, field["max_group_size"].integer_or_zero());
    KWELD_ASSIGN(target.local_memory_bytes, field["local_memory_bytes"].integer_or_zero());
    KWELD_ASSIGN(target.max_parameter_bytes, field["max_parameter_bytes"].integer_or_zero());
    KWELD_ASSIGN(target.is_cpu, field["is_cpu"].flag());
    if (const JsonField version = field["spirv_version"]; version.is_given()) {
      KWELD_ASSIGN(target.spirv_version, version.integer(10, 16));
    }
    return check_status_at(field, kweld_context_from_target(&target, context));
  }

  Result<> open_batch(const JsonField &target, const std::string &device) {
    kweld_context *context = nullptr;
    const char *selector = device.empty() ? nullptr : device.c_str();
    KWELD_TRY(selector == nullptr && target.is_given()
                  ? open_target(target, &context)
                  : check_status(kweld_context_from_selector(selector, &context)));
    context_.reset(context);
    kweld_batch *batch = nullptr;
    KWELD_TRY(check_status(kweld_batch_create(context, &batch)));
    job_.batch.reset(batch);
    return {};
  }

  Result<> read_buffer(const JsonField &field) {
    KWELD_TRY(field.allow_only({"size", "discard"}));
    KWELD_ASSIGN(const std::uint64_t size, field["size"].integer());
    KWELD_ASSIGN(const bool discard, field["discard"].flag());
    const JobBuffer &buffer = job_.buffers[field.key()] = {field.key(), size};
    if (discard)
      discarded_.push_back(&buffer);
    return {};
  }

  Result<> read_program(const JsonField &field) {
    KWELD_TRY(field.allow_only({"file", "options", "specializations"}));
    KWELD_ASSIGN(const std::string file, field["file"].text());
    KWELD_ASSIGN(const std::string options, field["options"].text_or_empty());
    const Result<std::string> code = read_file(folder_ / file);
    if (!code)
      return field.reject(code.error().message);

    std::vector<kweld_specialization> constants;
    KWELD_ASSIGN(const auto given, field["specializations"].items());
    for (const JsonField &constant : given) {
      KWELD_ASSIGN(const kweld_argument value, read_value(constant, "id"));
      KWELD_ASSIGN(const auto id, constant["id"].integer(0, UINT32_MAX));
      constants.push_back({static_cast<std::uint32_t>(id), value.data, value.size});
    }
    const bool is_spirv = file.ends_with(".spv") || code->starts_with("\x03\x02\x23\x07");
    const kweld_source source{sizeof source,   is_spirv ? KWELD_CODE_SPIRV : KWELD_CODE_OPENCL_C,
                              code->data(),    code->size(),
                              options.c_str(), constants.data(),
                              constants.size()};
    kweld_program *program = nullptr;
    KWELD_TRY(check_status_at(field, kweld_program_create(context_.get(), &source, &program)));
    programs_.emplace(field.key(), Owned<kweld_program>(program, kweld_program_release));
    return {};
  }

  /// From an object such as {"float": 1.5}, which may have `other_key` too.
  Result<kweld_argument> read_value(const JsonField &object, const char *other_key) {
    for (const ScalarType &type : scalar_types) {
      if (!object[type.name].is_given())
        continue;
      KWELD_TRY(object.allow_only({other_key, type.name}));
      std::string &bytes = values_.emplace_back();
      KWELD_ASSIGN(bytes, read_scalar(object[type.name], type));
      // The flag has the library check a value against its parameter. Bytes suit any.
      const std::uint32_t flag = type.form == ScalarType::hex        ? 0
                                 : type.form == ScalarType::floating ? KWELD_FLOATING
                                                                     : KWELD_INTEGER;
      return kweld_argument{KWELD_ARGUMENT_VALUE, flag, bytes.data(), bytes.size()};
    }
    return object.expected(R"(like {"int": 1}, {"float": 1.5}, {"bytes": "00ff"} or, for an )"
                           R"(argument, {"buffer": "name"} or {"local": 256})");
  }

  Result<kweld_argument> read_buffer_argument(const JsonField &field) {
    KWELD_TRY(field.allow_only({"buffer", "offset", "promote"}));
    KWELD_ASSIGN(const std::string name, field["buffer"].text());
    const auto buffer = job_.buffers.find(name);
    if (buffer == job_.buffers.end())
      return field["buffer"].expected("a key of \"buffers\"");
    kweld_argument argument{KWELD_ARGUMENT_IDENTITY, 0, &buffer->second, buffer->second.size};
    KWELD_ASSIGN(argument.offset, field["offset"].integer_or_zero());
    if (const JsonField promote = field["promote"]; promote.is_given()) {
      const std::string to = promote.text().value_or("");
      if (to != "private" && to != "local")
        return promote.expected(R"("private" or "local")");
      argument.flags = to == "private" ? KWELD_PROMOTE_PRIVATE : KWELD_PROMOTE_LOCAL;
    }
    return argument;
  }

  Result<kweld_argument> read_argument(const JsonField &field) {
    if (!field.is_given())
      return kweld_argument{KWELD_ARGUMENT_POINTER};
    if (field["buffer"].is_given())
      return read_buffer_argument(field);
    if (field["local"].is_given()) {
      KWELD_TRY(field.allow_only({"local"}));
      KWELD_ASSIGN(const std::size_t size, field["local"].integer());
      return kweld_argument{KWELD_ARGUMENT_LOCAL, 0, nullptr, size};
    }
    KWELD_ASSIGN(kweld_argument value, read_value(field, "constant"));
    KWELD_ASSIGN(const bool is_constant, field["constant"].flag());
    value.flags |= is_constant ? KWELD_CONSTANT : 0;
    return value;
  }

  Result<> read_launch(const JsonField &field) {
    KWELD_TRY(field.allow_only({"program", "kernel", "global", "local", "offset", "arguments"}));
    KWELD_ASSIGN(const std::string program_name, field["program"].text());
    KWELD_ASSIGN(const std::string kernel, field["kernel"].text());
    const auto program = programs_.find(program_name);
    if (program == programs_.end())
      return field["program"].expected("a key of \"programs\"");
    kweld_launch launch{sizeof launch, program->second.get(), kernel.c_str()};
    KWELD_TRY(read_range(field, launch));

    std::vector<kweld_argument> arguments;
    KWELD_ASSIGN(const auto given, field["arguments"].items());
    for (const JsonField &argument : given) {
      KWELD_ASSIGN(arguments.emplace_back(), read_argument(argument));
    }
    launch.arguments = arguments.data();
    launch.argument_count = arguments.size();
    return check_status_at(field, kweld_batch_add(job_.batch.get(), &launch));
  }

  std::filesystem::path folder_;
  FuseJob job_;
  Owned<kweld_context> context_{nullptr, kweld_context_release};
  std::map<std::string, Owned<kweld_program>> programs_;
  std::vector<const JobBuffer *> discarded_;
  /// The bytes that arguments and constants point to.
  std::deque<std::string> values_;
};

} // namespace

Result<> check_status(kweld_status status) {
  if (status == KWELD_OK)
    return {};
  return fail(ErrorKind::invalid_argument, kweld_last_error());
}

Result<FuseJob> read_job(const std::string &path, const std::string &device) {
  KWELD_ASSIGN(const std::string text, read_file(path, max_job_bytes));
  Result<FuseJob> job = parse_json(text).and_then([&](const JsonInput &document) {
    return JobReader(std::filesystem::path(path).parent_path()).read(JsonField(document), device);
  });
  if (!job)
    job.error().message.insert(0, path + ": ");
  return job;
}

} // namespace kweld::cli
