#include "lib/study/results.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <equirun/version.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lib/data/io/json_bounds.hpp"
#include "lib/data/io/text_file.hpp"
#include "lib/study/suite.hpp"

namespace equirun::bench {

namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view results_format = "equirun bench results";
constexpr std::uint64_t results_format_version = 1;
constexpr std::size_t max_results_bytes = std::size_t{8} << 20;

// Each lists a record's fields once, for both writing and reading.

void fields(Limits& of, const auto& field) {
  field("copy_bytes_per_second", of.copy_bytes_per_second);
  field("flops_per_second", of.flops_per_second);
  field("upload_bytes_per_second", of.upload_bytes_per_second);
  field("launch_seconds", of.launch_seconds);
  field("round_trip_seconds", of.round_trip_seconds);
  field("has_clock", of.has_clock);
}

void fields(KernelResult& of, const auto& field) {
  field("name", of.name);
  field("is_transfer", of.is_transfer);
  field("calls", of.calls);
  field("seconds", of.seconds);
  field("bytes", of.bytes);
  field("flops", of.flops);
  field("limit", of.limit);
  field("share", of.share);
}

void fields(Times& of, const auto& field) {
  field("median", of.median);
  field("spread", of.spread);
  field("kernel", of.kernel);
  field("transfer", of.transfer);
  field("compile", of.compile);
  field("upload", of.upload);
}

void fields(CaseResult& of, const auto& field) {
  field("name", of.name);
  field("workload", of.workload);
  field("size", of.size);
  field("amount", of.amount);
  field("unit", of.unit);
  field("digest", of.digest);
  field("expected_digest", of.expected_digest);
  field("error", of.error);
  field("seconds", of.seconds);
  field("samples", of.samples);
  field("programs_compiled", of.programs_compiled);
  field("kernels", of.kernels);
}

void fields(DeviceResult& of, const auto& field) {
  field("id", of.id);
  field("name", of.name);
  field("backend", of.backend);
  field("platform", of.platform);
  field("driver", of.driver);
  field("type", of.type);
  field("shape", of.shape);
  field("compute_units", of.compute_units);
  field("memory_limit", of.memory_limit);
  field("tuning", of.tuning);
  field("error", of.error);
  field("limits", of.limits);
  field("cases", of.cases);
}

void fields(Results& of, const auto& field) {
  field("suite", of.suite);
  field("version", of.version);
  field("date", of.date);
  field("label", of.label);
  field("processor", of.processor);
  field("devices", of.devices);
}

template <class T>
concept Optional = requires(T value) {
  value.has_value();
};
template <class T>
concept List = requires(T value) {
  value.emplace_back();
};

template <class T>
Json written(T& value) {
  if constexpr (std::is_same_v<T, double>) {
    return Json::parse(fmt::format("{:.6g}", value));  // More digits would be noise.
  } else if constexpr (Optional<T>) {
    return value ? written(*value) : Json();
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (auto& item : value) list.push_back(written(item));
    return list;
  } else if constexpr (std::is_aggregate_v<T>) {
    Json object;
    fields(value, [&](const char* name, auto& field) { object[name] = written(field); });
    return object;
  } else {
    return Json(value);
  }
}

template <class T>
void take(const Json& json, const std::string& place, T& value) {
  const auto expect = [&](bool holds, std::string_view kind) {
    require(holds, "{} is {}, not {}", place.empty() ? "it" : place,
            json.is_structured() ? fmt::format("an {}", json.type_name()) : io::excerpt(json.dump()), kind);
  };
  if constexpr (Optional<T>) {
    if (!json.is_null()) take(json, place, value.emplace());
  } else if constexpr (List<T>) {
    expect(json.is_array(), "a list");
    for (const Json& item : json) {
      const std::string within = fmt::format("{}[{}]", place, value.size());
      take(item, within, value.emplace_back());
    }
  } else if constexpr (std::is_same_v<T, TunedSettings>) {
    expect(json.is_object(), "an object");
    for (const auto& item : json.items())
      take(item.value(), place + '.' + io::printable(item.key()), value[item.key()]);
  } else if constexpr (std::is_aggregate_v<T>) {
    expect(json.is_object(), "an object");
    fields(value, [&](const char* name, auto& field) {
      const std::string within = place.empty() ? name : place + '.' + name;
      require(json.contains(name), "{} is missing", within);
      take(json[name], within, field);
    });
  } else {
    if constexpr (std::is_same_v<T, std::string>) {
      expect(json.is_string(), "text");
    } else if constexpr (std::is_same_v<T, bool>) {
      expect(json.is_boolean(), "true or false");
    } else if constexpr (std::is_integral_v<T>) {
      expect(json.is_number_unsigned(), "a whole number");
    } else {
      expect(json.is_number() && json.get<double>() >= 0, "a number of 0 or more");
    }
    value = json.get<T>();
  }
}

/// What the reports rely on.
void require_consistent(const Results& results) {
  for (const DeviceResult& device : results.devices) {
    for (const CaseResult& each : device.cases) {
      const std::string name = io::printable(fmt::format("{} {} on {}", each.name, each.size, device.id));
      require(device.find(each) == &each, "{} is there twice", name);
      require(each.error.empty() == each.seconds.has_value(), "{} must have either an error or times", name);
      require(!each.seconds || (each.seconds->median > 0 && !each.samples.empty()), "{} has no time above 0",
              name);
    }
  }
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  std::map<std::string, std::string> facts;
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (colon != std::string::npos) facts[line.substr(0, line.find('\t'))] = line.substr(colon + 2);
  }
  if (!facts.contains("model name")) return "unknown";
  // A virtual machine may give many generations one name.
  return fmt::format("{} (family {}, model {})", facts["model name"], facts["cpu family"], facts["model"]);
}

}  // namespace

bool DeviceResult::passed() const {
  return error.empty() && std::ranges::all_of(cases, &std::string::empty, &CaseResult::error);
}

const CaseResult* DeviceResult::find(const CaseResult& like) const {
  const auto found = std::ranges::find_if(
      cases, [&](const CaseResult& each) { return each.name == like.name && each.size == like.size; });
  return found != cases.end() ? &*found : nullptr;
}

Results start_results() {
  return {.suite = suite_version,
          .version = std::string(version()),
          .date = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
          .processor = processor_name()};
}

template <class T>
Json to_json(const T& value) {
  T copy = value;
  if constexpr (!std::is_same_v<T, Results>) return written(copy);
  Json object{{"format", results_format}, {"format_version", results_format_version}};
  object.update(written(copy));
  return object;
}

template <class T>
T from_json(const Json& json) {
  T value;
  take(json, "", value);
  return value;
}

template Json to_json(const Results&);
template Json to_json(const DeviceResult&);
template Json to_json(const CaseResult&);
template Json to_json(const Limits&);
template Results from_json(const Json&);
template DeviceResult from_json(const Json&);
template CaseResult from_json(const Json&);
template Limits from_json(const Json&);

Results read_results(const std::string& path) {
  io::Warnings warnings;
  const std::string text = io::read_text(path, "auto", warnings, max_results_bytes);
  try {
    require(io::is_modest_json(text), "its lists and objects lie too deep, or have too many keys");
    const Json json = Json::parse(text);
    require(json.is_object() && json.value("format", Json()) == results_format,
            "it does not hold the results of 'equirun bench'");
    std::uint64_t format_version = 0;
    take(json.value("format_version", Json()), "format_version", format_version);
    require(format_version <= results_format_version,
            "it has format version {}, and this equirun reads up to {}", format_version,
            results_format_version);
    auto results = from_json<Results>(json);
    require_consistent(results);
    return results;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    io::reject_at({path}, "it is not whole JSON: {}",
                  io::printable(message.substr(message.find(' ') + 1, 160)));
  } catch (const InputError& error) {
    io::reject_at({path}, "{}", error.message().marked());
  }
}

}  // namespace equirun::bench
