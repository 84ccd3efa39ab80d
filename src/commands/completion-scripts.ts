/**
 * Each shell's script passes the words typed so far to `muster completion SHELL --suggest`, so no script goes out of
 * date. The answer is a line of "word<TAB>description" for each match, or `FILES` to have the shell complete a path.
 * No script evaluates the answer.
 */

export const FILES = ':files';

const bash = `_muster() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    if [ "$word" = ${FILES} ]; then
      compopt -o default 2>/dev/null
    else
      printf -v word %q "$word"
      COMPREPLY+=("$word")
    fi
  done < <(command muster completion bash --suggest -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -F _muster muster`;

const zsh = `#compdef muster
_muster() {
  local word about
  local -a matches
  while IFS=$'\\t' read -r word about; do
    if [[ $word == ${FILES} ]]; then
      compset -P '--*='
      _files
      return
    fi
    matches+=("\${word//:/\\\\:}\${about:+:$about}")
  done < <(command muster completion zsh --suggest -- "\${(@)words[2,CURRENT]}" 2>/dev/null)
  _describe muster matches
}
if [[ $funcstack[1] == _muster ]]; then _muster "$@"; else compdef _muster muster; fi`;

const fish = `function __muster_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l matches (command muster completion fish --suggest -- $words[2..] "$current" 2>/dev/null)
    if test "$matches" = ${FILES}
        set -l flag (string match -r -- '^--[^=]+=' "$current")
        set -l path (string replace -r -- '^--[^=]+=' '' "$current")
        string join -- \\n "$flag"(__fish_complete_path "$path")
    else
        string join -- \\n $matches
    end
end
complete -c muster -f -a '(__muster_complete)'`;

export const SCRIPTS = { bash, zsh, fish };

export type Shell = keyof typeof SCRIPTS;
