// A driver of the user's own, in a shared library.
#ifndef DRIVERS_USER_LIBRARY_H_
#define DRIVERS_USER_LIBRARY_H_

#include "core/util/status.h"

// Writes the address of the function that opens the driver to `opener`. It also readies `error`,
// since that function may fail without a word.
tp_status tp_load_user_library(const char *path, const char *symbol, void *opener, tp_error *error);

#endif
