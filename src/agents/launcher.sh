#!/bin/sh
# Runs one pane's command as described by the file $1.job, and records how it went in files beside it.
#
# A job is a series of fields: a line "KIND", then a line with the value. For a value of several lines, the first line
# is "KIND BYTES". Values are only ever read into variables and passed on in quotes, so no text in a job can become
# shell syntax.
#
# The "arg" fields are collected in "$@". Those before the field "command" are the words that enter the agent's
# sandbox, if it has one, so whatever touches the worktree is run behind them.

if [ "$2" != clean ]; then
  # A busybox image may have env only in /bin.
  _m_env=/usr/bin/env
  [ -x $_m_env ] || _m_env=/bin/env
  # Leave the tmux server's old environment behind, except for what describes this terminal.
  exec $_m_env -i TERM="$TERM" TERM_PROGRAM=tmux TMUX="$TMUX" TMUX_PANE="$TMUX_PANE" /bin/sh "$0" "$1" clean
fi

_m_files=$1
_m_dir=${1%/*}
_m_log=
_m_stdin=
set --

finish() {
  echo "$1" >"$_m_files.exit"
  exit "$1"
}

# Ends the record of what setup wrote, if one is open. From then on, changes are the agent's.
end_setup_record() {
  [ "$_m_files" = "$_m_dir/agent" ] && [ -e "$_m_dir/setup-before" ] || return 0
  /bin/sh "$_m_dir/record-setup.sh" "$_m_dir" end "$@" 3<&-
}

# Moves back the agent's files that were copied aside in case setup overwrote them. See worktree/kept/shield.ts.
unshield_files() {
  [ -d "$_m_dir/shielded" ] || return 0
  _m_move='for file; do mkdir -p "$0/${file%/*}" && mv -f "$file" "$0/$file"; done'
  "$@" /bin/sh -c 'cd "$1" && find . -type f -exec /bin/sh -c "$0" "$OLDPWD" {} +' "$_m_move" "$_m_dir/shielded" 3<&-
}

# These signals are meant for the command. If the launcher exited on one, the command would be hung up on while it
# cleans up, and its exit code would be lost.
trap : INT QUIT TERM

exec 3<"$_m_files.job"
# The job file is removed as soon as it is open, because it holds the caller's environment, keys included.
/bin/rm -f "$_m_files.job"
while IFS=' ' read -r _m_kind _m_bytes <&3; do
  if [ -z "$_m_bytes" ]; then
    IFS= read -r _m_value <&3
  else
    # Joining the lines here would take seconds for a long prompt in macOS's shell. The dot protects final newlines.
    _m_value=$(command -p dd bs="$_m_bytes" count=1 <&3 2>/dev/null && echo .) || finish 126
    _m_value=${_m_value%.}
    read -r _m_rest <&3
  fi
  case $_m_kind in
    cwd) cd "$_m_value" || finish 126 ;;
    # With `command`, exporting a variable that is read-only in this shell fails without ending the shell.
    env) command export "$_m_value" 2>/dev/null ;;
    # macOS hides a shell's environment, so there this open file shows whose a process is.
    badge) exec 9>>"$_m_dir/$_m_value" ;;
    arg) set -- "$@" "$_m_value" ;;
    log) _m_log=$_m_value ;;
    stdin) _m_stdin=$_m_value ;;
    record-setup) /bin/sh "$_m_dir/record-setup.sh" "$_m_dir" begin "$_m_value" "$@" 3<&- ;;
    setup)
      [ -e "$_m_files.setup" ] || echo >"$_m_dir/setup.began"
      echo >"$_m_files.setup"
      printf 'muster: setup: %s\n' "$_m_value"
      "$@" /bin/sh -c "$_m_value" 3<&- || {
        _m_code=$?
        echo "muster: setup failed with exit code $_m_code"
        unshield_files "$@"
        end_setup_record "$@"
        finish "$_m_code"
      }
      ;;
    setup-done)
      unshield_files "$@"
      end_setup_record "$@"
      # Let the file system's clock tick, so that setup.done is newer than everything that setup wrote.
      command -p sleep 0.02
      echo >"$_m_dir/setup.done"
      ;;
    # An earlier launch's setup may have been cut short with its record still open, even if this launch has none.
    command) end_setup_record "$@" ;;
    await-setup)
      echo 'muster: waiting for setup'
      until [ -e "$_m_dir/setup.done" ]; do
        if [ -e "$_m_dir/agent.exit" ] && ! [ -e "$_m_dir/setup.done" ]; then finish 1; fi
        command -p sleep 0.2
      done
      ;;
  esac
done
exec 3<&-

echo >"$_m_files.started"
if [ -n "$_m_log" ]; then
  { ("$@") </dev/null 2>&1; echo $? >"$_m_files.exit"; } | command -p tee "$_m_log"
  echo >"$_m_files.flushed"
elif [ -n "$_m_stdin" ]; then
  command -p cat "$_m_stdin" | "$@"
  finish $?
else
  ("$@")
  finish $?
fi
