#include "stacks/user_code.h"

#include "stacks/origin.h"

static const char *const LAUNCHERS[] = {
    "torch",     "torch_npu", "ray",          "hydra",    "click",
    "typer",     "fire",      "absl",         "tyro",     "uvloop",
    "uvicorn",   "anyio",     "starlette",    "fastapi",  "IPython",
    "ipykernel", "tornado",   "debugpy",      "pydevd",   "_pytest",
    "pytest",    "pluggy",    "coverage",     "submitit", "memray",
    "torchrun",  "traitlets", "jsonargparse", "billiard", "celery",
    "gunicorn",  "loky",      "multiprocess", "joblib",   "ipykernel_launcher",
    NULL};

bool is_launcher(struct slice package)
{
    return slice_any(slice_is, package, LAUNCHERS);
}

/** The votes of the stacks. */
struct package_votes {
    const struct stack_table *table;
    struct intern_table packages;
    VEC(struct slice) names; /* By id in `packages`, as is the next. They borrow from the table. */
    VEC(size_t) counts;
    size_t total, with_user_file;
    bool begins_in_user_code; /* Any stack does. */
};

static void package_votes_deinit(struct package_votes *votes)
{
    intern_deinit(&votes->packages);
    VEC_DEINIT(&votes->names);
    VEC_DEINIT(&votes->counts);
}

/** Both `python -c` and the workers of multiprocessing begin in such a frame. */
static bool frame_is_from_string(const struct frame *frame)
{
    return slice_is(frame->filename, "<string>");
}

static bool has_user_file(const struct stack_table *table, struct id_list stack)
{
    for (size_t i = 0; i < stack.count; i++) {
        struct frame frame = stack_table_frame(table, stack.ids[i]);
        if (frame_origin(&frame) == KIND_USER && !frame_is_from_string(&frame))
            return true;
    }
    return false;
}

static struct error *add_vote(struct package_votes *votes, struct slice package)
{
    uint32_t id;
    TRY(intern_repeated(&votes->packages, package, &id));
    if (id == votes->counts.count) {
        TRY(VEC_PUSH(&votes->names, package));
        TRY(VEC_PUSH(&votes->counts, 0));
    }
    votes->counts.items[id]++;
    return NULL;
}

static struct error *add_stack(struct package_votes *votes, struct id_list stack)
{
    bool begins_in_string = false;
    for (size_t i = stack.count; i-- > 0 && !votes->begins_in_user_code;) {
        struct frame frame = stack_table_frame(votes->table, stack.ids[i]);
        enum label_kind origin = frame_origin(&frame);
        struct slice package = frame_package(&frame);

        if (frame_is_from_string(&frame) || slice_is(frame.name, "spawn_main")) {
            begins_in_string = slice_is(frame.name, "<module>");
        } else if (origin == KIND_USER) {
            votes->begins_in_user_code = true;
        } else if (origin == KIND_LIBRARY && package.length && !is_launcher(package)) {
            votes->begins_in_user_code = begins_in_string;
            votes->total++;
            votes->with_user_file += has_user_file(votes->table, (struct id_list){stack.ids, i});
            return add_vote(votes, package);
        }
    }
    return NULL;
}

struct error *find_user_package(const struct stack_table *table, struct slice *ret)
{
    CLEANUP(package_votes_deinit) struct package_votes votes = {.table = table};
    for (uint32_t id = 0; id < intern_count(&table->stacks) && !votes.begins_in_user_code; id++)
        TRY(add_stack(&votes, stack_table_stack(table, id)));

    *ret = slice_of("");
    if (votes.begins_in_user_code || 2 * votes.with_user_file >= votes.total)
        return NULL;

    for (size_t i = 0, most = 0; i < votes.counts.count; i++) {
        if (votes.counts.items[i] > most) {
            most = votes.counts.items[i];
            *ret = votes.names.items[i];
        }
    }
    return NULL;
}

struct error *find_frame_kind(const struct user_code *user_code, const struct frame *frame,
                              enum label_kind origin, enum label_kind *ret)
{
    bool is_user = origin == KIND_USER;
    if (frame->role < ROLE_MODULE && !patterns_are_empty(&user_code->patterns))
        TRY(patterns_match(&user_code->patterns, frame->filename.data, &is_user));
    else if (user_code->package.length)
        is_user = is_user ? !frame_is_from_string(frame)
                          : origin == KIND_LIBRARY &&
                                !slice_compare(frame_package(frame), user_code->package);

    *ret = is_user ? KIND_USER : origin == KIND_USER ? KIND_LIBRARY : origin;
    return NULL;
}
