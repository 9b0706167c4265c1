// Models and their scores as tables for people, and as JSON.
#include "lib/workloads/artmap/report.hpp"

#include <numeric>

#include "lib/report/confusion.hpp"

namespace equirun {

namespace {

using report::Json;
using report::Writer;
using Role = TableColumn::Role;

std::vector<std::string> listed_classes(const TableSchema& schema) {
  std::vector<std::string> labels;
  for (const std::uint32_t index : schema.class_order()) labels.push_back(schema.classes[index]);
  return labels;
}

/// In the targets' own units.
std::vector<double> rmses_of(const ArtmapScore& score, const TableSchema& schema) {
  std::vector<double> rmses;
  for (const TableColumn& target : schema.targets())
    rmses.push_back(score.rmse(rmses.size()) * target.scalings[0].scale);
  return rmses;
}

void print_columns(Writer& out, std::string_view title, std::vector<std::string_view> names, bool named,
                   std::string_view remark = "") {
  constexpr std::size_t most = 8;
  const std::size_t count = names.size();
  if (count == 0) return;
  names.resize(std::min(count, most));
  const std::string list =
      named ? io::excerpt_list(count, most, [&](std::size_t index) { return names[index]; })
            : fmt::format("{}{}", fmt::join(names, ", "),
                          count > most ? fmt::format(" and {} more", count - most) : "");
  out.print("{:<12}{} {}{}\n", title, count == 1 ? "column" : "columns", list, remark);
}

void add_columns(Writer& out, const TableSchema& schema) {
  const bool classify = schema.task == Task::classify;
  std::vector<std::string_view> targets, numbers, categorical, ignored;
  out.json["header"] = schema.named;
  for (const TableColumn& column : schema.columns) {
    Json& entry = out.json["columns"].emplace_back(Json{{"name", column.name}, {"role", "ignored"}});
    if (column.role == Role::ignored) {
      ignored.emplace_back(column.name);
      continue;
    }
    const bool target = column.role == Role::target;
    const bool number = target ? !classify : column.categories.empty();
    (target ? targets : number ? numbers : categorical).emplace_back(column.name);
    entry.update({{"role", target ? "target" : "feature"},
                  {"type", number ? "number" : "categorical"},
                  {"missing", column.missing}});
  }
  if (!schema.classes.empty()) out.json["classes"] = listed_classes(schema);
  print_columns(out, "Target", targets, schema.named,
                classify ? ": classify, " + counted(schema.classes.size(), "class", "classes") : ": regress");
  print_columns(out, "Numbers", numbers, schema.named);
  print_columns(out, "Categorical", categorical, schema.named);
  print_columns(out, "Ignored", ignored, schema.named);
}

void add_model(Writer& out, const StoredArtmap& stored) {
  const ArtmapModel& model = stored.model;
  ArtmapOptions options = model.options;
  OptionList declared = options_of(options);
  const bool regress = model.task() == Task::regress;
  out.json.update({{"task", regress ? "regress" : "classify"},
                   {"rows", model.rows},
                   {"features", model.features},
                   {"categories", model.categories()},
                   {"members", options.members},
                   {"ensemble_by", to_string(options.ensemble_by)},
                   {"settings",
                    {{"width", options.width},
                     {"lambda", options.lambda},
                     {"min_probability", options.min_probability},
                     {"variance", to_string(options.variance)},
                     {"max_categories", options.max_categories}}}});
  add_columns(out, stored.schema);
  out.print("Model       {} of {}, from {}", counted(model.categories(), "category", "categories"),
            counted(model.features, "feature", "features"), counted(model.rows, "row", "rows"));
  if (options.members > 1)
    out.print(", in {} members by {}", options.members, to_string(options.ensemble_by));

  std::vector<const char*> settings{"width", "lambda", "min_probability", "variance"};
  if (regress) {
    std::size_t categories = 0;
    for (const ArtmapMember& member : model.members) categories += member.targets.size();
    out.json["settings"]["target_width"] = options.target_width;
    out.json["target_categories"] = categories;
    out.print("\nARTb        {}", counted(categories, "category", "categories"));
    settings.push_back("target_width");
  }
  if (options.max_categories != ArtmapOptions::category_limit) settings.push_back("max_categories");
  out.print("\nSettings   ");
  for (const char* id : settings) out.print(" " OPTION("{}={}"), id, declared[id].get());
  out.print("\n");
}

void print_classes(Writer& out, const StoredArtmap& stored) {
  std::vector<std::uint64_t> rows(stored.model.classes);
  std::vector<std::uint64_t> categories(stored.model.classes);
  for (const ArtmapMember& member : stored.model.members) {
    for (const MapEntry& entry : member.map_field) {
      rows[entry.outcome] += entry.count;
      ++categories[entry.outcome];
    }
  }
  const ArtmapOptions& options = stored.model.options;
  const std::uint64_t times_learnt = options.ensemble_by == EnsembleBy::orders ? options.members : 1;
  std::vector<std::vector<std::string>> lines{{"class", "rows", "categories"}};
  for (const std::uint32_t index : stored.schema.class_order()) {
    lines.push_back({io::printable(stored.schema.classes[index]), grouped(rows.at(index) / times_learnt),
                     grouped(categories[index])});
  }
  out.print("\n{}", table_text("lrr", lines));
}

void print_table_line(Writer& out, const ArtmapPass& pass, std::string_view verb) {
  out.json["table"] = pass.table_description;
  out.print("Table       {}{}; {} {}\n", pass.table_path.empty() ? "" : input_name(pass.table_path) + ": ",
            pass.table_description, counted(pass.rows, "row", "rows"), verb);
}

void add_confusion(Writer& out, std::string_view name, const ArtmapScore& score, const TableSchema& schema) {
  const std::vector<std::size_t> place = artmap::class_places(schema);
  report::Confusion confusion{listed_classes(schema)};
  for (const auto& [classes, count] : score.confusion) {
    // The first row of all has no prediction.
    if (classes.second != Examples::no_class)
      confusion.cells.push_back({place[classes.first], place[classes.second], count});
  }
  if (place.size() <= 200)
    out.json.update({{"classes", confusion.labels}, {"confusion", confusion.matrix()}});
  if (place.size() > 26) return confusion.print_commonest_mistakes(out, name, "rows");
  confusion.print_matrix(out, name, "class");
}

void add_scores(Writer& out, const artmap::NamedScores& scores, const TableSchema& schema) {
  if (scores.empty()) return;
  const bool classify = schema.task == Task::classify;
  std::vector<std::vector<std::string>> lines{{"", "rows"}};
  if (classify) {
    lines[0].insert(lines[0].end(), {"accuracy", "log loss"});
  } else {
    const std::vector<TableColumn> targets = schema.targets();
    for (const TableColumn& target : targets)
      lines[0].push_back(targets.size() == 1 ? "RMSE" : "RMSE of " + io::printable(target.name));
  }
  for (const auto& [name, score] : scores) {
    std::vector<std::string>& line = lines.emplace_back(std::vector{name, grouped(score->rows)});
    if (classify) {
      line.push_back(fmt::format("{:.2f}%", 100 * score->accuracy()));
      line.push_back(fmt::format("{:.4f}", score->log_loss()));
    } else {
      for (const double rmse : rmses_of(*score, schema)) line.push_back(fmt::format("{:.5g}", rmse));
    }
  }
  out.print("\n{}", table_text("l" + std::string(lines[0].size() - 1, 'r'), lines));
  if (classify) add_confusion(out, scores.back().first, *scores.back().second, schema);
}

void add_test_fields(Writer& out, const ArtmapTest& test) {
  if (test.score.rows == 0) return;
  out.json["tested_rows"] = test.score.rows;
  out.json.update(artmap::score_fields(test.score, test.schema));
}

}  // namespace

artmap::NamedScores artmap::scores_of(const ArtmapFit& fit, const ArtmapTest* test) {
  NamedScores scores;
  if (fit.score.rows != 0) scores.emplace_back("While learning", &fit.score);
  if (test != nullptr && test->score.rows != 0)
    scores.emplace_back(test->folds == 0 ? "Test table" : fmt::format("{} folds", test->folds), &test->score);
  return scores;
}

Json artmap::score_fields(const ArtmapScore& score, const TableSchema& schema, const std::string& prefix) {
  if (schema.task == Task::classify)
    return {{prefix + "accuracy", score.accuracy()}, {prefix + "log_loss", score.log_loss()}};
  const std::vector<double> rmses = rmses_of(score, schema);
  Json fields;
  fields[prefix + "rmse"] =
      std::accumulate(rmses.begin(), rmses.end(), 0.0) / static_cast<double>(rmses.size());
  if (rmses.size() > 1) fields[prefix + "rmse_by_target"] = rmses;
  return fields;
}

std::vector<std::size_t> artmap::class_places(const TableSchema& schema) {
  const std::vector<std::uint32_t> order = schema.class_order();
  std::vector<std::size_t> places(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) places[order[place]] = place;
  return places;
}

Writer artmap::write_fit(const ArtmapFit& fit, const ArtmapTest* test) {
  Writer out;
  out.json["digest"] = fit.stored.model.digest();
  if (fit.rows != 0) print_table_line(out, fit, "learnt");
  add_model(out, fit.stored);
  if (fit.searched) out.print("            chosen by " OPTION("search") ", on the training rows\n");
  if (fit.rows != 0) out.json["new_rows"] = fit.rows;
  if (fit.score.rows != 0) out.json.update(score_fields(fit.score, fit.stored.schema, "prequential_"));
  if (test != nullptr) {
    out.json["predictions_digest"] = test->digest;
    add_test_fields(out, *test);
  }
  add_scores(out, scores_of(fit, test), test != nullptr ? test->schema : fit.stored.schema);
  return out;
}

Summary describe(const ArtmapFit& fit, const ArtmapTest* test) {
  return artmap::write_fit(fit, test).summary();
}

Summary describe(const ArtmapTest& test, const StoredArtmap& stored) {
  Writer out;
  out.json["digest"] = test.digest;
  print_table_line(out, test, "predicted");
  add_model(out, stored);
  out.json["rows"] = test.rows;
  add_test_fields(out, test);
  if (test.score.rows != 0) add_scores(out, {{"With a target", &test.score}}, test.schema);
  return out.summary();
}

Summary describe(const StoredArtmap& stored) {
  Writer out;
  const std::string digest = stored.model.digest();
  out.json["digest"] = digest;
  add_model(out, stored);
  if (stored.model.task() == Task::classify) print_classes(out, stored);
  out.print("\nDigest  {}\n", digest);
  return out.summary();
}

Summary artmap::describe_file(const std::string& path, std::size_t /*top*/) {
  return describe(load_artmap(path));
}

}  // namespace equirun
