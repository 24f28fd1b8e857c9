#include "commands/oom/message_words.h"

#include <inttypes.h>
#include <stdarg.h>

/** A message while it is being described. */
struct subject {
    const struct oom_message *message;
    const struct rounded *figures;
    const struct message_verdict *verdict;
    const struct device_use *use;
    const struct backend_names *names;
    struct message_words *words;
};

#define SIZE(figure) size_format((figure).bytes).text

PRINTF_LIKE(2) static void advise(const struct subject *subject, const char *format, ...)
{
    struct message_words *words = subject->words;
    if (words->advice_count == MOST_MESSAGE_ADVICE)
        return;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->advice[words->advice_count++], sizeof(words->advice[0]), format, arguments);
    va_end(arguments);
}

/** Adds sentences to the reason. */
PRINTF_LIKE(2) static void explain(const struct subject *subject, const char *format, ...)
{
    struct sentence *reason = &subject->words->reason;
    size_t used = strlen(reason->text);
    if (used && used + 1 < sizeof(reason->text))
        reason->text[used++] = ' ';

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text + used, sizeof(reason->text) - used, format, arguments);
    va_end(arguments);
}

/* Advice. */

static void advise_other_processes(const struct subject *subject)
{
    const struct oom_message *message = subject->message;
    char largest[100] = "";
    if (!subject->use->is_this_process_numbered)
        snprintf(largest, sizeof(largest), " (process %" PRIu32 " has %s)",
                 message->largest_process, SIZE(subject->figures[FIGURE_LARGEST_PROCESS]));
    advise(subject,
           "Other processes hold %s of this device%s. Find them with %s, and end or move them. If "
           "they are ranks of this job, give each its own device.",
           SIZE(subject->use->other_processes), largest, subject->names->monitor);
}

/** For memory outside the allocator, if there is much of it. */
static void advise_outside(const struct subject *subject)
{
    const struct message_verdict *verdict = subject->verdict;
    if (verdict->others_matter && verdict->cause != BECAUSE_NON_PYTORCH)
        advise_other_processes(subject);
    if (verdict->non_pytorch_matters)
        advise(subject,
               "This process holds %s outside PyTorch's allocator, more than a context usually "
               "takes. Look for %s's buffers, or another library that uses the device.",
               SIZE(subject->use->non_pytorch), subject->names->library);
    if (verdict->others_matter && verdict->cause == BECAUSE_NON_PYTORCH)
        advise_other_processes(subject);

    if (verdict->outside_matters && !verdict->others_matter && !verdict->non_pytorch_matters)
        advise(subject,
               "%s of the device is neither reserved nor free. See with %s whether other processes "
               "hold it, or this one does, in a library such as %s.",
               SIZE(subject->use->outside), subject->names->monitor, subject->names->library);
}

static void advise_holding_less(const struct subject *subject)
{
    const struct device_use *use = subject->use;
    struct rounded request = subject->figures[FIGURE_REQUEST];
    if (!use->allocated.is_known)
        return;

    if (request.bytes > use->allocated.bytes && !subject->verdict->outside_matters)
        advise(subject,
               "The request (%s) is larger than all that was allocated (%s). Check the shape of "
               "that tensor, or compute it in parts.",
               SIZE(request), SIZE(use->allocated));
    else if (use->allocated.bytes >= MAX(subject->verdict->shortfall.bytes, (uint64_t)1))
        advise(subject,
               "Hold less than these %s of tensors at once: use a smaller batch, activation "
               "checkpointing, lower precision or sharding.",
               SIZE(use->allocated));
}

static void advise_expandable(const struct subject *subject)
{
    const struct oom_message *message = subject->message;
    struct rounded unallocated = subject->use->unallocated;
    if (message->lacks_expandable)
        advise(subject,
               "Expandable segments are not supported on this platform. To split the %s less, "
               "allocate long-lived tensors first, and keep shapes the same from step to step.",
               SIZE(unallocated));
    else
        advise(
            subject,
            "If it is not set yet, %s=expandable_segments:True may make some of the %s usable%s. "
            "Only a snapshot can show whether that is enough.%s",
            subject->names->variable, SIZE(unallocated),
            message->has_old_wording && message->backend != BACKEND_NPU
                ? " (it needs PyTorch 2.1, and this message is older)"
                : "",
            message->backend == BACKEND_HIP    ? " ROCm supports it from 7.0, on Linux."
            : message->backend == BACKEND_CUDA ? " It is not supported on Windows."
                                               : "");
}

static void advise_limit(const struct subject *subject)
{
    advise(subject,
           "This process may use only %s of the device's %s. Raise or remove the fraction in "
           "%s.set_per_process_memory_fraction(), or per_process_memory_fraction in %s.",
           SIZE(subject->figures[FIGURE_ALLOWED]), SIZE(subject->figures[FIGURE_CAPACITY]),
           subject->names->module, subject->names->variable);
}

/* The causes. */

static void explain_free_memory(const struct subject *subject)
{
    struct rounded device_free = subject->figures[FIGURE_DEVICE_FREE];
    struct rounded unallocated = subject->use->unallocated;
    uint64_t cached = unallocated.bytes + subject->figures[FIGURE_PRIVATE_FREE].bytes;
    if (unallocated.is_known && device_free.is_known)
        explain(subject, "The allocator had %s free, and the driver %s.", size_format(cached).text,
                SIZE(device_free));
    else if (device_free.is_known)
        explain(subject, "The driver had %s free.", SIZE(device_free));
    else if (subject->use->allocated.is_known && subject->figures[FIGURE_CAPACITY].is_known)
        explain(subject, "%s of the device's %s was allocated.", SIZE(subject->use->allocated),
                SIZE(subject->figures[FIGURE_CAPACITY]));
}

static void describe_full(const struct subject *subject)
{
    static const char *const VERDICTS[] = {
        [BECAUSE_FULL] = "memory was truly full",
        [BECAUSE_OTHER_PROCESSES] = "memory was full, and other processes held much of it",
        [BECAUSE_NON_PYTORCH] = "memory was full, and much of it was not PyTorch's",
        [BECAUSE_OUTSIDE] = "memory was full, and much of it was outside this allocator",
    };
    subject->words->verdict = VERDICTS[subject->verdict->cause];
    explain_free_memory(subject);
    explain(subject, "Even in one piece, all the free memory was too little.");
    if (subject->message->suggests_expandable)
        explain(subject, "PyTorch adds its hint about fragmentation whatever the figures are.");
    advise_outside(subject);
    advise_holding_less(subject);
}

static void describe_too_large(const struct subject *subject)
{
    subject->words->verdict = "the request was larger than the device";
    if (subject->message->kind == MESSAGE_EXABYTE) {
        explain(subject, "It was for more than an exabyte, so its size is a mistake.");
        advise(subject, "Find where the size comes from. In a collective such as "
                        "all_gather_object(), it can be garbage if the ranks are out of step.");
        return;
    }
    explain(subject, "The whole device has %s.", SIZE(subject->figures[FIGURE_CAPACITY]));
    advise(subject,
           "Check the shape of the tensor of %s, or compute it in parts. Freeing other memory "
           "cannot make room for it.",
           SIZE(subject->figures[FIGURE_REQUEST]));
}

/** Where better packing might have been enough. */
static void advise_packing(const struct subject *subject)
{
    bool is_nearly_full = subject->verdict->is_nearly_full;
    advise_outside(subject);
    if (is_nearly_full)
        advise_holding_less(subject);
    if (subject->use->unallocated.bytes)
        advise_expandable(subject);
    if (!is_nearly_full)
        advise_holding_less(subject);
}

static void describe_unusable(const struct subject *subject)
{
    subject->words->verdict = "memory was fragmented, or free only for other streams or pools";
    explain_free_memory(subject);
    explain(subject, "Together that was enough. The text does not say whether it was in small "
                     "pieces, on another stream or in another pool.");
    if (subject->verdict->is_nearly_full) {
        subject->words->verdict = "memory was nearly full, and the rest was not usable";
        explain(subject,
                "Over 97%% of reserved memory was in use, so better packing gains little.");
    }
    advise_packing(subject);
}

static void describe_record_stream(const struct subject *subject)
{
    uint64_t active = subject->figures[FIGURE_ACTIVE].bytes;
    struct number_text held = size_format(active - MIN(active, subject->use->allocated.bytes));
    subject->words->verdict = "memory was held for another stream";
    explain(subject, "%s had been freed, but was still in use on another stream.", held.text);
    advise_outside(subject);
    advise(subject,
           "Synchronise the other stream before this request, so that record_stream() no longer "
           "holds these %s back.",
           held.text);
}

static void describe_pools(const struct subject *subject)
{
    struct rounded in_pools = subject->figures[FIGURE_PRIVATE_FREE];
    subject->words->verdict = "memory was free only in private pools";
    explain(subject,
            "%s was free in the pools of graphs or MemPools, which PyTorch's message counts as "
            "allocated. The text does not say whether the request was for such a pool, and found "
            "it in pieces.",
            SIZE(in_pools));
    advise_outside(subject);
    advise(subject,
           "To get these %s back, delete the graphs and MemPools that are no longer used, or let "
           "graphs share one pool (%s.graph_pool_handle()).",
           SIZE(in_pools), subject->names->module);
}

static void describe_fraction(const struct subject *subject)
{
    subject->words->verdict = "memory was limited by a setting";
    explain(subject, "The driver had %s free, but the request would have passed the %s allowed.",
            SIZE(subject->figures[FIGURE_DEVICE_FREE]), SIZE(subject->figures[FIGURE_ALLOWED]));
    advise_holding_less(subject);
}

static void describe_limit(const struct subject *subject)
{
    subject->words->verdict = "memory was limited from outside the allocator";
    explain(
        subject,
        "The driver then reported %s free, which is enough. The text does not say why it refused.",
        SIZE(subject->figures[FIGURE_DEVICE_FREE]));
    advise(subject,
           "Look for what keeps this process from those %s: a quota on a shared GPU, too little "
           "host memory on Windows or WSL, or another process that freed it a moment later.",
           SIZE(subject->figures[FIGURE_DEVICE_FREE]));
    advise_outside(subject);
    advise_holding_less(subject);
}

static void describe_too_close(const struct subject *subject)
{
    subject->words->verdict = "the figures are too close for a verdict";
    explain_free_memory(subject);
    explain(subject, "That is about what the request needed, and its exact size is not stated.");
    advise_outside(subject);
    advise_holding_less(subject);
}

static void describe_missing_figures(const struct subject *subject)
{
    const struct oom_message *message = subject->message;
    subject->words->verdict = "the message has too few figures for a verdict";
    explain_free_memory(subject);
    if (message->kind == MESSAGE_WORKSPACE)
        explain(subject, "It was for an operator's workspace, which torch_npu takes from the "
                         "driver. The message does not say what the allocator held.");
    else if (message->kind == MESSAGE_ASYNC)
        explain(subject, "The cudaMallocAsync backend does not say what its pool held.");
    else if (message->stops_at_device)
        explain(subject, "The message stops after 'GPU'. PyTorch 2.3 has that fault on device 0; "
                         "later versions print the figures.");
    else if (subject->use->reserved.is_known)
        explain(subject, "This version does not say what the driver had free.");
    else
        explain(subject, "The rest of the message is missing, or was never printed.");
    advise_outside(subject);
    advise_holding_less(subject);
}

static void describe_outside_error(const struct subject *subject)
{
    const struct oom_message *message = subject->message;
    if (message->kind == MESSAGE_LIBRARY) {
        subject->words->verdict = "a library could not get memory of its own";
        explain(subject, "%s allocates outside PyTorch's allocator, and its error has no figures.",
                message->library);
    } else {
        subject->words->verdict = "the driver refused memory outside the allocator";
        explain(subject, "This error has no figures. It comes when a context, a kernel or a "
                         "library needs device memory, and also when pinned host memory runs out.");
    }
    advise(subject,
           "See with %s what holds the device at that moment. If it is this process, call "
           "%s.empty_cache() before that line: PyTorch does not free its cache for such a request.",
           subject->names->monitor, subject->names->module);
}

static void describe_host(const struct subject *subject)
{
    subject->words->verdict = "host memory ran out, not the device's";
    explain(subject, "The tensor was for the CPU.");
    advise(subject, "Follow the job's host memory with memviz watch.");
}

static void describe_unknown(const struct subject *subject)
{
    if (subject->message->kind == MESSAGE_HOST)
        describe_host(subject);
    else if (subject->message->kind >= MESSAGE_DRIVER)
        describe_outside_error(subject);
    else
        describe_missing_figures(subject);
}

static void explain_doubts(const struct subject *subject)
{
    if (subject->use->is_this_process_numbered)
        explain(subject,
                "Process %" PRIu32 " is taken to be this one, as no other has enough memory to be.",
                subject->message->largest_process);
    if (subject->use->is_overcommitted)
        explain(subject, "The figures add up to more than the device has, so some of PyTorch's "
                         "memory was not on it: Windows can move it to the host, and vLLM's sleep "
                         "mode unmaps it.");
}

void describe_message(const struct oom_message *message, const struct message_verdict *verdict,
                      struct message_words *ret)
{
    static void (*const DESCRIBE[MESSAGE_CAUSE_COUNT])(const struct subject *) = {
        [BECAUSE_FULL] = describe_full,
        [BECAUSE_TOO_LARGE] = describe_too_large,
        [BECAUSE_OTHER_PROCESSES] = describe_full,
        [BECAUSE_NON_PYTORCH] = describe_full,
        [BECAUSE_OUTSIDE] = describe_full,
        [BECAUSE_UNUSABLE] = describe_unusable,
        [BECAUSE_RECORD_STREAM] = describe_record_stream,
        [BECAUSE_POOLS] = describe_pools,
        [BECAUSE_FRACTION] = describe_fraction,
        [BECAUSE_LIMIT] = describe_limit,
        [BECAUSE_TOO_CLOSE] = describe_too_close,
        [BECAUSE_UNKNOWN] = describe_unknown,
    };
    struct subject subject = {
        message, message->figures, verdict, &verdict->use, backend_names(message->backend), ret};
    ret->reason.text[0] = '\0';
    ret->advice_count = 0;

    if (verdict->cause == BECAUSE_FRACTION)
        advise_limit(&subject);
    DESCRIBE[verdict->cause](&subject);
    if (verdict->exceeds_allowed && verdict->cause != BECAUSE_FRACTION &&
        verdict->cause != BECAUSE_TOO_LARGE)
        advise_limit(&subject);
    explain_doubts(&subject);
}

void say_limits_of_text(struct report *report, const struct oom_message *message)
{
    const char *module = backend_names(message->backend)->module;
    if (message->kind == MESSAGE_HOST)
        return;

    char before[200], after[200];
    snprintf(before, sizeof(before),
             "Before the model is built, call %s.memory._record_memory_history().", module);
    snprintf(after, sizeof(after),
             "Where the error is caught, call %s.memory._dump_snapshot(\"oom.pickle\").", module);

    report_heading(report, "What the text cannot tell");
    report_say(
        report,
        "%sIt does not show which code holds the memory, whether that grew from step to step, "
        "or whether a setting would help. A snapshot does:",
        message->figures[FIGURE_REQUEST].is_known ? "Its figures are rounded. " : "");

    bool needs_upgrade = message->has_old_wording && message->backend != BACKEND_NPU;
    bool has_first_step = needs_upgrade || message->kind == MESSAGE_ASYNC;
    if (has_first_step)
        report_item(
            report, true,
            TEXT_CELL(needs_upgrade
                          ? "Move to PyTorch 2.1 or later."
                          : "Run without backend:cudaMallocAsync, which has no snapshots."));
    report_item(report, !has_first_step, TEXT_CELL(before));
    report_item(report, false, TEXT_CELL(after));
    report_item(report, false, TEXT_CELL("Run memviz oom oom.pickle."));
}
