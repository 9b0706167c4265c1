#include <equirun/message.hpp>

namespace equirun {

Message::Message(std::string marked) : marked_(std::move(marked)) {
  assign(spelled([](std::string_view id, std::string_view value) {
    return std::string(id).append(value.empty() ? "" : "=").append(value);
  }));
}

std::string Message::spelled(const OptionSpelling& spelling) const {
  std::string text;
  for (std::string_view rest = marked_;;) {
    const std::size_t open = rest.find('\1'), close = rest.find('\2', open);
    if (close == std::string_view::npos) return text.append(rest);
    const std::string_view option = rest.substr(open + 1, close - open - 1);
    const std::string_view id = option.substr(0, option.find('='));
    text.append(rest.substr(0, open))
        .append(spelling(id, option.substr(std::min(id.size() + 1, option.size()))));
    rest.remove_prefix(close + 1);
  }
}

}  // namespace equirun
