"""Looking into a root, without Spark or torch."""

from collections.abc import Iterator
from dataclasses import asdict

from rejoinder.config.files import shipped
from rejoinder.errors import UserError, unknown
from rejoinder.progress import warn
from rejoinder.store.damage import loss, remedy
from rejoinder.store.root import Root
from rejoinder.store.schemas import STAGES, TABLES, Row
from rejoinder.store.tables import read_rows
from rejoinder.store.tally import listing


def table_rows(root: Root, table: str) -> Iterator[Row]:
    commands = dict.fromkeys(TABLES, f"prepare {table}")
    commands |= dict.fromkeys(("passages", "phrases"), f"index PATH` or `rejoinder prepare {table}")
    systems = [*shipped("systems"), *root.names("outputs")]
    commands |= {f"outputs/{name}": f"generate {name}" for name in systems}
    if table not in commands:
        raise unknown("table", table, commands)
    if table in _skipped_stages(root) and not root.current(table):
        raise UserError(
            f"{root.path} was prepared from released examples, which have no {table} table. "
            "Show examples or vocabulary."
        )
    return read_rows(root.require(table, commands[table]).data)


def _skipped_stages(root: Root) -> tuple[str, ...]:
    """Released examples are made from no earlier stage."""
    examples = root.current("examples")
    return STAGES[: STAGES.index("examples")] if examples and not examples.upstream else ()


def stage_states(root: Root) -> dict[str, Row]:
    """Every Spark stage, then the models, outputs and scores that exist."""
    if not root.path.exists():
        raise UserError(f"--root {root.path}: no such folder.")
    kinds = ("models", "outputs", "judgements", "scores")
    later = [f"{kind}/{n}" for kind in kinds for n in root.names(kind)]
    states, skipped = {}, _skipped_stages(root)
    for stage in [*STAGES, "tagger", *later, "relevance/easy", "relevance/hard"]:
        if result := root.current(stage):
            state = "outdated" if root.outdated_by(result) else "done"
            if lost := loss(result.path):
                warn(f"{lost} {remedy(result.path)}")
                state = "damaged"
            states[stage] = {"state": state} | asdict(result) | {"path": str(result.path)}
        elif (root.path / stage).exists():
            states[stage] = {"state": "unfinished"}
        elif stage in STAGES and stage not in skipped:
            states[stage] = {"state": "missing"}
    return states


def print_status(states: dict[str, Row]) -> None:
    for stage, state in states.items():
        line = f"{stage:<22} {state['state']:<10}"
        if "rows" in state:
            line += f" {state['rows']:>11,} rows {state['seconds']:>7.0f} s  {state['fingerprint']}"
        print(line.rstrip())
        if dropped := listing(state.get("dropped", {})):
            print(f"    dropped: {dropped}")
