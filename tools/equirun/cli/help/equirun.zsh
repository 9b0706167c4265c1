#compdef equirun
# The command lists what may come next, with a tab before each description.
local -a choices
choices=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if ((${#choices})); then
  choices=("${(@)${(@)choices//:/\\:}/$'\t'/:}")
  _describe -t choices equirun choices
else
  compset -P '--*='
  _files
fi
