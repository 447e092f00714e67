#compdef assay
# Where Assay offers no word, the shell completes a file's name.
_assay() {
  local -a offers
  offers=(${(f)"$($words[1] --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#offers)); then compadd -a offers; else _files; fi
}
if [[ $funcstack[1] == _assay ]]; then _assay; else compdef _assay assay; fi
