#include <algorithm>
#include <cmath>
#include <equirun/table.hpp>
#include <exception>

#include "lib/base/host_memory.hpp"
#include "lib/base/stop.hpp"
#include "lib/data/io/format_options.hpp"
#include "lib/data/io/records.hpp"
#include "lib/data/table/encoder.hpp"
#include "lib/data/table/kept_rows.hpp"
#include "lib/data/table/limits.hpp"
#include "lib/data/table/schema_text.hpp"
#include "lib/data/table/survey.hpp"

namespace equirun {
namespace table {
namespace {

/// A file whose values take more than this is parsed a second time.
constexpr std::size_t max_kept_bytes = std::size_t{64} << 20;
/// Keeps a batch of very wide rows in bounds, whatever number of them is asked for.
constexpr std::size_t max_batch_bytes = std::size_t{256} << 20;

/// The types that the user's options and the table's own declarations give the columns of `outline`.
std::vector<Heading::Type> given_types(const TableSchema& outline, const Heading& heading,
                                       const TableRoles& roles) {
  std::vector<Heading::Type> types = heading.types;
  types.resize(outline.columns.size());
  for (const std::string& name : roles.categorical) {
    const std::size_t index = io::find_column(heading.names, name, OPTION("categorical"), heading.path);
    if (outline.columns[index].role == TableColumn::Role::target && roles.task == Task::regress)
      io::reject_at({heading.path}, "the target {} cannot be both " OPTION("categorical") " and regressed",
                    io::excerpt(name));
    types[index] = Heading::Type::category;
  }
  const auto targets = std::ranges::count(outline.columns, TableColumn::Role::target, &TableColumn::role);
  for (std::size_t index = 0; index < types.size(); ++index) {
    if (outline.columns[index].role != TableColumn::Role::target) continue;
    if (roles.task == Task::regress || targets > 1) types[index] = Heading::Type::number;
  }
  return types;
}

}  // namespace
}  // namespace table

OptionList options_of(TableFormat& format) {
  OptionBuilder add("Input");
  io::add_format_options(add, format, "csv, tsv, spaces, xlsx, arff, libsvm or npy");
  return add.list;
}

OptionList options_of(TableRoles& roles) {
  OptionBuilder add("Columns");
  add.texts("targets", "A,B", roles.targets,
            "What to predict, by name or by number from 1; several to regress (default: the last)");
  add.texts("ignore", "A,B", roles.ignore, "Columns to leave out");
  add.texts("categorical", "A,B", roles.categorical, "Columns whose numbers stand for categories");
  add.choice("task", roles.task, {"classify", "regress"},
             "What to do with the targets (default: classify text, or at most 20 distinct whole numbers)");
  return add.list;
}

struct TableReader::State {
  State(const std::string& path, TableFormat given, HostContext host)
      : format(std::move(given)), context(std::move(host)), piped(table::is_piped(path)) {}

  /// Learns the types and scaling of the bound columns from the table's own rows, and prepares to read those again.
  void survey_own_rows(const std::vector<table::Heading::Type>& types, const table::Binding& binding,
                       std::optional<Task> task) {
    table::Survey survey(schema, types, source->heading(), binding);
    bool keeping = true;
    while (!(piped && survey.rows() == table::piped_survey_rows) && source->next(row, true)) {
      survey.add(row);
      if (keeping) kept.add(row);
      if (keeping && !piped && kept.size_bytes() > table::max_kept_bytes) {
        keeping = false;
        kept = {};
      }
    }
    survey.conclude(schema, task, warnings);
    rows_to_come = survey.rows();
    report();  // Before the second pass, which would count each warning again.
    if (keeping) return;
    const table::Heading first = source->heading();
    source = table::open_source(first.path, format, first.sparse ? &schema : nullptr, warnings);
    if (!first.sparse && source->heading().names != first.names)
      io::reject_at({first.path}, "changed while it was read");
  }

  void start(const table::Binding& binding, Use use) {
    has_targets = table::binds_targets(schema, binding);
    encoder.emplace(schema, binding, source->heading().path, use == Use::learn);
    report();
  }

  /// Encodes rows until there are `most`. A `prompt` call waits for input only while there are none.
  void encode(std::size_t most, bool prompt) {
    while (!ended && encoder->size() < most) {
      const bool wait = !prompt || encoder->size() == 0;
      if (kept.next(row) || source->next(row, wait)) {
        rows_to_come -= rows_to_come > 0 ? 1 : 0;
        encoder->add(row);
      } else if (wait) {
        ended = true;
        encoder->report(warnings);
        if (task_guessed_from_part) check_guessed_task();
        report();
      } else {
        break;
      }
    }
  }

  /// The task was chosen from part of the rows. Warns if the rest did not look like classes.
  void check_guessed_task() {
    std::size_t codes = 0;
    bool whole = true;
    for (const std::string& label : schema.classes) {
      const table::Cell cell = table::parse_cell(label);
      if (!cell.is_number()) return;
      whole &= cell.number == std::floor(cell.number);
      ++codes;
    }
    if (whole && codes <= table::max_codes) return;
    warnings.add({source->heading().path},
                 fmt::format("the target began like classes, but came to {} different numbers; if it is a "
                             "quantity, give " OPTION("task=regress"),
                             codes),
                 false);
  }

  void report() { warnings.report_new(format.warn ? format.warn : context.warn); }

  TableFormat format;
  HostContext context;
  bool piped;
  io::Warnings warnings;
  std::unique_ptr<table::Source> source;
  TableSchema schema;
  table::KeptRows kept;            ///< They come before the rest of `source`.
  std::uint64_t rows_to_come = 0;  ///< At least, as far as the survey showed.
  std::optional<table::Encoder> encoder;
  table::Row row;
  bool has_targets = false;
  bool task_guessed_from_part = false;
  bool ended = false;
  std::exception_ptr failure;
};

TableReader::TableReader(const std::string& path, const TableFormat& format, const TableRoles& roles,
                         const std::string& scale_from, const HostContext& context)
    : state_(std::make_unique<State>(path, format, context)) {
  const StopScope stoppable(context);
  State& state = *state_;
  require(!state.piped || scale_from != path,
          "{} can be read only once, so it cannot be " OPTION("scale_from") " too", io::Place{path}.text());
  state.source = table::open_source(path, format, nullptr, state.warnings);
  const std::unique_ptr<table::Source> other =
      scale_from.empty() ? nullptr : table::open_source(scale_from, format, nullptr, state.warnings);

  // Any part of a sparse table may lack some columns, so the table that scales them also lists them.
  const bool both_sparse = other && other->heading().sparse && state.source->heading().sparse;
  const table::Heading& heading = (both_sparse ? other : state.source)->heading();
  state.schema = table::outline_schema(heading, roles);
  const std::vector<table::Heading::Type> types = table::given_types(state.schema, heading, roles);
  if (other) (both_sparse ? state.source : other)->adopt_columns(state.schema);
  const table::Binding binding =
      table::bind(state.schema, state.source->heading(), table::Targets::needed, {}, state.warnings);

  table::Binding unsurveyed = binding;
  if (other) {
    const table::Binding theirs =
        table::bind(state.schema, other->heading(), table::Targets::likely, {}, state.warnings);
    table::Survey survey(state.schema, types, other->heading(), theirs);
    while (other->next(state.row, true)) survey.add(state.row);
    survey.conclude(state.schema, roles.task, state.warnings);
    for (std::size_t index = 0; index < theirs.size(); ++index) {
      if (theirs[index]) unsurveyed[index].reset();
    }
  }
  if (table::binds_targets(state.schema, unsurveyed)) state.survey_own_rows(types, unsurveyed, roles.task);
  state.task_guessed_from_part = !roles.task && (state.piped || other);
  state.start(binding, Use::learn);
}

TableReader::TableReader(const std::string& path, const TableFormat& format, TableSchema schema, Use use,
                         const std::vector<std::string>& targets, const HostContext& context)
    : state_(std::make_unique<State>(path, format, context)) {
  const StopScope stoppable(context);
  State& state = *state_;
  table::check_schema(schema);
  state.schema = std::move(schema);
  state.source = table::open_source(path, format, &state.schema, state.warnings);
  const table::Targets need = use == Use::predict ? table::Targets::optional : table::Targets::needed;
  state.start(table::bind(state.schema, state.source->heading(), need, targets, state.warnings), use);
}

TableReader::TableReader(TableReader&&) noexcept = default;
TableReader& TableReader::operator=(TableReader&&) noexcept = default;
TableReader::~TableReader() = default;

const TableSchema& TableReader::schema() const {
  return state_->schema;
}

bool TableReader::has_targets() const {
  return state_->has_targets;
}

std::string TableReader::description() const {
  return state_->source->heading().description;
}

double TableReader::share_read() const {
  const table::KeptRows& kept = state_->kept;
  if (state_->piped || kept.size() == 0) return state_->source->share_read();
  return static_cast<double>(kept.given()) / static_cast<double>(kept.size());
}

bool TableReader::read(Examples& rows, std::size_t most) {
  const StopScope stoppable(state_->context);
  State& state = *state_;
  if (state.failure) std::rethrow_exception(state.failure);
  try {
    state.encode(std::clamp<std::size_t>(most, 1, table::max_batch_bytes / state.encoder->row_bytes()),
                 state.piped);
  } catch (const InputError&) {
    // The rows before a bad one are all handed out, however they fell into batches.
    state.failure = std::current_exception();
    if (state.encoder->size() == 0) throw;
  }
  rows = state.encoder->take();
  return rows.size() > 0;
}

Examples TableReader::read_rest() {
  State& state = *state_;
  if (state.failure) std::rethrow_exception(state.failure);
  const std::size_t most = installed_memory_bytes() / 2 / state.encoder->row_bytes();
  if (state.rows_to_come <= most) state.encode(most + 1, false);
  if (!state.ended) {
    io::reject_at({state.source->heading().path},
                  "has more than the {} rows of {} features that fit in half of this computer's memory", most,
                  state.schema.feature_scalings().size());
  }
  return state.encoder->take();
}

}  // namespace equirun
