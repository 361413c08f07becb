"""Code that compiled against the release's headers compiles against the new ones."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.upgrade.builds import NEW, OLD
from tests.upgrade.clang import Clang, includes, installed_headers
from tests.upgrade.consumer import compile_project, configure, exported_targets, write_project
from tests.upgrade.declarations import declared_names

HEADERS = installed_headers(OLD)
# `buf breaking` covers the names in generated headers.
WRITTEN = [header for header in HEADERS if not header.endswith(".pb.h")]


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    # In the release, this one does not compile after paillier_layout.h.
    ordered = sorted(WRITTEN, key=lambda header: header != "core/tensor/product.h")
    found = declared_names(Clang(OLD, tmp_path_factory.mktemp("old")), OLD, ordered)
    assert [header for header in WRITTEN if not found[header]] == []
    return found


@pytest.fixture(scope="module")
def clang(tmp_path_factory):
    return Clang(NEW, tmp_path_factory.mktemp("new"))


def use_of(headers, names):
    """Code that includes the headers, and names all that they declared."""
    used = sorted({name for header in headers for name in names.get(header, [])})
    lines = [f"namespace use{number} {{ using {name}; }}\n" for number, name in enumerate(used)]
    return includes(headers) + "".join(lines)


def test_all_headers_compile_together_with_their_names(names, tmp_path):
    files = {"all.cc": use_of(HEADERS, names)}
    configure(write_project(tmp_path / "source", files, exported_targets(OLD)), tmp_path / "build")
    compile_project(tmp_path / "build")


def test_each_header_compiles_alone_with_its_names(clang, names):
    # Headers with one text, such as those that forward to one place, are parsed once.
    alike = {}
    for header in WRITTEN:
        alike.setdefault((NEW.include / header).read_text(), []).append(header)

    def errors(headers):
        merged = {headers[0]: [name for header in headers for name in names[header]]}
        return clang.errors(use_of(headers[:1], merged))

    with ThreadPoolExecutor(2) as pool:
        assert "".join(pool.map(errors, alike.values())) == ""


@pytest.mark.parametrize("folder", ["server", "client", "client/report", "client/commands"])
def test_the_releases_programs_compile_with_the_new_core(clang, folder, tmp_path):
    """They use most members and signatures. The copy has no core/ to find in place of the new."""
    for program in ("server", "client"):
        shutil.copytree(OLD.source / program, tmp_path / program)
    code = includes(sorted((tmp_path / folder).glob("*.cc")))
    assert code
    assert clang.errors(code, f"-iquote{tmp_path}", '-DCLEAVE_VERSION="0"') == ""
