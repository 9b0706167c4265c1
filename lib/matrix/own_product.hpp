// Launches equirun's own kernel.
#pragma once

#include <any>
#include <map>

#include "lib/matrix/plan.hpp"

namespace equirun::matrix {

class OwnProduct {
 public:
  OwnProduct(Device& device, Tuning tuning) : device_(device), tuning_(std::move(tuning)) {}

  /// A long job takes several launches, unless it is in pieces.
  void multiply(const Job& job);

 private:
  template <class T>
  void launch(const Job& job);

  Device& device_;
  Tuning tuning_;
  std::map<Defines, std::any> kernels_;
};

}  // namespace equirun::matrix
