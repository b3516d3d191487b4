/* What a kind of store implements. core/store.h has the contracts. */
#pragma once

#include "core/store.h"

/* The first member of the driver's own struct. */
struct Staging {
    Store *store;
    char *target;
    char *name; /* unique among the stagings of all processes */
};

/* A new file on its way into a store. The first member of the driver's own struct. */
typedef struct FileWriter FileWriter;
struct FileWriter {
    Sink sink;
    /* Ends the file, and checks that the store has these `bytes`, unchanged. */
    bool (*finish)(FileWriter *writer, int64_t bytes, GError **error);
    void (*free)(FileWriter *writer);
};

typedef struct StoreDriver {
    void (*free)(Store *store);
    bool (*stat)(Store *store, const char *path, FileInfo *info, GError **error);
    GPtrArray *(*list)(Store *store, const char *path, const char *after, size_t limit,
                       GError **error);
    Source *(*read)(Store *store, const char *path, int64_t offset, int64_t length,
                    const Cancel *cancel, GError **error);
    GString *(*read_all)(Store *store, const char *path, size_t limit, GError **error);

    bool (*recover)(Store *store, const char *target, const char *dead_run, GError **error);
    Staging *(*stage)(Store *store, const char *target, const char *run_id, const Cancel *cancel,
                      GError **error);
    Staging *(*attach)(Store *store, const char *target, const char *name);
    void (*unstage)(Staging *staging);
    /* `name` is fresh, and made of letters, digits and hyphens. `destination` may be NULL. */
    FileWriter *(*create)(Staging *staging, const char *name, const char *destination,
                          const Cancel *cancel, GError **error);
    /* May be NULL. Whether a finished file is bound to its destination. */
    bool (*is_bound)(const FileWriter *writer);
    char *(*path)(Staging *staging, const char *staged);
    bool (*put)(Staging *staging, const char *staged, bool overwrite, GError **error);
    bool (*commit)(Store *store, Staging *const *stagings, size_t count, ChangePlanner planner,
                   void *context, GError **error);
} StoreDriver;

/* Fills in a new store, copying the settings; store_free frees the copy. */
void store_init(Store *store, const StoreDriver *driver, const char *kind,
                const StoreSettings *settings);

/* Whether it is what staging_describe gives: {"target","attempt"}. */
bool staging_description_is_sound(const json_t *description);

/* An empty listing, which owns the FileInfo that file_list_add puts in it. */
GPtrArray *file_list_new(void);
void file_list_add(GPtrArray *list, const char *name, FileInfo info);
void file_list_sort(GPtrArray *list);
