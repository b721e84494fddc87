"""Installed as `cairn.py` by cairn-graphs-client, whose package lies in `cairn_client/`.

If the whole product is installed too, that is what gets imported: a package beside this file
comes before it, and one elsewhere on the path, such as a checkout, is found here.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

here = Path(__file__).resolve().parent
own = here / "cairn_client"
elsewhere = [entry for entry in sys.path if Path(entry).resolve() not in (here, own)]
spec = PathFinder.find_spec("cairn", [*elsewhere, str(own)])
if spec is None or spec.loader is None:
    raise ImportError(f"{own} is missing. Install cairn-graphs-client again.")
sys.modules["cairn"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["cairn"])
