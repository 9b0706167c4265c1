#include "lib/report/page.hpp"

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "lib/base/digest.hpp"
#include "lib/data/store/output_file.hpp"

namespace equirun::report {
namespace {

/// The name in the template that a file's text stands in for.
std::string_view part_of_page(std::string_view file) {
  if (file == "index.html") return "template";
  if (file == "main.js") return "start";
  return file.ends_with(".js") ? "scripts" : file.ends_with(".css") ? "styles" : "cards";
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
  // Unlike a random nonce, this keeps the file repeatable. Unlike a fixed one, a label cannot simply quote it.
  parts["nonce"] = digest_of(parts["data"]);
  for (const auto group : {page_files(), files}) {
    for (const EmbeddedFile& file : group) parts[part_of_page(file.path)].append(file.text).append("\n");
  }

  // Fills in the template's {{name}}s. What is filled in is never searched for more.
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
