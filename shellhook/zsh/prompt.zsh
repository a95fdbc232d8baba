# The part of the hook for a prompt. Every widget that accepts a line ends in zle-line-finish, in any keymap, so the hook wraps that.

typeset -ga __pentect_filled __pentect_watched __pentect_suspended __pentect_guarded
typeset -g __pentect_typed= __pentect_held= __pentect_stale=1

# __pentect_prompt and __pentect_finish are the whole cost of a line without a reference.
__pentect_prompt() {
  __pentect_restore
  builtin emulate -L zsh
  __pentect_held= __pentect_typed=
  [[ -z $__pentect_guarded ]] || __pentect_unguard
  [[ -o zle ]] || return 0
  # A plugin that is loaded later may replace the widget, or wrap it. Either way the hook goes around what is there.
  if [[ $widgets[zle-line-finish] != user:__pentect_finish ]]; then
    ((++__pentect_layers))
    [[ -z $widgets[zle-line-finish] ]] || zle -A zle-line-finish __pentect_earlier_$__pentect_layers
    zle -N zle-line-finish __pentect_finish
  fi
  [[ -z $__pentect_stale ]] || __pentect_watch
}

# __pentect_watch finds the names that stand for a reference: filled variables, and the functions and aliases that have one.
__pentect_watch() {
  __pentect_stale= __pentect_watched=()
  local -a readers=(${(k)functions[(R)*(PENTECT_|<<[A-Z]*>>)*]} ${(k)aliases[(R)*PENTECT_*]} ${(k)galiases[(R)*PENTECT_*]})
  [[ -n $__pentect_filled${readers:#__pentect_*} ]] || return 0
  __pentect_watched=(${(s: :)"$(__pentect_pipe=<(__pentect_state prompt '' 0 '') $__pentect_self __zsh-hook watched)"})
}

# __pentect_guard makes each stored binding an error until the next prompt, where it would be empty in text that
# the line computes. A variable that is to be loaded from a module fails when it is used, and zsh shows the module's name.
__pentect_guard() {
  local name
  __pentect_guarded=(${(s: :)"$($__pentect_self __zsh-hook names)"})
  for name in $__pentect_guarded; do
    builtin zmodload -iap "pentect: $name is used in text that the hook cannot see; run that text with pentect exec" $name
  done 2>/dev/null
}

__pentect_unguard() {
  builtin zmodload -iuap $__pentect_guarded 2>/dev/null
  __pentect_guarded=()
}

__pentect_finish() {
  local __pentect_layer=$((${__pentect_layer:-__pentect_layers + 1} - 1))
  [[ -z ${widgets[__pentect_earlier_$__pentect_layer]-} ]] || zle "__pentect_earlier_$__pentect_layer" -N -- "$@" || :
  [[ $__pentect_layer == "$__pentect_layers" && $CONTEXT == (start|cont) ]] || return 0
  __pentect_examine
  [[ -n $__pentect_typed ]] || return 0
  # What stands in the line's place has been through all this. The options come back once zsh has parsed it.
  local __pentect_option=
  for __pentect_option in aliases banghist correct; do
    [[ ! -o $__pentect_option ]] || __pentect_suspended+=("$__pentect_option")
  done
  builtin unsetopt localoptions aliases banghist correct
}

__pentect_restore() {
  [[ -n ${__pentect_suspended[*]-} ]] || return 0
  builtin setopt nolocaloptions "${__pentect_suspended[@]}"
  __pentect_suspended=()
}

__pentect_mentions() {
  local IFS=$' \t\n;&|()<>`"\'${}[]:=,/@#%+~^*?!.\\'
  local -a found=(${=1} ${(s:-:)${=1}})
  [[ $1 == *(PENTECT_|'<<'[A-Z]*'>>')* || -n ${found:*__pentect_watched} ]]
}

# __pentect_starts TEXT: reports whether text may start a script or a task runner, whose files could have a reference.
__pentect_starts() {
  local word start IFS=$' \t\n;&|()`"\''
  local -a words=(${=1})
  [[ -x $__pentect_self ]] || return
  for word in $words ${=aliases[$words[1]]}; do
    [[ $word != (@STARTERS@|env|*.sh|./*) && ($word != */* || ! -f ${word/#\~/$HOME} || ! -x ${word/#\~/$HOME}) ]] || return 0
  done
  for word in $^path/$words[1]; do
    [[ -f $word ]] || continue
    builtin read -r -k 64 -u 0 start <$word
    break
  done 2>/dev/null
  [[ ${start%%$'\n'*} == '#!'*sh* ]]
}

# __pentect_evaluates TEXT: reports whether text has eval or source, itself or through the aliases and functions that it names.
__pentect_evaluates() {
  local name text=$1 IFS=$' \t\n;&|()`"\''
  local -a names seen
  until [[ " $text" == *[[:space:]\;\&\|\(](source|.|eval)[[:space:]]* ]]; do
    names=(${${(u)=text}:|seen})
    seen+=($names) text=
    for name in $names; do
      text+="$aliases[$name] $functions[$name] "
    done
    [[ $text == *[^\ ]* ]] || return 1
  done
}

__pentect_examine() {
  builtin emulate -L zsh
  local line=${__pentect_held:-$PREBUFFER}$BUFFER text reply
  if [[ -o banghist && $line == (*\!?*|\^*) && -z $PREBUFFER ]]; then
    text=$BUFFER
    zle .expand-history && { __pentect_mentions $BUFFER || __pentect_starts $BUFFER } && line=$BUFFER || BUFFER=$text
  fi
  if __pentect_evaluates "$line"; then
    __pentect_stale=1
    __pentect_guard
  fi
  if __pentect_mentions "$line"; then
    __pentect_stale=1
  elif [[ -z $__pentect_guarded || -n $PREBUFFER ]]; then
    # Otherwise this line may read a file that has a reference.
    [[ -n $__pentect_held ]] || __pentect_starts "$line" || __pentect_starts "$BUFFER" || return 0
  fi
  text=$line
  __pentect_expand_aliases ${(k)aliases} ${(k)galiases} 2>/dev/null
  reply=$(__pentect_pipe=<(__pentect_state prompt "$text" 0 '') $__pentect_self __zsh-hook line) ||
    reply='r__pentect_refuse "pentect: the hook cannot run $__pentect_self"'
  [[ $reply != n || -n $__pentect_held ]] || return 0
  if [[ -n $PREBUFFER && -z $__pentect_held ]]; then
    # zsh has parsed the first lines already. It drops them, and the whole text is entered at a new prompt.
    builtin print -rz -- $line
    [[ -z $widgets[zle-line-init] ]] || zle -A zle-line-init __pentect_earlier_init
    zle -N zle-line-init __pentect_enter_again
    zle .send-break
    return
  fi
  zle -I # the screen keeps the line as it is now
  case $reply in
    i) __pentect_held=$line$'\n' BUFFER='\' ;; # zsh asks for another line, and has parsed nothing
    n) BUFFER=$line ;;
    *) __pentect_typed=$line BUFFER=${reply#r} ;;
  esac
}

__pentect_enter_again() {
  zle -D zle-line-init
  if [[ -n ${widgets[__pentect_earlier_init]-} ]]; then
    zle -A __pentect_earlier_init zle-line-init
    zle -D __pentect_earlier_init
    zle zle-line-init -w
  fi
  zle .accept-line
}

# __pentect_history gives the history the typed line, and the other one a list that zsh then drops.
__pentect_history() {
  [[ -n $__pentect_typed ]] || return 0
  [[ -o histignorespace && $__pentect_typed == ' '* ]] || builtin print -rs -- "$__pentect_typed"
  __pentect_typed=
  builtin fc -p
}

__pentect_refuse() {
  builtin print -ru2 -- "$1"
  return 125
}

# __pentect_adopt FILE LAST_ARGUMENT: takes over the folder and the masked variables that a temporary shell left.
__pentect_adopt() {
  local __pentect_status=$?
  if [[ -s $1 ]]; then
    builtin source "$1" || :
    : >|"$1"
  fi
  return "$__pentect_status"
}

typeset -gi __pentect_layers
precmd_functions=(${precmd_functions:#__pentect_prompt} __pentect_prompt)
preexec_functions=(__pentect_restore ${preexec_functions:#__pentect_restore})
zshaddhistory_functions=(${zshaddhistory_functions:#__pentect_history} __pentect_history)
