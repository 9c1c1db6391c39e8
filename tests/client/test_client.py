import re
import typing
import zipfile

import httpx
import numpy as np
import pytest

import mesoforge
from tests.support.micrographs import blobs, degrade, encode, write_files
from tests.support.service import free_port
from workers.schemas import description, export, images, reconstruction, study, training

MASK = blobs((64, 64), size=2)


def test_arrays_in_and_arrays_out(reconstruction):
    first, second = reconstruction.samples()
    assert (first.shape, np.unique(first).tolist()) == ((40, 70), [0, 200])
    assert not np.array_equal(first, second)
    assert len(reconstruction.metrics()["samples"]) == 2


def test_a_saved_generator_repeats_its_samples(client, reconstruction):
    generator, states = client.generator(reconstruction.result["generator_id"]), []
    queued = client.reconstruct(generator=generator, shape=np.array([40, 70]), seed=np.int64(1), wait=False)
    job = queued.wait(progress=lambda job: states.append(job.state))
    assert np.array_equal(job.sample(), reconstruction.sample())
    assert states[-1] == "succeeded"
    assert job.id in [each.id for each in client.jobs(kind="reconstruction")]


def test_kept_pixels_stay(client, reconstruction):
    hole = np.zeros_like(MASK)
    hole[20:40, 20:40] = 1
    job = client.reconstruct(generator=reconstruction.result["generator_id"], keep=MASK * 200, fill=hole)
    assert np.array_equal(job.sample()[hole == 0], MASK[hole == 0] * 200)


def test_images(client, tmp_path):
    volume = blobs((5, 40, 50))
    image = client.upload(
        write_files(tmp_path, {f"{z}.png": encode(volume[z]) for z in range(5)}), pixel_size_m=1e-6
    )
    assert (image.shape, image.pixel_size_m, image.phases[1].fraction) == ((5, 40, 50), 1e-6, 0.3)
    assert np.array_equal(client.labels(client.adjust(image, page=2)), volume[2])
    assert client.preview(image, axis="x", index=3).startswith(b"\x89PNG")
    client.delete(image)
    with pytest.raises(mesoforge.ApiError) as refusal:
        client.image(image.id)
    assert refusal.value.status == 404


def test_downloads_never_replace_a_file_unasked(client, reconstruction, tmp_path):
    files = reconstruction.download(tmp_path / "out")
    assert [path.read_bytes() for path in files] == [reconstruction.read(path.name) for path in files]
    with pytest.raises(FileExistsError):
        reconstruction.download(tmp_path / "out")
    assert (
        zipfile.ZipFile(reconstruction.download_zip(tmp_path / "all.zip")).namelist()
        == reconstruction.artifacts
    )
    (exported,) = client.export(reconstruction, ["npy"], sample=1).download(tmp_path)
    assert np.array_equal(np.load(exported), reconstruction.sample(1))


def test_errors_carry_the_servers_message(client, reconstruction):
    with pytest.raises(mesoforge.ApiError, match="one phase only"):
        client.reconstruct(np.zeros((64, 64)))
    with pytest.raises(mesoforge.ApiError, match="sead: no such option"):
        client.reconstruct(MASK, sead=1)
    job = client.reconstruct(generator=reconstruction.result["generator_id"], count=900, wait=False)
    with pytest.raises(TimeoutError):
        job.wait(timeout=0.05)
    with pytest.raises(mesoforge.JobError, match="cancelled"):
        job.cancel().wait()
    with mesoforge.Client(f"http://127.0.0.1:{free_port()}", retry_seconds=0) as nobody:
        assert not nobody.is_ready()
        with pytest.raises(mesoforge.UnreachableError, match="mesoforge serve"):
            nobody.account()


class LosesAnswers(httpx.HTTPTransport):
    """Delivers every request to the real service, and drops the first answer to each POST path."""

    def __init__(self):
        super().__init__()
        self.posts = []

    def handle_request(self, request):
        response = super().handle_request(request)
        if request.method == "POST":
            self.posts.append(request.url.path)
            if self.posts.count(request.url.path) == 1:
                response.close()
                raise httpx.ReadError("lost")
        return response


def test_a_lost_answer_never_makes_a_second_job_or_image(client, service):
    image, transport = client.upload(MASK), LosesAnswers()
    with mesoforge.Client(service.url, transport=transport) as unlucky:
        job = unlucky.describe(image)
        with pytest.raises(mesoforge.UnreachableError):
            unlucky.upload(MASK)
    assert transport.posts == ["/v1/descriptions", "/v1/descriptions", "/v1/images"]
    assert [each.id for each in client.jobs() if each.options.get("image_id") == image.id] == [job.id]


class BusyProxy(httpx.HTTPTransport):
    def __init__(self, refusals):
        super().__init__()
        self.refusals = refusals

    def handle_request(self, request):
        self.refusals -= 1
        if self.refusals < 0:
            return super().handle_request(request)
        request.read()
        return httpx.Response(503, text="<h1>Busy</h1>")


def test_an_upload_is_sent_whole_again_after_a_refusal(service, tmp_path):
    path = write_files(tmp_path, {"grey.png": encode(degrade(MASK))}) / "grey.png"
    with mesoforge.Client(service.url, transport=BusyProxy(2)) as client:
        assert client.original(client.upload(path)) == path.read_bytes()
    impatient = mesoforge.Client(service.url, transport=BusyProxy(99), retry_seconds=0)
    with impatient, pytest.raises(mesoforge.ApiError, match=r"503.*Busy"):
        impatient.account()


OF_SETS = ("specimens", "unreadable", "strike_out")  # which `measure` and `strike_out` send


@pytest.mark.parametrize(
    ("method", "schema"),
    [
        ("upload", images.ImageOptions),
        ("reconstruct", reconstruction.ReconstructionOptions),
        ("study", study.StudyOptions),
        ("describe", description.DescriptionOptions),
        ("export", export.ExportOptions),
        ("train", training.TrainingOptions),
        ("compare_selectors", training.ComparisonOptions),
    ],
)
def test_typed_options_are_those_of_the_api(method, schema):
    named = getattr(mesoforge.Client, method).__annotations__
    typed = set(typing.get_args(named["choices"])[0].__annotations__) - {"wait", "idempotency_key"}
    of_api = {name for name in schema.model_fields if not re.search("_ids?$", name)}
    assert typed <= {name.removesuffix("_id") for name in schema.model_fields}
    assert of_api - typed - set(named) <= {"condition", *OF_SETS}  # `keep`, `fill` and `offset` make it up
