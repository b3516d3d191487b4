#include "core/database_load.h"

Parcel *parcel_new(void)
{
    Parcel *parcel = g_new0(Parcel, 1);

    parcel->data = g_string_new(NULL);
    parcel->rows = g_array_new(FALSE, FALSE, sizeof(ParcelRow));
    return parcel;
}

void parcel_free(Parcel *parcel)
{
    if (!parcel)
        return;
    g_string_free(parcel->data, TRUE);
    g_array_unref(parcel->rows);
    g_free(parcel);
}

void parcel_clear(Parcel *parcel)
{
    bytes_release(parcel->data);
    g_array_set_size(parcel->rows, 0);
}

void parcel_move(Parcel *to, Parcel *from)
{
    for (guint i = 0; i < from->rows->len; i++)
        g_array_index(from->rows, ParcelRow, i).end += to->data->len;
    to->layout = from->layout;
    if (to->data->len == 0 && from->data->len > to->data->allocated_len) {
        GString *empty = to->data;

        to->data = from->data;
        from->data = empty;
    } else {
        bytes_append(to->data, from->data->str, from->data->len);
    }
    g_array_append_vals(to->rows, from->rows->data, from->rows->len);
    parcel_clear(from);
}

Slice parcel_bytes(const Parcel *parcel, size_t first, size_t count)
{
    size_t start = first > 0 ? g_array_index(parcel->rows, ParcelRow, first - 1).end : 0;

    return (Slice){parcel->data->str + start,
                   g_array_index(parcel->rows, ParcelRow, first + count - 1).end - start};
}

bool sieve_rows(const Sieve *sieve, size_t count, GError **error)
{
    size_t next = 0;
    size_t window = count;
    size_t suspects_end = 0; /* a refusal lies between `next` and this */

    while (next < count) {
        size_t size = MIN(window, count - next);
        size_t culprit = SIZE_MAX;
        Attempt attempt = sieve->attempt(sieve->context, next, size, &culprit, error);

        if (attempt == ATTEMPT_FAILED)
            return false;
        if (attempt == ATTEMPT_TAKEN) {
            next += size;
            window = next < suspects_end ? (suspects_end - next + 1) / 2 : 2 * size;
        } else if (size == 1 || culprit == 0) {
            if (!sieve->refuse(sieve->context, next++, error))
                return false;
            window = 1;
            suspects_end = 0;
        } else {
            suspects_end = next + (culprit < size ? culprit + 1 : size);
            window = culprit < size ? culprit : size / 2;
        }
    }
    return true;
}
