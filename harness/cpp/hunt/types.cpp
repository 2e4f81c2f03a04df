#include "types.hpp"

namespace hunt {

std::string hexadecimal(u128 number) {
  std::array<char, 32> digits{};
  std::size_t first = digits.size();
  do {
    digits[--first] = "0123456789abcdef"[number & 15];
    number >>= 4;
  } while (number != 0);
  return {&digits[first], digits.size() - first};
}

std::string replaced(std::string text, std::string_view word, std::string_view by) {
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + by.size())) {
    text.replace(at, word.size(), by);
  }
  return text;
}

}  // namespace hunt
