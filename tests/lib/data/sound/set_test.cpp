#include <fmt/core.h>

#include <cstdlib>
#include <equirun/audio.hpp>
#include <equirun/error.hpp>

#include "lib/data/sound/decoder.hpp"
#include "tests/lib/data/sound/sounds.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/skip.hpp"

using namespace equirun;
using namespace equirun::test;

namespace {

/// A folder in which each recording lasts a second.
class Takes : public TempDir {
 public:
  Takes(std::initializer_list<const char*> names) {
    for (const char* name : names) write_sound(*this, name, noise(8000), 8000);
  }

  /// Such as "a.wav yes 0-0.5 no 0.5-1; b.wav whole yes 0-1; ", with names relative to the folder.
  std::string read(std::string_view name, AudioOptions options = {}) {
    warnings.clear();
    options.warn = [&](const std::string& message) { warnings += message + '\n'; };
    set = read_audio_set(path(name), options);
    std::string text;
    for (const Recording& recording : set.recordings) {
      CHECK(recording.rate == 8000);
      CHECK(recording.seconds == 1);
      text += recording.path.substr(path().size() + 1) + (recording.whole ? " whole" : "");
      for (const LabelledSpan& span : recording.spans) {
        text += fmt::format(" {} {}-{}", span.word == LabelledSpan::no_word ? "_" : set.words.at(span.word),
                            span.start, span.end);
      }
      text += "; ";
    }
    return text;
  }

  std::string list(std::string_view text, const AudioOptions& options = {}) {
    write("list.csv", text);
    return read("list.csv", options);
  }

  AudioSet set;
  std::string warnings;
};

std::string in_utf16(std::string_view ascii) {
  std::string wide = "\xff\xfe";
  for (const char c : ascii) wide += {c, '\0'};
  return wide;
}

}  // namespace

TEST_CASE("a list gives the same spans however it was saved") {
  Takes takes{"a.wav", "in/b.wav"};
  const std::string expected = "a.wav yes 0-0.5 no 0.5-1; in/b.wav no 0.25-0.75; ";
  for (const std::string& text : std::vector<std::string>{
           "path,label,start,end\na.wav,yes,0,0.5\nin/b.wav,no,0.25,0.75\n./a.wav,no,0.5,1.004\n",
           "a.wav,yes,0,0.5\nin/b.wav,no,0.25,0.75\na.wav,no,0.5,1",
           "a.wav,0,0.5,yes\nin/b.wav,0.25,0.75,no\na.wav,0.5,1,no\n",
           "0,0.5,a.wav,yes\n0.25,0.75,in/b.wav,no\n0.5,1,a.wav,no\n",
           "a.wav;yes;0,0;0,5\nin/b.wav;no;0,25;0,75\na.wav;no;0,5;1,0\n",
           "a.wav, yes, \"0,0\", \"0,5\"\n\nin/b.wav, no, \"0,25\", 0:00.75\na.wav, no, 5e-1, 1\n",
           std::string("\xef\xbb\xbfWho;End (s);Start (s);Word;File name\r\n") +
               "x;0,5;0;yes;a.wav\r\ny;0,75;0,25;no;in\\b.wav\r\nx;1;0,5;no;a.wav\r\n",
           in_utf16("path\tlabel\tstart\tend\r\na.wav\tyes\t0\t0,5\r\nin\\b.wav\tno\t0,25\t0,75\r\n"
                    "a.wav\tno\t0,5\t1\r\n")}) {
    CAPTURE(text);
    CHECK(takes.list(text) == expected);
    CHECK(takes.warnings == "");
    CHECK(takes.set.words == std::vector<std::string>{"no", "yes"});
    CHECK(takes.set.recordings[0].spans[1].row == 2);
  }

  const std::string rows = "a.wav,yes,0,0.5\nin/b.wav,no,0.25,0.75\na.wav,no,0.5,1\n";
  for (const auto& [top, warning] :
       {std::pair("My words,,,\n\npath,label,start,end\n", "above the table"),
        {"My words\n", "above the table"},
        {"path,label,start,end\n,,,\n", "line 2: skipped a blank row"},
        {"Datei,Wort,Anfang,Ende\n", "2 as the label, 3 and 4 as start and end"},
        {"path,label,start,end\npath,label,start,end\n", "repeat of the header"}}) {
    CHECK(takes.list(top + rows) == expected);
    CHECK_CONTAINS(takes.warnings, warning);
  }
}

TEST_CASE("a list's labels and times are optional") {
  Takes takes{"a.wav", "b"};
  CHECK(takes.list("b,7\na.wav,file\nb,7\n") == "b whole 7 0-1; a.wav whole file 0-1; b whole 7 0-1; ");
  CHECK(takes.list("a.wav\nb\n") == "a.wav whole _ 0-1; b whole _ 0-1; ");
  CHECK(takes.list("path\n" + takes.path("b")) == "b whole _ 0-1; ");
  CHECK(takes.list("a.wav,0.1,0.2\n") == "a.wav _ 0.1-0.2; ");
  CHECK(takes.list("a.wav,yes\nb,no,0,0.5\n") == "a.wav whole yes 0-1; b no 0-0.5; ");
  CHECK(takes.warnings == "");

  CHECK(takes.list("a.wav,\nb,7.0\n") == "a.wav whole _ 0-1; b whole 7 0-1; ");
  CHECK_CONTAINS(takes.warnings, "line 1: has no label");
  CHECK(takes.list("path,speaker\na.wav,ann\n") == "a.wav whole _ 0-1; ");
  CHECK_CONTAINS(takes.warnings, "no column called label");
  takes.list("path,label,start_ms,end_ms\na.wav,yes,0,500\nb,Yes,0,500\n");
  CHECK_CONTAINS(takes.warnings, "\"start_ms\" is not used");
  CHECK_CONTAINS(takes.warnings, "differ only in case");
  CHECK(takes.list("a.wav|x\nb|y\n", {.delimiter = "|", .header = true}) == "b whole y 0-1; ");
}

TEST_CASE("lists and label files follow the rule for encodings") {
  Takes takes{"a.wav"};
  CHECK_FAILS(InputError, "list.csv, line 1: has the byte 0xe9", takes.list("a.wav,z\xe9ro\n"));
  CHECK(takes.list("a.wav,z\xe9ro\n", {.encoding = "windows-1252"}) == "a.wav whole zéro 0-1; ");
  const std::string unmarked = in_utf16("a.wav,yes\n").substr(2);
  CHECK_FAILS(InputError, "encoding=utf-16le", takes.list(unmarked));
  CHECK(takes.list(unmarked, {.encoding = "utf-16le"}) == "a.wav whole yes 0-1; ");
  takes.write("a.txt", "0\t1\tz\xe9ro\n");
  CHECK_FAILS(InputError, "a.txt, line 1: has the byte 0xe9", takes.read("a.wav"));
  CHECK(takes.read("a.wav", {.encoding = "windows-1252"}) == "a.wav zéro 0-1; ");
}

TEST_CASE("a list's errors name the line and the value") {
  Takes takes{"a.wav"};
  takes.write("bad.wav", "RIFF");
  const auto check = [&](const char* row, const std::string& message) {
    CHECK_FAILS(InputError, "list.csv, line 3: " + message,
                takes.list(std::string("path,label,start,end\na.wav,yes,0,1\n") + row));
  };
  check("none.wav,no,,", takes.path("none.wav") + ": cannot open");
  check("bad.wav,no,,", takes.path("bad.wav") + ": is not a recording");
  check("a.wav,no,0.5,1.5", "the span from 0.5 to 1.5 s lies outside " + takes.path("a.wav"));
  check("a.wav,no,-1,1", "the start \"-1\" lies before");
  check("a.wav,no,0.6,0.5", "the end \"0.5\" comes before the start \"0.6\"");
  check("a.wav,no,0.5,0.5", "the span both starts and ends at \"0.5\"");
  check("a.wav,no,nan,1", "the start \"nan\" is not a time");
  check("a.wav,no,0.5", "the end \"\" is not a time");
  check("a.wav,no,0,5,0,7", "has 6 fields");
  check(",no,0,1", "has no path");
  CHECK_FAILS(InputError, "none called end", takes.list("path,label,start,duration\na.wav,yes,0,1\n"));
  CHECK_FAILS(InputError, "two columns called", takes.list("path,label,label\na.wav,yes,no\n"));
  CHECK_FAILS(InputError, "lists no recordings", takes.list("path,label\n"));
  CHECK_FAILS(InputError, "is empty", takes.list("\n"));
  CHECK_FAILS(InputError, "it starts with \"Dear all\"", takes.list("Dear all\n"));
  CHECK_FAILS(InputError, "unpack it first", takes.list(std::string("PK\3\4\0\0\0\0", 8)));
  CHECK_FAILS(InputError, "must be list", takes.list("a.wav\n", {.format = "wav"}));
  CHECK_FAILS(InputError, "does not apply to a list", takes.list("a.wav\n", {.format = "folders"}));
  CHECK_FAILS(InputError, "does not apply to a folder", takes.read("", {.delimiter = ";"}));
}

TEST_CASE("a folder for each word") {
  Takes takes{"yes/2.wav", "yes/1", "no/ann/1.wav", "_background_/hum.wav", "loose.wav", ".old/1.wav"};
  takes.write("yes/._1.wav", "junk");
  takes.write(".DS_Store", "junk");
  takes.write("yes/2.txt", "2 times yes");
  CHECK(takes.read("") ==
        "_background_/hum.wav whole _ 0-1; no/ann/1.wav whole no 0-1; yes/1 whole yes 0-1; yes/2.wav whole "
        "yes 0-1; ");
  CHECK(takes.set.recordings[2].name == "yes/1");
  for (const char* warning : {"loose.wav: skipped", "2.txt: skipped", "no: has folders of its own"})
    CHECK_CONTAINS(takes.warnings, warning);
  CHECK(takes.warnings.find("/.") == std::string::npos);
  CHECK(takes.read("yes") == "yes/1 whole _ 0-1; yes/2.wav whole _ 0-1; ");
  takes.read("", {.format = "audio"});
  CHECK(takes.set.words.empty());
  CHECK(takes.set.recordings.size() == 5);

  takes.write("yes/3.wav", "junk");
  CHECK_FAILS(InputError, "3.wav: is not a recording", takes.read(""));
  takes.write("notes/a.txt", "junk");
  CHECK_FAILS(InputError, "holds no recordings", takes.read("notes"));
}

TEST_CASE("Audacity's label files") {
  Takes takes{"a.wav", "day 2/b.wav", "hum.wav", "new.wav"};
  takes.write("a.txt", "0,1\t0,4\tgo on\r\n\\\t100,0\t3000,0\r\n0,5\t0,5\tcough\r\n0,6\t0,9\t\r\n");
  takes.write("day 2/b.wav.txt", in_utf16("0.000000\t1.000000\tstop\n"));
  takes.write("hum.txt", "");
  const std::string first = "a.wav go on 0.1-0.4 _ 0.6-0.9; ";
  CHECK(takes.read("") == first + "day 2/b.wav stop 0-1; hum.wav; ");
  for (const char* warning :
       {"a.txt, line 3: skipped a point label", "line 4: has no text", "new.wav: skipped"})
    CHECK_CONTAINS(takes.warnings, warning);
  CHECK(takes.read("a.wav") == first);
  CHECK(takes.read("a.txt") == first);
  CHECK(takes.read("day 2/b.wav.txt") == "day 2/b.wav stop 0-1; ");
  CHECK(takes.read("a.wav", {.format = "audio"}) == "a.wav whole _ 0-1; ");
  CHECK(takes.read("new.wav") == "new.wav whole _ 0-1; ");

  for (const char* text : {"0,1;0,4;go on\n", "0.1,0.4,go on\n", "0,1 0,4 go on\n",
                           "\"0.1\"\t\"0.4\"\t\"go on\"\n", "Start\tEnd\tLabel\n0.1\t0.4\tgo on\n"}) {
    takes.write("a.txt", text);
    CHECK(takes.read("a.wav") == "a.wav go on 0.1-0.4; ");
  }
  takes.write("a.txt", "Go on, then.\n");
  CHECK(takes.read("a.wav") == "a.wav whole _ 0-1; ");
  CHECK_CONTAINS(takes.warnings, "a.txt: is not taken as labels");

  CHECK_FAILS(InputError, "has no label file", takes.read("new.wav", {.format = "audacity"}));
  takes.write("c.txt", "0\t1\tstop\n");
  CHECK_FAILS(InputError, "no recording of the same name", takes.read("c.txt"));
  takes.write("a.txt", "0\t1\tgo\n1\t2\tgo\n");
  CHECK_FAILS(InputError, "a.txt, line 2: the span from 1 to 2 s lies outside", takes.read(""));
  takes.write("a.txt", "0\tsoon\tgo\n");
  CHECK_FAILS(InputError, "a.txt, line 1: the end \"soon\" is not a time", takes.read(""));
}

TEST_CASE("a pipe can be read again while its set is held") {
  Takes takes{"a.wav"};
  {
    const Pipe pipe(takes, read_file(takes.path("a.wav")));
    CHECK(takes.read("pipe") == "pipe whole _ 0-1; ");
    for (int time = 0; time < 2; ++time) {
      io::Warnings warnings;
      audio::Decoder decoder(audio::Input(pipe.path), warnings);
      std::vector<float> samples;
      while (decoder.read(samples)) continue;
      CHECK(samples == noise(8000));
    }
    takes.set = {};
  }
  const Pipe pipe(takes, takes.path("a.wav") + ",yes\n");
  CHECK(takes.read("pipe") == "a.wav whole yes 0-1; ");
}

TEST_CASE("a pipe is copied to the context's scratch folder") {
  const TempDir folder;
  const Pipe pipe(folder, "a.wav,yes\n");
  CHECK_FAILS(InputError, "in " + folder.path("absent"),
              read_audio_set(pipe.path, {}, {.scratch = folder.path("absent")}));
}

TEST_CASE("a label is one line of UTF-8, with its accents composed") {
  Takes takes{"a.wav", "words/\xca\xd6/a.wav"};
  CHECK(takes.list("a.wav,ze\u0301ro\na.wav,zéro\n") == "a.wav whole zéro 0-1; a.wav whole zéro 0-1; ");
  CHECK_FAILS(InputError, "line 2: the label \"a\\x0ab\" is not one line",
              takes.list("path,label\na.wav,\"a\nb\"\n"));
  CHECK_FAILS(InputError, "a.wav: the label \"\\xca\\xd6\" is not one line of UTF-8", takes.read("words"));
}

TEST_CASE("a list under /dev/shm is a file like any other") {
  if (!std::filesystem::is_directory("/dev/shm")) return skip("there is no /dev/shm");
  const std::string usual = std::filesystem::temp_directory_path();
  setenv("TMPDIR", "/dev/shm", 1);
  Takes takes{"a.wav"};
  setenv("TMPDIR", usual.c_str(), 1);
  CHECK(takes.list("a.wav,yes\n") == "a.wav whole yes 0-1; ");
}
