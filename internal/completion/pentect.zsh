#compdef pentect
_pentect() {
  local -a candidates
  candidates=(${(f)"$(command pentect __complete "${(@)words[2,CURRENT-1]}")"})
  [[ $PREFIX == -* ]] || candidates=(${candidates:#-*})
  compadd -a candidates || _files
}
if [[ $funcstack[1] == _pentect ]]; then _pentect "$@"; else compdef _pentect pentect; fi
