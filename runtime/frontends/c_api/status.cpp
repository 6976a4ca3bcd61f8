#include "runtime/frontends/c_api/status.h"

namespace kweld::c_api {
namespace {

thread_local std::string last_error;

kweld_status status_of(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::invalid_argument:
  case ErrorKind::kernel_argument:
    return KWELD_INVALID_ARGUMENT;
  case ErrorKind::build_failed:
    return KWELD_BUILD_FAILED;
  case ErrorKind::no_device:
    return KWELD_NO_DEVICE;
  case ErrorKind::unsupported:
    return KWELD_UNSUPPORTED;
  case ErrorKind::out_of_memory:
    return KWELD_OUT_OF_MEMORY;
  case ErrorKind::device_lost:
  case ErrorKind::driver:
    return KWELD_DRIVER_FAILED;
  case ErrorKind::compiler_unavailable:
    return KWELD_COMPILER_FAILED;
  default:
    return KWELD_INTERNAL_ERROR;
  }
}

} // namespace

kweld_status report(kweld_status status, const char *message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc &) {
    last_error.clear();
  }
  return status;
}

kweld_status report(const Error &error) noexcept {
  return report(status_of(error.kind), error.message.c_str());
}

} // namespace kweld::c_api

const char *kweld_last_error() { return kweld::c_api::last_error.c_str(); }
