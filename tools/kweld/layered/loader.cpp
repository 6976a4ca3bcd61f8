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
std::optional<std::string> loader_of(const std::string &executable, const Scratch &scratch) {
  Dl_info linker{};
  if (dladdr(reinterpret_cast<void *>(getauxval(AT_BASE)), &linker) == 0)
    return std::nullopt;
  const std::string listing = scratch.path() / "libraries";
  const auto ended = run_child({linker.dli_fname, "--list", executable},
                               {{"LD_PRELOAD", loader_name}}, {listing, "/dev/null"});
  if (!ended || !ended->succeeded())
    return std::nullopt;
  const std::string text = read_file(listing).value_or("");
  const std::string arrow = std::string(loader_name) + " => ";
  const std::size_t found = text.find(arrow);
  if (found == std::string::npos)
    return "";
  const std::size_t start = found + arrow.size();
  return text.substr(start, text.find(" (0x", start) - start);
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

Result<LoaderChoice> choose_loader(const std::string &program, const Scratch &scratch) {
  auto theirs = loader_of(find_on_path(program), scratch);
  if (!theirs)
    theirs = loader_of("/bin/sh", scratch);
  if (!theirs || theirs->empty() || takes_layers(*theirs))
    return LoaderChoice{theirs.value_or("")};

  const fs::path beside = own_prefix() / "lib" / loader_name;
  const fs::path bundled = own_prefix() / "lib" / "kweld" / loader_name;
  const std::array candidates{beside, bundled, fs::path(KWELD_OPENCL_LOADER)};
  const auto ours = std::ranges::find_if(candidates, takes_layers);
  if (ours == candidates.end())
    return fail(ErrorKind::unsupported,
                *theirs + " ignores OpenCL layers; copy ocl-icd's loader to " + beside.string());
  return LoaderChoice{*theirs, *ours};
}

Result<Variables> ensure_loader_takes_layers(const std::string &program, const Scratch &scratch) {
  KWELD_ASSIGN(const LoaderChoice choice, choose_loader(program, scratch));
  if (choice.replacement.empty())
    return {};

  const fs::path folder = scratch.path() / "loader";
  KWELD_TRY(make_private_directory(folder));
  for (const char *name : {loader_name, "libOpenCL.so"})
    if (symlink(choice.replacement.c_str(), (folder / name).c_str()) != 0)
      return fail_with_errno("create", folder / name);
  KWELD_TRY(list_drivers(folder));
  // Preloading overrides a program's own search path; the folder serves those that use dlopen.
  return Variables{{"LD_PRELOAD", before_variable(folder / loader_name, "LD_PRELOAD")},
                   {"LD_LIBRARY_PATH", before_variable(folder, "LD_LIBRARY_PATH")},
                   {"OCL_ICD_VENDORS", folder},
                   {"OCL_ICD_PLATFORM_SORT", "none"}};
}

} // namespace kweld::cli
