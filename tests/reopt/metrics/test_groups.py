from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reopt
from benchmarks.accuracy import related
from benchmarks.accuracy.related import Noise, plain, recall_and_false_links
from reopt import Images, InputError, SettingError
from reopt.data.joining.join import join
from reopt.io.tables.groups import read_groups
from reopt.metrics import find_groups
from tests.scenes import detections_of, random_scenes, truth_of

ROUGH = Noise(pixels=3, odds=0.3, dropped=0.3)


@pytest.fixture(scope="module")
def voc(data):
    truth, found = reopt.read_pair(data / "voc07/test-truth.json.gz", data / "voc07/ssd300.json.gz")
    return truth, join(found, truth.labels, truth.images).detections


def groups_of(sample):
    return find_groups(sample[0], [sample[1]])


def named(names, ids=None):
    images = Images(ids or list(range(len(names))), names, np.full((len(names), 2), np.nan))
    return replace(truth_of([], len(names)), images=images)


def test_unrelated_real_images_stay_alone_though_their_numbers_follow_each_other(voc):
    sizes = np.bincount(groups_of(voc))
    assert len(sizes) > 0.99 * len(voc[0].images) and sizes.max() < 10


@pytest.mark.parametrize("make", [related.copied, related.flipped, related.cropped, related.drifting])
@pytest.mark.parametrize(
    ("scenes", "views", "noise"), [(60, 20, ROUGH), (100, 3, Noise()), (4, 100, Noise(0))]
)
def test_views_of_a_real_image_are_found_from_their_boxes_alone(voc, make, scenes, views, noise):
    recall, lost = recall_and_false_links(make(*plain(*voc, scenes)[:2], views, noise=noise))
    assert recall > 0.93 and lost < 0.1


def test_flips_are_found_without_image_sizes_and_in_any_unit(voc):
    truth, found, origin = related.flipped(*plain(*voc, 50)[:2], 4)
    images = Images.of(truth.images.ids)
    tiny = (replace(boxes, images=images, xywh=boxes.xywh / 500) for boxes in (truth, found))
    assert recall_and_false_links(related.Sample(*tiny, origin))[0] > 0.9


@pytest.mark.parametrize("parked", [1, 5])
def test_a_fixed_camera_is_not_one_scene(voc, parked):
    groups = groups_of(related.fixed_camera(*plain(*voc, 400)[:2], parked))
    assert groups.max() > 0.9 * len(groups)


def test_copies_of_a_fixed_cameras_frames_are_still_found(voc):
    frames = related.fixed_camera(*plain(*voc, 100)[:2], 3)
    recall, lost = recall_and_false_links(related.copied(*frames[:2], 3))
    assert recall > 0.85 and lost < 0.15


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_long_video_is_cut_into_stretches_longer_than_an_object_stays(voc, shuffled):
    groups = groups_of(related.panning(*plain(*voc, 50)[:2], 20, noise=Noise(shuffled=shuffled)))
    sizes = np.bincount(groups)
    assert 3 * 20 <= np.median(sizes[groups]) <= sizes.max() <= len(groups) / 3
    assert np.count_nonzero(np.diff(groups)) <= len(sizes) + 3


def moving(clips, frames):
    """Three objects a clip, each going its own way at about 20 pixels a frame."""
    random = np.random.default_rng(0)
    start, size = random.uniform(100, 900, (clips, 3, 2)), random.uniform(60, 200, (clips, 3, 2))
    speed = random.normal(0, 20, (clips, 3, 2))
    rows = [
        (clip * frames + frame, 0, [*(start[clip, at] + frame * speed[clip, at]), *size[clip, at]])
        for clip, frame, at in np.ndindex(clips, frames, 3)
    ]
    return truth_of(rows, clips * frames)


def test_objects_that_go_their_own_ways_are_followed_by_id_or_by_frame_number():
    truth, clip = moving(30, 10), np.arange(300) // 10
    names = [f"cam_{at}.jpg" for at in range(300)]
    shuffled = Images(np.random.default_rng(0).permutation(300).tolist(), names, truth.images.sizes)
    for each in (truth, replace(truth, images=shuffled)):
        groups = find_groups(each, [])
        assert (groups == groups[clip * 10]).all() and groups.max() >= 25


@pytest.mark.parametrize(
    "pattern",
    [
        "train/cat{scene}_jpg.rf.{view}f3a{scene}.jpg",
        "IMG_{scene:04}_aug{view}.png",
        "IMG_{scene:04}_aug_{view}.png",
        "{scene}-flipped-rot{view}0.JPG",
        "aug{view}\\{scene}.jpg",
        "photo {scene} - Copy ({view}).jpg",
        "video{scene}/{view:06}.jpg",
        "{scene}_frame_{view}.jpg",
        "drive{scene}_mp4-{view}_jpg.rf.{view}{scene}ab.jpg",
    ],
)
def test_names_that_tell_of_one_picture_or_one_clip(pattern):
    names = [pattern.format(scene=scene, view=view) for scene in range(40) for view in range(3)]
    assert find_groups(named(names), []).tolist() == (np.arange(120) // 3).tolist()


@pytest.mark.parametrize(
    "pattern",
    [
        "{at:06}.jpg",
        "frame_{at}.jpg",
        "crop_{at}.jpg",
        "field7_crop_{at}.jpg",
        "breed{kind}/{at}.jpg",
        "{kind}.jpg",
    ],
)
def test_names_that_only_count_or_sort_link_nothing(pattern):
    names = [pattern.format(at=at, kind=at % 30) for at in range(120)]
    assert find_groups(named(names), []).tolist() == list(range(120))


@given(seed=st.integers(0, 2**32), images=st.integers(0, 12), detectors=st.integers(0, 2))
def test_groups_are_numbered_by_id_whatever_the_order_of_the_file(seed, images, detectors):
    random = np.random.default_rng(seed)
    again = random.integers(max(images, 1), size=2 * images)
    renamed = Images.of(random.permutation(len(again)).tolist())
    truth, found = (replace(each.take_images(again), images=renamed) for each in random_scenes(seed, images))
    groups, order = find_groups(truth, [found] * detectors), random.permutation(len(again))
    assert (
        find_groups(truth.take_images(order), [found.take_images(order)] * detectors) == groups[order]
    ).all()
    assert list(dict.fromkeys(groups[renamed.id_order])) == list(range(len(set(groups))))


@pytest.mark.parametrize("box", [[0, 0, 0, 0], [1e9, -1e9, 1e9, 1e-300], [5, 5, -3, 1e-9]])
def test_absurd_boxes_link_no_image_to_an_ordinary_one(box):
    rows = [(0, 0, box, 0.5), (1, 0, box, 0.5), (2, 1, [9, 9, 50, 50], 0.1)]
    groups = find_groups(truth_of([row[:3] for row in rows], 3), [detections_of(rows, 3)])
    assert groups[2] not in groups[:2]


def test_copies_give_the_interval_of_their_originals(voc):
    originals = plain(*voc, 60)[:2]

    def width(truth, found, **options):
        worse = replace(found, score=found.score * (found.xywh[:, 2] > 150))
        result = reopt.evaluate(truth, found, baseline=worse, resamples=300, **options)
        return result.change["AP"].high - result.change["AP"].low, result.scenes

    copies = related.copied(*originals, 20, noise=Noise(0))[:2]
    assert width(*copies) == (pytest.approx(width(*originals)[0], rel=0.3), 60)
    assert width(*copies, groups="none")[0] < width(*originals)[0] / 2


@pytest.mark.parametrize("keys", [[0, 1, 2], ["0", "1", "2"], ["1", "2", "3"], ["a\\001.jpg", "002.jpg", 2]])
def test_given_groups_go_by_id_or_by_any_form_of_the_name(keys):
    truth = named(["a/001.jpg", "a/002.jpg", "a/003.jpg"])
    assert find_groups(truth, [], dict(zip(keys, "xyx", strict=True))).tolist() == [0, 1, 0]


def test_images_that_are_not_listed_are_grouped_as_usual_and_none_links_nothing():
    truth = named(["a.jpg", "b.jpg", "c.jpg", "c_flip.jpg"], [9, 8, 7, 6])
    assert find_groups(truth, [], {"a.jpg": 1, "b.jpg": 1, "other.jpg": 2}).tolist() == [1, 1, 0, 0]
    assert find_groups(truth, [], "None").tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize(("wrong", "message"), [({"z.jpg": 1}, "such as 'a.jpg'"), ("g.csv", "read_groups")])
def test_refuses_groups_that_say_nothing_of_these_images(wrong, message):
    with pytest.raises(SettingError, match=message):
        find_groups(named(["a.jpg"]), [], wrong)


@pytest.mark.parametrize(
    "text",
    [
        "image,group\n1.jpg,a\n2.jpg,\n",
        "\ufeffMy clips\r\n\r\nGroup ;Note;File Name\r\na;x;1.jpg\r\na;;1.jpg\r\n",
    ],
)
def test_reads_groups_as_people_save_them(tmp_path, text):
    (tmp_path / "g.csv").write_bytes(text.encode())
    assert read_groups(tmp_path / "g.csv") == {"1.jpg": "a"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,a\n", "header"),
        ("image,group\n1,a\n1,b\n", "line 3.*already in 'a'"),
        ("image,group\n,a\n", "line 2"),
    ],
)
def test_refuses_a_table_of_groups_that_is_unclear(tmp_path, text, message):
    (tmp_path / "g.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_groups(tmp_path / "g.csv")
