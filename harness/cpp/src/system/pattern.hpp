// POSIX extended regular expressions: unlike std::regex, safe on long text, and what grep -E reads.
#pragma once

#include <regex.h>

#include <memory>
#include <optional>
#include <string>

#include "system/error.hpp"

namespace repro {

/// Throws for what the engine would misread, or would take gigabytes or hours over.
void refuse_unsafe_pattern(const std::string& source);

class Pattern {
 public:
  explicit Pattern(const std::string& source) {
    refuse_unsafe_pattern(source);
    auto compiled = std::make_unique<regex_t>();
    if (regcomp(compiled.get(), source.c_str(), REG_EXTENDED) != 0) {
      throw Error("'" + source + "' is not a POSIX extended regular expression");
    }
    compiled_.reset(compiled.release(), [](regex_t* regex) {
      regfree(regex);
      std::default_delete<regex_t>()(regex);
    });
  }

  [[nodiscard]] std::optional<std::string> find_in(const std::string& text) const {
    regmatch_t match{0, static_cast<regoff_t>(text.size())};
    if (regexec(compiled_.get(), text.c_str(), 1, &match, REG_STARTEND) != 0) return std::nullopt;
    return std::string(text.begin() + match.rm_so, text.begin() + match.rm_eo);
  }

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace repro
