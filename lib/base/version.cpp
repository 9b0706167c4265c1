#include <equirun/version.hpp>

std::string_view equirun::version() {
  return EQUIRUN_VERSION;
}
