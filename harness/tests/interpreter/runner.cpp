// runner PROGRAM [survey] < LAUNCHES: the interpreter alone, with nothing of the harness.
//
// A launch is a line, as probes/builds.py writes it. Each is answered by a line: "ok" and then the
// output's bytes, "error NUMBER" or "refused REASON". A survey trusts every form and has a large
// budget, and lists the forms that ran on standard error.
#include <cfenv>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>

#include "interpreter/device.hpp"
#include "interpreter/program.hpp"
#include "interpreter/refusal.hpp"

using namespace repro::interpreter;

namespace {

void list_form(const std::string& form) {
  static std::set<std::string> listed;
  if (listed.insert(form).second) std::cerr << form + '\n';
}

/// False if the device is of no more use.
bool answer(Device& device, const std::string& line) {
  std::istringstream words(line);
  std::string kernel;
  std::string cases;
  Shape shape{};
  std::size_t size = 0;
  u64 extra = 0;
  words >> kernel >> shape.grid[0] >> shape.grid[1] >> shape.grid[2] >> shape.block[0] >>
      shape.block[1] >> shape.block[2] >> shape.shared_bytes >> size >> extra >> cases;
  device.write_variable("cases", from_hex(cases));
  std::vector<u8> output(size);
  const std::array arguments{device.allocate(output), extra};
  try {
    if (const int status = device.launch(kernel, shape, arguments); status != 0) {
      std::cout << "error " << status << '\n';
      return false;
    }
    device.read(arguments[0], output);
    std::cout << "ok\n" << std::string(output.begin(), output.end());
  } catch (const Refusal& refusal) {
    std::cout << "refused " << refusal.what() << '\n';
  }
  device.release(arguments[0]);
  return true;
}

}  // namespace

int main(int count, char** arguments) {
  std::fesetround(FE_UPWARD);  // Which must change nothing.
  std::ios::sync_with_stdio(false);
  std::ostringstream program;
  program << std::ifstream(arguments[1]).rdbuf();
  std::unique_ptr<Device> device;
  for (std::string line; std::getline(std::cin, line);) {
    if (!device) {
      device = count > 2 ? std::make_unique<Device>(program.str(), list_form, 200'000'000)
                         : std::make_unique<Device>(program.str());
    }
    if (!answer(*device, line)) device.reset();
    std::cout.flush();
  }
}
