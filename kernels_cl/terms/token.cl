// A word of a post, as the index stores it. The host includes this too.
#pragma once

// Bit 0 says that the post has counted this word before; bits 1 to 28 are the word's id.
// Together they are the token's bin, so one histogram gives both posts and occurrences.
#define TOKEN_REPEAT 1U
#define TOKEN_BIN_MASK 0x1fffffffU
// A bigram that shares its first character with the word before it.
#define TOKEN_OVERLAPS 0x20000000U
// A name from the dictionary. Phrase matching skips it: the words that it covers follow it, uncounted.
#define TOKEN_NAME 0x40000000U
// Can be searched for, but is not counted.
#define TOKEN_UNCOUNTED 0x80000000U
#define TOKEN_WORD(token) (((token)&TOKEN_BIN_MASK) >> 1)
