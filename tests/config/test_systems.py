import pytest

from rejoinder.config.files import shipped
from rejoinder.config.systems import load_system, load_systems
from rejoinder.errors import UserError


def test_fields_that_a_system_does_not_set_leave_its_fingerprint_as_released():
    assert load_system("multi").identity == {
        "system.name": "multi",
        "system.kind": "planner",
        "system.context": "history",
        "system.speakers": "none",
        "system.weights": "",
        "system.reply": "",
    }
    assert load_system("no-history").identity["system.history"] == "removed"


def test_only_the_oracle_is_marked_as_one():
    assert [name for name in shipped("systems") if load_system(name).oracle] == ["oracle-plan"]


def test_a_system_named_twice_is_loaded_once_and_two_of_one_name_are_refused():
    systems = load_systems(["Multi", "old/Own.py", "multi", "old/Own.py"])
    assert [system.name for system in systems] == ["multi", "own"]
    with pytest.raises(UserError, match="are both own"):
        load_systems(["old/Own.py", "new/own.py"])
