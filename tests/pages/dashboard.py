"""Use the dashboard without a browser, through Streamlit's AppTest. The `tab` fixture gives a `Tab`."""

import threading
from pathlib import Path

from streamlit.testing.v1 import AppTest

from pages.ui.data.cohort import settle
from pages.ui.train.settings import open_run
from pages.ui.workspace import Workspace
from survcore.data.examples import EXAMPLES
from survcore.parallel import using
from survcore.service.jobs import Status
from survcore.service.naming import headline
from survcore.service.store import Ending, Store
from survcore.service.worker import attempt

APP = Path(__file__).parents[2] / "app.py"


class JobsOnTheSpot:
    """Carries out a run as it is submitted, so that no worker process need start."""

    def submit(self, run):
        run.reopen()
        with using(workers=1):
            ending = attempt(run, threading.Event())
        if not run.ending():
            run.end(ending)

    def status(self, run):
        ending = run.ending()
        return Status(ending.state, ending.reason, headline=ending.headline) if ending else Status("running")

    def cancel(self, run):
        if run.exists() and not run.ending():
            run.end(Ending(state="cancelled"))


def keep_result(store, result, name="A run", uploads=()):
    """A finished run in `store`, from a result that was trained elsewhere."""
    run = store.create(name, result.cohort, result.plan, uploads=uploads)
    run.save(result)
    run.end(Ending(state="finished", headline=headline(result)))
    return run


class Tab:
    """One browser tab. Set things up through `ws` and `state`, then `go` to a page and use it by its labels."""

    def __init__(self, name="0123456789ab"):
        self.ws = Workspace(Store.of(), name)
        self.state, self.app, self.page, self.opened = self.ws.state, None, "data", {}

    def take_example(self, key="lung"):
        self.ws.release(self.state.data)
        self.state.data.example.set(key)
        settle(self.ws, EXAMPLES[key].spec)

    def show(self, result, **about):
        """Open a run that holds `result`."""
        run = keep_result(self.ws.store, result, **about)
        open_run(self.ws, run)
        return run

    def upload(self, section, frame, name="table.csv"):
        """Give a section, such as `state.validate`, a data frame or a file's bytes."""
        self.ws.keep_upload(section, name, frame if isinstance(frame, bytes) else frame.to_csv(index=False).encode())
        return self.ws.upload(section)

    def go(self, page, **opened):
        """`opened` gives, by their keys, the open tab of a set of tabs or True for an expander."""
        if self.app is None:
            self.app = AppTest.from_file(APP, default_timeout=120)
            self.app.query_params["workspace"] = self.ws.name
        self.page, self.opened = page, opened
        self.app.switch_page(f"pages/{page}.py")
        return self.redraw()

    def reload(self):
        self.app = None
        return self.go(self.page, **self.opened)

    def redraw(self):
        for key, value in self.opened.items():
            self.app.session_state[key] = value
        self.app.run()
        assert not self.app.exception
        assert "Something went wrong" not in self.text, self.text
        return self

    @property
    def text(self):
        """All the words on the page, without Markdown's escapes."""
        kinds = ("markdown", "caption", "subheader", "text", "info", "warning", "error", "success", "code", "toast")
        words = "\n".join(element.value for kind in kinds for element in self.app.get(kind))
        return words.replace("\\", "").replace("\u2060", "")

    def widget(self, label, nth=0):
        labelled = [each for each in self.app.main if each.type != "expander" and hasattr(each, "label")]
        return [each for each in labelled if each.label.replace("\\", "") == label][nth]

    def set(self, label, value, nth=0):
        self.widget(label, nth).set_value(value)
        return self.redraw()

    def click(self, label, nth=0):
        self.widget(label, nth).click()
        return self.redraw()

    def download(self, label, nth=0, *, pick=None):
        """The file that the button gives, or the menu's entry that starts with `pick`; None if there is none.

        It has a `name` and `contents`.
        """
        control = self.widget(label, nth)
        control.click(next(each for each in control.options if each.startswith(pick))) if pick else control.click()
        parcels = self.redraw().app.session_state["screen"].parcels
        return parcels.pop() if parcels else None
