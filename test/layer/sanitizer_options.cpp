// The sanitizers ask a program for its options. The driver is not instrumented, so ThreadSanitizer
// cannot see how it orders its own work; and it frees little at exit.

extern "C" [[gnu::visibility("default")]] const char *__tsan_default_options() {
  return "halt_on_error=1:ignore_noninstrumented_modules=1:die_after_fork=0";
}

extern "C" [[gnu::visibility("default")]] const char *__lsan_default_suppressions() {
  return "leak:libpocl\nleak:libLLVM\nleak:libclang\nleak:libhwloc\n";
}

/// LeakSanitizer misreads the thread-local blocks of libraries that are loaded late, and crashes.
extern "C" [[gnu::visibility("default")]] const char *__asan_default_options() {
  return "intercept_tls_get_addr=0";
}
