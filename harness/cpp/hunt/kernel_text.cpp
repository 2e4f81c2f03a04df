// A kernel as text, which is how it travels between processes and is stored.
#include <algorithm>
#include <sstream>
#include <utility>

#include "kernel.hpp"
#include "system/error.hpp"

namespace hunt {
namespace {

constexpr std::array languages{"cuda", "ptx"};
constexpr std::array origins{"computed", "loaded", "parameter", "thread"};
constexpr std::array kinds{"do", "if", "guard", "else", "loop", "leave", "end"};
constexpr std::string_view first_line = "kernel 1";
constexpr std::size_t most_lines = 1000;

[[noreturn]] void refuse(const std::string& why) {
  throw repro::Error("this is no kernel: " + why);
}

template <class Names>
u8 position_of(const Names& names, std::string_view word) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) refuse("unknown word '" + std::string(word) + "'");
  return found - names.begin();
}

Type type_named(std::string_view word) {
  const auto* found = std::ranges::find(type_facts, word, &TypeFacts::name);
  if (found == type_facts.end() || word.empty()) refuse("unknown type '" + std::string(word) + "'");
  return static_cast<Type>(found - type_facts.begin());
}

u128 number_in(std::string_view digits) {
  u128 number = 0;
  if (digits.empty() || digits.size() > 32) refuse("a number is missing or too long");
  for (const char digit : digits) {
    const std::size_t value = std::string_view("0123456789abcdef").find(digit);
    if (value == std::string_view::npos) refuse("'" + std::string(digits) + "' is no number");
    number = number << 4 | value;
  }
  return number;
}

class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) { skip(0); }
  [[nodiscard]] bool empty() const { return rest_.empty(); }
  std::string_view next() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \r"));
    skip(word.size());
    return word;
  }

 private:
  void skip(std::size_t count) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \r", count), rest_.size()));
  }
  std::string_view rest_;
};

Operand operand_in(std::string_view word, const Kernel& kernel) {
  if (!word.starts_with('v')) return {no_variable, number_in(word)};
  const u128 variable = number_in(word.substr(1));
  if (variable >= kernel.variables.size()) refuse(std::string(word) + " is not declared");
  return {static_cast<int>(variable)};
}

Variable read_variable(Words& words, bool is_stored, const Kernel& kernel) {
  Variable variable{type_named(words.next()), Origin{position_of(origins, words.next())},
                    is_stored};
  if (variable.origin == Origin::parameter) variable.values.fill(number_in(words.next()));
  for (unsigned lane = 0; variable.origin == Origin::loaded && lane < kernel.threads; ++lane) {
    variable.values[lane] = number_in(words.next());
  }
  const bool fits = std::ranges::max(variable.values) <= ones(width_of(variable.type)) &&
                    (variable.origin != Origin::parameter || can_be_parameter(variable.type)) &&
                    (variable.origin != Origin::thread || variable.type == Type::i32) &&
                    (variable.type != Type::i128 || kernel.language == Language::cuda);
  if (!fits || !words.empty()) refuse("a variable does not fit its type");
  return variable;
}

Statement read_statement(Words& words, Kind kind, const Kernel& kernel) {
  Statement statement{kind};
  if (kind == Kind::operation) statement.operation = &operation_named(words.next());
  if (kind == Kind::operation ? statement.operation->result != Type::none : kind == Kind::loop) {
    statement.target = operand_in(words.next(), kernel).variable;
  }
  while (!words.empty()) statement.operands.push_back(operand_in(words.next(), kernel));
  return statement;
}

}  // namespace

std::string to_text(const Kernel& kernel) {
  std::string text = std::string(first_line) + ' ' + languages[static_cast<u8>(kernel.language)] +
                     ' ' + hexadecimal(kernel.threads) + '\n';
  for (const Variable& variable : kernel.variables) {
    text += variable.is_stored ? "result " : "variable ";
    text +=
        facts(variable.type).name + (' ' + std::string(origins[static_cast<u8>(variable.origin)]));
    const unsigned count = variable.origin == Origin::loaded      ? kernel.threads
                           : variable.origin == Origin::parameter ? 1
                                                                  : 0;
    for (unsigned lane = 0; lane < count; ++lane)
      (text += ' ') += hexadecimal(variable.values[lane]);
    text += '\n';
  }
  for (const Statement& statement : kernel.statements) {
    text += kinds[static_cast<u8>(statement.kind)];
    if (statement.kind == Kind::operation) text += ' ' + statement.operation->name;
    if (statement.target != no_variable) text += " v" + hexadecimal(statement.target);
    for (const auto& [variable, constant] : statement.operands) {
      text += variable == no_variable ? ' ' + hexadecimal(constant) : " v" + hexadecimal(variable);
    }
    text += '\n';
  }
  return text;
}

Kernel from_text(const std::string& text) {
  if (std::cmp_greater(std::ranges::count(text, '\n'), most_lines)) refuse("it has too many lines");
  std::istringstream lines(text);
  std::string line;
  std::getline(lines, line);
  if (!line.starts_with(std::string(first_line) + ' ')) refuse("it does not start with 'kernel 1'");
  Words head(std::string_view(line).substr(first_line.size()));
  Kernel kernel{Language{position_of(languages, head.next())}};
  const u128 threads = number_in(head.next());
  if (threads != 1 && threads != warp_size) refuse("it must have one thread or one warp");
  kernel.threads = threads;
  while (std::getline(lines, line)) {
    Words words(line);
    const std::string_view word = words.next();
    if (word == "variable" || word == "result") {
      kernel.add(read_variable(words, word == "result", kernel));
    } else if (!word.empty()) {
      kernel.statements.push_back(read_statement(words, Kind{position_of(kinds, word)}, kernel));
    }
  }
  if (!is_well_formed(kernel)) refuse("its types, blocks or variables do not fit together");
  return kernel;
}

}  // namespace hunt
