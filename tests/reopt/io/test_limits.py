"""Past a limit comes a plain refusal, within a cap on memory and processor time."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import reopt
from reopt.support import files, limits
from tests.reopt.io.samples import RESULTS, Sample, givens, save

_CAPPED = """
import json, resource, sys
import reopt
resource.setrlimit(resource.RLIMIT_DATA, (2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for reader, path in json.loads(sys.argv[1]):
    try:
        getattr(reopt, reader)(path)
        print("accepted")
    except reopt.InputError as error:
        print(error)
"""


def _record(image=1, label=1):
    return {"image_id": image, "category_id": label, "bbox": [1, 2, 30, 40], "score": 0.5}


def hostile_files(folder):
    """Each reader, its input, and what its refusal must say."""
    deep = "[" * 200_000 + "]" * 200_000
    many = limits.MAX_LABELS + 1
    with (folder / "huge.json").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    yield "read_detections", folder / "huge.json", "over 4 GiB"
    yield "read_detections", save(folder / "deep.json", f'[{{"a": {deep}}}]'), "nested deeper"
    yield "read_truth", save(folder / "deep.jsonl", f'{{"images": {deep}}}'), "nested deeper"
    yield "read_truth", save(folder / "deep_polygons.json", f'{{"a": {deep}}}'), "nested deeper"
    yield (
        "read_truth",
        save(folder / "deep.xml", f"<annotation>{'<a>' * 200_000}{'</a>' * 200_000}</annotation>"),
        "nested deeper",
    )
    yield "read_labels", save(folder / "deep.yaml", f"names: {'[' * 500}{']' * 500}"), "nested deeper"
    yield "read_truth", save(folder / "long.xml", " " * (limits.MAX_ANNOTATION_BYTES + 1)), "the limit is"
    yield "read_labels", save(folder / "long.yaml", "#" * (limits.MAX_SETTINGS_BYTES + 1)), "the limit is"
    yield (
        "read_detections",
        save(folder / "full.json", [_record()] * (limits.MAX_BOXES_IN_IMAGE + 1)),
        "image 1: has 20,001 boxes",
    )
    yield (
        "read_detections",
        save(folder / "wide.json", [_record(i, i) for i in range(many)]),
        "20,001 classes",
    )
    yield "read_labels", save(folder / "names.txt", "\n".join(map(str, range(many)))), "20,001 classes"
    yield (
        "read_similarity",
        save(folder / "S.csv", ",".join(["label", *map(str, range(many))])),
        "20,001 classes",
    )

    empty = b"{}," * 2**20
    for name, first in (("empty", b"{},"), ("nearly-empty", json.dumps(_record()).encode() + b",")):
        (folder / f"{name}.json.gz").write_bytes(gzip.compress(b"[" + first) + gzip.compress(empty) * 64)
        yield "read_detections", folder / f"{name}.json.gz", "`image_id` is missing"
    (folder / "spaces.json.gz").write_bytes(gzip.compress(b" " * 2**24) * 224)
    yield "read_detections", folder / "spaces.json.gz", "does not fit in memory"

    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    for name, declared in (
        ("laughs", f'<!ENTITY e0 "ha">{entities}'),
        ("outer", '<!ENTITY e12 SYSTEM "names.txt">'),
    ):
        yield (
            "read_truth",
            save(folder / f"{name}.xml", f"<!DOCTYPE a [{declared}]><annotation>&e12;</annotation>"),
            "never expanded",
        )
    aliases = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 10}]\n" for i in range(12))
    yield (
        "read_truth",
        save(folder / "laughs.yaml", f"a0: &a0 ha\n{aliases}names: [a]\nval: *a12"),
        "aliases are not read",
    )
    tagged = f"names: !!python/object/apply:os.mkdir [{json.dumps(str(folder / 'ran'))}]"
    yield "read_labels", save(folder / "tag.yaml", tagged), "tags and aliases are not read"

    np.savez(folder / "pickle.npz", image_id=np.array([{}]))
    yield "read_detections", folder / "pickle.npz", "plain arrays"
    with zipfile.ZipFile(folder / "claims.npz", "w") as archive, archive.open("bbox.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**12, 4)}
        )
    yield "read_detections", folder / "claims.npz", "plain arrays"
    zeros = pa.table({"image_id": pa.nulls(2**24)})
    with pq.ParquetWriter(folder / "zeros.parquet", zeros.schema) as writer:
        for _ in range(33):
            writer.write_table(zeros, row_group_size=len(zeros))
    yield "read_detections", folder / "zeros.parquet", "the limit is"


def test_hostile_files_are_refused_under_a_cap(tmp_path):
    pytest.importorskip("resource")
    cases = list(hostile_files(tmp_path))
    arguments = json.dumps([(reader, str(path)) for reader, path, _ in cases])
    done = subprocess.run(
        [sys.executable, "-c", _CAPPED, arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    for (_, path, wanted), message in zip(cases, done.stdout.splitlines(), strict=True):
        assert path.name in message and wanted in message
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("results", RESULTS)
def test_every_format_takes_an_image_up_to_the_limit_and_no_further(results, tmp_path):
    for extra in (0, 1):
        sample = Sample(detections=Sample().detections[:1] * (limits.MAX_BOXES_IN_IMAGE + extra))
        path, options = (
            RESULTS[results](sample, tmp_path) if results != "yolo" else _yolo(sample, tmp_path),
            givens(sample, tmp_path),
        )
        if extra:
            with pytest.raises(reopt.InputError, match="the limit is 20,000"):
                reopt.read_detections(path, **options)
        else:
            assert len(reopt.read_detections(path, **options)) == limits.MAX_BOXES_IN_IMAGE


def _yolo(sample, folder):
    return save(
        folder / "yolo" / f"{sample.stem(0)}.txt", "0 0.5 0.5 0.2 0.2 0.5\n" * len(sample.detections)
    ).parent
