#include "lib/workloads/artmap/report.hpp"

equirun::Summary equirun::artmap::describe_file(const std::string&, std::size_t) {
  return {"SCAFFOLD", "{}"};
}
