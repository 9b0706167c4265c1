// Times the matrix product on resident data: squares, and the shapes of the word detector's layers. Beside it run
// CLBlast or cuBLAS, and OpenBLAS on a CPU. A time is printed only if a sample of the answer is right.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <sstream>
#include <thread>

#include "benchmarks/program.hpp"
#include "lib/base/arithmetic.hpp"
#include "lib/base/page_vector.hpp"
#include "lib/base/require.hpp"
#include "lib/base/stopwatch.hpp"
#include "lib/compute/primitives/matrix/multiplier.hpp"
#include "runtime/core/shared_library.hpp"

namespace {

using namespace equirun;

enum class Form { plain, softsign, a_transposed, b_transposed, pieces };

struct Work {
  Form form;
  std::size_t rows, depth, columns;
  std::size_t pieces = 1;

  [[nodiscard]] std::string name() const {
    constexpr const char* forms[] = {"", ", softsign", ", a transposed", ", b transposed", ", pieces: "};
    return fmt::format("{} x {} x {}{}{}", rows, depth, columns, forms[static_cast<int>(form)],
                       form == Form::pieces ? std::to_string(pieces) : "");
  }
  [[nodiscard]] bool turns_a() const { return form == Form::a_transposed || form == Form::pieces; }
  [[nodiscard]] bool turns_b() const { return form == Form::b_transposed; }
  [[nodiscard]] std::size_t a_pitch() const { return round_up(turns_a() ? rows : depth, 16); }
  [[nodiscard]] std::size_t b_pitch() const { return round_up(turns_b() ? depth : columns, 16); }
  /// Enough for any of its matrices.
  [[nodiscard]] std::size_t elements() const {
    return std::max({a_pitch() * (turns_a() ? depth : rows), b_pitch() * (turns_b() ? columns : depth),
                     pieces * rows * columns});
  }
};

std::vector<Work> works_for(bool on_cpu) {
  const std::size_t n = on_cpu ? 1024 : 4096;
  const std::size_t frames = on_cpu ? 6000 : 360'000;
  const std::size_t spans = on_cpu ? 300 : 8000;
  const std::size_t inputs = on_cpu ? 833 : 4033;
  const std::size_t words = on_cpu ? 16 : 112;
  const std::size_t pieces = on_cpu ? 3 : 176;
  return {{Form::plain, n, n, n},
          {Form::a_transposed, n, n, n},
          {Form::b_transposed, n, n, n},
          {Form::softsign, frames, 274, 1008},
          {Form::softsign, frames, 92, 208},
          {Form::pieces, 274, frames, 1008, pieces},
          {Form::pieces, 92, frames, 208, pieces},
          {Form::pieces, inputs, spans, words, pieces},
          {Form::plain, spans, inputs, words},
          {Form::b_transposed, spans, words, inputs - 1},
          {Form::plain, 8000, 208, 48}};
}

/// Both a and b are read from one run of random numbers, which repeats.
class Inputs {
 public:
  Inputs() : period_(4'000'037) {
    std::mt19937 random(0);
    for (float& value : period_) value = static_cast<float>(static_cast<std::int32_t>(random())) * 0x1p-31F;
  }

  [[nodiscard]] std::span<const float> period() const { return period_; }
  [[nodiscard]] float at(std::size_t index) const { return period_[index % period_.size()]; }

  /// Compares some elements with sums of doubles. `found` gives one, from its index in c.
  void check(const Work& work, bool activated, const std::function<double(std::size_t)>& found) const {
    for (std::size_t sample = 0; sample <= 12; ++sample) {
      const std::size_t row = (work.rows - 1) * sample / 12;
      const std::size_t column = (work.columns - 1) * (sample * 5 % 13) / 12;
      double sum = 0;
      for (std::size_t step = 0; step < work.depth; ++step) {
        sum += double{at(work.turns_a() ? step * work.a_pitch() + row : row * work.a_pitch() + step)} *
               at(work.turns_b() ? column * work.b_pitch() + step : step * work.b_pitch() + column);
      }
      const double expected = activated ? sum / (1 + std::abs(sum)) : sum;
      // Rounding grows with the depth. TF32 would be well outside this on the squares.
      const double tolerance = 2e-7 * static_cast<double>(work.depth) + 1e-5 * std::abs(expected);
      require(std::abs(found(row * work.columns + column) - expected) < tolerance,
              "{}: wrong at row {}, column {}", work.name(), row, column);
    }
  }

 private:
  std::vector<float> period_;
};

/// The best of as many timings as fit in `seconds`, after one that warms up.
double best_seconds(double seconds, const std::function<void()>& work) {
  work();
  double best = HUGE_VAL;
  const Stopwatch total;
  do {
    const Stopwatch stopwatch;
    work();
    best = std::min(best, stopwatch.seconds());
  } while (total.seconds() < seconds);
  return best;
}

void report(const Work& work, const std::string& tool, double seconds) {
  fmt::print("{:<36}{:<26}{:>9.3f} ms{:>9.1f} GFLOP/s\n", work.name(), tool, 1e3 * seconds,
             2e-9 * static_cast<double>(work.rows * work.depth * work.columns) / seconds);
  std::fflush(stdout);
}

template <class T>
class Bench {
 public:
  Bench(Device& device, const Inputs& inputs, std::size_t elements)
      : device_(device),
        inputs_(inputs),
        in_(device.allocate<T>(elements)),
        out_(device.allocate<T>(elements)) {
    const std::vector<T> period(inputs.period().begin(), inputs.period().end());
    for (std::size_t first = 0; first < elements; first += period.size()) {
      const std::size_t count = std::min(period.size(), elements - first);
      device.write(in_.slice(first, count), std::span(period).first(count));
    }
  }

  double time(MatrixProduct& product, const Work& work, double seconds) {
    std::vector<std::uint32_t> cuts;
    for (std::size_t piece = 0; piece <= work.pieces; ++piece)
      cuts.push_back(narrow<std::uint32_t>(work.depth * piece / work.pieces));
    cuts_ = device_.upload<std::uint32_t>(cuts);
    device_.zero(out_.view());
    // Short products are queued several at a time, as a network does, so that waiting does not count.
    const std::size_t in_a_row =
        work.elements() < 50'000'000 && device_.info().type != DeviceType::cpu ? 4 : 1;
    std::size_t pieces = 1;
    const double best = best_seconds(seconds, [&] {
      for (std::size_t turn = 0; turn < in_a_row; ++turn) pieces = queue(product, work);
      device_.finish();
    });
    inputs_.check(work, work.form == Form::softsign, [&](std::size_t index) {
      double sum = 0;
      for (std::size_t piece = 0; piece < pieces; ++piece)
        sum += device_.download(out_.slice(piece * work.rows * work.columns + index, 1))[0];
      return sum;
    });
    return best / static_cast<double>(in_a_row);
  }

 private:
  std::size_t queue(MatrixProduct& product, const Work& work) {
    const auto input = [&](std::size_t rows, std::size_t columns, std::size_t pitch, bool turned) {
      return MatrixView<const T>{in_, turned ? columns : rows, turned ? rows : columns, pitch, turned};
    };
    const auto a = input(work.rows, work.depth, work.a_pitch(), work.turns_a());
    const auto b = input(work.depth, work.columns, work.b_pitch(), work.turns_b());
    const MatrixView<T> c{out_, work.rows, work.columns};
    if constexpr (std::is_same_v<T, float>) {
      if (work.form == Form::pieces) return matrix::multiply_pieces(product, a.transpose(), b, cuts_, out_);
      if (work.form == Form::softsign) {
        matrix::multiply_and_activate(product, a, b, c, matrix::Activation::softsign);
        return 1;
      }
    }
    product.multiply(a, b, c);
    return 1;
  }

  Device& device_;
  const Inputs& inputs_;
  Buffer<T> in_, out_;
  Buffer<std::uint32_t> cuts_;
};

/// It gets the product alone: no softsign, and no pieces.
class OpenBlas {
 public:
  explicit OpenBlas(std::size_t threads) {
    library_.get<void(int)>("openblas_set_num_threads")(static_cast<int>(threads));
    fmt::print("{}, {} threads\n", library_.get<char*()>("openblas_get_config")(), threads);
  }

  template <class T>
  [[nodiscard]] double time(const Inputs& inputs, const Work& work, double seconds) const {
    using Function = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
    auto* const gemm = library_.get<Function>(std::is_same_v<T, float> ? "cblas_sgemm" : "cblas_dgemm");
    PageVector<T> in(work.elements()), out(work.elements());
    for (std::size_t index = 0; index < in.size(); ++index) in[index] = inputs.at(index);
    const double best = best_seconds(seconds, [&] {
      constexpr int row_major = 101, as_stored = 111, transposed = 112;
      gemm(row_major, work.turns_a() ? transposed : as_stored, work.turns_b() ? transposed : as_stored,
           narrow<int>(work.rows), narrow<int>(work.columns), narrow<int>(work.depth), 1, in.data(),
           narrow<int>(work.a_pitch()), in.data(), narrow<int>(work.b_pitch()), 0, out.data(),
           narrow<int>(work.columns));
    });
    inputs.check(work, false, [&](std::size_t index) { return out[index]; });
    std::this_thread::sleep_for(std::chrono::milliseconds(200));  // Its threads spin for a while.
    return best;
  }

 private:
  detail::SharedLibrary library_{"libopenblas.so.0"};
};

struct Settings {
  std::string selector = "auto";
  DeviceOptions options;
  std::vector<std::string> only, tiles;
  double seconds = 1;
  bool doubles = false;
  bool no_vendor = false;
  bool no_openblas = false;
};

MatrixProduct with_tile(Device& device, const std::string& sizes) {
  matrix::Tile tile{};
  char comma = 0;
  std::istringstream text(sizes);
  text >> tile.rows >> comma >> tile.columns >> comma >> tile.depth >> comma >> tile.item_rows >> comma >>
      tile.item_columns;
  require(!text.fail() && tile.item_rows * tile.item_columns != 0, "--tile: '{}' is not five sizes", sizes);
  MatrixProduct product(device);
  product.internals().tuning.tiles = {tile};
  return product;
}

template <class T>
void run(const Settings& settings) {
  Device exact(settings.selector, settings.options);
  const DeviceInfo& info = exact.info();
  const bool on_cpu = info.type == DeviceType::cpu;
  fmt::print("{}: {}, driver {}\n", info.id, info.name, info.driver);
  std::vector<Work> works = works_for(on_cpu);
  std::erase_if(works, [&](const Work& work) {
    const auto names_it = [&](const std::string& end) { return work.name().ends_with(end); };
    if (settings.doubles && (work.form == Form::softsign || work.form == Form::pieces)) return true;
    return !settings.only.empty() && std::ranges::none_of(settings.only, names_it);
  });
  std::size_t elements = 0;
  for (const Work& work : works) elements = std::max(elements, work.elements());

  const Inputs inputs;
  Bench<T> bench(exact, inputs, elements);
  std::vector<std::pair<std::string, MatrixProduct>> ours;
  ours.emplace_back("equirun", exact);
  for (const std::string& tile : settings.tiles) ours.emplace_back("tile " + tile, with_tile(exact, tile));

  DeviceOptions options = settings.options;
  options.math = Math::fast;
  Device fast(info, options);
  Bench<T> fast_bench(fast, inputs, settings.no_vendor ? 0 : elements);
  std::optional<MatrixProduct> vendor;
  if (!settings.no_vendor) vendor.emplace(fast, info.backend == "cuda" ? Gemm::cublas : Gemm::clblast);
  std::optional<OpenBlas> openblas;
  if (on_cpu && !settings.no_openblas) openblas.emplace(matrix::choose_tuning(exact).units);

  for (const Work& work : works) {
    for (auto& [name, product] : ours) report(work, name, bench.time(product, work, settings.seconds));
    if (vendor)
      report(work, std::string(to_string(vendor->gemm())), fast_bench.time(*vendor, work, settings.seconds));
    if (openblas) report(work, "openblas", openblas->time<T>(inputs, work, settings.seconds));
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  const auto declare = [&](cli::Flags& /*flags*/, OptionBuilder& add) {
    add.text("device", "DEVICE", settings.selector, "(default: auto)");
    add.number("threads", settings.options.threads, "(default: all cores)");
    add.number("seconds", settings.seconds, "For each timing (default: 1)");
    add.texts("only", "TEXT", settings.only, "The products whose names end so");
    add.texts("tile", "SIZES", settings.tiles,
              "Also try a gpu tile: rows,columns,depth,item rows,item columns");
    add.toggle("double", settings.doubles, "Multiply doubles");
    add.toggle("no_vendor", settings.no_vendor, "Leave out CLBlast or cuBLAS");
    add.toggle("no_openblas", settings.no_openblas, "Leave out OpenBLAS");
  };
  return benchmarks::run_program(argc, argv, "Times the matrix product.", declare,
                                 [&] { settings.doubles ? run<double>(settings) : run<float>(settings); });
}
