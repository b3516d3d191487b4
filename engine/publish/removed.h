/* Files that were deleted lately, for a store where a delete may arrive late. There it would take
 * a later file with the same name and bytes, so a manifest lists them as "removed",
 * [{"name","bytes","at"}], and such a file gets another name. */
#pragma once

#include "engine/publish/manifest.h"

/* Those of a manifest, which may be NULL, whose deletes could still arrive, as an object of
 * their entries. */
json_t *removed_lately(const Manifest *manifest);

/* Whether one of those deletes could take a file of that name and size. */
bool removed_threatens(const json_t *lately, const char *name, int64_t bytes);

/* The list for the manifest after `previous`, which has these files; NULL if it would be empty. */
json_t *removed_after(const Manifest *previous, const json_t *files);
