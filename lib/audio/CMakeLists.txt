add_library(equirun_audio STATIC
  decoder.cpp downmix.cpp input.cpp wave_header.cpp
  audio_set.cpp folder.cpp label_track.cpp list.cpp list_columns.cpp set_builder.cpp
  analyser.cpp band_tables.cpp device_bands.cpp feed.cpp load.cpp reference_bands.cpp resampling.cpp)
target_link_libraries(equirun_audio PUBLIC equirun_corpus equirun_primitives PRIVATE PkgConfig::equirun_sndfile)
