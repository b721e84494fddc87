from cairn.analysis.lens import Lens
from tests.builders import run


def courses(*groups):
    """courses(("a b", 1.0, 12, {"model": "m"}), ...): twelve successful runs of a then b."""
    runs = [
        run(tools, score, **(fields[0] if fields else {}))
        for tools, score, times, *fields in groups
        for _ in range(times)
    ]
    lens = Lens(None, runs)
    return [lens.course(each, 1.0) for each in runs]
