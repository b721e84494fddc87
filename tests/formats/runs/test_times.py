import pytest

from cairn.formats.runs.import_context import DateOrder
from cairn.formats.runs.times import read_time


@pytest.mark.parametrize("text", ["03/14/2025", "32/03/25", "32 Mar 25", "March 2025", "2025/14/3"])
def test_a_date_that_does_not_fit_is_not_rearranged_or_completed(text):
    with pytest.raises(ValueError, match="is no time"):
        read_time(text, DateOrder.DAY_FIRST)


def test_the_century_of_a_short_year_does_not_depend_on_today():
    assert [read_time(f"1/2/{year}").year for year in (69, 70)] == [2069, 1970]
