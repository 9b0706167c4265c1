// Bayesian ARTMAP on whole tables: what the command and Python do, with their summaries and files.
#pragma once

#include <equirun/artmap.hpp>
#include <equirun/held_table.hpp>

#pragma GCC visibility push(default)
namespace equirun {

namespace store {
class OutputFile;
}

/// Rows to learn or to predict. A file is streamed, and so can be used once, unless it is held.
class ArtmapTable {
 public:
  ArtmapTable(TableReader reader, std::string path) : path_(std::move(path)), reader_(std::move(reader)) {}
  /// The table's numbers must outlive this. Its labels, if it has any, replace the schema's classes.
  ArtmapTable(HeldTable table, TableSchema schema);

  /// Empty for a table in memory.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string description() const { return reader_ ? reader_->description() : "in memory"; }
  /// A file's classes grow as it is read.
  [[nodiscard]] const TableSchema& schema() const { return reader_ ? reader_->schema() : schema_; }
  /// The number of rows, estimated from `rows_read` while a file is streamed; 0 if it is unknown.
  [[nodiscard]] std::uint64_t expected_rows(std::uint64_t rows_read) const;

  /// Reads all rows, and keeps them. Throws InputError if they need more than the context's host memory.
  const Examples& hold(const HostContext& context);
  [[nodiscard]] bool is_held() const { return held_.has_value(); }
  /// Hands over at most `most` rows at a time, or all held rows at once. Returns the seconds spent reading a file.
  double for_each_batch(std::size_t most, const std::function<void(const Examples&)>& take,
                        const HostContext& context);

 private:
  std::string path_;
  std::optional<TableReader> reader_;
  HeldTable in_memory_;
  TableSchema schema_;
  std::optional<Examples> held_;
};

/// How to learn a table. An update takes only `shuffle` and `seed` of the model's options from here.
struct ArtmapTraining {
  ArtmapOptions options;
  /// These four take the place of those in `options`. One that is unset gets the task's default, or is searched;
  /// an update keeps the model's seed.
  std::optional<double> width;
  std::optional<double> lambda;
  std::optional<double> min_probability;
  std::optional<std::uint64_t> seed;
  bool search = false;
  std::optional<std::uint32_t> folds;  ///< For cross_validate_artmap.

  // Nothing below changes the result.
  ArtmapKernel kernel = ArtmapKernel::automatic;  ///< For making the engine.
  bool keep_samples = false;                      ///< For artmap_report.
  /// While a table is streamed, `save` gets the model after each batch that completes so many more rows.
  std::uint64_t save_every = 0;
  std::function<void(const StoredArtmap&)> save;
  /// Gets a line with the score so far as a pipe's rows double, and every ten seconds, in place of progress.
  std::function<void(const std::string&)> log;

  /// `earlier` is the model that is updated, here and below.
  [[nodiscard]] ArtmapOptions options_for(Task task, const ArtmapModel* earlier = nullptr) const;
  [[nodiscard]] bool needs_whole_table(const ArtmapModel* earlier = nullptr) const;
  /// Throws InputError for a value out of range, or for options that exclude each other.
  void validate(const ArtmapModel* earlier = nullptr) const;
};

OptionList options_of(ArtmapTraining& training);

/// What one pass over a table found. Its size is bounded, however long the table.
struct ArtmapPass {
  /// Standardised, and of the first target only.
  struct Sample {
    std::vector<float> features;
    double truth = 0;  ///< A class, or the target.
    float prediction = 0;
    float spread = 0;
  };

  std::string table_path;
  std::string table_description;
  std::uint64_t rows = 0;
  double read_seconds = 0;
  ArtmapScore score;
  std::vector<Sample> samples;  ///< On request, up to 1,000 of the scored rows, evenly spaced.
};

/// Its score is prequential: the first member predicts each row just before learning it.
struct ArtmapFit : ArtmapPass {
  /// The two scores are the accuracy, or the first target's RMSE in its own units.
  struct Point {
    std::uint64_t rows = 0;
    double recent = 0;  ///< Since the point before.
    double overall = 0;
    std::uint64_t categories = 0;
  };

  StoredArtmap stored;
  bool searched = false;
  std::vector<Point> curve;
};

struct ArtmapTest : ArtmapPass {
  std::uint32_t folds = 0;  ///< 0 unless it is a cross-validation.
  TableSchema schema;       ///< The model's, with any further classes that the table has.
  std::string digest;       ///< Of the predictions, however they were cut into batches.
  /// The mean confidence, or the mean size of the first target: something to compare where no truth is known.
  double mean_strength = 0;
};

/// What to predict, and who gets it.
struct ArtmapRequest {
  Matrix costs;  ///< As for ArtmapPredictor.
  bool with_probabilities = false;
  bool keep_samples = false;                    ///< For artmap_report.
  std::function<void(ArtmapPredictions)> take;  ///< Gets each batch in turn. It may be null.
};

/// Learns the table in one pass. To update an `earlier` model, the table must have been read with its schema.
ArtmapFit fit_artmap(ArtmapEngine& engine, ArtmapTable& table, const ArtmapTraining& training,
                     const StoredArtmap* earlier = nullptr);

/// Predicts every row, and scores those that have a target. Classes are matched with the model's by label.
ArtmapTest predict_artmap(ArtmapEngine& engine, const StoredArtmap& stored, ArtmapTable& table,
                          const ArtmapRequest& request = {});

/// Predicts each row by a model that learnt the other folds.
ArtmapTest cross_validate_artmap(ArtmapEngine& engine, ArtmapTable& table, const ArtmapTraining& training,
                                 const ArtmapRequest& request = {});

/// Writes predictions as CSV as they come, to a file or for "-" to standard output.
class ArtmapPredictionWriter {
 public:
  ArtmapPredictionWriter(const std::string& path, const TableSchema& schema);
  ~ArtmapPredictionWriter();

  /// A classifier's need their probabilities.
  void add(const ArtmapPredictions& predictions);
  /// Until then, an older file stays.
  void commit() const;

 private:
  void write(std::string_view text);

  std::unique_ptr<store::OutputFile> file_;  // Null for standard output.
  std::vector<std::string> class_cells_;
  std::vector<std::uint32_t> class_order_;
  std::vector<Scaling> targets_;
};

/// What the command prints of a saved model, of learning with any test, and of predicting.
Summary describe(const StoredArtmap& stored);
Summary describe(const ArtmapFit& fit, const ArtmapTest* test = nullptr);
Summary describe(const ArtmapTest& test, const StoredArtmap& stored);

/// A page with the scores, the learning curve and the categories. For a model from a file, give a fit that has
/// only `stored`, and a test. Throws InputError if neither scored a row.
Report artmap_report(const ArtmapFit& fit, const ArtmapTest* test = nullptr);

}  // namespace equirun
#pragma GCC visibility pop
