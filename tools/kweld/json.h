#pragma once

#include <nlohmann/json.hpp>

#include <cstdio>

namespace kweld::cli {

using Json = nlohmann::ordered_json;

/// Paths and names need not be UTF-8, so bad bytes are replaced instead of thrown at.
inline std::string json_text(const Json &value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace);
}

inline void print_json(const Json &value) { std::puts(json_text(value).c_str()); }

} // namespace kweld::cli
