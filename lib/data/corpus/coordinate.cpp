// UCI bag of words and Matrix Market: a header of three sizes, then lines of document, word and count.

#include <algorithm>
#include <array>

#include "lib/data/corpus/count_formats.hpp"
#include "lib/data/corpus/number_scanner.hpp"
#include "lib/data/corpus/rows.hpp"
#include "lib/data/io/pipeline.hpp"

namespace equirun::corpus {
namespace {

struct Header {
  std::uint64_t documents = 0;
  std::uint64_t words = 0;
  std::uint64_t entries = 0;
  bool pattern = false;    ///< Entries have no count, and stand for 1.
  bool symmetric = false;  ///< An entry off the diagonal stands for its mirror image too.
};

void read_sizes(io::TextFile& file, Header& header) {
  const std::array<std::pair<Quantity, std::uint64_t*>, 3> sizes{{
      {{"header's number of documents", 0, Corpus::max_documents}, &header.documents},
      {{"header's number of words", 0, Corpus::max_words}, &header.words},
      {{"header's number of entries", 0, Corpus::max_tokens}, &header.entries},
  }};
  io::Chunk line;
  for (std::size_t next = 0; next < sizes.size();) {
    if (!file.read_line(line)) io::reject_at({file.path()}, "ends before the {}", sizes[next].first.name);
    NumberScanner scanner(line, file.path());
    if (!scanner.find_line()) continue;
    // The sizes have a line each or share one. Anything else is an entry where a size should be.
    std::string_view rest = line.text;
    std::size_t count = 0;
    while (!io::take_token(rest).empty()) ++count;
    if (count != 1 && (count != sizes.size() || next != 0)) {
      io::reject_at(scanner.place(),
                    "expected the {}, but found {}; if the file is plain text, give " OPTION("format=lines"),
                    sizes[next].first.name, io::excerpt(io::trim(line.text)));
    }
    for (; count > 0; --count, ++next) *sizes[next].second = scanner.number(sizes[next].first);
  }
}

Header read_banner(io::TextFile& file) {
  io::Chunk line;
  while (file.read_line(line) && io::trim(line.text).empty()) continue;
  const std::string lower = io::to_lower(line.text);
  std::string_view rest = lower;
  const auto next_of = [&](std::initializer_list<std::string_view> allowed) {
    const std::string_view token = io::take_token(rest);
    if (std::find(allowed.begin(), allowed.end(), token) == allowed.end()) {
      io::reject_at(
          {file.path(), line.first_line},
          "the banner has {}, but counts need \"%%MatrixMarket matrix coordinate\", then real, integer "
          "or pattern, then general or symmetric",
          io::excerpt(token));
    }
    return token;
  };
  next_of({"%%matrixmarket"});
  next_of({"matrix"});
  next_of({"coordinate"});
  Header header;
  header.pattern = next_of({"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
  header.symmetric = next_of({"general", "symmetric"}) == "symmetric";
  return header;
}

struct Batch {
  io::Chunk chunk;
  std::vector<std::uint32_t> documents;
  std::vector<Pair> pairs;
  std::uint64_t entries = 0;
  bool sorted = true;  ///< By document.
};

/// Throws at the first fault, or at the entry after the `allowed` ones.
void parse_entries(Batch& batch, const Header& header, std::string_view file, std::uint64_t allowed) {
  const Quantity document_id{"document id", 1, header.documents};
  const Quantity word_id{"word id", 1, header.words};
  batch.documents.clear();
  batch.pairs.clear();
  batch.entries = 0;
  for (NumberScanner scanner(batch.chunk, file); scanner.find_line(); scanner.end_line()) {
    if (batch.entries++ == allowed) {
      io::reject_at(scanner.place(), "there are more entries than the {} that the header gives",
                    header.entries);
    }
    const auto document = static_cast<std::uint32_t>(scanner.number(document_id) - 1);
    const auto word = static_cast<std::uint32_t>(scanner.number(word_id) - 1);
    const auto count = static_cast<std::uint32_t>(header.pattern ? 1 : scanner.number(word_count));
    batch.documents.push_back(document);
    batch.pairs.push_back({word, count});
    if (header.symmetric && word != document) {
      batch.documents.push_back(word);
      batch.pairs.push_back({document, count});
    }
  }
  batch.sorted = std::is_sorted(batch.documents.begin(), batch.documents.end());
}

/// Builds rows directly while entries come in order of document. After that it notes each pair's document.
class RowBuilder {
 public:
  RowBuilder(Corpus& corpus, const Budget& budget)
      : corpus_(corpus), budget_(budget), documents_(budget.array<std::uint32_t>()) {}

  void add(const Batch& batch) {
    const std::vector<std::uint32_t>& documents = batch.documents;
    if (documents.empty()) return;
    std::vector<std::uint64_t>& starts = corpus_.offsets;
    if (documents_.empty() && batch.sorted && documents.front() + 1 >= starts.size()) {
      for (std::size_t index = 0; index < documents.size(); ++index) {
        if (documents[index] >= starts.size())
          starts.resize(documents[index] + 1, corpus_.pairs.size() + index);
      }
    } else {
      if (documents_.empty()) {
        starts.push_back(corpus_.pairs.size());
        for (std::uint32_t row = 0; row + 1 < starts.size(); ++row) {
          while (documents_.size() < starts[row + 1]) documents_.push_back(row);
        }
      }
      documents_.append(documents.data(), documents.size());
    }
    corpus_.pairs.append(batch.pairs.data(), batch.pairs.size());
  }

  void finish(std::uint64_t documents) {
    if (!documents_.empty()) group_by_document(corpus_, std::move(documents_), budget_);
    corpus_.offsets.resize(documents + 1, corpus_.pairs.size());
  }

 private:
  Corpus& corpus_;
  const Budget& budget_;
  HostArray<std::uint32_t> documents_;
};

Corpus read_coordinates(io::TextFile& file, Header header, std::optional<WordList> names,
                        const Budget& budget) {
  read_sizes(file, header);
  const io::Place sizes{file.path(), file.line() - 1};
  if (header.documents == 0 || header.words == 0)
    io::reject_at(sizes, "the header describes an empty corpus");
  // Empty documents take memory although the file holds nothing for them.
  if (const std::uint64_t empty = header.documents - std::min(header.documents, 2 * header.entries);
      empty > budget.memory_bytes / sizeof(std::uint64_t)) {
    io::reject_at(sizes, "the header's {} documents, nearly all empty, need more than the {}M of host memory",
                  header.documents, budget.memory_bytes >> 20);
  }
  if (header.symmetric && header.documents != header.words) {
    io::reject_at(sizes, "a matrix of {} by {} cannot be symmetric", header.documents, header.words);
  }
  if (names && names->words.size() != header.words) {
    io::reject_at({names->path}, "has {} words, but the header of {} gives {}", names->words.size(),
                  io::Place{file.path()}.text(), header.words);
  }

  Corpus corpus{.pairs = budget.array<Pair>()};
  corpus.vocabulary_size = static_cast<std::uint32_t>(header.words);
  corpus.first_word_id = 1;
  if (names) corpus.words = std::move(names->words);

  RowBuilder rows(corpus, budget);
  std::uint64_t entries = 0;
  io::run_pipeline<Batch>(
      budget.threads, [&](Batch& batch) { return file.read(batch.chunk); },
      [&](Batch& batch) { parse_entries(batch, header, file.path(), UINT64_MAX); },
      [&](Batch& batch) {
        // Only now is the number of earlier entries known. Parsing again finds the line to blame.
        const std::uint64_t allowed = header.entries - entries;
        if (batch.entries > allowed) parse_entries(batch, header, file.path(), allowed);
        entries += batch.entries;
        rows.add(batch);
      });
  if (entries < header.entries) {
    io::reject_at({file.path()}, "ends after {} of the {} entries that its header gives; it may be truncated",
                  entries, header.entries);
  }
  if (entries > 0) rows.finish(header.documents);
  tidy_rows(corpus, file.path(), budget.threads);
  return corpus;
}

}  // namespace

Corpus read_uci(io::TextFile& file, std::optional<WordList> names, const Budget& budget) {
  return read_coordinates(file, {}, std::move(names), budget);
}

Corpus read_matrix_market(io::TextFile& file, std::optional<WordList> names, const Budget& budget) {
  return read_coordinates(file, read_banner(file), std::move(names), budget);
}

}  // namespace equirun::corpus
