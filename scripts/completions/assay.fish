# Where Assay offers no word, the shell completes a file's name.
function __assay_offers
    set -l words (commandline -opc) (commandline -ct)
    $words[1] --complete $words[2..-1] 2>/dev/null
end
complete -c assay -n 'count (__assay_offers) >/dev/null' -f -a '(__assay_offers)'
