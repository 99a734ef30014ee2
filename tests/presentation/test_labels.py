from gridseer.presentation.labels import in_plain_words


def test_fields_get_their_labels_and_numbers_their_digits():
    plain = in_plain_words("Set `max_gap` to `auto`: 1.764e+07 is more than '1e+05' in `Total kWh`.")
    assert plain == "Set “Longest gap to fill” to “Automatic”: 17,640,000 is more than '1e+05' in “Total kWh”."
