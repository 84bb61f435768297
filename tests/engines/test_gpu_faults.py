"""A GPU that is too small, is shared with workers, or is Apple's. Each is a stand-in."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest
import xllamacpp

from mice_allennlp import Explainer, MiceError
from mice_allennlp.classifiers.loading import load_classifier
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import MODEL_LOCK
from mice_allennlp.engines.hugging_face import TransformersEngine
from mice_allennlp.engines.language_model import LanguageModel
from mice_allennlp.engines.llama_cpp import as_gguf
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.engines.loading import load_engine
from mice_allennlp.jobs.workers.local import Processes
from mice_allennlp.metrics import Fluency
from tests import toys
from tests.engines.real_model import CAPITALS
from tests.engines.second_device import GPU, SecondDevice


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def gpu(monkeypatch):
    """`released` has the bytes that were in use each time that torch's cache was emptied."""
    monkeypatch.setattr("mice_allennlp.engines.devices.gpu_count", lambda: 1)
    with SecondDevice() as device:
        device.released = []
        monkeypatch.setattr("torch.cuda.empty_cache", lambda: device.released.append(device.used))
        monkeypatch.setattr("torch.cuda.mem_get_info", lambda _: (device.room - device.used, 0))
        yield device


def test_a_model_that_does_not_fit_runs_on_the_cpu_and_leaves_nothing_behind(gpu, gpt, caplog):
    first = LoadedModels().get(LanguageModel, gpt, 0)
    size, gpu.room = gpu.used, 1.9 * gpu.used
    second = LoadedModels().get(LanguageModel, gpt, 0)
    assert (first.model.device, second.model.device.type) == (GPU, "cpu")
    assert gpu.released == [size] and f"{gpt} does not fit on GPU 0" in caplog.text
    assert second.losses(["a film"]) == first.losses(["a film"])


def test_so_does_the_predictor(gpu, bert, caplog):
    gpu.room = 1000
    assert load_classifier({"path": bert}).model.device.type == "cpu"
    assert "does not fit on GPU 0" in caplog.text


def test_so_does_the_model_of_the_papers_fluency(gpu, t5):
    gpu.room = 100_000
    assert Fluency(t5, cuda_device=0).model.device.type == "cpu" and gpu.released == [0]


@pytest.mark.parametrize("times_its_size, is_there", [(8 / 6.2, False), (3, True)])
def test_an_editor_with_no_room_to_work_gets_an_engine_for_the_cpu(
    gpu, chat_model, caplog, times_its_size, is_there
):
    gpu.room = times_its_size * LlamaModel(chat_model).size
    engine = LoadedModels().get(load_engine, chat_model, 0)
    assert isinstance(engine, TransformersEngine) == is_there
    assert ("so it runs on the CPU" in caplog.text) != is_there


def test_another_error_is_not_taken_for_a_lack_of_room(gpu):
    def load(path, cuda_device):
        if cuda_device >= 0:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")

    with pytest.raises(RuntimeError, match="illegal"):
        LoadedModels().get(load, "model", 0)


def test_the_parents_models_leave_the_gpu_before_a_worker_starts(gpu, mice, data, monkeypatch):
    def start(self, number):
        raise MiceError(f"in use: {gpu.released}")

    monkeypatch.setattr(Processes, "start", start)
    monkeypatch.setattr("mice_allennlp.jobs.workers.local.gpu_count", lambda: 1)
    assert "in use: [0]" in mice(data, "--workers", 2, "--cuda-device", 0).err
    assert gpu.operations > 0


@pytest.mark.parametrize("asked, devices", [(None, [0, 1]), (3, [3, 3]), (-1, [-1, -1])])
def test_workers_share_the_cores_and_take_the_gpu_that_is_named(monkeypatch, asked, devices):
    sent = []
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setattr("torch.get_num_threads", lambda: 16)
    submit = "concurrent.futures.ProcessPoolExecutor.submit"
    monkeypatch.setattr(submit, lambda *arguments: sent.append(arguments[3:]) or Future())
    with closing(Processes({"cuda_device": asked}, 2, ())) as processes:
        processes.start(0), processes.start(1)
    assert [(config["cuda_device"], cores) for config, _, cores in sent] == [
        (n, 8) for n in devices
    ]


@pytest.mark.parametrize(
    "words", ["MPS backend out of memory (MPS allocated: 9 GB)", "Invalid buffer size: 12.00 GB"]
)
def test_apples_way_to_run_out_of_memory_halves_the_batch(words):
    def same(most, batch):
        if len(batch) > most:
            raise RuntimeError(words)
        return batch

    assert (batcher := Batcher(4)).map(partial(same, 2), [1, 2, 3, 4], abs) == [1, 2, 3, 4]
    assert batcher.size == 2
    with pytest.raises(MiceError, match="too small for one text.*cuda_device"):
        batcher.map(partial(same, 0), [1, 2], abs)


def others_must_wait():
    with ThreadPoolExecutor(1) as other:
        return other.submit(lambda: not MODEL_LOCK.acquire(False) or MODEL_LOCK.release()).result()


@pytest.mark.parametrize("cuda_device", [0, -1])
def test_on_apples_gpu_no_other_model_runs_while_one_loads_or_decodes(
    chat_model, monkeypatch, cuda_device
):
    def load(path, device):
        waits.append(others_must_wait())
        return TransformersEngine(path, device)

    waits = []
    monkeypatch.setattr("mice_allennlp.engines.devices.has_mps", lambda: True)
    monkeypatch.setattr("mice_allennlp.engines.hugging_face.torch_device", lambda _: "cpu")
    engine = LoadedModels().get(load, chat_model, cuda_device)
    engine.model.register_forward_pre_hook(lambda *_: waits.append(others_must_wait()))
    engine.reply(CAPITALS, 1), engine.first_token(CAPITALS)
    assert list(map(bool, waits)) == [cuda_device == 0] * 3


@pytest.mark.parametrize("is_a_file", [False, True])
@pytest.mark.parametrize("cuda_device", [0, -1])
def test_on_a_mac_llama_cpp_takes_metal_unless_the_cpu_is_asked_for(
    chat_model, monkeypatch, is_a_file, cuda_device
):
    def server(given):
        uses = [given.n_gpu_layers != 0, not given.no_op_offload, not given.no_kv_offload]
        raise MiceError(str(uses))

    monkeypatch.setattr("mice_allennlp.engines.devices.has_mps", lambda: True)
    monkeypatch.setattr("mice_allennlp.engines.loading.cpu_has_avx512", lambda: False)
    monkeypatch.setattr(xllamacpp, "Server", server)
    with pytest.raises(MiceError) as stop:
        load_engine(str(as_gguf(LlamaModel(chat_model)) if is_a_file else chat_model), cuda_device)
    assert str(stop.value) == str([cuda_device == 0] * 3)


def test_nor_while_the_predictor_answers():
    def predict(texts):
        waits.append(bool(others_must_wait()))
        return toys.counting(texts)

    waits = []
    explainer = Explainer.load(predict, labels=["negative", "positive"], find="cause")
    explainer.explain_many(["the film was great."], progress=False)
    assert waits[-1]
