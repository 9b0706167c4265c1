# The command lists what may come next. Where it lists nothing, fish offers files.
function __equirun_choices
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l current (commandline --current-token --cut-at-cursor)
    $words[1] __complete $words[2..] "$current" 2>/dev/null
end
complete --command equirun --condition 'count (__equirun_choices) >/dev/null' --no-files --arguments '(__equirun_choices)'
