"""Records what a release's users rely on, in a folder named for its version. test_releases.py then holds us to it.

Usage, at a release, with its package importable: record.py COMMAND CHECKOUT
"""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import equirun

EXAMPLE = re.compile(r"^```(?:sh|console|python|cpp)\n.*?^```\n", re.S | re.M)


def flags(command, *path):
    """Lines such as "lda fit --json", and for a flag with a value "lda fit --math=" and "lda fit --math=fast"."""

    def output(*words):
        return subprocess.check_output([command, *words], text=True)

    def offered(*typed):
        return [line.split("\t")[0] for line in output("__complete", *path, *typed).splitlines()]

    for short, flag in re.findall(r"^  (?:(-\w),)?(--[a-z0-9-]+)", output(*path, "--help"), re.M):
        takes_value = not offered(flag, "--help")
        endings = ["=", *(f"={value}" for value in offered(flag, ""))] if takes_value else [""]
        yield from (" ".join([*path, flag + ending]) for ending in endings)
        if short:
            yield " ".join([*path, f"{short},{flag}"])
    if path != ("compare",):  # It offers every other command.
        for inner in offered(""):
            yield from flags(command, *path, inner)


def python_names():
    """Lines such as "LDA.fit", for each parameter "LDA.fit(X)", and if it can go by position "LDA.fit(1: X)"."""

    def parameters(name, function):
        for place, each in enumerate(inspect.signature(function).parameters.values()):
            if each.name != "self":
                yield f"{name}({place}: {each.name})" if each.kind <= each.POSITIONAL_OR_KEYWORD else ""
                yield f"{name}({each.name})"

    for name in equirun.__all__:
        public = getattr(equirun, name)
        yield name
        if inspect.isfunction(public) or hasattr(public, "get_params") or hasattr(public, "__match_args__"):
            yield from filter(None, parameters(name, public))
        own = [base for base in getattr(public, "__mro__", ()) if base.__module__.startswith("equirun")]
        for key in sorted({key for base in own for key in vars(base) if key[0] != "_"}):
            member = inspect.getattr_static(public, key)
            if "sklearn" not in type(member).__module__:
                yield f"{name}.{key}"
                if inspect.isroutine(getattr(public, key)):
                    yield from filter(None, parameters(f"{name}.{key}", getattr(public, key)))


def record(command, checkout):
    folder = Path(__file__).with_name(equirun.__version__)
    folder.mkdir()
    pages = [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))]
    examples = {page.name: "".join(EXAMPLE.findall(page.read_text())) for page in pages}
    (folder / "examples.md").write_text(
        "\n".join(f"<!-- {name} -->\n{text}" for name, text in examples.items() if text)
    )
    (folder / "flags.txt").write_text("".join(f"{line}\n" for line in flags(command)))
    (folder / "python.txt").write_text("".join(f"{line}\n" for line in python_names()))
    for source in checkout.glob("docs/kmeans/kmeans.*"):
        shutil.copy(source, folder)


if __name__ == "__main__":
    record(sys.argv[1], Path(sys.argv[2]))
