"""Parses C++ against an installed Cleave, quickly enough to do so for each header."""

import json
import re
import shlex
import subprocess

from tests.upgrade.builds import run
from tests.upgrade.consumer import ENVIRONMENT, configure, exported_targets, write_project


def includes(headers):
    return "".join(f'#include "{header}"\n' for header in headers)


def installed_headers(build):
    return sorted(str(path.relative_to(build.include)) for path in build.include.rglob("*.h"))


def library_headers(build):
    """What the installed headers include of other libraries, other than the standard one."""
    texts = [path.read_text() for path in build.include.rglob("*.h")]
    names = {name for text in texts for name in re.findall(r'^#include ["<](.+)[">]', text, re.M)}
    return sorted(
        name
        for name in names
        if "/" in name and not name.endswith(".inc") and not (build.include / name).exists()
    )


def compile_flags(build, folder):
    """Those that CMake gives a user of the build's targets."""
    targets = [*exported_targets(build), "spdlog::spdlog"]
    configure(write_project(folder / "source", {"empty.cc": ""}, targets), folder / "build", build)
    [entry] = json.loads((folder / "build" / "compile_commands.json").read_text())
    words = shlex.split(entry["command"])
    # The environment's GCC searches this folder unasked, so CMake leaves it off the command. It has
    # to come before that of clang's own environment, which holds other versions of the libraries.
    return [*words[1 : words.index("-o")], "-std=c++20", f"-I{ENVIRONMENT / 'include'}"]


class Clang:
    """Precompiles the headers of other libraries, which take nearly all the time."""

    def __init__(self, build, folder):
        # Code from stdin would find the checkout's headers, if that were the working folder.
        self.folder = folder
        self.command = ["clang++", "-w", *compile_flags(build, folder)]
        header, compiled = folder / "libraries.h", folder / "libraries.pch"
        header.write_text(includes(library_headers(build)))
        precompile = ["-c", "-fpch-instantiate-templates", "-xc++-header"]
        run(*self.command, *precompile, header, "-o", compiled)
        self.command += ["-include-pch", compiled, "-fsyntax-only", "-xc++", "-"]

    def errors(self, code, *flags):
        """Empty if `code` compiles."""
        result = subprocess.run(
            [*self.command, *flags], input=code, capture_output=True, text=True, cwd=self.folder
        )
        return "" if result.returncode == 0 else result.stderr or "clang++ failed"

    def syntax_trees(self, code):
        """The declarations of `code`, as clang's JSON."""
        assert self.errors(code) == ""
        return run(*self.command, "-Xclang", "-ast-dump=json", input=code, cwd=self.folder)
