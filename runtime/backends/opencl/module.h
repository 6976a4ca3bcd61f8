#pragma once

#include "runtime/backends/opencl/connection.h"

namespace kweld::opencl {

Result<std::shared_ptr<Module>> build_program(const ConnectionPtr &connection,
                                              const Program &program);
Result<std::shared_ptr<Module>> build_spirv(const ConnectionPtr &connection, std::string_view words,
                                            const std::string &options);
Result<std::shared_ptr<Module>> build_binary(const ConnectionPtr &connection,
                                             std::string_view binary, const std::string &options);

} // namespace kweld::opencl
