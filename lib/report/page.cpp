#include "lib/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>

#include "lib/base/digest.hpp"
#include "lib/data/store/output_file.hpp"

namespace equirun::report {
namespace {

/// Appends a script to `bundle`, after those that it imports and without its import statements. A browser runs modules
/// in the same order. `folder` holds the script, and `done` the scripts that are already in the bundle.
void bundle_script(std::span<const EmbeddedFile> folder, std::string_view name,
                   std::set<const EmbeddedFile*>& done, std::string& bundle) {
  const auto file = std::ranges::find(folder, name, &EmbeddedFile::path);
  if (file == folder.end())
    throw std::logic_error(fmt::format("a page imports {}, which does not exist", name));
  if (!done.insert(&*file).second) return;

  std::string text(file->text);
  for (auto start = text.find("\nimport "); start != std::string::npos;
       start = text.find("\nimport ", start)) {
    const auto open = text.find('"', start) + 1;
    const auto close = text.find("\";", open);
    const std::string path = text.substr(open, close - open);
    bundle_script(path.starts_with("/kit/") ? page_files() : folder, path.substr(path.rfind('/') + 1), done,
                  bundle);
    text.erase(start, close + 2 - start);
  }
  bundle.append(text).append("\n");
}

// Only "<" can end a script element or begin a comment in one. JSON has it only in strings, where it may be escaped.
std::string script_data(const Json& data) {
  std::string text;
  for (const char byte : json_text(data)) {
    if (byte == '<')
      text += "\\u003c";
    else
      text += byte;
  }
  return text;
}

}  // namespace

Report make_page(std::string_view title, std::span<const EmbeddedFile> files, const Json& data) {
  std::map<std::string_view, std::string> parts{{"title", std::string(title)}, {"data", script_data(data)}};
  // A random nonce would make each file differ, and users' text could contain a fixed one.
  parts["nonce"] = digest_of(parts["data"]);
  for (const auto folder : {page_files(), files}) {
    for (const auto& [name, text] : folder) {
      if (name.ends_with(".js")) continue;
      parts[name == "index.html"     ? "template"
            : name.ends_with(".css") ? "styles"
                                     : "cards"]
          .append(text)
          .append("\n");
    }
  }
  std::set<const EmbeddedFile*> done;
  for (const EmbeddedFile& file : files) {
    if (file.path.ends_with(".js")) bundle_script(files, file.path, done, parts["scripts"]);
  }

  // Fills in the template's {{name}}s. Inserted text is not searched again, since users' text may hold braces.
  std::string page;
  std::string_view rest = parts.at("template");
  for (auto open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const auto close = rest.find("}}", open);
    page.append(rest.substr(0, open)).append(parts.at(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 2);
  }
  return {page.append(rest)};
}

std::string page_heading(const std::string& input_path) {
  if (input_path == "-") return "standard input";
  const std::filesystem::path path = std::filesystem::absolute(input_path).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

}  // namespace equirun::report

void equirun::Report::save(const std::string& path) const {
  store::OutputFile file(path);
  file.write(html);
  file.commit();
}
