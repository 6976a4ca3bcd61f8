#pragma once

#include "support/result.h"

#include <nlohmann/json.hpp>

namespace kweld::cli {

/// Its objects are sorted by key: keeping their order would take quadratic time.
using JsonInput = nlohmann::json;

/// Allows comments and a byte order mark. A key that appears twice in an object is an error.
Result<JsonInput> parse_json(const std::string &text);

/// A part of a document, which may be absent. Its errors say where it is.
class JsonField {
public:
  explicit JsonField(const JsonInput &value) : value_(&value) {}

  /// A null counts as absent.
  [[nodiscard]] bool is_given() const { return value_ != nullptr && !value_->is_null(); }
  [[nodiscard]] const std::string &key() const { return key_; }
  JsonField operator[](const std::string &key) const;

  /// It must be an object with no other keys.
  Result<> allow_only(const std::vector<std::string> &keys) const;
  /// Of an array or an object. There are none if it is absent.
  Result<std::vector<JsonField>> items() const;
  Result<std::vector<JsonField>> members() const;

  Result<std::string> text() const;
  Result<std::string> text_or_empty() const { return is_given() ? text() : ""; }
  /// False if it is absent.
  Result<bool> flag() const;
  Result<double> real() const;
  /// A whole number within the bounds, in two's complement.
  Result<std::uint64_t> integer(std::int64_t least = 0, std::uint64_t most = INT64_MAX) const;
  Result<std::uint64_t> integer_or_zero() const { return is_given() ? integer() : 0; }

  /// "PATH: problem".
  [[nodiscard]] tl::unexpected<Error> reject(const std::string &problem) const;
  [[nodiscard]] tl::unexpected<Error> expected(const std::string &what) const;

private:
  JsonField(const JsonInput *value, std::string path, std::string key)
      : value_(value), path_(std::move(path)), key_(std::move(key)) {}

  const JsonInput *value_;
  std::string path_;
  std::string key_;
};

} // namespace kweld::cli
