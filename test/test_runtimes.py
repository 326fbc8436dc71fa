"""Every way to run a model, against its torch weights."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from scenes import photograph, scene, span
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from substation_perception import InputError, Inspector
from substation_perception.core.resources import shipped_model
from substation_perception.inference.inputs import hazard_inputs, resized, wire_inputs
from substation_perception.inference.manifest import Architecture, read_manifest
from substation_perception.inference.runtime import STEADY_IMAGES, CpuRuntime, open_runtime
from substation_perception.networks.catalog import load_network
from substation_perception.networks.cuda import HalfPrecision
from substation_perception.networks.deployed import OUTPUTS, Deployed
from substation_perception.training.export import write_model
from substation_perception.training.rounding import LEVELS, round_weights
from substation_perception.wires.segmenter import unfolded

RGB = resized(photograph(scene(span())), (352, 256))
FLAT = [np.zeros((64, 64, 3), "u1"), np.full((64, 96, 3), 255, "u1")]


@pytest.fixture(params=["wires", "hazards"])
def task(request):
    with torch.no_grad():
        yield request.param


def inputs_of(task, rgb):
    return wire_inputs(rgb, 50, 0.7) if task == "wires" else hazard_inputs(rgb, Architecture())


def in_torch(task, inputs):
    outputs = Deployed(load_network(shipped_model(task))[0])(*map(torch.tensor, inputs.values()))
    return {name: value[0].numpy() for name, value in zip(OUTPUTS[task], outputs, strict=True)}


def shipped(task, **options):
    return open_runtime(shipped_model(task), read_manifest(shipped_model(task)), **options)


def assert_near(outputs, expected, share):
    for name, value in expected.items():
        assert np.sqrt(np.mean((outputs[name] - value) ** 2)) <= share * max(np.sqrt(np.mean(value**2)), 0.04), name


def test_a_float_graph_agrees_with_its_torch_weights(task, tmp_path):
    network, manifest = load_network(shipped_model(task))
    runtime = open_runtime(tmp_path, write_model(network, manifest, tmp_path))
    for rgb in (RGB, *FLAT):
        inputs = inputs_of(task, rgb)
        outputs, prediction = runtime.run(inputs), network(*map(torch.tensor, inputs.values()))
        np.testing.assert_allclose(outputs["boxes"], prediction.boxes[0], atol=0.01, rtol=1e-3)
        np.testing.assert_allclose(outputs["scores"], prediction.scores()[0], atol=1e-3)
        for name, logits in zip(("wire", "insulated", "damage"), prediction.masks, strict=False):
            np.testing.assert_allclose(unfolded(outputs[name]), (127.5 + 16 * logits[0, 0]).clamp(0, 255), atol=0.6)


def test_the_shipped_graph_agrees_too_however_it_is_compiled(task):
    runtime, inputs = shipped(task), inputs_of(task, RGB)
    for rgb in FLAT:
        assert all(np.isfinite(value).all() for value in runtime.run(inputs_of(task, rgb)).values())
    for_any_size = {name: value.copy() for name, value in runtime.run(inputs).items()}
    assert_near(for_any_size, in_torch(task, inputs), 0.25)
    for _ in range(STEADY_IMAGES):
        assert_near(runtime.run(inputs), for_any_size, 0.01)
    assert_near(shipped(task, live=True).run(inputs), for_any_size, 0.01)


def test_the_two_views_of_a_steady_stream_share_a_runtime_and_each_get_a_graph(monkeypatch):
    compiled, compile_graph = [], CpuRuntime._compiled
    monkeypatch.setattr(CpuRuntime, "_compiled", lambda *given: compiled.append(given[2]) or compile_graph(*given))
    inspector = Inspector(["hazards"])
    inspector.inspect(RGB)
    assert len(compiled) == 2
    for _ in range(STEADY_IMAGES):
        inspector.inspect(RGB[:128])
    assert (compiled.count(None), len(set(compiled)), len(compiled)) == (1, 5, 5)


def test_int8_is_as_right_on_a_processor_without_vnni(task, tmp_path):
    inputs = inputs_of(task, RGB)
    np.savez(tmp_path / "in.npz", **inputs)
    program = (
        "import numpy as np; from test_runtimes import shipped;"
        f"np.savez('out.npz', **shipped('{task}').run(dict(np.load('in.npz'))))"
    )
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert_near(np.load(tmp_path / "out.npz"), in_torch(task, inputs), 0.25)


@pytest.mark.parametrize("groups", [1, 8])
@torch.no_grad()
def test_rounding_stays_on_the_grid_and_beats_rounding_to_the_nearest(groups):
    torch.manual_seed(0)
    layer = nn.Conv2d(8, 8, 3, groups=groups)
    x = nn.functional.avg_pool2d(torch.rand(1, 8, 40, 40), 5, 1)
    wanted, step = layer(x), layer.weight.abs().amax((1, 2, 3), keepdim=True) / LEVELS
    nearest = nn.functional.conv2d(x, (layer.weight / step).round() * step, layer.bias, groups=groups)
    round_weights(layer, [layer], [{"x": x.numpy()}])
    torch.testing.assert_close(layer.weight / step, (layer.weight / step).round(), atol=1e-3, rtol=0)
    assert (layer(x) - wanted).norm() < 0.5 * (nearest - wanted).norm()


def test_the_gpus_half_precision_network_agrees_on_the_cpu(task):
    inputs = inputs_of(task, RGB[64:192, :128].copy())
    outputs = HalfPrecision(shipped_model(task), "cpu")(list(map(torch.tensor, inputs.values())))
    assert {output.dtype for output in outputs} == {torch.float32}
    assert_near(dict(zip(OUTPUTS[task], map(torch.Tensor.numpy, outputs), strict=True)), in_torch(task, inputs), 0.03)


def test_a_network_reads_nothing_from_the_host_which_a_cuda_graph_forbids(task):
    devices = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, _, arguments=(), keywords=None):
            devices.update(each.device.type for each in arguments if isinstance(each, torch.Tensor) and each.ndim)
            return function(*arguments, **keywords or {})

    network = Deployed(load_network(shipped_model(task))[0]).to("meta")
    inputs = [torch.tensor(value).to("meta") for value in inputs_of(task, RGB).values()]
    with Watch():
        network(*inputs)
    assert devices == {"meta"}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_agrees_with_the_cpu(task):
    runtime = shipped(task, device="cuda")
    for rgb in (RGB, RGB[:128].copy(), RGB[::-1].copy()):
        assert_near(runtime.run(inputs_of(task, rgb)), in_torch(task, inputs_of(task, rgb)), 0.03)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_a_clear_error():
    with pytest.raises(InputError, match="no CUDA GPU"):
        Inspector(device="cuda")


def test_running_the_models_loads_neither_torch_nor_any_telemetry():
    program = (
        "import sys, numpy as np, substation_perception as product;"
        "product.Inspector().inspect(np.random.default_rng(0).integers(0, 255, (8, 8, 3), 'u1').repeat(9, 0));"
        "print([name for name in sys.modules if name == 'torch' or 'telemetry' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
