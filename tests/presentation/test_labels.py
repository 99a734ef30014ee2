from gridseer.presentation.labels import in_plain_words


def test_fields_get_their_labels_and_numbers_their_digits():
    plain = in_plain_words("Set `max_gap` to `auto`: 1.764e+07 is more than '1e+05' in `Total kWh`.")
    assert plain == "Set “Longest gap to fill” to “Automatic”: 17,640,000 is more than '1e+05' in “Total kWh”."


def test_a_switch_is_set_as_the_form_shows_it():
    assert in_plain_words("That can't be true. Set `day_first` to true or false.").endswith(
        "be true. Set “Day first” to Yes or No."
    )
