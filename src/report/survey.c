#include "report/survey.h"

#include <inttypes.h>

void unread_files_deinit(struct unread_files *files)
{
    for (size_t i = 0; i < files->list.count; i++)
        error_destroy(files->list.items[i].failure);
    VEC_DEINIT(&files->list);
}

void survey_deinit(struct survey *survey)
{
    digests_deinit(&survey->digests);
    unread_files_deinit(&survey->unread);
}

struct slice survey_short_name(const struct survey *survey, const char *path)
{
    /* An empty directory is not among the files that have the rest in common. */
    const struct job_files *files = survey->files;
    size_t length = survey->directory_length;
    bool is_inside =
        length && strlen(path) > length && !strncmp(path, files->list.items[0].path, length);
    return slice_of(file_name(is_inside ? path + length : path));
}

static bool has_several_steps(const struct survey *survey)
{
    const struct digest *digests = survey->digests.list.items;
    for (size_t i = 1; i < survey->digests.list.count; i++) {
        if (digests[i].file.step != digests[0].file.step)
            return true;
    }
    return false;
}

struct member_name name_member(const struct survey *survey, struct member member)
{
    const struct job_file *file = &member.digest->file;
    char step[40] = "", device[64] = "";
    if (file->step != UNNUMBERED && has_several_steps(survey))
        snprintf(step, sizeof(step), " at step %" PRIu64, file->step);
    if (member.device && member.digest->devices.count > 1)
        snprintf(device, sizeof(device), " (%s)", device_name(member.device->device).text);

    struct member_name name;
    if (file->rank != UNNUMBERED)
        snprintf(name.text, sizeof(name.text), "rank %" PRIu64 "%s%s", file->rank, step, device);
    else
        snprintf(name.text, sizeof(name.text), "%s%s",
                 code_of(survey_short_name(survey, file->path)).text, device);
    return name;
}

struct survey_shape survey_shape(const struct survey *survey)
{
    struct survey_shape shape = {0};
    for (size_t i = 0; i < survey->digests.list.count; i++) {
        const struct digest *digest = &survey->digests.list.items[i];
        shape.has_ranks = shape.has_ranks || digest->file.rank != UNNUMBERED;
        shape.has_steps = shape.has_steps || digest->file.step != UNNUMBERED;
        for (size_t j = 0; j < digest->devices.count; j++) {
            shape.has_devices = shape.has_devices || digest->devices.items[j].device;
            shape.has_ooms = shape.has_ooms || digest->devices.items[j].log.oom_count;
        }
    }
    return shape;
}

struct cell rank_or_step_cell(uint64_t number)
{
    return number <= INT64_MAX ? INDEX_CELL((int64_t)number) : NO_CELL;
}

void report_unread(struct report *report, const struct survey *survey, size_t most)
{
    size_t count = survey->unread.list.count;
    if (count)
        report_say(report, "%zu file%s could not be read:", count, plural(count));

    report_array(report, "unreadable");
    for (size_t i = 0; i < count; i++) {
        const struct unread_file *unread = &survey->unread.list.items[i];
        char message[ERROR_MESSAGE_SIZE], line[ERROR_MESSAGE_SIZE + sizeof(struct brief) + 2];
        error_describe(unread->failure, message);
        snprintf(line, sizeof(line), "%s: %s",
                 code_of(survey_short_name(survey, unread->path)).text, message);
        if (i <= most)
            report_item(report, i == 0, PROSE_CELL(i < most ? line : "…"));

        report_object(report, NULL);
        report_field(report, "file", TEXT_CELL(file_name(unread->path)));
        report_field(report, "error", TEXT_CELL(message));
        report_close(report);
    }
    report_close(report);
}
