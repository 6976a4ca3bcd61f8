#include "cache/connection.h"

#include <climits>
#include <cstdlib>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

namespace kweld::cache {
namespace {

std::string folder_of_this_code() {
  Dl_info info{};
  link_map *object = nullptr;
  dladdr1(reinterpret_cast<void *>(&folder_of_this_code), &info, reinterpret_cast<void **>(&object),
          RTLD_DL_LINKMAP);
  const bool in_library = object != nullptr && object->l_name[0] != '\0';
  char resolved[PATH_MAX];
  const std::string file =
      realpath(in_library ? object->l_name : "/proc/self/exe", resolved) ? resolved : "";
  return file.substr(0, file.rfind('/'));
}

} // namespace

Result<Connect *> load_valkey_module() {
  const std::string name = "libkweld-valkey.so";
  const std::string here = folder_of_this_code();
  for (const char *step : {"/", "/../lib/", "/../lib64/"}) {
    const std::string path = here + step + name;
    if (access(path.c_str(), F_OK) != 0)
      continue;
    void *module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (void *symbol = module ? dlsym(module, connect_symbol) : nullptr)
      return *static_cast<Connect **>(symbol);
    return fail(ErrorKind::io, dlerror());
  }
  return fail(ErrorKind::io, name + " is not installed beside " + here);
}

} // namespace kweld::cache
