/* An entry is the image followed by a digest of its key and bytes. It appears whole, by rename. */
#include "cuda/disk_cache.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENTRY_SUFFIX ".cprim-kernel"

digest_t cprim_digest(digest_t digest, const void *bytes, size_t size) {
    const digest_t prime = (digest_t)1 << 88 | 0x13b;
    for (size_t at = 0; at < size; at++) digest = (digest ^ ((const u8 *)bytes)[at]) * prime;
    return digest;
}

const char *cprim_cache_directory() {
    static const struct {
        const char *variable, *suffix;
    } places[] = {{"CPRIM_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/cprim"}, {"HOME", "/.cache/cprim"}};
    static thread_local char path[PATH_MAX];
    for (size_t at = 0; at < sizeof places / sizeof *places; at++) {
        const char *const root = secure_getenv(places[at].variable);
        if (root && *root)
            return snprintf(path, sizeof path, "%s%s", root, places[at].suffix) < PATH_MAX ? path : nullptr;
    }
    return nullptr;
}

static bool entry_path(digest_t key, const char *suffix, char path[PATH_MAX]) {
    const char *const directory = cprim_cache_directory();
    return directory && snprintf(path, PATH_MAX, "%s/%016llx%016llx" ENTRY_SUFFIX "%s", directory, (u64)(key >> 64),
                                 (u64)key, suffix) < PATH_MAX;
}

/* An entry is code, so only this user or root may have written it. */
static bool is_trusted(const struct stat *file) {
    return S_ISREG(file->st_mode) && (file->st_uid == geteuid() || file->st_uid == 0) &&
           !(file->st_mode & (S_IWGRP | S_IWOTH));
}

static bool read_entry(int file, digest_t key, struct image *image) {
    struct stat facts;
    if (fstat(file, &facts) || !is_trusted(&facts) || facts.st_size <= (off_t)sizeof key ||
        facts.st_size > CACHE_LIMIT_BYTES)
        return false;
    char *const bytes = malloc((size_t)facts.st_size);
    const size_t size = (size_t)facts.st_size - sizeof key;
    if (bytes && read(file, bytes, (size_t)facts.st_size) == facts.st_size) {
        const digest_t expected = cprim_digest(key, bytes, size);
        if (memcmp(bytes + size, &expected, sizeof expected) == 0) {
            *image = (struct image){bytes, size};
            return true;
        }
    }
    free(bytes);
    return false;
}

bool cprim_cache_read(digest_t key, struct image *image) {
    char path[PATH_MAX];
    const int file = entry_path(key, "", path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0) return false;
    const bool found = read_entry(file, key, image);
    if (found) futimens(file, nullptr); /* eviction goes by last use */
    close(file);
    return found;
}

static void make_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

struct entry {
    const char *path;
    struct stat facts;
};

static int newest_first(const void *left, const void *right) {
    const time_t a = ((const struct entry *)left)->facts.st_mtime, b = ((const struct entry *)right)->facts.st_mtime;
    return (a < b) - (a > b);
}

/* Touches only cprim's own files: entries, and the temporary files of writers that died. */
static void evict(const char *directory) {
    char pattern[2 * PATH_MAX + sizeof "/*" ENTRY_SUFFIX "*"], *end = pattern;
    for (; *directory; directory++) {
        if (*directory != '/') *end++ = '\\';
        *end++ = *directory;
    }
    memcpy(end, "/*" ENTRY_SUFFIX "*", sizeof "/*" ENTRY_SUFFIX "*");
    glob_t found = {};
    struct entry *const entries =
        glob(pattern, GLOB_NOSORT, nullptr, &found) == 0 ? calloc(found.gl_pathc, sizeof *entries) : nullptr;
    if (entries) {
        for (size_t at = 0; at < found.gl_pathc; at++) {
            entries[at].path = found.gl_pathv[at];
            lstat(entries[at].path, &entries[at].facts);
        }
        qsort(entries, found.gl_pathc, sizeof *entries, newest_first);
        off_t total = 0;
        for (size_t at = 0; at < found.gl_pathc; at++) {
            total += entries[at].facts.st_size;
            if (total > CACHE_LIMIT_BYTES) unlink(entries[at].path);
        }
    }
    free(entries);
    globfree(&found);
}

void cprim_cache_write(digest_t key, const struct image *image) {
    char path[PATH_MAX], temporary[PATH_MAX];
    if (!entry_path(key, "", path) || !entry_path(key, ".XXXXXX", temporary)) return;
    make_parents(temporary);
    const int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0) return;
    const digest_t digest = cprim_digest(key, image->bytes, image->size);
    const bool written = write(file, image->bytes, image->size) == (ssize_t)image->size &&
                         write(file, &digest, sizeof digest) == sizeof digest;
    if (close(file) || !written || rename(temporary, path)) unlink(temporary);
    *strrchr(path, '/') = '\0';
    evict(path);
}
