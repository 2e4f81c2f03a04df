#include "interpreter/forms.hpp"

#include <algorithm>

#include "interpreter/fitted_forms.hpp"
#include "interpreter/refusal.hpp"
#include "interpreter/trusted_forms.hpp"

namespace repro::interpreter {

std::vector<std::string> forms_of(const Instruction& instruction, const std::string& family) {
  const std::string layout = instruction.layout.empty() ? "" : " " + instruction.layout;
  std::vector<std::string> forms{instruction.mnemonic + layout};
  const auto add = [&](const std::string& trait) { forms.push_back(family + " with " + trait); };
  for (const Operand& operand : instruction.values) {
    if (operand.minus) add("-x");
    if (operand.inverted) add("~x");
    if (operand.absolute) add("|x|");
    if (operand.kind == Operand::Kind::immediate) add("an immediate");
    if (operand.kind == Operand::Kind::name) {
      add(operand.suffix);
    } else if (!operand.suffix.empty()) {
      add("x." + operand.suffix);
    }
  }
  // Where the probes have only PT, they say nothing of what a real predicate would do or get.
  const auto& predicates = instruction.predicates;
  for (std::size_t index = 0; index < predicates.size(); ++index) {
    if (predicates[index].suffix == "SIGN") {
      add("x.SIGN");
    } else if (predicates[index].number != fixed_register) {
      add("predicate " + std::to_string(index + 1) + " of" + layout);
    }
  }
  if (instruction.early_predicates > 1 && !family.starts_with("VOTE") &&
      predicates[0].number != fixed_register && predicates[0].number == predicates[1].number) {
    add("one predicate for two results");
  }
  return forms;
}

void require_probe(const std::string& form) {
  if (!std::ranges::binary_search(trusted_forms, std::string_view(form)) &&
      std::ranges::find(fitted_forms, form) == fitted_forms.end()) {
    throw Refusal("no probe vouches for " + form);
  }
}

}  // namespace repro::interpreter
