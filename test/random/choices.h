// Generated source carries marks that say what each part could be replaced with, and still be free
// of races and undefined behaviour. So the reducer needs no parser, and knows no kind of kernel.
#pragma once

#include <string>
#include <vector>

namespace kweld::test {

/// `text`, marked as replaceable by any of `simpler`. All may have marks of their own.
std::string choice(const std::string &text, const std::vector<std::string> &simpler);
inline std::string removable(const std::string &text) { return choice(text, {""}); }

/// With the first text of every choice, and indented by its braces.
std::string without_marks(const std::string &marked);

/// Of the choices that show in the source, outer ones first.
std::size_t count_choices(const std::string &marked);
/// The whole text, once for each replacement of that choice.
std::vector<std::string> simplifications(const std::string &marked, std::size_t index);

} // namespace kweld::test
