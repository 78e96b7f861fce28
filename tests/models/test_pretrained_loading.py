import shutil

import pytest
import torch

from rejoinder.errors import UserError
from rejoinder.models.pretrained.loading import load_pretrained
from support.commands import rejoinder


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "There is no model folder"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "has no tokeniser"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot open"),
    ],
)
def test_a_damaged_folder_is_refused(tiny_t5, tmp_path, damage, message):
    folder = shutil.copytree(tiny_t5, tmp_path / "model")
    damage(folder)
    with pytest.raises(UserError, match=message):
        load_pretrained("realiser.model", str(folder), "ForSeq2SeqLM", torch.float32)


def test_a_run_refuses_a_wrong_model_before_any_stage(tmp_path):
    wrong = ["--set=run.systems=pretrained-realiser", f"--set=realiser.model={tmp_path}"]
    done = rejoinder("run", "--root", tmp_path / "root", *wrong)
    assert (done.status, "realiser.model: cannot open" in done.err) == (2, True)
    assert not (tmp_path / "root/threads").exists()
