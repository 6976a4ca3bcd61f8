#include "runtime/backends/opencl/memory.h"

#include <algorithm>
#include <bit>

namespace kweld::opencl {
namespace {

/// By `ImageType`.
constexpr std::array<cl_mem_object_type, 5> image_types{
    CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D};

/// By the two fields of a sampler's state.
constexpr std::array<cl_addressing_mode, 5> addressing_modes{
    CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
    CL_ADDRESS_MIRRORED_REPEAT};

/// Depth has types of its own in a kernel, and a vendor's order may have planes.
bool is_colour(cl_channel_order order) {
  return order >= CL_R && order <= CL_ABGR && order != CL_DEPTH && order != CL_DEPTH + 1;
}

} // namespace

std::optional<Image> describe_image(const Dispatch &cl, cl_mem handle) {
  const auto size = [&](cl_image_info name) {
    return static_cast<std::uint32_t>(query_value<std::size_t>(cl.clGetImageInfo, handle, name));
  };
  const auto *type = std::ranges::find(
      image_types, query_value<cl_mem_object_type>(cl.clGetMemObjectInfo, handle, CL_MEM_TYPE));
  if (type == image_types.end())
    return std::nullopt;
  const auto [order, channel] =
      query_value<cl_image_format>(cl.clGetImageInfo, handle, CL_IMAGE_FORMAT);
  const std::uint32_t texel_bytes = size(CL_IMAGE_ELEMENT_SIZE);
  if (!is_colour(order) || channel < CL_SNORM_INT8 || channel > CL_FLOAT ||
      !std::has_single_bit(texel_bytes) || texel_bytes > 16)
    return std::nullopt;

  Image image{{static_cast<ImageType>(type - image_types.begin()), static_cast<ChannelOrder>(order),
               static_cast<ChannelType>(channel), static_cast<std::uint8_t>(texel_bytes)},
              {size(CL_IMAGE_WIDTH), 1, 1}};
  const ImageType kind = image.format.type;
  if (kind != ImageType::line)
    image.extent[1] = size(kind == ImageType::line_array ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT);
  if (kind >= ImageType::plane_array)
    image.extent[2] = size(kind == ImageType::volume ? CL_IMAGE_DEPTH : CL_IMAGE_ARRAY_SIZE);
  return image.bytes() == 0 ? std::nullopt : std::optional(image);
}

Result<std::shared_ptr<Allocation>> ClContext::allocate_image(const Image &image) {
  const auto &[type, order, channel, texel_bytes] = image.format;
  const cl_image_format format{static_cast<cl_channel_order>(order),
                               static_cast<cl_channel_type>(channel)};
  cl_image_desc shape{.image_type = image_types[static_cast<int>(type)],
                      .image_width = image.extent[0]};
  if (type != ImageType::line)
    (type == ImageType::line_array ? shape.image_array_size : shape.image_height) = image.extent[1];
  if (type >= ImageType::plane_array)
    (type == ImageType::volume ? shape.image_depth : shape.image_array_size) = image.extent[2];
  cl_int status = CL_SUCCESS;
  MemoryHandle handle(
      cl, cl.clCreateImage(native(), CL_MEM_READ_WRITE, &format, &shape, nullptr, &status));
  KWELD_TRY(check(status, "clCreateImage"));
  return std::make_shared<ClBuffer>(std::move(handle), image);
}

std::optional<std::uint32_t> describe_sampler(const Dispatch &cl, cl_sampler sampler) {
  const auto field = [&](cl_sampler_info name) {
    return query_value<cl_uint>(cl.clGetSamplerInfo, sampler, name);
  };
  const auto *mode = std::ranges::find(addressing_modes, field(CL_SAMPLER_ADDRESSING_MODE));
  const cl_filter_mode filter = field(CL_SAMPLER_FILTER_MODE);
  if (mode == addressing_modes.end() || (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
    return std::nullopt;
  return (field(CL_SAMPLER_NORMALIZED_COORDS) ? sampling::normalized : 0) |
         static_cast<std::uint32_t>(2 * (mode - addressing_modes.begin())) |
         (filter == CL_FILTER_LINEAR ? sampling::linear : sampling::nearest);
}

Result<cl_sampler> ClContext::sampler(std::uint32_t state) {
  const std::lock_guard lock(samplers_mutex_);
  SamplerHandle &sampler = samplers_[state];
  if (!sampler.get()) {
    cl_int status = CL_SUCCESS;
    sampler = {cl, cl.clCreateSampler(native(), state & sampling::normalized,
                                      addressing_modes[(state & sampling::addressing) / 2],
                                      (state & sampling::linear) != 0 ? CL_FILTER_LINEAR
                                                                      : CL_FILTER_NEAREST,
                                      &status)};
    KWELD_TRY(check(status, "clCreateSampler"));
  }
  return sampler.get();
}

} // namespace kweld::opencl
