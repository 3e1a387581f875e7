import re
import sys
import tomllib

from folders import ROOT
from running import hf_slu_command, run_python


def test_a_missing_extra_names_its_install_command(monkeypatch, tone_model, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delitem(sys.modules, "hf_slu.model.exported.runtime", raising=False)
    run = hf_slu_command("export", tone_model, "--output", tmp_path / "copy")
    assert run.status == 2 and run.errors.endswith(
        '(onnxruntime is missing); run: pip install "hf_slu[onnx]"\n'
    )


def test_every_extra_that_the_code_names_exists():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("hf_slu/**/*.py"))
    assert {"metrics"} < set(re.findall(r'needs_extra\(\s*"(\w+)"', source)) <= declared.keys()


def test_the_commands_that_run_no_network_import_no_torch(tmp_path):
    code = """
import sys, hf_slu, hf_slu.cli, hf_slu.workflows.publish
hf_slu.score(["<a> b >"], ["c"])
hf_slu.report(["<a> b >"], ["c"])
print({"torch", "transformers"} & set(sys.modules))
"""
    assert run_python(code, cwd=tmp_path) == "set()\n"
