"""An environment of one step: to verify wins, and to pay at once loses."""

from cairn.agents.environment import Tool


class Till:
    max_steps = 1

    def begin(self, task, seed):
        return _Visit()


class _Visit:
    opening = ""
    tools = (Tool("verify"), Tool("pay"))
    chosen = None

    def call(self, tool, arguments):
        self.chosen = tool
        return "Done", True

    def close(self):
        return float(self.chosen == "verify")
