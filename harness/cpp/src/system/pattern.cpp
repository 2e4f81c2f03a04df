#include "system/pattern.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <vector>

namespace repro {
namespace {

// The engine writes each repetition out, and its memory grows with the square of the result.
constexpr std::size_t most_atoms = 2000;

// The position of the ] that closes the bracket expression which opens here.
std::size_t end_of_bracket(const std::string& source, std::size_t at) {
  at += source[at + 1] == '^' ? 2 : 1;
  for (const std::size_t first = at; at < source.size(); ++at) {
    if (source[at] == ']' && at != first) break;
    if (source.compare(at, 2, "[:") == 0) at = std::min(source.find(":]", at), source.size()) + 1;
  }
  return at;
}

// How often {3}, {3,} or {3,8} writes its atom.
std::size_t copies_in(const std::string& bounds) {
  const std::size_t least = std::strtoul(bounds.c_str(), nullptr, 10);
  const std::size_t most = std::strtoul(bounds.c_str() + (bounds.find(',') + 1), nullptr, 10);
  return std::min(std::max(least, most), most_atoms) + 1;
}

bool is_too_large(const std::string& source) {
  std::vector<std::size_t> before_group;
  std::size_t atoms = 0;
  std::size_t last = 0;  // The size of what a repetition here would repeat.
  for (std::size_t at = 0; at < source.size() && atoms <= most_atoms; ++at) {
    const char letter = source[at];
    if (letter == '+' || letter == '{') {
      const std::size_t end = letter == '+' ? at : std::min(source.find('}', at), source.size());
      const std::size_t copies = letter == '+' ? 2 : copies_in(source.substr(at + 1, end - at));
      atoms += last * (copies - 1);
      last *= copies;
      at = end;
    } else if (letter == '*' || letter == '?') {
      ++atoms;
      ++last;
    } else if (letter == ')' && !before_group.empty()) {
      last = atoms - before_group.back();
      before_group.pop_back();
    } else {
      if (letter == '(') before_group.push_back(atoms);
      if (letter == '[') at = end_of_bracket(source, at);
      if (letter == '\\') ++at;
      ++atoms;
      last = 1;
    }
  }
  return atoms > most_atoms;
}

}  // namespace

void refuse_unsafe_pattern(const std::string& source) {
  const std::string refused = "'" + source.substr(0, 200) + "' ";
  for (std::size_t at = 0; (at = source.find('\\', at)) != std::string::npos; at += 2) {
    const auto escaped = static_cast<unsigned char>(source[at + 1]);
    // The engine would read \d as the letter d, and a check for its absence could never fail.
    if (escaped == 'd')
      throw Error(refused + "is not a POSIX regular expression: write [0-9] for \\d");
    if (std::isdigit(escaped) != 0)
      throw Error(refused + "has a back-reference, which could take hours to match");
  }
  if (is_too_large(source)) {
    throw Error(refused + "is past the limit of " + std::to_string(most_atoms) +
                " characters, once its repetitions are written out");
  }
}

}  // namespace repro
