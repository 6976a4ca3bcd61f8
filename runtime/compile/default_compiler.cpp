#include "runtime/compile/default_compiler.h"

#include "runtime/compile/background.h"
#include "runtime/compile/service_compiler.h"
#include "runtime/config/settings.h"

#include <mutex>

namespace kweld {

std::shared_ptr<StoredCompiler> default_compiler() {
  // Never destroyed: the service's children end when their sockets close.
  static auto &stored = *new std::shared_ptr<StoredCompiler>;
  static const Settings *made_for = nullptr;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (made_for != &settings()) {
    made_for = &settings();
    const std::shared_ptr<ServiceCompiler> service = make_service_compiler();
    stored = make_stored_compiler(service);
    background::add_interrupter([service, compiler = stored] {
      compiler->store().stop_waiting();
      service->shut_down();
    });
  }
  return stored;
}

void save_in_background(cache::Entry entry) {
  const auto save = [compiler = default_compiler(), entry = std::move(entry)] {
    compiler->store().save(entry);
  };
  if (!background::post(background::Worker::writer, save) && background::is_stopping())
    save();
}

} // namespace kweld
