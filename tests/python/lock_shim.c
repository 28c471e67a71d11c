// For LD_PRELOAD. With LOCKS=none every lock fails, as on Lustre without its flock option. With LOCKS=flock only
// fcntl's locks fail. With LOCKS=nfs flock on a directory excludes nobody, as between two NFS clients.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_mode(const char* mode) { return strcmp(getenv("LOCKS"), mode) == 0; }

int flock(int descriptor, int operation) {
  struct stat status;
  if (is_mode("none")) return errno = ENOLCK, -1;
  if (is_mode("nfs") && fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) return 0;
  return (int)syscall(SYS_flock, descriptor, operation);
}

int fcntl(int descriptor, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  if (!is_mode("nfs") && (command == F_SETLK || command == F_OFD_SETLK)) return errno = ENOLCK, -1;
  return (int)syscall(SYS_fcntl, descriptor, command, argument);
}

int fcntl64(int descriptor, int command, ...) __attribute__((alias("fcntl")));
