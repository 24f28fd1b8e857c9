#include "commands/settings_line.h"

#include <stdio.h>

struct sentence settings_line(const struct platform *platform, struct slice text)
{
    const char *variable = backend_names(platform->backend)->variable;
    const char *quote = !text.length || strpbrk(text.data, "[]> ") ? "'" : "";
    struct sentence line;
    if (platform->is_windows)
        snprintf(line.text, sizeof(line.text), "set \"%s=%.1000s\"", variable, text.data);
    else
        snprintf(line.text, sizeof(line.text), "export %s=%s%.1000s%s", variable, quote, text.data,
                 quote);
    return line;
}

struct sentence settings_caveats(const struct platform *platform, bool turns_expandable_on)
{
    bool may_be_old = platform->backend == BACKEND_CUDA && !platform->records_settings;
    struct sentence out;
    snprintf(out.text, sizeof(out.text), "%s%s",
             !turns_expandable_on               ? ""
             : platform->backend == BACKEND_HIP ? " It needs ROCm 7.0 or later."
             : may_be_old                       ? " It needs PyTorch 2.1 or later."
                                                : "",
             platform->records_settings
                 ? ""
                 : " The file does not record the job's own settings, so add any that it has.");
    return out;
}

const char *why_not_expandable(const struct platform *platform)
{
    static const char *const REASONS[] = {
        [EXPANDABLE_IGNORED] =
            "The settings ask for expandable segments, but they are off: PyTorch does not support "
            "them on this platform, as on Windows and on ROCm before 7.0.",
        [EXPANDABLE_NOT_ON_WINDOWS] = "PyTorch does not support expandable segments on Windows.",
        [EXPANDABLE_NOT_BEFORE_2_1] = "Expandable segments need PyTorch 2.1 or later.",
    };
    return REASONS[platform->expandable];
}
