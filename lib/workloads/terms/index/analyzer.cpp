#include "lib/workloads/terms/index/analyzer.hpp"

#include <bit>
#include <utility>

#include "lib/base/ascii.hpp"

namespace equirun::terms {
namespace {

const char* end_of(std::string_view text) {
  return text.data() + text.size();
}

}  // namespace

void Analyzer::split(std::string_view text, const text::Dictionary& dictionary) {
  const std::span<const text::Word> words = tokenizer_.split(text);
  dictionary.find(tokenizer_.normalized(), words, names_);
  size_ = 0;
  if (words_.size() < words.size() + names_.size()) {
    words_.resize(words.size() + names_.size());
    flags_.resize(words_.size());
  }
  const auto add = [&](std::string_view word, std::uint32_t flags) {
    words_[size_] = word;
    flags_[size_++] = flags;
  };

  auto name = names_.begin();
  const char* word_end = tokenizer_.normalized().data();
  const char* name_end = word_end;
  for (const text::Word& word : words) {
    for (; name != names_.end() && name->text.data() < end_of(word.text); ++name) {
      add(name->name, TOKEN_NAME);
      name_end = end_of(name->text);
    }
    const bool uncounted = !word.is_term || word.text.data() < name_end;
    add(word.text, (uncounted ? TOKEN_UNCOUNTED : 0) | (word.text.data() < word_end ? TOKEN_OVERLAPS : 0));
    word_end = end_of(word.text);
  }
}

void Analyzer::add_tokens(const Vocabulary::Reader& known, Batch& batch) {
  std::vector<std::uint32_t>& all = batch.tokens.items;
  const std::size_t first = all.size();
  all.resize(first + size_);
  const std::span<std::uint32_t> tokens = std::span(all).subspan(first);
  known.words.find(std::span(words_).first(size_), tokens);

  // The table is large even for a short post, since a collision costs a mispredicted branch.
  const std::size_t slots = std::bit_ceil(std::max<std::size_t>(2 * size_, 1024));
  if (counted_.size() < slots) counted_.resize(slots);
  const std::uint64_t post = ++posts_;
  const auto counted_before = [&](std::uint32_t word) {
    constexpr std::uint32_t golden_ratio = 0x9e3779b9;
    const std::uint64_t entry = post << 32 | word;
    std::size_t at = std::uint64_t{word * golden_ratio} * slots >> 32;
    // Probes on while the slot holds another word of this post, in which case only its low half differs.
    while ((counted_[at] ^ entry) - 1 < UINT32_MAX) at = (at + 1) & (slots - 1);
    return std::exchange(counted_[at], entry) == entry;
  };

  for (std::size_t index = 0; index < size_; ++index) {
    std::uint32_t word = tokens[index];
    if (word >= known.size) {
      word = known.size + batch.new_words.intern(words_[index]);
      batch.new_tokens.push_back(first + index);
    }
    const bool repeat = (flags_[index] & TOKEN_UNCOUNTED) == 0 && counted_before(word);
    tokens[index] = flags_[index] | word << 1 | (repeat ? TOKEN_REPEAT : 0);
  }
  batch.tokens.end_row();
}

void Analyzer::analyze(const io::RecordBatch& records, const Analysis& analysis, Batch& batch) {
  const Settings& settings = analysis.settings;
  const Vocabulary::Reader known = analysis.vocabulary.read();
  io::TimeParser times(settings.zone, settings.time_format, analysis.warnings);
  batch.reset(settings.kept_columns.size(), known.size);
  for (std::size_t record = 0; record < records.size(); ++record) {
    auto field = records[record].begin();
    split(*field, analysis.dictionary);
    add_tokens(known, batch);
    batch.texts.add_row(*field++);
    if (settings.has_ids()) batch.ids.add_row(*field++);
    for (Batch::Column& column : batch.columns)
      column.codes.push_back(column.values.intern(io::trim(*field++)));
    if (settings.has_times()) batch.times.push_back(times.parse(*field, records.places[record]));
  }
  batch.date_order = times.evidence();
}

}  // namespace equirun::terms
