# shellcheck shell=bash
# The functions that rewritten text calls. They run on bash 3.2 and later, under any shell option,
# and what they keep between calls is in arrays, which set -a cannot export.
# Defined beside them are __pentect_failed and __pentect_helper OPERATION ARG..., which replaces the shell with Pentect.

# __pentect_load LABEL REQUEST... LAST_ARGUMENT: loads values for the next statement, or with no
# request drops them all. It returns the status that it found. Descriptor 9 is the real stderr.
__pentect_load() {
  # shellcheck disable=SC2034 # the rewritten statement reads it
  __pentect_PIPESTATUS=("${PIPESTATUS[@]}") __pentect_found=("$?" "$-")
  set +ax
  local __status=${__pentect_found[0]} __options=${__pentect_found[1]} IFS=' '
  if (($# > 2)); then
    __pentect_fetch "${@:1:$#-1}"
  else
    # shellcheck disable=SC2086 # a list of names
    unset -v ${!__PENTECT_*}
  fi
  [[ $__options != *a* ]] || set -a
  [[ $__options != *x* ]] || set -x
  return "$__status"
}

# The reply has, for each request, seven digits and that many bytes, or seven dashes; then a dot.
# A command substitution leaves $! alone, and what a DEBUG trap prints stays out of it.
__pentect_fetch() {
  local LC_ALL=C __reply __request __name __size __at=0
  __reply=$({ trap - DEBUG RETURN && __pentect_helper fetch "$@" >&8 2>&9; } 8>&1 >/dev/null) || __pentect_stop 2>&9
  shift
  for __request; do
    __name=${__request:1} __size=${__reply:__at:7} __at=$((__at + 7))
    if [[ $__size == ------- ]]; then
      [[ $__request == =* ]] || unset -v "__$__name"
    elif [[ $__request == guards ]]; then
      __pentect_guard "${__reply:__at:10#$__size}"
    else
      builtin eval "__$__name=\${__reply:__at:10#\$__size}"
    fi
    [[ $__size == ------- ]] || __at=$((__at + 10#$__size))
    if [[ $__request == =* && ${!__name+set} ]]; then
      builtin eval "__$__name=\$$__name"
    fi
  done
  [[ ${__reply:__at} == . ]] || __pentect_stop 2>&9
}

# __pentect_guard NAMES: makes these bindings end the script where text that was not rewritten expands them.
__pentect_guard() {
  ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 403)) || return 0
  local __name
  for __name in $1; do
    test -R "$__name" || test -v "$__name" ||
      declare -gn "$__name=__pentect_nothing[\$(__pentect_abort unseen $__name)]"
  done
}

# The signal, unlike exit, leaves an EXIT trap no way to change the status. Whenever it arrives, $? is 125.
__pentect_stop() {
  __pentect_return 125 || __pentect_found[0]=$(builtin kill -s VTALRM $$ 2>/dev/null; builtin exit 125) || builtin exit 125
}

# __pentect_exiting LAST_ARGUMENT starts an EXIT trap. It returns the status that it found, or 125 if a subshell has failed.
__pentect_exiting() {
  local __status=$?
  ! __pentect_failed || return 125
  return "$__status"
}

# __pentect_abort REASON [BINDING]: ends the whole script from a subshell.
__pentect_abort() {
  { set +x; } 2>/dev/null
  (__pentect_helper abort "$@") >/dev/null || __pentect_stop
}

# A here-document is expanded between these two. If that fails, its reader must not take nothing for it.
__pentect_document() {
  local __status=$?
  set +x
  trap - DEBUG ERR RETURN
  trap '__pentect_abort document' EXIT
  return "$__status"
}

__pentect_write() {
  trap - EXIT
  # shellcheck disable=SC2154 # the rewritten redirect assigns it
  builtin printf %s "${__pentect_text[0]}" 2>/dev/null
}

# __pentect_exec WORD...: becomes a program, whose arguments go through a pipe.
__pentect_exec() {
  { set +x && trap - DEBUG RETURN; } >/dev/null 2>&1
  if [[ $1 == @MARKER@input=* ]]; then
    exec 86<&0 < <(__pentect_helper screen "${1#*=}" <&86) 86<&-
    shift
  fi
  __pentect_helper run 87< <({ builtin printf '%s\0' "$@" >&3; } 3>&1 >/dev/null)
}

__pentect_run() {
  (
    { set +x; } 2>/dev/null
    __pentect_exec "$@"
  ) || { return; } 2>/dev/null
}

# __pentect_call RUNNER WORD...: the same for a name that may be a builtin or a function, which is just called.
__pentect_call() {
  { __pentect_choose "$@" && :; } 2>/dev/null
  "${__pentect_words[@]}"
}

__pentect_choose() {
  local __status=$? __word IFS=' '
  __pentect_words=()
  for __word in "${@:2}"; do
    [[ $__word == @MARKER@* ]] || __pentect_words[${#__pentect_words[@]}]=$__word
  done
  case $(type -t -- "${__pentect_words[0]-}") in
    function | builtin) ;;
    *) __pentect_words=("$@") ;;
  esac
  return "$__status"
}

# __pentect_report FILE WORD...: sends variables back to a prompt's shell, and returns the status that it found.
__pentect_report() {
  local __status=$? IFS=' '
  (__pentect_helper report "$1" 2>&9 87< <(builtin printf '%s\0' "${@:2}"))
  return "$__status"
}

__pentect_return() { return "$1"; }
