"""The usual script: OpenCV reads each frame and MediaPipe finds the lips. It runs in an environment of its own.

Arguments: a JSON object with ``videos``, ``landmarks``, ``crops``, ``repeats`` and ``output``.
"""

import json
import sys
import time

import cv2
import mediapipe
import numpy as np


def lips(face_mesh, video, landmarks, crops):
    capture, contours, coefficients = cv2.VideoCapture(video, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]), [], []
    while (image := capture.read()[1]) is not None:
        faces = face_mesh.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).multi_face_landmarks
        if not faces:
            contours.append(np.full((len(landmarks), 2), np.nan))
            continue
        found = faces[0].landmark
        contours.append(np.array([(found[index].x, found[index].y) for index in landmarks]) * image.shape[1::-1])
        if crops:
            width = round(abs(found[263].x - found[33].x) * image.shape[1])
            mouth = cv2.getRectSubPix(image, (width, width * 3 // 4), contours[-1].mean(axis=0).tolist())
            mouth = cv2.resize(cv2.cvtColor(mouth, cv2.COLOR_BGR2GRAY), (160, 120))
            coefficients.append(cv2.dct(mouth.astype(np.float32))[:10, :10])
    return np.array(contours)


def main(videos, landmarks, crops, repeats, output):
    cv2.setNumThreads(1)
    times = []
    with mediapipe.solutions.face_mesh.FaceMesh(max_num_faces=1, refine_landmarks=False) as face_mesh:
        for _ in range(repeats):
            started = time.process_time()
            contours = np.concatenate([lips(face_mesh, video, landmarks, crops) for video in videos])
            times.append(time.process_time() - started)
    np.savez(output, contours=contours, seconds=min(times))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
