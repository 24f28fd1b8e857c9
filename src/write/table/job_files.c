#include "write/table/job_files.h"

#include <inttypes.h>

struct slice job_short_path(const struct job_summary *job, const char *path)
{
    /* An empty directory is not among the files that have the rest in common. */
    const struct job_files *files = job->files;
    size_t length = job->directory_length;
    bool is_inside =
        length && strlen(path) > length && !strncmp(path, files->list.items[0].path, length);
    return slice_of(file_name(is_inside ? path + length : path));
}

static bool has_several_steps(const struct job_summary *job)
{
    const struct file_summary *summaries = job->summaries.list.items;
    for (size_t i = 1; i < job->summaries.list.count; i++) {
        if (summaries[i].file.step != summaries[0].file.step)
            return true;
    }
    return false;
}

struct file_device_name name_file_device(const struct job_summary *job,
                                         struct file_device file_device)
{
    const struct job_file *file = &file_device.summary->file;
    char step[40] = "", device[64] = "";
    if (file->step != UNNUMBERED && has_several_steps(job))
        snprintf(step, sizeof(step), " at step %" PRIu64, file->step);
    if (file_device.device && file_device.summary->devices.count > 1)
        snprintf(device, sizeof(device), " (%s)", device_name(file_device.device->device).text);

    struct file_device_name name;
    if (file->rank != UNNUMBERED)
        snprintf(name.text, sizeof(name.text), "rank %" PRIu64 "%s%s", file->rank, step, device);
    else
        snprintf(name.text, sizeof(name.text), "%s%s",
                 code_of(job_short_path(job, file->path)).text, device);
    return name;
}

struct job_shape job_shape(const struct job_summary *job)
{
    struct job_shape shape = {0};
    for (size_t i = 0; i < job->summaries.list.count; i++) {
        const struct file_summary *summary = &job->summaries.list.items[i];
        shape.has_ranks = shape.has_ranks || summary->file.rank != UNNUMBERED;
        shape.has_steps = shape.has_steps || summary->file.step != UNNUMBERED;
        for (size_t j = 0; j < summary->devices.count; j++) {
            shape.has_devices = shape.has_devices || summary->devices.items[j].device;
            shape.has_ooms = shape.has_ooms || summary->devices.items[j].log.oom_count;
        }
    }
    return shape;
}

struct cell rank_or_step_cell(uint64_t number)
{
    return number <= INT64_MAX ? INDEX_CELL((int64_t)number) : NO_CELL;
}

void report_file_fields(struct report *report, const struct job_file *file)
{
    report_field(report, "file", TEXT_CELL(file_name(file->path)));
    report_field(report, "rank", rank_or_step_cell(file->rank));
    report_field(report, "step", rank_or_step_cell(file->step));
}

void report_unread(struct report *report, const struct job_summary *job, size_t most)
{
    size_t count = job->outcome.unread.count;
    if (count)
        report_say(report, "%zu file%s could not be read:", count, plural(count));

    report_array(report, "unreadable");
    for (size_t i = 0; i < count; i++) {
        const struct unread_file *unread = &job->outcome.unread.items[i];
        char message[ERROR_MESSAGE_SIZE], line[ERROR_MESSAGE_SIZE + sizeof(struct short_label) + 2];
        error_describe(unread->failure, message);
        snprintf(line, sizeof(line), "%s: %s", code_of(job_short_path(job, unread->path)).text,
                 message);
        if (i <= most)
            report_item(report, i == 0, PROSE_CELL(i < most ? line : "…"));

        report_object(report, NULL);
        report_field(report, "file", TEXT_CELL(file_name(unread->path)));
        report_field(report, "error", TEXT_CELL(message));
        report_close(report);
    }
    report_close(report);
}
