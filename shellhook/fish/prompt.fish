# The part of the hook for a prompt. Each key that accepts a line first calls __pentect_examine.

# __pentect_enter ACTION...: the actions are what the key was bound to.
function __pentect_enter
    # While a command runs, the line is one that read has asked for.
    set -q __pentect_busy || commandline --paging-mode || __pentect_examine || return
    for action in $argv
        if contains -- $action (bind --function-names)
            commandline -f $action
        else
            eval $action
        end
    end
    if test "$argv" = execute && contains -- "$fish_key_bindings" fish_vi_key_bindings fish_hybrid_key_bindings
        set fish_bind_mode insert
    end
end

# __pentect_examine fails if the line is to stay in the editor.
function __pentect_examine
    set -l line (commandline | string collect)
    if __pentect_hides_reference $line
        commandline -f expand-abbr
        return 1
    end
    set -g __pentect_expanded
    set -g __pentect_reached
    set -g __pentect_starting
    set -l watched
    for word in (__pentect_words_in $line)
        set -g __pentect_seen
        __pentect_reaches $word && set -a watched $word
    end
    set -q watched[1] || set -q __pentect_starting[1] || string match -qr -- 'PENTECT_|<<\w+>>|(^|[\s;&(])(source|\.)\s+[^\s;|]' $line || __pentect_starts $line || return 0
    set -l answer (printf '%s\0' "t$line" w$watched f$__pentect_starting | __pentect_tell $__pentect_self __fish-hook line | string collect)
    set -l text (string sub -s 2 -- $answer | string collect)
    switch $answer
        case 'n*'
            commandline -r -- $text
        case i
            commandline -i \n
            return 1
        case '*'
            # The space keeps this command out of the history.
            set -g __pentect_typed $line "$answer" "$text"
            set -g __pentect_prompt (begin; fish_mode_prompt; fish_prompt; end 2>/dev/null | string collect | string split \n)[-1]
            commandline -r ' __pentect_line'
    end
    return 0
end

# __pentect_starts TEXT: reports whether text may start a script or a task runner, whose files could have a reference.
function __pentect_starts
    set -l words (string match -ar -- '[^\s;&|()"\']+' $argv)
    set -q words[1] && test -x $__pentect_self || return
    string match -qr -- '^(@STARTERS@|env|.*\.sh|\./.*)$' $words && return
    for file in (string match -- '*/*' $words | string replace -r '^~' ~ | path filter -fx) (command -s -- $words[1])
        test -r $file && read -l -n 64 start <$file && string match -q '#!*sh*' -- $start && return
    end
    return 1
end

function __pentect_words_in
    string match -ar -- '\w[\w.:+-]*' $argv
    string match -arg -- '\$(\w+)[.:+-]' $argv
end

function __pentect_mentions
    string match -qr -- '\bPENTECT_(?!(HOME|SESSION)\b)|<<\w+_[0-9a-f]+>>' "$argv"
end

# __pentect_reaches NAME: reports whether a variable or a function comes to a reference. It adds the variables that hold a
# handle which the hook has put there to __pentect_reached, and the aliases that may start a file to __pentect_starting.
function __pentect_reaches --argument-names __pentect_name
    set -l __pentect_found 1
    if contains -- $__pentect_name $__pentect_filled && __pentect_mentions $$__pentect_name
        set -a __pentect_reached $__pentect_name
        set __pentect_found 0
    else if test $__pentect_name != history && set -qg -- $__pentect_name && string match -q -- '*PENTECT_*' $$__pentect_name
        # It may be code for eval, or the name in $$name.
        set __pentect_found 0
    end
    if functions -q -- $__pentect_name && not contains -- $__pentect_name $__pentect_seen && not __pentect_is_shipped $__pentect_name
        set -a __pentect_seen $__pentect_name
        set -l __pentect_text (functions --no-details -- $__pentect_name)
        __pentect_mentions $__pentect_text && set __pentect_found 0
        if string match -qr -- " --description ['\"]alias " $__pentect_text[1] && __pentect_starts $__pentect_text[2..]
            set -a __pentect_starting (string join \n -- $__pentect_text[2..-2] | string collect)
        end
        for __pentect_word in (__pentect_words_in $__pentect_text)
            __pentect_reaches $__pentect_word && set __pentect_found 0
        end
    end
    return $__pentect_found
end

# __pentect_hides_reference LINE: reports, once for a line, whether it ends in an abbreviation that comes to a reference.
function __pentect_hides_reference
    set -l last (commandline --current-token)
    test "$argv" != "$__pentect_expanded" && test -n "$last" && abbr --query -- $last || return
    set -g __pentect_expanded $argv
    abbr --show | string match -e -- " -- $last " | read -lat words
    __pentect_mentions $words && return
    __pentect_starts $words[-1] || return
    printf '%s\0' "t$words[-1]" | __pentect_tell $__pentect_self __fish-hook line | string match -qr '^[rb]/'
end

# __pentect_line runs in the place of a line that has a reference.
function __pentect_line --no-scope-shadowing
    set -l __pentect_statuses $pipestatus
    if test "$TERM" != dumb
        printf '\e[A\r\e[K%s%s\n' "$__pentect_prompt" $__pentect_typed[1]
    end
    __pentect_remember $__pentect_typed[1]
    switch $__pentect_typed[2]
        case 'e*'
            echo $__pentect_typed[3] >&2
            return 125
        case ''
            echo "pentect: the hook cannot run $__pentect_self" >&2
            return 125
    end
    set -g __pentect_note $__pentect_typed[3]$fish_pid
    __pentect_state t$__pentect_typed[1] s$__pentect_statuses F$__pentect_reached n$__pentect_note
    # Fish gives a pipeline job control only if it begins with a program. run swaps the pipe and the terminal itself.
    if string match -q 'b*' $__pentect_typed[2]
        command true | printf '%s\0' $__pentect_state | $__pentect_self __fish-hook run 87<&0 &
    else
        command true | printf '%s\0' $__pentect_state | $__pentect_self __fish-hook run 87<&0
    end
end

# __pentect_remember LINE adds a line to the history. Before fish 4, only the file takes one.
function __pentect_remember
    if string match -q -- ' *' $argv || test -n "$fish_private_mode"
        return
    else if not string match -q '3.*' $version
        builtin history append -- $argv
        return
    end
    set -l name fish
    set -q fish_history && set name $fish_history
    test -n "$name" || return
    builtin history save
    set -l file $__fish_user_data_dir/{$name}_history
    test -e $file || command install -m 600 /dev/null $file
    printf '- cmd: %s\n  when: %s\n' (string replace -a \\ \\\\ -- $argv | string join \\n) (command date +%s) >>$file
    builtin history merge
end

function __pentect_before_line --on-event fish_preexec
    set -g __pentect_busy
end

# This takes over the folder and the masked variables that a temporary shell has left.
function __pentect_after_line --on-event fish_postexec
    set -e __pentect_busy
    if test -s "$__pentect_note"
        source $__pentect_note
        true >$__pentect_note
    end
end

# __pentect_bind_keys wraps whatever the user has bound the keys to.
function __pentect_bind_keys
    set -l keys enter ctrl-j ctrl-m
    string match -q '3.*' $version && set keys \r \n
    for mode in default insert replace
        for key in $keys
            set -l actions execute
            if set -l binding (bind --user -M $mode $key 2>/dev/null)
                echo $binding[1] | read -at actions
                argparse --ignore-unknown M/mode= m/sets-mode= user -- $actions
                set actions $argv[3..]
            end
            string match -q -- '__pentect_enter*' $actions || bind -M $mode $key "__pentect_enter $(string escape -- $actions | string join ' ')"
        end
    end
end

__pentect_bind_keys
