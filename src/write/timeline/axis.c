#include "write/timeline/chart.h"

struct number_text axis_format(const struct timeline *timeline, double position)
{
    if (!timeline->is_in_seconds)
        return real_format(position, 0);

    /* Enough decimals to tell ticks apart, however short a stretch of a long log this is. */
    int decimals = 0;
    for (double span = timeline->end - timeline->start; span < 100 && decimals < 6; span *= 10)
        decimals++;

    struct number_text out;
    snprintf(out.text, sizeof(out.text), "%.40s s", real_format(position, decimals).text);
    return out;
}

double round_step(double size, double unit)
{
    static const double STEPS[] = {1, 2, 5, 10, 20, 50, 100, 200, 500};

    double scale = size < 1 ? 1e-6 : 1;
    while (size > scale * STEPS[COUNT_OF(STEPS) - 1])
        scale *= unit;

    size_t step = 0;
    while (scale * STEPS[step] < size)
        step++;
    return scale * STEPS[step];
}
