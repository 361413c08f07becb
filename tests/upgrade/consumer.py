"""Builds CMake projects against an installed Cleave, as a user of the library does."""

import os
import re
from pathlib import Path

from tests.upgrade.builds import NEW, run

CMAKE_CACHE = dict(
    re.findall(r"^(\w+):\w+=(.*)$", (NEW.source / "build" / "CMakeCache.txt").read_text(), re.M)
)
# It has the compiler and the libraries that built Cleave.
ENVIRONMENT = Path(CMAKE_CACHE["CMAKE_COMMAND"]).parents[1]
VARIABLES = {
    "PATH": f"{ENVIRONMENT / 'bin'}:{os.defpath}",
    "CXX": CMAKE_CACHE["CMAKE_CXX_COMPILER"],
    "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
    "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
    "CCACHE_DIR": os.environ["CCACHE_DIR"],
}


def configure(source, folder, build=NEW):
    search = f"-DCMAKE_PREFIX_PATH={build.prefix};{ENVIRONMENT}"
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", search, env=VARIABLES)


def compile_project(folder):
    run("cmake", "--build", folder, "--parallel", "2", env=VARIABLES)


def exported_targets(build):
    text = (build.prefix / "lib" / "cmake" / "cleave" / "cleave-targets.cmake").read_text()
    return re.findall(r"^add_library\((cleave::\w+) ", text, re.M)


def write_project(folder, files, targets):
    """A project that compiles `files`, which are texts by name, with `targets`."""
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(cleave 0.1 CONFIG REQUIRED)
add_library(user OBJECT {" ".join(files)})
target_compile_definitions(user PRIVATE NDEBUG)
target_link_libraries(user PRIVATE {" ".join(targets)})
""")
    return folder
