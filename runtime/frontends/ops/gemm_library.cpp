#include "runtime/frontends/ops/gemm_library.h"

#include "runtime/frontends/api/buffer_state.h"
#include "runtime/frontends/api/errors.h"
#include "runtime/model/profile.h"

#include <dlfcn.h>

namespace kweld::ops {
namespace {

/// In multiplications for each matrix.
constexpr double min_library_work = 1 << 15;

std::shared_ptr<Allocation> memory_of(const Array &array) {
  if (array.storage == nullptr)
    return array.shared_memory->shared_from_this();
  const auto lock = detail::buffer_state::lock_all();
  return array.storage->allocation();
}

void issue_held_back(detail::Stream &stream) {
  const auto lock = stream.lock();
  if (stream.commands().recorded() == 0)
    return;
  // What is promoted is dead only at the end of the whole fusion.
  stream.commands().forget_promotions();
  detail::checked(stream.commands().fuse());
}

} // namespace

void *load_function(const char *library, const char *name) {
  void *loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  return loaded != nullptr ? dlsym(loaded, name) : nullptr;
}

MemoryKind memory_kind_of(const Array &array) {
  const auto memory = memory_of(array);
  return memory ? memory->kind() : MemoryKind::buffer;
}

const char *library_objection(const Product &product) {
  const gemm_shape &shape = product.shape;
  const double work = static_cast<double>(shape.m * shape.n) * static_cast<double>(shape.k);
  if (product.call.is_half())
    return "it does not sum halves in float";
  if (work < min_library_work)
    return "the product is too small to repay the call";
  if (detail::stream_of(product.call.commands())->fusion() == 0)
    return nullptr;
  if (std::min(shape.m, shape.n) <= max_thin_side ||
      work < profile_of(product.call.device()).library_work)
    return "a product of this shape gains more by staying in the fusion";
  return nullptr;
}

event run_in_library(const Product &product,
                     const std::function<void(Queue &, const ProductMemories &)> &run) {
  queue &commands = product.call.commands();
  const auto &stream = detail::stream_of(commands);
  issue_held_back(*stream);
  commands.submit([&](handler &cgh) {
    for (const Array *array : {&product.c, &product.a, &product.b})
      if (const auto &bytes = array->given->bytes) {
        detail::buffer_view view = detail::internals::view_of(*bytes);
        view.writes = array == &product.c;
        // The library takes offsets itself, so the buffer need not move to memory with an address.
        view.bytes.offset = 0;
        detail::require(cgh, view);
      }
  });
  run(stream->commands(), {memory_of(product.c), memory_of(product.a), memory_of(product.b)});
  return detail::make_event(stream->marker(), stream);
}

} // namespace kweld::ops
