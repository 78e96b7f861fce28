"""Which of the scored runs a comparison takes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rejoinder.errors import UserError, unknown
from rejoinder.evaluate.compare.seeds import apart_from_seed
from rejoinder.progress import warn
from rejoinder.store.ids import fingerprint
from rejoinder.tracking.scored_runs import Logged, none_scored
from rejoinder.tracking.tracker import Tracker

SHORTEST_ID = 4


class Runs:
    """A run that is taken by its system's name brings the others of its sweep.

    With `all_seeds`, it also brings each run that differs from one of those only by its seed.
    """

    def __init__(self, runs: Sequence[Logged], all_seeds: bool = False) -> None:
        """`runs` come latest first."""
        self._runs, self._all_seeds = runs, all_seeds

    def latest(self, order: Sequence[str]) -> list[Logged]:
        """Each root's latest of each system, and apart from it the latest with oracle evidence."""
        latest: dict[tuple[Tracker, str], Logged] = {}
        for run in self._runs:
            if run.in_root:
                latest.setdefault((run.tracker, run.name), run)
        if not latest:
            raise none_scored(self._runs[0].tracker)
        places = defaultdict(lambda: len(order), {system: at for at, system in enumerate(order)})
        ordered = sorted(latest.values(), key=lambda run: (places[run.system], run.name))
        return self._with_companions(ordered)

    def find(self, wanted: str) -> list[Logged]:
        """By the start of a run's or a sweep's id, or by a name: its latest run in each root."""
        wanted = wanted.strip().lower()
        if named := [run for run in self._runs if wanted in (run.name, run.system)]:
            return self._with_companions(self._latest_named(wanted, named))
        ids = {id_ for run in self._runs for id_ in (run.run_id, run.outline.sweep)}
        found = [id_ for id_ in ids if id_.startswith(wanted)]
        if len(wanted) < SHORTEST_ID or not found:
            error = unknown("run", wanted, sorted({run.system for run in self._runs}))
            raise UserError(f"{error} Or give an id from `rejoinder compare --list`.")
        if len(found) > 1:
            raise UserError(f"{len(found)} runs have an id that starts with {wanted}. Give more.")
        return _latest_of_each(r for r in self._runs if found[0] in (r.run_id, r.outline.sweep))

    def _latest_named(self, wanted: str, named: Sequence[Logged]) -> list[Logged]:
        """On a server, another root's run stands in where no root of these has one."""
        best = sorted(named, key=lambda run: run.name != wanted)
        own = {
            tracker: next((run for run in best if run.tracker == tracker and run.in_root), None)
            for tracker in sorted({run.tracker for run in self._runs}, key=str)
        }
        if not (found := list(filter(None, own.values()))):
            return best[:1]
        for tracker in (tracker for tracker, run in own.items() if not run):
            warn(f"{tracker.root} has no scored run of {wanted}.")
        if len({run.run_id for run in found}) < len(found):
            warn(f"Several of these roots have the very same run of {wanted}. It is shown once.")
        return found

    def _with_companions(self, chosen: Sequence[Logged]) -> list[Logged]:
        taken = []
        for run in chosen:
            alike = [r for r in self._runs if _family(r) == _family(run)]
            sweep = run.outline.sweep
            group = [r for r in alike if r.outline.sweep == sweep] if sweep else [run]
            if self._all_seeds:
                seeded = {apart_from_seed(r.outline) for r in group}
                group = [r for r in alike if apart_from_seed(r.outline) in seeded]
            taken += _latest_of_each(group)
        return taken

    def once(self, chosen: Iterable[Logged]) -> list[Logged]:
        """A root and its copy share ids. Such a run is read where it was scored last."""
        newest = {run.run_id: run for run in reversed(self._runs)}
        return [newest[run_id] for run_id in dict.fromkeys(run.run_id for run in chosen)]


def _family(run: Logged) -> tuple[object, ...]:
    return run.tracker, run.in_root, run.name, run.outline.data


def _latest_of_each(runs: Iterable[Logged]) -> list[Logged]:
    """Replies that were made again with the same settings replace the old. The oldest is first."""
    latest: dict[str, Logged] = {}
    for run in runs:
        latest.setdefault(fingerprint(run.name, run.outline.settings), run)
    return list(reversed(latest.values()))
