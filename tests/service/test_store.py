import errno
import json
import os
import time

import pytest

from survcore.errors import InputError
from survcore.progress import Epoch, Trial
from survcore.service.store import Store, event_line
from survcore.service.user_files import KEEP_DAYS, UserFiles
from tests.runs.cohorts import small_cohort, small_plan


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def create(store, uploads=()):
    cohort = small_cohort()
    return store.create("A run", cohort, small_plan(cohort), uploads=uploads)


def disk_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_runs_are_listed_newest_first_and_keep_a_new_name(store):
    older, newer = create(store), create(store)
    older.amend(name="../*Ünï*")
    assert store.runs() == [newer, older]
    assert store.run(older.id).record().name == "../*Ünï*"
    assert older.plan() == small_plan(older.cohort())


def test_users_have_separate_stores_and_no_id_leads_out_of_one():
    ann, bob = Store.of("https://id.example ann"), Store.of("https://id.example ../bob")
    run = create(ann)
    assert ann.folder.parent == bob.folder.parent
    assert run not in bob.runs()
    with pytest.raises(InputError):
        bob.run(f"../../{ann.folder.name}/runs/{run.id}")


def test_a_failed_write_leaves_the_old_state(store, monkeypatch):
    run = create(store)
    before = sorted(store.folder.rglob("*"))
    monkeypatch.setattr(os, "fsync", disk_full)
    for write in (lambda: create(store), lambda: run.amend(name="New")):
        with pytest.raises(OSError, match="No space"):
            write()
    assert sorted(store.folder.rglob("*")) == before
    assert run.record().name == "A run"


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 99}', "newer"), ('{"form', "damaged"), ("[]", "damaged")]
)
def test_an_unreadable_run_says_why_and_can_be_deleted(store, content, message):
    run = create(store)
    (run.folder / "run.json").write_text(content)
    with pytest.raises(InputError, match=message):
        run.result()
    UserFiles(store).delete_run(run)
    assert not list(store.folder.glob("runs/*"))


def test_a_half_written_event_is_left_for_later(store):
    run = create(store)
    events = [Epoch(1, 9, {"loss": 0.5}), Trial(0, 3, {"layers": [4]}, 20, None, "failed")]
    run.events_file.write_text("".join(map(event_line, events)) + event_line(events[0])[:9])
    assert run.events() == events


def test_the_last_run_of_an_upload_takes_every_trace_of_it_along_and_nothing_else(store):
    files = UserFiles(store)
    upload, other = files.uploads.keep("../ward.csv", b"Ada Byron"), files.uploads.keep("other.csv", b"someone else")
    first, second = (create(store, [upload.digest]) for _ in range(2))
    kept = {"validate": {"upload": other.digest}, "train": {"tune": True}}
    data = {"data": {"upload": upload.digest, "event": "Ada Byron"}}
    files.workspaces.write("tab", (), kept | data | {"run": first.id, first.id: {"name": "Ada"}})

    files.delete_run(first)
    assert files.uploads.use(upload.digest) == upload
    assert UserFiles(store).workspaces.read("tab") == kept | data
    for _ in range(2):  # Another tab may ask again.
        files.delete_run(second)
    assert files.workspaces.read("tab") == kept
    assert not [path for path in store.folder.rglob("*") if path.is_file() and b"Ada" in path.read_bytes()]
    assert files.uploads.all() == [other]


def test_a_number_is_never_given_twice(store):
    store.delete(create(store))
    assert create(store).record().title == "Run 2: A run"


def test_unused_uploads_expire_but_runs_do_not(store):
    files = UserFiles(store)
    unused, used = files.uploads.keep("a.csv", b"a"), files.uploads.keep("b.csv", b"b")
    run = create(store)
    long_ago = time.time() - (KEEP_DAYS + 1) * 86400
    for path in store.folder.rglob("*"):
        os.utime(path, (long_ago, long_ago))
    files.uploads.use(used.digest)
    files.tidy()
    assert (files.uploads.use(unused.digest), files.uploads.all(), store.runs()) == (None, [used], [run])


def test_choices_still_work_on_a_full_disk(store, monkeypatch):
    workspaces = UserFiles(store).workspaces
    workspaces.write("tab", ("model",), "cox")
    monkeypatch.setattr(os, "fsync", disk_full)
    workspaces.write("tab", ("model",), "deepsurv")
    assert workspaces.read("tab") == {"model": "deepsurv"}
    assert json.loads((store.folder / "workspaces" / "tab.json").read_text()) == {"model": "cox"}
