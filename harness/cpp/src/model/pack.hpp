// The pack that this program is part of.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "judge/expectation.hpp"
#include "model/types.hpp"
#include "system/files.hpp"

namespace repro {

struct Pack {
  std::string matrix;
  bool for_gpu = false;  // Its targets were named or detected.
  std::vector<CompilerInfo> compilers;
  std::map<std::string, About> repros;
  Expectations expectations;
  std::vector<Cell> cells;
};

fs::path pack_folder();
fs::path blob_path(const std::string& blob);

/// Refuses a pack with a missing or changed file, by that file's name.
Pack open_pack();

}  // namespace repro
