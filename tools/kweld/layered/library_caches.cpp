#include "tools/kweld/layered/library_caches.h"

#include "cache/disk_store.h"
#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "runtime/record/library_caches.h"
#include "support/files.h"

#include <random>
#include <unistd.h>

namespace kweld::cli {
namespace {

namespace fs = std::filesystem;

struct LibraryCache {
  const char *name;
  /// It names the cache's folder.
  const char *variable;
  /// Whether the library keeps binaries even if that is unset.
  bool is_on_by_default;
  /// The value that turns the cache off.
  std::string_view off;
};

constexpr LibraryCache library_caches[] = {
    {"arrayfire", "AF_JIT_KERNEL_CACHE_DIRECTORY", true},
    {"clfft", "CLFFT_CACHE_PATH", false},
    {"opencv", "OPENCV_OPENCL_CACHE_DIR", true, "disabled"},
    {"sycl", "SYCL_CACHE_DIR", true},
    {"viennacl", "VIENNACL_CACHE_PATH", false},
};

/// The folders stay, since another program may be running.
void remove_files(const fs::path &folder) {
  std::error_code error;
  std::error_code ignored;
  for (fs::recursive_directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error))
    if (each->is_regular_file(ignored))
      fs::remove(each->path(), ignored);
}

/// Absent unless the layer can remember the sources of what is put there.
std::optional<fs::path> lasting_folder() {
  const cache::Options options = cache_options(settings());
  if (!settings().fusion_caching || options.directory.empty())
    return std::nullopt;
  const auto origins =
      cache::DiskStore(options.directory, options.max_bytes).get(record::origins_key());
  std::error_code error;
  // The program may change its working directory.
  fs::path folder = fs::absolute(options.directory, error) / "libraries";
  if (!origins || error || !make_private_directory(folder) || access(folder.c_str(), W_OK) != 0)
    return std::nullopt;
  if (!*origins)
    remove_files(folder);
  return folder;
}

/// A number that lasts as long as the folder's other files.
std::optional<std::string> serial_of(const fs::path &folder) {
  const std::string path = folder / "serial";
  if (const auto known = read_file(path, 20);
      known && !known->empty() && known->find_first_not_of("0123456789") == std::string::npos)
    return *known;
  const std::string serial = std::to_string(std::random_device()());
  return write_file_atomically(path, serial) ? std::optional(serial) : std::nullopt;
}

} // namespace

Variables redirect_library_caches(const Scratch &scratch) {
  const auto lasting = lasting_folder();
  Variables variables;
  for (const LibraryCache &library : library_caches) {
    const std::string given = variable(library.variable);
    if (given.empty() ? !library.is_on_by_default : given == library.off)
      continue;
    // ViennaCL adds a file's name with no slash.
    const std::string folder = lasting.value_or(scratch.path()) / library.name / "";
    if (make_private_directory(folder))
      variables[library.variable] = folder;
  }
  // No variable moves PyOpenCL's cache alone, but the build options are part of its key.
  if (const auto serial = lasting ? serial_of(*lasting) : std::nullopt)
    variables["PYOPENCL_BUILD_OPTIONS"] =
        variable("PYOPENCL_BUILD_OPTIONS").append(" ").append(record::cache_option) + *serial;
  else
    variables["PYOPENCL_NO_CACHE"] = "1";
  return variables;
}

} // namespace kweld::cli
