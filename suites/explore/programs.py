"""`abeyance explore` makes a case of this for each program. The invariants are its oracle."""


def test_program(play, generated):
    play.program(generated.program)
