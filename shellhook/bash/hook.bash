# shellcheck shell=bash
# The part of the hook that every shell loads, on bash 3.2 and later. Hook puts __pentect_self,
# the path of the program, and __pentect_known, the names of the stored bindings, before it.
# Variables are arrays, which set -a cannot export.
# shellcheck disable=SC2154,SC2128

# __pentect_guard NAMES: makes these bindings abort wherever bash itself would expand them.
# Completion expands a name too. It runs outside functions, and while the prompt's number is current.
__pentect_guard() {
  ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 403)) || return 0
  local __name __unless=__pentect_unseen IFS=' '
  # shellcheck disable=SC2016
  [[ -z ${__pentect_number-} ]] || __unless='__pentect_unseen[${FUNCNAME+999999}${__pentect_number@P} != __pentect_at]'
  for __name in ${__pentect_guarded-}; do
    ! test -R "$__name" || unset -n "$__name"
  done
  for __name in $1; do
    test -v "$__name" || declare -gn \
      "$__name=__pentect_nothing[\${$__unless-\${__pentect?$__name is used in text that the hook cannot see, such as a sourced file or an eval\${__pentect_nothing:0:(__pentect_where[0]=BASHPID)}\$(__pentect_give_up $__name)}}]"
  done
  __pentect_guarded[0]=$1 __pentect_nothing[0]=
}

# __pentect_give_up NAME: a guard ends only the shell that expands it. From a subshell, this ends
# the script too, or interrupts the line, so that nothing takes its missing output for a value.
__pentect_give_up() {
  { set +x; } 2>/dev/null
  ((__pentect_where != $$)) || return 0
  builtin printf 'pentect: %s is used in text that the hook cannot see, such as a sourced file or an eval\n' "$1" >&2
  builtin printf '  %s\n' "run that text with pentect exec, as in:  pentect exec 'source FILE && COMMAND'" >&2
  if [[ -z ${__pentect_number-} ]]; then
    "$__pentect_self" __bash-hook unseen $$
  elif [[ ${__pentect_monitor-} ]]; then
    builtin kill -s INT 0
  fi
}

# __pentect_state KIND TEXT STATUS LAST_ARGUMENT ARGUMENT...: describes this shell, for the one
# that takes over. Each record is a letter, its text and a NUL. It runs in a subshell.
__pentect_state() {
  local __options=${__pentect_options:-$SHELLOPTS} __name __ifs=${IFS-$' \t\n'} IFS=$' \t\n'
  set +aeux
  {
    builtin printf '%s\0' "k$1" "T$2" "?$3" "_$4" "o$__options" "0$0" "B$BASH" "P$$" "J$!" \
      "i$__ifs" "l${__pentect_line-}" "b${__pentect_script-}" "t${__pentect_traps-}" "j${__pentect_jobs-}" \
      "n${__pentect_guarded:+1}" "F${__pentect_filled[*]-}"
    shift 4
    (($# == 0)) || builtin printf 'p%s\0' "$@"
    builtin printf s && shopt -p
    builtin printf '\0a' && alias -p
    for __name in "${!BASH_ALIASES[@]}"; do
      builtin printf '\0A%s=%s' "$__name" "${BASH_ALIASES[$__name]}"
    done
    for __name in $(compgen -v); do
      builtin printf '\0v%s=' "$__name" && declare -p "$__name"
    done
    set -f
    for __name in $(compgen -A function); do
      builtin printf '\0f%s ' "$__name" && declare -f -- "$__name"
    done
    builtin printf '\0.'
  } >&3
} 3>&1 >/dev/null 2>&1

# __pentect_wanted TEXT: reports whether a script may have a reference, or run a file that has one.
__pentect_wanted() {
  local LC_ALL=C
  case $1 in
    *PENTECT_* | *'<<'[A-Z]*'>>'*) return 0 ;;
    *source\ * | *[[:space:]\;].\ * | *$'\n'*/* | *.sh* | *envsubst*) return 0 ;;
    *make* | *npm* | *yarn* | *bun\ * | *just* | *compose*) return 0 ;;
    *python* | *node* | *.py* | *.[jt]s* | *.rb* | *.pl* | *.php*) return 0 ;;
    *xargs* | *-exec* | *[[:space:]]sh\ [!-]* | *[[:space:]]bash\ [!-]*) return 0 ;;
    *) return 1 ;;
  esac
}

__pentect_fail() {
  builtin printf 'pentect: %s\n  %s\n' "$1" "$2" >&2
  builtin exit 125
}

# __pentect_read_script PATH: reads the running script, which may have changed folder since it was opened.
__pentect_read_script() {
  local __path
  for __path in /proc/self/fd/255 "$1" "${OLDPWD-}/$1"; do
    if [[ -f $__path ]]; then
      IFS= read -r -d '' '__pentect_text[0]' <"$__path" || :
      return 0
    fi
  done
  return 1
}

# __pentect_locate: finds the script that has the hook's line, and reports whether it must be looked at now.
__pentect_locate() {
  local __frame=1 __bottom=$((${#FUNCNAME[@]} - 1))
  if [[ ${FUNCNAME[1]-} == source && (${BASH_SOURCE[1]} == */fd/* || ${BASH_SOURCE[1]} == /dev/stdin) ]]; then
    __frame=2 __pentect_line[0]=${BASH_LINENO[1]}
  fi
  if [[ ${FUNCNAME[__bottom]} == main && $- != *[cs]* ]]; then
    __pentect_kind[0]=file __pentect_script[0]=${BASH_SOURCE[__bottom]}
    if ! __pentect_read_script "$__pentect_script"; then
      __pentect_fail "the hook cannot read the script that it is in" "put it before any cd, or run: pentect exec -- bash SCRIPT"
    elif ((__frame < __bottom || BASH_SUBSHELL > 0)); then
      [[ $__pentect_text != *'<<'[A-Z]*_????????????????'>>'* ]] ||
        __pentect_fail "the script has a handle, but the hook is not at its top level" "move the hook's line into the script itself, outside any function"
      return 1
    fi
  elif ((__frame <= __bottom || BASH_SUBSHELL > 0)); then
    return 1
  elif [[ ${BASH_EXECUTION_STRING+set} ]]; then
    __pentect_kind[0]=string __pentect_text[0]=$BASH_EXECUTION_STRING
  else
    [[ $- == *i* || -t 0 ]] || __pentect_take_stdin
    return 1
  fi
  __pentect_wanted "$__pentect_text"
}

# __pentect_take_stdin: reads the rest of a script on stdin, and has bash read it back, or else
# a line that takes it over. So whatever shares the hook's line still runs first.
# shellcheck disable=SC2016
__pentect_take_stdin() {
  [[ -z ${__pentect_kind-} ]] || return 0
  __pentect_kind[0]=stdin
  if IFS= read -r -d '' '__pentect_text[0]'; then
    exec < <(builtin printf '%s\0' "$__pentect_text" && exec cat)
  elif __pentect_wanted "$__pentect_text"; then
    exec < <(builtin printf '%s\n' '{ __pentect_line[0]=$LINENO __pentect_options[0]=$SHELLOPTS __pentect_traps[0]=$(trap -p); set +x; } 2>/dev/null; __pentect_continue "$@"')
  else
    exec < <(builtin printf %s "$__pentect_text")
  fi
}

# __pentect_continue ARGUMENT...: hands the rest of the script to Pentect, unless it has no reference after all.
__pentect_continue() {
  local __verdict=0
  __pentect_jobs[0]=$(jobs -pr)
  if [[ $__pentect_kind != stdin ]]; then
    "$__pentect_self" __bash-hook plan 87< <(__pentect_state "$__pentect_kind" "$__pentect_text" 0 '' "$@") || __verdict=$?
    ((__verdict != 0)) || return 0
    ((__verdict == 3)) || builtin exit 125
  fi
  exec "$__pentect_self" __bash-hook run 87< <(__pentect_state "$__pentect_kind" "$__pentect_text" 0 '' "$@")
}

if [[ $- == *i* ]] && ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
  : @PROMPT@
elif [[ $- == *i* ]]; then
  builtin printf 'pentect: the prompt hook needs bash 4.4 or later, and this is %s; scripts and pentect exec still work\n' "$BASH_VERSION" >&2
fi
__pentect_guard "$__pentect_known"
if __pentect_locate; then
  __pentect_traps[0]=$(trap -p)
  __pentect_continue "$@"
fi
[[ ${__pentect_kind-} == stdin ]] || unset -v __pentect_text
unset -v __pentect_known __pentect_traps __pentect_script
