import gzip
import io
import zipfile
from csv import QUOTE_ALL, QUOTE_MINIMAL
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from survcore.errors import InputError
from survcore.questions import OpenQuestions
from survcore.tables import limits
from survcore.tables.options import ReadOptions
from survcore.tables.reading import read_table
from tests.data.tables import cohort, csv, patients, with_cells

CLEAN = patients()


def workbook(sheets, **options):
    with pd.ExcelWriter(file := io.BytesIO()) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, **options)
    return file.getvalue()


def grouped(thousands, decimal):
    marks = str.maketrans(",.", thousands + decimal)
    return CLEAN.assign(platelets=[f"{value:,.2f}".translate(marks) for value in CLEAN["platelets"]])


def below_header(line):
    return csv(CLEAN).replace(b"\n", b"\n" + line + b"\n", 1)


DIALECTS = {
    "semicolons and decimal commas": lambda: csv(CLEAN, sep=";", decimal=","),
    "quoted decimal commas": lambda: csv(CLEAN, decimal=","),
    "thousands commas": lambda: csv(grouped(",", ".")),
    "thousands points": lambda: csv(grouped(".", ","), sep=";", decimal=","),
    "thousands spaces": lambda: csv(grouped("\u202f", ","), sep="\t", decimal=","),
    "spaces between cells": lambda: csv(CLEAN, sep=" "),
    "old Mac line ends": lambda: csv(CLEAN, lineterminator="\r"),
    "gzip": lambda: gzip.compress(csv(CLEAN)),
    "title": lambda: b"Registry export\nCreated,2024-01-05\n\n" + csv(CLEAN),
    "comments": lambda: b"#ID,Days,Died,Age,Kg,Count,Place\n#1,1,1,1,1,1,1\n" + csv(CLEAN),
    "commented header": lambda: b"#" + csv(CLEAN),
    "group names": lambda: b",Outcome,Outcome,Body,Body,Blood,Home\n" + csv(CLEAN),
    "units": lambda: below_header(b",days,,years,kg,per ml,"),
    "units that are only dashes": lambda: below_header(b",-,-,-,-,-,"),
    "empty rows and columns": lambda: below_header(b",,,,,,\n  ").replace(b"\n", b",,\n"),
    "labelled totals": lambda: csv(CLEAN) + b"Total,,41,,,,\nMean,1400,0.5,60,75,250000,\n",
    "bare totals": lambda: csv(CLEAN) + f",,{CLEAN['event'].sum()},,,,\n".encode(),
    "footnote": lambda: csv(CLEAN) + b"\nSource: the registry\n",
    "header repeated by a page break": lambda: csv(CLEAN[:40]) + csv(CLEAN[40:]),
    "row names": lambda: csv(CLEAN, index=True),
    "row names without a heading": lambda: csv(CLEAN, index=True, index_label=False),
    "stray spaces": lambda: csv(CLEAN, sep=";").replace(b";", b" ; "),
    "space before quotes": lambda: csv(CLEAN, sep="|", quoting=QUOTE_ALL).replace(b"|", b", "),
    "letter case": lambda: csv(CLEAN).replace(b"Bern, BE", b"BERN, be", 3),
    "decomposed accents": lambda: csv(CLEAN).replace("ü".encode(), "u\u0308".encode(), 3),
    "Excel under a title": lambda: workbook({"Notes": pd.DataFrame({"a": [1]}), "Data": CLEAN}, startrow=3, startcol=2),
    "Parquet": lambda: CLEAN.to_parquet(),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_gives_the_clean_cohort(dialect):
    read, clean = cohort(DIALECTS[dialect]()), cohort(CLEAN)
    assert read.digest == clean.digest
    assert read.ids.tolist() == CLEAN["patient_id"].tolist()
    assert read.predictors["platelets"].tolist() == CLEAN["platelets"].tolist()


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 12))
    numbers = st.none() | st.floats(-1e12, 1e12).filter(lambda value: not 0 < abs(value) < 1e-30)
    words = st.none() | st.sampled_from(["None", "a,b", "x;y", 'say "hi"', "é ü", "5 €/kg each", "#1", "=A1", "a|b"])
    columns = {"id": [f"0{row}" for row in range(rows)], "dose": [0.25 + row for row in range(rows)]}
    for place in range(draw(st.integers(1, 4))):
        columns[f"größe {place}"] = draw(
            st.lists(draw(st.sampled_from([numbers, words])), min_size=rows, max_size=rows)
        )
    return pd.DataFrame(columns)


@given(
    tables(),
    st.sampled_from([",", ";", "\t", "|"]),
    st.sampled_from([".", ","]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "NA", ".", "'--", "[Not Available]", "Blank(s)", "#NULL!"]),
    st.sampled_from([QUOTE_MINIMAL, QUOTE_ALL]),
    st.sampled_from(["", "Export of 5 May\n\n", "# a comment\n"]),
    st.booleans(),
)
def test_any_table_in_any_dialect_reads_back_equal(frame, sep, decimal, encoding, end, gap, quoting, title, packed):
    text = title + frame.to_csv(index=False, sep=sep, decimal=decimal, lineterminator=end, na_rep=gap, quoting=quoting)
    read = read_table(gzip.compress(text.encode(encoding)) if packed else text.encode(encoding)).frame
    assert read.columns.tolist() == frame.columns.tolist()
    for name in frame:
        assert [None if pd.isna(cell) else cell for cell in read[name]] == [
            None if pd.isna(cell) else cell for cell in frame[name]
        ]


def test_a_data_frame_of_any_dtypes_gives_the_cohort_of_its_csv():
    frame = patients(
        event=lambda f: f["event"] == 1,
        weight=lambda f: f["weight"].astype("float32"),
        town=lambda f: f["town"].astype("category"),
        visits=lambda f: (f["age"] % 7).astype("Int64").mask(f["age"] > 80),
        smoker=lambda f: (f["age"] % 2 == 0).astype("boolean").mask(f["age"] < 40),
        grade=lambda f: (f["age"] % 3).astype(str).astype("string"),
        seen=pd.date_range("2020-01-01", periods=80, tz="UTC"),
        precise=np.random.default_rng(0).normal(size=80),
    ).set_index("patient_id")
    direct, saved = cohort(frame), cohort(csv(frame, index=True))
    assert direct.digest == saved.digest
    assert direct.spec == saved.spec
    assert direct.left_out == saved.left_out == {"seen": "A date."}


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_replace_codes_but_not_a_partly_labelled_scale(write, tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 9], "pain": [1, 5, 99]})
    labels = {"sex": {1: "male", 2: "female", 9: "Unknown"}, "pain": {1: "mild", 99: "not recorded"}}
    write(frame, str(tmp_path / "file"), variable_value_labels=labels)
    read = read_table(tmp_path / "file").frame
    assert read["sex"].tolist()[:2] == ["male", "female"]
    assert read["pain"].tolist()[:2] == [1, 5]
    assert read.iloc[2].isna().all()


def test_a_sas_zero_is_zero(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"AVAL": [0.0, 2.5]}), str(tmp_path / "adtte.xpt"))
    assert read_table(tmp_path / "adtte.xpt").frame["AVAL"].tolist() == [0, 2.5]


def test_a_sheet_can_be_chosen():
    book = workbook({"Large": CLEAN, "Small": CLEAN[:5]})
    assert read_table(book).detected.sheets == ("Large", "Small")
    assert len(read_table(book, ReadOptions(sheet="Small")).frame) == 5
    with pytest.raises(InputError, match="The sheets are “Large”, “Small”"):
        read_table(book, ReadOptions(sheet="Other"))


def test_a_spreadsheet_number_is_not_regrouped_beside_typed_decimal_commas():
    book = workbook({"Data": pd.DataFrame({"id": list("abc"), "crp": [1.234, "2,5", "3,5"]})})
    assert read_table(book).frame["crp"].tolist() == [1.234, 2.5, 3.5]


def test_a_cell_merged_down_a_column_counts_for_each_row():
    frame = pd.DataFrame({"ward": ["A", "A", "B"], "bed": [1, 2, 1], "age": [50, 60, 70]}).set_index(["ward", "bed"])
    frame.to_excel(file := io.BytesIO(), merge_cells=True)
    assert read_table(file.getvalue()).frame["ward"].tolist() == ["A", "A", "B"]


def test_traps_far_below_the_first_rows_are_seen():
    rows = b"".join(b"%d,%d,a\n" % (row + 1000, row) for row in range(60_000))
    last = read_table(b"code,dose,town\n" + rows + "0042,NA,Genève\n".encode("cp1252")).frame.iloc[-1]
    assert (last["code"], last["town"]) == ("0042", "Genève")
    assert np.isnan(last["dose"])


def test_long_ids_are_not_rounded_together():
    ids = ["12345678901234567", "12345678901234568"]
    assert read_table(csv(pd.DataFrame({"key": ids, "age": [1, 2]}))).frame["key"].tolist() == ids


def test_a_mark_that_could_be_either_is_asked_about():
    file = b"time;event\n1.234;1\n980;0\n"
    with pytest.raises(OpenQuestions, match=r"(?s)“time”.*“1\.234”.*decimal=','"):
        read_table(file)
    assert read_table(file, ReadOptions(decimal=",")).frame["time"].tolist() == [1234, 980]
    assert read_table(file, ReadOptions(decimal=".")).frame["time"].tolist() == [1.234, 980]


def test_two_columns_of_one_name_are_asked_about():
    file = b"age,time,age\n1,2,3\n"
    with pytest.raises(OpenQuestions, match="Columns 1 and 3 have the same name, “age”"):
        read_table(file)
    assert read_table(file, ReadOptions(repeated_names="number")).frame.loc[2].to_dict() == {
        "age": 1,
        "time": 2,
        "age (2)": 3,
    }
    assert read_table(file, ReadOptions(repeated_names="first")).frame.loc[2].to_dict() == {"age": 1, "time": 2}


def test_detection_can_be_overruled():
    file = "a:b:c\nщи:age:n\n999:1:2\n70:3:4\n".encode("cp1251")
    table = read_table(file, ReadOptions(encoding="cp1251", separator=":", header_row=2, missing=["999"]))
    assert table.frame["щи"].isna().tolist() == [True, False]
    assert (
        str(table.detected)
        == "Text, cp1251 (which gives “щи:age:n”), separated by :, decimal point, column names in row 2"
    )


def test_a_last_patient_is_not_mistaken_for_totals():
    frame = patients().drop(columns=["patient_id", "town"])
    frame.insert(0, "gastrectomy", ["Partial", "Total"] * 40)
    assert len(read_table(csv(frame)).frame) == 80
    assert len(read_table(DIALECTS["labelled totals"](), ReadOptions(keep_last_rows=True)).frame) == 82


def test_a_first_patient_with_an_odd_cell_is_not_mistaken_for_units():
    frame = with_cells(patients(), "weight", ["heavy"])
    assert len(read_table(csv(frame)).frame) == 80


def test_short_rows_are_kept_and_named():
    table = read_table(b"a,b,c\n1,2,3\n4,5\n6,7,8\n")
    assert table.frame["a"].tolist() == [1, 4, 6]
    assert table.detected.notes == ["Row 3 ends early; its last columns were taken as missing."]


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"time,event\n", "no patients"),
        (b"%PDF-1.7\n1 0 obj", "not a table"),
        (next(Path(__file__).parents[1].glob("runs/format_1/**/cox.survcore")).read_bytes(), "a model file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(50), "not a table"),
        (gzip.compress(b"a,b\n1,2\n")[:-9], "damaged"),
        (zipped("word/document.xml", "<p/>"), "can't be opened as Excel"),
        (b"a,b,c\n1,2,3\n4,5,6,7\n", "Row 3 has 4 cells"),
        (b'a,b,c\n1,2,"x\n3,4,y\n5,6,z"\n7,8,w\n', "Row 2 opens a quotation mark"),
        (b"400,1,58\n450,0,56\n12,1,70\n", "Row 1 looks like a patient"),
        (b"," * 200_000 + b"\n1\n", "columns; the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_table(content)


def test_limits_hold_after_decompression(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 10_000)
    monkeypatch.setattr(limits, "MOST_ROWS", 1000)
    for content in (gzip.compress(b"1,2\n" * 5000), zipped("xl/sheet.xml", "0" * 20_000)):
        with pytest.raises(InputError, match="more than the limit"):
            read_table(content)
    with pytest.raises(InputError, match="rows; the limit is 1,000"):
        read_table(b"a,b\n" + b"1,2\n" * 1001)


def test_a_line_break_in_a_heading_makes_no_patient():
    frame = read_table(b'"Age\n(years)",time\n50,3\n60,4\n').frame
    assert frame.to_dict("list") == {"Age (years)": [50, 60], "time": [3, 4]}


def test_a_dash_is_a_gap_unless_it_is_a_test_result():
    frame = read_table(b"id,ER,sex,age\na,+,f,-\nb,-,-,50\n").frame
    assert frame["ER"].tolist() == ["+", "-"]
    assert frame.isna().sum().tolist() == [0, 0, 1, 1]


def test_a_lone_column_keeps_its_gaps():
    assert read_table(b'age\n50\n""\n60\n\n').frame["age"].isna().tolist() == [False, True, False]
