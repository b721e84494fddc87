"""CI installs the client and runs it. These faults can be seen without that."""

import subprocess
import sys
import tomllib

from cairn.paths import app_folder

WHOLE, CLIENT = (
    tomllib.loads((app_folder() / folder / "pyproject.toml").read_text("utf-8"))
    for folder in (".", "core")
)


def test_it_has_the_version_and_the_requirements_of_the_whole_product():
    whole, client = WHOLE["project"], CLIENT["project"]
    assert all(client[name] == whole[name] for name in ("version", "requires-python", "license"))
    needs = {*client["dependencies"], *client["optional-dependencies"]["models"]}
    assert needs <= {*whole["dependencies"]}


def test_advice_does_without_its_model_where_openai_is_not_installed():
    program = """
import sys
sys.modules["openai"] = None
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.settings import GuideSettings, Preplay
from cairn.models.chat import OpenAIChat
from cairn.models.choice import ModelChoice
from tests.builders import graph

model = OpenAIChat(ModelChoice(name="any", url="http://127.0.0.1:1/v1"))
for preplay in Preplay:
    settings = GuideSettings(use_model=True, preplay=preplay)
    advisor = Advisor(graph("start>refund>end"), settings=settings, model=model)
    assert "refund" in AdviceSession(advisor, "Refund").advise().text
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=app_folder(), capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stderr.count("pip install openai") == 1, done.stderr
