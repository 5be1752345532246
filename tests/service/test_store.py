import errno
import json
import os
import time

import pytest

from survcore.errors import InputError
from survcore.progress import Epoch, Trial
from survcore.service.desk import KEEP_DAYS, Desk
from survcore.service.store import Store, event_line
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
    older.rename("../*Ünï*")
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
    for write in (lambda: create(store), lambda: run.rename("New")):
        with pytest.raises(OSError, match="No space"):
            write()
    assert sorted(store.folder.rglob("*")) == before
    assert run.record().name == "A run"


@pytest.mark.parametrize(("content", "message"), [('{"format": 2}', "newer"), ('{"form', "damaged"), ("[]", "damaged")])
def test_an_unreadable_run_says_why_and_can_be_deleted(store, content, message):
    run = create(store)
    (run.folder / "run.json").write_text(content)
    with pytest.raises(InputError, match=message):
        run.result()
    Desk(store).delete_run(run)
    assert not list(store.folder.glob("runs/*"))


def test_a_half_written_event_is_left_for_later(store):
    run = create(store)
    events = [Epoch(1, 9, {"loss": 0.5}), Trial(0, 3, {"layers": [4]}, 20, None, "failed")]
    run.events_file.write_text("".join(map(event_line, events)) + event_line(events[0])[:9])
    assert run.events() == events


def test_the_last_run_of_an_upload_takes_every_trace_of_it_along(store):
    desk = Desk(store)
    upload, other = desk.keep_upload("../ward.csv", b"Ada Byron"), desk.keep_upload("other.csv", b"someone else")
    desk.choose("tab", {"data.upload": upload.digest, "data.event": "Ada Byron"})
    desk.choose("other-tab", {"data.upload": other.digest})
    first, second = (create(store, desk.uploads_of("tab")) for _ in range(2))
    desk.choose("tab", {"run": first.id, f"patient.{first.id}": "Ada", "train.tune": True})

    desk.delete_run(first)
    assert desk.upload(upload.digest) == upload
    assert set(Desk(store).choices("tab")) == {"data.upload", "data.event", "train.tune"}
    desk.delete_run(second)
    assert desk.choices("tab") == {}
    assert not [path for path in store.folder.rglob("*") if path.is_file() and b"Ada" in path.read_bytes()]
    assert desk.upload_names() == {other.digest: "other.csv"}


def test_unused_uploads_expire_but_runs_do_not(store):
    desk = Desk(store)
    unused, used = desk.keep_upload("a.csv", b"a"), desk.keep_upload("b.csv", b"b")
    run = create(store)
    long_ago = time.time() - (KEEP_DAYS + 1) * 86400
    for path in store.folder.rglob("*"):
        os.utime(path, (long_ago, long_ago))
    desk.upload(used.digest)
    desk.tidy()
    assert (desk.upload(unused.digest), desk.upload(used.digest), store.runs()) == (None, used, [run])


def test_choices_still_work_on_a_full_disk(store, monkeypatch):
    desk = Desk(store)
    desk.choose("tab", {"model": "cox"})
    monkeypatch.setattr(os, "fsync", disk_full)
    desk.choose("tab", {"model": "deepsurv"})
    assert desk.choices("tab") == {"model": "deepsurv"}
    assert json.loads((store.folder / "workspaces" / "tab.json").read_text()) == {"model": "cox"}
