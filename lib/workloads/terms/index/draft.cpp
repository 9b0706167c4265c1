#include "lib/workloads/terms/index/draft.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <equirun/corpus.hpp>
#include <utility>

#include "lib/workloads/terms/index_data.hpp"

namespace equirun::terms {
namespace {

/// A segment is sorted by one thread, in 16 bytes a token.
constexpr std::uint64_t full_segment_tokens = std::uint64_t{1} << 21;

/// `kept` ascends.
template <class T>
void keep_only(std::vector<T>& values, std::span<const std::size_t> kept) {
  if (values.empty()) return;
  for (std::size_t index = 0; index < kept.size(); ++index) values[index] = values[kept[index]];
  values.resize(kept.size());
}

template <class T>
void keep_only(store::Rows<T>& rows, std::span<const std::size_t> kept) {
  if (rows.size() == 0) return;
  std::uint64_t end = 0;
  for (std::size_t index = 0; index < kept.size(); ++index) {
    const std::span<const T> row = rows[kept[index]];
    if (!row.empty()) std::memmove(&rows.items[end], row.data(), row.size_bytes());
    rows.starts[index] = std::exchange(end, end + row.size());
  }
  rows.starts.resize(kept.size() + 1);
  rows.starts.back() = end;
  rows.items.resize(end);
}

void widen(Draft::TimeSpan& span, std::int64_t time) {
  if (time != io::no_time) span = {std::min(span.first, time), std::max(span.last, time)};
}

}  // namespace

std::size_t SeenPosts::slots_for(std::size_t more) const {
  return std::max(slots_.size(), std::bit_ceil((size_ + more) * 4 / 3 + 1));
}

std::size_t SeenPosts::peak_bytes(std::size_t more) const {
  const std::size_t slots = slots_for(more);
  return (slots > slots_.size() ? slots + slots_.size() : slots) * sizeof(Hash128);
}

bool SeenPosts::insert(Hash128 hash) {
  std::size_t at = hash.low & (slots_.size() - 1);
  while (slots_[at] != hash && slots_[at] != Hash128{}) at = (at + 1) & (slots_.size() - 1);
  return std::exchange(slots_[at], hash) != hash;
}

std::vector<std::size_t> SeenPosts::add(const store::Rows<std::uint32_t>& tokens) {
  if (const std::size_t slots = slots_for(tokens.size()); slots > slots_.size()) {
    for (const Hash128 hash : std::exchange(slots_, PageVector<Hash128>(slots))) insert(hash);
  }
  words_.resize(tokens.items.size());
  std::ranges::transform(tokens.items, words_.begin(), [](std::uint32_t token) { return TOKEN_WORD(token); });
  hashes_.clear();
  for (std::size_t post = 0; post < tokens.size(); ++post) {
    const std::span words = std::span(words_).subspan(tokens.starts[post], tokens[post].size());
    hashes_.push_back(hash_of(std::as_bytes(words)));
    __builtin_prefetch(&slots_[hashes_.back().low & (slots_.size() - 1)]);
  }
  std::vector<std::size_t> kept;
  for (std::size_t post = 0; post < tokens.size(); ++post) {
    if (tokens[post].empty() || insert(hashes_[post])) kept.push_back(post);
  }
  size_ += kept.size();
  return kept;
}

Draft::Draft(const Settings& settings, MemoryBudget& budget)
    : tokens(budget.spills()),
      texts(budget.spills()),
      ids(budget.spills()),
      times(budget.spills()),
      duplicates(budget.spills()),
      budget_(budget) {
  while (columns.size() < settings.kept_columns.size())
    columns.push_back({{}, store::Spill<std::uint32_t>(budget.spills())});
  if (settings.deduplicate) seen_.emplace();
}

std::uint64_t Draft::peak_bytes(const Batch& more) const {
  std::uint64_t bytes = vocabulary.words().peak_bytes(more.new_words.extent());
  for (std::size_t column = 0; column < more.columns.size(); ++column)
    bytes += columns[column].values.peak_bytes(more.columns[column].values.extent());
  return bytes + (seen_ ? seen_->peak_bytes(more.size()) : 0);
}

void Draft::number_words(Batch& batch) {
  vocabulary.add(batch.new_words, new_ids_);
  require(vocabulary.words().size() <= Corpus::max_words,
          "the posts have more distinct words than the limit of {}", Corpus::max_words);
  for (const std::size_t place : batch.new_tokens) {
    std::uint32_t& token = batch.tokens.items[place];
    token = with_word(token, new_ids_[TOKEN_WORD(token) - batch.known_words]);
  }
}

void Draft::remove_duplicates(Batch& batch) {
  const std::vector<std::size_t> kept = seen_->add(batch.tokens);
  if (kept.size() == batch.size()) return;
  std::vector<std::uint32_t> posts_before;
  for (std::size_t post = 0, next = 0; post < batch.size(); ++post) {
    if (next < kept.size() && kept[next] == post) {
      ++next;
    } else {
      posts_before.push_back(static_cast<std::uint32_t>(posts() + next));
    }
  }
  duplicates.append(posts_before);
  keep_only(batch.tokens, kept);
  keep_only(batch.texts, kept);
  keep_only(batch.ids, kept);
  keep_only(batch.times, kept);
  for (Batch::Column& column : batch.columns) keep_only(column.codes, kept);
}

void Draft::cut_segments(const store::Rows<std::uint32_t>& more) {
  for (std::uint64_t post = round_up(posts() + 1, 64); post <= posts() + more.size(); post += 64) {
    const Boundary next{post, tokens.items.size() + more.starts[post - posts()]};
    if (next.post - boundaries.back().post == Postings::max_segment_posts ||
        next.token - boundaries.back().token >= full_segment_tokens) {
      boundaries.push_back(next);
    }
  }
}

void Draft::number_values(Batch::Column& more, text::Lexicon& values) {
  // Only the values of kept posts are added, so that a removed duplicate leaves no unused value.
  new_ids_.assign(more.values.size(), text::Lexicon::absent);
  for (std::uint32_t& code : more.codes) {
    if (new_ids_[code] == text::Lexicon::absent) new_ids_[code] = values.intern(more.values[code]);
    code = new_ids_[code];
  }
}

void Draft::append(Batch& batch, std::uint64_t other_bytes) {
  budget_.claim(other_bytes + peak_bytes(batch),
                batch.texts.items.size() + batch.tokens.items.size() * sizeof(std::uint32_t));
  date_order.add(batch.date_order);
  number_words(batch);
  if (seen_) remove_duplicates(batch);
  require(posts() + batch.size() <= max_posts, "there are more posts than the limit of {}", max_posts);

  cut_segments(batch.tokens);
  tokens.append(batch.tokens, batch.copies);
  texts.append(batch.texts, batch.copies);
  ids.append(batch.ids, batch.copies);
  for (std::size_t column = 0; column < batch.columns.size(); ++column) {
    number_values(batch.columns[column], columns[column].values);
    columns[column].codes.append(batch.columns[column].codes, batch.copies);
  }
  times.append(batch.times, batch.copies);
  for (const io::TimeReadings time : batch.times) {
    widen(day_first_span, time.day_first);
    widen(month_first_span, time.month_first);
  }
}

void Draft::close() {
  if (boundaries.back().post < posts()) boundaries.push_back({posts(), tokens.items.size()});
  seen_.reset();
}

}  // namespace equirun::terms
