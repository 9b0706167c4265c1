// The model file. docs/formats.md describes it.
#include <equirun/artmap_model.hpp>
#include <equirun/version.hpp>

#include "lib/base/require.hpp"
#include "lib/data/store/formats.hpp"
#include "lib/data/store/tensor_file.hpp"
#include "lib/data/table/schema_text.hpp"

namespace equirun {

namespace {

constexpr store::FileFormat artmap_format{store::artmap_model_name, 1};

OptionList stored_options(ArtmapOptions& options) {
  return options_of(options).without({"shuffle"});
}

/// Calls visit(key, number) for each size in the metadata, so that saving and loading cannot drift apart.
template <class Model, class Visit>
void for_each_artmap_number(Model& model, const Visit& visit) {
  visit("features", model.features);
  visit("targets", model.targets);
  visit("classes", model.classes);
  visit("rows", model.rows);
}

void add_categories(store::TensorSet& set, const std::string& prefix, const ArtCategories& categories,
                    std::size_t columns) {
  const std::size_t count = categories.size();
  set.tensors[prefix + "counts"] = {"U32", {count}, std::as_bytes(std::span(categories.counts))};
  set.tensors[prefix + "means"] = {"F32", {count, columns}, std::as_bytes(categories.means.values())};
  set.tensors[prefix + "squares"] = {"F32", {count, columns}, std::as_bytes(categories.squares.values())};
}

ArtCategories read_categories(const store::TensorFile& file, const std::string& prefix) {
  return {file.elements<std::uint32_t>(prefix + "counts", "U32", 1), file.matrix(prefix + "means"),
          file.matrix(prefix + "squares")};
}

void validate_stored(const StoredArtmap& stored) {
  const ArtmapModel& model = stored.model;
  model.validate();
  const bool classify = stored.schema.task == Task::classify;
  require(stored.schema.feature_scalings().size() == model.features &&
              stored.schema.classes.size() == model.classes &&
              (classify ? 0 : stored.schema.targets().size()) == model.targets,
          "the model and its table's columns disagree");
}

}  // namespace

void save_artmap(const StoredArtmap& stored, const std::string& path) {
  validate_stored(stored);
  const ArtmapModel& model = stored.model;
  store::TensorSet set;
  set.metadata = {{"equirun_version", std::string(version())}, {"workload", "artmap"}};
  ArtmapOptions options = model.options;
  for (const Option& option : stored_options(options).all) set.metadata[option.id] = option.get();
  for_each_artmap_number(
      model, [&](const char* key, auto number) { set.metadata[key] = fmt::format("{}", number); });
  const std::string schema = table::schema_to_json(stored.schema);
  set.tensors["schema"] = {"U8", {schema.size()}, std::as_bytes(std::span(schema))};
  for (std::size_t index = 0; index < model.members.size(); ++index) {
    const ArtmapMember& member = model.members[index];
    add_categories(set, fmt::format("{}.inputs.", index), member.inputs, model.features);
    if (model.targets != 0)
      add_categories(set, fmt::format("{}.targets.", index), member.targets, model.targets);
    set.tensors[fmt::format("{}.map_field", index)] = {
        "U32", {member.map_field.size(), 3}, std::as_bytes(std::span(member.map_field))};
  }
  store::write_tensors(path, artmap_format, set);
}

StoredArtmap load_artmap(const std::string& path) {
  const store::TensorFile file(path, artmap_format);
  StoredArtmap stored;
  ArtmapModel& model = stored.model;
  for_each_artmap_number(model, [&](const char* key, auto& number) { file.read_number(key, number); });
  const auto or_damaged = [&](const auto& step) {
    try {
      step();
    } catch (const InputError& error) {
      file.reject_damaged(error.what());
    }
  };
  for (const Option& option : stored_options(model.options).all) {
    const std::string& text = file.text(option.id);
    or_damaged([&] { option.set(text); });
  }
  for (std::size_t index = 0; index < model.options.members; ++index) {
    ArtmapMember& member = model.members.emplace_back();
    member.inputs = read_categories(file, fmt::format("{}.inputs.", index));
    if (model.targets != 0) member.targets = read_categories(file, fmt::format("{}.targets.", index));
    member.map_field = file.elements<MapEntry>(fmt::format("{}.map_field", index), "U32", 2);
  }
  const std::string_view schema = file.characters("schema");
  or_damaged([&] {
    stored.schema = table::schema_from_json(schema);
    validate_stored(stored);
  });
  return stored;
}

}  // namespace equirun
