from dataclasses import replace

import pytest
from PIL import Image

import reopt
from tests.reopt.io.samples import save

TRUTH = """\
ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsTruncated,IsGroupOf,IsDepiction,IsInside
000a1e5,xclick,/m/01,1,0.1,0.3,0.2,0.8,0,0,-1,0,0
000a1e5,xclick,/m/02,1,0.5,1,0,1,0,0,1,0,0
1234567,xclick,/m/02,1,0.25,0.5,0.25,0.5,0,0,0,0,0
not0here,xclick,/m/02,1,0.25,0.5,0.25,0.5,0,0,0,0,0
"""
RESULTS = """ImageID,LabelName,Score,XMin,XMax,YMin,YMax
000a1e5,/m/02,0.9,0.6,0.7,0.1,0.2
000a1e5,/m/01,0.5,0.1,0.3,0.2,0.8
1234567,/m/02,0.5,0.25,0.5,0.25,0.5
"""
NAMES = "/m/01,Cup\n/m/02,Fork\n/m/03,Plate\n"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "pictures").mkdir()
    for stem in ("000a1e5", "1234567"):
        Image.new("1", (200, 100)).save(tmp_path / "pictures" / f"{stem}.jpg")
    return save(tmp_path / "set/bbox.csv", TRUTH), save(tmp_path / "results.csv", RESULTS)


@pytest.mark.parametrize("header", ["", "LabelName,DisplayName\n"])
@pytest.mark.parametrize("place", ["set/oidv7-class-descriptions-boxable.csv", "names.csv"])
def test_fractions_groups_and_codes(files, place, header, tmp_path):
    names = save(tmp_path / place, header + NAMES)
    truth, found = reopt.read_pair(*files, names if place == "names.csv" else None, tmp_path / "pictures")
    assert (truth.names, truth.crowd.tolist()) == (["Cup", "Fork", "Fork"], [False, True, False])
    assert truth.xywh[0] == pytest.approx([20, 20, 40, 60])
    assert reopt.evaluate(truth, found).metrics["AP"] == pytest.approx(1)

    changed = replace(found[:1], label=[found.labels.names.index("Cup")], xywh=[[20, 10, 40, 10]])
    reopt.write_detections(changed, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "000a1e5,/m/01,0.9,0.1,0.3,0.1,0.2"


def test_sizes_are_asked_for(files):
    with pytest.raises(reopt.InputError, match=r"fractions of each image.*`images`"):
        reopt.read_pair(*files)


def test_the_wrong_way_round(files, tmp_path):
    with pytest.raises(reopt.InputError, match="truth goes first"):
        reopt.read_pair(*files[::-1], images=tmp_path / "pictures")
