# shellcheck shell=bash
# Completes commands and flags from thread's own help, and anything else as a file.
_thread() {
  local typed=${COMP_WORDS[COMP_CWORD]} words=''
  if [[ $typed == -* ]] && ((COMP_CWORD > 1)); then
    local command=("${COMP_WORDS[1]}")
    [[ ${command[0]} == train || ${command[0]} == bench ]] && command+=("${COMP_WORDS[2]}")
    words=$("$1" "${command[@]}" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p')
  elif ((COMP_CWORD == 1)); then
    words=$("$1" --help | sed -nE 's/^  ([a-z0-9]+)( [a-z-]+)?  .*/\1/p' | uniq)
  elif ((COMP_CWORD == 2)); then
    words=$("$1" --help | awk -v first="$3" '/^  [a-z]+ [a-z-]+  / && $1 == first { print $2 }')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}
complete -o default -F _thread thread
