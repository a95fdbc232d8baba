# shellcheck shell=bash
# The part of the hook for a prompt, on bash 4.4 and later. Each key that accepts a line becomes a
# macro of two private sequences: one calls __pentect_check, and the other does what the key did.
# shellcheck disable=SC2154,SC2128,SC2016

# __pentect_check LAST_ARGUMENT and __pentect_prompt are the whole cost of a line without a reference.
__pentect_check() {
  case $__pentect_held${__pentect_typed:+<}${__pentect_watched:+<}${__pentect_plain[_${READLINE_LINE%% *}]-<}$READLINE_LINE in
    *[$'\n<!^/']* | *[Pp][Ee][Nn][Tt][Ee][Cc][Tt]* | *source* | *eval* | *.\ * | *make* | *npm* | *yarn* | *bun* | *just* | *compose* | *envsubst* | *sh*) __pentect_examine 2>/dev/null || : ;;
    *python* | *node* | *.py* | *.[jt]s* | *.rb* | *.pl* | *.php* | *xargs* | *-exec*) __pentect_examine 2>/dev/null || : ;;
    *) __pentect_typed[0]=$READLINE_LINE$'\n' ;;
  esac
}

__pentect_prompt() {
  __pentect_typed[1]=$? __pentect_typed[0]='' __pentect_later[0]='' __pentect_at[0]=${__pentect_number@P}
  [[ -z $__pentect_stale ]] || __pentect_catch_up 2>/dev/null
  return "${__pentect_typed[1]}"
}

__pentect_catch_up() {
  # Bash holds on to PS0 while it reads a line, so this is the only safe moment to change it.
  [[ ${PS0-} == *__pentect_echo* ]] || ! shopt -q promptvars || PS0='${__pentect_echo-}'${PS0-}
  [[ $__pentect_stale != *names* ]] || __pentect_refresh
  [[ $__pentect_stale != *watched* ]] || __pentect_watched[0]=$("$__pentect_self" __bash-hook watched 87< <(__pentect_state prompt '' 0 ''))
  [[ ${__pentect_mended-} || -z ${bash_preexec_imported-}${__bp_imported-} ]] || __pentect_mend_preexec
  unalias __pentect_line || :
  __pentect_stale[0]='' __pentect_echo[0]='' __pentect_monitor[0]=${-//[^m]/}
}

# Older releases of bash-preexec take the command of a key for the user's, and then miss the real one.
__pentect_mend_preexec() {
  local __source
  __pentect_mended[0]=1
  __source=$(declare -f __bp_preexec_invoke_exec) || return 0
  [[ $__source == *READLINE_POINT* ]] ||
    builtin eval "${__source%%\{*}"'{ [[ -z ${READLINE_POINT-} ]] || return 0;'"${__source#*\{}"
}

__pentect_refresh() { __pentect_guard "$("$__pentect_self" __bash-hook names)"; }

# __pentect_follow_prompts: has each new prompt reported, which tells it from a continuation line.
__pentect_follow_prompts() {
  if [[ ${bash_preexec_imported-}${__bp_imported-} ]]; then
    precmd_functions+=(__pentect_prompt)
    return
  fi
  # Silent under set -x, and in a shell that inherits the variable but not the function. Opening /dev/null would cost more.
  PROMPT_COMMAND+=${PROMPT_COMMAND:+$'\n'}'{ __pentect_prompt && :; } 2>&-'
}

# Bash 4.4 notices a new READLINE_LINE by its address, which a second assignment can bring back.
__pentect_examine() {
  local __buffer=$READLINE_LINE
  __pentect_edit
  [[ $__buffer == "$READLINE_LINE" ]] || READLINE_LINE=$__buffer
}

__pentect_edit() {
  if [[ $__pentect_held ]]; then
    __pentect_held[0]=
    __pentect_finish_with
  fi
  if [[ ${__pentect_pending-} ]]; then
    __buffer=$__pentect_pending __pentect_pending[0]='' __pentect_typed[0]=
    builtin eval "$__pentect_interrupt"
  elif [[ ${PROMPT_COMMAND[*]-}${precmd_functions[*]-} != *__pentect_prompt* ]]; then
    __pentect_typed[0]=
    __pentect_follow_prompts
  elif [[ ${__pentect_number@P} != "$__pentect_at" ]]; then
    __pentect_later_line
    return
  fi
  [[ $__buffer != *pentect* && $__buffer != *PENTECT_* ]] || __pentect_stale[0]=names
  if [[ -z $__pentect_typed ]]; then
    __pentect_first_line
  elif __pentect_mentions "$__buffer" || { [[ ${__pentect_guarded-} ]] && __pentect_starts "$__buffer"; }; then
    __pentect_restart "$__pentect_typed$__buffer"
  else
    # Nothing more is safe here: a command substitution inside an open quote corrupts bash 5.2's parser.
    __pentect_typed[0]+=$__buffer$'\n'
  fi
}

# __pentect_later_line: a command has run since the prompt. Either it reads this line with read -e,
# or it was pasted together with an unfinished one, which this line continues.
__pentect_later_line() {
  local __unfinished
  [[ $__pentect_later ]] || __pentect_later[1]=${__pentect_number@P}
  [[ $__pentect_typed == *$'\n'?* && ${__pentect_later[1]} == "${__pentect_number@P}" ]] || return 0
  if ! __pentect_mentions "$__buffer"; then
    __pentect_later[0]+=$__buffer$'\n'
  elif __unfinished=$(__pentect_unfinished "$__pentect_typed"); then
    [[ $__unfinished == . ]] || __pentect_restart "${__unfinished%.}$__pentect_later$__buffer"
  fi
}

__pentect_first_line() {
  local __line=$__buffer __reply __sources=
  if [[ $- == *H* && ($__line == *![^\ =\(]* || $__line == ^*) ]]; then
    __reply=$(set +o history && history -p -- "$__line") &&
      { __pentect_mentions "$__reply" || __pentect_starts "$__reply"; } && __line=$__reply
  fi
  if [[ " $__line" =~ [[:space:]\;\&\|\(](source|\.|eval)[[:space:]] ]]; then
    __pentect_refresh
    __sources=$__pentect_guarded
  fi
  [[ -z $__sources && $__line != *alias*PENTECT_* ]] || __pentect_stale[0]+=' watched'
  __reply=n
  if [[ $__sources ]] || __pentect_mentions "$__line" || __pentect_starts "$__line"; then
    __reply=$("$__pentect_self" __bash-hook line 87< <(__pentect_state prompt "$__line" 0 '')) ||
      __reply='r__pentect_refuse "pentect: the hook cannot run $__pentect_self"'
  elif [[ $__line == *$'\n'* ]] && ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)); then
    # These run PROMPT_COMMAND between pasted commands, so a > prompt behind them would pass for a new one.
    [[ $(__pentect_unfinished "$__line"$'\n') != ?*. ]] || __reply=i
  fi
  case $__reply in
    n) __pentect_typed[0]=$__buffer$'\n' ;;
    i) __pentect_extend ;;
    *) __pentect_substitute "$__line" "${__reply#r}" ;;
  esac
}

# __pentect_unfinished TEXT: prints the unfinished command with which the text ends, if any, and a dot.
__pentect_unfinished() { "$__pentect_self" __bash-hook unfinished 87< <(__pentect_state prompt "$1" 0 ''); }

# __pentect_mentions TEXT: reports whether text has a reference, or one of the names that stand for one.
__pentect_mentions() {
  local __name IFS=' '
  [[ $1 != *PENTECT_* && $1 != *'<<'[A-Z]*'>>'* ]] || return 0
  for __name in $__pentect_watched; do
    [[ " $1 " != *[![:alnum:]_]"$__name"[![:alnum:]_]* ]] || return 0
  done
  return 1
}

# __pentect_starts TEXT: reports whether text may start a script or a task runner, whose files could have a reference.
__pentect_starts() {
  local - __word __file='' __start='' __first=${1#"${1%%[! ]*}"} __starters='@(@STARTERS@|env|*.sh|./*)' IFS=$' \t\n;&|()`"\''
  set -f
  [[ -x $__pentect_self ]] || return 1
  __first=${__first%%["$IFS"]*}
  for __word in $1 ${BASH_ALIASES[${__first:-.}]-}; do
    # shellcheck disable=SC2053 # a pattern
    [[ $__word != $__starters && ($__word != */* || ! -f ${__word/#\~/$HOME} || ! -x ${__word/#\~/$HOME}) ]] || return 0
  done
  IFS=:
  for __word in $PATH; do
    [[ -f $__word/$__first ]] && __file=$__word/$__first && break
  done
  [[ -z $__file ]] || IFS= read -r -n 64 __start <"$__file" || :
  [[ $__start != '#!'*sh* ]] || return 0
  [[ ${BASH_ALIASES[${__first:-.}]-} ]] || ! builtin type -- "$__first" >/dev/null || __pentect_plain[_$__first]=
  return 1
}

# __pentect_finish_with [ACTION]: gives the second private sequences another action, or their own again.
__pentect_finish_with() {
  local __binding
  for __binding in "${__pentect_finishes[@]}"; do
    [[ -z ${1-} ]] || __binding="${__binding%%: *}: $1"
    # shellcheck disable=SC2086 # an option, or nothing
    if [[ -z ${1-} && $__binding == -x* ]]; then
      __binding=${__binding#-x} && bind -m "${__binding%% *}" -x "${__binding#* }"
    else
      __binding=${__binding#-x} && bind -m "${__binding%% *}" "${__binding#* }"
    fi
  done
}

# __pentect_extend: keeps an unfinished command in the editor, so that bash parses none of it.
__pentect_extend() {
  local LC_ALL=C
  __buffer+=$'\n'
  READLINE_POINT=${#__buffer} __pentect_held[0]=pentect
  __pentect_finish_with end-of-line
}

# __pentect_restart TEXT: bash has already parsed the command's first lines, and only an interrupt
# makes it drop them. The rest of the key's macro then enters the whole text at the new prompt.
__pentect_restart() {
  __pentect_pending[0]=$1 __pentect_held[0]=pentect __pentect_interrupt[0]=$(trap -p INT)
  __pentect_finish_with '"\C-m"'
  trap : INT
  trap - INT
  builtin kill -s INT $$
}

# __pentect_substitute LINE TEXT: has bash run TEXT. It is an alias, so that it is parsed as if it
# had been typed. The history gets LINE, and so does the screen, through PS0.
__pentect_substitute() {
  local __prompt=${PS1@P}
  history -s -- "$1"
  __pentect_stale[0]+=' screen'
  [[ :${HISTIGNORE-}: == *:__pentect_line:* ]] || HISTIGNORE=${HISTIGNORE:+$HISTIGNORE:}__pentect_line
  __buffer='{ __pentect_begin "$_" && : "$_"; } 2>/dev/null; '$2
  shopt -q expand_aliases || return
  BASH_ALIASES[__pentect_line]=$__buffer __buffer=__pentect_line
  if [[ ${TERM:-dumb} != dumb ]]; then
    __prompt=${__prompt##*$'\n'}
    __pentect_echo[0]=$'\e[A\r\e[K'${__prompt//[$'\001\002']/}$1$'\n'
  fi
}

__pentect_begin() {
  local __status=$?
  __pentect_echo[0]=
  return "$__status"
}

__pentect_refuse() {
  builtin printf '%s\n' "$1" >&2
  return 125
}

# __pentect_adopt FILE LAST_ARGUMENT: takes over the folder and the masked variables that a temporary shell left.
__pentect_adopt() {
  local __status=$?
  if [[ -s $1 ]]; then
    # shellcheck disable=SC1090
    builtin source "$1" || :
    [[ -z ${__pentect_filled-} ]] || __pentect_stale[0]+=' watched'
    : >|"$1"
  fi
  return "$__status"
}

# __pentect_bind_keys: wraps whatever the keys do now, be it a function, a macro or a command.
__pentect_bind_keys() {
  local __map __key __listing __action __kind __n
  __listing=$'\n'$(for __map in emacs vi-insert vi-command; do
    echo "=$__map" && bind -m $__map -p && bind -m $__map -s && echo "=x$__map" && bind -m $__map -X && echo "=end$__map"
  done)
  for __map in emacs vi-insert vi-command; do
    __n=0
    bind -m $__map -x '"\e[9770~": __pentect_check "$_"'
    for __key in '"\C-m"' '"\C-j"' '"\C-o"'; do
      __n=$((__n + 1)) __kind=
      [[ $__listing =~ =$__map(.*)=x$__map(.*)=end$__map ]] || continue
      __action=${BASH_REMATCH[1]}
      [[ ${BASH_REMATCH[2]} != *$'\n'"$__key"[:\ ]* ]] || __action=${BASH_REMATCH[2]} __kind=-x
      [[ $__action =~ $'\n'"$__key":?\ ([^$'\n']*) ]] || continue
      __action=${BASH_REMATCH[1]}
      [[ $__key != *o* || $__action == operate-and-get-next ]] || continue
      __pentect_finishes+=("$__kind$__map \"\\e[977$__n~\": $__action")
      bind -m $__map "$__key: \"\\e[9770~\\e[977$__n~\""
    done
  done
  __pentect_finish_with
}

if [[ -z ${__pentect_number-} ]]; then
  __pentect_number=('\#') __pentect_typed=('') __pentect_later=('') __pentect_held=('') __pentect_watched=('')
  __pentect_stale=(screen) __pentect_at=(-1) __pentect_unseen=(0) __pentect_finishes=()
  declare -gA __pentect_plain=() # the commands that are known to be no scripts
  __pentect_follow_prompts
  __pentect_bind_keys 2>/dev/null || :
fi
