#include "worker/recording.hpp"

#include "model/json.hpp"
#include "model/pack.hpp"
#include "system/error.hpp"
#include "worker/assertions.hpp"
#include "worker/numbers.hpp"

namespace repro {
namespace {

Json texts_of(const Numbers& numbers) {
  if (numbers.data == nullptr) return nullptr;
  Json texts = Json::array();
  for (std::size_t at = 0; at < numbers.count; ++at) texts.push_back(format_number(numbers, at));
  return texts;
}

Json describe(Session::Arguments arguments) {
  Json list = Json::array();
  for (const Argument& argument : arguments) {
    if (argument.buffer != nullptr) {
      list.push_back({{"buffer", argument.buffer->index}, {"offset", argument.buffer->offset}});
    } else {
      const std::string value = format_number({argument.type, 1, &argument.bits}, 0);
      list.push_back({{"type", type_name(argument.type)}, {"value", value}});
    }
  }
  return list;
}

// Buffers, statuses and texts are all known by the position of the step that made them.
class Recording final : public Session {
 public:
  static Json of(const Cell& cell, const std::string& body, bool exactly) {
    Recording recording(cell);
    run_body(cell, body, exactly, recording);
    return recording.steps_;
  }

  Allocation allocate(Memory memory, const Numbers& values) override {
    types_[steps_.size()] = values.type;
    return {add({{"op", "buffer"},
                 {"memory", memory == Memory::host ? "host" : "device"},
                 {"type", type_name(values.type)},
                 {"count", values.count},
                 {"values", texts_of(values)}}),
            0};
  }
  void write_symbol(const char* name, const Numbers& values) override {
    add({{"op", "symbol"},
         {"name", name},
         {"type", type_name(values.type)},
         {"values", texts_of(values)}});
  }
  Status launch(const char* kernel, const Launch& shape, Arguments arguments) override {
    return {0, add({{"op", "launch"},
                    {"name", kernel},
                    {"grid", {shape.grid.x, shape.grid.y, shape.grid.z}},
                    {"block", {shape.block.x, shape.block.y, shape.block.z}},
                    {"shared_bytes", shape.shared_bytes},
                    {"arguments", describe(arguments)}})};
  }
  Status call(const char* function, Arguments arguments, Invoker /*invoke*/) override {
    return {0, add({{"op", "call"}, {"name", function}, {"arguments", describe(arguments)}})};
  }
  Text under_tool(const std::string& tool, const char* body,
                  const std::vector<std::string>& arguments) override {
    return {"", add({{"op", "tool"},
                     {"tool", tool},
                     {"arguments", arguments},
                     {"steps", of(*cell_, body, true)}})};
  }
  Text printed() override { return {"", add({{"op", "printed"}})}; }
  Text listing() override { return {"", add({{"op", "listing"}})}; }
  // So many multiprocessors let no test skip itself.
  Limits limits() override { return usual_limits(132); }

  void require(const std::string& name, Status status) override {
    add({{"op", "require"}, {"name", name}, {"step", status.step}});
  }
  void check_values(const std::string& name, const Allocation& buffer, std::size_t count,
                    const void* want, double tolerance) override {
    add({{"op", "holds"},
         {"name", name},
         {"buffer", buffer.index},
         {"want", texts_of({types_.at(buffer.index), count, want})},
         {"tolerance", tolerance}});
  }
  void check_status(const std::string& name, Status got, int want) override {
    add({{"op", "status"}, {"name", name}, {"step", got.step}, {"want", want}});
  }
  void check_text(const std::string& name, const Text& text, const std::string& pattern,
                  bool wanted) override {
    add({{"op", "text"},
         {"name", name},
         {"step", text.step},
         {"pattern", pattern},
         {"wanted", wanted}});
  }

 private:
  explicit Recording(const Cell& cell) : cell_(&cell) {}

  std::size_t add(Json step) {
    steps_.push_back(std::move(step));
    return steps_.size() - 1;
  }

  const Cell* cell_;
  Json steps_ = Json::array();
  std::map<std::size_t, NumberType> types_;
};

}  // namespace

std::string record_cell(const std::string& cell_id) {
  const Pack pack = open_pack();
  const auto cell = std::ranges::find(pack.cells, cell_id, &Cell::id);
  if (cell == pack.cells.end()) throw Error("the pack has no cell " + cell_id);
  if (cell->test.empty()) return to_line(Json::array());
  if (holds_assertions(read_file(blob_path(cell->test)))) {
    throw Error(
        "the test.cpp of " + cell->repro +
        " uses GoogleTest's own macros, such as EXPECT_EQ, which an "
        "export would leave out. Use EXPECT_HOLDS, EXPECT_STATUS, EXPECT_MATCH and gpu.skip");
  }
  try {
    return to_line(Recording::of(*cell, cell->shape, false));
  } catch (const TestSkipped& skipped) {
    throw Error("the test skips itself with no GPU, and cannot be recorded: " + skipped.reason);
  }
}

}  // namespace repro
