"""The real objects of other packages, and `reopt detect`. Run with `pytest -m heavy`."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import reopt
from tests.commands import run
from tests.reopt.io.samples import NAMES, save

pytestmark = pytest.mark.heavy
DETR = "facebook/detr-resnet-50"


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    data = pytest.importorskip("skimage.data")
    folder = tmp_path_factory.mktemp("photos")
    for name in ("astronaut", "chelsea", "coffee", "camera"):
        Image.fromarray(getattr(data, name)()).save(folder / f"{name}.png")
    return folder


@pytest.fixture(scope="module")
def faster_rcnn(torch):
    torchvision = pytest.importorskip("torchvision")
    torch.manual_seed(0)
    settings = {"weights": None, "weights_backbone": None, "num_classes": 4, "box_score_thresh": 0.0}
    model = torchvision.models.detection.fasterrcnn_resnet50_fpn(**settings)
    # Untrained, the layers' outputs grow until every box is degenerate. One pass fits the normalisation.
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        model.backbone(torch.randn(2, 3, 128, 128))
    return model.eval()


@pytest.fixture(scope="module")
def ultralytics(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YOLO_OFFLINE", "true")
        patch.setenv("YOLO_AUTOINSTALL", "false")
        patch.setenv("YOLO_CONFIG_DIR", str(tmp_path_factory.mktemp("yolo")))
        package = pytest.importorskip("ultralytics")
        package.settings.update(sync=False)
        yield package


@pytest.fixture
def result(ultralytics, torch):
    boxes = torch.tensor([[10, 20, 40, 60, 0.75, 2], [50, 60, 70, 70, 0.5, 0]])
    picture = np.zeros((100, 200, 3), np.uint8)
    from ultralytics.engine.results import Results

    return Results(picture, "/set/0007.jpg", dict(enumerate(NAMES)), boxes)


def assert_the_two_boxes(found):
    assert found.xyxy == pytest.approx(np.array([[10, 20, 40, 60], [50, 60, 70, 70]]), abs=1e-3)
    assert (found.score.tolist(), found.names) == ([0.75, 0.5], ["car", "person"])


def test_detr_finds_what_is_in_the_photographs_as_transformers_does(photos, torch, tmp_path):
    transformers = pytest.importorskip("transformers")
    run("reopt", "detect", photos, "--detector", "detr", "-o", tmp_path / "d.npz")
    found = reopt.read_detections(tmp_path / "d.npz")
    assert found.probabilities.shape == (400, 80)
    assert found.score.min() < 0.01
    sure = found.take_rows(found.score > 0.9)
    seen = {(sure.images.ids[image], name) for image, name in zip(sure.image, sure.names, strict=True)}
    assert {("astronaut", "person"), ("chelsea", "cat"), ("coffee", "cup"), ("camera", "person")} <= seen

    model = transformers.DetrForObjectDetection.from_pretrained(DETR)
    processor, picture = (
        transformers.AutoImageProcessor.from_pretrained(DETR),
        Image.open(photos / "coffee.png"),
    )
    output = model(**processor(images=picture, return_tensors="pt"))
    frames = processor.post_process_object_detection(output, 0.5, [picture.size[::-1]])
    theirs = reopt.from_transformers(frames, model.config.id2label, size=picture.size)
    ours = found.take_rows((found.score > 0.5) & (found.image == found.images.ids.index("coffee")))
    assert (ours.names, ours.labels) == (theirs.names, reopt.read_labels("coco"))
    assert ours.xyxy == pytest.approx(theirs.xyxy, abs=0.02)
    assert ours.score == pytest.approx(theirs.score, abs=1e-4)
    with pytest.raises(reopt.InputError, match="fractions"):
        reopt.from_transformers(processor.post_process_object_detection(output, 0.5))


def test_faster_rcnn_from_a_weights_file_gives_torchvisions_own_output(photos, faster_rcnn, torch, tmp_path):
    from torchvision.transforms.functional import to_tensor

    torch.save(faster_rcnn.state_dict(), tmp_path / "random.pt")
    command = [
        "detect",
        photos / "chelsea.png",
        "--detector",
        "fasterrcnn",
        "--weights",
        tmp_path / "random.pt",
    ]
    command += ["-o", tmp_path / "d.json"]
    assert "--labels" in run("reopt", *command, ok=False).stderr
    run("reopt", *command, "--labels", save(tmp_path / "names.txt", "cat\ndog\nsofa\n"))
    ours = reopt.read_detections(tmp_path / "d.json")
    with torch.no_grad():
        frames = faster_rcnn([to_tensor(Image.open(photos / "chelsea.png"))])
    theirs = reopt.from_torchvision(frames, ["__background__", "cat", "dog", "sofa"])
    assert (len(ours), ours.names) == (100, theirs.names)
    assert ours.xyxy == pytest.approx(theirs.xyxy, abs=0.02)
    assert ours.score == pytest.approx(theirs.score, abs=1e-5)


def test_weights_tuned_from_cocos_run_as_they_do_in_torchvision(
    photos, faster_rcnn, torch, tmp_path, monkeypatch
):
    from torchvision.models import detection
    from torchvision.transforms.functional import to_tensor

    # torchvision's own way to load COCO's weights, with others in their place. Small variances show ε.
    state = {key: value.clone() for key, value in faster_rcnn.state_dict().items() if "batches" not in key}
    for part, factor in (("running_var", 1e-4), ("weight", 1e-2)):
        state[f"backbone.body.bn1.{part}"] *= factor
    published = detection.FasterRCNN_ResNet50_FPN_Weights.COCO_V1
    monkeypatch.setitem(published.meta, "categories", ["__background__", "cat", "dog", "sofa"])
    monkeypatch.setattr(type(published), "get_state_dict", lambda *_, **__: state)
    model = detection.fasterrcnn_resnet50_fpn(weights=published, box_score_thresh=0.0).eval()
    torch.save(model.state_dict(), tmp_path / "tuned.pt")
    with torch.no_grad():
        (theirs,) = model([to_tensor(Image.open(photos / "chelsea.png"))])
    labels = reopt.Labels.of(["cat", "dog", "sofa"])
    ours = reopt.detect_pictures(
        photos / "chelsea.png", "fasterrcnn", weights=tmp_path / "tuned.pt", labels=labels
    )
    assert ours.xyxy == pytest.approx(theirs["boxes"].numpy(), abs=0.02)


def test_a_heif_picture_has_its_size(tmp_path):
    pytest.importorskip("pi_heif")
    pytest.importorskip("pillow_heif").from_pillow(Image.new("RGB", (64, 32))).save(tmp_path / "a.heic")
    assert reopt.read_images(tmp_path).sizes.tolist() == [[64, 32]]


@pytest.mark.parametrize("content", ["text", "code", "another model"])
def test_other_weights_are_refused(photos, torch, content, tmp_path):
    path = save(tmp_path / "w.pt", "not weights")
    if content != "text":
        torch.save(Path("x") if content == "code" else {"fc.bias": torch.zeros(1)}, path)
    with pytest.raises(reopt.InputError, match=r"w\.pt"):
        reopt.detect_pictures(photos, "fasterrcnn", weights=path)


def test_rt_detr_gives_a_box_several_labels(torch):
    transformers = pytest.importorskip("transformers")
    output = transformers.models.rt_detr.modeling_rt_detr.RTDetrObjectDetectionOutput(
        logits=torch.tensor([[[2.0, 1.0, -9], [-9, -9, -9]]]),
        pred_boxes=torch.tensor([[[0.5, 0.5, 0.2, 0.4]] * 2]),
    )
    frames = transformers.RTDetrImageProcessor().post_process_object_detection(output, 0.1, [(100, 200)])
    found = reopt.from_transformers(frames, dict(enumerate(NAMES)))
    assert found.names == ["person", "rider"]
    assert found.xyxy == pytest.approx(np.array([[80, 30, 120, 70]] * 2))


def test_ultralytics_results(result):
    found = reopt.from_ultralytics(result)
    assert_the_two_boxes(found)
    assert (found.images.file_names, found.images.sizes.tolist()) == (["0007.jpg"], [[200, 100]])
    assert len(reopt.from_ultralytics([result[:0], result.numpy()])) == 2


def test_ultralytics_own_text_files(result, tmp_path):
    images = reopt.Images([7], ["0007.jpg"], np.array([[200.0, 100]]))
    for kept in (True, False):
        result.save_txt(tmp_path / str(kept) / "0007.txt", save_conf=kept)
    assert_the_two_boxes(reopt.read_detections(tmp_path / "True", "cityscapes", images))
    with pytest.raises(reopt.InputError, match="save_conf"):
        reopt.read_detections(tmp_path / "False", "cityscapes", images)


def test_ultralytics_own_yaml_files(ultralytics):
    folder = Path(ultralytics.__file__).parent / "cfg" / "datasets"
    assert reopt.read_labels(folder / "coco.yaml") == reopt.read_labels("coco80")
    assert reopt.read_labels(folder / "VOC.yaml") == reopt.read_labels("voc")
    assert len(reopt.read_labels(folder / "lvis.yaml")) == 1203


def test_supervision_detections(result):
    supervision = pytest.importorskip("supervision")
    frame = supervision.Detections.from_ultralytics(result)
    assert_the_two_boxes(reopt.from_supervision([frame, supervision.Detections.empty()]))
    with pytest.raises(reopt.InputError, match="no confidence"):
        reopt.from_supervision(supervision.Detections(frame.xyxy, class_id=frame.class_id))


def test_mmdet_data_samples(torch, monkeypatch):
    # The data structures need none of mmcv's compiled code, whose version mmdet insists on.
    monkeypatch.setattr(pytest.importorskip("mmcv"), "__version__", "2.1.0")
    sample = pytest.importorskip("mmdet.structures").DetDataSample(metainfo={"ori_shape": (100, 200)})
    sample.pred_instances = pytest.importorskip("mmengine.structures").InstanceData(
        bboxes=torch.tensor([[10.0, 20, 40, 60], [50, 60, 70, 70]], requires_grad=True),
        scores=torch.tensor([0.75, 0.5], dtype=torch.bfloat16),
        labels=torch.tensor([2, 0]),
    )
    found = reopt.from_mmdet(sample, tuple(NAMES))
    assert_the_two_boxes(found)
    assert found.images.sizes.tolist() == [[200, 100]]


@pytest.mark.parametrize("seed", range(5))
def test_cityscapes_boxes_are_those_of_its_own_instance_images(seed, tmp_path):
    scripts = pytest.importorskip("cityscapesscripts.preparation.json2instanceImg")
    from cityscapesscripts.helpers.labels import id2label

    random = np.random.default_rng(seed)
    kinds = [*NAMES, "cargroup", "persongroup", "caravan", "pole", "license plate"]
    objects = [
        {
            "label": kinds[position % len(kinds)],
            "polygon": (random.integers(0, (400, 200)) + random.integers(-60, 60, (5, 2))).tolist(),
            "deleted": int(position % 7 == 6),
        }
        for position in range(40)
    ]
    path = save(
        tmp_path / "a_0_1_gtFine_polygons.json", {"imgWidth": 400, "imgHeight": 200, "objects": objects}
    )
    outlined = reopt.read_truth(tmp_path)
    annotation = scripts.Annotation()
    annotation.fromJsonFile(str(path))
    # The script's own last step saves 32 bits a pixel as PNG, which Pillow no longer does.
    pixels = np.array(scripts.createInstanceImage(annotation, "ids"), np.uint16)
    Image.fromarray(pixels).save(tmp_path / "a_0_1_gtFine_instanceIds.png")
    wanted = []
    for key in np.unique(pixels).tolist():
        label = id2label[key // 1000 or key]
        if label.hasInstances and not label.ignoreInEval:
            ys, xs = np.nonzero(pixels == key)
            wanted.append((label.name, [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], len(xs), key < 1000))
    truth = reopt.read_truth(tmp_path)
    assert list(zip(truth.names, truth.xyxy.tolist(), truth.area, truth.crowd, strict=True)) == wanted
    assert truth.crowd.any() and truth.area.sum() < outlined.area.sum()
    for label, box in zip(truth.label[~truth.crowd], truth.xyxy[~truth.crowd], strict=True):
        around = outlined.xyxy[outlined.label == label]
        assert ((around[:, :2] <= box[:2]) & (around[:, 2:] >= box[2:])).all(axis=1).any()
