"""The errors that a user's input can cause. Commands print them without a traceback."""

from collections.abc import Sequence


class AvlabError(ValueError):
    """Bad input. The message names the cause and what to do."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback: the cause is in the input, and not in the code."""
        return [f"{type(self).__name__}: {self}"]


class UnusableMedia(AvlabError):
    """One recording cannot be used: it is unreadable, silent, too large, or shows no face."""


class MissingStream(UnusableMedia):
    """A recording is sound but lacks what was asked for: a sound track, pictures, a waveform or motion."""


class BadRows(AvlabError):
    """Manifest rows that cannot be used, one message each in ``problems``."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__(list(problems))
        self.problems = list(problems)

    def __str__(self) -> str:
        shown = self.problems[:20]
        if len(self.problems) > len(shown):
            shown.append(f"... and {len(self.problems) - len(shown)} more. `avlab check` lists them all.")
        return "\n".join(shown)


class NotTestable(AvlabError):
    """The corpus cannot answer this question: it lacks the modality, or the split would be empty."""


class Leak(AvlabError):
    """A test would meet what the system was trained on, so no rate can be trusted."""
