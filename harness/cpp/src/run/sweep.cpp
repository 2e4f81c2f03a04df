#include "run/sweep.hpp"

#include <iostream>
#include <set>

#include "model/pack.hpp"
#include "run/run.hpp"
#include "system/confinement.hpp"

namespace repro {

int run_sweep() {
  const Pack pack = open_pack();
  std::set<std::string> subjects;
  for (const Cell& cell : pack.cells) {
    if (cell.role == "subject") subjects.insert(cell.id);
  }
  std::cerr << confinement_warning();
  RunOptions options;
  options.results = pack_folder() / "results/results.jsonl";
  fs::create_directory(options.results.parent_path());

  std::set<Outcome> outcomes;
  for (const CellResult& cell : run_opened_pack(pack, options).cells) {
    if (!subjects.contains(cell.id)) continue;
    const Observation& seen = cell.observation;
    outcomes.insert(seen.status);
    std::string said = "skipped: " + seen.reason;
    if (seen.status == Outcome::pass) said = "pass";
    if (seen.status == Outcome::fail) said = "fail: " + seen.failures.at(0).got;
    std::cout << cell.toolkit << ' ' << said << '\n';
  }
  std::cout << "That is by exit status alone. For the whole sweep, copy results/ back into the "
               "pack and run:\n  cuda-repros sweep PACK\n";
  if (outcomes.contains(Outcome::fail)) return 1;
  return outcomes.contains(Outcome::pass) ? 0 : 2;
}

}  // namespace repro
