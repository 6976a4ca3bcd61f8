#include "runtime/frontends/api/buffer_state.h"
#include "runtime/frontends/api/command.h"
#include "runtime/frontends/api/errors.h"

#include <algorithm>

namespace kweld {
namespace {

using detail::command;

constexpr int max_arguments = 1024;

/// A thread's last command, whose vectors the next one uses again.
struct SpareCommand {
  ~SpareCommand() { thread_has_ended = true; }

  /// Null while static objects, which may still submit, are being destroyed.
  static std::unique_ptr<command> *slot() {
    if (thread_has_ended)
      return nullptr;
    thread_local SpareCommand spare;
    return &spare.kept;
  }

  static inline thread_local bool thread_has_ended = false;
  std::unique_ptr<command> kept;
};

Argument &reset_argument(command &work, int index, const detail::GivenArgument &given) {
  if (index < 0 || index >= max_arguments)
    throw exception(errc::kernel_argument, "no kernel has an argument " + std::to_string(index));
  const auto position = static_cast<std::size_t>(index);
  if (position < work.given.size()) {
    work.given[position] = given;
    return work.launch.arguments[position] = {};
  }
  work.given.resize(position);
  work.launch.arguments.resize(position);
  work.given.push_back(given);
  return work.launch.arguments.emplace_back();
}

void set_operation(command &work, Operation operation) {
  if (work.operation)
    throw exception(errc::invalid, "a command group holds only one kernel, fill or copy");
  work.operation = operation;
}

Promotion promotion_of(const detail::buffer_view &view) {
  if (view.to_private)
    return Promotion::to_private;
  return view.to_local ? Promotion::to_local : Promotion::none;
}

detail::Operand operand_of(handler &cgh, const detail::buffer_view *view, const void *pointer,
                           std::size_t size) {
  if (view != nullptr) {
    detail::require(cgh, *view);
    return {view->storage.get(), nullptr, view->bytes, promotion_of(*view)};
  }
  if (pointer == nullptr && size != 0)
    throw exception(errc::invalid, "a fill or a copy was given a null pointer");
  return {nullptr, pointer, {0, {size, 1, 1}, size, size}};
}

} // namespace

void command::clear() {
  operation.reset();
  launch.kernel.reset();
  launch.arguments.clear();
  given.clear();
  code.reset();
  after.clear();
  requirements.clear();
}

void detail::require(handler &cgh, const buffer_view &view) {
  auto &requirements = internals::command_of(cgh).requirements;
  const bool discards = view.discards && view.bytes.size() == view.storage->size();
  const auto known = std::ranges::find(requirements, view.storage, &Requirement::storage);
  if (known == requirements.end()) {
    requirements.push_back({view.storage, view.writes, discards, view.bytes.offset != 0});
    return;
  }
  known->writes = known->writes || view.writes;
  known->discards = known->discards && discards;
  known->has_offset = known->has_offset || view.bytes.offset != 0;
}

handler::handler() {
  auto *spare = SpareCommand::slot();
  command_ = spare != nullptr && *spare ? std::move(*spare) : std::make_unique<command>();
}

handler::~handler() {
  command_->clear();
  if (auto *spare = SpareCommand::slot())
    *spare = std::move(command_);
}

void handler::depends_on(const event &earlier) { command_->after.push_back(earlier); }

void handler::depends_on(const std::vector<event> &earlier) {
  command_->after.insert(command_->after.end(), earlier.begin(), earlier.end());
}

std::size_t handler::bytes_of(std::size_t count, std::size_t element_size) {
  return detail::checked_product(count, element_size);
}

void handler::set_buffer(int index, const detail::buffer_view &view, detail::number_type element) {
  Argument &argument = reset_argument(*command_, index, {true, false, element, view.storage.get()});
  argument.kind = ArgumentKind::pointer;
  argument.promotion = promotion_of(view);
  argument.amount = view.bytes.offset;
  detail::require(*this, view);
}

void handler::set_local(int index, std::size_t bytes, detail::number_type element) {
  Argument &argument = reset_argument(*command_, index, {true, false, element});
  argument.kind = ArgumentKind::local;
  argument.amount = bytes;
}

void handler::set_pointer(int index, const void *pointer, detail::number_type element) {
  reset_argument(*command_, index, {true, false, element, nullptr, pointer}).kind =
      pointer != nullptr ? ArgumentKind::pointer : ArgumentKind::null_pointer;
}

void handler::set_value(int index, const void *bytes, std::size_t size, detail::number_type type,
                        bool is_constant) {
  reset_argument(*command_, index, {true, is_constant, type})
      .bytes.assign(static_cast<const char *>(bytes), size);
}

void handler::set_kernel(const detail::work_items &items, const kernel &code) {
  if (items.has_local && std::ranges::count(items.local, 0) != 0)
    throw exception(errc::nd_range, "a work-group size of " + code.get_name() + " is zero");
  set_operation(*command_, Operation::kernel);
  command_->code = detail::internals::state_of(code);
  command_->launch.range = {static_cast<std::uint8_t>(items.dimensions), items.global, items.offset,
                            items.local};
}

void handler::set_copy(const place &target, const place &source) {
  set_operation(*command_, Operation::copy);
  command_->target = operand_of(*this, target.view, target.pointer, target.size);
  command_->source = operand_of(*this, source.view, source.pointer, source.size);
}

void handler::set_fill(const place &target, const void *pattern, std::size_t pattern_size) {
  set_operation(*command_, Operation::fill);
  command_->target = operand_of(*this, target.view, target.pointer, target.size);
  command_->pattern.assign(static_cast<const char *>(pattern), pattern_size);
}

} // namespace kweld
