#!/bin/sh
# Claude Code reports its cost only to a status line command. This script appends each new total to the file "costs", as
# the conversation's id and the dollars, and then runs the user's own status line, if there is one.

payload=$(cat)
costs=${0%/*}/costs
case $payload in *'"session_id":"'*'"total_cost_usd":'*)
  id=${payload#*\"session_id\":\"}
  total=${payload#*\"total_cost_usd\":}
  line="${id%%\"*} ${total%%[,\}]*}"
  [ "$line" = "$(tail -n 1 "$costs" 2>/dev/null)" ] || printf '%s\n' "$line" >>"$costs"
  ;;
esac
[ -z "$MUSTER_STATUS_LINE" ] || printf '%s\n' "$payload" | "$(command -v bash || echo /bin/sh)" -c "$MUSTER_STATUS_LINE"
