#include "cache/entry.h"
#include "cache/valkey/stream.h"

#include <hiredis/hiredis.h>

#include <vector>

namespace kweld::cache {
namespace {

constexpr std::uint64_t max_reply_bytes = max_entry_bytes + 1024;

Result<Reply> interpret(const redisReply &reply, std::string_view verb) {
  switch (reply.type) {
  case REDIS_REPLY_NIL:
    return std::nullopt;
  case REDIS_REPLY_INTEGER:
    return std::to_string(reply.integer);
  case REDIS_REPLY_STRING:
  case REDIS_REPLY_STATUS:
    return std::string(reply.str, reply.len);
  case REDIS_REPLY_ERROR: {
    // Only the code: the rest may repeat the arguments, and so a password.
    const std::string code(reply.str, std::strspn(reply.str, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
    return fail(ErrorKind::unsupported, "it refused " + std::string(verb) + " with " + code);
  }
  default:
    return fail(ErrorKind::io, "its answer is of an unexpected type");
  }
}

class Client final : public Connection {
public:
  explicit Client(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  Result<Reply> call(Words command, Deadline deadline) override {
    KWELD_TRY(send_command(command, deadline));
    const std::unique_ptr<redisReader, void (*)(redisReader *)> reader(redisReaderCreate(),
                                                                       redisReaderFree);
    if (!reader)
      return fail(ErrorKind::io, "out of memory");
    // No command of ours is answered by an array, whose length hiredis would allocate unseen.
    reader->maxelements = 1;

    void *parsed = nullptr;
    for (std::uint64_t received = 0; parsed == nullptr;) {
      KWELD_ASSIGN(const std::string bytes, stream_->receive(deadline));
      received += bytes.size();
      if (received > max_reply_bytes)
        return fail(ErrorKind::io, "its answer is too large");
      if (redisReaderFeed(reader.get(), bytes.data(), bytes.size()) != REDIS_OK ||
          redisReaderGetReply(reader.get(), &parsed) != REDIS_OK)
        return fail(ErrorKind::io, "it does not speak the Valkey protocol");
    }
    const std::unique_ptr<void, void (*)(void *)> reply(parsed, freeReplyObject);
    return interpret(*static_cast<const redisReply *>(parsed), *command.begin());
  }

private:
  Result<> send_command(Words command, Deadline deadline) {
    std::vector<const char *> starts;
    std::vector<std::size_t> sizes;
    for (const std::string_view word : command) {
      starts.push_back(word.data()); // NOLINT(bugprone-suspicious-stringview-data-usage)
      sizes.push_back(word.size());
    }
    char *text = nullptr;
    const long long size =
        redisFormatCommandArgv(&text, static_cast<int>(sizes.size()), starts.data(), sizes.data());
    if (size < 0)
      return fail(ErrorKind::io, "out of memory");
    const std::unique_ptr<char, void (*)(char *)> owner(text, redisFreeCommand);
    return stream_->send({text, static_cast<std::size_t>(size)}, deadline);
  }

  std::unique_ptr<Stream> stream_;
};

Result<std::unique_ptr<Connection>> open_client(const ServerAddress &address,
                                                const std::string &ca_file, Deadline deadline) {
  KWELD_ASSIGN(std::unique_ptr<Stream> stream, open_socket(address, deadline));
  if (address.tls) {
    KWELD_ASSIGN(stream, start_tls(std::move(stream), address.host, ca_file, deadline));
  }
  auto client = std::make_unique<Client>(std::move(stream));
  if (!address.user.empty())
    KWELD_TRY(client->call({"AUTH", address.user, address.password}, deadline));
  else if (!address.password.empty())
    KWELD_TRY(client->call({"AUTH", address.password}, deadline));
  if (address.database != 0)
    KWELD_TRY(client->call({"SELECT", std::to_string(address.database)}, deadline));
  return client;
}

} // namespace

extern "C" [[gnu::visibility("default")]] Connect *const kweld_valkey_connect_1 = open_client;

} // namespace kweld::cache
