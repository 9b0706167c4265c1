#include "lib/workloads/terms/report.hpp"

equirun::Summary equirun::terms::describe_file(const std::string&, std::size_t) {
  return {"SCAFFOLD", "{}"};
}
