#include "tools/equirun/artmap/page/page.hpp"

#include <algorithm>
#include <cassert>

#include "lib/store/output_file.hpp"
#include "lib/support/digest.hpp"
#include "tools/equirun/artmap/page/files.hpp"

namespace equirun::cli {
namespace {

std::string_view page_file(std::string_view name) {
  const auto files = artmap_page_files();
  const auto found = std::ranges::find(files, name, &EmbeddedFile::path);
  assert(found != files.end());
  return found->text;
}

// Only "<" can end a script element or begin a comment in one. JSON has it only in strings, where it may be escaped.
void append_script_data(std::string& page, std::string_view json) {
  for (const char byte : json) {
    if (byte == '<')
      page += "\\u003c";
    else
      page += byte;
  }
}

}  // namespace

void write_artmap_page(const std::string& path, std::string_view json) {
  // Unlike a random nonce, this keeps the file repeatable. Unlike a fixed one, a label cannot simply quote it.
  const std::string nonce = digest_of({std::as_bytes(std::span(json))});

  // Fills in the template's {{name}}s. What is filled in is never searched for more.
  std::string page;
  std::string_view rest = page_file("index.html");
  for (auto open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const auto close = rest.find("}}", open);
    const auto name = rest.substr(open + 2, close - open - 2);
    page += rest.substr(0, open);
    if (name == "data")
      append_script_data(page, json);
    else
      page += name == "nonce" ? std::string_view(nonce) : page_file(name);
    rest.remove_prefix(close + 2);
  }
  page += rest;

  store::OutputFile file(path);
  file.write(page);
  file.commit();
}

}  // namespace equirun::cli
