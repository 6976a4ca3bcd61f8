#pragma once

#include "support/result.h"

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl_icd.h>

#include <string_view>

namespace kweld::opencl {

/// The back end calls OpenCL only through one of these, which must outlive all that uses it.
using Dispatch = cl_icd_dispatch;

/// Opens the ICD loader, once, and never closes it. It fills the entries that the back end calls.
Result<const Dispatch *> load_icd_loader();

/// Such as "CL_INVALID_VALUE".
std::string status_name(cl_int status);

/// An error that names the call and the status, which it keeps as its `driver_code`.
tl::unexpected<Error> driver_error(std::string_view call, cl_int status);

inline Result<> check(cl_int status, std::string_view call) {
  if (status == CL_SUCCESS)
    return {};
  return driver_error(call, status);
}

} // namespace kweld::opencl
