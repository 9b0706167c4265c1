# shellcheck shell=bash
# The command lists what may come next. Where it lists nothing, bash offers files.
_equirun() {
  local line=${COMP_LINE:0:COMP_POINT} typed
  read -ra typed <<<"$line"
  [[ $line != *' ' ]] || typed+=("")
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" __complete "${typed[@]:1}" 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
  COMPREPLY=("${COMPREPLY[@]#--*=}") # Bash replaces only what follows an equals sign.
}
complete -o default -F _equirun equirun
