// UTF-8, as scripts and names use, to and from UTF-16, as string literals use. Both append to the caller's buffer,
// and give false for text that is not well formed, such as a literal with a lone surrogate.
#pragma once

#include "base/buffer.h"

bool text_to_utf16(Bytes utf8, Buffer *utf16);
bool text_to_utf8(Bytes utf16, Buffer *utf8);
