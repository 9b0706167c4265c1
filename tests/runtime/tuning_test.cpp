#include <cstdlib>

#include "runtime/core/tuning_file.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/files.hpp"

using namespace equirun;

namespace {

/// Opens the CPU with a tuning folder of its own.
struct TuningFolder {
  TuningFolder() { setenv("EQUIRUN_TUNING_DIR", folder.path().c_str(), 1); }
  TuningFolder(const TuningFolder&) = delete;
  TuningFolder& operator=(const TuningFolder&) = delete;
  ~TuningFolder() { setenv("EQUIRUN_TUNING_DIR", "", 1); }

  Device open(const DeviceInfo& info, DeviceOptions options = {}) {
    options.warn = [this](const std::string& line) { warnings.push_back(line); };
    return Device(info, options);
  }

  test::TempDir folder;
  DeviceInfo cpu = find_device("cpu");
  std::vector<std::string> warnings;
  TunedSettings settings{{"a.size", 64}, {"b.size", 2}};
};

}  // namespace

TEST_CASE_FIXTURE(TuningFolder, "saved settings serve one device, driver and shape from then on") {
  CHECK(open(cpu).tuning().empty());
  detail::TuningFile(open(cpu)).save(settings);
  CHECK(open(cpu).tuning() == settings);
  CHECK(open(cpu, {.threads = 1}).tuning() == settings);
  CHECK(open(cpu, {.tuning = TunedSettings()}).tuning().empty());
  CHECK(open(cpu, {.shape = Shape::gpu}).tuning().empty());
  cpu.driver += ".1";
  CHECK(open(cpu).tuning().empty());
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(TuningFolder, "a damaged tuning file gives a warning and the defaults") {
  const detail::TuningFile file(open(cpu));
  file.save(settings);
  const std::string whole = test::read_file(file.path());
  std::string altered = whole;
  altered[whole.find("= 64") + 2] = '3';
  for (const std::string& damaged :
       {std::string(), whole.substr(0, whole.size() - 2), altered, std::string(1 << 20, '\0')}) {
    folder.write(file.path().filename().string(), damaged);
    warnings.clear();
    CHECK(open(cpu).tuning().empty());
    REQUIRE(warnings.size() == 1);
    CHECK_CONTAINS(warnings[0], file.path().string() + " is damaged");
  }
}

TEST_CASE_FIXTURE(TuningFolder, "a tuning file of format 1 is found and read") {
  cpu.name = "Processor";
  cpu.platform = "Platform";
  cpu.driver = "1.0";
  std::filesystem::copy(EQUIRUN_STORED_DIR "/tuning_v1", folder.path());
  CHECK(open(cpu).tuning() == TunedSettings{{"sort.bucket_kib", 128}, {"topics.runs_per_core", 8}});
}
