#include "cache/connection.h"

#include "support/files.h"

#include <dlfcn.h>
#include <unistd.h>

namespace kweld::cache {

Result<Connect *> load_valkey_module() {
  const std::string name = "libkweld-valkey.so";
  const std::string code = path_of_this_code();
  const std::string here = code.substr(0, code.rfind('/'));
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
