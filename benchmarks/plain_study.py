"""Chelali and Djeradi's study as a plain script on librosa, SciPy, PyWavelets and scikit-learn: the peer of study.py.

Each feature is computed once, in float32. PLP is left out on both sides, since these libraries have none.
"""

import json
import sys
import warnings
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
import pywt
from PIL import Image
from scipy.fft import dctn
from scipy.interpolate import make_interp_spline
from sklearn.kernel_ridge import KernelRidge
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

CELLS = sorted(np.ndindex(14, 14), key=lambda cell: (sum(cell), cell[sum(cell) % 2 == 0]))[:100]
ZIGZAG = tuple(np.array(CELLS).T)


def voice(path: Path) -> np.ndarray:
    samples, rate = librosa.load(path, sr=None)
    samples, _ = librosa.effects.trim(samples, top_db=30, frame_length=512, hop_length=256)
    options = {"n_fft": 256, "hop_length": 100, "n_mels": 20, "window": "hamming", "center": False, "htk": True}
    cepstra = librosa.feature.mfcc(y=samples, sr=rate, n_mfcc=20, **options)[1:].T
    line = make_interp_spline(np.linspace(0, 1, len(cepstra)), cepstra, k=1)
    return line(np.linspace(0, 1, 20)).ravel().astype(np.float32)


def lips(path: Path) -> tuple[np.ndarray, np.ndarray]:
    image = np.asarray(Image.open(path).convert("L"), dtype=np.float32)
    return dctn(image, norm="ortho")[ZIGZAG], pywt.wavedec2(image, "haar", level=2)[0].ravel()


def main(manifest: Path) -> None:
    warnings.simplefilter("ignore")
    rows = pd.read_csv(manifest)
    features = {"mfcc": np.array([voice(manifest.parent / name) for name in rows["audio"]])}
    features["dct"], features["dwt"] = map(
        np.array, zip(*(lips(manifest.parent / n) for n in rows["visual"]), strict=True)
    )
    features["mfcc+dct"] = np.hstack([features["mfcc"], features["dct"]])
    speakers, early = rows["speaker"].factorize()[0], (rows["take"] <= rows["take"].max() / 2).to_numpy()
    right: dict[str, list] = {}
    for name, values in features.items():
        for said in rows.groupby("text").indices.values():
            train, test = said[early[said]], said[~early[said]]
            scaler = StandardScaler().fit(values[train])
            known, new = scaler.transform(values[train]), scaler.transform(values[test])
            mlp = MLPClassifier((30,), activation="logistic", solver="lbfgs", max_iter=500, random_state=0)
            rbf = KernelRidge(1e-3, kernel="rbf", gamma=0.5 / known.shape[1]).fit(known, np.eye(10)[speakers[train]])
            answers = {"mlp": mlp.fit(known, speakers[train]).predict(new), "rbf": rbf.predict(new).argmax(axis=1)}
            for network, answer in answers.items():
                right.setdefault(f"{name}-{network}", []).extend(answer == speakers[test])
    print(json.dumps({name: float(np.mean(outcomes)) for name, outcomes in right.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
