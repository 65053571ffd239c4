"""Fetching the jars from a mirror on loopback."""

import hashlib

import pytest

from kgstore import ServerError
from kgstore.server import jars


@pytest.fixture
def mirrored(web, tmp_path, monkeypatch):
    """The file behind the only pinned jar, on a loopback mirror."""
    folder, address = web.folder, web.address
    served = folder / "org" / "example" / "tool" / "1.0" / "tool-1.0.jar"
    served.parent.mkdir(parents=True)
    served.write_bytes(b"sound")
    jar = jars.Jar("org.example", "tool", "1.0", "", hashlib.sha256(b"sound").hexdigest())
    monkeypatch.setattr(jars, "pinned", lambda: [jar])
    monkeypatch.setenv("KGSTORE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("KGSTORE_MAVEN_MIRROR", address)
    return served


def test_a_damaged_jar_is_fetched_again_and_a_sound_one_needs_no_network(mirrored):
    (cached,) = jars.install().rglob("*.jar")
    cached.write_bytes(b"so")
    jars.install()
    assert cached.read_bytes() == b"sound"
    mirrored.unlink()
    assert list(jars.install().rglob("*.jar")) == [cached]


@pytest.mark.parametrize(
    ("content", "message"), [(b"forged", "wrong SHA-256"), (None, "Cannot fetch tool 1.0")]
)
def test_a_mirror_with_a_wrong_jar_or_none(mirrored, tmp_path, content, message):
    mirrored.write_bytes(content) if content else mirrored.unlink()
    with pytest.raises(ServerError, match=message):
        jars.install()
    assert not list((tmp_path / "cache").rglob("*.jar"))


def test_a_jar_takes_one_request_and_others_may_read_it(mirrored, web):
    (cached,) = jars.install().rglob("*.jar")
    assert web.requests == ["/org/example/tool/1.0/tool-1.0.jar"]
    assert cached.stat().st_mode & 0o044 == 0o044


def test_a_short_wait_that_the_mirror_asks_for_is_announced_and_kept(mirrored, web, caplog):
    web.waits.append("1")
    with caplog.at_level("INFO", "kgstore"):
        assert list(jars.install().rglob("*.jar"))
    assert "Trying again in 1 s" in caplog.text


@pytest.mark.parametrize("waits", [["3600"], ["0"] * 4], ids=["long", "again and again"])
def test_a_mirror_that_limits_requests_is_named_as_the_cause(mirrored, web, monkeypatch, waits):
    web.waits.extend(waits)
    monkeypatch.setenv("KGSTORE_MAVEN_MIRROR", web.address.replace("//", "//me:secret@"))
    with pytest.raises(ServerError, match=r"limiting requests.*or copy") as refusal:
        jars.install()
    assert "secret" not in str(refusal.value)
    assert list(jars.install().rglob("*.jar")), "trying again helps"
