#include "run/selection.hpp"

#include <fnmatch.h>

#include <set>

#include "system/error.hpp"

namespace repro {

void select_cells(Pack& pack, const RunOptions& options) {
  const auto keep = [&](const std::vector<std::string>& wishes, const char* what, auto matches) {
    std::set<std::string> chosen;
    for (const std::string& wish : wishes) {
      bool found = false;
      for (const Cell& cell : pack.cells) {
        if (!matches(wish, cell)) continue;
        chosen.insert({cell.id, cell.control});
        found = true;
      }
      if (!found) throw Error(std::string("no ") + what + " in the pack matches '" + wish + "'");
    }
    if (wishes.empty()) return;
    std::erase_if(pack.cells, [&](const Cell& cell) { return !chosen.contains(cell.id); });
  };
  const auto glob = [](const std::string& wish, const std::string& name) {
    return fnmatch(wish.c_str(), name.c_str(), 0) == 0;
  };
  keep(options.only, "repro", [&](const std::string& wish, const Cell& cell) {
    return glob(wish, cell.repro) ||
           glob(wish, pack.repros.at(cell.repro).component + '/' + cell.repro);
  });
  keep(options.cells, "cell",
       [&](const std::string& wish, const Cell& cell) { return glob(wish, cell.id); });
}

void drop_repros_without_cells(Pack& pack) {
  std::set<std::string> left;
  for (const Cell& cell : pack.cells) left.insert(cell.repro);
  std::erase_if(pack.repros, [&](const auto& repro) { return !left.contains(repro.first); });
}

}  // namespace repro
