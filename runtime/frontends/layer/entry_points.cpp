// The functions that the library exports.
#include "runtime/frontends/layer/entry_points.h"

#include "runtime/record/process.h"

#include <CL/cl_layer.h>

#include <atomic>
#include <pthread.h>

namespace {

using namespace kweld::layer;

constexpr cl_uint table_entries = sizeof(kweld::opencl::Dispatch) / sizeof(void *);

/// The loader fills the entries left empty with those of the layer below.
kweld::opencl::Dispatch make_table() {
  kweld::opencl::Dispatch table{};
  for (const auto add : {add_context_calls, add_queue_calls, add_memory_calls, add_pointer_calls,
                         add_program_calls, add_kernel_calls, add_launch_calls, add_marker_calls,
                         add_event_calls, add_command_buffer_calls, add_extension_calls})
    add(table);
  return table;
}

cl_int start(cl_uint entries, const cl_icd_dispatch *below, cl_uint *entries_ret,
             const cl_icd_dispatch **table_ret) {
  static std::atomic<bool> started{false};
  if (!below || !entries_ret || !table_ret)
    return CL_INVALID_VALUE;
  // A process may hold two loaders. We serve the first, and the second goes on without us.
  if (started.exchange(true))
    return CL_INVALID_OPERATION;

  static const kweld::opencl::Dispatch table = make_table();
  std::memcpy(&dispatch_below, below, std::min(entries, table_entries) * sizeof(void *));
  layer = new Layer;
  pthread_atfork(nullptr, nullptr, [] { layer = new Layer; });
  kweld::record::begin_process();
  *entries_ret = std::min(entries, table_entries);
  *table_ret = &table;
  return CL_SUCCESS;
}

} // namespace

extern "C" [[gnu::visibility("default")]] cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name,
                                                                            std::size_t room,
                                                                            void *value,
                                                                            std::size_t *size_ret) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  constexpr char layer_name[] = "kweld";
  if (name == CL_LAYER_API_VERSION)
    return answer(&version, sizeof(version), room, value, size_ret);
  if (name == CL_LAYER_NAME)
    return answer(layer_name, sizeof(layer_name), room, value, size_ret);
  return CL_INVALID_VALUE;
}

extern "C" [[gnu::visibility("default")]] cl_int CL_API_CALL
clInitLayer(cl_uint entries, const cl_icd_dispatch *below, cl_uint *entries_ret,
            const cl_icd_dispatch **table_ret) {
  return start(entries, below, entries_ret, table_ret);
}

/// Khronos's loader calls this one instead, since its release of 2026-05-29. No property is
/// defined.
extern "C" [[gnu::visibility("default")]] cl_int CL_API_CALL
clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *below, cl_uint *entries_ret,
                          const cl_icd_dispatch **table_ret, const cl_properties *) {
  return start(entries, below, entries_ret, table_ret);
}

/// That loader may unload the drivers next, even if the process goes on.
extern "C" [[gnu::visibility("default")]] cl_int CL_API_CALL clDeinitLayer() {
  kweld::record::end_process();
  return CL_SUCCESS;
}
