#include "tools/kweld/layered/loader.h"

#include "support/files.h"
#include "support/search_path.h"
#include "tools/kweld/output_file.h"

#include <algorithm>
#include <array>
#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>

namespace kweld::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char *loader_name = "libOpenCL.so.1";

std::string find_on_path(const std::string &program) {
  if (program.find('/') != std::string::npos)
    return program;
  return find_executable(program, entries_of_variable("PATH")).value_or(program);
}

/// Asks the dynamic linker, which runs none of the program's code. Absent for a script.
std::optional<std::string> list_libraries(const std::string &executable, const std::string &more,
                                          const Scratch &scratch) {
  Dl_info linker{};
  if (dladdr(reinterpret_cast<void *>(getauxval(AT_BASE)), &linker) == 0)
    return std::nullopt;
  const std::string listing = scratch.path() / "libraries";
  const auto ended = run_child({linker.dli_fname, "--list", executable}, {{"LD_PRELOAD", more}},
                               {listing, "/dev/null"});
  if (!ended || !ended->succeeded())
    return std::nullopt;
  return read_file(listing).value_or("");
}

bool takes_layers(const std::string &loader) {
  return read_file(loader).value_or("").find("OPENCL_LAYERS") != std::string::npos;
}

std::vector<fs::path> driver_files_in(const fs::path &folder) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const auto &entry : fs::directory_iterator(folder, ignored))
    if (entry.path().extension() == ".icd")
      files.push_back(entry.path());
  return files;
}

/// As Khronos's loader, from which the others descend, finds them.
std::vector<std::string> installed_drivers() {
  std::vector<std::string> named = entries_of_variable("OCL_ICD_FILENAMES");
  const std::string vendors = variable("OCL_ICD_VENDORS");
  auto files = driver_files_in(vendors.empty() ? "/etc/OpenCL/vendors" : vendors);
  std::ranges::sort(files);
  for (const fs::path &file : files) {
    const std::string text = read_file(file).value_or("");
    named.push_back(text.substr(0, text.find_first_of("\r\n")));
  }
  std::vector<std::string> drivers;
  for (const std::string &driver : named)
    if (!driver.empty() && std::ranges::count(drivers, driver) == 0)
      drivers.push_back(driver);
  return drivers;
}

/// ocl-icd takes drivers in the order in which their folder lists its files.
Result<> list_drivers(const fs::path &folder) {
  const auto drivers = installed_drivers();
  for (std::size_t i = 0; i < drivers.size(); ++i)
    KWELD_TRY(write_output(folder / (std::to_string(i) + ".icd"), ""));
  const auto files = driver_files_in(folder);
  for (std::size_t i = 0; i < files.size(); ++i)
    KWELD_TRY(write_output(files[i], drivers[i] + "\n"));
  return {};
}

} // namespace

std::vector<std::string> find_libraries(const std::vector<std::string> &names,
                                        const std::string &program, const Scratch &scratch) {
  std::string all;
  for (const std::string &name : names)
    all += name + " ";
  auto listed = list_libraries(find_on_path(program), all, scratch);
  if (!listed)
    listed = list_libraries("/bin/sh", all, scratch);
  const std::string text = listed.value_or("");
  std::vector<std::string> paths;
  for (const std::string &name : names) {
    const std::string arrow = name + " => ";
    const std::size_t found = text.find(arrow);
    const std::size_t start = found + arrow.size();
    paths.push_back(
        found == std::string::npos ? "" : text.substr(start, text.find(" (0x", start) - start));
  }
  return paths;
}

Result<std::string> own_library(const std::string &name, char separator) {
  std::string library = own_prefix() / "lib" / name;
  if (!open_to_read(library))
    return fail_with_errno("open the layer", library);
  if (library.find(separator) != std::string::npos)
    return fail(ErrorKind::unsupported, std::string("a layer's path cannot hold a ") +
                                            (separator == ':' ? "colon: " : "comma: ") + library);
  return library;
}

Result<LoaderChoice> choose_loader(const std::string &program, const Scratch &scratch) {
  const std::string theirs = find_libraries({loader_name}, program, scratch).front();
  if (theirs.empty() || takes_layers(theirs))
    return LoaderChoice{theirs};

  const fs::path beside = own_prefix() / "lib" / loader_name;
  const fs::path bundled = own_prefix() / "lib" / "kweld" / loader_name;
  const std::array candidates{beside, bundled, fs::path(KWELD_OPENCL_LOADER)};
  const auto ours = std::ranges::find_if(candidates, takes_layers);
  if (ours == candidates.end())
    return fail(ErrorKind::unsupported,
                theirs + " ignores OpenCL layers; copy ocl-icd's loader to " + beside.string());
  return LoaderChoice{theirs, *ours};
}

Result<Variables> load_layer(const std::string &program, const Scratch &scratch) {
  KWELD_ASSIGN(const std::string library, own_library("libkweld-layer.so", ':'));
  // The first layer is the one next to the driver, so the user's own see the program's calls.
  const Variables::value_type layers("OPENCL_LAYERS", before_variable(library, "OPENCL_LAYERS"));
  KWELD_ASSIGN(const LoaderChoice choice, choose_loader(program, scratch));
  if (choice.replacement.empty())
    return Variables{layers};

  const fs::path folder = scratch.path() / "loader";
  KWELD_TRY(make_private_directory(folder));
  for (const char *name : {loader_name, "libOpenCL.so"})
    if (symlink(choice.replacement.c_str(), (folder / name).c_str()) != 0)
      return fail_with_errno("create", folder / name);
  KWELD_TRY(list_drivers(folder));
  // Preloading overrides a program's own search path; the folder serves those that use dlopen.
  return Variables{layers,
                   {"LD_PRELOAD", before_variable(folder / loader_name, "LD_PRELOAD")},
                   {"LD_LIBRARY_PATH", before_variable(folder, "LD_LIBRARY_PATH")},
                   {"OCL_ICD_VENDORS", folder},
                   {"OCL_ICD_PLATFORM_SORT", "none"}};
}

} // namespace kweld::cli
