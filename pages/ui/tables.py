"""The one way in which a table is shown. Streamlit's own CSV export, which escapes no formula, is switched off."""

import re
from typing import Any

import pandas as pd
import streamlit as st

from pages.ui.downloads import download_table
from pages.ui.text import literal

MOST_SHOWN = 1000


def show_table(frame: pd.DataFrame, name: str = "", *, as_text: bool = False, **options: Any) -> None:
    """A grid that scrolls and sorts or, `as_text`, a short table of words that wrap.

    With a file `name`, a button below saves all its rows. `options` go to `st.dataframe`.
    """
    if as_text:
        # An interval stays on one line.
        cells = frame.map(lambda cell: literal(re.sub(r"(?<=\d) to (?=-?\d)", "\xa0to\xa0", str(cell))))
        st.table(cells.rename(columns=literal), border="horizontal", hide_index=True)
    else:
        st.dataframe(frame.head(MOST_SHOWN), hide_index=options.pop("hide_index", True), placeholder="", **options)
        if len(frame) > MOST_SHOWN:
            st.caption(f"The first {MOST_SHOWN:,} of {len(frame):,} rows are shown.")
    if name:
        download_table("CSV", frame, name, "This table, for a spreadsheet.", key=name, type="tertiary")
