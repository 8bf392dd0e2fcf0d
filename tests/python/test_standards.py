"""What renorm writes in other people's formats, held against their libraries."""

import json

import jsonschema
import pytest
import yaml
from conftest import ROOT, User
from rocrate.rocrate import ROCrate


def test_the_default_pipeline_exports_as_a_crate_and_recomputes_bit_for_bit(tmp_path):
    maker, reader = User(tmp_path / "maker"), User(tmp_path / "reader")
    maker("run")
    maker("export", "-o", tmp_path / "crate", "--license", "CC0-1.0")
    records = len(list(maker.folder.glob(".renorm/tasks/*/*")))

    crate = ROCrate(tmp_path / "crate")
    assert len(crate.get_by_type("CreateAction")) == records + 1
    for file in crate.data_entities:
        assert (tmp_path / "crate" / file.id).stat().st_size == int(file["contentSize"])
    # Every reference resolves, and every input was made by an action of the crate.
    graph = json.loads((tmp_path / "crate/ro-crate-metadata.json").read_text())["@graph"]
    for value in (value for entity in graph[1:] for value in entity.values()):
        for item in value if isinstance(value, list) else [value]:
            assert not isinstance(item, dict) or crate.get(item["@id"])
    tasks = [action for action in crate.get_by_type("CreateAction") if "#task" in action.id]
    made = {entity.id for action in tasks for entity in action["result"]}
    assert all(e.id in made for action in tasks for e in action["object"] if e.type == "File")

    reader("import", tmp_path / "crate")
    assert f"{records} identical bit for bit, 0 different" in reader("verify", "--recompute")


def test_the_schema_accepts_every_pipeline_and_refuses_mistakes(renorm):
    validator = jsonschema.Draft7Validator(renorm("schema"))
    validator.check_schema(validator.schema)
    for file in [
        ROOT / "pipeline.yaml",
        *ROOT.glob("pipelines/*.yaml"),
        *ROOT.glob("examples/*/*.yaml"),
    ]:
        validator.validate(yaml.safe_load(file.read_text()))
    for stage in [
        "train: {epoch: 3}",
        "train: {model: gnc}",
        "a: {uses: train, epochs: x}",
        "a: {}",
    ]:
        with pytest.raises(jsonschema.ValidationError):
            validator.validate(yaml.safe_load(f"stages: {{{stage}}}"))
