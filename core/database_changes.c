#include "core/database_changes.h"

void watermark_clear(Watermark *mark)
{
    g_free(mark->field.name);
    g_free(mark->highest);
    json_decref(mark->writers);
    schema_free(mark->columns);
    json_decref(mark->numbering);
    g_free(mark->clock);
    g_free(mark->writers_clock);
    g_free(mark->field.source_type);
    g_free(mark->resting);
    g_free(mark->is_resting);
    g_free(mark->doubt);
    g_free(mark->blind);
    g_free(mark->next_number);
}

void shadow_clear(Shadow *shadow)
{
    json_decref(shadow->key);
    g_free(shadow->version);
    g_free(shadow->summary_query);
    g_free(shadow->changed_where);
    g_free(shadow->deleted_query);
}
