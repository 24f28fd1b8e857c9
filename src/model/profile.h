/*
 * Weighted stacks, ready to be written: the lines of a folded file, with their text interned.
 * A view of a snapshot makes one, and so does the reader of folded text. A zeroed profile is empty.
 */
#pragma once

#include "base/buffer.h"
#include "model/stack_table.h"

/* Labels that stand for something other than a frame. */
#define LABEL_NO_FRAMES "<non-python>"
#define LABEL_NO_CONTEXT "<no-context>"
#define LABEL_GAPS "<gaps>"
#define LABEL_BEFORE_LOG "<before-log>"
#define LABEL_FREED_AT "<freed-at>"
/* These two are only in pictures. The second is followed by an address. */
#define LABEL_HIDDEN_FRAMES "<hidden-frames>"
#define LABEL_FREE_BLOCK "free block at "

/* Follows the function of a forward line, whose memory was made in the backward pass. */
#define LABEL_IN_BACKWARD " (backward)"

/** What a label stands for, which decides its colour. */
enum label_kind {
    KIND_UNKNOWN,  /* A name in folded text from elsewhere. */
    KIND_USER,     /* The user's own code. */
    KIND_LIBRARY,  /* Python in a package, the standard library or generated code. */
    KIND_PYTHON,   /* Python of unknown origin: folded text has lost the directory. */
    KIND_NATIVE,   /* C or C++. */
    KIND_OPERATOR, /* C++ that names an operator or an autograd node, and so says the most. */
    KIND_TRACED_OPERATOR, /* The same in a trace, where its name is no C++. */
    KIND_KERNEL,

    /* The rest are not code. */
    KIND_NO_STACK,
    KIND_GAP,   /* Rounding: the part of a live block that nobody asked for. */
    KIND_FREE,  /* An inactive block. */
    KIND_GROUP, /* A device, pool, stream, segment or state. */
    KIND_COUNT,
};

/** Which frames of a stack are kept. The order is that of --frames. */
#define FRAME_CHOICES(X)                                                                           \
    X(FRAMES_DEFAULT, "default") /* PyTorch's filter. */                                           \
    X(FRAMES_ALL, "all")                                                                           \
    X(FRAMES_PYTHON, "python")                                                                     \
    X(FRAMES_USER, "user")                                                                         \
    X(FRAMES_COMPACT, "compact")

enum frame_choice {
    FRAME_CHOICES(AS_ENUMERATOR) FRAME_CHOICE_COUNT,
};

struct label {
    uint32_t text; /* An id in the profile's `texts`. */
    enum label_kind kind;
    bool is_group_by;    /* It is a level that --group-by asked for. */
    uint64_t site_bytes; /* Of the allocated blocks whose site it is. Only with stack variants. */
};

/** The frame that a label's text was made from, with its parts kept apart. */
struct place {
    bool is_frame;
    uint32_t file; /* Its whole path: an id in the profile's `place_names`, as is the next. */
    uint32_t function;
    uint64_t line; /* 0 if unknown. */
};

/** One line: the labels of the path `prefix`, then those of the path `stack`. */
struct sample {
    uint32_t prefix;
    uint32_t stack;
    struct amount weight;
    struct amount before; /* The first of a differential line's two counts; else `weight`. */
    uint64_t count;       /* Of the blocks that it stands for. */
    bool is_negative;     /* Only PyTorch's own output has such weights. They are never drawn. */
    uint32_t variants;    /* An id in the profile's `variants`, plus one; 0 if it has none. */
};

/** A kind of weight, in the words of pprof. */
struct measure {
    const char *name, *unit;
};

/** For exports: several weights for each sample, and what the levels of its prefix stand for. */
struct measures {
    const struct measure *list; /* NULL for a profile of memory, which has bytes and counts. */
    size_t count;
    size_t main;                    /* The one that is also the sample's `weight`. */
    const char *const *prefix_keys; /* One for each label of every prefix. */
    VEC(uint64_t) values;           /* By sample, and within that by measure. */
};

struct profile {
    struct intern_table texts;
    struct intern_table label_keys;
    VEC(struct label) labels;
    struct intern_table paths; /* Arrays of label ids, outermost first. */
    VEC(struct sample) samples;
    bool is_differential;
    bool lacks_free_blocks; /* Some are only in a sum, so it does not show the largest. */
    struct measures measures;

    /* A picture can switch between frame choices, and so needs each stack with several. */
    enum frame_choice frames;     /* That of the samples' `stack`. */
    unsigned variant_choices;     /* A bit for each choice that the variants have; 0 if none. */
    struct intern_table variants; /* Arrays of paths, by frame choice. */

    struct intern_table place_names;
    VEC(struct place) places; /* By text, up to the last one that is a frame. */
};

void profile_deinit(struct profile *profile);

/** Labels are one if both their text and their kind are equal. */
MUST_CHECK struct error *profile_add_label(struct profile *profile, struct slice text,
                                           enum label_kind kind, uint32_t *ret);

/** Records the frame behind a label, unless its text has one already. */
MUST_CHECK struct error *profile_set_place(struct profile *profile, uint32_t label,
                                           const struct frame *frame);
/** The frame behind a text, which borrows from the profile. False if there is none. */
bool profile_place(const struct profile *profile, uint32_t text, struct frame *ret);

static inline struct slice profile_label_text(const struct profile *profile, uint32_t label)
{
    return intern_key(&profile->texts, profile->labels.items[label].text);
}

/** A sample's two paths, seen as one. */
struct sample_labels {
    struct id_list prefix;
    struct id_list stack;
    size_t count;
};

struct sample_labels profile_sample_labels(const struct profile *profile,
                                           const struct sample *sample);

/** `paths` has one for each frame choice. `ret` is for a sample's `variants`. */
MUST_CHECK struct error *profile_add_variants(struct profile *profile, const uint32_t *paths,
                                              uint32_t *ret);

/** The path of a sample's stack with `frames`, which must be a choice that the profile has. */
static inline uint32_t profile_sample_stack(const struct profile *profile,
                                            const struct sample *sample, enum frame_choice frames)
{
    return sample->variants ? intern_key_ids(&profile->variants, sample->variants - 1).ids[frames]
                            : sample->stack;
}

static inline uint32_t sample_label(const struct sample_labels *labels, size_t index)
{
    return index < labels->prefix.count ? labels->prefix.ids[index]
                                        : labels->stack.ids[index - labels->prefix.count];
}

/** Replaces the contents of `out` with `name`, changed so that it is one frame of a folded line. */
MUST_CHECK struct error *label_escape(struct buffer *out, struct slice name, struct slice *ret);

/** The three parts of a label written `file:line:function`. */
struct label_parts {
    struct slice file;
    struct slice line;
    struct slice function;
};

bool label_split(struct slice text, struct label_parts *ret);
