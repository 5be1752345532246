import hashlib
import json
import zipfile
from io import BytesIO

import numpy as np
import pytest
import safetensors.numpy

from survcore import CohortSpec, InputError, Plan, Validation, load_model, run, save_model
from survcore.export.model_file import model_bytes
from survcore.models.registry import MODELS
from tests.reference import patient_table

TABLE = patient_table()


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    plan = Plan(
        cohort=CohortSpec(time="time", event="event", time_unit="years"),
        model=request.param,
        settings={"n_epochs": 3} if "n_epochs" in MODELS[request.param].preset() else {},
        validation=Validation(scheme="none"),
        seed=7,
    )
    return run(TABLE, plan).model


def members(packed):
    with zipfile.ZipFile(BytesIO(packed)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(parts, sign=True):
    parts = dict(parts)
    if sign:
        lines = [f"{hashlib.sha256(parts[name]).hexdigest()}  {name}\n" for name in parts if name != "SHA256SUMS"]
        parts["SHA256SUMS"] = "".join(lines).encode()
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def described(model, /, **changes):
    parts = members(model_bytes(model))
    return parts | {"description.json": json.dumps(json.loads(parts["description.json"]) | changes).encode()}


def test_round_trip(model, tmp_path):
    save_model(model, tmp_path / "model.survcore")
    opened = load_model(tmp_path / "model.survcore")
    np.testing.assert_array_equal(opened.survival(TABLE, [0, 0.5, 2]), model.survival(TABLE, [0, 0.5, 2]))
    assert (opened.spec, opened.settings, opened.seed) == (model.spec, model.settings, 7)
    assert model_bytes(opened) == model_bytes(model)


def test_new_rows_are_matched_by_name(model):
    reordered = TABLE[TABLE.stage != "I"].iloc[:, ::-1].assign(extra=1)
    np.testing.assert_allclose(model.predict(reordered), model.predict(TABLE)[TABLE.stage != "I"], atol=1e-6)
    new = TABLE[1:2].assign(stage="IV")
    assert np.isfinite(model.predict(new)).all()
    assert "stage = IV" in model.encoder.flags(new)[0]
    with pytest.raises(InputError, match="marker"):
        model.predict(TABLE.drop(columns="marker"))


def test_it_holds_no_patient_rows(model):
    parts = members(model_bytes(model))
    assert not any(f'"{patient}"'.encode() in parts["description.json"] for patient in TABLE.patient_id)
    assert all(
        len(TABLE) not in values.shape for values in safetensors.numpy.load(parts["arrays.safetensors"]).values()
    )


def test_refusals(model):
    good = model_bytes(model)
    assert load_model(repacked(members(good))).horizon == model.horizon
    cases = [
        (good[:-30], "incomplete or damaged"),
        (b"", "not a survcore model"),
        (repacked(described(model, horizon=0.123), sign=False), "altered"),
        (repacked(described(model, format=3)), "format 3.*Upgrade"),
        (repacked(described(model, kind="result")), "not a survcore model"),
        (repacked(described(model, predictor={"kind": "os.system"})), "not a survcore model"),
        (repacked(members(good) | {"arrays.safetensors": bytes(40 * 2**20)}), "too large"),
    ]
    for packed, message in cases:
        with pytest.raises(InputError, match=message):
            load_model(packed)


def _leaves(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from _leaves(value)


def test_fuzz_gives_a_working_model_or_our_error(model):
    rng, good, refused = np.random.default_rng(0), model_bytes(model), 0
    odd = [None, -1, 0, 10**12, 1e308, "", "x", [], [8192] * 32, {}, {"choices": [1]}, True]
    for attempt in range(240):
        parts = members(good)
        if attempt % 3 == 0:
            damaged = bytearray(good)
            damaged[rng.choice([rng.integers(len(good)), -rng.integers(1, 250)])] = rng.integers(256)
        elif attempt % 3 == 1:
            description = json.loads(parts["description.json"])
            leaves = list(_leaves(description))
            holder, key = leaves[rng.integers(len(leaves))]
            holder[key] = odd[rng.integers(len(odd))]
            damaged = repacked(parts | {"description.json": json.dumps(description).encode()})
        else:
            arrays = safetensors.numpy.load(parts["arrays.safetensors"])
            name = rng.choice(sorted(arrays))
            values = arrays[name]
            changed = [values[1:], values[None], values * np.nan, (values > 0).astype(np.int8), values[::-1]]
            arrays[name] = np.ascontiguousarray(changed[rng.integers(len(changed))])
            damaged = repacked(parts | {"arrays.safetensors": safetensors.numpy.save(arrays)})
        try:
            opened = load_model(bytes(damaged))
            assert np.isfinite(opened.survival(TABLE[:5], [opened.horizon])).all()
        except InputError:
            refused += 1
    assert refused > 100
