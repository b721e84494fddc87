from cairn.analysis.stage_mapper import StageMapper
from tests.builders import run


def stage_paths(*groups):
    """stage_paths(("a b", 1.0, 12, {"model": "m"}), ...): twelve successful runs of a then b."""
    runs = [
        run(tools, score, **(fields[0] if fields else {}))
        for tools, score, times, *fields in groups
        for _ in range(times)
    ]
    stage_mapper = StageMapper(None, runs)
    return [stage_mapper.stage_path(each, 1.0) for each in runs]
