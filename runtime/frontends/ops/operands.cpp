#include "runtime/frontends/ops/operands.h"

#include "runtime/frontends/api/buffer_state.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/model/profile.h"

#include <algorithm>

namespace kweld::ops {

void Array::pass_to(handler &cgh, int index, bool writes) const {
  if (!given->bytes)
    cgh.set_arg(index, size == 0 ? nullptr : given->pointer);
  else if (writes)
    cgh.set_arg(index, *given->bytes);
  else
    cgh.set_arg(index, accessor{*given->bytes, read_only});
}

Call::Call(const char *name, queue &commands, std::initializer_list<std::size_t> dimensions)
    : name_(name), commands_(commands) {
  if (const std::size_t largest = std::max(dimensions); largest > max_dimension)
    reject("a dimension of " + std::to_string(largest) + " is past the limit of 2^30");
}

void Call::reject(const std::string &problem) const {
  throw exception(errc::invalid, std::string(name_) + ": " + problem);
}

const Device &Call::device() const { return detail::stream_of(commands_)->owner().description(); }

Array Call::resolve(const char *role, const operand &given, std::size_t elements) const {
  const detail::operand_state &state = detail::internals::state_of(given);
  Array array{.given = &state, .size = detail::checked_product(elements, state.element_size)};
  std::size_t available = 0;
  if (state.bytes) {
    const detail::buffer_view &view = detail::internals::view_of(*state.bytes);
    array.storage = view.storage.get();
    array.offset = view.bytes.offset;
    available = view.bytes.size();
  } else if (elements != 0) {
    const auto place =
        detail::stream_of(commands_)->commands().engine().addresses().find(state.pointer);
    if (!place)
      reject(std::string(role) + " does not point into this device's unified shared memory");
    array.shared_memory = place->memory.get();
    array.offset = place->offset;
    available = place->memory->size() - place->offset;
  }
  if (available < array.size)
    reject(std::string(role) + " needs " + std::to_string(elements) + " elements, but has " +
           std::to_string(available / state.element_size));
  return array;
}

const Array &Call::output(const char *role, const operand &given, std::size_t elements) {
  output_ = resolve(role, given, elements);
  if (!output_.given->is_writable)
    reject(std::string(role) + " points to const");
  return output_;
}

Array Call::input(const char *role, const operand &given, std::size_t elements, Alias alias) const {
  const Array array = resolve(role, given, elements);
  if (array.given->element_size != output_.given->element_size)
    reject(std::string(role) + " must have the result's type, " + (is_half() ? "half" : "float"));
  const bool overlaps = array.storage == output_.storage &&
                        array.shared_memory == output_.shared_memory &&
                        std::max(array.offset, output_.offset) <
                            std::min(array.offset + array.size, output_.offset + output_.size);
  if (overlaps && (alias == Alias::never || array.offset != output_.offset))
    reject(std::string(role) + " overlaps the result");
  return array;
}

std::uint32_t Call::full_width() const { return is_half() ? 8 : profile_of(device()).vector_width; }

std::uint32_t Call::width_for(std::size_t length,
                              std::initializer_list<const Array *> arrays) const {
  const std::uint32_t width = full_width();
  const auto is_aligned = [&](const Array *array) { return array->is_aligned_to(width); };
  return length % width == 0 && std::ranges::all_of(arrays, is_aligned) ? width : 1;
}

} // namespace kweld::ops
