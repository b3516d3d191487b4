#include "tests/fuzz/log_fuzzer.h"

bool check_changes(LogTable *table, const LogChanges *changes, GError **error)
{
    const Batch *batch = changes->rows;

    for (size_t i = 0; i < batch->schema->count; i++)
        g_assert_cmpuint(batch->columns[i].count, ==, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        if (changes->kinds[row] == LOG_BEFORE)
            g_assert_true(row + 1 < batch->rows && changes->kinds[row + 1] == LOG_UPDATE);
    return true;
}
