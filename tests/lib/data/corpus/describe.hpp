#pragma once

#include <fmt/core.h>

#include <equirun/read_corpus.hpp>
#include <string>

#include "tests/lib/data/io/messages.hpp"

namespace equirun::test {

/// The corpus at `path` as "name[word:count ...]" for each document and then its warnings, or the error.
inline std::string describe_path(const TempDir& folder, const std::string& path, ReadOptions options = {},
                                 const HostContext& context = {}) {
  return outcome(folder, [&] {
    std::string warnings;
    options.warn = [&](const std::string& line) { warnings += " ! " + without_folder(line, folder); };
    const Corpus corpus = read_corpus(path, options, context);
    corpus.validate();
    std::string text;
    for (std::size_t index = 0; index < corpus.documents(); ++index) {
      text += (index == 0 ? "" : " ") + corpus.document_name(index);
      for (const Column& column : corpus.kept_columns) text += ',' + column.name + '=' + column.values[index];
      text += '[';
      for (const auto [word, count] : corpus.document(index)) {
        text += fmt::format("{}{}:{}", text.back() == '[' ? "" : " ", corpus.word_name(word), count);
      }
      text += ']';
    }
    return text + warnings;
  });
}

/// The same for a file "f" that holds `bytes`.
inline std::string describe(std::string_view bytes, const ReadOptions& options = {},
                            const HostContext& context = {}) {
  const TempDir folder;
  return describe_path(folder, folder.write("f", bytes), options, context);
}

}  // namespace equirun::test
