"""Finds the names that a build's headers declare at namespace scope."""

import collections
import json
from pathlib import Path

from tests.upgrade.clang import includes

# These bring no name of their own.
NAMELESS = {"ClassTemplateSpecializationDecl", "CXXDeductionGuideDecl", "UsingDirectiveDecl"}


def parse(text):
    """Clang leaves out a location's file where it is that of the location before."""
    file = None

    def complete(node):
        nonlocal file
        if "offset" in node:
            file = node.setdefault("file", file)
        return node

    return json.loads(text, object_hook=complete)


def walk(namespace, scope):
    """Each declaration's file and qualified name."""
    for node in namespace.get("inner", []):
        name = node.get("name")
        if node["kind"] == "NamespaceDecl":
            yield from walk(node, f"{scope}::{name}")
            continue
        # A member that is defined outside its class has the class as its parent.
        if name and node["kind"] not in NAMELESS and "parentDeclContextId" not in node:
            yield node["loc"].get("expansionLoc", node["loc"])["file"], f"{scope}::{name}"
        if node["kind"] == "EnumDecl" and "scopedEnumTag" not in node:
            yield from walk(node, scope)


def declared_names(clang, build, headers):
    """The names in namespace cleave that each of `headers` declares."""
    names = collections.defaultdict(set)
    for node in parse(clang.syntax_trees(includes(headers))).get("inner", []):
        if node["kind"] == "NamespaceDecl" and node.get("name") == "cleave":
            for file, name in walk(node, "::cleave"):
                names[str(Path(file).relative_to(build.include))].add(name)
    return {header: sorted(names[header]) for header in headers}
