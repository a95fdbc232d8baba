# shellcheck shell=sh disable=SC2154 # guard.go puts the first line, pentect_dir and the two settings before this
# Stands in for git on an agent's PATH, and for each of git's hooks. See guard.go.
# The variables have a prefix, so that none is one that the user exports.

# pentect_cut TEXT PART sets pentect_rest to TEXT without any PART.
pentect_cut() {
  pentect_rest=$1
  while case $pentect_rest in *"$2"*) ;; *) false ;; esac do
    pentect_rest=${pentect_rest%%"$2"*}${pentect_rest#*"$2"}
  done
}

# From here on, git sees the user's own core.hooksPath.
pentect_cut "${GIT_CONFIG_PARAMETERS-}" "$pentect_inherited"
pentect_cut "$pentect_rest" "$pentect_given"
GIT_CONFIG_PARAMETERS=${pentect_rest#"${pentect_rest%%[! ]*}"} # git refuses a leading space
[ -n "$GIT_CONFIG_PARAMETERS" ] || unset GIT_CONFIG_PARAMETERS

# The real git is the next on PATH. One that comes earlier may be a test's wrapper, which has just started the stand-in.
pentect_path=$PATH
pentect_kept='' pentect_passed='' pentect_first='' pentect_git=''
pentect_rest=$pentect_path:
while [ -n "$pentect_rest" ]; do
  pentect_folder=${pentect_rest%%:*}
  pentect_rest=${pentect_rest#*:}
  # shellcheck disable=SC3013 # every sh has -ef
  if [ "$pentect_folder/git" -ef "$pentect_dir/bin/git" ]; then
    pentect_passed=yes
    [ -L "$pentect_folder/git" ] || continue
  elif [ -f "$pentect_folder/git" ] && [ -x "$pentect_folder/git" ]; then
    : "${pentect_first:=$pentect_folder/git}"
    [ -z "$pentect_passed" ] || : "${pentect_git:=$pentect_folder/git}"
  fi
  pentect_kept=$pentect_kept$pentect_folder:
done
PATH=${pentect_kept%:}

# pentect_command ARG... sets pentect_name to git's subcommand, and pentect_options to the number of words before it.
pentect_command() {
  pentect_options=$#
  while case ${1-} in -*) ;; *) false ;; esac do
    case $1 in
      -c | -C | --git-dir | --work-tree | --namespace | --config-env | --attr-source | --super-prefix) shift ;;
      -h | -v | --help | --version) set -- ;;
    esac
    [ $# -eq 0 ] || shift
  done
  pentect_name=${1-}
  pentect_options=$((pentect_options - $#))
}

if [ "${0##*/}" = git ]; then
  # A build may have cached the stand-in's path, or a test may have put nothing else on PATH.
  [ -n "$pentect_git" ] || IFS= read -r pentect_git 2>/dev/null <"$pentect_dir/real-git"
  [ -x "$pentect_git" ] || pentect_git=${pentect_first:-/usr/bin/git}
  [ -n "${PENTECT__COMMITS-}" ] || exec "$pentect_git" "$@"
  pentect_command "$@"
  # These make no commit. They say where the hooks are, or are run so often that they should not wait for stand-ins.
  case $pentect_name in
    '' | config | rev-parse | var | hook | lfs | init | clone | fetch | remote | push | gc | maintenance | worktree | \
      status | diff | log | show | add | rm | mv | reset | restore | checkout | switch | branch | stash)
      exec "$pentect_git" "$@"
      ;;
  esac
  # The last -c wins, so this one goes between the caller's options and the subcommand.
  pentect_words=
  while [ "$pentect_options" -gt 0 ]; do
    eval "pentect_option$pentect_options=\$1"
    pentect_words="$pentect_words \"\$pentect_option$pentect_options\""
    pentect_options=$((pentect_options - 1))
    shift
  done
  eval "exec \"\$pentect_git\" $pentect_words"' -c "core.hooksPath=$pentect_dir/hooks" "$@"'
fi

pentect_hook=${0##*/}
# A repository that is still being made cannot say where its hooks are.
pentect_own=$(git rev-parse --git-path "hooks/$pentect_hook" 2>/dev/null) ||
  [ "$pentect_hook" = reference-transaction ] || exit

# The user's hook finds the stand-in for git, so a commit that it makes is checked too.
pentect_own_hook() {
  if [ -f "$pentect_own" ] && [ -x "$pentect_own" ]; then
    PATH=$pentect_dir/bin:$pentect_path "$pentect_own" "$@"
  fi
}

pentect_check() { [ -z "${PENTECT__COMMITS-}" ] || "$PENTECT__COMMITS_PROGRAM" __check-commit "$@"; }

if [ "$pentect_hook:${1-}" = reference-transaction:prepared ]; then
  pentect_updates=$(PATH=$PATH:/bin cat)
  { [ -z "$pentect_updates" ] || printf '%s\n' "$pentect_updates"; } | pentect_own_hook "$@" || exit
  case ${GIT_REFLOG_ACTION-} in pull*) exit 0 ;; esac # what it fetches is published already
  case $pentect_updates in
    *' refs/'*' refs/'*) ;;
    *' 0000000000000000'*) exit 0 ;; # one deletion, of which packing makes one for each ref
  esac
  case $pentect_updates in
    *' refs/tags/'* | *' refs/notes/'*) printf '%s\n' "$pentect_updates" | pentect_check --refs ;;
  esac
  exit
fi

pentect_own_hook "$@" || exit
case $pentect_hook in
  # It sees the index that is being committed and the message, and --no-verify does not skip it.
  prepare-commit-msg) pentect_check -- "$1" ;;
  # An editor has changed the message since, unless git has set it to a colon.
  commit-msg) [ "${GIT_EDITOR-}" = : ] || pentect_check -- "$1" ;;
  pre-applypatch) pentect_check -- "$(git rev-parse --git-path rebase-apply/final-commit)" ;;
esac
