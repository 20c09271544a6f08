"""A lower face whose lips are masses on springs and dampers. Lengths are in mouth widths, and y runs down."""

from functools import cache, lru_cache

import numpy as np

from avlab.datasets.demo.script import EMPHATIC, SECONDS, SYLLABLES, UVULA, Take, draws, plan, true_mechanics
from avlab.lips.dynamics import simulate
from avlab.lips.normalise import from_pixels, opencv, similarity, to_pixels

FPS = 25
HEIGHT, WIDTH = 120, 144
BOX = (24, 26, 96, 72)  # x, y, width and height of a loose box that holds every mouth
RESTING = 0.07  # the gap between lips at rest
ALONG = np.array([-1, -0.9, -0.76, -0.56, -0.29, 0, 0.29, 0.56, 0.76, 0.9, 1])  # corner to corner
RING = np.r_[ALONG, ALONG[-2:0:-1]]
UPPER = np.arange(20) <= 10


def true_contours(speaker: str, text: str, take: int | str, fps: float = FPS) -> tuple[np.ndarray, np.ndarray]:
    """The times, and frames × 40 × (x, y) lip points in pixels, that a take's video is drawn from.

    The 20 outer points come first. Each ring starts at the corner on the left and runs over the top.
    """
    utterance, times = plan(speaker, text, take), np.arange(round(SECONDS * fps)) / fps
    return times, to_pixels(_lips(speaker, *_gestures(utterance, times).T), _pose(utterance))


def _gestures(take: Take, times: np.ndarray) -> np.ndarray:
    """Frames × (opening, spread). The muscles pull with a steady force to the consonant, the vowel, then to rest."""
    place, habit = SYLLABLES[take.syllable][1], draws("habit", take.speaker)
    chance = draws("gesture", take.speaker, take.syllable, take.number)
    lead, linger = habit.uniform(0, 0.05), habit.uniform(-0.05, 0.0)  # seconds by which the lips run ahead or behind
    opening, spread, rounding = habit.uniform(0.2, 0.34), habit.uniform(-0.08, 0.1), habit.uniform(0.6, 1.3)
    vowel = (opening * take.effort, spread - 0.05 * (place in (EMPHATIC, UVULA)))
    targets = np.array([(place.opening, rounding * place.spread), vowel, (RESTING, 0)]) - (RESTING, 0)
    targets[:2] *= chance.lognormal(0, 0.06, (2, 2))
    switches = [take.release - lead - chance.uniform(0.14, 0.17), take.release - lead, take.end + linger]
    moments = np.union1d(times, switches)
    damping, stiffness = true_mechanics(take.speaker)
    force = stiffness * np.vstack([(0, 0), targets])[np.searchsorted(switches, moments, side="right")]
    return simulate(force, moments, damping, stiffness)[np.searchsorted(moments, times)] + (RESTING, 0)


def _lips(speaker: str, opening: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Each point moves in proportion to opening and spread, so it obeys the same equation of motion as they do."""
    body = draws("lips", speaker)
    upper, lower, bow = body.uniform(0.1, 0.16), body.uniform(0.14, 0.22), body.uniform(0.1, 0.35)
    smile, fullness, jaw, skew = body.uniform([-0.04, 0.65, 0.65, -0.15], [0.04, 1.0, 0.85, 0.15])
    arch, opening, spread = (1 - RING**2) ** fullness, opening[:, None], spread[:, None]
    parting = np.where(UPPER, jaw - 1, jaw) * arch * (1 + skew * RING)
    inner = smile * (0.5 - RING**2) + opening * (parting + 0.2 * (1 - arch))
    thickness = arch * np.where(UPPER, -upper * (1 - bow * (RING == 0)), lower)
    x = RING / 2 * (1 + spread - 0.15 * opening)
    return np.stack([np.hstack([x, 0.88 * x]), np.hstack([inner + thickness * (1 - spread), inner])], axis=-1)


def _pose(take: Take) -> np.ndarray:
    day, chance = draws("pose", take.speaker, take.session), draws("pose", take.speaker, take.syllable, take.number)
    x, y, zoom, tilt = day.uniform(-1, 1, 4) * (3, 2.5, 0.05, 0.05) + chance.uniform(-1, 1, 4) * (2, 2, 0.02, 0.025)
    return similarity((WIDTH / 2 + x, 54 + y), draws("size", take.speaker).uniform(52, 64) * (1 + zoom), tilt)


def film(take: Take) -> np.ndarray:
    """The take's frames as 8-bit YUV 4:2:0 planes: frames × 1.5 ``HEIGHT`` × ``WIDTH``."""
    cv2, pose, (left, top, width, height) = opencv(), _pose(take), BOX
    _, contours = true_contours(take.speaker, take.syllable, take.number)
    skin, light, (lip_tone, teeth_length, redness) = _scene(take.speaker, take.session)
    placing = pose @ np.array([[1 / 64, 0, -1.5], [0, 1 / 64, -1.25], [0, 0, 1]]) - [0, 0, 0.5]
    still = cv2.warpAffine(skin, placing, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE) * light
    chance = draws("camera", take.speaker, take.syllable, take.number)
    still *= np.float32(chance.lognormal(0, 0.03))

    x, y = left + np.arange(width) + 0.5, top + np.arange(height, dtype=np.float32)[:, None] + 0.5
    margins = [np.arange(11), np.arange(20, 31), np.r_[20, 39:29:-1], np.r_[0, 19:9:-1]]  # from the top down
    margins[1:3] = [np.r_[0, margin, 10] for margin in margins[1:3]]
    heights = np.array([[np.interp(x, *points[margin].T) for points in contours] for margin in margins], np.float32)
    central = np.clip(3 - 9 * np.abs(x - pose[0, 2]) / pose[0, 0], 0, 1).astype(np.float32)
    area, half_area = np.s_[top : top + height, left : left + width], np.s_[top // 2 :, left // 2 :]
    frames = np.full((len(contours), 6, HEIGHT // 2, WIDTH // 2), 146, np.uint8)  # four quarters of Y, then U and V
    frames[:, 4] = 114
    for frame, edges in zip(frames, heights.swapaxes(0, 1), strict=True):
        below = y - edges[:, None]  # margins × rows × columns
        past = (below + 0.5).clip(0, 1)  # how much of each pixel lies below each margin
        lips, mouth = past[0] - past[3], np.maximum(past[1] - past[2], 0)
        teeth = central * (teeth_length - np.abs(below[1] - teeth_length - 1)).clip(0, 1)
        shade = 1 + (lip_tone - 1) * lips - 0.1 * (past[0] - past[1]) + mouth * (0.85 * teeth + 0.22 - lip_tone)
        shade *= 1 - 0.1 * (edges[3] - edges[0]).clip(0, 3) * (1.5 - np.abs(below[2])).clip(0, 1)  # the lips' seam
        shade -= 0.1 * central * np.maximum(1 - np.abs(below[3] - 7) / 6, 0)  # the hollow above the chin
        luma = _grain()[chance.integers(len(_grain()) - still.size) :][: still.size].reshape(still.shape) + still
        luma[area] += (shade - 1) * still[area]
        frame[:4] = (luma + 16).clip(16, 235).reshape(frame[:4].shape)
        red = 146 + redness * lips - mouth * (redness + 14 * teeth)
        frame[5][half_area][: height // 2, : width // 2] = red[::2, ::2]
    return frames.reshape(len(frames), -1, WIDTH)


@lru_cache(maxsize=8)
def _scene(speaker: str, session: int) -> tuple[np.ndarray, np.ndarray, list[float]]:
    """The face without its mouth (64 pixels to a mouth width), the session's light, and the look of the lips."""
    body, day = draws("skin", speaker), draws("light", speaker, session)
    x, y = from_pixels(np.indices((176, 192)).T[..., ::-1], similarity((96, 80), 64)).T

    def patch(across: float, down: float, wide: float, high: float) -> np.ndarray:
        return np.exp(-(((np.abs(x) - across) / wide) ** 2) - ((y - down) / high) ** 2)

    nose, nostril, cheek, chin = body.uniform([-0.66, 0.13, 1.0, 0.9], [-0.54, 0.2, 1.25, 1.1])
    skin = 1 - 0.6 * patch(nostril, nose, 0.08, 0.04) + 0.15 * patch(0, nose - 0.17, 0.14, 0.12)
    skin -= 0.15 * patch(nostril + 0.14, nose - 0.08, 0.04, 0.12) + 0.06 * patch(0, nose + 0.22, 0.05, 0.13)
    skin -= body.uniform(0, 0.15) * patch(0.72 + 0.35 * y - 0.3 * y**2, -0.15, 0.06, 0.35)  # the folds of the cheeks
    skin -= body.uniform(0, 0.5) ** 2 * patch(0, -0.3, 0.5, 0.12)  # a moustache's shadow
    for blur, depth in ((0.8, 0.02), (6, 0.025)):
        texture = opencv().GaussianBlur(body.standard_normal(x.shape), (0, 0), blur)
        skin += depth * texture / texture.std()
    outline = np.hypot(x / cheek, np.maximum(y + 0.3, 0) / (chin + 0.3))
    skin *= (1 - 0.2 * outline**2) * (1 - 0.45 * np.clip((outline - 1) * 25, 0, 1))
    rows, columns = np.indices((HEIGHT, WIDTH)) / WIDTH - 0.5
    light = body.uniform(115, 160) * day.uniform(0.82, 1.15) * (1 + day.uniform(-0.3, 0.3) * columns)
    light *= 1 + day.uniform(-0.2, 0.2) * rows
    return skin.astype(np.float32), light.astype(np.float32), body.uniform([0.62, 1.5, 10], [0.8, 3, 22]).tolist()


@cache
def _grain() -> np.ndarray:
    """Sensor noise, of which each frame uses a different stretch: drawing it afresh would cost more than the face."""
    return 2 * draws("grain").standard_normal(2**20, dtype=np.float32)
