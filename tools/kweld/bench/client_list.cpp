#include "tools/kweld/bench/client_list.h"

#include "support/files.h"

#include <algorithm>
#include <fnmatch.h>
#include <sstream>

namespace kweld::bench {
namespace {

using Words = std::vector<std::string>;

std::filesystem::path clients_folder() { return cli::own_prefix() / "clients"; }

/// Such as "gpu NVIDIA H200".
Result<std::string> ask_which_device() {
  KWELD_ASSIGN(const cli::Scratch scratch, cli::Scratch::create());
  const std::string answer = scratch.path() / "device";
  KWELD_ASSIGN(const cli::ChildExit ended,
               cli::run_child({clients_folder() / "plain" / "which_device"}, {}, {answer}));
  if (!ended.succeeded())
    return fail(ErrorKind::driver, "the programs find no OpenCL device");
  return read_file(answer);
}

/// The words of each cell of a line.
std::vector<Words> split_cells(const std::string &line) {
  std::vector<Words> cells(1);
  std::istringstream words(line);
  for (std::string word; words >> word;)
    if (word == "|")
      cells.emplace_back();
    else
      cells.back().push_back(word);
  return cells;
}

/// A line's program at each of its sizes.
Result<std::vector<Client>> read_line(const std::string &line, bool on_gpu) {
  enum { name, table, quick, program, small, large, large_on_gpu, columns };
  std::vector<Words> cells = split_cells(line);
  if (cells.size() != columns ||
      std::any_of(&cells[name], &cells[small], std::mem_fn(&Words::empty)))
    return fail(ErrorKind::damaged, "this line of programs.txt lacks a column: " + line);
  if (on_gpu && cells[large_on_gpu] == Words{"none"})
    return {};
  if (on_gpu && cells[large_on_gpu] != Words{"same"})
    cells[large] = cells[large_on_gpu];

  std::vector<Client> sizes;
  for (const auto &[size, column] : {std::pair("small", small), std::pair("large", large)}) {
    Words command = cells[program];
    command[0] = clients_folder() / command[0];
    command.insert(command.end(), cells[column].begin(), cells[column].end());
    Words by_hand;
    for (std::size_t word = 1; word < command.size(); ++word)
      if (const std::size_t mark = command[word].find('='); mark != std::string::npos) {
        by_hand = command;
        by_hand[word].erase(0, mark + 1);
        command[word].erase(mark);
      }
    if (!cells[column].empty())
      sizes.push_back({cells[name][0], size, cells[table][0], command,
                       cells[quick][0] == size || cells[quick][0] == "both", by_hand});
  }
  return sizes;
}

bool is_named_by(const Client &client, const std::string &pattern) {
  const auto matches = [&](const std::string &name) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
           fnmatch(pattern.c_str(), (name + "/" + client.size).c_str(), 0) == 0;
  };
  return matches(client.name) ||
         (client.is_in_corpus() && pattern.starts_with("corpus") && matches("corpus"));
}

Result<std::vector<Client>> wanted_clients(const Options &options, bool on_gpu) {
  KWELD_ASSIGN(const std::string text, read_file(clients_folder() / "programs.txt"));
  std::vector<Client> wanted;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#'))
      continue;
    KWELD_ASSIGN(const auto sizes, read_line(line, on_gpu));
    for (const Client &client : sizes)
      if (options.only.empty()
              ? client.is_quick || !options.quick
              : std::ranges::any_of(options.only, std::bind_front(is_named_by, client)))
        wanted.push_back(client);
  }
  for (const std::string &pattern : options.only)
    if (std::ranges::none_of(wanted,
                             [&](const Client &each) { return is_named_by(each, pattern); }))
      return fail(ErrorKind::invalid_argument, "no program for this device is named " + pattern +
                                                   "; see " +
                                                   (clients_folder() / "programs.txt").string());
  return wanted;
}

} // namespace

Result<> check_clients_are_built() {
  if (!open_to_read(clients_folder() / "plain" / "which_device"))
    return fail(ErrorKind::io, "it needs a checkout, where `tools/dev build` builds its programs");
  return {};
}

Result<ClientList> choose_clients(const Options &options) {
  KWELD_ASSIGN(const std::string device, ask_which_device());
  KWELD_ASSIGN(const auto wanted, wanted_clients(options, device.starts_with("gpu")));
  ClientList list{device.substr(device.find(' ') + 1)};
  for (const Client &client : wanted)
    if (open_to_read(client.command.front()))
      list.clients.push_back(client);
    else if (std::ranges::count(list.missing, client.name, &Client::name) == 0)
      list.missing.push_back(client);
  return list;
}

} // namespace kweld::bench
