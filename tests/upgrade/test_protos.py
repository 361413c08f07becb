"""The protos are compatible with the release's, on the wire and in generated code."""

from tests.upgrade.builds import NEW, OLD, run


def test_buf_finds_no_breaking_change():
    assert run("buf", "breaking", NEW.source / "proto", "--against", OLD.source / "proto") == ""
