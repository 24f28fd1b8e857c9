#include "read/failed_dumps.h"

#include "base/buffer.h"

/* The ends of files that wrap another, or that are still being written. */
static const char *const WRAPPINGS[] = {
    ".gz",   ".gzip", ".zst",     ".zstd",       ".xz",       ".lzma",       ".lz",  ".lz4",
    ".lzo",  ".bz2",  ".br",      ".Z",          ".zip",      ".7z",         ".rar", ".tar",
    ".tgz",  ".txz",  ".tbz2",    ".tmp",        ".temp",     ".crdownload", "~",    ".bak",
    ".part", ".new",  ".partial", ".incomplete", ".filepart", NULL};
static const char *const PICKLES[] = {".pickle", ".pkl", NULL};
static const char *const OTHER_ENCODINGS[] = {".json", ".msgpack", NULL};
static const char *const LOGS[] = {".log", ".out", ".err", ".stdout", ".stderr", NULL};
static const char *const NEVER_SNAPSHOTS[] = {
    ".txt",  ".md",          ".csv",  ".tsv", ".jsonl", ".xml",    ".yaml",   ".yml",
    ".toml", ".ini",         ".cfg",  ".py",  ".sh",    ".folded", ".pb",     ".svg",
    ".png",  ".jpg",         ".jpeg", ".pdf", ".npy",   ".npz",    ".distcp", ".pid",
    ".lock", ".safetensors", ".done", ".md5", ".sha1",  ".sig",    ".sha256", NULL};

/** Of "job/rank1.pickle.xz". All borrow the path. */
struct path_parts {
    struct slice unwrapped; /* "job/rank1.pickle" */
    struct slice name;      /* "rank1.pickle" */
    struct slice stem;      /* "job/rank1" */
    struct slice ending;    /* ".pickle.xz" */
    bool is_wrapped;
};

/** What two files can have in common. A pattern is a text with each number as any other. */
enum likeness {
    SAME_UNWRAPPED_PATH,
    SAME_STEM, /* And the same rank and step, which can come after it. */
    SAME_RANK_AND_STEP,
    SAME_PATH_PATTERN,
    SAME_STEM_PATTERN,
    SAME_NAME_PATTERN,
    /* The path's pattern, but of a file that is written beside a snapshot, as a checkpoint is. */
    SAME_COMPANION_PATTERN,
    LIKENESS_COUNT,
};

void dump_names_deinit(struct dump_names *names)
{
    intern_deinit(&names->keys);
}

static struct slice without_wrappings(struct slice path)
{
    while (slice_any(slice_ends_with, path, WRAPPINGS))
        path.length = slice_find_last_of(path, ".~");
    return path;
}

/** Where the first of the name's extensions that is among `extensions` begins, or its length. */
static size_t find_extension(struct slice name, const char *const *extensions)
{
    for (size_t at = 0; at < name.length; at++) {
        if (name.data[at] != '.')
            continue;

        size_t end = at + 1;
        while (end < name.length && !strchr("._-~", name.data[end]))
            end++;
        if (slice_any(slice_is, slice_from(slice_until(name, end), at), extensions))
            return at;
    }
    return name.length;
}

static bool has_extension(struct slice name, const char *const *extensions)
{
    return find_extension(name, extensions) < name.length;
}

static struct path_parts split_path(const char *text)
{
    struct slice path = slice_of(text), unwrapped = without_wrappings(path);
    struct slice name = slice_after_last(unwrapped, "/");

    /* Anything may follow an encoding, as in "rank1.pickle.Xa81" and "rank1.pickle.svg". */
    size_t dot = MIN(find_extension(name, PICKLES), find_extension(name, OTHER_ENCODINGS));
    if (dot == name.length)
        dot = MIN(slice_find_last_of(name, "."), name.length);

    size_t stem_length = directory_length(unwrapped) + dot;
    return (struct path_parts){unwrapped, name, slice_until(path, stem_length),
                               slice_from(path, stem_length), unwrapped.length < path.length};
}

static bool has_dump_word(struct slice name)
{
    return slice_contains(name, "snapshot") || slice_contains(name, "memory");
}

bool is_named_like_pickle(const char *path)
{
    static const char *const ENDINGS[] = {".pickle",     ".pkl",     ".pickle.gz", ".pkl.gz",
                                          ".pickle.zst", ".pkl.zst", NULL};
    return slice_any(slice_ends_with, slice_of(path), ENDINGS);
}

/** One word is too little alone: "snapshot_5.pt" and "replay_memory.pkl.xz" are checkpoints. */
static bool name_says_dump(const struct job_file *file, const struct path_parts *parts)
{
    bool says_snapshot = slice_contains(parts->name, "snapshot");
    bool is_pickle = has_extension(parts->ending, PICKLES);
    if (file->rank == UNNUMBERED)
        return says_snapshot && is_pickle && parts->is_wrapped;
    if (is_pickle)
        return parts->is_wrapped || has_dump_word(parts->name);
    if (parts->is_wrapped && has_extension(parts->ending, OTHER_ENCODINGS))
        return has_dump_word(parts->name);
    return says_snapshot && slice_contains(parts->name, "memory");
}

bool is_named_like_dump(const struct job_file *file)
{
    struct path_parts parts = split_path(file->path);
    return is_named_like_pickle(file->path) ||
           (file->rank != UNNUMBERED && has_dump_word(parts.name) &&
            (has_extension(parts.ending, PICKLES) || has_extension(parts.ending, OTHER_ENCODINGS)));
}

bool is_named_like_rank_log(const struct job_file *file)
{
    struct path_parts parts = split_path(file->path);
    return file->rank != UNNUMBERED && slice_contains(parts.name, "rank") &&
           has_extension(parts.name, LOGS);
}

enum file_role role_of_unread_file(const struct job_file *file, const struct error *failure)
{
    if (!file->found_in || (failure->kind != ERROR_FOREIGN && failure->kind != ERROR_EMPTY))
        return ROLE_FAILED_DUMP;

    struct path_parts parts = split_path(file->path);
    if (has_extension(parts.ending, LOGS) || has_extension(parts.ending, NEVER_SNAPSHOTS))
        return ROLE_OTHER_FILE;

    bool is_pickle = is_named_like_pickle(file->path), is_empty = failure->kind == ERROR_EMPTY;
    bool is_of_rank = file->rank != UNNUMBERED && has_dump_word(parts.name);
    bool is_failed = is_pickle
                         ? is_empty || is_of_rank
                         : is_empty && is_of_rank && has_extension(parts.ending, OTHER_ENCODINGS);
    return is_failed ? ROLE_FAILED_DUMP : ROLE_UNDECIDED;
}

static void add_pattern(struct buffer *key, struct slice text)
{
    while (text.length) {
        size_t digits = slice_count_leading_digits(text);
        buffer_add(key, digits ? slice_of("0") : slice_until(text, 1));
        text = slice_from(text, MAX(digits, (size_t)1));
    }
}

/** Files that are alike have equal keys. `ret` borrows `key`. */
static struct error *make_key(struct buffer *key, enum likeness likeness,
                              const struct job_file *file, struct slice *ret)
{
    struct path_parts parts = split_path(file->path);
    buffer_truncate(key, 0);
    buffer_add_byte(key, (char)likeness);
    if (likeness == SAME_STEM || likeness == SAME_RANK_AND_STEP) {
        buffer_add(key, KEY_OF(file->rank));
        buffer_add(key, KEY_OF(file->step));
    }

    if (likeness == SAME_UNWRAPPED_PATH || likeness == SAME_STEM)
        buffer_add(key, likeness == SAME_STEM ? parts.stem : parts.unwrapped);
    else if (likeness == SAME_STEM_PATTERN || likeness == SAME_NAME_PATTERN)
        add_pattern(key, likeness == SAME_STEM_PATTERN ? parts.stem : parts.name);
    else if (likeness != SAME_RANK_AND_STEP)
        add_pattern(key, parts.unwrapped);
    return buffer_finish(key, ret);
}

static struct error *add_key(struct dump_names *names, enum likeness likeness,
                             const struct job_file *file)
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    struct slice key;
    uint32_t id;
    TRY(make_key(&buffer, likeness, file, &key));
    return intern(&names->keys, key, &id);
}

/** In which ways `file` is like some file that was added. */
static struct error *find_likenesses(const struct dump_names *names, const struct job_file *file,
                                     bool ret[LIKENESS_COUNT])
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        struct slice key;
        uint32_t id;
        TRY(make_key(&buffer, likeness, file, &key));
        ret[likeness] = intern_find(&names->keys, key, &id);
    }
    ret[SAME_RANK_AND_STEP] = ret[SAME_RANK_AND_STEP] && file->rank != UNNUMBERED;
    return NULL;
}

struct error *dump_names_add_snapshot(struct dump_names *names, const struct job_file *file)
{
    for (enum likeness likeness = 0; likeness < SAME_COMPANION_PATTERN; likeness++)
        TRY(add_key(names, likeness, file));
    return NULL;
}

struct error *dump_names_add_undecided(struct dump_names *names, const struct job_file *file)
{
    bool has[LIKENESS_COUNT];
    TRY(find_likenesses(names, file, has));

    /* A packed copy of one rank's snapshot does not excuse those of the other ranks. */
    struct path_parts parts = split_path(file->path);
    bool is_copy = parts.is_wrapped && has_dump_word(parts.name);
    bool is_companion = (has[SAME_STEM] || has[SAME_RANK_AND_STEP]) && !is_copy;
    return is_companion ? add_key(names, SAME_COMPANION_PATTERN, file) : NULL;
}

struct error *is_failed_dump(const struct dump_names *names, const struct job_file *file, bool *ret)
{
    bool has[LIKENESS_COUNT];
    TRY(find_likenesses(names, file, has));

    struct path_parts parts = split_path(file->path);
    bool has_rank = file->rank != UNNUMBERED, is_pickle = has_extension(parts.ending, PICKLES);
    bool is_in_run = has[SAME_STEM_PATTERN] && (has_rank || is_pickle || parts.is_wrapped);
    bool is_named_so =
        (has[SAME_NAME_PATTERN] && (has_rank || is_pickle)) || name_says_dump(file, &parts);

    if (has[SAME_PATH_PATTERN])
        *ret = !has[SAME_UNWRAPPED_PATH];
    else if (has[SAME_STEM] || has[SAME_COMPANION_PATTERN])
        *ret = false;
    else
        *ret = is_in_run || (is_named_so && !has[SAME_RANK_AND_STEP]);
    return NULL;
}
