import codecs
import csv
import re
from io import BytesIO, StringIO

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from survcore.export.tables import csv_bytes, csv_for_programs, file_name
from survcore.tables.formulas import unescaped

TEXTS = st.text('=+-@;,"\t\n a', min_size=1, max_size=6)


def rows(content, separator=","):
    return list(csv.reader(StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator))


def test_formulas_stay_text_in_a_spreadsheet():
    frame = pd.DataFrame({"=h": pd.Categorical(["=1+1", " @x", "-2.5", "-A1", "007"]), "n": [-1, 2, 3, 4, 5]})
    lines = csv_bytes(frame).decode("utf-8-sig").splitlines()
    assert lines == ["'=h,n", "'=1+1,-1", "' @x,2", "-2.5,3", "'-A1,4", "007,5"]
    assert frame.iloc[0, 0] == "=1+1"
    assert csv_for_programs(pd.DataFrame({"id": ["a;=1+1"], "n": 1})) == b'"id","n"\r\n"a;=1+1",1\r\n'


@settings(derandomize=True, deadline=None, max_examples=100)
@given(TEXTS, TEXTS)
@example(";=", ";")
@example("+ve nodes", "a;=1+1;")
def test_no_separator_starts_a_formula_and_the_text_can_be_read_back(first, second):
    content = csv_bytes(pd.DataFrame([[first, second]], columns=[first, second]))
    for separator in ",;\t":
        assert not any(re.match(r"\s*[=+\-@]", cell) for row in rows(content, separator) for cell in row)
    assert [list(map(unescaped, row)) for row in rows(content)] == [[first, second]] * 2


def test_excel_is_told_of_utf_8_and_programs_only_where_it_matters():
    plain, accented = pd.DataFrame({"name": ["Ann"]}), pd.DataFrame({"name": ["Zoë"]})
    assert csv_bytes(plain) == codecs.BOM_UTF8 + csv_for_programs(plain)
    assert csv_for_programs(accented) == csv_bytes(accented)
    assert pd.read_csv(BytesIO(csv_bytes(accented))).equals(accented)


def test_file_names_hold_no_path():
    assert file_name("../Risk: 5 years/<b>", "png") == "risk-5-years-b.png"
