#include "compare/runs.hpp"

#include <algorithm>
#include <future>
#include <set>
#include <unordered_map>

#include "compare/conduct.hpp"
#include "model/json.hpp"

namespace repro {
namespace {

struct Row {
  std::string test;  // All that names the cell but the next three.
  std::string toolkit, host, arch;
  int gpu = no_gpu;
  bool device_dependent = false;
  Conduct conduct;
  bool of_device_code = false;
};

struct Run {
  std::vector<GpuInfo> gpus;
  std::vector<CompilerInfo> compilers;
  std::vector<Row> rows;
  std::string driver;

  /// All that decides which code its GPUs can run.
  [[nodiscard]] std::set<std::string> abilities() const {
    std::set<std::string> names{driver};
    for (const GpuInfo& gpu : gpus) names.insert(gpu.target);
    return names;
  }

  /// For each compiler: a toolkit's NVRTC may have another patch level than its nvcc.
  [[nodiscard]] bool has_one(std::string CompilerInfo::* axis) const {
    std::unordered_map<std::string, std::string> values;
    return !compilers.empty() && std::ranges::all_of(compilers, [&](const CompilerInfo& one) {
      return values.try_emplace(one.compiler, one.*axis).first->second == one.*axis;
    });
  }
};

// Rows are arrays: a run may have half a million, and keys would be most of the text.
Run parse_run(std::string_view line) {
  const Json json = Json::parse(line);
  Run run{json.at("gpus"), json.at("compilers"), {}, json.at("driver")};
  run.rows.reserve(json.at("rows").size());
  for (const Json& row : json.at("rows")) {
    run.rows.push_back({row.at(0), row.at(1), row.at(2), row.at(3), row.at(4), row.at(5),
                        Conduct{row.at(6), row.at(7), row.at(8)}, row.at(9)});
  }
  return run;
}

using RowPair = std::pair<const Row*, const Row*>;

const Row* if_tried(const Row* row) {
  return row != nullptr && row->conduct.verdict != Verdict::skipped ? row : nullptr;
}

class Comparison {
 public:
  Comparison(const Run& before, const Run& after)
      : before_(&before),
        after_(&after),
        across_toolkits_(before.has_one(&CompilerInfo::toolkit) &&
                         after.has_one(&CompilerInfo::toolkit)),
        across_hosts_(before.has_one(&CompilerInfo::host) && after.has_one(&CompilerInfo::host)),
        on_other_gpus_(!after.gpus.empty() && after.abilities() != before.abilities()) {}

  /// Cells that need no GPU are on the pair of none and none.
  void add(const GpuPair& gpus) {
    const auto [then, now] = gpus;
    const bool retargeted = then != nullptr && now != nullptr && then->target != now->target;
    for (const auto& [was, is] : retargeted ? across_targets(gpus) : paired(gpus, false)) {
      // What stood in for a GPU is not missed once there is one.
      if (is == nullptr && was->gpu == no_gpu && was->of_device_code && on_other_gpus_) continue;
      add_rows(was, is, gpus);
    }
  }

  [[nodiscard]] Json answer() const {
    return {{"moves", moves_}, {"compared", compared_}, {"unjudged", unjudged_}};
  }

 private:
  void add_rows(const Row* was, const Row* is, const GpuPair& gpus) {
    const auto [then, now] = gpus;
    const Conduct* first = was != nullptr ? &was->conduct : nullptr;
    const Conduct* second = is != nullptr ? &is->conduct : nullptr;
    const bool both = was != nullptr && is != nullptr;
    const Move move = move_between(first, second, !both || values_compare(*was, *is, gpus));
    if (both && first->ran() && second->ran()) ++compared_;
    if (both && first->verdict == Verdict::error && second->verdict == Verdict::error) ++unjudged_;
    if (move == Move::none) return;
    moves_.push_back({{"move", move},
                      {"old", was != nullptr ? Json(was - before_->rows.data()) : Json()},
                      {"new", is != nullptr ? Json(is - after_->rows.data()) : Json()},
                      {"old_gpu", then != nullptr ? Json(then->index) : Json()},
                      {"new_gpu", now != nullptr ? Json(now->index) : Json()}});
  }

  // Another compiler words a rejection in its own way.
  static bool values_compare(const Row& was, const Row& is, const GpuPair& gpus) {
    const auto& failures = is.conduct.failures;
    if (!failures.empty() && failures.front().of_build()) {
      return was.toolkit == is.toolkit && was.host == is.host && was.arch == is.arch;
    }
    return !is.device_dependent || gpus.first == nullptr || gpus.first->name == gpus.second->name;
  }

  // Cells pair up across a swap of the only toolkit, the only host compiler or the GPU.
  [[nodiscard]] std::vector<RowPair> paired(const GpuPair& gpus, bool by_native_code) const {
    std::vector<RowPair> pairs;
    std::unordered_map<std::string, std::size_t> positions;
    const auto add_side = [&](const Run& run, const GpuInfo* gpu, const Row* RowPair::* side) {
      if (gpu == nullptr && gpus.first != gpus.second) return;
      for (const Row& row : run.rows) {
        if (row.gpu != (gpu != nullptr ? gpu->index : no_gpu)) continue;
        const bool native = by_native_code && gpu != nullptr && row.arch == gpu->target;
        const std::string key = row.test + '/' + (across_toolkits_ ? "" : row.toolkit) + '/' +
                                (across_hosts_ ? "" : row.host) + '/' + (native ? "" : row.arch);
        const auto [at, added] = positions.try_emplace(key, pairs.size());
        if (added) pairs.emplace_back();
        pairs[at->second].*side = &row;
      }
    };
    add_side(*before_, gpus.first, &RowPair::first);
    add_side(*after_, gpus.second, &RowPair::second);
    return pairs;
  }

  // Native code meets native code, and a cell that both GPUs tried also meets itself.
  [[nodiscard]] std::vector<RowPair> across_targets(const GpuPair& gpus) const {
    std::vector<RowPair> pairs;
    std::set<RowPair> covered;
    for (const auto& [was, is] : paired(gpus, false)) {
      if (if_tried(was) == nullptr || if_tried(is) == nullptr) continue;
      pairs.emplace_back(was, is);
      covered.insert({{was, is}, {was, nullptr}, {nullptr, is}});
    }
    for (const auto& [was, is] : paired(gpus, true)) {
      if (!covered.contains({if_tried(was), if_tried(is)})) pairs.emplace_back(was, is);
    }
    return pairs;
  }

  const Run* before_;
  const Run* after_;
  bool across_toolkits_, across_hosts_, on_other_gpus_;
  Json moves_ = Json::array();
  std::size_t compared_ = 0;
  std::size_t unjudged_ = 0;
};

}  // namespace

std::string compare_json(const std::string& request) {
  const std::size_t split = request.find('\n');
  auto first =
      std::async(std::launch::async, parse_run, std::string_view(request).substr(0, split));
  const Run after = parse_run(std::string_view(request).substr(split + 1));
  const Run before = first.get();
  Comparison comparison(before, after);
  comparison.add({nullptr, nullptr});
  for (const GpuPair& gpus : pair_gpus(before.gpus, after.gpus)) comparison.add(gpus);
  return to_line(comparison.answer());
}

}  // namespace repro
