#include "model/pack.hpp"

#include <sstream>

#include "model/checksum.hpp"
#include "model/json.hpp"
#include "system/error.hpp"

namespace repro {
namespace {

constexpr int pack_format = 1;

void verify_files() {
  std::istringstream listing(read_file(pack_folder() / "checksums"));
  bool lists_manifest = false;
  std::uint32_t wanted = 0;
  for (std::string name; listing >> std::hex >> wanted >> name;) {
    const std::string content = read_file(pack_folder() / name);
    if (checksum_of(content) != wanted) {
      throw Error(name + " has changed");
    }
    lists_manifest = name == "manifest.json";
  }
  // The manifest is listed last, so this also notices a list that was cut short.
  if (!lists_manifest) throw Error("checksums is incomplete");
}

}  // namespace

fs::path pack_folder() { return own_program().parent_path(); }

fs::path blob_path(const std::string& blob) { return pack_folder() / "blobs" / blob; }

Pack open_pack() {
  try {
    verify_files();
  } catch (const Error& error) {
    throw Error("the pack " + pack_folder().string() + " is damaged: " + error.what());
  }
  const Json manifest = Json::parse(read_file(pack_folder() / "manifest.json"));
  if (manifest.at("format") != pack_format) {
    throw Error("the pack has format " + manifest.at("format").dump() + ", which is unknown");
  }
  return {manifest.at("matrix"),
          manifest.value("for_gpu", false),
          manifest.at("compilers"),
          manifest.at("repros"),
          parse_expectations(manifest.at("expectations")),
          manifest.at("cells")};
}

}  // namespace repro
