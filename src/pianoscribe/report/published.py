"""The papers' own figures, from 0 to 1. These are quoted; nothing here is a result of ours."""

WANG = {
    "dnn": (0.6393, 0.4698),
    "dnn-dropout-03": (0.6398, 0.4703),
    "dnn-units-125": (0.6243, 0.4538),
    "cnn": (0.6527, 0.4850),
    "cnn-dropout-02": (0.3812, 0.2355),
    "cnn-rate-001": (0.0, None),
    "cnn-l2-half": (0.6368, 0.4671),
    "cnn-l2-none": (0.4172, 0.2636),
    "cnn-window-9": (0.5964, 0.4249),
    "cnn-bce": (0.6328, 0.4628),
    "cnn-bce-l2-half": (0.5653, 0.3940),
    "cnn-bce-l2-none": (0.0, None),
}
"""Table 1 on MAPS, in its order, by our name for each row: F-measure and accuracy."""

POSTER_NOTES = {
    "Hawthorne et al. 2019": (
        (0.8684, 0.8924, 0.8782),
        (0.9788, 0.9226, 0.9493),
        (0.8209, 0.7744, 0.7965),
        (0.7837, 0.7394, 0.7605),
    ),
    "Kong et al. 2020": (
        (0.9009, 0.9042, 0.9015),
        (0.9816, 0.9546, 0.9677),
        (0.8565, 0.8332, 0.8445),
        (0.8418, 0.8192, 0.8302),
    ),
    "Yan et al. 2021": (
        (0.9384, 0.8848, 0.9098),
        (0.9878, 0.9418, 0.9639),
        (0.9079, 0.8662, 0.8863),
        (0.8978, 0.8568, 0.8765),
    ),
}
"""The poster's Table 1 on MAESTRO: precision, recall and F1 of each of the note metrics."""

POSTER_SUSTAIN = {
    "Kong et al. 2020": (
        (0.9414, 0.9429, 0.9411),
        (0.7743, 0.7819, 0.7771),
        (0.7356, 0.7421, 0.7381),
    ),
    "Yan et al. 2021": (
        (0.9513, 0.8771, 0.9073),
        (0.8214, 0.7491, 0.7810),
        (0.7848, 0.7172, 0.7471),
    ),
}
"""Its Table 2, likewise."""

POSTER_SECONDS = {"Kong et al. 2020": 353, "Yan et al. 2021": 95}
POSTER_AUDIO_SECONDS = 33.3 * 60
POSTER_HARDWARE = "i7-7800X and GTX 1080 Ti"
"""Its Table 4."""
