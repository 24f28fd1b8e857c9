#include "cli/options/table.h"

#include "base/parallel.h"
#include "cli/options/values.h"

#define QUOTE(text) #text
#define TEXT_OF(macro) QUOTE(macro)
#define INTO(function, field) .store = (function), .offset = offsetof(struct options, field)

enum {
    DIFF = BIT(COMMAND_DIFF),
    PROFILE = BIT(COMMAND_PROFILE),
    ALLOCATIONS = BIT(COMMAND_ALLOCATIONS),
    WHATIF = BIT(COMMAND_WHATIF),
    WATCH = BIT(COMMAND_WATCH),
    PAIR_COMMANDS = DIFF | BIT(COMMAND_COMPARE),
    OWN_VIEW_COMMANDS = BIT(COMMAND_MEMORY) | BIT(COMMAND_SEGMENTS) | BIT(COMMAND_FOLDED),
    VIEW_COMMANDS = OWN_VIEW_COMMANDS | PAIR_COMMANDS,
    GRAPH_COMMANDS = (VIEW_COMMANDS & ~BIT(COMMAND_FOLDED)) | BIT(COMMAND_RENDER) | PROFILE,
    FILTERED_COMMANDS = BIT(COMMAND_TOP) | BIT(COMMAND_TIMELINE) | BIT(COMMAND_TRACE) |
                        BIT(COMMAND_LEAKS) | ALLOCATIONS,
    JOB_COMMANDS =
        BIT(COMMAND_STATS) | BIT(COMMAND_LEAKS) | BIT(COMMAND_REPORT) | BIT(COMMAND_CHECK),
    SITE_COMMANDS = FILTERED_COMMANDS | JOB_COMMANDS | BIT(COMMAND_OOM),
    RANGE_COMMANDS = BIT(COMMAND_TIMELINE) | BIT(COMMAND_TRACE),
    ALL_COMMANDS = BIT(COMMAND_COUNT) - 1,
};

enum {
    DRAWN = BIT(FORMAT_SVG) | BIT(FORMAT_TREE),
    STACKED = DRAWN | BIT(FORMAT_FOLDED) | BIT(FORMAT_SPEEDSCOPE) | BIT(FORMAT_PPROF),
    TABULAR = BIT(FORMAT_TEXT) | BIT(FORMAT_JSON) | BIT(FORMAT_CSV),
    ALL_TABLES = TABULAR | BIT(FORMAT_MARKDOWN),
    PAGES = BIT(FORMAT_HTML) | BIT(FORMAT_MARKDOWN),
};

const char *const FORMAT_NAMES[FORMAT_COUNT] = {FORMATS(AS_TEXT)};

const struct command COMMANDS[COMMAND_COUNT] = {
    [COMMAND_MEMORY] = {"memory", "Draw a flame graph of the code that holds the memory",
                        "snapshot.pickle --at peak -o memory.svg", TAKES_MANY, STACKED,
                        TOPIC_HOLDERS},
    [COMMAND_SEGMENTS] = {"segments", "Draw the same flame graph, segment by segment",
                          "snapshot.pickle > segments.svg", TAKES_MANY, STACKED, TOPIC_HOLDERS},
    [COMMAND_FOLDED] = {"folded", "Write a snapshot's stacks as folded text",
                        "snapshot.pickle | flamegraph.pl > memory.svg", TAKES_MANY,
                        BIT(FORMAT_FOLDED), TOPIC_TOOLS},
    [COMMAND_RENDER] = {"render", "Draw a flame graph of any folded text",
                        "--title Heap --countname bytes stacks.folded > heap.svg", TAKES_MANY,
                        DRAWN, TOPIC_TOOLS},
    [COMMAND_DIFF] = {"diff", "Show which stacks grew or shrank between two snapshots",
                      "before.pickle after.pickle --at peak -o diff.svg", TAKES_TWO,
                      BIT(FORMAT_SVG) | BIT(FORMAT_FOLDED) | ALL_TABLES, TOPIC_CHANGES},
    [COMMAND_COMPARE] = {"compare", "Draw the segments that only one of two snapshots has",
                         "before.pickle after.pickle -o compare.svg", TAKES_TWO, STACKED,
                         TOPIC_CHANGES},
    [COMMAND_STATS] = {"stats", "Show totals, peaks, fragmentation, sizes and lifetimes",
                       "snapshot.pickle --map", TAKES_MANY, ALL_TABLES, TOPIC_HOLDERS},
    [COMMAND_TOP] = {"top", "List the call sites that hold the most memory",
                     "snapshot.pickle --at peak", TAKES_ONE, ALL_TABLES, TOPIC_HOLDERS},
    [COMMAND_ALLOCATIONS] = {"allocations",
                             "List single blocks, with where each was made and freed",
                             "snapshot.pickle --at peak", TAKES_ONE, ALL_TABLES, TOPIC_HOLDERS},
    [COMMAND_TIMELINE] = {"timeline", "Draw memory over time",
                          "snapshot.pickle --by category -o timeline.svg", TAKES_ONE,
                          BIT(FORMAT_SVG) | TABULAR, TOPIC_TIME},
    [COMMAND_TRACE] = {"trace", "List the allocator's events",
                       "snapshot.pickle --to peak --min-size 100MiB", TAKES_ONE, TABULAR,
                       TOPIC_TIME},
    [COMMAND_OOM] = {"oom", "Explain why memory ran out, from a snapshot or a text log",
                     "snapshot.pickle", TAKES_MANY, ALL_TABLES & ~BIT(FORMAT_CSV), TOPIC_FAULTS},
    [COMMAND_WHATIF] = {"whatif", "Try other settings, another device or another batch size",
                        "snapshot.pickle --capacity 38GiB --batch 8:4", TAKES_ONE,
                        ALL_TABLES & ~BIT(FORMAT_CSV), TOPIC_CURES},
    [COMMAND_LEAKS] = {"leaks", "Find the call sites whose memory keeps growing", "snapshot.pickle",
                       TAKES_MANY, ALL_TABLES, TOPIC_FAULTS},
    [COMMAND_REPORT] = {"report", "Put the findings, graphs and tables on one page",
                        "snapshot.pickle -o report.html", TAKES_MANY, PAGES | BIT(FORMAT_TEXT),
                        TOPIC_FAULTS},
    [COMMAND_CHECK] = {"check", "Hold a job to a memory budget, and exit with 1 if it is over",
                       "snapshot.pickle --max-peak 70GiB --no-oom", TAKES_MANY,
                       (ALL_TABLES & ~BIT(FORMAT_CSV)) | BIT(FORMAT_JUNIT) | BIT(FORMAT_GITHUB),
                       TOPIC_CHANGES},
    [COMMAND_PROFILE] = {"profile", "Draw where a torch.profiler trace spent time, memory or FLOPs",
                         "trace.json.gz --weight gpu-time -o profile.svg", TAKES_ONE, STACKED,
                         TOPIC_TIME},
    [COMMAND_CONVERT] = {"convert", "Write a snapshot as JSON or MessagePack, with nothing lost",
                         "snapshot.pickle -o snapshot.json.zst", TAKES_ONE,
                         BIT(FORMAT_JSON) | BIT(FORMAT_MSGPACK), TOPIC_TOOLS},
    [COMMAND_WATCH] = {"watch", "Follow the host memory of a running job",
                       "--signal USR1 --plot host.svg -- python train.py", TAKES_PROCESS,
                       BIT(FORMAT_TEXT) | BIT(FORMAT_JSON), TOPIC_TIME},
};

const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(name, COMMANDS[i].name) == 0)
            return &COMMANDS[i];
    }
    return NULL;
}

#define DIMENSION_NAMES "site|file|function|category|phase|step|annotation|label|stream|device|pool"
#define MOMENTS "end|peak|peak-reserved|oom|start|event:N|step:N|annotation:NAME|time:SECONDS"

#define QUESTION(which) .section = "Question", .commands = (which)
#define BLOCKS(others) .section = "Which blocks", .commands = VIEW_COMMANDS | (others)
#define STACKS(others)                                                                             \
    .section = "Stacks", .commands = VIEW_COMMANDS | (others), .alters_stacks = true
#define CHART .section = "Picture", .commands = BIT(COMMAND_TIMELINE)
#define PICTURE .section = "Picture", .commands = GRAPH_COMMANDS, .formats = DRAWN
#define PICTURE_OR_CHART(others, other_formats)                                                    \
    .section = "Picture", .commands = GRAPH_COMMANDS | BIT(COMMAND_TIMELINE) | (others),           \
    .formats = DRAWN | BIT(FORMAT_TEXT) | (other_formats), .diff_formats = BIT(FORMAT_SVG)
#define LIMIT(kind)                                                                                \
    .section = "Budget", .commands = BIT(COMMAND_CHECK), INTO(store_limit, limits[kind])
#define SVG_ONLY .section = "SVG", .commands = GRAPH_COMMANDS, .formats = BIT(FORMAT_SVG)
#define PALETTE .section = "SVG", .commands = GRAPH_COMMANDS & ~DIFF, .formats = BIT(FORMAT_SVG)
#define FLAMEGRAPH_PL                                                                              \
    .section = "For scripts that called flamegraph.pl", .commands = BIT(COMMAND_RENDER)
#define WATCHING .section = "Watching", .commands = WATCH
#define GENERAL .section = "General", .commands = ALL_COMMANDS

/* clang-format off */
const struct option OPTIONS[] = {
    {"--output", "-o", "FILE", "write here, all or nothing; the extension picks the format",
     .section = "General", .commands = ALL_COMMANDS & ~WATCH, INTO(store_text, output)},
    {"--output", "-o", "FILE", "write the lines here as they come; .json picks JSON lines",
     .section = "General", .commands = WATCH, INTO(store_text, output)},
    {"--format", NULL, "FORMAT", "what to write",
     GENERAL, INTO(store_text, format_name)},
    {"--view", NULL, "memory|segments", "which view to write (default: memory)",
     .section = "General", .commands = BIT(COMMAND_FOLDED), INTO(store_choice, view)},
    {"--compat", NULL, NULL, "make PyTorch's own stacks byte for byte, faults included",
     .section = "General", .commands = OWN_VIEW_COMMANDS, INTO(store_flag, query.stacks.compat)},
    {"--jobs", "-j", "N", "read this many files at once (default: one a core, at most 8)",
     .section = "General", .commands = VIEW_COMMANDS | JOB_COMMANDS | BIT(COMMAND_OOM),
     INTO(store_count, workers), .lowest = 1, .highest = MAX_WORKERS},
    {"--jobs", "-j", "N", "make this many runs at once (default: one a core, at most 8)",
     .section = "General", .commands = WHATIF,
     INTO(store_count, workers), .lowest = 1, .highest = MAX_WORKERS},
    {"--max-input", NULL, "SIZE", "refuse more than this after decompression (default: 64GiB)",
     .section = "General", .commands = ALL_COMMANDS & ~WATCH, INTO(store_size, read.max_input)},
    {"--quiet", "-q", NULL, "print no warnings or hints",
     GENERAL, INTO(store_flag, quiet)},
    {"--help", "-h", NULL, "show the command's options",
     GENERAL, INTO(store_flag, wants_help)},

    {"--at", NULL, MOMENTS, "the moment (default: end); events count from 0",
     QUESTION(VIEW_COMMANDS | BIT(COMMAND_TOP) | ALLOCATIONS), INTO(store_moment, query.at)},
    {"--at", NULL, MOMENTS, "the moment of the free blocks and the map (default: end)",
     QUESTION(BIT(COMMAND_STATS)), INTO(store_moment, query.at)},
    {"--from", NULL, MOMENTS, "the first event (default: start)",
     QUESTION(RANGE_COMMANDS), INTO(store_from, query)},
    {"--to", NULL, MOMENTS, "the last event (default: end)",
     QUESTION(RANGE_COMMANDS), INTO(store_to, query)},
    {"--all", NULL, NULL, "list those of the whole log instead",
     QUESTION(ALLOCATIONS), INTO(store_flag, lists_all), .excludes = "--at --state --pins"},
    {"--from", NULL, MOMENTS, "like --all, but leave out what was freed before this",
     QUESTION(ALLOCATIONS), INTO(store_from, query), .excludes = "--at --state --pins --address"},
    {"--to", NULL, MOMENTS, "like --all, but leave out what was made after this",
     QUESTION(ALLOCATIONS), INTO(store_to, query),
     .excludes = "--at --state --pins --address"},
    {"--address", NULL, "ADDRESS", "list all that ever held this address, in hex or decimal",
     QUESTION(ALLOCATIONS), .store = store_address, .excludes = "--state --pins"},
    {"--pins", NULL, NULL, "list the blocks that keep free memory from the driver",
     QUESTION(ALLOCATIONS), INTO(store_flag, lists_pins), .excludes = "--state"},
    {"--rows", "-n", "N", "show this many (default: 20; in JSON and CSV, all)",
     QUESTION(ALLOCATIONS), INTO(store_count, row_count), .lowest = 1, .highest = 1e15},
    {"--min-size", NULL, "SIZE", "leave out smaller blocks",
     QUESTION(ALLOCATIONS), INTO(store_size, min_size)},
    {"--by", NULL, DIMENSION_NAMES, "what to add up by (default: site)",
     QUESTION(BIT(COMMAND_TOP) | BIT(COMMAND_TIMELINE) | DIFF), .diff_formats = ALL_TABLES,
     INTO(store_choice, query.by)},
    {"--weight", NULL, "cpu-time|gpu-time|gpu-memory|flops|calls",
     "what a frame's width is (default: gpu-time; without a GPU, cpu-time)",
     QUESTION(PROFILE), .store = store_weight},
    {"--churn", NULL, NULL, "rank by the bytes allocated over the whole log",
     QUESTION(BIT(COMMAND_TOP)), INTO(store_flag, churn), .excludes = "--at"},
    {"--rows", "-n", "N", "show this many sites (default: 20; in oom, 8; in diff, 25)",
     QUESTION(BIT(COMMAND_TOP) | BIT(COMMAND_OOM) | BIT(COMMAND_LEAKS) | DIFF),
     .diff_formats = ALL_TABLES,
     INTO(store_count, row_count), .lowest = 1, .highest = 1e15},
    {"--map", NULL, NULL, "also draw how each segment is filled",
     QUESTION(BIT(COMMAND_STATS)), INTO(store_flag, map)},
    {"--min-size", NULL, "SIZE", "leave out smaller events, but never an OOM",
     QUESTION(BIT(COMMAND_TRACE)), INTO(store_size, min_size)},
    {"--older-than", NULL, "TIME", "instead list what has lived this long, such as 30s",
     QUESTION(BIT(COMMAND_LEAKS)), .store = store_older_than, .excludes = "--series"},
    {"--series", NULL, NULL, "the files are checkpoints of one process, whatever their names",
     QUESTION(JOB_COMMANDS & ~BIT(COMMAND_STATS)), INTO(store_flag, is_one_series)},
    {"--exact-lines", NULL, NULL, "take no line to have moved: the code is the same",
     QUESTION(DIFF), INTO(store_flag, keeps_lines)},
    {"--baseline", NULL, "FILE", "an earlier run: its snapshots, or their stats as JSON",
     QUESTION(BIT(COMMAND_REPORT) | BIT(COMMAND_CHECK)), INTO(store_text, baseline)},

    {"--set", NULL, "CONF", "run PyTorch's settings string, or default; repeat it for more runs",
     QUESTION(WHATIF), INTO(store_settings, whatif)},
    {"--capacity", NULL, "SIZE", "what the allocator may reserve (default: what an OOM shows)",
     QUESTION(WHATIF), INTO(store_capacity, whatif)},
    {"--batch", NULL, "FROM[:TO]", "the recorded batch size, and the one to try",
     QUESTION(WHATIF), INTO(store_batch, whatif)},
    {"--ignore", NULL, "REGEX", "do without the allocations that have a frame that matches",
     QUESTION(WHATIF), INTO(store_pattern, query.stacks.ignore)},
    {"--device", NULL, "N", "this device (default: the one with an OOM, or the highest peak)",
     QUESTION(WHATIF), INTO(store_device, query.selection)},

    {"--max-peak", NULL, "SIZE", "the most allocated at any time", LIMIT(LIMIT_PEAK)},
    {"--max-peak-reserved", NULL, "SIZE", "the most reserved at any time",
     LIMIT(LIMIT_PEAK_RESERVED)},
    {"--max-allocated", NULL, "SIZE", "the most allocated at the end", LIMIT(LIMIT_ALLOCATED)},
    {"--max-reserved", NULL, "SIZE", "the most reserved at the end", LIMIT(LIMIT_RESERVED)},
    {"--max-fragmentation", NULL, "N%", "the most of reserved memory trapped at the end",
     LIMIT(LIMIT_FRAGMENTATION)},
    {"--max-growth", NULL, "LIMIT", "how far the peak may pass the baseline's: 2% or 500MB",
     LIMIT(LIMIT_GROWTH)},
    {"--no-oom", NULL, NULL, "the log has no OOM", LIMIT(LIMIT_OOM)},
    {"--no-leaks", NULL, NULL, "no site keeps growing", LIMIT(LIMIT_LEAKS)},
    {"--budget", NULL, "FILE", "JSON with these limits; the options override it",
     .section = "Budget", .commands = BIT(COMMAND_CHECK), INTO(store_text, budget_file)},

    {"--interval", NULL, "TIME", "the time between two ticks (default: 1s)",
     WATCHING, INTO(store_interval, watch.interval)},
    {"--no-children", NULL, NULL, "leave out the process's descendants",
     WATCHING, INTO(store_flag, watch.is_alone)},
    {"--label", NULL, "TEXT", "put this on every line: a rank, say",
     WATCHING, INTO(store_text, watch.label)},
    {"--growth", NULL, "SIZE", "flag this much growth since the last tick (default: 50MiB)",
     WATCHING, INTO(store_size, watch.growth)},
    {"--signal", NULL, "SIGNAL", "then send the process this signal, such as USR1",
     WATCHING, INTO(store_signal, watch.signal)},
    {"--plot", NULL, "FILE", "at the end, draw a timeline as SVG",
     WATCHING, INTO(store_text, watch.plot)},

    {"--device", NULL, "N", "only this device; -1 is host memory",
     BLOCKS(SITE_COMMANDS | PROFILE), INTO(store_device, query.selection)},
    {"--stream", NULL, "N", "only this stream",
     BLOCKS(BIT(COMMAND_TOP) | RANGE_COMMANDS | ALLOCATIONS), INTO(store_stream, query.selection)},
    {"--state", NULL, "active_allocated|active_pending_free|inactive",
     "only blocks in this state; join several with commas",
     BLOCKS(BIT(COMMAND_TOP)), INTO(store_states, query.selection), .excludes = "--churn"},
    {"--state", NULL, "active_allocated|active_pending_free",
     "only blocks in this state (default: the first); join both with a comma",
     .section = "Which blocks", .commands = ALLOCATIONS, INTO(store_states, query.selection)},

    {"--frames", NULL, "default|all|python|user|compact",
     "which to keep; default is PyTorch's filter, but svg and tree take compact",
     STACKS(PROFILE), .formats = STACKED, INTO(store_choice, query.stacks.frames)},
    {"--frames", NULL, "default|all|python|user|compact",
     "which to keep in the stacks of --address and --pins (default: compact)",
     .section = "Stacks", .commands = ALLOCATIONS, INTO(store_choice, query.stacks.frames)},
    {"--user-code", NULL, "REGEX", "your code is just the files whose path matches",
     STACKS(SITE_COMMANDS | PROFILE), INTO(store_pattern, query.stacks.user_code.patterns)},
    {"--focus", NULL, "REGEX", "keep only stacks with a frame that matches",
     STACKS(FILTERED_COMMANDS | PROFILE), INTO(store_pattern, query.stacks.focus)},
    {"--ignore", NULL, "REGEX", "drop stacks with a frame that matches",
     STACKS(FILTERED_COMMANDS | PROFILE), INTO(store_pattern, query.stacks.ignore)},
    {"--hide", NULL, "REGEX", "drop frames that match, and keep their bytes",
     STACKS(SITE_COMMANDS | PROFILE), INTO(store_pattern, query.stacks.hide)},
    {"--granularity", NULL, "line|function|file", "what counts as one frame (default: line)",
     STACKS(PROFILE), .formats = STACKED, INTO(store_choice, query.stacks.granularity)},
    {"--full-paths", NULL, NULL, "keep the directories of file names",
     STACKS(SITE_COMMANDS | PROFILE), INTO(store_flag, query.stacks.full_paths)},
    {"--group-by", NULL, DIMENSION_NAMES,
     "an extra level at the root; join several with commas",
     STACKS(0), .formats = STACKED, INTO(store_levels, query)},
    {"--rules", NULL, "FILE", "JSON with more omit_functions, omit_filenames and categories",
     STACKS(SITE_COMMANDS | PROFILE), .store = store_rule_file},

    {"--buckets", NULL, "N", "divide the log in this many (default: by the width; else 200)",
     CHART, .formats = BIT(FORMAT_SVG) | BIT(FORMAT_JSON) | BIT(FORMAT_CSV),
     INTO(store_count, bucket_count), .lowest = 1, .highest = 1e6},
    {"--by-event", NULL, NULL, "space the events evenly, even if the log has times",
     CHART, INTO(store_flag, by_event)},
    {"--title", NULL, "TEXT", "the heading",
     PICTURE_OR_CHART(BIT(COMMAND_REPORT), PAGES), INTO(store_text, style.title)},
    {"--subtitle", NULL, "TEXT", "a second heading",
     PICTURE, INTO(store_text, style.subtitle)},
    {"--width", NULL, "N", "pixels (default: the window's), or columns (default: the terminal's)",
     PICTURE, INTO(store_number, style.width), .lowest = 30, .highest = 1e6},
    {"--width", NULL, "N",
     "pixels (default: " TEXT_OF(DEFAULT_WIDTH) "), or columns (default: the terminal's)",
     CHART, .formats = BIT(FORMAT_SVG) | BIT(FORMAT_TEXT),
     INTO(store_number, style.width), .lowest = 30, .highest = 1e6},
    {"--minwidth", NULL, "N[%]",
     "prune thinner frames (default: " TEXT_OF(DEFAULT_MIN_WIDTH) " pixels; in a tree, 0.5%)",
     PICTURE, INTO(store_min_width, style.min_width)},
    {"--countname", NULL, "TEXT", "the unit; bytes are shown as sizes (default: samples)",
     .section = "Picture", .commands = BIT(COMMAND_RENDER), INTO(store_text, style.count_name)},
    {"--total", NULL, "SIZE", "the count or size that stands for 100%",
     .section = "Picture", .commands = GRAPH_COMMANDS & ~DIFF, .formats = DRAWN,
     INTO(store_total, style.total)},
    {"--reverse", NULL, NULL, "merge stacks from their innermost frame",
     PICTURE, INTO(store_flag, merge.reverse)},
    {"--flamechart", NULL, NULL, "keep the order of the input, and merge only neighbours",
     .section = "Picture", .commands = GRAPH_COMMANDS & ~(DIFF | PROFILE), .formats = DRAWN,
     INTO(store_flag, merge.keeps_order)},

    {"--inverted", NULL, NULL, "put the root at the top",
     SVG_ONLY, INTO(store_flag, style.inverted)},
    {"--height", NULL, "N", "the height of a frame in pixels (default: 1.5 times the font size)",
     SVG_ONLY, INTO(store_number, style.frame_height), .lowest = 2, .highest = 1000},
    {"--fonttype", NULL, "FONT", "the font (default: a monospaced one)",
     SVG_ONLY, INTO(store_text, style.font)},
    {"--fontsize", NULL, "N", "the font size (default: " TEXT_OF(DEFAULT_FONT_SIZE) ")",
     SVG_ONLY, INTO(store_number, style.font_size), .lowest = 2, .highest = 200},
    {"--nametype", NULL, "TEXT", "what to put before a name in the status bar",
     SVG_ONLY, INTO(store_text, style.name_type)},
    {"--colors", "--color",
     "auto|hot|mem|io|wakeup|chain|java|js|perl|red|green|blue|aqua|yellow|purple|orange",
     "the palette; auto shows the kind of code, or the change",
     PALETTE, INTO(store_choice, style.palette)},
    {"--bgcolors", "--bgcolor", "COLOR", "yellow, blue, green, grey or #rrggbb, in dark mode too",
     SVG_ONLY, INTO(store_background, style.background)},
    {"--hash", NULL, NULL, "colour frames by their name",
     PALETTE, INTO(store_flag, style.colors_by_name)},
    {"--negate", NULL, NULL, "swap red and blue in a differential graph",
     .section = "SVG", .commands = BIT(COMMAND_RENDER) | DIFF, .formats = BIT(FORMAT_SVG),
     INTO(store_flag, style.negate)},
    {"--notes", NULL, "TEXT", "text to keep in the file, unseen",
     SVG_ONLY, INTO(store_text, style.notes)},

    {"--fontwidth", NULL, "N", "a character's width as a share of the font size (default: 0.6)",
     FLAMEGRAPH_PL, INTO(store_number, style.font_width), .lowest = 0.1, .highest = 2},
    {"--factor", NULL, "N", "multiply every count by this",
     FLAMEGRAPH_PL, INTO(store_factor, factor)},
    {"--encoding", NULL, "NAME", "the input's encoding, such as ISO-8859-1 (default: UTF-8)",
     FLAMEGRAPH_PL, INTO(store_text, read.encoding)},
    {"--cp", NULL, NULL, "the same as --hash: a name always has the same colour",
     FLAMEGRAPH_PL, INTO(store_flag, style.colors_by_name)},
    {"--random", NULL, NULL, "the same as --hash: the colours look random, but never change",
     FLAMEGRAPH_PL, INTO(store_flag, style.colors_by_name)},
};
/* clang-format on */

const size_t OPTION_COUNT = COUNT_OF(OPTIONS);
_Static_assert(COUNT_OF(OPTIONS) <= MAX_OPTIONS, "struct options has a flag for each option");
