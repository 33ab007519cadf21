// A folder for one test program's files, removed when the program ends.
#ifndef TESTS_SUPPORT_SCRATCH_H_
#define TESTS_SUPPORT_SCRATCH_H_

#include <stddef.h>

// The path of `name` in the folder. The last eight results stay valid.
const char *scratch_path(const char *name);
// Both return the file's path.
const char *scratch_bytes(const char *name, const void *data, size_t size);
const char *scratch_text(const char *name, const char *text);

// The path of a file in tests/data, also where scripts/gpu_bundle.sh has moved the tests. It stays
// valid until the next call.
const char *test_data_path(const char *name);

#endif
