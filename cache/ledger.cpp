#include "cache/ledger.h"

#include "support/bytes.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace kweld::cache {
namespace {

/// A stopped process may hold the lock for ever, and must not stop the others.
constexpr std::chrono::seconds longest_wait_for_turn{3};

Result<> claim_folder(const std::string &root) {
  KWELD_TRY(make_private_directory(root));
  struct stat status{};
  if (lstat(root.c_str(), &status) != 0)
    return fail_with_errno("use", root);
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    return fail(ErrorKind::io, root + " is not a folder that belongs to this user");
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0 && chmod(root.c_str(), 0700) != 0)
    return fail_with_errno("protect", root);
  return {};
}

} // namespace

Result<Ledger> Ledger::lock(const std::string &root, const std::atomic<Moment> &latest) {
  KWELD_TRY(claim_folder(root));
  std::string path = root + "/ledger";
  FileDescriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file)
    return fail_with_errno("write", path);

  const auto deadline = std::chrono::steady_clock::now() + longest_wait_for_turn;
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK)
      return fail_with_errno("lock", path);
    if (std::chrono::steady_clock::now() > std::min(deadline, latest.load()))
      return fail(ErrorKind::io,
                  "another process keeps " + path + " locked, so new entries are not stored");
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  return Ledger(std::move(file), std::move(path));
}

Ledger::~Ledger() {
  // Closing is not enough: a child forked meanwhile shares the lock.
  if (file_)
    flock(file_.get(), LOCK_UN);
}

std::optional<std::uint64_t> Ledger::used_bytes() const {
  const std::string content = read_file(file_, path_, 64).value_or("");
  std::string_view rest = content;
  const auto count = take_number<std::uint64_t>(rest);
  if (take_number<std::uint64_t>(rest) != ~count)
    return std::nullopt;
  return count;
}

Result<> Ledger::record(std::uint64_t used_bytes) {
  std::string content;
  append_number(content, used_bytes);
  append_number(content, ~used_bytes);
  return write_at(file_, path_, content, 0);
}

} // namespace kweld::cache
