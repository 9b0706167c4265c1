// Chooses the method, fits a query into the device's memory, and runs it.
#include <algorithm>

#include "lib/primitives/tally.hpp"
#include "lib/support/require.hpp"
#include "lib/terms/device/pipeline.hpp"
#include "lib/terms/device/programs.hpp"
#include "lib/terms/device/ranker.hpp"

namespace equirun::terms {

namespace {

constexpr std::size_t small_buffers_bytes = 96 << 10;
constexpr std::size_t least_piece = 1024;
constexpr std::size_t table_bytes_per_word = 2 * sizeof(u32);
/// Two tables and a sorted ranking.
constexpr std::size_t most_bytes_per_word = 2 * table_bytes_per_word + 25;

class DeviceCounter : public Counter {
 public:
  DeviceCounter(Device& device, const Collection& collection, const StopWords& stop_words,
                const CounterOptions& options)
      : device_(device),
        collection_(collection),
        max_piece_(std::min<std::size_t>(options.max_piece, device.info().max_buffer_bytes / sizeof(u64))),
        primitives_(device),
        launcher_(primitives_.launcher()),
        pieces_(device, collection),
        pipeline_(primitives_, collection.words()),
        ranker_(primitives_) {
    require_room((collection.words() + stop_words.listed.size()) * sizeof(u32) +
                 collection.words() * (table_bytes_per_word + sizeof(u32)));
    std::vector<u32> word_posts(collection.words());
    for (std::size_t word = 0; word < word_posts.size(); ++word)
      word_posts[word] =
          collection.word_posts[word] < stop_words.least_posts ? 0 : narrow<u32>(collection.word_posts[word]);
    for (const u32 word : stop_words.listed) word_posts[word] = 0;
    word_posts_ = device.upload<u32>(word_posts);
    stop_words_ = device.upload<u32>(stop_words.listed);
    if (options.resident) try_to_reside();
  }

  Counted hottest(const CountRequest& request) override {
    Counted counted{.method = choose_method(request)};
    const bool sorting = counted.method == TermMethod::sort;
    const std::size_t tables = request.previous != nullptr ? 2 : 1;
    plan(collection_.words() *
             (tables * table_bytes_per_word + Ranker::bytes_per_candidate(request, counted.method)),
         Pieces::bytes_per_unit + (sorting ? Pipeline::bytes_per_unit : 0));

    Candidates candidates{.word_posts = word_posts_};
    if (request.previous != nullptr) {
      std::size_t unused = 0;
      candidates.previous =
          count_words(*request.previous, request.ranking.smoothed_baseline_posts, previous_table_, unused);
    }
    if (sorting) {
      sort_words(request.matches, candidates, counted.pieces);
    } else {
      candidates.bins = count_words(request.matches, request.ranking.matches, table_, counted.pieces);
    }
    counted.words = ranker_.best(candidates, request, counted.method);
    if (sorting && request.examples != 0 && !counted.words.empty()) look_up_examples(request, counted);
    return counted;
  }

  std::vector<u32> count_pairs(const PostSet& matches, std::span<const u32> words) override {
    const std::size_t bins = words.size() * words.size();
    plan(collection_.words() * sizeof(std::uint16_t) + bins * sizeof(u32), Pieces::bytes_per_unit);
    std::vector<std::uint16_t> places(collection_.words(), UINT16_MAX);
    for (std::size_t place = 0; place < words.size(); ++place)
      places[words[place]] = narrow<std::uint16_t>(place);
    const auto device_places = previous_table_.get<std::uint16_t>(device_, places.size());
    device_.write(device_places, places);
    return device_.download(tally(
        matches, matches.count(), bins, table_, [&](const Piece& piece, std::size_t groups, Out<u32> tables) {
          walk<In<std::uint16_t>, u32, Out<u32>>(launcher_, count_file(launcher_.tuning), "terms_count_pairs",
                                                 piece, piece.masks(), groups, device_places,
                                                 narrow<u32>(words.size()), tables);
        }));
  }

  [[nodiscard]] bool resident() const override { return pieces_.resident_size() != 0; }

 private:
  [[nodiscard]] u64 free_bytes() const { return device_.memory_budget() - device_.usage().memory_bytes; }

  /// Returns the bytes that are free beyond `bytes` and the small buffers.
  u64 require_room(u64 bytes) const {
    bytes += small_buffers_bytes;
    const u64 least = bytes + least_piece * (Pieces::bytes_per_unit + Pipeline::bytes_per_unit);
    require(
        least <= free_bytes(),
        "the tables for {} words need at least {}K of device memory, but there is {}K; see --device-memory",
        collection_.words(), divide_up(device_.usage().memory_bytes + least, 1024),
        device_.memory_budget() / 1024);
    return free_bytes() - bytes;
  }

  /// Posts stay on the device only if any query then still has room, and in pieces of a useful size.
  void try_to_reside() {
    const std::size_t whole = pieces_.whole_size();
    const std::size_t pair_table = max_paired_words * max_paired_words * sizeof(u32);
    const u64 taken = whole * Pieces::bytes_per_unit + collection_.words() * most_bytes_per_word +
                      pair_table + 2 * small_buffers_bytes;
    if (taken >= free_bytes()) return;
    const std::size_t fitting = (free_bytes() - taken) / (Pieces::bytes_per_unit + Pipeline::bytes_per_unit);
    if (fitting >= std::min({whole, max_piece_, std::size_t{1} << 20}))
      pieces_.make_resident(std::min(fitting, max_piece_));
  }

  /// Sets the size of the pieces, and what is left for speed.
  void plan(u64 fixed_bytes, std::size_t bytes_per_unit) {
    const std::size_t largest =
        resident() ? pieces_.resident_size() : std::min(max_piece_, pieces_.whole_size());
    // Scratch memory is kept for the next query, unless that could run short.
    if (fixed_bytes + largest * bytes_per_unit + 2 * small_buffers_bytes > free_bytes()) {
      table_ = {}, previous_table_ = {};
      primitives_.release_memory();
      pieces_.release_memory();
      pipeline_.release_memory();
      ranker_.release_memory();
    }
    const u64 room = require_room(fixed_bytes);
    piece_size_ = std::min(largest, room / bytes_per_unit);
    spare_bytes_ = room - piece_size_ * bytes_per_unit;
  }

  /// The count method takes time for every word of the index, and the sort method for its many launches.
  [[nodiscard]] TermMethod choose_method(const CountRequest& request) const {
    if (request.method != TermMethod::automatic) return request.method;
    const std::size_t words_per_token = launcher_.tuning.cpu_shape() ? 40 : 8;
    const std::size_t words_per_sort = launcher_.tuning.cpu_shape() ? 500'000 : 20'000'000;
    const bool few = words_per_sort + words_per_token * collection_.usual_tokens(request.ranking.matches) <
                     collection_.words();
    const bool roomy = collection_.words() * most_bytes_per_word < device_.memory_budget() / 4;
    return few && roomy && request.previous == nullptr ? TermMethod::sort : TermMethod::count;
  }

  /// Lets `launch` count each piece into tables of `bins`, and returns their sum.
  template <class Launch>
  In<u32> tally(const PostSet& matches, std::size_t posts, std::size_t bins, primitives::Scratch& scratch,
                const Launch& launch) {
    const std::size_t tokens = collection_.usual_tokens(posts);
    const std::size_t copies = primitives::tally_copies(launcher_, tokens, bins, spare_bytes_ / 2);
    const Out<u32> tables = scratch.get<u32>(device_, copies * bins);
    device_.zero(tables);
    pieces_.for_each(matches, piece_size_, [&](const Piece& piece) {
      launch(piece,
             primitives::tally_groups(launcher_, std::min(tokens, piece.tokens.size()) + 16 * piece.masks(),
                                      copies),
             tables);
      return true;
    });
    if (copies > 1) primitives::histogram_merge(launcher_, tables, tables.slice(0, bins));
    return tables.slice(0, bins);
  }

  In<u32> count_words(const PostSet& matches, std::size_t posts, primitives::Scratch& scratch,
                      std::size_t& pieces) {
    const std::size_t bins = 2 * collection_.words() + 1;
    const auto launch = [&](const Piece& piece, std::size_t groups, Out<u32> tables) {
      ++pieces;
      walk<u32, Out<u32>>(launcher_, count_file(launcher_.tuning), "terms_count_words", piece, piece.masks(),
                          groups, narrow<u32>(bins), tables);
    };
    return tally(matches, posts, bins, scratch, launch).slice(0, bins - 1);
  }

  /// One piece's runs are the candidates themselves. Those of several meet in a table of all words.
  void sort_words(const PostSet& matches, Candidates& candidates, std::size_t& pieces) {
    Out<u32> table;
    pieces_.for_each(matches, piece_size_, [&](const Piece& piece) {
      if (++pieces == 2) device_.zero(table = table_.get<u32>(device_, 2 * collection_.words()));
      if (pieces >= 2) pipeline_.add_to(table);
      pipeline_.run(piece, stop_words_, false);
      return true;
    });
    if (pieces > 1) pipeline_.add_to(table);
    candidates.bins = pieces > 1 ? table : pipeline_.bins();
    if (pieces == 1) candidates.runs = pipeline_.runs();
  }

  /// With several pieces, the sorted pairs are gone, so those of the chosen words are sorted again.
  void look_up_examples(const CountRequest& request, Counted& counted) {
    std::vector<u32> words;
    for (const CountedWord& word : counted.words) words.push_back(word.word);
    std::vector<std::vector<u64>> posts(words.size());
    if (counted.pieces == 1) {
      pipeline_.look_up(words, request.examples, posts);
    } else {
      std::vector<u32> sorted = words;
      std::ranges::sort(sorted);
      const Out<u32> list = table_.get<u32>(device_, sorted.size());
      device_.write(list, sorted);
      pieces_.for_each(request.matches, piece_size_, [&](const Piece& piece) {
        pipeline_.run(piece, list, true);
        pipeline_.look_up(words, request.examples, posts);
        return !std::ranges::equal(
            posts, counted.words, [&](const std::vector<u64>& found, const CountedWord& word) {
              return found.size() == std::min(request.examples, word.numbers.documents);
            });
      });
    }
    for (std::size_t index = 0; index < words.size(); ++index)
      counted.words[index].examples = std::move(posts[index]);
  }

  Device& device_;
  Collection collection_;
  std::size_t max_piece_;
  Primitives primitives_;
  primitives::Launcher& launcher_;
  Pieces pieces_;
  Pipeline pipeline_;
  Ranker ranker_;
  Buffer<u32> word_posts_;
  Buffer<u32> stop_words_;
  primitives::Scratch table_, previous_table_;

  std::size_t piece_size_ = 0;
  u64 spare_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Counter> device_counter(Device& device, const Collection& collection,
                                        const StopWords& stop_words, const CounterOptions& options) {
  return std::make_unique<DeviceCounter>(device, collection, stop_words, options);
}

}  // namespace equirun::terms
