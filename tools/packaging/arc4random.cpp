// Debian 12's expat seeds its hash tables with this. Taken from glibc, it would need 2.36 and shut out Ubuntu 22.04.
#include <sys/random.h>

#include <exception>

extern "C" void arc4random_buf(void* buffer, size_t size) {
  if (getentropy(buffer, size) != 0) std::terminate();
}
