// The kernels of the word detector's network, which are built as one program.
#include "speech/backward.cl"
#include "speech/forward.cl"
