#include "cache/shared_store.h"
#include "support/files.h"
#include "test/support/valkey.h"
#include "test/unit/cache/helpers.h"

#include <arpa/inet.h>
#include <filesystem>
#include <future>

namespace kweld::cache {
namespace {

using namespace std::chrono_literals;
using test::ValkeyServer;

/// A worker with no disk, and patient enough for a busy machine.
Options sharing(const std::string &url) { return {.shared = {.url = url, .timeout = 20s}}; }

Server server_at(const std::string &url) {
  return {parse_server_address(url).value(), sharing(url).shared};
}

std::string name_on_server(const Options &options, const Entry &entry) {
  return SharedStore({}, options.shared).name_of(entry.key);
}

/// The one warning of a worker that went on compiling.
std::string sole_warning(const Options &options) {
  Worker worker(options);
  for (const char *name : {"x", "y", "z"})
    CHECK(worker.obtain(entry_named(name)) == Origin::made);
  REQUIRE(worker.warnings.size() == 1);
  return worker.warnings[0];
}

TEST_CASE("a URL gives the server, its credentials and its database") {
  const ServerAddress full = parse_server_address("rediss://me:p%40ss/w@rd@[::1]:7000/3").value();
  CHECK(full.user == "me");
  CHECK(full.password == "p@ss/w@rd");
  CHECK(full.printable() == "rediss://[::1]:7000/3");
  CHECK(parse_server_address("redis://cache.example/")->printable() ==
        "redis://cache.example:6379");
  CHECK(parse_server_address("redis://word@host")->password == "word");
}

TEST_CASE("a bad URL costs one warning that repeats none of it") {
  const std::string url =
      GENERATE("hunter2", "http://:hunter2@host", "redis://user:hunter2", "redis://:hunter2@",
               "redis://:hunter2%@host", "redis://:hunter2@h:0", "redis://h/hunter2",
               "redis://h?password=hunter2", "redis://[::1");
  CHECK_THAT(sole_warning(sharing(url)), ContainsSubstring("URL") && !ContainsSubstring("hunter2"));
}

TEST_CASE("what one worker made, another takes from the server and keeps on its disk") {
  const ValkeyServer server;
  const TempDir dir;
  const Entry entry = entry_named("a", 3'000'000, '\0');
  CHECK(Worker(sharing(server.url())).obtain(entry) == Origin::made);

  Options options = sharing(server.url());
  options.directory = dir.path();
  Worker second(options);
  CHECK(second.obtain(entry) == Origin::shared);
  CHECK(second.obtain(entry) == Origin::disk);
  CHECK(second.warnings.empty());
  CHECK(Worker(sharing(server.url() + "/1")).obtain(entry) == Origin::made);
}

TEST_CASE("of sixteen workers that miss together, one compiles each entry") {
  const ValkeyServer server;
  std::vector<Child> workers;
  workers.reserve(16);
  for (int i = 0; i < 16; ++i)
    workers.emplace_back([&] {
      Worker worker(sharing(server.url()));
      int made = 0;
      for (const char *name : {"a", "b", "c"})
        if (!worker.obtain(entry_named(name), [&] { ++made, std::this_thread::sleep_for(100ms); }))
          return 100;
      return made;
    });
  int made = 0;
  for (Child &worker : workers)
    made += worker.wait();
  CHECK(made == 3);
}

TEST_CASE("a lease lasts while its holder works, and expires when it dies") {
  const ValkeyServer server;
  Options options = sharing(server.url());
  options.shared.lease = 800ms;
  const Entry entry = entry_named("a");
  Child holder([&] { return Worker(options).obtain(entry, [] { pause(); }).has_value(); });
  while (!server_at(server.url()).call({"GET", name_on_server(options, entry) + ":lease"}).value())
    std::this_thread::sleep_for(5ms);

  options.shared.max_lease_wait = 1h;
  Worker waiter(options);
  auto origin = std::async(std::launch::async, [&] { return waiter.obtain(entry); });
  CHECK(origin.wait_for(2 * options.shared.lease) == std::future_status::timeout);
  holder.kill();
  CHECK(origin.get() == Origin::made);
}

TEST_CASE("waiting for a holder ends with patience, or with the program") {
  const ValkeyServer server;
  Options options = sharing(server.url());
  const Entry entry = entry_named("a");
  REQUIRE(server_at(server.url()).call({"SET", name_on_server(options, entry) + ":lease", "1"}));

  Worker ending(options);
  ending.store.stop_waiting();
  CHECK(ending.obtain(entry).error().kind == ErrorKind::compiler_unavailable);

  options.shared.max_lease_wait = 100ms;
  CHECK(Worker(options).obtain(entry) == Origin::made);
}

TEST_CASE("a holder that fails to compile frees its lease and shares nothing") {
  const ValkeyServer server;
  const auto failed =
      Worker(sharing(server.url()))
          .store.obtain(
              digest_of("a"), [](const std::string &) { return true; },
              []() -> Result<Entry> { return fail(ErrorKind::build_failed, "no"); });
  CHECK(failed.error().kind == ErrorKind::build_failed);
  CHECK(server_at(server.url()).call({"DBSIZE"}).value() == "0");
}

TEST_CASE("a read-only worker reads, and writes nothing") {
  const ValkeyServer server;
  Options options = sharing(server.url());
  REQUIRE(Worker(options).obtain(entry_named("a")) == Origin::made);
  options.shared.read_only = true;
  Worker reader(options);
  CHECK(reader.obtain(entry_named("a")) == Origin::shared);
  const auto holds_one_key = [&] {
    CHECK(server_at(server.url()).call({"DBSIZE"}).value() == "1");
  };
  CHECK(reader.obtain(entry_named("b"), holds_one_key) == Origin::made);
  holds_one_key();
}

TEST_CASE("a server that refuses writes is still read") {
  const ValkeyServer server({"--user", "reader", "on", ">hunter2", "~kweld:*", "+get"});
  REQUIRE(Worker(sharing(server.url())).obtain(entry_named("a")) == Origin::made);
  Worker reader(sharing(server.url("reader:hunter2@")));
  CHECK(reader.obtain(entry_named("b")) == Origin::made);
  CHECK(reader.obtain(entry_named("a")) == Origin::shared);
  REQUIRE(reader.warnings.size() == 1);
  CHECK_THAT(reader.warnings[0], ContainsSubstring("NOPERM"));
}

TEST_CASE("a password opens the server, and appears in no warning") {
  const ValkeyServer server({"--requirepass", "hunter@2"});
  CHECK(Worker(sharing(server.url(":hunter%402@"))).obtain(entry_named("a")) == Origin::made);
  CHECK(Worker(sharing(server.url(":hunter%402@"))).obtain(entry_named("a")) == Origin::shared);
  CHECK_THAT(sole_warning(sharing(server.url())), ContainsSubstring("NOAUTH"));
  CHECK_THAT(sole_warning(sharing(server.url(":hunter3@"))),
             ContainsSubstring("WRONGPASS") && !ContainsSubstring("hunter"));

  const ValkeyServer echoing({"--rename-command", "AUTH", ""});
  CHECK_THAT(sole_warning(sharing(echoing.url(":hunter2@"))), !ContainsSubstring("hunter"));
}

TEST_CASE("with a secret, entries written without it are ignored", "[C8]") {
  const ValkeyServer server;
  Options options = sharing(server.url());
  const Entry entry = entry_named("a");
  const Entry other = entry_named("a", 100, 'y');
  REQUIRE(Worker(options).obtain(other) == Origin::made);
  options.shared.secret = "another";
  REQUIRE(Worker(options).obtain(other) == Origin::made);
  const std::string signed_by_another =
      server_at(server.url()).call({"GET", name_on_server(options, entry)}).value().value();

  options.shared.secret = "hunter2";
  for (const std::string &value : {seal(other), signed_by_another, std::string("short")}) {
    REQUIRE(server_at(server.url()).call({"SET", name_on_server(options, entry), value}));
    Worker worker(options);
    CHECK(worker.obtain(entry) == Origin::made);
    CHECK(worker.obtain(entry) == Origin::shared);
    REQUIRE(worker.warnings.size() == 1);
    CHECK_THAT(worker.warnings[0], ContainsSubstring("secret") && !ContainsSubstring("hunter2"));
  }
}

TEST_CASE("a value that an earlier release authenticated still opens") {
  const ValkeyServer server;
  Options options = sharing(server.url());
  options.shared.secret = "sample secret";
  const std::string value =
      test::read_text(test::source_dir() + "/test/unit/cache/samples/shared-1");
  REQUIRE(
      server_at(server.url())
          .call({"SET", "kweld:1:97e490505865b41056b333ee6d5bc7143fbcd9d06d38afe1bc57df6407355c52",
                 value}));
  CHECK(Worker(options).obtain(entry_named("first", 5)) == Origin::shared);
}

TEST_CASE("a damaged value on the server is rebuilt", "[C8]") {
  const ValkeyServer server;
  const Options options = sharing(server.url());
  const Entry entry = entry_named("a");
  REQUIRE(
      server_at(server.url()).call({"SET", name_on_server(options, entry), seal(entry).substr(1)}));
  CHECK(Worker(options).obtain(entry) == Origin::made);
  CHECK(Worker(options).obtain(entry) == Origin::shared);
}

TEST_CASE("TLS trusts only the right certificate for the right host") {
  const ValkeyServer server({}, "IP:127.0.0.1");
  Options options = sharing(server.url());
  CHECK_THAT(sole_warning(options), ContainsSubstring("not trusted"));
  options.shared.ca_file = server.certificate();
  CHECK(Worker(options).obtain(entry_named("a", 200000)) == Origin::made);
  CHECK(Worker(options).obtain(entry_named("a", 200000)) == Origin::shared);

  const ValkeyServer misnamed({}, "DNS:cache.example");
  options = sharing(misnamed.url());
  options.shared.ca_file = misnamed.certificate();
  CHECK_THAT(sole_warning(options), ContainsSubstring("mismatch"));
}

/// What `kweld cache stats` says on a machine that has `ours` in place of `path`.
std::string stats_with_mounted(const std::string &ours, const std::string &path,
                               std::vector<std::string> variables) {
  if (test::run({"unshare", "--map-root-user", "--mount", "true"}).status != 0)
    SKIP("it needs a mount namespace");
  const TempDir cache;
  variables.insert(variables.end(),
                   {"KWELD_CACHE_TIMEOUT=20000", "KWELD_CACHE_DIR=" + cache.path()});
  const test::Finished finished =
      test::run({"unshare", "--map-root-user", "--mount", "sh", "-c",
                 R"(mount --bind "$0" "$1" && kweld cache stats --json)", ours, path},
                variables);
  return finished.out + finished.err;
}

TEST_CASE("TLS trusts the system's certificates, wherever OpenSSL was built") {
  const ValkeyServer server({}, "IP:127.0.0.1");
  const TempDir ssl;
  std::filesystem::create_directory(ssl / "certs");
  std::filesystem::copy(server.certificate(), ssl / "certs/ca-certificates.crt");
  const auto stats = [&](const std::string &variable) {
    unsetenv("SSL_CERT_FILE");
    unsetenv("SSL_CERT_DIR");
    return stats_with_mounted(ssl.path(), "/etc/ssl",
                              {"KWELD_CACHE_URL=" + server.url(), variable});
  };
  CHECK_THAT(stats("KWELD_CACHE_CA_FILE="), ContainsSubstring(R"("reachable": true)"));
  const ValkeyServer other({}, "IP:127.0.0.1");
  for (const std::string name : {"KWELD_CACHE_CA_FILE=", "SSL_CERT_FILE="})
    CHECK_THAT(stats(name + other.certificate()), ContainsSubstring("not trusted"));
}

/// A listener whose queue is full, so that it answers nobody else, and the callers that fill it.
std::vector<FileDescriptor> silence_port(std::uint16_t port) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const auto *generic = reinterpret_cast<const sockaddr *>(&address);
  std::vector<FileDescriptor> sockets(4);
  for (FileDescriptor &each : sockets)
    each = FileDescriptor(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  REQUIRE(bind(sockets[0].get(), generic, sizeof address) == 0);
  REQUIRE(listen(sockets[0].get(), 0) == 0);
  for (std::size_t i = 1; i < sockets.size(); ++i)
    REQUIRE((connect(sockets[i].get(), generic, sizeof address) == 0 || errno == EINPROGRESS));
  return sockets;
}

TEST_CASE("a server is found at a name's second address, if the first refuses or is silent") {
  const ValkeyServer server({"--bind", "127.0.0.9"});
  const std::uint16_t port = parse_server_address(server.url())->port;
  const auto silence = GENERATE(false, true) ? silence_port(port) : std::vector<FileDescriptor>();
  const TempDir dir;
  REQUIRE(write_file_atomically(dir / "hosts", "127.0.0.1 localhost\n127.0.0.9 localhost\n"));
  CHECK_THAT(stats_with_mounted(
                 dir / "hosts", "/etc/hosts",
                 {"RESOLV_MULTI=on", "KWELD_CACHE_URL=redis://localhost:" + std::to_string(port)}),
             ContainsSubstring(R"("reachable": true)"));
}

TEST_CASE("a slow server costs one timeout and one warning", "[C9]") {
  const ValkeyServer server;
  server.freeze();
  Options options = sharing(server.url());
  options.shared.timeout = 100ms;
  CHECK_THAT(sole_warning(options), ContainsSubstring("in time"));
}

TEST_CASE("a dead server is left alone for a while, then tried again", "[C9]") {
  ValkeyServer server;
  server.stop();
  Options options = sharing(server.url());
  options.shared.retry_after = 1h;
  Worker resting(options);
  options.shared.retry_after = 1ms;
  Worker eager(options);
  CHECK(resting.obtain(entry_named("a")) == Origin::made);
  CHECK(eager.obtain(entry_named("a")) == Origin::made);

  server.start();
  REQUIRE(Worker(options).obtain(entry_named("b")) == Origin::made);
  std::this_thread::sleep_for(20ms);
  CHECK(resting.obtain(entry_named("b")) == Origin::made);
  CHECK(eager.obtain(entry_named("b")) == Origin::shared);
  CHECK(resting.warnings.size() == 1);
  CHECK(eager.warnings.size() == 1);
}

TEST_CASE("a connection that the server closed is replaced, with no signal and no warning",
          "[C9]") {
  ValkeyServer server;
  Server client = server_at(server.url());
  REQUIRE(client.call({"PING"}));
  server.stop();
  server.start();
  CHECK(client.call({"SET", "large", std::string(5'000'000, 'x')}).value() == "OK");
}

TEST_CASE("a forked child opens a connection of its own") {
  const ValkeyServer server;
  Server client = server_at(server.url());
  const Reply parent = client.call({"CLIENT", "ID"}).value();
  CHECK(Child([&] { return client.call({"CLIENT", "ID"}).value() != parent; }).wait() == 1);
  CHECK(client.call({"CLIENT", "ID"}).value() == parent);
}

} // namespace
} // namespace kweld::cache
