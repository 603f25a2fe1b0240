/* Preloaded to make each flush to disk take SYNC_MICROSECONDS longer, for machines whose disk answers from a cache. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) { usleep(SYNC_MICROSECONDS); return syscall(SYS_fsync, file); }
int fdatasync(int file) { usleep(SYNC_MICROSECONDS); return syscall(SYS_fdatasync, file); }
