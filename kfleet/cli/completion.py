"""`kfleet completion`: a small script for the shell, which asks this verb for the candidates."""

from enum import StrEnum
from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.text import say

app = new_app()


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"
    KUBECTL = "kubectl"


# With no candidate, each falls back to the names of files.
_SCRIPTS = {
    Shell.BASH: """\
_kfleet() {
  local IFS=$'\\n' word
  COMPREPLY=()
  while read -r word; do COMPREPLY+=("$(printf %q "$word")"); done \\
    < <(kfleet completion bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _kfleet kfleet""",
    Shell.ZSH: """\
#compdef kfleet
_kfleet() {
  local -a found=(${(f)"$(kfleet completion zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _kfleet kfleet""",
    Shell.FISH: """\
function __kfleet
    set -l current (commandline -ct)
    kfleet completion fish -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c kfleet -a '(__kfleet)'""",
    Shell.KUBECTL: """\
#!/bin/sh
kfleet completion kubectl -- "$@" 2>/dev/null
echo :0""",
}


@command(
    app,
    "source <(kfleet completion bash)",
    "kfleet completion fish > ~/.config/fish/completions/kfleet.fish",
    "kfleet completion kubectl > ~/bin/kubectl_complete-kfleet   # and make it executable",
)
def completion(
    shell: Annotated[Shell, typer.Argument(metavar="SHELL", help="bash, zsh, fish or kubectl.")],
    words: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="WORD")] = None,
) -> None:
    """Print the script that completes verbs, flags and the names of jobs and queues."""
    if not words:
        print(_SCRIPTS[shell])
        return
    from kfleet.cli.candidates import candidates

    for word in candidates(words):
        say(word)
