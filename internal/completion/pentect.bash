# shellcheck shell=bash
_pentect() {
  local word=${COMP_WORDS[COMP_CWORD]} candidate
  COMPREPLY=()
  for candidate in $(command pentect __complete "${COMP_WORDS[@]:1:COMP_CWORD-1}"); do
    if [[ $candidate == "$word"* && ($candidate != -* || $word == -*) ]]; then COMPREPLY+=("$candidate"); fi
  done
}
complete -o default -o bashdefault -F _pentect pentect
