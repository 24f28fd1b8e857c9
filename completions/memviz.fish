# Written by scripts/reference.py from memviz's help. Do not edit.

# Whether the command is one of the arguments. Given none, whether it is yet to be typed.
function __memviz_using
    set -l words (commandline -opc)
    if not set -q argv[1]
        not set -q words[2]
    else if contains -- "$words[2]" record oom leaks report whatif memory segments stats top allocations browse timeline trace profile watch diff compare check folded render convert
        contains -- "$words[2]" $argv
    else
        contains -- report $argv
    end
end

complete -c memviz -n __memviz_using -l help -d 'list the commands'
complete -c memviz -n __memviz_using -l version -d 'show the version'
complete -c memviz -n __memviz_using -a record \
    -d 'Run a job unchanged, take its snapshots, and show the findings'
complete -c memviz -n __memviz_using -a oom \
    -d 'Explain why memory ran out, from a snapshot or a text log'
complete -c memviz -n __memviz_using -a leaks \
    -d 'Find the call sites whose memory keeps growing'
complete -c memviz -n __memviz_using -a report \
    -d 'Put the findings, graphs and tables on one page'
complete -c memviz -n __memviz_using -a whatif \
    -d 'Try other settings, another device or another batch size'
complete -c memviz -n __memviz_using -a memory \
    -d 'Draw a flame graph of the code that holds the memory'
complete -c memviz -n __memviz_using -a segments \
    -d 'Draw the same flame graph, segment by segment'
complete -c memviz -n __memviz_using -a stats \
    -d 'Show totals, peaks, fragmentation, sizes and lifetimes'
complete -c memviz -n __memviz_using -a top \
    -d 'List the call sites that hold the most memory'
complete -c memviz -n __memviz_using -a allocations \
    -d 'List single blocks, with where each was made and freed'
complete -c memviz -n __memviz_using -a browse \
    -d 'Explore any moment and any tensor, in the terminal'
complete -c memviz -n __memviz_using -a timeline \
    -d 'Draw memory over time'
complete -c memviz -n __memviz_using -a trace \
    -d 'List the allocator\'s events'
complete -c memviz -n __memviz_using -a profile \
    -d 'Draw where a torch.profiler trace spent time, memory or FLOPs'
complete -c memviz -n __memviz_using -a watch \
    -d 'Follow the host memory of a running job'
complete -c memviz -n __memviz_using -a diff \
    -d 'Show which stacks grew or shrank between two snapshots'
complete -c memviz -n __memviz_using -a compare \
    -d 'Draw the segments that only one of two snapshots has'
complete -c memviz -n __memviz_using -a check \
    -d 'Hold a job to a memory budget, and exit with 1 if it is over'
complete -c memviz -n __memviz_using -a folded \
    -d 'Write a snapshot\'s stacks as folded text'
complete -c memviz -n __memviz_using -a render \
    -d 'Draw a flame graph of any folded text'
complete -c memviz -n __memviz_using -a convert \
    -d 'Write a snapshot as JSON or MessagePack, whole or redacted'

complete -c memviz -n '__memviz_using record' -s o -l output -r -F \
    -d 'put the snapshots here (default: a new memviz-DATE-TIME)'
complete -c memviz -n '__memviz_using record oom leaks report whatif memory segments stats top allocations browse timeline trace profile watch diff compare check folded render convert' -s q -l quiet \
    -d 'print no warnings or hints'
complete -c memviz -n '__memviz_using record oom leaks report whatif memory segments stats top allocations browse timeline trace profile watch diff compare check folded render convert' -s h -l help \
    -d 'show the command\'s options'
complete -c memviz -n '__memviz_using record' -l steps -x \
    -d 'also take a snapshot after every N optimizer steps'
complete -c memviz -n '__memviz_using record' -l every -x \
    -d 'also take a snapshot this often, such as 10m'
complete -c memviz -n '__memviz_using record' -l stacks -x -a 'python all' \
    -d 'which frames to keep; all adds those of C++ (default: python)'
complete -c memviz -n '__memviz_using record' -l max-entries -x \
    -d 'keep each device\'s last N events (default: 250000)'
complete -c memviz -n '__memviz_using oom leaks report whatif memory segments stats top allocations timeline trace profile diff compare check folded render convert' -s o -l output -r -F \
    -d 'write here, all or nothing; the extension picks the format'
complete -c memviz -n '__memviz_using oom whatif' -l format -x -a 'text json markdown' \
    -d 'what to write'
complete -c memviz -n '__memviz_using oom leaks report memory segments stats diff compare check folded' -s j -l jobs -x \
    -d 'read this many files at once (default: one a core, at most 8)'
complete -c memviz -n '__memviz_using oom leaks report whatif memory segments stats top allocations browse timeline trace profile diff compare check folded render convert' -l max-input -x \
    -d 'refuse more than this after decompression (default: 64GiB)'
complete -c memviz -n '__memviz_using oom leaks top diff' -s n -l rows -x \
    -d 'show this many sites (default: 20; in oom, 8; in diff, 25)'
complete -c memviz -n '__memviz_using oom leaks report memory segments stats top allocations timeline trace profile diff compare check folded' -l device -x \
    -d 'only this device; -1 is host memory'
complete -c memviz -n '__memviz_using oom leaks report memory segments stats top allocations browse timeline trace profile diff compare check folded' -l user-code -x \
    -d 'your code is just the files whose path matches'
complete -c memviz -n '__memviz_using oom leaks report memory segments stats top allocations browse timeline trace profile diff compare check folded' -l hide -x \
    -d 'drop frames that match, and keep their bytes'
complete -c memviz -n '__memviz_using oom leaks report memory segments stats top allocations browse timeline trace profile diff compare check folded' -l full-paths \
    -d 'keep the directories of file names'
complete -c memviz -n '__memviz_using oom leaks report memory segments stats top allocations browse timeline trace profile diff compare check folded' -l rules -r -F \
    -d 'JSON with more omit_functions, omit_filenames and categories'
complete -c memviz -n '__memviz_using leaks stats top allocations' -l format -x -a 'text json csv markdown' \
    -d 'what to write'
complete -c memviz -n '__memviz_using leaks' -l older-than -x \
    -d 'instead list what has lived this long, such as 30s'
complete -c memviz -n '__memviz_using leaks report check' -l series \
    -d 'the files are checkpoints of one process, whatever their names'
complete -c memviz -n '__memviz_using leaks memory segments top allocations timeline trace profile diff compare folded' -l focus -x \
    -d 'keep only stacks with a frame that matches'
complete -c memviz -n '__memviz_using leaks memory segments top allocations timeline trace profile diff compare folded' -l ignore -x \
    -d 'drop stacks with a frame that matches'
complete -c memviz -n '__memviz_using report' -l format -x -a 'text html markdown' \
    -d 'what to write'
complete -c memviz -n '__memviz_using report check' -l baseline -r -F \
    -d 'an earlier run: its snapshots, or their stats as JSON'
complete -c memviz -n '__memviz_using report memory segments timeline profile diff compare render' -l title -x \
    -d 'the heading'
complete -c memviz -n '__memviz_using whatif' -s j -l jobs -x \
    -d 'make this many runs at once (default: one a core, at most 8)'
complete -c memviz -n '__memviz_using whatif' -l set -x \
    -d 'run PyTorch\'s settings string, or default; repeat it for more runs'
complete -c memviz -n '__memviz_using whatif' -l capacity -x \
    -d 'what the allocator may reserve (default: what an OOM shows)'
complete -c memviz -n '__memviz_using whatif' -l batch -x \
    -d 'the recorded batch size, and the one to try'
complete -c memviz -n '__memviz_using whatif' -l ignore -x \
    -d 'do without the allocations that have a frame that matches'
complete -c memviz -n '__memviz_using whatif' -l device -x \
    -d 'this device (default: the one with an OOM, or the highest peak)'
complete -c memviz -n '__memviz_using memory segments profile compare' -l format -x -a 'svg folded tree speedscope pprof' \
    -d 'what to write'
complete -c memviz -n '__memviz_using memory segments folded' -l compat \
    -d 'make PyTorch\'s own stacks byte for byte, faults included'
complete -c memviz -n '__memviz_using memory segments top allocations diff compare folded' -l at -x -a 'end peak peak-reserved oom start event: step: annotation: time:' \
    -d 'the moment (default: end); events count from 0'
complete -c memviz -n '__memviz_using memory segments top allocations timeline trace diff compare folded' -l stream -x \
    -d 'only this stream'
complete -c memviz -n '__memviz_using memory segments top diff compare folded' -l state -x -a 'active_allocated active_pending_free inactive' \
    -d 'only blocks in this state; join several with commas'
complete -c memviz -n '__memviz_using memory segments profile diff compare folded' -l frames -x -a 'default all python user compact' \
    -d 'which to keep; default is PyTorch\'s filter, but svg and tree take compact'
complete -c memviz -n '__memviz_using memory segments profile diff compare folded' -l granularity -x -a 'line function file' \
    -d 'what counts as one frame (default: line)'
complete -c memviz -n '__memviz_using memory segments diff compare folded' -l group-by -x -a 'site file function category phase step annotation label stream device pool' \
    -d 'an extra level at the root; join several with commas'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l subtitle -x \
    -d 'a second heading'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l width -x \
    -d 'pixels (default: the window\'s), or columns (default: the terminal\'s)'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l minwidth -x \
    -d 'prune thinner frames (default: 0.5 pixels; in a tree, 0.5%)'
complete -c memviz -n '__memviz_using memory segments profile compare render' -l total -x \
    -d 'the count or size that stands for 100%'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l reverse \
    -d 'merge stacks from their innermost frame'
complete -c memviz -n '__memviz_using memory segments compare render' -l flamechart \
    -d 'keep the order of the input, and merge only neighbours'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l inverted \
    -d 'put the root at the top'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l height -x \
    -d 'the height of a frame in pixels (default: 1.5 times the font size)'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l fonttype -x \
    -d 'the font (default: a monospaced one)'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l fontsize -x \
    -d 'the font size (default: 12)'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l nametype -x \
    -d 'what to put before a name in the status bar'
complete -c memviz -n '__memviz_using memory segments profile compare render' -l colors -x -a 'auto hot mem io wakeup chain java js perl red green blue aqua yellow purple orange' \
    -d 'the palette; auto shows the kind of code, or the change'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l bgcolors -x \
    -d 'yellow, blue, green, grey or #rrggbb, in dark mode too'
complete -c memviz -n '__memviz_using memory segments profile compare render' -l hash \
    -d 'colour frames by their name'
complete -c memviz -n '__memviz_using memory segments profile diff compare render' -l notes -x \
    -d 'text to keep in the file, unseen'
complete -c memviz -n '__memviz_using stats' -l at -x -a 'end peak peak-reserved oom start event: step: annotation: time:' \
    -d 'the moment of the free blocks and the map (default: end)'
complete -c memviz -n '__memviz_using stats' -l map \
    -d 'also draw how each segment is filled'
complete -c memviz -n '__memviz_using top timeline diff' -l by -x -a 'site file function category phase step annotation label stream device pool' \
    -d 'what to add up by (default: site)'
complete -c memviz -n '__memviz_using top' -l churn \
    -d 'rank by the bytes allocated over the whole log'
complete -c memviz -n '__memviz_using allocations' -l all \
    -d 'list those of the whole log instead'
complete -c memviz -n '__memviz_using allocations' -l from -x -a 'end peak peak-reserved oom start event: step: annotation: time:' \
    -d 'like --all, but leave out what was freed before this'
complete -c memviz -n '__memviz_using allocations' -l to -x -a 'end peak peak-reserved oom start event: step: annotation: time:' \
    -d 'like --all, but leave out what was made after this'
complete -c memviz -n '__memviz_using allocations' -l address -x \
    -d 'list all that ever held this address, in hex or decimal'
complete -c memviz -n '__memviz_using allocations' -l pins \
    -d 'list the blocks that keep free memory from the driver'
complete -c memviz -n '__memviz_using allocations' -s n -l rows -x \
    -d 'show this many (default: 20; in JSON and CSV, all)'
complete -c memviz -n '__memviz_using allocations' -l min-size -x \
    -d 'leave out smaller blocks'
complete -c memviz -n '__memviz_using allocations' -l state -x -a 'active_allocated active_pending_free' \
    -d 'only blocks in this state (default: the first); join both with a comma'
complete -c memviz -n '__memviz_using allocations' -l frames -x -a 'default all python user compact' \
    -d 'which to keep in the stacks of --address and --pins (default: compact)'
complete -c memviz -n '__memviz_using browse' -l at -x -a 'end peak peak-reserved oom start event: step: annotation: time:' \
    -d 'the moment to begin at (default: the last OOM, or else the peak)'
complete -c memviz -n '__memviz_using browse' -l device -x \
    -d 'begin with this device; -1 is host memory'
complete -c memviz -n '__memviz_using browse' -l frames -x -a 'default all python user compact' \
    -d 'which to begin with (default: compact)'
complete -c memviz -n '__memviz_using browse' -l countname -x \
    -d 'the unit of folded text; bytes are shown as sizes'
complete -c memviz -n '__memviz_using timeline' -l format -x -a 'svg text json csv' \
    -d 'what to write'
complete -c memviz -n '__memviz_using timeline trace' -l from -x -a 'end peak peak-reserved oom start event: step: annotation: time:' \
    -d 'the first event (default: start)'
complete -c memviz -n '__memviz_using timeline trace' -l to -x -a 'end peak peak-reserved oom start event: step: annotation: time:' \
    -d 'the last event (default: end)'
complete -c memviz -n '__memviz_using timeline' -l buckets -x \
    -d 'divide the log in this many (default: by the width; else 200)'
complete -c memviz -n '__memviz_using timeline' -l by-event \
    -d 'space the events evenly, even if the log has times'
complete -c memviz -n '__memviz_using timeline' -l width -x \
    -d 'pixels (default: 1200), or columns (default: the terminal\'s)'
complete -c memviz -n '__memviz_using trace' -l format -x -a 'text json csv' \
    -d 'what to write'
complete -c memviz -n '__memviz_using trace' -l min-size -x \
    -d 'leave out smaller events, but never an OOM'
complete -c memviz -n '__memviz_using profile' -l weight -x -a 'cpu-time gpu-time gpu-memory flops calls' \
    -d 'what a frame\'s width is (default: gpu-time; without a GPU, cpu-time)'
complete -c memviz -n '__memviz_using watch' -s o -l output -r -F \
    -d 'write the lines here as they come; .json picks JSON lines'
complete -c memviz -n '__memviz_using watch' -l format -x -a 'text json' \
    -d 'what to write'
complete -c memviz -n '__memviz_using watch' -l interval -x \
    -d 'the time between two ticks (default: 1s)'
complete -c memviz -n '__memviz_using watch' -l no-children \
    -d 'leave out the process\'s descendants'
complete -c memviz -n '__memviz_using watch' -l label -x \
    -d 'put this on every line: a rank, say'
complete -c memviz -n '__memviz_using watch' -l growth -x \
    -d 'flag this much growth since the last tick (default: 50MiB)'
complete -c memviz -n '__memviz_using watch' -l signal -x \
    -d 'then send the process this signal, such as USR1'
complete -c memviz -n '__memviz_using watch' -l plot -r -F \
    -d 'at the end, draw a timeline as SVG'
complete -c memviz -n '__memviz_using diff' -l format -x -a 'svg folded text json csv markdown' \
    -d 'what to write'
complete -c memviz -n '__memviz_using diff' -l exact-lines \
    -d 'take no line to have moved: the code is the same'
complete -c memviz -n '__memviz_using diff render' -l negate \
    -d 'swap red and blue in a differential graph'
complete -c memviz -n '__memviz_using check' -l format -x -a 'text json markdown junit github' \
    -d 'what to write'
complete -c memviz -n '__memviz_using check' -l max-peak -x \
    -d 'the most allocated at any time'
complete -c memviz -n '__memviz_using check' -l max-peak-reserved -x \
    -d 'the most reserved at any time'
complete -c memviz -n '__memviz_using check' -l max-allocated -x \
    -d 'the most allocated at the end'
complete -c memviz -n '__memviz_using check' -l max-reserved -x \
    -d 'the most reserved at the end'
complete -c memviz -n '__memviz_using check' -l max-fragmentation -x \
    -d 'the most of reserved memory trapped at the end'
complete -c memviz -n '__memviz_using check' -l max-growth -x \
    -d 'how far the peak may pass the baseline\'s: 2% or 500MB'
complete -c memviz -n '__memviz_using check' -l no-oom \
    -d 'the log has no OOM'
complete -c memviz -n '__memviz_using check' -l no-leaks \
    -d 'no site keeps growing'
complete -c memviz -n '__memviz_using check' -l budget -r -F \
    -d 'JSON with these limits; the options override it'
complete -c memviz -n '__memviz_using folded' -l format -x -a 'folded' \
    -d 'what to write'
complete -c memviz -n '__memviz_using folded' -l view -x -a 'memory segments' \
    -d 'which view to write (default: memory)'
complete -c memviz -n '__memviz_using render' -l format -x -a 'svg tree' \
    -d 'what to write'
complete -c memviz -n '__memviz_using render' -l countname -x \
    -d 'the unit; bytes are shown as sizes (default: samples)'
complete -c memviz -n '__memviz_using render' -l fontwidth -x \
    -d 'a character\'s width as a share of the font size (default: 0.6)'
complete -c memviz -n '__memviz_using render' -l factor -x \
    -d 'multiply every count by this'
complete -c memviz -n '__memviz_using render' -l encoding -x \
    -d 'the input\'s encoding, such as ISO-8859-1 (default: UTF-8)'
complete -c memviz -n '__memviz_using render' -l cp \
    -d 'the same as --hash: a name always has the same colour'
complete -c memviz -n '__memviz_using render' -l random \
    -d 'the same as --hash: the colours look random, but never change'
complete -c memviz -n '__memviz_using convert' -l format -x -a 'json msgpack' \
    -d 'what to write'
complete -c memviz -n '__memviz_using convert' -l redact \
    -d 'replace your paths, names and labels with stand-ins'
complete -c memviz -n '__memviz_using convert' -l salt -x \
    -d 'a secret that changes the stand-ins, so no guess can be checked'
