"""Nothing that exists is lost, and links, pipes, devices and modes are respected."""

import gzip
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reopt.support.errors import InputError
from reopt.support.files import read_bytes, write_bytes, write_folder, written_whole

OLD = {"a.txt": b"old", "b/c.txt": b"old"}
NEW = dict.fromkeys(OLD, b"new")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def content(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def test_a_link_stays_and_its_private_target_stays_private(tmp_path):
    (target := tmp_path / "target").touch(0o640)
    (link := tmp_path / "link").symlink_to(target)
    with written_whole(link) as draft:
        draft.write_bytes(b"new")
        assert mode(draft) == 0o600
    assert link.is_symlink()
    assert (target.read_bytes(), mode(target)) == (b"new", 0o640)


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    write_bytes(tmp_path / "a", b"old")
    with pytest.raises(KeyboardInterrupt), written_whole(tmp_path / "a") as draft:
        draft.write_bytes(b"half")
        raise KeyboardInterrupt
    assert content(tmp_path) == {"a": b"old"}


def test_a_pipe_is_written_to_and_read_from(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(read_bytes, pipe)
        write_bytes(pipe, b"new")
        assert reading.result(10) == b"new"
    assert pipe.is_fifo()


def test_a_device_is_written_to(tmp_path):
    first, second = os.openpty()
    write_bytes(terminal := Path(os.ttyname(second)), b"new")
    assert (os.read(first, 3), terminal.is_char_device()) == (b"new", True)
    os.close(first), os.close(second)


def test_a_log_that_is_our_own_output_is_added_to(tmp_path):
    (log := tmp_path / "log").write_bytes(b"old ")
    code = f"from reopt.support.files import write_bytes; write_bytes({str(log)!r}, b'new')"
    with log.open("ab") as output:
        subprocess.run([sys.executable, "-c", code], stdout=output, check=True)
    assert log.read_bytes() == b"old new"


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    write_bytes(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # Root may write to any file.
    with pytest.raises(InputError, match="read-only"):
        write_bytes(tmp_path / "a", b"new")
    assert content(tmp_path) == {"a": b"old"}


def test_inflating_stops_at_the_limit(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(2**22)) + b"never reached")
    with pytest.raises(InputError, match="the limit is 1 MiB"):
        read_bytes(tmp_path / "a.gz", 2**20)


def test_a_folder_behind_a_link_is_replaced_and_keeps_its_modes(tmp_path):
    write_folder(folder := tmp_path / "out", OLD)
    folder.chmod(0o750), (folder / "a.txt").chmod(0o600)
    (link := tmp_path / "link").symlink_to(folder)
    write_folder(link, NEW)
    assert (content(folder), mode(folder), mode(folder / "a.txt")) == (NEW, 0o750, 0o600)
    assert link.is_symlink() and set(tmp_path.iterdir()) == {link, folder}


@pytest.mark.parametrize(
    "add",
    [
        lambda folder: (folder / "empty").mkdir(),
        lambda folder: (folder / ".notes").touch(),
        lambda folder: (folder / "pictures").symlink_to(folder.parent),
        lambda folder: (folder / "a.txt").unlink() or (folder / "a.txt").symlink_to("b/c.txt"),
    ],
)
def test_a_folder_with_anything_else_in_it_is_left_alone(add, tmp_path):
    write_folder(folder := tmp_path / "out", OLD)
    add(folder)
    before = sorted(folder.iterdir())
    with pytest.raises(InputError, match="no part of this output"):
        write_folder(folder, NEW)
    assert sorted(folder.iterdir()) == before and (folder / "a.txt").read_bytes() == b"old"


def test_the_working_folder_is_filled_and_never_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(".", OLD)
    assert content(Path()) == OLD
    with pytest.raises(InputError, match="working folder"):
        write_folder(".", NEW)


_KILLED = """
import os, sys
from reopt.support.files import write_folder
steps = iter(range(int(sys.argv[2])))
def step(event, arguments):
    if event in ("open", "os.rename", "os.remove", "os.rmdir") and next(steps, None) is None:
        os._exit(9)
sys.addaudithook(step)
write_folder(sys.argv[1], dict.fromkeys(["a.txt", "b/c.txt"], b"new"))
"""


def test_a_kill_at_any_step_leaves_a_whole_folder(tmp_path):
    missing = 0
    for steps in range(7):
        write_folder(folder := tmp_path / str(steps) / "out", OLD)
        assert subprocess.run([sys.executable, "-c", _KILLED, folder, str(steps)]).returncode == 9
        if folder.exists():
            assert content(folder) in (OLD, NEW)
        else:  # Between the two renames, both lie beside it under hidden names.
            missing += 1
            assert sorted(map(content, folder.parent.iterdir()), key=str) == [NEW, OLD]
    assert missing == 1 and content(folder) == NEW
