/* The distinct values of a column, numbered in the order of their arrival. */
#pragma once

#include "formats/columnar/bounds.h"

typedef struct Dictionary Dictionary;

Dictionary *dictionary_new(Storage storage);
void dictionary_free(Dictionary *dictionary);

/* Appends each value's number to `ids`, as a uint32_t. */
void dictionary_add(Dictionary *dictionary, const Values *values, GString *ids);

/* Whether one of the values alone would make a dictionary hopeless. */
bool dictionary_spurns(const Values *values);

/* Whether it has grown, or from the rarity of repeats is bound to grow, too large to pay. */
bool dictionary_is_hopeless(const Dictionary *dictionary);

/* Valid until the next dictionary_add. */
Values dictionary_entries(const Dictionary *dictionary);

/* The entry with that number, as Values of one. */
Values dictionary_entry(const Dictionary *dictionary, uint32_t id);

size_t dictionary_memory(const Dictionary *dictionary);

/* Adds the entries that `ids` name, each once, which is quicker than adding the values. */
void dictionary_bound(const Dictionary *dictionary, const uint32_t *ids, size_t count,
                      Bounds *bounds);

static inline const uint32_t *ids_in(const GString *ids)
{
    return (const uint32_t *)(const void *)ids->str;
}

static inline size_t id_count(const GString *ids)
{
    return ids->len / sizeof(uint32_t);
}
