import pytest

from rejoinder.config.files import shipped
from rejoinder.config.load import flatten, load_settings
from rejoinder.config.systems import load_system
from rejoinder.errors import UserError


@pytest.mark.parametrize("preset", shipped("presets"))
def test_every_preset_loads_and_names_real_systems(preset):
    settings = load_settings(preset)
    assert load_settings(saved=flatten(settings)) == settings
    for system in map(load_system, settings.run.systems):
        assert load_system(system.model).kind == system.kind


def test_a_file_beats_the_preset_and_set_beats_both(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b"\xef\xbb\xbf[Train]\r\nepochs = 3\r\nSeed = 4\r\n")
    train = load_settings("smoke", path, ["train.seed = 5"]).train
    assert (train.batch_size, train.epochs, train.seed) == (8, 3, 5)


@pytest.mark.parametrize("text", ["single,multi", '["single", "multi"]', "[single, multi]"])
def test_lists_as_people_type_them(text):
    assert load_settings(assignments=[f"run.systems={text}"]).run.systems == ("single", "multi")


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.epoch=2", "Did you mean 'train.epochs'"),
        ("train.epochs", "key=value"),
        ("train.epochs=two", "a whole number"),
        ("train.epochs=0", "at least 1"),
        ("model.dropout=nan", "at most 1"),
        ("retrieve.oracle=maybe", "true or false"),
        ("domain.match=body", "abstract or title"),
        ("samples.test_share=0.95", "add up to over 1"),
    ],
)
def test_a_wrong_setting_says_what_is_wanted(assignment, message):
    with pytest.raises(UserError, match=message):
        load_settings(assignments=[assignment])


def test_a_system_that_is_gone_is_refused_when_typed_but_not_when_saved():
    assert load_settings(saved={"run.systems": ["multi", "gone"]}).run.systems == ("multi", "gone")
    with pytest.raises(UserError, match="Unknown system"):
        load_settings(assignments=["run.systems=multi,gone"])


def test_a_root_from_before_a_switch_keeps_it_off():
    new, old = load_settings(), load_settings(saved={"train.seed": 2})
    assert (new.model.copy_plan, new.retrieve.train_source) == (True, "post")
    assert (old.model.copy_plan, old.retrieve.train_source) == (False, "target")


def test_a_gpu_decodes_more_at_once_unless_a_number_is_given():
    usual, given = (load_settings(assignments=own).run for own in ([], ["run.decode_batch=7"]))
    assert usual.decode_batch_on("cuda") > usual.decode_batch_on("cpu") > 0
    assert given.decode_batch_on("cuda") == given.decode_batch_on("cpu") == 7
