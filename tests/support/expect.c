#include "tests/support/expect.h"

#include <string.h>

void expect_between_at(double actual, double low, double high, const char *file, int line) {
  if (actual >= low && actual <= high) return;
  print_error("%.9g is not in [%.9g, %.9g]\n", actual, low, high);
  _fail(file, line);
}

void expect_status_at(tp_status actual, tp_status wanted, const tp_error *error, const char *words,
                      const char *file, int line) {
  if (actual == wanted && (wanted == TP_OK || strstr(error->message, words))) return;
  print_error("wanted status %d \"%s\", got %d \"%s\"\n", wanted, words, actual,
              actual == TP_OK ? "" : error->message);
  _fail(file, line);
}
