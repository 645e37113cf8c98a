from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphsvc_core.text.values import number_of, periods_of

FORMS = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%a, %d %B %Y", "%d/%m/%Y"]


@given(st.dates(date(1970, 1, 1), date(2068, 1, 1)), st.sampled_from(FORMS))
def test_a_date_is_read_back_from_any_usual_form(day, form):
    [period] = periods_of(day.strftime(form), day_first=True)
    assert (period.start.date(), period.end - period.start) == (day, timedelta(days=1))


@pytest.mark.parametrize(
    ("text", "start", "hours"),
    [
        ("2024-03-05T14:00:09.5+05:30", datetime(2024, 3, 5, 14, 0, 9), 5.5),
        ("Tue, 5 Mar 2024 14:00:00 -0800", datetime(2024, 3, 5, 14), -8),
        ("Mar 5th, 2024 12:30 am UTC", datetime(2024, 3, 5, 0, 30), 0),
        ("5. März 2024, 14:00 CET", datetime(2024, 3, 5, 14), 1),
        ("12/31/2024 2:00 PM", datetime(2024, 12, 31, 14), None),
    ],
)
def test_times_and_zones(text, start, hours):
    [period] = periods_of(text)
    assert (period.start, period.offset) == (start, None if hours is None else timedelta(hours=hours))


@pytest.mark.parametrize(
    ("text", "readings"), [("03/04/2024", 2), ("04/04/2024", 1), ("31/02/2024", 0), ("1.2.10", 0), ("10 boats 2024", 0)]
)
def test_a_date_in_doubt_has_two_readings_and_other_texts_none(text, readings):
    assert len(periods_of(text)) == readings


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_an_amount_is_read_back_with_any_separators(cents, form, marks):
    value = Decimal(cents) / 100
    assert number_of(form.format(f"{value:,.2f}".translate(str.maketrans(",.", marks)))) == value


@given(st.text("0123456789.,-/:T +$()%e", max_size=24))
def test_no_text_is_both_a_date_and_a_number(text):
    assert not periods_of(text) or number_of(text) is None
