// Preloaded into the command, this takes up the user's locale in C and C++, as a program that uses the library may.
#include <cstdio>
#include <locale>

namespace {

[[gnu::constructor]] void take_up_locale() {
  std::locale::global(std::locale(""));
  std::fprintf(stderr, "a half is %.1f\n", 0.5);
}

}  // namespace
