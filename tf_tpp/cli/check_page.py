"""The page that `tf-tpp check` writes: the verdict, what was checked, the pictures, and what to run next."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tf_tpp.cli.command_lines import command_line, flags
from tf_tpp.cli.display import spell_time
from tf_tpp.data.durations import SECONDS
from tf_tpp.diagnostics.check import CHANCE_MATCHES, Check
from tf_tpp.files import input_name
from tf_tpp.plots.check import check_figure
from tf_tpp.plots.page import Section, page

if TYPE_CHECKING:
    from tf_tpp.point_process import PointProcess

ON_WAITS = (
    "Each wait is rescaled by the model's cumulative hazard. If the model is true, the rescaled waits are independent "
    "exponentials of mean 1. The grey bands show what chance alone allows, at 95%."
)
ON_COUNTS = "The model's expectation follows the events that came before. Grey bands show what chance allows, at 95%."
ON_COLOURS = " Orange cells had more events than it expects, and blue ones fewer; chance gives pale ones."


@dataclass(frozen=True)
class CheckPage:
    """`given` are the command's reading options, to which the model adds its own unless told to `forget` them."""

    result: Check
    model: PointProcess
    model_file: Path
    files: tuple[Path, ...]
    given: dict[str, Any]
    forget: bool
    after: str | None

    @property
    def reading(self) -> dict[str, Any]:
        return ({} if self.forget else self.model.reading) | self.given

    @property
    def times(self) -> np.ndarray:
        score = self.result.score
        return score.source.recorded[score.index]

    def facts(self) -> dict[str, str]:
        events, share = self.result.score.source, self.result.fitted_share
        first, last = (spell_time(events.from_time(time)) for time in (self.times.min(), self.times.max()))
        sequences = f" in {count:,} sequences" if (count := len(events.sequence_names)) > 1 else ""
        return {
            "Model": f"{self.model_file} ({self.model.name})",
            "File": input_name(self.files),
            "Filters and options": shlex.join(flags(self.reading | {"after": self.after})) or "none",
            "Events checked": f"{len(self.times):,}{sequences}, from {first} to {last}",
            "Of these, in the fit": "all" if share == 1 else "none" if not share else f"about {share:.1%}",
        }

    def _ahead(self) -> dict[str, str]:
        """A horizon that the record holds often enough to replay, and its periods."""
        events = self.result.score.source
        span = float(np.ptp(events.recorded))
        for horizon, every, days, step in (("7D", "1D", 56, "day"), ("1D", "1h", 8, "hour")):
            if events.dated and span >= days * SECONDS["day"] and events.tick <= SECONDS[step]:
                return {"horizon": horizon, "every": every}
        horizon = np.format_float_positional(max(span / 20, events.tick), 1, fractional=False, trim="-")
        return {"horizon": f"{horizon}s" if events.unit == "seconds" else horizon}

    def next_steps(self) -> str:
        defaults, events = type(self.model)().options.chosen(), self.result.score.source
        settings = {name: value for name, value in self.model.options.chosen().items() if value != defaults[name]}
        anew = self.reading | settings | {"model": None if self.model.name == "multiscale" else self.model.name}
        steps = {}
        if self.result.rejected:
            steps["Does another model do better?"] = [command_line("compare", *self.files, **self.reading)]
        if self.result.fitted_share >= CHANCE_MATCHES:
            cut = events.from_time(np.quantile(self.times, 0.8, method="lower"))
            moment = cut.isoformat(timespec="seconds") if events.dated else repr(float(cut))
            earlier = self.model_file.with_stem(f"{self.model_file.stem}-earlier")
            steps["A stricter check: fit on the first 80% of these events, and test on the rest."] = [
                command_line("fit", *self.files, **anew | {"end": moment, "output": earlier}),
                command_line("check", earlier, *self.files, **self.given, after=moment),
            ]
        steps["Would past forecasts have held?"] = [command_line("backtest", *self.files, **anew, **self._ahead())]
        steps["Forecast."] = [
            command_line(
                "forecast", self.model_file, *self.files, forget=self.forget or None, **self.given, **self._ahead()
            )
        ]
        return "\n\n".join("\n".join([f"# {purpose}", *lines]) for purpose, lines in steps.items())

    def html(self) -> str:
        result = self.result
        waits = check_figure((result.score, result.residuals, result.autocorrelation, self.model.intensity))
        sections = [
            Section("", result.caveats, facts=self.facts()),
            Section("The waits", result.on_waits, waits, ON_WAITS),
        ]
        for heading, said, scan in (
            ("The rate", result.on_rate + result.on_sequences, result.rate),
            ("The marks", result.on_marks, result.marks),
        ):
            if scan:
                caption = ON_COUNTS + ON_COLOURS * (len(scan.tests) > 1)
                sections.append(Section(heading, said, check_figure(None, [scan.tables()]), caption))
        sections += [
            Section("The model", code=str(self.model.summary())),
            Section("What to run next", "From the folder in which this check was run:", code=self.next_steps()),
        ]
        return page(f"Does {self.model_file.name} fit {Path(input_name(self.files)).name}?", sections, result.headline)
