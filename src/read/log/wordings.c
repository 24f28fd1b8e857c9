#include "read/log/wordings.h"

#include "read/log/lead_up.h"
#include "read/log/phrases.h"

enum {
    MOST_DEVICES = 1 << 16,
    ASYNC_LINES = 7,
    MOST_INTERLEAVED_LINES = 100,
};

/** A size between two phrases. */
struct clause {
    const char *before, *after;
    enum figure_name figure;
};

/** Each has its own words, so they are taken in whatever order a version has them. */
static const struct clause CLAUSES[] = {
    /* Up to 2.0, and in torch_npu. */
    {";", "total capacity", FIGURE_CAPACITY},
    {";", "already allocated", FIGURE_ALLOCATED},
    {";", "current active", FIGURE_ACTIVE},
    {";", "free", FIGURE_DEVICE_FREE},
    {";", "allowed", FIGURE_ALLOWED},
    {";", "reserved in total", FIGURE_RESERVED},
    {";", "cached", FIGURE_UNALLOCATED},

    /* From 2.1, which misspells the first. */
    {"has a total capacty of", "", FIGURE_CAPACITY},
    {"has a total capacity of", "", FIGURE_CAPACITY},
    {"of which", "is free", FIGURE_DEVICE_FREE},
    {". Including non-PyTorch memory, this process has", "memory in use", FIGURE_THIS_PROCESS},
    {".", "allowed;", FIGURE_ALLOWED},
    {". Of the allocated memory", "is allocated by PyTorch", FIGURE_ALLOCATED},
    {"Of the allocated memory", "is allocated by PyTorch", FIGURE_ALLOCATED},
    {", with", "allocated in private pools (e.g., CUDA Graphs)", FIGURE_PRIVATE_FREE},
    {", and", "is reserved by PyTorch but unallocated", FIGURE_UNALLOCATED},
};

static bool take_clause(struct slice *text, const struct clause *clause,
                        struct oom_message *message)
{
    struct slice rest = *text;
    struct rounded figure;
    if (!take_phrase(&rest, clause->before) || !take_size(&rest, &figure) ||
        !take_phrase(&rest, clause->after))
        return false;

    message->figures[clause->figure] = figure;
    *text = rest;
    return true;
}

static void add_process(struct oom_message *message, uint32_t pid, struct rounded use)
{
    struct rounded *sum = &message->figures[FIGURE_NUMBERED_PROCESSES];
    struct rounded *largest = &message->figures[FIGURE_LARGEST_PROCESS];
    struct rounded *second = &message->figures[FIGURE_SECOND_PROCESS];
    bool is_known = (sum->is_known || !message->process_count) && use.is_known &&
                    sum->bytes + use.bytes < LARGEST_FIGURE;

    message->process_count++;
    *sum = is_known ? (struct rounded){sum->bytes + use.bytes, sum->error + use.error, true}
                    : (struct rounded){0};
    if (use.bytes > largest->bytes) {
        *second = *largest;
        *largest = use;
        message->largest_process = pid;
    } else if (use.bytes > second->bytes) {
        *second = use;
    }
}

static bool take_process(struct slice *text, struct oom_message *message)
{
    struct slice rest = *text;
    struct rounded use;
    uint64_t pid;
    if (!take_phrase(&rest, ". Process") || !take_number(&rest, &pid) || pid > UINT32_MAX ||
        !take_phrase(&rest, "has") || !take_size(&rest, &use) ||
        !take_phrase(&rest, "memory in use"))
        return false;

    add_process(message, (uint32_t)pid, use);
    *text = rest;
    return true;
}

static bool take_any_clause(struct slice *text, struct oom_message *message)
{
    for (size_t i = 0; i < COUNT_OF(CLAUSES); i++) {
        if (take_clause(text, &CLAUSES[i], message))
            return true;
    }
    return take_process(text, message);
}

static bool is_next(struct slice text, const char *phrase)
{
    return take_phrase(&text, phrase);
}

/** PyTorch 2.3 prints the device as a character. That of device 0 ends the message. */
static void take_device(struct slice *text, const char *next_phrase, struct oom_message *message)
{
    struct slice as_number = *text, as_character = slice_from(*text, slice_starts_with(*text, " "));
    uint64_t device;
    if (take_number(&as_number, &device) && is_next(as_number, next_phrase)) {
        *text = as_number;
    } else if (take_control_character(&as_character, &device) &&
               is_next(as_character, next_phrase)) {
        *text = as_character;
    } else {
        return;
    }
    message->device = device < MOST_DEVICES ? (int32_t)device : UNKNOWN_DEVICE;
}

/** From the request's size on. It stops at the first thing that is no part of a message. */
static void take_figures(struct slice *text, struct oom_message *message)
{
    if (!take_size(text, &message->figures[FIGURE_REQUEST]))
        return;

    if (take_phrase(text, "(GPU") || take_phrase(text, "(NPU")) {
        message->has_old_wording = true;
        take_device(text, ";", message);
    } else if (take_phrase(text, ". GPU")) {
        bool has_number = text->length > 1 && text->data[0] == ' ' && is_digit(text->data[1]);
        take_device(text, "has a total", message);
        message->stops_at_device = !has_number && !is_next(*text, "has a total");
    }

    while (take_any_clause(text, message))
        continue;

    /* The variable's name differs between versions and platforms. */
    if (take_phrase(text, ". If reserved but unallocated memory is large try setting"))
        message->suggests_expandable = take_phrase(text, "PYTORCH_");
}

static enum backend backend_before(struct slice before, const char *const names[])
{
    for (enum backend backend = BACKEND_CUDA; backend <= BACKEND_NPU; backend++) {
        if (names[backend] && ends_with_phrase(before, names[backend]))
            return backend;
    }
    return BACKEND_UNKNOWN;
}

static enum finding read_driver_error(struct slice before, struct oom_message *message)
{
    static const struct {
        const char *lead;
        enum backend backend;
    } LEADS[] = {
        {"CUDA error:", BACKEND_CUDA},
        {"CUDA driver error:", BACKEND_CUDA},
        {"cuda runtime error (2) :", BACKEND_CUDA},
        {"Triton Error [CUDA]:", BACKEND_CUDA},
        {"Cuda failure 2 '", BACKEND_CUDA}, /* NCCL's, as is the next. */
        {"Cuda failure '", BACKEND_CUDA},
        {"HIP error:", BACKEND_HIP},
    };
    for (size_t i = 0; i < COUNT_OF(LEADS); i++) {
        if (ends_with_phrase(before, LEADS[i].lead)) {
            message->kind = MESSAGE_DRIVER;
            message->backend = LEADS[i].backend;
            return FOUND_MESSAGE;
        }
    }
    return FOUND_NOTHING;
}

static enum finding read_out_of_memory(struct slice before, struct slice *text,
                                       struct oom_message *message)
{
    static const char *const NAMES[] = {NULL, "CUDA", "HIP", "XPU", "NPU"};
    static const char *const RAISED[] = {NULL, "Error: CUDA", "Error: HIP", "Error: XPU",
                                         "Error: NPU"};

    message->backend = backend_before(before, NAMES);
    if (!message->backend && ends_with_phrase(before, "DPCPP"))
        message->backend = BACKEND_XPU;
    if (!message->backend)
        return read_driver_error(before, message);

    if (take_phrase(text, ". Tried to allocate more than 1EB")) {
        message->kind = MESSAGE_EXABYTE;
        return FOUND_MESSAGE;
    }
    if (take_phrase(text, ". NPUWorkspaceAllocator tried to allocate"))
        message->kind = MESSAGE_WORKSPACE;
    if (message->kind == MESSAGE_WORKSPACE || take_phrase(text, ". Tried to allocate"))
        take_figures(text, message);

    /* Without a figure it is as likely to be a line of code, or advice. */
    return message->figures[FIGURE_REQUEST].is_known || backend_before(before, RAISED)
               ? FOUND_MESSAGE
               : FOUND_NOTHING;
}

/** Looks for the clause anywhere in the line, as each line may have a prefix. */
static void take_from_line(struct slice line, const struct clause *clause,
                           struct oom_message *message)
{
    for (; line.length && !message->figures[clause->figure].is_known; line = slice_from(line, 1)) {
        if (line.data[0] == clause->before[0] && take_clause(&line, clause, message))
            return;
    }
}

/** The figures are on lines of their own, between which other ranks may have written. */
static void read_async_figures(struct slice before, struct slice text, struct oom_message *message)
{
    static const struct clause LINES[] = {
        {"Currently allocated :", "", FIGURE_ALLOCATED},
        {"Requested :", "", FIGURE_REQUEST},
        {"Device limit :", "", FIGURE_CAPACITY},
        {"Free (according to CUDA):", "", FIGURE_DEVICE_FREE},
        {"memory fraction) :", "", FIGURE_ALLOWED},
    };
    static const struct clause LAST_LINE = {":", "", FIGURE_ALLOWED};

    struct writer writer = writer_of(slice_after_last(before, "\n"));
    bool is_last = false;
    for (size_t all = 0, own = 0; text.length && all < MOST_INTERLEAVED_LINES && own < ASYNC_LINES;
         all++) {
        struct slice line = slice_split(&text, '\n');
        if (all && !writers_are_equal(writer_of(line), writer))
            continue;

        own++;
        size_t next = slice_find(line, "Allocation on device");
        line = slice_until(line, MIN(next, line.length));
        for (size_t i = 0; i < COUNT_OF(LINES); i++)
            take_from_line(line, &LINES[i], message);
        if (is_last)
            take_from_line(line, &LAST_LINE, message);
        if (next != SLICE_NOT_FOUND)
            return;
        is_last = slice_contains(line, "memory fraction)");
    }
}

static enum finding read_async(struct slice before, struct slice *text, struct oom_message *message)
{
    static const char REST[] = "would exceed allowed memory. (out of memory)";
    message->kind = MESSAGE_ASYNC;
    message->backend = BACKEND_CUDA;
    take_device(text, REST, message);
    if (!take_phrase(text, REST))
        return ends_with_phrase(before, "Error:") ? FOUND_MESSAGE : FOUND_NOTHING;

    read_async_figures(before, *text, message);
    return FOUND_MESSAGE;
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static enum finding read_library_error(struct slice before, struct slice *text,
                                       struct oom_message *message)
{
    (void)text;
    before.length -= slice_ends_with(before, "_STATUS") ? strlen("_STATUS") : 0;
    size_t start = before.length;
    while (start && is_capital(before.data[start - 1]))
        start--;

    struct slice name = slice_from(before, start);
    bool is_cuda = slice_starts_with(name, "CU");
    if ((!is_cuda && !slice_starts_with(name, "HIP")) || name.length >= sizeof(message->library) ||
        !ends_with_phrase(slice_until(before, start), "error:"))
        return FOUND_NOTHING;

    message->kind = MESSAGE_LIBRARY;
    message->backend = is_cuda ? BACKEND_CUDA : BACKEND_HIP;
    memcpy(message->library, name.data, name.length);
    return FOUND_MESSAGE;
}

static enum finding read_level_zero_error(struct slice before, struct slice *text,
                                          struct oom_message *message)
{
    (void)text;
    message->kind = MESSAGE_DRIVER;
    message->backend = BACKEND_XPU;
    return ends_with_phrase(before, "error: 39 (") ? FOUND_MESSAGE : FOUND_NOTHING;
}

static enum finding read_host_error(struct slice before, struct slice *text,
                                    struct oom_message *message)
{
    (void)before;
    if (!take_phrase(text, "can't allocate memory") && !take_phrase(text, "not enough memory"))
        return FOUND_NOTHING;

    message->kind = MESSAGE_HOST;
    take_clause(text, &(struct clause){": you tried to allocate", "", FIGURE_REQUEST}, message);
    return FOUND_MESSAGE;
}

static const struct wording {
    const char *phrase;
    enum finding (*read)(struct slice before, struct slice *text, struct oom_message *message);
    enum finding finding; /* If there is no more to read. */
} WORDINGS[] = {
    {"out of memory", read_out_of_memory, FOUND_NOTHING},
    {"Allocation on device", read_async, FOUND_NOTHING},
    {"_ALLOC_FAILED", read_library_error, FOUND_NOTHING},
    {"UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY", read_level_zero_error, FOUND_NOTHING},
    {"CPUAllocator:", read_host_error, FOUND_NOTHING},
    {"OOM on device", NULL, FOUND_REFUSAL},
    {"_segments not supported on this platform", NULL, FOUND_NO_EXPANDABLE},
};

void wording_starts_init(struct wording_starts *starts)
{
    memset(starts, 0, sizeof(*starts));
    for (size_t i = 0; i < COUNT_OF(WORDINGS); i++)
        starts->has_pair[(uint8_t)WORDINGS[i].phrase[0]][(uint8_t)WORDINGS[i].phrase[1]] = true;
}

/** As in `if "CUDA error: out of memory" in str(error)`, which a traceback may show. */
static bool is_in_code(struct slice rest)
{
    return slice_starts_with(rest, "\" in ") || slice_starts_with(rest, "' in ");
}

enum finding read_wording(struct slice before, struct slice *text, struct oom_message *ret)
{
    for (const struct wording *wording = WORDINGS; wording < WORDINGS + COUNT_OF(WORDINGS);
         wording++) {
        struct slice rest = *text;
        if (rest.data[0] != wording->phrase[0] || !take_phrase(&rest, wording->phrase) ||
            is_in_code(rest))
            continue;

        *ret = (struct oom_message){.device = UNKNOWN_DEVICE};
        enum finding finding = wording->read ? wording->read(before, &rest, ret) : wording->finding;
        if (finding == FOUND_REFUSAL && !ends_with_phrase(before, "failed with"))
            return FOUND_NOTHING;
        *text = finding ? rest : *text;
        return finding;
    }
    return FOUND_NOTHING;
}
