#include "worker/replay.hpp"

#include "model/json.hpp"
#include "system/error.hpp"
#include "system/files.hpp"
#include "worker/checking_session.hpp"
#include "worker/numbers.hpp"

namespace repro {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replay::Region, symbol, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replay::Word, bits, region)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replay::Element, region, offset, want)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replay, cell, kernel, grid, block, shared_bytes, regions,
                                   contents, parameters, element, unwanted)

namespace {

constexpr NumberType byte = number_type<unsigned char>;

std::vector<Words> parameters_of(const Replay& replay, const std::vector<std::uint64_t>& starts) {
  std::vector<Words> parameters;
  for (const auto& given : replay.parameters) {
    Words& words = parameters.emplace_back();
    for (const auto& [bits, region] : given) {
      words.push_back(bits + (region < 0 ? 0 : starts.at(static_cast<std::size_t>(region))));
    }
  }
  return parameters;
}

// An edit can take members from an object, and so leave it more words than it needs.
void fit(std::vector<Words>& parameters, const std::vector<std::size_t>& sizes) {
  if (sizes.size() != parameters.size()) throw Error("the kernel has other parameters");
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const std::size_t needed = (sizes[index] + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t);
    if (needed > parameters[index].size()) throw Error("a parameter is larger than its argument");
    parameters[index].resize(needed);
  }
}

}  // namespace

Replay decode_replay(const std::string& line) { return Json::parse(line); }

void CheckingSession::repeat(const Replay& replay) {
  const std::string contents = read_file(replay.contents);
  std::span rest(reinterpret_cast<const unsigned char*>(contents.data()), contents.size());
  std::vector<std::uint64_t> starts;
  for (const auto& [symbol, size] : replay.regions) {
    if (size > rest.size()) throw Error(replay.contents + " is cut short");
    if (!symbol.empty()) write_symbol(symbol.c_str(), {byte, size, rest.data()});
    starts.push_back(symbol.empty() ? upload(rest.first(size)) : 0);
    rest = rest.subspan(size);
  }

  const char* kernel = replay.kernel.c_str();
  auto parameters = parameters_of(replay, starts);
  if (const auto sizes = parameter_sizes(kernel)) fit(parameters, *sizes);
  const auto extent = [](const auto& sides) { return Extent(sides[0], sides[1], sides[2]); };
  const Launch shape{extent(replay.grid), extent(replay.block), replay.shared_bytes};
  require("launch", start(kernel, shape, parameters));
  if (!replay.unwanted.empty()) check_text("printed", printed(), replay.unwanted, false);

  const auto& [region, offset, want] = replay.element;
  const std::string& symbol = replay.regions.at(region).symbol;
  std::vector<unsigned char> got(offset + want.size());
  if (symbol.empty()) {
    download(starts[region], got);
  } else {
    read_symbol(symbol.c_str(), got);
  }
  auto failure = compare({byte, want.size(), &got.at(offset)}, {byte, want.size(), want.data()}, 0);
  if (failure) failure->check = "element";
  conclude(failure);
}

}  // namespace repro
