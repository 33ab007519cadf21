#include "drivers/user_library.h"

#include <dlfcn.h>
#include <string.h>

// The library stays loaded, since an error's reason may point into it.
tp_status tp_load_user_library(const char *path, const char *symbol, void *opener,
                               tp_error *error) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!library) return TP_REJECT(error, "the rig's driver cannot be loaded: %s", dlerror());
  void *found = dlsym(library, symbol);
  dlclose(library);
  if (!found) return TP_REJECT(error, "%s: does not define %s", path, symbol);
  memcpy(opener, &found, sizeof found);
  tp_error_set(error, "device_failed", "%s: failed to open", path);
  return TP_OK;
}
