#include "lib/workloads/speech/report.hpp"

equirun::Summary equirun::speech::describe_file(const std::string&, std::size_t) {
  return {"SCAFFOLD", "{}"};
}
