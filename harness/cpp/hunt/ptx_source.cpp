#include <map>

#include "data.hpp"
#include "source.hpp"

namespace hunt {
namespace {

using enum Type;
using Lines = std::vector<std::string>;

/// A byte lives in a register of 16 bits.
std::string register_type(Type type) {
  return type == flag ? ".pred" : ".b" + std::to_string(std::max(width_of(type), 16U));
}

char register_letter(Type type) {
  return width_of(type) <= 16 ? 'h' : width_of(type) == 32 ? 'r' : 'l';
}

std::string immediate(Type type, u128 bits, bool is_signed) {
  const std::string digits = hexadecimal(bits);
  if (type == f32 || type == f64) {
    return (type == f32 ? "0f" : "0d") + std::string(width_of(type) / 4 - digits.size(), '0') +
           digits;
  }
  if (is_signed && type < i32)
    return std::to_string(static_cast<int>(extended(bits, width_of(type), true)));
  return (bits < 10 ? "" : "0x") + digits;
}

std::string declaration(const std::string& type, const std::string& names) {
  return ".reg " + type + ' ' + names + ';';
}

std::string version_for(int capability) {
  if (capability <= 90) return "8.0";
  return capability == 110 ? "9.0" : capability == 100 || capability == 120 ? "8.7" : "8.8";
}

/// What is between a kernel's braces. Its parameters are `all` and those of `parameters`.
class PtxBody {
 public:
  PtxBody(const Kernel& kernel, bool is_inline, bool is_disarmed)
      : kernel_(&kernel), is_inline_(is_inline), is_disarmed_(is_disarmed) {}

  std::vector<int> parameters;

  Lines write() {
    const Layout layout(*kernel_);
    add(is_inline_ ? "mov.b64 far, %0" : "ld.param.b64 far, [all]");
    add("cvta.to.global.u64 far, far");
    add(is_inline_ ? "mov.u32 thread, %%tid.x" : "mov.u32 thread, %tid.x");
    add("mad.wide.u32 far, thread, " + std::to_string(layout.bytes) + ", far");
    registers_ = {{".b64", "far"}, {".b32", "thread"}};
    for (int number = 0; number < std::ssize(kernel_->variables); ++number) declare(number);
    open_records();
    for (const Field& field : layout.fields) {
      if (!field.is_result) transfer(field);
    }
    for (const Statement& statement : kernel_->statements) write(statement);
    for (const Field& field : layout.fields) {
      if (field.is_result) transfer(field);
    }
    for (const auto& [type, names] : registers_) head_.push_back(declaration(type, names));
    head_.insert(head_.end(), lines_.begin(), lines_.end());
    return head_;
  }

 private:
  struct Open {
    const Statement* statement;
    std::string label;
    bool has_otherwise = false;
  };

  void add(const std::string& instruction) { lines_.push_back(instruction + ';'); }

  std::string named_register(const std::string& type, const std::string& name) {
    std::string& names = registers_[type];
    names += (names.empty() ? "" : ", ") + name;
    return name;
  }

  std::string temporary(char letter) {
    const char* type = letter == 'p'   ? ".pred"
                       : letter == 'h' ? ".b16"
                       : letter == 'r' ? ".b32"
                                       : ".b64";
    return named_register(type, letter + std::to_string(names_++));
  }

  void declare(int number) {
    const Variable& variable = kernel_->variables[number];
    const std::string name = named_register(register_type(variable.type), variable_name(number));
    if (variable.origin == Origin::thread) add("mov.b32 " + name + ", thread");
    if (variable.origin != Origin::parameter) return;
    parameters.push_back(number);
    add(is_inline_ ? "mov" + register_type(variable.type) + ' ' + name + ", %" +
                         std::to_string(parameters.size())
                   : "ld.param.b" + std::to_string(width_of(variable.type)) + ' ' + name +
                         ", [given_" + name + ']');
  }

  void copy_half(const std::string& space, const std::string& name, const char* offset) {
    const std::string low = temporary('l');
    const std::string pair = '{' + low + ", " + temporary('l') + '}';
    add("ld.global.v2.b64 " + pair + ", [far" + offset + ']');
    add("st." + space + ".v2.b64 [" + name + offset + "], " + pair);
  }

  void copy_record(const std::string& space, const std::string& name) {
    for (const char* offset : {"", " + 16"}) copy_half(space, name, offset);
  }

  void open_records() {
    const unsigned needs = kernel_->needs();
    if ((needs & needs_constant) != 0)
      add("mov.u64 " + named_register(".b64", "fixed") + ", words");
    if ((needs & needs_local) != 0) {
      head_.emplace_back(".local .align 16 .b8 record[32];");
      add("mov.u64 " + named_register(".b64", "own") + ", record");
      copy_record("local", "own");
    }
    if ((needs & needs_shared) != 0) {
      head_.emplace_back(".shared .align 16 .b8 records[1024];");
      add("mov.u64 " + named_register(".b64", "near") + ", records");
      add("mad.wide.u32 near, thread, 32, near");
      copy_record("shared", "near");
    }
  }

  void transfer(const Field& field) {
    const bool is_flag = kernel_->variables[field.variable].type == flag;
    const std::string name = variable_name(field.variable);
    const std::string carrier = is_flag ? temporary('r') : name;
    const std::string type = ".global.b" + std::to_string(8 * field.bytes);
    const std::string address = "[far + " + std::to_string(field.offset) + ']';
    if (is_flag && field.is_result) add("selp.b32 " + carrier + ", 1, 0, " + name);
    add(field.is_result ? "st" + type + ' ' + address + ", " + carrier
                        : "ld" + type + ' ' + carrier + ", " + address);
    if (is_flag && !field.is_result) add("setp.ne.b32 " + name + ", " + carrier + ", 0");
  }

  std::string in_register(Type type, u128 bits) {
    const std::string name = temporary(register_letter(type));
    const std::string width = std::to_string(std::max(width_of(type), 16U));
    if (!is_disarmed_) {
      add("mov.b" + width + ' ' + name + ", 0x" + hexadecimal(bits));
      return name;
    }
    const std::string zero = temporary('r');
    add("mov.u32 " + zero + ", %%ctaid.x");
    add("cvt.u" + width + ".u32 " + name + ", " + zero);
    add("or.b" + width + ' ' + name + ", " + name + ", 0x" + hexadecimal(bits));
    return name;
  }

  std::string operand(const Statement& statement, std::size_t index, bool needs_register = false) {
    const auto& [variable, constant] = statement.operands[index];
    if (variable != no_variable) return variable_name(variable);
    const Slot slot = statement.slot(index);
    if (needs_register || is_half(slot.type) || (is_disarmed_ && !slot.is_immediate)) {
      return in_register(slot.type, constant);
    }
    return immediate(slot.type, constant,
                     statement.operation != nullptr && statement.operation->mode.is_signed);
  }

  [[nodiscard]] bool is_guard(const Statement& statement) const {
    return statement.kind == Kind::guard && !is_disarmed_;
  }

  void write_operation(const Statement& statement) {
    std::string text = replaced(statement.operation->ptx, "$0", variable_name(statement.target));
    for (std::size_t index = 0; index < statement.operands.size(); ++index) {
      for (const char mark : {'$', '@'}) {
        const std::string word = mark + std::to_string(index + 1);
        if (text.find(word) != std::string::npos)
          text = replaced(text, word, operand(statement, index, mark == '@'));
      }
    }
    for (auto at = text.find('#'); at != std::string::npos; at = text.find('#')) {
      const std::string word = text.substr(at, 3);
      text = replaced(text, word, temporary(word[1]));
    }
    const bool is_guarded = !open_.empty() && is_guard(*open_.back().statement);
    const std::string guard = is_guarded ? '@' + operand(*open_.back().statement, 0) + ' ' : "";
    add(guard + replaced(text, "; ", "; " + guard));
  }

  void open(const Statement& statement) {
    const std::string label = 'L' + std::to_string(names_++);
    open_.push_back({&statement, label});
    if (statement.kind != Kind::loop && !is_guard(statement))
      add("@!" + operand(statement, 0) + " bra " + label + "_else");
    if (statement.kind != Kind::loop) return;
    const std::string counter = variable_name(statement.target);
    const std::string done = temporary('p');
    add("mov.b32 " + counter + ", 0");
    lines_.push_back(label + ':');
    add("setp.ge.u32 " + done + ", " + counter + ", " + operand(statement, 0));
    add('@' + done + " bra " + label + "_end");
  }

  void close() {
    const auto [statement, label, has_otherwise] = open_.back();
    open_.pop_back();
    if (is_guard(*statement)) return;
    if (statement->kind == Kind::loop) {
      const std::string counter = variable_name(statement->target);
      add("add.s32 " + counter + ", " + counter + ", 1");
      add("bra " + label);
    }
    lines_.push_back(label + (statement->kind == Kind::loop || has_otherwise ? "_end:" : "_else:"));
  }

  void write(const Statement& statement) {
    if (statement.kind == Kind::operation) write_operation(statement);
    if (statement.opens_block()) open(statement);
    if (statement.kind == Kind::end) close();
    if (statement.kind == Kind::otherwise) {
      add("bra " + open_.back().label + "_end");
      lines_.push_back(open_.back().label + "_else:");
      open_.back().has_otherwise = true;
    }
    if (statement.kind == Kind::leave) {
      auto loop = open_.rbegin();
      while (loop->statement->kind != Kind::loop) ++loop;
      add('@' + operand(statement, 0) + " bra " + loop->label + "_end");
    }
  }

  const Kernel* kernel_;
  bool is_inline_, is_disarmed_;
  Lines head_, lines_;
  std::map<std::string, std::string> registers_;
  std::vector<Open> open_;
  unsigned names_ = 0;
};

}  // namespace

std::string ptx_module(std::span<const Kernel> kernels, int capability) {
  std::string code;
  unsigned needs = 0;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    PtxBody body(kernels[index], false, false);
    const Lines lines = body.write();
    code += "\n.visible .entry " + kernel_name(index) + "(.param .u64 all";
    for (const int number : body.parameters) {
      code += ", .param .b" + std::to_string(width_of(kernels[index].variables[number].type)) +
              " given_" + variable_name(number);
    }
    code += ") {\n";
    for (const std::string& line : lines) code += "  " + line + '\n';
    code += "  ret;\n}\n";
    needs |= kernels[index].needs();
  }
  std::string head = ".version " + version_for(capability) + "\n.target sm_" +
                     std::to_string(capability) + "\n.address_size 64\n";
  if ((needs & needs_constant) != 0)
    head += ".const .align 16 .b32 words[8] = {" + constant_list() + "};\n";
  return head + code;
}

std::string inline_ptx(const Kernel& kernel, bool is_disarmed) {
  PtxBody body(kernel, true, is_disarmed);
  std::string code;
  for (const std::string& line : body.write()) code += "      \"" + line + "\\n\"\n";
  std::string parameters = "void* all";
  std::string operands = "\"l\"(all)";
  for (const int number : body.parameters) {
    const Type type = integer_of(width_of(kernel.variables[number].type));
    parameters += std::string(", ") + facts(type).cuda + ' ' + variable_name(number);
    operands += std::string(", \"") + register_letter(type) + "\"(" +
                (type == i8 ? "(short)" : "") + variable_name(number) + ')';
  }
  const std::string words = "extern \"C\" { alignas(16) __constant__ unsigned words[8] = {" +
                            constant_list() + "}; }\n\n";
  return ((kernel.needs() & needs_constant) != 0 ? words : "") + "extern \"C\" __global__ void " +
         kernel_name(0) + '(' + parameters + ") {\n  asm volatile(\"{\\n\"\n" + code +
         "      \"}\" :: " + operands + " : \"memory\");\n}\n";
}

}  // namespace hunt
