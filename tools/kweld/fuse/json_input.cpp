#include "tools/kweld/fuse/json_input.h"

#include "tools/kweld/wording.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace kweld::cli {
namespace {

constexpr std::size_t deepest_nesting = 32;
/// Past this, a number written with a point or an exponent may have been rounded.
constexpr double largest_exact_real = 0x1p53;

/// Throws at what the parser would let pass. As a callback of the parser it would take quadratic
/// time.
class Checker final : public JsonInput::json_sax_t {
public:
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(std::string &name) override {
    if (!keys_.back().insert(name).second)
      throw std::runtime_error("the key " + JsonInput(name).dump() +
                               " appears twice in one object");
    return true;
  }
  bool parse_error(std::size_t, const std::string &, const JsonInput::exception &error) override {
    const std::string message = error.what();
    throw std::runtime_error(message.substr(message.find("] ") + 2));
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(std::int64_t) override { return true; }
  bool number_unsigned(std::uint64_t) override { return true; }
  bool number_float(double, const std::string &) override { return true; }
  bool string(std::string &) override { return true; }
  bool binary(binary_t &) override { return true; }

private:
  bool open() {
    if (keys_.size() == deepest_nesting)
      throw std::runtime_error("it is nested too deeply");
    keys_.emplace_back();
    return true;
  }
  bool close() {
    keys_.pop_back();
    return true;
  }

  /// Of each object or array that is open.
  std::vector<std::set<std::string>> keys_;
};

} // namespace

Result<JsonInput> parse_json(const std::string &text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      text.find('\0') != std::string::npos)
    return fail(ErrorKind::invalid_argument, "it is UTF-16 or binary; save it as UTF-8");

  try {
    Checker checker;
    JsonInput::sax_parse(text, &checker, JsonInput::input_format_t::json, /*strict=*/true,
                         /*ignore_comments=*/true);
    return JsonInput::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const std::exception &error) {
    return fail(ErrorKind::invalid_argument, error.what());
  }
}

JsonField JsonField::operator[](const std::string &key) const {
  const bool present = is_given() && value_->contains(key);
  return {present ? &value_->at(key) : nullptr, path_.empty() ? key : path_ + "." + key, key};
}

Result<> JsonField::allow_only(const std::vector<std::string> &keys) const {
  if (!is_given())
    return expected("an object");
  KWELD_ASSIGN(const auto all, members());
  for (const JsonField &member : all)
    if (std::ranges::count(keys, member.key_) == 0)
      return member.reject("unknown key; the keys here are " + joined(keys, ", "));
  return {};
}

Result<std::vector<JsonField>> JsonField::items() const {
  if (is_given() && !value_->is_array())
    return expected("an array");
  std::vector<JsonField> all;
  for (std::size_t i = 0; is_given() && i < value_->size(); ++i)
    all.push_back({&value_->at(i), path_ + "[" + std::to_string(i) + "]", ""});
  return all;
}

Result<std::vector<JsonField>> JsonField::members() const {
  std::vector<JsonField> all;
  if (!is_given())
    return all;
  if (!value_->is_object())
    return expected("an object");
  for (const auto &member : value_->items())
    all.push_back((*this)[member.key()]);
  return all;
}

Result<std::string> JsonField::text() const {
  if (!is_given() || !value_->is_string() ||
      value_->get<std::string>().find('\0') != std::string::npos)
    return expected("text");
  return value_->get<std::string>();
}

Result<bool> JsonField::flag() const {
  if (is_given() && !value_->is_boolean())
    return expected("true or false");
  return is_given() && value_->get<bool>();
}

Result<double> JsonField::real() const {
  if (!is_given() || !value_->is_number())
    return expected("a number");
  return value_->get<double>();
}

Result<std::uint64_t> JsonField::integer(std::int64_t least, std::uint64_t most) const {
  const bool is_whole =
      is_given() && value_->is_number() &&
      (value_->is_number_integer() || (std::abs(value_->get<double>()) < largest_exact_real &&
                                       std::trunc(value_->get<double>()) == value_->get<double>()));
  if (is_whole && value_->get<double>() < 0 && value_->get<std::int64_t>() >= least)
    return value_->get<std::int64_t>();
  if (is_whole && value_->get<double>() >= 0 && value_->get<std::uint64_t>() <= most)
    return value_->get<std::uint64_t>();
  return expected("a whole number from " + std::to_string(least) + " to " + std::to_string(most));
}

tl::unexpected<Error> JsonField::reject(const std::string &problem) const {
  return fail(ErrorKind::invalid_argument, path_.empty() ? problem : path_ + ": " + problem);
}

tl::unexpected<Error> JsonField::expected(const std::string &what) const {
  if (value_ == nullptr)
    return reject("is missing; it must be " + what);
  return reject("must be " + what + ", not " + value_->dump(-1, ' ', true).substr(0, 60));
}

} // namespace kweld::cli
