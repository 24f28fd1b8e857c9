# Written by scripts/reference.py from memviz's help. Do not edit.

# Whether the command is one of the arguments. Given none, whether it is yet to be typed.
function __memviz_using
    set -l words (commandline -opc)
    if set -q argv[1]
        contains -- "$words[2]" $argv
    else
        not set -q words[2]
    end
end

complete -c memviz -n __memviz_using -f -l help -d 'list the commands'
complete -c memviz -n __memviz_using -f -l version -d 'show the version'
complete -c memviz -n __memviz_using -f -a memory \
    -d 'Draw a flame graph of the code that holds the memory'
complete -c memviz -n __memviz_using -f -a segments \
    -d 'Draw the same flame graph, segment by segment'
complete -c memviz -n __memviz_using -f -a folded \
    -d 'Write a snapshot\'s stacks as folded text'
complete -c memviz -n __memviz_using -f -a render \
    -d 'Draw a flame graph of any folded text'
complete -c memviz -n __memviz_using -f -a stats \
    -d 'Show totals, peaks, fragmentation, sizes and lifetimes'
complete -c memviz -n __memviz_using -f -a top \
    -d 'List the call sites that hold the most memory'
complete -c memviz -n __memviz_using -f -a timeline \
    -d 'Draw memory over time'
complete -c memviz -n __memviz_using -f -a trace \
    -d 'List the allocator\'s events'
complete -c memviz -n __memviz_using -f -a oom \
    -d 'Explain why memory ran out'
complete -c memviz -n __memviz_using -f -a leaks \
    -d 'Find the call sites whose memory keeps growing'

complete -c memviz -n '__memviz_using memory segments folded render stats top timeline trace oom leaks' -s o -l output -r -F \
    -d 'write here, all or nothing; the extension picks the format'
complete -c memviz -n '__memviz_using memory segments' -l format -x -a 'svg folded tree' \
    -d 'what to write'
complete -c memviz -n '__memviz_using memory segments folded' -l compat \
    -d 'make PyTorch\'s own stacks byte for byte, faults included'
complete -c memviz -n '__memviz_using memory segments folded render stats top timeline trace oom leaks' -l max-input -x \
    -d 'refuse more than this after decompression (default: 64GiB)'
complete -c memviz -n '__memviz_using memory segments folded render stats top timeline trace oom leaks' -s q -l quiet \
    -d 'print no warnings or hints'
complete -c memviz -n '__memviz_using memory segments folded render stats top timeline trace oom leaks' -s h -l help \
    -d 'show the command\'s options'
complete -c memviz -n '__memviz_using memory segments folded top' -l at -x -a 'end peak peak-reserved oom start event: time:' \
    -d 'the moment (default: end); events count from 0'
complete -c memviz -n '__memviz_using memory segments folded stats top timeline trace oom leaks' -l device -x \
    -d 'only this device; -1 is pinned host memory'
complete -c memviz -n '__memviz_using memory segments folded top timeline trace' -l stream -x \
    -d 'only this stream'
complete -c memviz -n '__memviz_using memory segments folded top' -l state -x -a 'active_allocated active_pending_free inactive' \
    -d 'only blocks in this state; join several with commas'
complete -c memviz -n '__memviz_using memory segments folded' -l frames -x -a 'default all python user' \
    -d 'which frames to keep; user is your own Python code'
complete -c memviz -n '__memviz_using memory segments folded top timeline trace oom leaks' -l user-code -x \
    -d 'your code is just the files whose path matches'
complete -c memviz -n '__memviz_using memory segments folded top timeline trace leaks' -l focus -x \
    -d 'keep only stacks with a frame that matches'
complete -c memviz -n '__memviz_using memory segments folded top timeline trace leaks' -l ignore -x \
    -d 'drop stacks with a frame that matches'
complete -c memviz -n '__memviz_using memory segments folded top timeline trace oom leaks' -l hide -x \
    -d 'drop frames that match, and keep their bytes'
complete -c memviz -n '__memviz_using memory segments folded' -l granularity -x -a 'line function file' \
    -d 'what counts as one frame (default: line)'
complete -c memviz -n '__memviz_using memory segments folded top timeline trace oom leaks' -l full-paths \
    -d 'keep the directories of file names'
complete -c memviz -n '__memviz_using memory segments folded' -l group-by -x -a 'device pool category' \
    -d 'an extra level at the root; join several with commas'
complete -c memviz -n '__memviz_using memory segments folded stats top timeline trace oom leaks' -l rules -r -F \
    -d 'JSON with more omit_functions, omit_filenames and categories'
complete -c memviz -n '__memviz_using memory segments render timeline' -l title -x \
    -d 'the heading'
complete -c memviz -n '__memviz_using memory segments render' -l subtitle -x \
    -d 'a second heading'
complete -c memviz -n '__memviz_using memory segments render timeline' -l width -x \
    -d 'pixels (default: 1200), or columns of text (default: the terminal\'s)'
complete -c memviz -n '__memviz_using memory segments render' -l minwidth -x \
    -d 'prune thinner frames (default: 0.5 pixels; in a tree, 0.5%)'
complete -c memviz -n '__memviz_using memory segments render' -l total -x \
    -d 'the count or size that stands for 100%'
complete -c memviz -n '__memviz_using memory segments render' -l reverse \
    -d 'merge stacks from their innermost frame'
complete -c memviz -n '__memviz_using memory segments render' -l flamechart \
    -d 'keep the order of the input, and merge only neighbours'
complete -c memviz -n '__memviz_using memory segments render' -l inverted \
    -d 'put the root at the top'
complete -c memviz -n '__memviz_using memory segments render' -l height -x \
    -d 'the height of a frame in pixels (default: 1.5 times the font size)'
complete -c memviz -n '__memviz_using memory segments render' -l fonttype -x \
    -d 'the font (default: a monospaced one)'
complete -c memviz -n '__memviz_using memory segments render' -l fontsize -x \
    -d 'the font size (default: 12)'
complete -c memviz -n '__memviz_using memory segments render' -l nametype -x \
    -d 'what to put before a name in the status bar'
complete -c memviz -n '__memviz_using memory segments render' -l colors -x -a 'auto hot mem io wakeup chain java js perl red green blue aqua yellow purple orange' \
    -d 'the palette; auto shows the kind of code, or the change'
complete -c memviz -n '__memviz_using memory segments render' -l bgcolors -x \
    -d 'yellow, blue, green, grey or #rrggbb, in dark mode too'
complete -c memviz -n '__memviz_using memory segments render' -l hash \
    -d 'colour frames by their name'
complete -c memviz -n '__memviz_using memory segments render' -l notes -x \
    -d 'text to keep in the file, unseen'
complete -c memviz -n '__memviz_using folded' -l format -x -a 'folded' \
    -d 'what to write'
complete -c memviz -n '__memviz_using folded' -l view -x -a 'memory segments' \
    -d 'which view to write (default: memory)'
complete -c memviz -n '__memviz_using render' -l format -x -a 'svg tree' \
    -d 'what to write'
complete -c memviz -n '__memviz_using render' -l countname -x \
    -d 'the unit; bytes are shown as sizes (default: samples)'
complete -c memviz -n '__memviz_using render' -l negate \
    -d 'swap red and blue in a differential graph'
complete -c memviz -n '__memviz_using stats top leaks' -l format -x -a 'text json csv markdown' \
    -d 'what to write'
complete -c memviz -n '__memviz_using stats' -l map \
    -d 'also draw how each segment is filled at the end'
complete -c memviz -n '__memviz_using top timeline' -l by -x -a 'site file function category stream' \
    -d 'what to add up by (default: site)'
complete -c memviz -n '__memviz_using top' -l churn \
    -d 'rank by the bytes allocated over the whole log'
complete -c memviz -n '__memviz_using top oom leaks' -s n -l rows -x \
    -d 'show this many sites (default: 20; in oom, 8)'
complete -c memviz -n '__memviz_using timeline' -l format -x -a 'svg text json csv' \
    -d 'what to write'
complete -c memviz -n '__memviz_using timeline trace' -l from -x -a 'end peak peak-reserved oom start event: time:' \
    -d 'the first event (default: start)'
complete -c memviz -n '__memviz_using timeline trace' -l to -x -a 'end peak peak-reserved oom start event: time:' \
    -d 'the last event (default: end)'
complete -c memviz -n '__memviz_using timeline' -l buckets -x \
    -d 'divide the log in this many (default: by the width; else 200)'
complete -c memviz -n '__memviz_using timeline' -l by-event \
    -d 'space the events evenly, even if the log has times'
complete -c memviz -n '__memviz_using trace' -l format -x -a 'text json csv' \
    -d 'what to write'
complete -c memviz -n '__memviz_using trace' -l min-size -x \
    -d 'leave out smaller events, but never an OOM'
complete -c memviz -n '__memviz_using oom' -l format -x -a 'text json markdown' \
    -d 'what to write'
complete -c memviz -n '__memviz_using leaks' -l older-than -x \
    -d 'instead list what has lived this long, such as 30s'
