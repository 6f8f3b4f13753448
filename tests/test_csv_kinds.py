"""Codes, dates, times and letter case: what cells mean, as the rest of their column shows."""

from datetime import datetime, timezone

import pytest

from support import run
from table_files import predict, read, refusal, summary, table, train, write, write_hdf5


def seconds(*parts):
    return datetime(*parts, tzinfo=timezone.utc).timestamp()


DATES = {
    seconds(2024, 3, 25): ["25th March 2024", "25MAR2024", "2024-Mar-25", "25.03.24", "25-Mar-24",
                           "Mar. 25, 2024", "Monday, March 25th, 2024", "25. Mar 2024"],
    seconds(2024, 9, 1): ["2024-09", "2024/09", "09/2024", "Sept 2024", "September-2024"],
    seconds(2024, 4, 1): ["2024Q2", "2024-Q2", "Q2 2024"],
    seconds(2024, 3, 25, 14): [
        "Mon, 25 Mar 2024 14:00:00 GMT", "Mon Mar 25 14:00:00 2024", "Mon Mar 25 14:00:00 UTC 2024",
        "20240325T140000Z", "2024-03-25T14", "2024-03-25_14:00:00", "25/Mar/2024:15:00:00 +0100",
        "March 25, 2024 at 2 p.m."],
}


def test_spellings_of_dates():
    cells = {f"c{i}": [f'"{text}"'] for i, text in enumerate(sum(DATES.values(), []))}
    expected = [[value] for value, texts in DATES.items() for _ in texts]
    assert list(read(table(**cells)).values()) == expected


def test_what_only_looks_like_a_date_or_a_time_is_text():
    texts = ["4711-03", "1/2000", "1.2.10", "Mar-24", "Q5 2024", "2024-13", "1:1", "25:60",
             "Marty 2024", "2024-03 14:30", "1.5-200"]
    cells = {f"c{i}": [text] for i, text in enumerate(texts)}
    assert read(table(**cells)) == cells


def test_times_are_seconds():
    texts = ["00:00", "9:30", "14:30:05.25", "12:15 AM", "2:30:00 pm", "125:30:00"]
    assert read(table(a=texts))["a"] == [0, 34200, 52205.25, 900, 52200, 451800]
    write_hdf5(clock=[text.encode() for text in texts], y=[0.5, 1, 2, 3, 4, 5])
    assert "numbers: clock" in train("data.h5").stdout


def test_durations():
    texts = ["1:23.5", "59.5", "0 days 00:00:07", "-1 days +23:00:00", '"1 day, 2:00:00"']
    assert read(table(a=texts))["a"] == [83.5, 59.5, 7, -3600, 93600]
    assert read(table(a=["15:20", "37:30"]))["a"] == [55200, 135000]


@pytest.mark.parametrize("texts, target", [
    (["23:10", "1:02:10"], "b"), (["1:24", "1:23.5"], "b"), (["1:30", "45"], "b"),
    (["15:20", "37:30"], "a")])
def test_minutes_that_would_be_taken_for_hours_are_refused(texts, target):
    text = table(a=texts, b=[0.5, 1.5])
    assert f"line 2, column 'a': '{texts[0]}' could be hours" in refusal(text, "--target", target)
    assert read(text, "--target", target, "--categorical", "a")["a"] == texts


def test_ratios_are_a_category():
    assert "categories: mix (3 levels)" in summary(table(mix=["70:30", "50:50", "30:70"] * 3))


@pytest.mark.parametrize("early_rows", [1, 1000])
def test_seasons_are_a_category(early_rows):
    texts = ["2010-11", "2011-12"] * early_rows + ["2012-13"]
    assert "is not a date" in refusal(table(month=["2012-10", "2012-11", "2012-13"]))
    assert "categories: season (3 levels)" in summary(table(season=texts))


def test_most_short_years_have_one_likely_century():
    expected = [seconds(1969, 1, 13), seconds(2037, 1, 13)]
    assert read(table(a=["1/13/69", "1/13/37"]))["a"] == expected


def test_the_first_year_settles_the_century():
    text = table(a=["1/13/99", "1/13/55", "1/13/29"])
    assert "line 3" in refusal(text) and "--first-year" in refusal(text)
    assert read(text, "--first-year", 1930)["a"] == [seconds(y, 1, 13) for y in (1999, 1955, 2029)]


def test_a_trailing_minus_and_a_bare_exponent():
    texts = ["12.5-", '"1,200.5-"', "$3-", "0.25-110", "-1.500+120"]
    assert read(table(a=texts))["a"] == [-12.5, -1200.5, -3, 0.25e-110, -1.5e120]


@pytest.mark.parametrize("plain_rows", [0, 1000])
def test_numbers_among_codes_are_codes(plain_rows):
    codes = ["7000"] * plain_rows + [f"{7000 + i}" if i % 4 else f"QX {i}" for i in range(40)] * 3
    assert read(table(a=codes))["a"] == codes
    assert "left out (identifier): a" in summary(table(a=codes[-40:], b=[1] * 40))


@pytest.mark.parametrize("word", ["<{}", "{} kg", "{}kg", "about {}"])
def test_remarks_among_numbers_are_not_codes(word):
    assert "not a number" in refusal(table(a=[i if i % 4 else word.format(i) for i in range(40)]))


def test_codes_among_measurements_or_in_a_target_are_refused():
    assert "'E0' is not" in refusal(table(a=[i + 0.5 if i % 4 else f"E{i}" for i in range(40)]))
    assert "'E0' is not" in refusal(table(y=[i if i % 4 else f"E{i}" for i in range(40)]),
                                    "--target", "y")


@pytest.mark.parametrize("plain_rows", [0, 1000])
def test_digits_with_leading_zeros_are_a_category(plain_rows):
    codes = ["94110"] * plain_rows + ["02134", "10001", "00501"] * 4
    assert read(table(zip=codes))["zip"] == codes
    assert read(table(zip=codes), "--numeric", "zip")["zip"] == list(map(int, codes))


def test_a_zero_that_pads_nothing_leaves_numbers():
    assert read(table(a=["7", "07", "12"], b=["01", "02", "2.5"])) == {"a": [7, 7, 12],
                                                                       "b": [1, 2, 2.5]}


@pytest.mark.parametrize("texts, levels", [
    (["Oslo", "OSLO", "oslo", "New York", "new york"], 2),
    (["Zürich", "ZÜRICH", "Łódź", "ŁÓDŹ", "Київ", "київ"], 3),
    (["Köln", "Ko\u0308ln", "KO\u0308LN", "Koln", "Oslo", "Oslo.", "\uff2fslo"], 3),
    (["yes", "Yes", "no", "No", "maybe"], 3),
    (["a", "A", "other", "Other"], 3),
    (["AA", "Aa", "aa", "unknown"], 4),
    (["AABB", "AABb", "AaBb", "aaBB", "aabb"], 5),
    (["Texas", "TEXAS", "Co", "CO", "Fe", "Ni"], 5),
])
def test_letter_case_tells_only_codes_apart(texts, levels):
    text = table(a=texts * 2, y=[i / 3 for i in range(2 * len(texts))])
    assert f"a ({levels} levels)" in train(write(text), "--target", "y").stdout
    assert len(set(predict("table.csv")["y"])) == levels
    assert not run("ffnn_predict", "ffnn-run", "table.csv").stderr


def test_a_category_is_found_by_its_date():
    months = table(a=["2024-01", "2024-02"] * 3, y=[0.5, 1.5] * 3)
    train(write(months), "--target", "y", "--categorical", "a")
    summary(months)
    assert predict("data.h5") == predict("table.csv")


def test_a_name_may_hold_a_comma():
    text = 'a,"mass, dry",mass,dry\n1,2.5,3.5,4.5\n'
    assert "targets: mass (number), dry" in summary(text, "--target", "mass, dry")
    printed = summary(text.replace(",dry\n", ",wet\n"), "--target", "wet,mass, dry")
    assert "targets: wet (number), mass, dry (number)" in printed
