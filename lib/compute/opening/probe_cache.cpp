#include "lib/compute/opening/probe_cache.hpp"

#include <fmt/core.h>

#include <equirun/version.hpp>
#include <mutex>

#include "runtime/core/backend.hpp"
#include "runtime/core/fork.hpp"
#include "runtime/core/user_files.hpp"

namespace equirun::opening {

namespace {

/// Those of this process, so that each probe runs once even if the cache is off or cannot be written.
class OwnAnswers {
 public:
  std::optional<Answer> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = answers_.find(key);
    return found != answers_.end() ? std::optional(found->second) : std::nullopt;
  }

  void add(const std::string& key, const Answer& answer) {
    const std::scoped_lock lock(mutex_);
    answers_.emplace(key, answer);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Answer> answers_;
};

constexpr std::string_view passed_mark = "passed: ", failed_mark = "failed: ";

}  // namespace

Answer answer_of(const Probe& probe, const DeviceInfo& info, const DeviceOptions& options,
                 OldFailures old_failures) {
  detail::require_unforked();          // Before the lock, which a child may find taken for ever.
  static auto& own = *new OwnAnswers;  // Never freed, since a thread may open a device during exit.
  const std::string key = detail::hash_text(
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", version(), info.platform, info.name, info.driver,
                  info.compute_units, probe.conditions, probe.source.with_defines()));
  if (const std::optional<Answer> known = own.find(key)) return *known;

  const detail::CacheEntry entry(options.cache_directory, key + ".probe");
  const auto stored = [&]() -> std::optional<Answer> {
    const std::string text = entry.read().value_or("");
    if (text.starts_with(passed_mark)) return Answer{true, text.substr(passed_mark.size())};
    if (text.starts_with(failed_mark) && old_failures == OldFailures::trust)
      return Answer{false, text.substr(failed_mark.size())};
    return std::nullopt;
  };
  if (const std::optional<Answer> known = stored()) return *known;

  // The program is not cached, since only its answer is needed again.
  const DeviceOptions plain{
      .shape = options.shape, .threads = options.threads, .cache_directory = "", .tuning = TunedSettings()};
  Device device(info, backend::open(info, plain), plain);
  Answer answer = probe.run(device);
  // Processes that start together should agree on a timing, so the first to finish decides.
  if (const std::optional<Answer> known = stored()) return *known;
  entry.write(std::string(answer.passed ? passed_mark : failed_mark) + answer.detail);
  own.add(key, answer);
  return answer;
}

}  // namespace equirun::opening
