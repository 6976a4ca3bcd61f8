#include "runtime/frontends/api/buffer_state.h"
#include "runtime/frontends/api/errors.h"

namespace kweld::detail {
namespace {

region packed_region(std::size_t offset, std::size_t element_size, const triple &elements) {
  const std::size_t row = checked_product(element_size, elements[0]);
  const std::size_t slice = checked_product(row, elements[1]);
  checked_product(slice, elements[2]);
  return {offset, {row, elements[1], elements[2]}, row, slice};
}

void require_whole(const buffer_view &view) {
  if (view.bytes.size() != view.storage->size())
    throw exception(errc::invalid, "a sub-buffer is copied back as its parent is");
}

} // namespace

buffer_view buffer_view::create(std::size_t element_size, const triple &elements,
                                const void *initial, bool initial_is_writable,
                                property_list properties) {
  buffer_view view;
  view.bytes = packed_region(0, element_size, elements);
  view.add(properties);
  view.discards = false;
  view.storage = std::make_shared<buffer_state>(view.bytes.size(), initial, initial_is_writable);
  return view;
}

buffer_view buffer_view::part(std::size_t element_size, const triple &elements,
                              const triple &first) const {
  const triple whole{bytes.extent[0] / element_size, bytes.extent[1], bytes.extent[2]};
  for (std::size_t d = 0; d < whole.size(); ++d)
    if (first[d] > whole[d] || elements[d] > whole[d] - first[d])
      throw exception(errc::invalid, std::to_string(elements[d]) + " elements at offset " +
                                         std::to_string(first[d]) + " overrun a buffer's " +
                                         std::to_string(whole[d]));
  buffer_view view = *this;
  view.bytes.extent = {elements[0] * element_size, elements[1], elements[2]};
  if (view.bytes.size() != 0)
    view.bytes.offset +=
        first[0] * element_size + first[1] * bytes.row_pitch + first[2] * bytes.slice_pitch;
  return view;
}

buffer_view buffer_view::reshaped(std::size_t element_size, const triple &elements) const {
  const auto [row, rows, slices] = bytes.extent;
  if (bytes.size() != 0 &&
      ((rows > 1 && row != bytes.row_pitch) || (slices > 1 && row * rows != bytes.slice_pitch)))
    throw exception(errc::invalid, "a sub-buffer must be a contiguous part of its parent");
  buffer_view view = *this;
  view.bytes = packed_region(bytes.offset, element_size, elements);
  if (view.bytes.size() != bytes.size())
    throw exception(errc::invalid, "a buffer of " + std::to_string(bytes.size()) +
                                       " bytes cannot be reinterpreted as one of " +
                                       std::to_string(view.bytes.size()));
  return view;
}

void buffer_view::add(property_list properties) {
  discards = properties.has_property<property::no_init>();
  to_private = to_private || properties.has_property<property::promote_private>();
  to_local = to_local || properties.has_property<property::promote_local>();
  if (discards && !writes)
    throw exception(errc::invalid, "an accessor that only reads cannot have no_init");
  if (to_private && to_local)
    throw exception(errc::invalid,
                    "a buffer and its accessor cannot have both promote_private and promote_local");
}

void buffer_view::set_final_data(void *host) const {
  require_whole(*this);
  storage->set_final_data(host);
}

void buffer_view::set_write_back(bool enabled) const {
  require_whole(*this);
  storage->set_write_back(enabled);
}

std::shared_ptr<std::byte> buffer_view::on_host() const {
  std::byte *start = storage->acquire_host(writes, discards && bytes.size() == storage->size());
  return {start + bytes.offset,
          [held = storage, wrote = writes](std::byte *) { held->release_host(wrote); }};
}

} // namespace kweld::detail
