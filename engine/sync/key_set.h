/* The keys of a run's changes, as 96-bit hashes. Past a few million they wait in a temporary file,
 * so that memory stays bounded. */
#pragma once

#include "core/batch.h"

#define KEY_SET_MEMORY_KEYS ((size_t)1 << 21)

typedef struct KeySet KeySet;

/* The fields of `schema` at those indexes, as a schema whose primary key they are. */
Schema *key_schema_new(const Schema *schema, const size_t *indexes, size_t count);

/* Fills a batch of such a schema from those columns of `rows`, or from its first if `indexes` is
 * NULL, converting the values. */
void key_batch_fill(Batch *keys, const Batch *rows, const size_t *indexes);

/* A checksum of the rows whose flag is `wanted`, or of all without flags, in which their order does
 * not count. Those of two sets of rows add up to that of both. */
uint64_t key_batch_sum(const Batch *keys, const bool *flags, bool wanted);

KeySet *key_set_new(size_t memory_keys);
void key_set_free(KeySet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeySet, key_set_free)

/* Adds each row of a batch of key columns, under a number by which they can be taken back.
 * This and key_set_withdraw are safe to call from several threads. */
bool key_set_add(KeySet *set, const Batch *keys, uint32_t lot, GError **error);
void key_set_withdraw(KeySet *set, uint32_t lot);

/* Ends the adding, and counts the keys that were added more than once. */
bool key_set_seal(KeySet *set, size_t *repeats, GError **error);

/* After that, from any thread: sets a flag for each row of `keys`, and gives how many are in the
 * set, or -1. */
gssize key_set_find(const KeySet *set, const Batch *keys, bool *found, GError **error);
