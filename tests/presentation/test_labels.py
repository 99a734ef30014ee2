from gridseer.presentation.labels import Label, in_plain_words


def test_fields_get_their_labels_and_numbers_their_digits():
    plain = in_plain_words("Set `max_gap` to `auto`: 1.764e+07 is more than '1e+05' in `Total kWh`.")
    assert plain == "Set “Longest gap to fill” to “Automatic”: 17,640,000 is more than '1e+05' in “Total kWh”."


def test_a_forms_own_label_comes_first():
    assert in_plain_words("Correct `as_of`.", {"as_of": Label("Settle before")}) == "Correct “Settle before”."


def test_a_date_names_its_month_unless_it_is_quoted_or_has_an_offset():
    plain = in_plain_words("From 2026-03-02 to 2026-03-04T06:30:00.")
    assert plain.replace("\xa0", " ") == "From 2 Mar 2026 to 4 Mar 2026, 06:30."
    left = "'2026-03-02', 2026-13-40, A-2026-03-02, 2026-10-25T02:00:00+01:00 and 2026-10-25 02:00+01:00"
    assert in_plain_words(left) == left


def test_a_switch_is_set_as_the_form_shows_it():
    assert in_plain_words("That can't be true. Set `day_first` to true or false.").endswith(
        "be true. Set “Day first” to Yes or No."
    )
