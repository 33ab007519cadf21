#include "core/util/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/util/text.h"

tp_status tp_file_failure(const char *path, const char *verb, int code, tp_error *error) {
  const bool users = code == ENOENT || code == ENOTDIR || code == EISDIR || code == EACCES ||
                     code == EPERM || code == EROFS || code == ELOOP || code == ENAMETOOLONG;
  return TP_FAIL(error, users ? TP_BAD_INPUT : TP_SYSTEM, users ? "bad_path" : "io_error",
                 "%s: cannot %s: %s", path, verb, strerror(code));
}

static tp_status reject_size(const char *path, size_t limit, tp_error *error) {
  return TP_REJECT(error, "%s: larger than the limit of %.4g MiB", path, (double)limit / 1048576);
}

static tp_status read_stream(FILE *stream, const char *path, size_t limit, char **data,
                             size_t *size, tp_error *error) {
  struct stat facts;
  if (fstat(fileno(stream), &facts) != 0) return tp_file_failure(path, "read", errno, error);
  if ((size_t)facts.st_size > limit) return reject_size(path, limit, error);
  // A pipe states no size, so the buffer grows until a read falls short.
  for (size_t room = (size_t)facts.st_size + 4096;;
       room = room > limit / 2 ? limit + 1 : 2 * room) {
    char *grown = realloc(*data, room + 1);
    if (!grown) return TP_NO_MEMORY(error);
    *data = grown;
    *size += fread(grown + *size, 1, room - *size, stream);
    grown[*size] = '\0';
    if (ferror(stream)) return tp_file_failure(path, "read", errno, error);
    if (*size > limit) return reject_size(path, limit, error);
    if (*size < room) return TP_OK;
  }
}

tp_status tp_file_read(const char *path, size_t limit, char **data, size_t *size, tp_error *error) {
  *data = NULL;
  FILE *stream = fopen(path, "rb");
  if (!stream) return tp_file_failure(path, "read", errno, error);
  size_t length = 0;
  const tp_status status = read_stream(stream, path, limit, data, &length, error);
  fclose(stream);
  if (size) *size = length;
  if (status != TP_OK) {
    free(*data);
    *data = NULL;
  }
  return status;
}

tp_status tp_cache_folder(char path[TP_PATH_SIZE], tp_error *error) {
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (cache && *cache) return tp_path_format(path, error, "%s/threadplan", cache);
  return tp_path_format(path, error, "%s/.cache/threadplan", home && *home ? home : ".");
}

bool tp_file_exists(const char *path) {
  return access(path, F_OK) == 0;
}

bool tp_same_file(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

tp_status tp_path_beside(const char *file, const char *relative, char path[TP_PATH_SIZE],
                         tp_error *error) {
  const char *slash = strrchr(file, '/');
  const int folder = slash && relative[0] != '/' ? (int)(slash - file) + 1 : 0;
  if (snprintf(path, TP_PATH_SIZE, "%.*s%s", folder, file, relative) < TP_PATH_SIZE) return TP_OK;
  return TP_REJECT(error, "%.200s...: the path is too long", relative);
}

tp_status tp_path_format(char path[TP_PATH_SIZE], tp_error *error, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vsnprintf(path, TP_PATH_SIZE, format, values);
  va_end(values);
  return length < TP_PATH_SIZE ? TP_OK : TP_REJECT(error, "%.200s...: the path is too long", path);
}

bool tp_path_ends_in(const char *path, const char *extensions) {
  const char *dot = strrchr(path, '.');
  char lower[16] = "";
  for (size_t i = 0; dot && dot[i] && i + 1 < sizeof lower; i++)
    lower[i] = (char)tolower((unsigned char)dot[i]);
  return dot && !strchr(lower, ' ') && tp_word_index(extensions, lower) >= 0;
}

bool tp_is_folder(const char *path) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool tp_folder_holds(const char *folder, const char *patterns) {
  DIR *entries = opendir(folder);
  bool holds = false;
  char pattern[TP_HINT_SIZE];
  for (const struct dirent *entry; entries && !holds && (entry = readdir(entries));) {
    for (const char *at = patterns; at && !holds; at = strchr(at + 1, ' '))
      holds = fnmatch(tp_word_at(at, at != patterns, pattern), entry->d_name, FNM_PERIOD) == 0;
  }
  if (entries) closedir(entries);
  return holds;
}

tp_status tp_folder_make(const char *path, tp_error *error) {
  char parent[TP_PATH_SIZE];
  TP_TRY(tp_path_format(parent, error, "%s/", path));
  for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(parent, 0777) != 0 && !tp_is_folder(parent)) {
      return tp_file_failure(parent, "make the folder", errno == EEXIST ? ENOTDIR : errno, error);
    }
    *slash = '/';
  }
  return path[0] ? TP_OK : TP_REJECT(error, "the folder's name is empty");
}

tp_status tp_path_absolute(const char *relative, char path[TP_PATH_SIZE], tp_error *error) {
  if (relative[0] == '/') return tp_path_format(path, error, "%s", relative);
  char folder[TP_PATH_SIZE];
  if (!getcwd(folder, sizeof folder)) return tp_file_failure(".", "find", errno, error);
  return tp_path_format(path, error, "%s/%s", folder, relative);
}
