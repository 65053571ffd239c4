"""Each reader and writer at 100,000 and 1,000,000 synthetic boxes, and a frame through an adapter."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import reopt
from benchmarks.harness import Row, timed
from reopt.data.joining.join import join

SIZES = (100_000, 1_000_000)
BOXES_AN_IMAGE = 100
LABELS = reopt.read_labels("cityscapes")


def synthetic(boxes: int, first_image: int = 0) -> reopt.Detections:
    """Random boxes with as many digits as detectors' files have."""
    random = np.random.default_rng(first_image)
    ids = range(first_image, first_image + boxes // BOXES_AN_IMAGE)
    return reopt.Detections(
        images=reopt.Images([*ids], [""] * len(ids), np.tile([640.0, 480.0], (len(ids), 1))),
        labels=LABELS,
        offsets=np.arange(0, boxes + 1, BOXES_AN_IMAGE),
        xywh=random.uniform(5, 230, (boxes, 4)).round(2),
        label=random.integers(len(LABELS), size=boxes),
        score=random.random(boxes).round(6),
        row=np.arange(boxes),
    )


def _by_image(boxes: reopt.Detections) -> Iterator[tuple[int, list[tuple[str, list[float]]]]]:
    rows = list(zip(boxes.names, boxes.xyxy.round(2).tolist(), strict=True))
    for image, start in enumerate(boxes.offsets[:-1]):
        yield image, rows[start : start + BOXES_AN_IMAGE]


def _coco_truth(boxes: reopt.Detections, path: Path) -> None:
    rows = enumerate(zip(boxes.image.tolist(), boxes.label.tolist(), boxes.xywh.tolist(), strict=True))
    dataset = {
        "images": [{"id": key, "width": 640, "height": 480} for key in boxes.images.ids],
        "annotations": [
            {"id": i, "image_id": image, "category_id": label, "bbox": box} for i, (image, label, box) in rows
        ],
        "categories": [{"id": key, "name": name} for key, name in enumerate(LABELS.names)],
    }
    path.write_text(json.dumps(dataset))


def _voc_truth(boxes: reopt.Detections, path: Path) -> None:
    path.mkdir()
    for image, rows in _by_image(boxes):
        objects = "".join(
            f"<object><name>{name}</name><bndbox><xmin>{left + 1}</xmin><ymin>{top + 1}</ymin>"
            f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
            for name, (left, top, right, bottom) in rows
        )
        (path / f"{image}.xml").write_text(f"<annotation>{objects}</annotation>")


def _cityscapes_truth(boxes: reopt.Detections, path: Path) -> None:
    path.mkdir()
    for image, rows in _by_image(boxes):
        objects = [
            {"label": name, "polygon": [[x, y], [x, bottom - 1], [right - 1, y]]}
            for name, (x, y, right, bottom) in rows
        ]
        annotation = {"imgWidth": 640, "imgHeight": 480, "objects": objects}
        (path / f"{image}_gtFine_polygons.json").write_text(json.dumps(annotation))


def _yolo_truth(boxes: reopt.Detections, path: Path) -> None:
    reopt.write_detections(boxes, path, "yolo")
    for file in path.glob("[0-9]*.txt"):
        file.write_text("".join(f"{line.rpartition(' ')[0]}\n" for line in file.read_text().splitlines()))


def _ultralytics(boxes: reopt.Detections, path: Path) -> None:
    rows = zip(
        boxes.image.tolist(), boxes.label.tolist(), boxes.xywh.tolist(), boxes.score.tolist(), strict=True
    )
    records = [
        {
            "image_id": image,
            "file_name": f"{image}.jpg",
            "category_id": label + 1,
            "bbox": box,
            "score": score,
        }
        for image, label, box, score in rows
    ]
    path.write_text(json.dumps(records))


def _unnamed(boxes: reopt.Detections, path: Path) -> None:
    reopt.write_detections(replace(boxes, labels=replace(LABELS, named=False)), path)


def _pandas(reader: str, **options: object) -> Callable[[Path], object]:
    import pandas as pd

    return partial(getattr(pd, reader), **options)


def _json(path: Path) -> object:
    return json.loads(path.read_bytes())


# Title: file name, writer, and a general reader that checks nothing and gives no grouped arrays.
RESULTS = {
    "COCO results": ("results.json", _unnamed, "json.load", _json),
    "Ultralytics JSON": ("predictions.json", _ultralytics, "json.load", _json),
    "JSON Lines": ("results.jsonl", _unnamed, "pandas", _pandas("read_json", lines=True)),
    "CSV": ("results.csv", _unnamed, "pandas", _pandas("read_csv")),
    "Parquet": ("results.parquet", _unnamed, "pandas", _pandas("read_parquet")),
    ".npz": ("results.npz", _unnamed, "", None),
    "YOLO text": ("yolo", partial(reopt.write_detections, format="yolo"), "", None),
    "VOC results": ("voc", partial(reopt.write_detections, format="voc_results"), "", None),
}
TRUTHS = {
    "COCO truth": ("truth.json", _coco_truth, "json.load", _json),
    "VOC XML": ("xml", _voc_truth, "", None),
    "YOLO truth": ("labels", _yolo_truth, "", None),
    "Cityscapes polygons": ("gtFine", _cityscapes_truth, "", None),
}


def measure(data: Path, work: Path) -> Iterator[Row]:
    for title, (name, write, peer, general) in (RESULTS | TRUTHS).items():
        read = reopt.read_detections if title in RESULTS else reopt.read_truth
        before = None
        for size in SIZES:
            boxes, path = synthetic(size), work / str(size) / name
            path.parent.mkdir(exist_ok=True)
            if not path.exists():
                write(boxes, path)
            repeats = 3 if before is None or before < 0.1 else 1
            seconds, found = timed(partial(read, path, LABELS, boxes.images), repeats)
            assert np.allclose(np.sort(found.xywh, axis=0), np.sort(boxes.xywh, axis=0))
            assert np.array_equal(np.bincount(found.label), np.bincount(boxes.label))
            notes = [f"{seconds / before:.1f} × the time of a tenth"] if before else []
            if isinstance(found, reopt.Detections):
                changed = replace(found, score=found.score / 2)
                output = path.with_name(reopt.output_name(found, f"rescored-{path.stem}"))
                notes.append(
                    f"written back in {timed(partial(reopt.write_detections, changed, output), 1)[0]:.2f} s"
                )
            peer_seconds = timed(partial(general, path), 1)[0] if general else None
            yield Row(f"Read {title}, {size:,} boxes", seconds, peer, peer_seconds, "; ".join(notes))
            before = seconds
    yield from _frames()


def _frames() -> Iterator[Row]:
    for count, first_id in ((80, 0), (80, 1), (1203, 1)):
        names = {key: f"class {key}" for key in range(count)}
        known, random = reopt.Labels.of(names.values(), first_id), np.random.default_rng(0)
        xyxy = random.uniform(5, 200, (1000, 20, 4)).astype(np.float32) + np.array(
            [0, 0, 200, 200], np.float32
        )
        results = [
            SimpleNamespace(
                boxes=SimpleNamespace(
                    xyxy=boxes, conf=random.random(20), cls=random.integers(count, size=20)
                ),
                names=names,
                orig_shape=(480, 640),
                path="image0.jpg",
            )
            for boxes in xyxy
        ]

        def video(results: list[SimpleNamespace] = results, known: reopt.Labels = known) -> reopt.Detections:
            for result in results:
                joined = join(reopt.from_ultralytics(result), known)
                restored = joined.restore(joined.detections)
            return restored

        seconds, last = timed(video)
        assert last.names == [names[key] for key in results[-1].boxes.cls]
        labels = f"{count:,} labels with {'other ids than' if first_id else 'the same ids as'} the model's"
        yield Row(f"A frame of 20 boxes: adapt, join and restore, {labels}", seconds / len(results))
