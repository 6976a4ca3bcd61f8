#include "cache/archive.h"
#include "cache/disk_store.h"
#include "cache/server.h"
#include "runtime/compile/stored_compiler.h"
#include "runtime/config/settings.h"
#include "support/files.h"
#include "tools/kweld/commands.h"
#include "tools/kweld/json.h"
#include "tools/kweld/wording.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace kweld::cli {
namespace {

using cache::DiskStore;
using cache::Entry;

struct CacheArguments {
  bool json = false;
  bool repair = false;
  std::string file;
};

struct CacheJob {
  const CacheArguments &arguments;
  const cache::Options &options;
  DiskStore &disk;
};

/// What a subcommand found, for scripts and for people.
struct CacheReport {
  Json json;
  std::string text;
  int status = 0;
};

std::string count_of_entries(std::size_t count) { return counted(count, "entry", "entries"); }

std::string as_utc(std::chrono::system_clock::time_point when) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(when);
  std::tm parts{};
  char text[32] = "";
  if (gmtime_r(&seconds, &parts))
    std::strftime(text, sizeof text, "%FT%TZ", &parts);
  return text;
}

/// Labels come from files, and must not steer the terminal.
std::string without_controls(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

std::uint64_t total_bytes(const std::vector<DiskStore::Item> &items) {
  std::uint64_t bytes = 0;
  for (const DiskStore::Item &item : items)
    bytes += item.bytes;
  return bytes;
}

Result<> describe_shared_store(const cache::SharedOptions &options, CacheReport &report) {
  KWELD_ASSIGN(const cache::ServerAddress address, cache::parse_server_address(options.url));
  const Result<cache::Reply> reply = cache::Server(address, options).call({"GET", "kweld:1:"});
  report.json["shared"] = {{"url", address.printable()},
                           {"reachable", reply.has_value()},
                           {"problem", reply ? Json() : Json(reply.error().message)}};
  report.text +=
      "shared   " + (reply ? address.printable() + " answers" : reply.error().message) + "\n";
  return {};
}

Result<CacheReport> cache_stats(const CacheJob &job) {
  KWELD_ASSIGN(const auto items, job.disk.list());
  CacheReport report{{{"directory", job.options.directory},
                      {"entries", items.size()},
                      {"bytes", total_bytes(items)},
                      {"max_bytes", job.options.max_bytes},
                      {"shared", nullptr}},
                     "folder   " + job.options.directory + "\nentries  " +
                         std::to_string(items.size()) + "\nsize     " +
                         bytes_in_words(total_bytes(items)) + " of " +
                         bytes_in_words(job.options.max_bytes) + "\n"};
  if (!job.options.shared.url.empty())
    KWELD_TRY(describe_shared_store(job.options.shared, report));
  return report;
}

Result<CacheReport> cache_list(const CacheJob &job) {
  KWELD_ASSIGN(auto items, job.disk.list());
  std::ranges::reverse(items);
  CacheReport report{{{"entries", Json::array()}}};
  for (const DiskStore::Item &item : items) {
    const std::optional<Entry> entry = job.disk.peek(item.key).value_or(Entry{.kind = "damaged"});
    if (!entry)
      continue;
    report.json["entries"].push_back({{"key", item.key.hex()},
                                      {"kind", entry->kind},
                                      {"label", entry->label},
                                      {"compiler", entry->compiler.hex()},
                                      {"bytes", item.bytes},
                                      {"last_used", as_utc(item.last_used)}});
    const std::string columns = formatted("%.12s  %s  %10s  %-12.24s ", item.key.hex().c_str(),
                                          as_utc(item.last_used).c_str(),
                                          bytes_in_words(item.bytes).c_str(), entry->kind.c_str());
    report.text += without_controls(columns + entry->label) + "\n";
  }
  return report;
}

Result<CacheReport> cache_verify(const CacheJob &job) {
  KWELD_ASSIGN(const auto items, job.disk.list());
  CacheReport report{{{"entries", items.size()}, {"damaged", Json::array()}}};
  std::vector<DiskStore::Item> damaged;
  for (const DiskStore::Item &item : items) {
    if (const auto entry = job.disk.peek(item.key); !entry) {
      damaged.push_back(item);
      report.json["damaged"].push_back(
          {{"key", item.key.hex()}, {"problem", entry.error().message}});
      report.text += entry.error().message + "\n";
    }
  }
  report.text +=
      count_of_entries(items.size()) + ", " + std::to_string(damaged.size()) + " damaged";
  if (!damaged.empty() && job.arguments.repair) {
    KWELD_TRY(job.disk.remove(damaged));
    report.text += " and deleted";
  } else if (!damaged.empty()) {
    report.text += "; --repair deletes what is damaged";
    report.status = 1;
  }
  report.text += "\n";
  return report;
}

Result<CacheReport> cache_clear(const CacheJob &job) {
  KWELD_ASSIGN(const auto items, job.disk.list());
  KWELD_TRY(job.disk.remove(items));
  return CacheReport{{{"entries", items.size()}, {"bytes", total_bytes(items)}},
                     "deleted " + count_of_entries(items.size()) + "\n"};
}

Result<CacheReport> export_through(const CacheJob &job, const std::string &staging) {
  KWELD_ASSIGN(const auto items, job.disk.list());
  std::ofstream out(staging, std::ios::binary);
  if (!out)
    return fail_with_errno("write", job.arguments.file);
  cache::ArchiveWriter archive(out);
  std::size_t exported = 0;
  for (const DiskStore::Item &item : items) {
    if (const auto entry = job.disk.peek(item.key); entry && *entry) {
      archive.add(**entry);
      ++exported;
    }
  }
  archive.finish();
  if (!out || std::rename(staging.c_str(), job.arguments.file.c_str()) != 0)
    return fail_with_errno("write", job.arguments.file);

  const std::size_t skipped = items.size() - exported;
  return CacheReport{
      {{"entries", exported}, {"skipped", skipped}},
      "exported " + count_of_entries(exported) +
          (skipped > 0 ? ", skipped " + std::to_string(skipped) + " damaged\n" : "\n")};
}

/// Renaming onto a device would replace it, and a pipe cannot be read twice.
Result<> refuse_special_file(const std::string &path) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  if (exists(status) && !is_regular_file(status))
    return fail(ErrorKind::invalid_argument, path + " is not a regular file");
  return {};
}

Result<CacheReport> cache_export(const CacheJob &job) {
  KWELD_TRY(refuse_special_file(job.arguments.file));
  const std::string staging = job.arguments.file + ".part" + std::to_string(getpid());
  Result<CacheReport> report = export_through(job, staging);
  unlink(staging.c_str());
  return report;
}

Result<CacheReport> cache_import(const CacheJob &job) {
  const std::string &path = job.arguments.file;
  KWELD_TRY(refuse_special_file(path));
  std::ifstream in(path, std::ios::binary);
  if (!in)
    return fail_with_errno("read", path);
  // All of it is checked first, so that a damaged file changes nothing.
  if (const auto sound = cache::read_archive(in, [](const Entry &) { return Result<>(); }); !sound)
    return fail(sound.error().kind, "cannot import " + path + ": " + sound.error().message);

  std::vector<Digest> keys;
  KWELD_TRY(cache::read_archive(in.seekg(0), [&](const Entry &entry) {
    keys.push_back(entry.key);
    return job.disk.put(entry);
  }));
  const std::size_t evicted = std::ranges::count_if(
      keys, [&](const Digest &key) { return access(job.disk.path_of(key).c_str(), F_OK) != 0; });
  return CacheReport{
      {{"entries", keys.size()}, {"evicted", evicted}},
      "imported " + count_of_entries(keys.size()) +
          (evicted > 0 ? "; " + std::to_string(evicted) + " did not fit within KWELD_CACHE_SIZE\n"
                       : "\n")};
}

using CacheAction = Result<CacheReport> (*)(const CacheJob &);

Result<int> run_cache_action(CacheAction action, const CacheArguments &arguments) {
  std::vector<std::string> problems;
  const cache::Options options = cache_options(read_settings(problems));
  if (!problems.empty())
    return fail(ErrorKind::invalid_argument, problems.front());
  if (options.directory.empty())
    return fail(ErrorKind::invalid_argument, "there is no home folder; set KWELD_CACHE_DIR");

  DiskStore disk(options.directory, options.max_bytes);
  KWELD_ASSIGN(const CacheReport report, action({arguments, options, disk}));
  if (arguments.json)
    print_json(report.json);
  else
    std::fputs(report.text.c_str(), stdout);
  return report.status;
}

} // namespace

void add_cache_command(Command &root) {
  Command &cache = root.add("cache", "Look after the disk cache.", "kweld cache stats");
  auto &arguments = cache.values<CacheArguments>();
  const auto add = [&](const char *name, const char *summary, const char *example,
                       CacheAction action) -> Command & {
    return cache.add(name, summary, example)
        .option("--json", arguments.json, "Print one JSON object.")
        .action([action, &arguments] { return run_cache_action(action, arguments); });
  };

  add("stats", "Show the cache's size, and whether the shared store answers.",
      "kweld cache stats --json", cache_stats);
  add("list", "List the entries, the most recently used first.", "kweld cache list", cache_list);
  add("verify", "Check every entry. The status is 1 if a damaged one remains.",
      "kweld cache verify --repair", cache_verify)
      .option("--repair", arguments.repair, "Delete the damaged entries.");
  add("clear", "Delete every entry, and nothing else.", "kweld cache clear", cache_clear);
  add("export", "Write every entry to one file.", "kweld cache export warm.kweld", cache_export)
      .option("FILE", arguments.file, "The file to write.")
      .required();
  add("import", "Add the entries of an exported file. They are code: trust its maker.",
      "kweld cache import warm.kweld", cache_import)
      .option("FILE", arguments.file, "A file from kweld cache export.")
      .required();
}

} // namespace kweld::cli
