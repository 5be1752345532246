"""The dashboard's pages. Start it with `survcore` or `streamlit run app.py`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from pages.ui.access import Gate
from pages.ui.server import import_libraries, lifespan, show_error

IMAGES = Path(__file__).parent / "pages" / "ui"
PAGES = {
    "": [
        ("data", "Data", "table_view"),
        ("train", "Train", "model_training"),
        ("results", "Results", "monitoring"),
        ("patient", "Patient", "person"),
    ],
    "More": [
        ("predict", "Predict", "groups"),
        ("explore", "Explore", "insights"),
        ("research", "Research", "science"),
        ("validate", "Validate", "fact_check"),
        ("runs", "Runs", "history"),
    ],
}


def dashboard() -> None:
    # Set before the pages, whose icons the browser would otherwise fetch from Google for the tab.
    st.set_page_config(page_icon=IMAGES / "icon.svg", layout="wide", initial_sidebar_state=200)
    st.logo(IMAGES / "logo.svg", icon_image=IMAGES / "icon.svg", size="large")
    sections = {
        section: [st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:") for name, title, icon in pages]
        for section, pages in PAGES.items()
    }
    page = st.navigation(sections, expanded=True)
    st.set_page_config(f"{page.title} · survcore")
    with st.spinner("Starting…"):
        import_libraries()
    page.run()


app = st.App(dashboard, lifespan=lifespan, middleware=[Middleware(Gate)], on_script_error=show_error)

if __name__ == "__main__":  # Streamlit's AppTest runs this file as a plain script.
    dashboard()
