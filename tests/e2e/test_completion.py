"""Completion, through each shell's own machinery."""

import shutil
import subprocess

import pytest
from harness import BUILD

BASH = """source <(assay completion bash); read -ra COMP_WORDS <<<"$0"
COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); $(complete -p assay | cut -d ' ' -f 5) assay
printf '%s\\n' "${COMPREPLY[@]}" """
ZSH = """compdef() { completer=$1 }; compadd() { print -l -- ${(P)2} }; _files() {}
source <(assay completion zsh); words=(${=0}); CURRENT=$#words; $completer"""
FISH = "assay completion fish | source; complete -C $argv[1]"


@pytest.mark.parametrize(
    ("shell", "script"), [("bash", BASH), ("zsh", ZSH), ("fish", FISH)], ids=lambda text: text[:4]
)
@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("assay st", ["status", "stop"]),
        ("assay run --a", ["--accept-changes"]),
        ("assay completion z", ["zsh"]),
        ("assay run -- train --a", []),
    ],
)
def test_commands_and_flags_are_completed(project, shell, script, line, offers):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    env = project.env | {"PATH": f"{BUILD}/bin:{project.env['PATH']}", "HOME": str(project.folder)}
    output = subprocess.check_output(
        [shell, "-c", script, line], env=env, cwd=project.folder, text=True
    )
    assert output.split() == offers
