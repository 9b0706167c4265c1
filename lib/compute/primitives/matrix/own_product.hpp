// Launches equirun's own kernel.
#pragma once

#include <any>
#include <map>

#include "lib/compute/primitives/matrix/plan.hpp"

namespace equirun::matrix {

class OwnProduct {
 public:
  explicit OwnProduct(Device& device) : tuning(choose_tuning(device)), device_(device) {}

  void multiply(const Job& job);

  Tuning tuning;

 private:
  template <class T>
  void launch(const Job& job);

  Device& device_;
  std::map<Defines, std::any> kernels_;
};

}  // namespace equirun::matrix
