/* One column family of one HBase table. Safe to use from several threads. Keys travel in bodies,
 * since in a path the gateway takes "a*" for a pattern and "schema" for the table itself. */
#pragma once

#include "clients/hbase/gateway.h"
#include "clients/hbase/rest.pb-c.h"

#define HBASE_MAX_KEY_BYTES 32767
#define HBASE_MAX_PREFIX_BYTES 1000

typedef struct {
    Session *session;
    char *table; /* namespace:name */
    char *name;
    char *path; /* of the table */
} HbaseFamily;

static inline ProtobufCBinaryData hbase_bytes(Slice slice)
{
    return (ProtobufCBinaryData){slice.size, (uint8_t *)slice.data};
}

static inline Slice hbase_slice(ProtobufCBinaryData bytes)
{
    return (Slice){(const char *)bytes.data ?: "", bytes.len};
}

/* A hash table whose keys are names or row keys, which it copies. */
GHashTable *hbase_index_new(GDestroyNotify free_value);
void hbase_index_add(GHashTable *index, ProtobufCBinaryData key, void *value);
void *hbase_index_find(GHashTable *index, ProtobufCBinaryData key);

/* As much of a key's start as is whole characters, and short enough for a URL. */
Slice hbase_key_prefix(Slice key);

/* Refuses names that HBase would. */
bool hbase_check_names(const char *table, const char *family, GError **error);

/* Connects. The table need not exist. */
HbaseFamily *hbase_family_open(Database *database, const char *table, const char *name,
                               const Cancel *cancel, GError **error);
void hbase_family_close(HbaseFamily *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HbaseFamily, hbase_family_close)

/* Fails with LADLE_ERROR_NOT_FOUND, naming the table or the family. */
bool hbase_family_find(const HbaseFamily *family, const Cancel *cancel, GError **error);

/* Creates the table, or adds the family to it, for which the gateway disables it a moment. */
bool hbase_family_create(const HbaseFamily *family, const Cancel *cancel, GError **error);

/* The texts at which the table's regions start, or just before; in order, the first one "". */
GPtrArray *hbase_family_regions(const HbaseFamily *family, const Cancel *cancel, GError **error);

/* Adds a row to a body for hbase_put. */
void hbase_rows_append(GString *rows, const Hbase__Row *row);

/* Writes each row's cells at once, with the server's time. */
bool hbase_put(const HbaseFamily *family, const GString *rows, const Cancel *cancel,
               GError **error);

/* Removes all versions of a cell, unless it no longer has that value; with no `cell`, all that the
 * row has in the family. It also hides what is put there within the same millisecond. */
bool hbase_delete(const HbaseFamily *family, Slice key, const Hbase__Cell *cell,
                  const Cancel *cancel, GError **error);
