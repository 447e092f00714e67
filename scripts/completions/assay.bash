# shellcheck shell=bash
# Where Assay offers no word, the shell completes a file's name.
_assay() {
  mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _assay assay
