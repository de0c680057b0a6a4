from dataclasses import dataclass

from bovw.support.parameters import Parameters, parameter


def test_a_parameter_that_a_file_lacks_has_its_default():
    @dataclass(kw_only=True)
    class Later(Parameters):
        first: int = parameter(1, "as it always was", 0, 9)
        added: int = parameter(2, "came with the old behaviour as its default", 0, 9)

    assert Later.restored({"first": 5}).values() == {"first": 5, "added": 2}
