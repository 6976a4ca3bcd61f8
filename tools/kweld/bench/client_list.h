#pragma once

#include "tools/kweld/bench/harness.h"

namespace kweld::bench {

/// One program of test/clients/programs.txt, at one size.
struct Client {
  std::string name;
  /// "small" or "large".
  std::string size;
  std::string table;
  std::vector<std::string> command;
  /// Whether --quick runs it.
  bool is_quick = false;
  /// The same work as an expert writes it. Empty if the program has no such form.
  std::vector<std::string> by_hand;

  /// Whether its kernels are other people's.
  [[nodiscard]] bool is_in_corpus() const {
    return table == "libraries" || table == "applications";
  }
};

struct ClientList {
  /// The name of the device that the programs choose.
  std::string device;
  std::vector<Client> clients;
  /// Those that were wanted but are not installed, each at one size.
  std::vector<Client> missing;
};

/// The programs of the clients suite are built with the tests, and are not in a package.
Result<> check_clients_are_built();

/// Those that the options ask for, with the arguments that suit the device.
Result<ClientList> choose_clients(const Options &options);

} // namespace kweld::bench
