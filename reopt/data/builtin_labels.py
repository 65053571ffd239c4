"""The class lists that `--labels` knows by name."""

from reopt.data.labels import Labels

_COCO_NAMES = (
    "person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, "
    "stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, "
    "backpack, umbrella, handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, "
    "baseball bat, baseball glove, skateboard, surfboard, tennis racket, bottle, wine glass, cup, fork, "
    "knife, spoon, bowl, banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, "
    "chair, couch, potted plant, bed, dining table, toilet, tv, laptop, mouse, remote, keyboard, "
    "cell phone, microwave, oven, toaster, sink, refrigerator, book, clock, vase, scissors, teddy bear, "
    "hair drier, toothbrush"
)
_COCO_GAPS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
_VOC_NAMES = (
    "aeroplane, bicycle, bird, boat, bottle, bus, car, cat, chair, cow, diningtable, dog, horse, motorbike, "
    "person, pottedplant, sheep, sofa, train, tvmonitor"
)

COCO = Labels(tuple(_COCO_NAMES.split(", ")), tuple(key for key in range(1, 91) if key not in _COCO_GAPS))
VOC = Labels.of(_VOC_NAMES.split(", "))
CITYSCAPES = Labels.of(["person", "rider", "car", "truck", "bus", "train", "motorcycle", "bicycle"])
BUILTIN = {"coco": COCO, "coco80": Labels.of(COCO.names), "voc": VOC, "cityscapes": CITYSCAPES}
