"""Formats, held to what their libraries and their own manuals say."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from openpyxl import Workbook
from openpyxl.styles import PatternFill

from survcore.errors import InputError
from survcore.export.tables import csv_bytes
from survcore.tables import limits
from survcore.tables.options import ReadOptions
from survcore.tables.reading import read_table
from tests.data.tables import csv, patients

WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
DAYS_SINCE_1960, SECONDS_SINCE_1582 = 22170, (22170 + 137775) * 86400  # both 12 September 2020


@pytest.fixture
def saved(tmp_path):
    def save(kind, columns, **options):
        WRITERS[kind](pd.DataFrame(columns), str(tmp_path / "file"), **options)
        return (tmp_path / "file").read_bytes()

    return save


@pytest.mark.parametrize(
    ("kind", "display", "number", "expected"),
    [
        *(("dta", each, DAYS_SINCE_1960, "2020-09-12") for each in ("%td", "%tdnn/dd/CCYY", "%-tdDD_Mon_YY", "%dD_m")),
        ("dta", "%tcDDmonCCYY_HH:MM", (DAYS_SINCE_1960 + 0.5) * 86_400_000, "2020-09-12T12:00"),
        *(("xpt", each, DAYS_SINCE_1960, "2020-09-12") for each in ("WORDDATE18.", "DATE9.", "MONYY7.", "YYMMDD10.")),
        ("xpt", "DTDATE9.", DAYS_SINCE_1960 * 86400, "2020-09-12"),
        ("xpt", "TIME8.", 36 * 3600, 36),
        ("xpt", "BEST12.", 22170, 22170),
        *(("sav", each, SECONDS_SINCE_1582, "2020-09-12") for each in ("EDATE10", "MOYR8", "DATETIME20")),
        ("sav", "TIME8", 36 * 3600, 36),
        ("sav", "DTIME11", 36 * 3600, 1.5),
    ],
)
def test_dates_and_durations_are_read_whatever_their_display_format(saved, kind, display, number, expected):
    file = saved(kind, {"x": [float(number), np.nan], "age": [50.0, 60]}, variable_format={"x": display})
    column = read_table(file).frame["x"]
    assert column.iloc[0] == expected
    assert pd.isna(column.iloc[1])


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_labels_survive_a_minus_sign_and_a_stray_code(saved, kind):
    columns = {"er": [0, 0, 9], "sex": [1, 2, 7], "pain": [0, 4, 10]}
    labels = {"er": {0: "-", 1: "+", 9: "N/A"}, "sex": {1: "male", 2: "female"}, "pain": {0: "none", 10: "worst"}}
    frame = read_table(saved(kind, columns, variable_value_labels=labels)).frame.astype(object).fillna("gap")
    assert frame.to_dict("list") == {"er": ["-", "-", "gap"], "sex": ["male", "female", "7"], "pain": [0, 4, 10]}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_gives_its_columns_their_labels(saved, kind):
    file = saved(kind, {"tsize": [1.0], "age": [2.0]}, column_labels={"tsize": "Tumour size (mm)"})
    assert read_table(file).detected.labels == {"tsize": "Tumour size (mm)"}


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_a_transport_file_names_no_encoding(saved, encoding):
    unit = "µmol/L".encode(encoding)
    file = saved("xpt", {"UNIT": ["x" * len(unit)], "AVAL": [2.5]}, column_labels={"AVAL": "x" * len(unit)})
    table = read_table(file.replace(b"x" * len(unit), unit))
    assert (table.detected.labels["AVAL"], table.frame["AVAL"].iloc[0]) == ("µmol/L", 2.5)
    assert table.frame["UNIT"].iloc[0] == "\N{GREEK SMALL LETTER MU}mol/L"


@pytest.mark.parametrize("kind", ["xls", "ods", "xlsx"])
def test_a_workbook_as_libreoffice_saves_it(kind):
    table = read_table(file := Path(__file__).parent / "from_libreoffice" / f"ward.{kind}")
    assert table.detected.sheet == "Patients"  # not the larger one, which is hidden
    assert len(read_table(file, ReadOptions(sheet="Old")).frame) == 39
    first = table.frame.iloc[0]
    assert first[:4].tolist() == ["000", "2020-01-01", "2021-03-04", "2022-01-02 10:30:00"]
    assert table.frame["Stay"].tolist() == [0.5, 1, 1.5, 2, 2.5, 3]
    assert table.detected.unknown["Died"].tolist() == [4, 7]


def test_a_far_cell_counts_only_if_it_is_filled():
    def with_far_cell(value):
        book = Workbook()
        for row in [["a", "b"], [1, 2], [3, 4]]:
            book.active.append(row)
        book.active["XFD1000000"].fill = PatternFill("solid", fgColor="FFFF00")
        book.active["XFD1000000"] = value
        book.save(file := io.BytesIO())
        return file.getvalue()

    assert read_table(with_far_cell(None)).frame.shape == (2, 2)
    with pytest.raises(InputError, match="cells; the limit"):
        read_table(with_far_cell("x"))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("cp1252", word) for word in ("é", "Genève", "años", "BMI (kg/m²)", "São Paulo", "Größe", "Tromsø", "µg/l")),
        ("cp1250", "Płeć"),
        ("cp1250", "zemřel"),
        ("cp1251", "умер"),
        ("gb18030", "年龄"),
        ("cp932", "東京都"),
        ("cp949", "사망"),
    ],
)
def test_one_word_in_any_alphabet_is_read_and_shown(encoding, words):
    table = read_table(csv(patients().drop(columns="town").rename(columns={"age": words}), encoding))
    assert words in table.frame.columns
    assert words.split("/")[-1] in str(table.detected)


def test_exactly_the_most_patients_are_accepted(monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 1000)
    assert len(read_table(b"Export\n\na,b\n" + b"1,2\n" * 1000 + b"\n").frame) == 1000


def test_our_own_exports_read_back():
    frame = pd.DataFrame({"+ve nodes": [1.0, 2.0], "ER": ["+ve", "-ve"], "HER2": ["+", "-"]})
    assert read_table(csv_bytes(frame)).frame.to_dict("list") == frame.to_dict("list")


BELOW = "P02,male,5,40\nP03,female,7.5,38\nP04,male,12,41\n"


@pytest.mark.parametrize(
    "file",
    [
        "ID,sex,crp,albumin\nP01,other,pending,not done\n" + BELOW,
        "Name,sex,crp,albumin\nAlice,female,pending,haemolysed\n" + BELOW,
        "crp,albumin\npending,pending\n5,40\n7.5,38\n12,41\n",
    ],
)
def test_a_first_patient_with_words_for_values_is_kept(file):
    assert read_table(file.encode()).frame["crp"].tolist() == ["pending", "5", "7.5", "12"]


def test_rows_of_labels_and_units_are_kept_as_such():
    table = read_table(
        f"ID,sex,crp,alb\nPatient,Sex at birth,C-reactive protein,Albumin\n,,(mg/l),g/L\n{BELOW}".encode()
    )
    assert table.frame["crp"].tolist() == [5, 7.5, 12]
    assert table.detected.units == {"crp": "mg/l", "alb": "g/L"}
    assert table.detected.labels["crp"] == "C-reactive protein"


def test_a_doubtful_first_row_is_asked_about():
    file = b"crp,albumin\npending,not done\n5,40\n7.5,38\n12,41\n"
    with pytest.raises(InputError, match=r"Row 2 has words.*“pending”"):
        read_table(file)
    assert [len(read_table(file, ReadOptions(first_row=each)).frame) for each in ("patient", "description")] == [4, 3]


def test_a_comment_row_that_says_the_names_in_words_gives_the_labels():
    body = "#NUMBER\tNUMBER\nOS_MONTHS\tAGE\n12\t60\n30\t71\n"
    labelled = read_table(f"#Survival (months)\tAge at diagnosis\n{body}".encode())
    assert labelled.detected.labels == {"OS_MONTHS": "Survival (months)", "AGE": "Age at diagnosis"}
    assert read_table(f"#Exported by\tthe registry\n{body}".encode()).detected.labels == {}
