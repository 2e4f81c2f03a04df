#include <algorithm>
#include <bit>
#include <charconv>

#include "data.hpp"
#include "source.hpp"

namespace hunt {
namespace {

using enum Type;

constexpr const char* record_support = R"(struct alignas(16) Record {
  signed char c[2];
  unsigned char b[2];
  short s;
  unsigned short h;
  int low : 5;
  unsigned middle : 11;
  int high : 16;
  unsigned w, v[4];
};
template <class T>
__device__ T get(const Record& record, unsigned index) {
  T value;
  __builtin_memcpy(&value, __builtin_assume_aligned((const char*)&record + index * sizeof(T), sizeof(T)), sizeof(T));
  return value;
}
template <class T>
__device__ void put(Record& record, unsigned index, T value) {
  __builtin_memcpy(__builtin_assume_aligned((char*)&record + index * sizeof(T), sizeof(T)), &value, sizeof(T));
}

)";

constexpr const char* exchange_support =
    R"(__device__ unsigned exchange(unsigned value, unsigned from) {
  __shared__ unsigned values[32];
  __syncthreads();
  values[threadIdx.x] = value;
  __syncthreads();
  return values[from];
}

)";

constexpr const char* hiding_support = R"(template <class T>
__device__ T hidden(T value) {
  unsigned words[4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  asm volatile("" : "+r"(words[0]), "+r"(words[1]), "+r"(words[2]), "+r"(words[3]));
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

)";

template <class Float>
std::string decimal(Float number, const char* suffix) {
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return text.starts_with('-') ? '(' + text + suffix + ')' : text + suffix;
}

// NOLINTBEGIN(misc-no-recursion)
std::string literal(Type type, u128 bits) {
  const std::string digits = (bits < 10 ? "" : "0x") + hexadecimal(bits);
  const bool is_finite =
      is_float(type) && format_of(type).magnitude(bits) < format_of(type).infinity();
  const auto pair = [&](const std::string& maker, Type half) {
    return maker + '(' + literal(half, bits & 0xffff) + ", " + literal(half, bits >> 16) + ')';
  };
  switch (type) {
    case i32:
      return digits + 'u';
    case i64:
      return digits + "ull";
    case i128:
      return "((unsigned __int128)" + literal(i64, bits >> 64) + " << 64 | " +
             literal(i64, bits & ones(64)) + ')';
    case f16:
      return "__ushort_as_half(" + digits + ')';
    case bf16:
      return "__ushort_as_bfloat16(" + digits + ')';
    case f16x2:
      return pair("__halves2half2", f16);
    case bf16x2:
      return pair("__halves2bfloat162", bf16);
    case f32:
      return is_finite ? decimal(std::bit_cast<float>(static_cast<u32>(bits)), "f")
                       : "__uint_as_float(" + digits + ')';
    case f64:
      return is_finite ? decimal(std::bit_cast<double>(static_cast<u64>(bits)), "")
                       : "__longlong_as_double(" + digits + ')';
    default:
      return '(' + std::string(facts(type).cuda) + ')' + digits;
  }
}
// NOLINTEND(misc-no-recursion)

class CudaWriter {
 public:
  CudaWriter(const Kernel& kernel, bool is_disarmed, std::string& text)
      : kernel_(&kernel),
        is_disarmed_(is_disarmed),
        text_(&text),
        declared_(kernel.variables.size()) {}

  void write(const std::string& name, const std::string& data_type) {
    const Layout layout(*kernel_);
    const unsigned needs = kernel_->needs();
    // A struct of narrow fields is padded to a whole word.
    const bool is_narrow = (needs & needs_global) == 0 && layout.fields.front().bytes < 4;
    open((is_narrow ? "struct alignas(4) " : "struct ") + data_type);
    if ((needs & needs_global) != 0) line("Record far;");
    for (const Field& field : layout.fields)
      line(type_of(field.variable) + ' ' + field_name(field) + ';');
    close("};\n");
    open("extern \"C\" __global__ void " + name + '(' + data_type + "* all" + parameters() + ')');
    line(data_type + "& data = all[threadIdx.x];");
    if ((needs & needs_global) != 0) line("Record& far = data.far;");
    if ((needs & needs_local) != 0) line("Record own = far;");
    if ((needs & needs_shared) != 0)
      line("__shared__ Record records[32];\n  Record& near = records[threadIdx.x] = far;");
    for (const Field& field : layout.fields) {
      if (!field.is_result) line(target(field.variable) + " = data." + field_name(field) + ';');
    }
    for (int number = 0; number < std::ssize(declared_); ++number) {
      if (kernel_->variables[number].origin == Origin::thread)
        line(target(number) + " = threadIdx.x;");
    }
    for (const Statement& statement : kernel_->statements) write(statement);
    for (const Field& field : layout.fields) {
      if (field.is_result)
        line("data." + field_name(field) + " = " + variable_name(field.variable) + ';');
    }
    close("}");
  }

 private:
  void line(const std::string& content) {
    text_->append(scopes_.size() * 2, ' ').append(content) += '\n';
  }
  void open(const std::string& head) {
    line(head + " {");
    scopes_.push_back(declared_);
  }
  void close(const std::string& content) {
    declared_ = scopes_.back();
    scopes_.pop_back();
    line(content);
  }

  static std::string field_name(const Field& field) {
    return (field.is_result ? "out" : "in") + std::to_string(field.variable);
  }
  [[nodiscard]] std::string type_of(int variable) const {
    return facts(kernel_->variables[variable].type).cuda;
  }

  std::string target(int variable) {
    const bool is_new = !declared_[variable];
    declared_[variable] = true;
    return (is_new ? type_of(variable) + ' ' : "") + variable_name(variable);
  }

  std::string parameters() {
    std::string list;
    for (int number = 0; number < std::ssize(declared_); ++number) {
      if (kernel_->variables[number].origin == Origin::parameter) list += ", " + target(number);
    }
    return list;
  }

  [[nodiscard]] std::string operand(const Statement& statement, std::size_t index) const {
    const auto& [variable, constant] = statement.operands[index];
    if (variable != no_variable) return variable_name(variable);
    const std::string text = literal(statement.slot(index).type, constant);
    return is_disarmed_ ? "hidden(" + text + ')' : text;
  }

  void write(const Statement& statement) {
    if (statement.kind == Kind::operation) {
      std::string value = statement.operation->cuda;
      for (std::size_t index = 0; index < statement.operands.size(); ++index) {
        value = replaced(value, '$' + std::to_string(index + 1), operand(statement, index));
      }
      line((statement.target == no_variable ? "" : target(statement.target) + " = ") + value + ';');
    } else if (statement.kind == Kind::loop) {
      const std::string counter = variable_name(statement.target);
      open("for (unsigned " + counter + " = 0; " + counter + " < " + operand(statement, 0) +
           "; ++" + counter + ')');
    } else if (statement.opens_block()) {
      open("if (" + operand(statement, 0) + ')');
    } else if (statement.kind == Kind::leave) {
      line("if (" + operand(statement, 0) + ") break;");
    } else {
      close(statement.kind == Kind::end ? "}" : "} else {");
      if (statement.kind == Kind::otherwise) scopes_.push_back(declared_);
    }
  }

  const Kernel* kernel_;
  bool is_disarmed_;
  std::string* text_;
  std::vector<bool> declared_;
  std::vector<std::vector<bool>> scopes_;
};

}  // namespace

std::string constant_list() {
  std::string list;
  for (const u32 word : constant_words) list += (list.empty() ? "0x" : ", 0x") + hexadecimal(word);
  return list;
}

std::string cuda_module(std::span<const Kernel> kernels, bool is_disarmed) {
  std::string code;
  unsigned needs = 0;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    CudaWriter(kernels[index], is_disarmed, code)
        .write(kernel_name(index), "Data" + std::to_string(index));
    needs |= kernels[index].needs();
  }
  // These headers cost more than a small module does, so each comes only where it is used.
  std::string head;
  if (code.find("half") != std::string::npos) head += "#include <cuda_fp16.h>\n";
  if (code.find("bfloat16") != std::string::npos) head += "#include <cuda_bf16.h>\n";
  if ((needs & needs_fp8) != 0) head += "#include <cuda_fp8.h>\n";
  if (!head.empty()) head += '\n';
  if ((needs & (needs_global | needs_constant)) != 0) head += record_support;
  if ((needs & needs_constant) != 0) {
    head += "alignas(16) __constant__ unsigned words[8] = {" + constant_list() +
            "};\n#define fixed (*(const Record*)words)\n\n";
  }
  if ((needs & needs_exchange) != 0) head += exchange_support;
  if (is_disarmed) head += hiding_support;
  return head + code;
}

}  // namespace hunt
