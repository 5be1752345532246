import pickle

import pytest

from survcore.cli.wording import in_command_words
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.questions import Answer, OpenQuestions, Question, inquiring
from survcore.tables.options import ReadOptions
from survcore.tables.reading import read_table


def about(column):
    answers = (Answer("as groups", {"types": {column: "category"}}), Answer("leave it out", {"exclude": (column,)}))
    return Question("codes", f"{column} holds codes.", answers, (column,))


def test_answers_about_different_columns_add_up():
    spec = CohortSpec(time="t", event="e")
    for answer in (*about("a").answers, *about("b").answers):
        spec = answer.applied_to(spec)
    assert (spec.types, spec.exclude) == ({"a": "category", "b": "category"}, ("a", "b"))


def test_each_door_words_the_same_questions():
    error = pickle.loads(pickle.dumps(OpenQuestions(about("site code"), about("-x"))))
    assert "types={'site code': 'category'}" in str(error)
    assert "--type 'site code=category'" in in_command_words(error)
    assert "--exclude=-x" in in_command_words(error)
    assert in_command_words(InputError("Name it.", fields=("header_row",))) == "Name it. See --header-row."


def test_an_inquiry_raises_everything_asked_in_place_of_what_a_stand_in_answer_broke():
    def work(first, failure):
        with inquiring() as inquiry:
            inquiry.extend(first)
            raise failure

    with pytest.raises(OpenQuestions) as raised:
        work([about("a")], OpenQuestions(about("a"), about("b")))
    assert raised.value.questions == (about("a"), about("b"))
    with pytest.raises(OpenQuestions):
        work([about("a")], InputError("No events."))
    with pytest.raises(InputError, match="No events"):
        work([], InputError("No events."))


def test_a_table_already_read_is_read_again_as_a_plan_says():
    table = read_table(b"age,size\n999,-1\n50,UNKN\n60,3\n", ReadOptions(missing=["-1"]))
    assert read_table(table, ReadOptions(missing=["999", "UNKN"])).frame.count().tolist() == [2, 1]
    assert read_table(table, ReadOptions()) is table
