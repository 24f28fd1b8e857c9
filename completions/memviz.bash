# shellcheck shell=bash
# Written by scripts/reference.py from memviz's help. Do not edit.

_memviz_words() {
    local word
    for word; do
        if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
    done
}

# The shell's own completion knows best how to quote file names.
_memviz_files() {
    compopt -o default
}

_memviz_command_record() {
    case $previous in
    -o | --output) _memviz_files ;;
    --steps) ;;
    --every) ;;
    --stacks)
        _memviz_words python all
        ;;
    --max-entries) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --quiet --help --steps --every --stacks --max-entries
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_oom() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json markdown
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    -n | --rows) ;;
    --device) ;;
    --user-code) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --jobs --max-input --quiet --help --rows --device \
                --user-code --hide --full-paths --rules
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_leaks() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json csv markdown
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    -n | --rows) ;;
    --older-than) ;;
    --device) ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --jobs --max-input --quiet --help --rows --older-than \
                --series --device --user-code --focus --ignore --hide --full-paths --rules
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_report() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text html markdown
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --baseline) _memviz_files ;;
    --device) ;;
    --user-code) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    --title) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --jobs --max-input --quiet --help --series --baseline \
                --device --user-code --hide --full-paths --rules --title
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_whatif() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json markdown
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --set) ;;
    --capacity) ;;
    --batch) ;;
    --ignore) ;;
    --device) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --jobs --max-input --quiet --help --set --capacity \
                --batch --ignore --device
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_memory() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words svg folded tree speedscope pprof
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --device) ;;
    --stream) ;;
    --state)
        _memviz_words active_allocated active_pending_free inactive
        ;;
    --frames)
        _memviz_words default all python user compact
        ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --granularity)
        _memviz_words line function file
        ;;
    --group-by)
        _memviz_words site file function category phase step annotation label stream device pool
        ;;
    --rules) _memviz_files ;;
    --title) ;;
    --subtitle) ;;
    --width) ;;
    --minwidth) ;;
    --total) ;;
    --height) ;;
    --fonttype) ;;
    --fontsize) ;;
    --nametype) ;;
    --colors)
        _memviz_words auto hot mem io wakeup chain java js perl red green blue aqua yellow purple \
            orange
        ;;
    --bgcolors) ;;
    --notes) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --compat --jobs --max-input --quiet --help --at \
                --device --stream --state --frames --user-code --focus --ignore --hide \
                --granularity --full-paths --group-by --rules --title --subtitle --width \
                --minwidth --total --reverse --flamechart --inverted --height --fonttype \
                --fontsize --nametype --colors --bgcolors --hash --notes
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_segments() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words svg folded tree speedscope pprof
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --device) ;;
    --stream) ;;
    --state)
        _memviz_words active_allocated active_pending_free inactive
        ;;
    --frames)
        _memviz_words default all python user compact
        ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --granularity)
        _memviz_words line function file
        ;;
    --group-by)
        _memviz_words site file function category phase step annotation label stream device pool
        ;;
    --rules) _memviz_files ;;
    --title) ;;
    --subtitle) ;;
    --width) ;;
    --minwidth) ;;
    --total) ;;
    --height) ;;
    --fonttype) ;;
    --fontsize) ;;
    --nametype) ;;
    --colors)
        _memviz_words auto hot mem io wakeup chain java js perl red green blue aqua yellow purple \
            orange
        ;;
    --bgcolors) ;;
    --notes) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --compat --jobs --max-input --quiet --help --at \
                --device --stream --state --frames --user-code --focus --ignore --hide \
                --granularity --full-paths --group-by --rules --title --subtitle --width \
                --minwidth --total --reverse --flamechart --inverted --height --fonttype \
                --fontsize --nametype --colors --bgcolors --hash --notes
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_stats() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json csv markdown
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --device) ;;
    --user-code) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --jobs --max-input --quiet --help --at --map --device \
                --user-code --hide --full-paths --rules
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_top() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json csv markdown
        ;;
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --by)
        _memviz_words site file function category phase step annotation label stream device pool
        ;;
    -n | --rows) ;;
    --device) ;;
    --stream) ;;
    --state)
        _memviz_words active_allocated active_pending_free inactive
        ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --max-input --quiet --help --at --by --churn --rows \
                --device --stream --state --user-code --focus --ignore --hide --full-paths --rules
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_allocations() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json csv markdown
        ;;
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --from)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --to)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --address) ;;
    -n | --rows) ;;
    --min-size) ;;
    --device) ;;
    --stream) ;;
    --state)
        _memviz_words active_allocated active_pending_free
        ;;
    --frames)
        _memviz_words default all python user compact
        ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --max-input --quiet --help --at --all --from --to \
                --address --pins --rows --min-size --device --stream --state --frames --user-code \
                --focus --ignore --hide --full-paths --rules
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_browse() {
    case $previous in
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --device) ;;
    --frames)
        _memviz_words default all python user compact
        ;;
    --user-code) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    --countname) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --max-input --quiet --help --at --device --frames --user-code --hide \
                --full-paths --rules --countname
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_timeline() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words svg text json csv
        ;;
    --max-input) ;;
    --from)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --to)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --by)
        _memviz_words site file function category phase step annotation label stream device pool
        ;;
    --device) ;;
    --stream) ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    --buckets) ;;
    --title) ;;
    --width) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --max-input --quiet --help --from --to --by --device \
                --stream --user-code --focus --ignore --hide --full-paths --rules --buckets \
                --by-event --title --width
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_trace() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json csv
        ;;
    --max-input) ;;
    --from)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --to)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --min-size) ;;
    --device) ;;
    --stream) ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --max-input --quiet --help --from --to --min-size \
                --device --stream --user-code --focus --ignore --hide --full-paths --rules
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_profile() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words svg folded tree speedscope pprof
        ;;
    --max-input) ;;
    --weight)
        _memviz_words cpu-time gpu-time gpu-memory flops calls
        ;;
    --device) ;;
    --frames)
        _memviz_words default all python user compact
        ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --granularity)
        _memviz_words line function file
        ;;
    --rules) _memviz_files ;;
    --title) ;;
    --subtitle) ;;
    --width) ;;
    --minwidth) ;;
    --total) ;;
    --height) ;;
    --fonttype) ;;
    --fontsize) ;;
    --nametype) ;;
    --colors)
        _memviz_words auto hot mem io wakeup chain java js perl red green blue aqua yellow purple \
            orange
        ;;
    --bgcolors) ;;
    --notes) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --max-input --quiet --help --weight --device --frames \
                --user-code --focus --ignore --hide --granularity --full-paths --rules --title \
                --subtitle --width --minwidth --total --reverse --inverted --height --fonttype \
                --fontsize --nametype --colors --bgcolors --hash --notes
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_watch() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json
        ;;
    --interval) ;;
    --label) ;;
    --growth) ;;
    --signal) ;;
    --plot) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --quiet --help --interval --no-children --label \
                --growth --signal --plot
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_diff() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words svg folded text json csv markdown
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --by)
        _memviz_words site file function category phase step annotation label stream device pool
        ;;
    -n | --rows) ;;
    --device) ;;
    --stream) ;;
    --state)
        _memviz_words active_allocated active_pending_free inactive
        ;;
    --frames)
        _memviz_words default all python user compact
        ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --granularity)
        _memviz_words line function file
        ;;
    --group-by)
        _memviz_words site file function category phase step annotation label stream device pool
        ;;
    --rules) _memviz_files ;;
    --title) ;;
    --subtitle) ;;
    --width) ;;
    --minwidth) ;;
    --height) ;;
    --fonttype) ;;
    --fontsize) ;;
    --nametype) ;;
    --bgcolors) ;;
    --notes) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --jobs --max-input --quiet --help --at --by --rows \
                --exact-lines --device --stream --state --frames --user-code --focus --ignore \
                --hide --granularity --full-paths --group-by --rules --title --subtitle --width \
                --minwidth --reverse --inverted --height --fonttype --fontsize --nametype \
                --bgcolors --negate --notes
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_compare() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words svg folded tree speedscope pprof
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --device) ;;
    --stream) ;;
    --state)
        _memviz_words active_allocated active_pending_free inactive
        ;;
    --frames)
        _memviz_words default all python user compact
        ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --granularity)
        _memviz_words line function file
        ;;
    --group-by)
        _memviz_words site file function category phase step annotation label stream device pool
        ;;
    --rules) _memviz_files ;;
    --title) ;;
    --subtitle) ;;
    --width) ;;
    --minwidth) ;;
    --total) ;;
    --height) ;;
    --fonttype) ;;
    --fontsize) ;;
    --nametype) ;;
    --colors)
        _memviz_words auto hot mem io wakeup chain java js perl red green blue aqua yellow purple \
            orange
        ;;
    --bgcolors) ;;
    --notes) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --jobs --max-input --quiet --help --at --device \
                --stream --state --frames --user-code --focus --ignore --hide --granularity \
                --full-paths --group-by --rules --title --subtitle --width --minwidth --total \
                --reverse --flamechart --inverted --height --fonttype --fontsize --nametype \
                --colors --bgcolors --hash --notes
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_check() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words text json markdown junit github
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --baseline) _memviz_files ;;
    --max-peak) ;;
    --max-peak-reserved) ;;
    --max-allocated) ;;
    --max-reserved) ;;
    --max-fragmentation) ;;
    --max-growth) ;;
    --budget) _memviz_files ;;
    --device) ;;
    --user-code) ;;
    --hide) ;;
    --rules) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --jobs --max-input --quiet --help --series --baseline \
                --max-peak --max-peak-reserved --max-allocated --max-reserved --max-fragmentation \
                --max-growth --no-oom --no-leaks --budget --device --user-code --hide --full-paths \
                --rules
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_folded() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words folded
        ;;
    --view)
        _memviz_words memory segments
        ;;
    -j | --jobs) ;;
    --max-input) ;;
    --at)
        _memviz_words end peak peak-reserved oom start event: step: annotation: time:
        ;;
    --device) ;;
    --stream) ;;
    --state)
        _memviz_words active_allocated active_pending_free inactive
        ;;
    --frames)
        _memviz_words default all python user compact
        ;;
    --user-code) ;;
    --focus) ;;
    --ignore) ;;
    --hide) ;;
    --granularity)
        _memviz_words line function file
        ;;
    --group-by)
        _memviz_words site file function category phase step annotation label stream device pool
        ;;
    --rules) _memviz_files ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --view --compat --jobs --max-input --quiet --help --at \
                --device --stream --state --frames --user-code --focus --ignore --hide \
                --granularity --full-paths --group-by --rules
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_render() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words svg tree
        ;;
    --max-input) ;;
    --title) ;;
    --subtitle) ;;
    --width) ;;
    --minwidth) ;;
    --countname) ;;
    --total) ;;
    --height) ;;
    --fonttype) ;;
    --fontsize) ;;
    --nametype) ;;
    --colors)
        _memviz_words auto hot mem io wakeup chain java js perl red green blue aqua yellow purple \
            orange
        ;;
    --bgcolors) ;;
    --notes) ;;
    --fontwidth) ;;
    --factor) ;;
    --encoding) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --max-input --quiet --help --title --subtitle --width \
                --minwidth --countname --total --reverse --flamechart --inverted --height \
                --fonttype --fontsize --nametype --colors --bgcolors --hash --negate --notes \
                --fontwidth --factor --encoding --cp --random
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz_command_convert() {
    case $previous in
    -o | --output) _memviz_files ;;
    --format)
        _memviz_words json msgpack
        ;;
    --max-input) ;;
    --salt) ;;
    *)
        if [[ $current == -* ]]; then
            _memviz_words --output --format --max-input --quiet --help --redact --salt
        else
            _memviz_files
        fi
        ;;
    esac
}

_memviz() {
    local current=$2 previous=$3
    COMPREPLY=()

    # bash splits --option=value into three words.
    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi

    if ((COMP_CWORD == 1)); then
        _memviz_words record oom leaks report whatif memory segments stats top allocations browse \
            timeline trace profile watch diff compare check folded render convert --help --version
        if ((${#COMPREPLY[@]} == 0)); then _memviz_command_report; fi
    elif declare -F "_memviz_command_${COMP_WORDS[1]}" >/dev/null; then
        "_memviz_command_${COMP_WORDS[1]}"
    else
        _memviz_command_report
    fi
}

complete -F _memviz memviz
