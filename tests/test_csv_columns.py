"""What a CSV file's columns become."""

import random
import resource
from datetime import datetime, timezone
from pathlib import Path

import pytest

from support import run
from table_files import prepared_columns, read, refusal, summary, table, train, write


def test_numbers_are_rounded_as_python_rounds_them():
    rng = random.Random(1)
    texts = ["9007199254740993", "0.1", "1e23", "4.9e-324", "1.7976931348623157e308", "+.5", "5.",
             "0.000000000000000000000000000000123", "123456789012345678901234567890"]
    texts += [f"{rng.randrange(10 ** rng.randint(1, 21))}e{rng.randint(-35, 35)}"
              for _ in range(20_000)]
    texts += [repr(1e9 + rng.random()) for _ in range(2000)]
    texts += [f"{rng.randrange(2**52, 2**53)}.5" for _ in range(2000)]  # halfway between doubles
    assert read(table(a=texts))["a"] == [float(text) for text in texts]


def test_spellings_of_missing():
    spellings = ["", "NA", "nan", "N/A", "NULL", "?", "#N/A", "-999.0", "unknown"]
    text = table(a=[1, *spellings], b=["u", *spellings], y=range(10))
    columns = read(text, "--missing", "-999,unknown")
    assert columns["a"] == [1] + [None] * 9 and columns["b"] == ["u"] + [None] * 9


@pytest.mark.parametrize("text", [
    "2024-03-25T14:30:00Z", "2024-03-25 14:30", "2024/3/25 16:00:00.0+01:30", "25.03.2024 14:30",
    "25/03/2024 14:30:00 UTC", "3/25/24 2:30 PM", "25-Mar-2024 09:30 -0500",
    '"March 25, 2024 14:30"',
])
def test_dates(text):
    assert "dates: when" in summary(table(when=[text], y=[1]))
    expected = datetime(2024, 3, 25, 14, 30, tzinfo=timezone.utc).timestamp()
    assert prepared_columns()["when"] == [expected]


def test_one_clear_date_settles_the_order_of_its_column():
    assert read(table(a=["02/01/1970", "13/01/1970"]))["a"] == [86400, 12 * 86400]


def test_a_day_that_does_not_exist_is_refused():
    message = refusal(table(a=["2023-02-27", "2023-02-28", "2023-02-29"]))
    assert "line 4" in message and "not a date" in message


def test_booleans_in_any_case():
    assert "booleans: a, b" in summary(table(a=["True", "FALSE", "true"], b=["yes", "No", "no"]))


@pytest.mark.parametrize("before", [0, 5, 30_000])
def test_a_stray_word_is_reported_with_its_line(before):
    text = table(a=[1.5] * before + ["oops"] + [2.5] * 5, y=[0] * (before + 6))
    message = refusal(text)
    assert f"line {before + 2}, column 'a': 'oops' is not a number" in message
    assert read(text, "--missing", "oops")["a"][before] is None
    assert read(text, "--categorical", "a")["a"][before:before + 2] == ["oops", "2.5"]
    assert read(text, "--ignore", "a")["a"][before] == "oops"


def test_a_frequent_word_among_measurements_is_a_stray_too():
    assert "line 2" in refusal(table(a=["none"] * 400 + [i / 7 for i in range(30)]))


def test_types_come_from_the_whole_file():
    late_words, late_numbers = [1] * 9000 + ["u", "v"] * 5000, [""] * 18_999 + [2.5]
    columns = read(table(a=late_words, b=late_numbers))
    assert columns["a"] == list(map(str, late_words)) and columns["b"][-2:] == [None, 2.5]


@pytest.mark.parametrize("text", ["inf", "-Infinity", "1e999"])
def test_infinity_names_its_place(text):
    assert "line 3, column 'a': the value is infinite" in refusal(table(a=[1, text], y=[1, 2]))
    assert read(table(a=[1, text], y=[1, 2]), "--missing", "inf")["a"] == [1, None]


def test_identifiers_and_free_text_are_left_out_unless_named():
    rows = range(40)
    text = table(PassengerId=rows, step=rows, shop_id=[i % 4 for i in rows],
                 code=[f"k{i}" for i in rows], remark=[f"it was {i} then" for i in rows],
                 y=[0.5] * 40)
    printed = summary(text, "--target", "y")
    assert "numbers: step, shop_id\n" in printed
    assert "left out (identifier): PassengerId, code\n" in printed
    assert "left out (free text): remark\n" in printed
    assert "left out (free text): remark\n" in train("data.h5").stdout
    assert "categories: code (40 levels)" in summary(text, "--features", "code")
    assert "target: code (category, 40 levels)" in summary(text, "--target", "code")


def test_text_past_the_limit_of_categories_is_kept_as_text():
    names = [f"k{i}" for i in range(2**20 + 9)]
    text = table(name=names, y=[1] * len(names))
    assert "left out (identifier): name" in summary(text)
    assert prepared_columns()["name"] == names
    assert "limit of 1048576 categories" in train("data.h5", "--target", "name", code=2).stderr
    Path("data.h5").unlink()
    assert "line 1048578" in refusal(text, "--categorical", "name")


def test_globs_letter_case_and_recorded_choices():
    text = table(in_a=[1, 2], in_b=[3, 4], w=[1, 2], Out_1=[0.5, 1.5], Out_2=[2.5, 3.5])
    summary(text, "--target", "out_*", "--ignore", "IN_B", "--weight", "w")
    printed = train("data.h5").stdout
    for line in ["numbers: in_a\n", "Out_1 (number), Out_2 (number)", "weight: w", "): in_b"]:
        assert line in printed
    assert "target: in_b" in train("data.h5", "--target", "in_b").stdout


def test_a_wrong_or_absent_target_lists_the_columns():
    text = table(size=[1, 2], price=[3, 4])
    assert "did you mean 'price'? It has: size, price" in refusal(text, "--target", "prise")
    message = train(write(text), code=2).stderr
    assert "size, price" in message and "table.csv --target price" in message


def test_a_full_disk_leaves_the_old_dataset():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    read(table(a=[7]))
    write(table(a=range(50_000)))
    result = run("ffnn_prepare", "table.csv", "-o", "data.h5", code=1, preexec_fn=limit_file_size,
                 env={"ASAN_OPTIONS": "detect_leaks=0"})  # HDF5 cannot free a file it cannot close
    assert "cannot write" in result.stderr
    assert prepared_columns() == {"a": [7]} and len(list(Path().iterdir())) == 2
