from cairn.ui.widgets import distinct


def test_no_two_options_read_the_same():
    names = {"w": "Pay", "x": "Pay (2)", "y": "Pay", "z": "Pay (3)"}
    assert distinct(names) == {"w": "Pay", "x": "Pay (2)", "y": "Pay (3)", "z": "Pay (3) (2)"}
