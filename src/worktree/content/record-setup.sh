#!/bin/sh
# Records what setup does to the files of the worktree that it is run in, so that none of it counts as work.
#
#   record-setup.sh DIR begin BASE    before setup; BASE is the commit that the work starts after
#   record-setup.sh DIR end           after setup, whether or not that succeeded
#
# Any further words enter the worktree's sandbox. git then runs behind them, and only the record is written outside.
#
# DIR/setup-before exists between the two. DIR/setup-runs gains one entry for each run. setup-record.ts reads
# both and describes their format. No object is stored, and the worktree's own index is left alone.

before=$1/setup-before
runs=$1/setup-runs
index=$1/setup-index.$$
draft=$1/setup-draft.$$
trap 'rm -f "$index" "$draft"' EXIT

with_index() {
  GIT_INDEX_FILE=$index git -c core.splitIndex=false -c core.safecrlf=false "$@"
}

# Prints how the files differ from the commit $1. node_modules is never work, and would take long to hash.
list_edits() {
  cp -p "$(git rev-parse --git-path index)" "$index" &&
    with_index ls-files -z --modified --others --exclude-standard --exclude=node_modules/ |
    with_index update-index --add --remove --replace --info-only -z --stdin &&
    with_index diff-index --cached -z "$1" --
}

# Does the same, behind the words that follow the commit, if there are any.
list_edits_behind() {
  commit=$1
  shift
  if [ $# -eq 0 ]; then list_edits "$commit"; else "$@" /bin/sh "$0" /tmp list "$commit"; fi
}

case $2 in
  list) list_edits "$3" ;;
  begin)
    shift 2
    # After a run that was cut short, what it left is still setup's.
    [ -e "$before" ] && exit
    { printf 'version 1 base %s\n' "$1" && list_edits_behind "$@"; } >"$draft" && mv "$draft" "$before"
    ;;
  end)
    shift 2
    read -r _ _ _ base <"$before" || exit
    { [ ! -e "$runs" ] || cat "$runs"; } >"$draft" &&
      { cat "$before" && echo after && list_edits_behind "$base" "$@"; } >>"$draft" &&
      mv "$draft" "$runs"
    status=$?
    # The file goes even if recording failed, because while it exists every change is taken for setup's.
    rm -f "$before"
    exit $status
    ;;
esac
