#include "tools/kweld/output_file.h"

#include "support/files.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <unistd.h>

namespace kweld::cli {

Result<> write_output(const std::string &path, std::string_view text) {
  std::FILE *file = std::fopen(path.c_str(), "we");
  const bool written = file && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (!file || std::fclose(file) != 0 || !written)
    return fail_with_errno("write", path);
  return {};
}

Result<> check_output(const std::string &path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored))
    return fail(ErrorKind::io, "cannot write " + path + ": it is a folder");
  const std::string folder = std::filesystem::absolute(path, ignored).parent_path();
  if (access(path.c_str(), W_OK) == 0 || (errno == ENOENT && access(folder.c_str(), W_OK) == 0))
    return {};
  return fail_with_errno("write", path);
}

} // namespace kweld::cli
