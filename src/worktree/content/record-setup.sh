#!/bin/sh
# Records what setup does to the files of the worktree that it is run in, so that none of it counts as work.
#
#   record-setup.sh DIR begin BASE    before setup; BASE is the commit that the work starts after
#   record-setup.sh DIR end           after setup, whether or not that succeeded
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

case $2 in
  begin)
    # After a run that was cut short, what it left is still setup's.
    [ -e "$before" ] && exit
    { printf 'version 1 base %s\n' "$3" && list_edits "$3"; } >"$draft" && mv "$draft" "$before"
    ;;
  end)
    read -r _ _ _ base <"$before" || exit
    { [ ! -e "$runs" ] || cat "$runs"; } >"$draft" &&
      { cat "$before" && echo after && list_edits "$base"; } >>"$draft" &&
      mv "$draft" "$runs"
    status=$?
    # The file goes even if recording failed, because while it exists every change is taken for setup's.
    rm -f "$before"
    exit $status
    ;;
esac
