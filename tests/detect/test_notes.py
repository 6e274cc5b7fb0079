from wsnlab.detect.notes import note, taking_notes


def test_a_note_goes_once_to_the_innermost_block():
    note("before")
    with taking_notes() as outer:
        note("a", "b", "a")
        with taking_notes() as inner:
            note("a", "c")
        note("b", "d")
    note("after")
    assert (outer, inner) == (["a", "b", "d"], ["a", "c"])
