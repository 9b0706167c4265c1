// Preloaded, makes the devices of a real driver stand in for others. $STAND_INS describes them in order, between
// semicolons, each by settings between commas:
//   name=, vendor=, units=, gpu, discrete   what it says that it is
//   flops=, bandwidth=   its speed. The microbenchmarks then do not run, but advance a clock that replaces the real one.
//   no-division          it does not claim correctly rounded division
//   sub-groups           it claims Intel's, of 8 and 16 items
//   fault=reciprocal     its reciprocals are 1 ulp too small
//   fault=fma            its fma rounds twice
//   fault=shuffle        its shuffles are wrong in sub-groups of 8
// Each launch adds a line "DEVICE: KERNEL" to the file $STAND_IN_LOG.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

using Settings = std::map<std::string, std::string>;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The answer of a clGet...Info function.
template <class T, class Function, class Object>
T ask(Function function, Object object, cl_uint what) {
  T answer{};
  function(object, what, sizeof(T), static_cast<void*>(&answer),
           nullptr);  // NOLINT(bugprone-sizeof-expression)
  return answer;
}

Settings settings_of(cl_device_id device) {
  if (auto* const whole = ask<cl_device_id>(REAL(clGetDeviceInfo), device, CL_DEVICE_PARENT_DEVICE))
    device = whole;
  std::array<cl_device_id, 8> all{};
  clGetDeviceIDs(ask<cl_platform_id>(REAL(clGetDeviceInfo), device, CL_DEVICE_PLATFORM), CL_DEVICE_TYPE_ALL,
                 all.size(), all.data(), nullptr);
  std::istringstream devices(variable("STAND_INS"));
  std::string own;
  for (cl_device_id each : all) {
    if (!std::getline(devices, own, ';')) return {};
    if (each == device) break;
  }
  Settings settings;
  std::istringstream words(own);
  for (std::string word; std::getline(words, word, ',');)
    settings[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  return settings;
}

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Empty for the real driver's answer.
std::string claim(cl_device_id device, cl_device_info what) {
  Settings settings = settings_of(device);
  const auto number = [&](const char* name) {
    return settings.contains(name) ? bytes_of<cl_uint>(std::stoi(settings[name], nullptr, 0)) : "";
  };
  const auto given = [&](const char* name, const std::string& bytes) {
    return settings.contains(name) ? bytes : "";
  };
  switch (what) {
    case CL_DEVICE_NAME:
      return settings.contains("name") ? settings["name"] + '\0' : "";
    case CL_DEVICE_VENDOR_ID:
      return number("vendor");
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return number("units");
    case CL_DEVICE_TYPE:
      return given("gpu", bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU));
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return given("discrete", bytes_of<cl_bool>(CL_FALSE));
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return given("no-division", bytes_of<cl_device_fp_config>(CL_FP_ROUND_TO_NEAREST | CL_FP_FMA));
    case CL_DEVICE_EXTENSIONS:
      return given("sub-groups", std::string("cl_intel_subgroups cl_intel_required_subgroup_size") + '\0');
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return given("sub-groups", bytes_of(std::array<std::size_t, 2>{8, 16}));
    default:
      return "";
  }
}

void replace(std::string& text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

std::string with_fault(std::string text, const std::string& fault) {
  if (fault == "reciprocal") replace(text, "(1.0f / (x))", "nextafter(1.0f / (x), 0.0f * (x))");
  if (fault == "fma") text.insert(0, "#undef fma\n#define fma(a, b, c) ((a) * (b) + (c))\n");
  if (fault == "shuffle" && text.find("#define SUB_GROUP_SIZE 8\n") != std::string::npos)
    replace(text, "shuffle_xor((u32)(x)", "shuffle_xor((u32)(x) + 1");
  return text;
}

std::atomic<std::int64_t> clock_ns{0};
cl_uint first_number = 0, second_number = 0;  // The last arguments that were set in those places.

/// Of the kernels in kernels_cl/study/limits.cl, and 0 for any other.
double seconds_of(const std::string& kernel, std::size_t items, Settings& settings) {
  const double floats = static_cast<double>(items) * (settings.contains("gpu") ? 4 : 16);
  if (kernel == "limit_fma") return 2 * 6 * floats * first_number / std::stod(settings["flops"]);
  return kernel == "limit_copy" ? 2 * 4 * floats * second_number / std::stod(settings["bandwidth"]) : 0;
}

}  // namespace

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  if (variable("STAND_INS").find("flops") != std::string::npos)
    return time_point(nanoseconds(clock_ns += 1000));
  timespec real{};
  clock_gettime(CLOCK_MONOTONIC, &real);
  return time_point(seconds(real.tv_sec) + nanoseconds(real.tv_nsec));
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, std::size_t param_value_size,
                       void* param_value, std::size_t* param_value_size_ret) {
  const std::string bytes = claim(device, param_name);
  if (bytes.empty())
    return REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
  if (param_value != nullptr)
    std::memcpy(param_value, bytes.data(), std::min(bytes.size(), param_value_size));
  if (param_value_size_ret != nullptr) *param_value_size_ret = bytes.size();
  return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint /*count*/, const char** strings,
                                     const std::size_t* lengths, cl_int* errcode_ret) {
  Settings settings = settings_of(ask<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES));
  const std::string text = with_fault({strings[0], lengths[0]}, settings["fault"]);
  const char* whole = text.c_str();
  return REAL(clCreateProgramWithSource)(context, 1, &whole, nullptr, errcode_ret);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, std::size_t arg_size, const void* arg_value) {
  if (arg_index < 2 && arg_size == sizeof(cl_uint))
    std::memcpy(arg_index == 0 ? &first_number : &second_number, arg_value, arg_size);
  return REAL(clSetKernelArg)(kernel, arg_index, arg_size, arg_value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const std::size_t* global_work_offset, const std::size_t* global_work_size,
                              const std::size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  Settings settings = settings_of(ask<cl_device_id>(clGetCommandQueueInfo, command_queue, CL_QUEUE_DEVICE));
  const std::string name =
      ask<std::array<char, 256>>(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME).data();
  std::ofstream(variable("STAND_IN_LOG"), std::ios::app) << settings["name"] << ": " << name << '\n';
  if (const double seconds = settings.contains("flops") ? seconds_of(name, global_work_size[0], settings) : 0;
      seconds > 0) {
    clock_ns += static_cast<std::int64_t>(seconds * 1e9);
    return clEnqueueMarkerWithWaitList(command_queue, 0, nullptr, event);
  }
  clock_ns += 1'000'000;
  return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                                      local_work_size, num_events_in_wait_list, event_wait_list, event);
}
