/* What the configuration's file and its environment share: the sections and their keys. */
#pragma once

#include "engine/config/config.h"

typedef struct {
    const char *key;
    enum {
        SETTING_TEXT,
        SETTING_SECRET,
        SETTING_PATH,
        SETTING_BOOLEAN,
        SETTING_INTEGER
    } kind;
    size_t offset; /* in the section's struct */
    int minimum, maximum;
    const char *const *choices;
} Setting;

typedef struct {
    const char *name;        /* "connection" */
    const Setting *settings; /* ends with a NULL key */
    /* The struct that the section of that name fills, added if it is new. */
    void *(*target)(Config *config, const char *name);
} SectionKind;

extern const SectionKind service_section, connection_section, store_section, webhook_section;

/* Fails with the nearest known key. */
const Setting *setting_find(const SectionKind *kind, const char *key, GError **error);

/* A relative path starts at `directory`, or at the current one if that is NULL. */
bool setting_apply(const Setting *setting, void *target, const char *value, const char *directory,
                   GError **error);

/* Frees the texts of a section, but not its name. */
void section_clear(const SectionKind *kind, void *target);

/* Whether two connections, or two stores, have the same name and settings. */
bool sections_equal(const SectionKind *kind, const void *one, const void *other);

bool config_read_file(Config *config, const char *path, GError **error);
bool config_read_environment(Config *config, GError **error);
