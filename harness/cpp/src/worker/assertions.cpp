#include "worker/assertions.hpp"

#include <atomic>
#include <sstream>

#include "repro.hpp"
#include "system/pattern.hpp"

namespace repro {
namespace {

std::atomic<int> made{0};

// An unquoted value that is this long and hexadecimal is a pointer: integers print in decimal.
std::string without_addresses(std::string line) {
  static const Pattern address("(Which is:|actual:| vs|evaluates to) @?0x[0-9a-f]{6,}");
  while (const auto found = address.find_in(line)) {
    line.replace(line.find(*found), found->size(),
                 found->substr(0, found->rfind(' ')) + " an address");
  }
  return line;
}

}  // namespace

void count_assertion() noexcept { ++made; }

int assertions_made() { return made; }

std::string stable_message(const std::string& message) {
  static const Pattern place_of_trace("^[^ ]+:[0-9]+: ");
  std::istringstream lines(message);
  std::string joined;
  bool in_trace = false;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (in_trace) line.erase(0, place_of_trace.find_in(line).value_or("").size());
    in_trace = in_trace || line == "Google Test trace:";
    joined += (joined.empty() ? "" : " ") + without_addresses(line);
  }
  return joined;
}

bool holds_assertions(std::string_view shared_object) {
  // Every one reports through testing::internal::AssertHelper, which the object must import.
  return shared_object.find("_ZN7testing8internal12AssertHelper") != std::string_view::npos;
}

}  // namespace repro
