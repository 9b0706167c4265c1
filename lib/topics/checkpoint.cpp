#include "lib/topics/checkpoint.hpp"

#include <fmt/format.h>

#include <cstring>
#include <equirun/version.hpp>
#include <filesystem>

#include "lib/io/diagnostics.hpp"
#include "lib/store/tensor_file.hpp"
#include "lib/support/digest.hpp"

namespace equirun::topics {

namespace {

constexpr store::FileFormat checkpoint_format{"equirun topic checkpoint", 1, true};

constexpr std::array stored_tables{
    std::pair(Table::documents, "doc_topic"), std::pair(Table::words, "word_topic"),
    std::pair(Table::inverse_totals, "inverse_totals"), std::pair(Table::shares, "shares")};

std::string corpus_fingerprint(const Corpus& corpus) {
  Digest digest;
  digest.add_values(corpus.offsets);
  for_each_document(corpus, 1, [&](std::size_t document, unsigned /*worker*/) {
    digest.add_values(corpus.document(document));
  });
  return fmt::format("{} documents, {} words, digest {:.16}", corpus.documents(), corpus.vocabulary_size,
                     digest.text());
}

std::string seeds_fingerprint(const Problem& problem) {
  std::string text;
  for (const std::vector<std::uint32_t>& words : problem.seeds())
    text += fmt::format("{};", fmt::join(words, ","));
  return text.empty() ? "none" : fmt::format("digest {:.16}", digest_of({std::as_bytes(std::span(text))}));
}

/// Reads the elements from `first` on, which need not be whole rows.
template <class Stored>
void copy_out(Trainer& trainer, Table table, std::uint64_t first, std::span<std::byte> out) {
  const std::size_t topics = trainer.problem.topics();
  const std::size_t count = out.size() / sizeof(Stored);
  std::vector<double> rows(round_up(first % topics + count, topics));
  trainer.read(table, first / topics, rows);
  std::vector<Stored> values(count);
  std::transform(&rows[first % topics], &rows[first % topics] + count, values.begin(),
                 [](double value) { return static_cast<Stored>(value); });
  std::memcpy(out.data(), values.data(), out.size());
}

template <class Stored>
void copy_in(const store::Tensor& tensor, std::size_t first, std::span<double> out) {
  std::copy_n(reinterpret_cast<const Stored*>(tensor.bytes.data()) + first, out.size(), out.begin());
}

store::Tensor doubles_tensor(const std::vector<double>& values) {
  return {"F64", {values.size()}, std::as_bytes(std::span(values))};
}

}  // namespace

Checkpoint::Checkpoint(Trainer& trainer) : trainer_(trainer), path_(trainer.problem.options().checkpoint) {
  const Problem& problem = trainer.problem;
  const TopicOptions& options = problem.options();
  const auto prior = [](bool learned, double value) {
    return fmt::format("{}{}", learned ? "auto from " : "", value);
  };
  settings_ = {
      {"corpus", corpus_fingerprint(problem.corpus())},
      {"model", problem.model() != nullptr ? problem.model()->training.digest : "none"},
      {"--method", fmt::format("{} ({})", method_name(options.method), workload_name(options.method))},
      {"--topics", std::to_string(options.topics)},
      {"--precision", options.double_precision ? "double" : "single"},
      {"--math", trainer.math() == Math::fast ? "fast" : "exact"},
      {"--alpha", prior(options.learn_alpha, problem.first_priors().alpha[0])},
      {"--beta", prior(options.learn_beta, problem.first_priors().beta)},
      {"--holdout", fmt::format("{}", options.holdout)},
      {"--seed", std::to_string(options.seed)},
      {"--seed-words", seeds_fingerprint(problem)},
      {"--seed-weight", problem.seeds().empty() ? "unused" : fmt::format("{}", options.seed_weight)}};
}

void Checkpoint::save(const Position& position) const {
  store::TensorSet set;
  for (const auto& [name, value] : settings_) set.metadata["setting " + name] = value;
  set.metadata["equirun_version"] = version();
  set.metadata["iterations"] = std::to_string(position.sweeps);
  set.metadata["beta"] = fmt::format("{}", position.priors.beta);

  std::vector<std::uint32_t> sweeps(position.scores.size());
  std::vector<double> likelihoods(sweeps.size());
  std::ranges::transform(position.scores, sweeps.begin(), &Score::sweep);
  std::ranges::transform(position.scores, likelihoods.begin(), &Score::likelihood);
  set.tensors = {{"alpha", doubles_tensor(position.priors.alpha)},
                 {"scored_sweeps", {"U32", {sweeps.size()}, std::as_bytes(std::span(sweeps))}},
                 {"log_likelihoods", doubles_tensor(likelihoods)}};
  const bool doubles = trainer_.problem.options().double_precision;
  for (const auto& stored : stored_tables) {
    set.tensors[stored.second] = {.type = doubles ? "F64" : "F32",
                                  .shape = {trainer_.rows(stored.first), trainer_.problem.topics()},
                                  .produce = [&](std::uint64_t first, std::span<std::byte> out) {
                                    (doubles ? copy_out<double> : copy_out<float>)(trainer_, stored.first,
                                                                                   first, out);
                                  }};
  }
  // On one thread, which the device belongs to.
  store::write_tensors(path_, checkpoint_format, set, 1);
}

bool Checkpoint::load(Position& position) const {
  std::error_code error;
  if (!std::filesystem::exists(path_, error) && !error) return false;
  store::TensorFile file(path_, checkpoint_format, store::TensorFile::Unverified{});
  file.verify({.threads = trainer_.problem.options().threads, .stay_resident = false});

  for (const auto& [name, value] : settings_) {
    const std::string& then = file.text("setting " + name);
    require(then == value, "cannot resume from {}: its {} is {}, and this run's is {}", io::printable(path_),
            name, io::printable(then), value);
  }

  const std::size_t topics = trainer_.problem.topics();
  file.read_number("iterations", position.sweeps);
  file.read_number("beta", position.priors.beta);
  position.priors.alpha = file.elements<double>("alpha", "F64", 1);
  const auto sweeps = file.elements<std::uint32_t>("scored_sweeps", "U32", 1);
  const auto likelihoods = file.elements<double>("log_likelihoods", "F64", 1);
  if (position.priors.alpha.size() != topics || sweeps.size() != likelihoods.size())
    file.reject_damaged("a tensor has the wrong shape");
  for (std::size_t index = 0; index < sweeps.size(); ++index)
    position.scores.push_back({sweeps[index], likelihoods[index]});

  const bool doubles = trainer_.problem.options().double_precision;
  for (const auto& [table, name] : stored_tables) {
    const store::Tensor& tensor = file.tensor(name, doubles ? "F64" : "F32", 2);
    if (tensor.shape != std::vector<std::uint64_t>{trainer_.rows(table), topics})
      file.reject_damaged("a tensor has the wrong shape");
    trainer_.write_all(table, [&](std::size_t first, std::span<double> rows) {
      (doubles ? copy_in<double> : copy_in<float>)(tensor, first * topics, rows);
      file.release();
    });
  }
  trainer_.take_up(position.priors);
  return true;
}

}  // namespace equirun::topics
