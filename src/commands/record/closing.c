#include "commands/record/closing.h"

#include "cli/options/parse.h"
#include "commands/commands.h"

static const char *why_no_snapshots(const struct marks *marks)
{
    if (marks->has_fault || marks->lost_count || marks->running_count)
        return "no snapshot was written";
    if (marks->has_torch)
        return "no process used a GPU, so there is no snapshot; see whether the job finds one, "
               "with torch.cuda.is_available()";
    if (marks->has_python)
        return "no process used a GPU, as none imported torch; if one did, it ran under "
               "python -I, -E or -S, or the job replaced PYTHONPATH";
    return "nothing was recorded, as no Python loaded the hook; it needs Python 3.8 or later, "
           "without -I, -E or -S, and a job that does not replace PYTHONPATH";
}

static struct error *warn_of_marks(const struct marks *marks, struct warnings *warnings)
{
    if (marks->has_fault)
        TRY(ADD_WARNING(warnings, "a part of the recording failed; see the earlier lines that "
                                  "begin with 'memviz: warning'"));
    if (marks->lost_count)
        TRY(ADD_WARNING(warnings,
                        "%zu process%s left no last snapshot, as happens after SIGKILL or a crash; "
                        "--every 10m keeps earlier ones, and memviz watch shows if host memory "
                        "ran out",
                        marks->lost_count, marks->lost_count == 1 ? "" : "es"));
    if (marks->running_count)
        TRY(ADD_NOTE(warnings, "%zu process%s still running; the folder will get more snapshots",
                     marks->running_count, marks->running_count == 1 ? " is" : "es are"));
    if (marks->has_own_recording)
        TRY(ADD_NOTE(warnings, "the job's own calls of _record_memory_history() had no effect; "
                               "--stacks and --max-entries set what its dumps hold"));
    return NULL;
}

static struct error *warn_of_files(const struct record_options *options,
                                   const struct new_snapshots *snapshots, struct warnings *warnings)
{
    uint64_t last_step = 0;
    for (size_t i = 0; i < snapshots->files.list.count; i++)
        last_step = MAX(last_step, snapshots->files.list.items[i].step);

    if (options->steps && !last_step)
        TRY(ADD_NOTE(warnings, "--steps had no effect, as no torch.optim optimizer finished a "
                               "step; --every needs none"));
    if (snapshots->earlier_count)
        TRY(ADD_NOTE(warnings,
                     "these findings leave out %zu snapshot%s that the folder had before; other "
                     "commands read the whole folder, so give each run its own",
                     snapshots->earlier_count, plural(snapshots->earlier_count)));
    return NULL;
}

/** The options of `memviz DIR`, or of `memviz FILE...` if the folder holds other things too. */
static struct error *choose_files(const char *folder, const struct new_snapshots *snapshots,
                                  struct options *ret)
{
    TRY(options_parse_without_command(ret, (char *[]){"--format", "text", "--", ".", NULL}));
    ret->files.count = 0;
    if (snapshots->fill_folder)
        return VEC_PUSH(&ret->files, is_standard_input(folder) ? "./-" : folder);

    for (size_t i = 0; i < snapshots->files.list.count; i++)
        TRY(VEC_PUSH(&ret->files, snapshots->files.list.items[i].path));
    return NULL;
}

static struct error *print_findings(const char *folder, const struct new_snapshots *snapshots,
                                    bool quiet)
{
    CLEANUP(options_deinit) struct options options = {0};
    TRY(choose_files(folder, snapshots, &options));
    options.quiet = quiet;

    struct output out = {.file = stderr};
    CLEANUP(context_deinit) struct command_context context = {.options = &options, .out = &out};
    struct error *err = run_report(&context);
    if (print_failure(context.file, err) == STATUS_DONE)
        print_new_warnings(&context);
    return NULL;
}

static struct error *sum_up(const struct options *options, const struct snapshot_folder *folder,
                            const struct marks *marks, struct warnings *warnings)
{
    CLEANUP(new_snapshots_deinit) struct new_snapshots snapshots = {0};
    TRY(warn_of_marks(marks, warnings));
    TRY(find_new_snapshots(folder, &snapshots));

    size_t count = snapshots.files.list.count;
    if (!count) {
        print_line(NULL, why_no_snapshots(marks));
        return NULL;
    }

    char line[ERROR_MESSAGE_SIZE];
    snprintf(line, sizeof(line), "recorded %zu snapshot%s in %s", count, plural(count),
             folder->path);
    print_line(NULL, line);
    if (snapshots.may_grow && !marks->running_count)
        TRY(ADD_NOTE(warnings, "another memviz record has not finished with this folder, so ranks "
                               "may be missing; run memviz on the folder when it has"));
    TRY(warn_of_files(&options->record, &snapshots, warnings));
    return print_findings(folder->path, &snapshots, options->quiet);
}

void print_closing(const struct options *options, const struct snapshot_folder *folder,
                   const struct marks *marks)
{
    CLEANUP(warnings_deinit) struct warnings warnings = {0};
    print_failure(folder->path, sum_up(options, folder, marks, &warnings));
    print_warnings(options, NULL, &warnings);
}
