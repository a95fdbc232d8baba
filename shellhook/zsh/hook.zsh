# The part of the hook that every zsh loads. Hook puts __pentect_self, the path of the program, before it.

zmodload zsh/parameter

# __pentect_state KIND TEXT STATUS LAST_ARGUMENT ARGUMENT...: describes this shell, for the one
# that takes over. Each record is a letter, its text and a NUL. It runs in a subshell.
__pentect_state() {
  builtin unsetopt kshoptionprint
  local __pentect_options="$(builtin emulate; builtin setopt)" __pentect_name=
  builtin emulate -R zsh -o noxtrace
  builtin print -rN -- "k$1" "T$2" "?$3" "_$4" "o$__pentect_options" "0${__pentect_zero:-$ZSH_ARGZERO}" "P$$" "J$!" "i$IFS" \
    "B${${${:-/proc/self/exe}:A}/#\/proc\/*/${commands[zsh]:-zsh}}" "l$__pentect_line" "b$__pentect_script" "t$__pentect_traps" \
    "j$__pentect_jobs" "n$__pentect_known" "F${(j: :)__pentect_filled}" "a$(builtin alias -L; builtin alias -sL)" "p${(@)^@[5,-1]}"
  for __pentect_name in ${(k)aliases} ${(k)galiases}; do
    builtin print -rN -- "A$__pentect_name=$aliases[$__pentect_name]$galiases[$__pentect_name]"
  done
  for __pentect_name in ${${(k)parameters}:|__pentect_guarded} path fpath cdpath PS4 NULLCMD READNULLCMD; do
    [[ $parameters[$__pentect_name] == *(special|local|undefined)* && $__pentect_name != (*path|PS4|*NULLCMD) ]] ||
      { builtin print -rn -- $'\0'"v$__pentect_name=" && builtin typeset -p -- $__pentect_name }
  done
  for __pentect_name in ${${(k)functions}:#__pentect_*}; do
    [[ $__pentect_name == _* && $functions[$__pentect_name] == 'builtin autoload -X'* ]] ||
      { builtin print -rn -- $'\0'"f$__pentect_name " && builtin functions -- $__pentect_name }
  done
  builtin print -n '\0.'
} 2>/dev/null

# __pentect_wanted TEXT: reports whether a script may have a reference, or run a file that has one.
__pentect_wanted() {
  [[ $1 == *(PENTECT_|'<<'[A-Z]*'>>'|'source '|[[:space:]\;]'. '|/|.sh|.zsh|envsubst|make|npm|yarn|'bun '|just|compose|python|node|.py|.js|.ts|.rb|.pl|.php|xargs|-exec|[[:space:]](ba|z|)sh\ [^-])* ]]
}

__pentect_fail() {
  builtin printf 'pentect: %s\n  %s\n' "$1" "$2" >&2
  builtin exit 125
}

# __pentect_locate: finds the script that has the hook's line, and reports whether it must be looked at now.
__pentect_locate() {
  builtin emulate -L zsh -o extendedglob -o noxtrace
  typeset -g __pentect_line=${funcfiletrace[-1]##*:} __pentect_text=
  local file
  if ((${+ZSH_EXECUTION_STRING})); then
    __pentect_kind=string __pentect_text=$ZSH_EXECUTION_STRING
  elif [[ -n $ZSH_SCRIPT ]]; then
    for file in $ZSH_SCRIPT $OLDPWD/$ZSH_SCRIPT ''; do
      [[ ! -f $file ]] || break
    done
    [[ -n $file || $zsh_eval_context[1] != toplevel ]] ||
      __pentect_fail "the hook cannot read the script that it is in" "put it before any cd, or run: pentect exec -- zsh SCRIPT"
    __pentect_kind=file __pentect_script=$ZSH_SCRIPT __pentect_text="${file:+"$(<$file)"}"
  else
    [[ -o interactive || -t 0 || $zsh_eval_context[1] != toplevel ]] || __pentect_take_stdin
    return 1
  fi
  if [[ $ZSH_EVAL_CONTEXT != (toplevel|cmdarg):(eval|file):shfunc ]] || ((ZSH_SUBSHELL)); then
    # Text under the gate has its values already.
    [[ $__pentect_text != *(\$(\{|)PENTECT_|'<<'[A-Z0-9_]##_[0-9a-f](#c16)'>>')* || $__pentect_text == *(__pentect_|'pentect '(exec|hook))* ]] ||
      __pentect_fail "the script has a reference, but the hook is not at its top level" \
        "put the hook's line into the script itself, or run it with pentect exec"
    return 1
  fi
  __pentect_wanted "$__pentect_text" || return
  # Only the script's own frame can list its traps. They have no value in them, and go through an unlinked file.
  () { exec {__pentect_out}>>$1 {__pentect_in}<$1 } =(:)
}

# __pentect_take_stdin: reads the rest of a script on stdin, and has zsh read it back, or else a line that takes it over.
__pentect_take_stdin() {
  [[ -z $__pentect_kind ]] || return 0
  __pentect_kind=stdin
  IFS= builtin read -r -d '' __pentect_text && __pentect_text+=$'\0'
  if __pentect_wanted "$__pentect_text"; then
    () { exec {__pentect_out}>>$1 {__pentect_in}<$1 } =(:)
    exec < <(builtin print -r '__pentect_line=$LINENO; builtin trap >&$__pentect_out; __pentect_continue "$@"')
  else
    exec < <(builtin print -rn -- "$__pentect_text"; [[ $__pentect_text != *$'\0' ]] || exec cat)
  fi
}

# __pentect_continue ARGUMENT...: hands the rest of the script to Pentect, unless it has no reference after all.
__pentect_continue() {
  local __pentect_verdict=0 __pentect_traps="$(builtin read -rd '' -E <&$__pentect_in || :)" __pentect_jobs="${(k)jobstates[*]-}"
  exec {__pentect_out}>&- {__pentect_in}<&-
  if [[ $__pentect_kind != stdin ]]; then
    __pentect_pipe=<(__pentect_state "$__pentect_kind" "$__pentect_text" 0 '' "$@") "$__pentect_self" __zsh-hook plan || __pentect_verdict=$?
    ((__pentect_verdict != 0)) || return 0
    ((__pentect_verdict == 3)) || builtin exit 125
  fi
  __pentect_pipe=<(__pentect_state "$__pentect_kind" "$__pentect_text" 0 '' "$@") exec "$__pentect_self" __zsh-hook run
}
