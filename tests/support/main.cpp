#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>

#include "tests/support/skip.hpp"

namespace {

struct Tally {
  int assertions = 0;
  int skips = 0;
};

Tally& tally() {
  static Tally instance;
  return instance;
}

struct CountAssertions : doctest::IReporter {
  explicit CountAssertions(const doctest::ContextOptions& /*options*/) {}
  void test_run_end(const doctest::TestRunStats& stats) override { tally().assertions = stats.numAsserts; }

  void report_query(const doctest::QueryData& /*query*/) override { tally().assertions = 1; }
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*error*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
};

}  // namespace

REGISTER_LISTENER("count_assertions", 1, CountAssertions);

void equirun::test::skip(std::string_view reason) {
  ++tally().skips;
  std::cout << "SKIPPED: " << reason << '\n';
}

// A program that checked nothing never passes: it is skipped (77, for CTest) if it said why, or else fails.
int main(int argc, char** argv) {
  const int status = doctest::Context(argc, argv).run();
  if (status != 0 || tally().assertions > 0) return status;
  return tally().skips > 0 ? 77 : 1;
}
