"""A synthetic dataset, and writers for every format that share no code with the product's."""

import csv
import json
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

import reopt

NAMES = ["person", "rider", "car", "truck", "bus", "train", "motorcycle", "bicycle"]


@dataclass
class Sample:
    """Images are (width, height). Objects are (image, class, xywh), and detections add a score."""

    sizes: list = field(default_factory=lambda: [(200, 100), (120, 160), (200, 100)])
    objects: list = field(default_factory=lambda: [(0, 0, [10, 20, 30, 40]), (1, 2, [50, 60, 20, 10])])
    detections: list = field(
        default_factory=lambda: [(0, 0, [10, 20, 30, 40], 0.875), (1, 2, [50, 60, 20, 10], 0.5)]
    )
    names: list = field(default_factory=lambda: NAMES)

    def stem(self, image):
        return f"ulm_{image:06d}_000019"

    def file_name(self, image):
        return f"{self.stem(image)}.png"


def scenes(seed=0, images=24):
    """Whole-pixel objects, and noisy detections. Image 0 has no objects, and image 1 no detections."""
    random = np.random.default_rng(seed)
    sizes = [(int(random.integers(300, 500)), int(random.integers(200, 400))) for _ in range(images)]
    objects, detections = [], []
    for image, size in enumerate(sizes):
        for _ in range(random.integers(2, 6)):
            extent = random.integers(12, 150, 2)
            box = [*random.integers(8, np.array(size) - extent - 8).tolist(), *extent.tolist()]
            label = int(random.integers(len(NAMES)))
            objects += [(image, label, box)] * (image != 0)
            for guess in (label, int(random.integers(len(NAMES))), label):
                near = (np.array(box) + random.uniform(-3, 3, 4)).round(3).tolist()
                detections += [(image, guess, near, round(random.uniform(0.02, 0.98), 6))] * (image != 1)
    return Sample(sizes, objects, detections)


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def save_pictures(sample, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for image, size in enumerate(sample.sizes):
        Image.new("1", size).save(folder / sample.file_name(image))
    return folder


def save_names(sample, folder):
    return save(folder / "names.txt", "\n".join(sample.names) + "\n")


def save_rows(path, rows, columns):
    """A table in the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows([columns, *rows])
    elif path.suffix == ".parquet":
        pq.write_table(pa.table({name: [row[i] for row in rows] for i, name in enumerate(columns)}), path)
    else:
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        save(path, records if path.suffix == ".json" else "".join(json.dumps(r) + "\n" for r in records))
    return path


def corners(box):
    return [box[0], box[1], box[0] + box[2], box[1] + box[3]]


def coco_dataset(sample):
    return {
        "images": [
            {"id": 100 + image, "file_name": sample.file_name(image), "width": width, "height": height}
            for image, (width, height) in enumerate(sample.sizes)
        ],
        "annotations": [
            {"id": i + 1, "image_id": 100 + image, "category_id": label, "bbox": box}
            for i, (image, label, box) in enumerate(sample.objects)
        ],
        "categories": [{"id": label, "name": name} for label, name in enumerate(sample.names)],
    }


def coco_truth(sample, folder):
    return save(folder / "truth.json", coco_dataset(sample))


def voc_truth(sample, folder):
    from xml.sax.saxutils import escape

    for image, (width, height) in enumerate(sample.sizes):
        objects = "".join(
            f"<object><name>{escape(sample.names[label])}</name><bndbox><xmin>{x + 1}</xmin>"
            f"<ymin>{y + 1}</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>\n"
            for owner, label, (x, y, w, h) in sample.objects
            if owner == image
        )
        size = f"<size><width>{width}</width><height>{height}</height></size>"
        text = (
            f"<annotation>\n<filename>{sample.file_name(image)}</filename>\n{size}\n{objects}</annotation>\n"
        )
        save(folder / "Annotations" / f"{sample.stem(image)}.xml", text)
    return folder / "Annotations"


def yolo_files(sample, rows, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for image, label, (x, y, w, h), *score in rows:
        width, height = sample.sizes[image]
        cells = [label, (x + w / 2) / width, (y + h / 2) / height, w / width, h / height, *score]
        with (folder / f"{sample.stem(image)}.txt").open("a") as file:
            file.write(" ".join(map(str, cells)) + "\n")
    return folder


def yolo_truth(sample, folder):
    yolo_files(sample, sample.objects, folder / "set" / "labels" / "val")
    save_pictures(sample, folder / "set" / "images" / "val")
    names = "".join(f"  {label}: {json.dumps(name)}\n" for label, name in enumerate(sample.names))
    return save(folder / "set" / "data.yaml", f"path: ../datasets/set\nval: images/val\nnames:\n{names}")


def cityscapes_truth(sample, folder):
    for image, (width, height) in enumerate(sample.sizes):
        objects = [
            {"label": sample.names[label], "polygon": [[x, y], [x + w - 1, y], [x + w - 1, y + h - 1]]}
            for owner, label, (x, y, w, h) in sample.objects
            if owner == image
        ]
        path = folder / "gtFine" / "val" / "ulm" / f"{sample.stem(image)}_gtFine_polygons.json"
        save(path, {"imgWidth": width, "imgHeight": height, "objects": objects})
    return folder / "gtFine" / "val"


def table_truth(suffix):
    def write(sample, folder):
        rows = [
            [sample.file_name(image), sample.names[label], *corners(box)]
            for image, label, box in sample.objects
        ]
        return save_rows(
            folder / f"truth{suffix}", rows, ["filename", "class", "xmin", "ymin", "xmax", "ymax"]
        )

    return write


def coco_results(sample, folder):
    rows = [[100 + image, label, box, score] for image, label, box, score in sample.detections]
    return save_rows(folder / "results.json", rows, ["image_id", "category_id", "bbox", "score"])


def ultralytics_results(sample, folder):
    rows = [
        [sample.stem(image), sample.file_name(image), label + 1, box, score]
        for image, label, box, score in sample.detections
    ]
    return save_rows(
        folder / "predictions.json", rows, ["image_id", "file_name", "category_id", "bbox", "score"]
    )


def yolo_results(sample, folder):
    return yolo_files(sample, sample.detections, folder / "predicted")


def voc_results(sample, folder):
    for position, name in enumerate(sample.names):
        lines = (
            f"{sample.stem(image)} {score} {x + 1} {y + 1} {x + w} {y + h}\n"
            for image, label, (x, y, w, h), score in sample.detections
            if label == position
        )
        save(folder / "results" / f"comp4_det_test_{name}.txt", "".join(lines))
    return folder / "results"


def table_results(suffix):
    def write(sample, folder):
        rows = [
            [sample.stem(image), sample.names[label], *box, score]
            for image, label, box, score in sample.detections
        ]
        columns = ["image_id", "label", "x", "y", "width", "height", "score"]
        return save_rows(folder / f"results{suffix}", rows, columns)

    return write


def npz_results(sample, folder):
    rows = sample.detections
    probabilities = np.zeros((len(rows), len(sample.names)))
    for row, (_, label, _, score) in zip(probabilities, rows, strict=True):
        row[label] = score
    np.savez(
        folder / "results.npz",
        image_id=np.array([100 + row[0] for row in rows], int),
        bbox=np.array([row[2] for row in rows], float).reshape(-1, 4),
        probabilities=probabilities,
        category_id=np.arange(len(sample.names)),
    )
    return folder / "results.npz"


TABLES = (".csv", ".jsonl", ".parquet")
TRUTHS = {
    "coco": coco_truth,
    "voc": voc_truth,
    "yolo": yolo_truth,
    "cityscapes": cityscapes_truth,
    **{suffix[1:]: table_truth(suffix) for suffix in TABLES},
}
RESULTS = {
    "coco": coco_results,
    "ultralytics": ultralytics_results,
    "yolo": yolo_results,
    "voc": voc_results,
    **{suffix[1:]: table_results(suffix) for suffix in TABLES},
    "npz": npz_results,
}


def givens(sample, folder):
    """`labels` and `images` that serve every format."""
    images = save(folder / "images.json", {"images": coco_dataset(sample)["images"]})
    return {"labels": save_names(sample, folder), "images": images}


def listed(boxes):
    """Rows as (image number, class name, x, y, width, height, perhaps score), in an order of their own."""
    stems = [name or str(key) for key, name in zip(boxes.images.ids, boxes.images.file_names, strict=True)]
    numbers = [int(stem.rpartition("ulm_")[2][:6]) for stem in stems]
    values = np.column_stack([boxes.xywh, *([boxes.score] if hasattr(boxes, "score") else [])]).round(6) + 0.0
    return sorted(
        (numbers[i], name, *row)
        for i, name, row in zip(boxes.image, boxes.names, values.tolist(), strict=True)
    )


def expected(sample, rows):
    return sorted(
        (image, sample.names[label], *(round(value, 6) for value in [*box, *score]))
        for image, label, box, *score in rows
    )


def text_files(path):
    """The files of an input that hold its boxes."""
    root = path.parent if path.suffix == ".yaml" else path
    return (
        [path] if root.is_file() else sorted(f for f in root.rglob("*") if f.is_file() and f.suffix != ".png")
    )


PETS = reopt.Labels(("cat", "dog"), (4, 9))


def rewritten(path, output, **options):
    """The first row gets the score 0.25 and the label dog."""
    found = reopt.read_detections(path, **({"labels": PETS} | options))
    first = found.row == 0
    dog = found.labels.names.index("dog")
    reopt.write_detections(
        replace(found, score=np.where(first, 0.25, found.score), label=np.where(first, dog, found.label)),
        output,
    )
    return output
