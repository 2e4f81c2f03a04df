#include "operation.hpp"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

namespace hunt {
namespace {

std::string ptx_name(Type type, bool is_signed) {
  return std::string(is_integer(type) ? is_signed ? "s" : "u" : "") + facts(type).name;
}

const char* cuda_name(Type type, bool is_signed) {
  return is_signed ? facts(type).signed_cuda : facts(type).cuda;
}

}  // namespace

template <class Change>
Table Table::changed(const Change& change) const {
  Table table = *this;
  change(table);
  return table;
}

std::string Table::expanded(std::string_view text) const {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char next = at + 1 < text.size() ? text[at + 1] : ' ';
    const auto word = std::ranges::find_if(
        words_.rbegin(), words_.rend(),
        [&](const auto& defined) { return text[at] == '$' && defined.first == next; });
    if (word != words_.rend()) {
      result += word->second;
      ++at;
    } else if (text[at] == '^' && next != ' ') {
      if (model_.mode.is_signed)
        result += '(' + std::string(cuda_name(model_.mode.type, true)) + ')';
      result += '$';
    } else {
      result += text[at];
    }
  }
  return result;
}

void Table::add(const char* name, Type result, std::initializer_list<Slot> operands,
                const char* cuda, const char* ptx, Meaning meaning) const {
  Operation operation = model_;
  if (in_cuda_) operation.cuda = expanded(cuda);
  if (in_ptx_) operation.ptx = expanded(ptx);
  if (operation.cuda.empty() && operation.ptx.empty()) return;
  operation.name = expanded(name);
  operation.result = result;
  operation.operands = operands;
  operation.meaning = meaning;
  all_->push_back(std::move(operation));
}

Table Table::of(Type type, bool is_signed) const {
  return changed([&](Table& table) {
    const std::string width = std::to_string(width_of(type));
    table.model_.mode.type = type;
    table.model_.mode.is_signed = is_signed;
    table.words_.insert(table.words_.end(), {{'t', ptx_name(type, is_signed)},
                                             {'i', ptx_name(type, true)},
                                             {'b', 'b' + width},
                                             {'w', width},
                                             {'T', cuda_name(type, is_signed)}});
  });
}

Table Table::to(Type type, bool is_signed) const {
  Table table = with("$s", ptx_name(type, is_signed)).with("$S", cuda_name(type, is_signed));
  table.model_.mode.to = type;
  table.model_.mode.to_signed = is_signed;
  return table;
}

Table Table::rounded(Rounding rounding) const {
  const auto index = static_cast<u8>(rounding);
  Table table = with("$r", std::array{"rn", "rz", "rm", "rp"}[index])
                    .with("$R", std::array{"rn", "rz", "rd", "ru"}[index]);
  table.model_.mode.rounding = rounding;
  return table;
}

Table Table::modified(bool flushes, bool saturates) const {
  Table table = with("$f", flushes ? ".ftz" : "").with("$z", saturates ? ".sat" : "");
  table.model_.mode.flushes = flushes;
  table.model_.mode.saturates = saturates;
  return table;
}

Table Table::with(const char* word, const std::string& text) const {
  return changed([&](Table& table) { table.words_.emplace_back(word[1], expanded(text)); });
}
Table Table::variant(int number) const {
  return changed([&](Table& table) { table.model_.mode.variant = number; });
}
Table Table::in_parts(unsigned parts) const {
  return changed([&](Table& table) { table.model_.parts = parts; });
}
Table Table::since(int capability) const {
  return changed(
      [&](Table& table) { table.model_.capability = std::max(model_.capability, capability); });
}
Table Table::needing(unsigned needs) const {
  return changed([&](Table& table) { table.model_.needs |= needs; });
}
Table Table::weighing(unsigned weight) const {
  return changed([&](Table& table) { table.model_.weight = weight; });
}
Table Table::branching(bool may_branch) const {
  return changed([&](Table& table) { table.model_.may_branch |= may_branch; });
}
Table Table::collective() const {
  return changed([](Table& table) { table.model_.is_collective = true; });
}
Table Table::writing() const {
  return changed([](Table& table) { table.model_.writes_memory = true; });
}
Table Table::in_cuda_if(bool condition) const {
  return changed([&](Table& table) { table.in_cuda_ &= condition; });
}
Table Table::in_ptx_if(bool condition) const {
  return changed([&](Table& table) { table.in_ptx_ &= condition; });
}

const std::vector<Operation>& all_operations() {
  static const std::vector<Operation> all = [] {
    std::vector<Operation> operations;
    for (const auto add_family : {add_integers, add_bits, add_choices, add_packed, add_floats,
                                  add_conversions, add_memory, add_warps}) {
      add_family(Table(operations));
    }
    return operations;
  }();
  return all;
}

const Operation& operation_named(std::string_view name) {
  static const auto named = [] {
    std::unordered_map<std::string_view, const Operation*> index;
    for (const Operation& operation : all_operations()) {
      if (!index.emplace(operation.name, &operation).second) {
        throw std::logic_error("two operations are named " + operation.name);
      }
    }
    return index;
  }();
  const auto found = named.find(name);
  if (found == named.end()) throw std::runtime_error("no operation is named " + std::string(name));
  return *found->second;
}

const Operation& plain_operation(std::string_view stem, Type type) {
  return operation_named(std::string(stem) + '.' + ptx_name(type, false));
}

}  // namespace hunt
