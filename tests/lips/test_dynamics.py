import numpy as np
import pytest
from scipy.integrate import solve_ivp

from avlab.datasets.demo import true_contours
from avlab.errors import AvlabError, MissingStream
from avlab.lips.dynamics import cepstral_features, fit_kinetics, kinetic_features, separate, simulate


def gestures(times, damping, stiffness, seed=0):
    """Frames × points × 2 of motion towards random targets, each held for 0.16 to 0.3 s; and the force."""
    rng = np.random.default_rng(seed)
    switches = np.cumsum(rng.uniform(0.16, 0.3, 100))
    moments = np.union1d(times, switches)
    force = 500 * rng.normal(size=(101, 1, 2))[np.searchsorted(switches, moments, side="right")]
    frames = np.searchsorted(moments, times)
    return simulate(force, moments, np.reshape(damping, (-1, 1)), np.reshape(stiffness, (-1, 1)))[frames], force[frames]


@pytest.mark.parametrize("damping", [0, 10, 40, 300])  # none, light, critical and heavy
def test_simulate_agrees_with_a_numerical_solver(damping):
    rng = np.random.default_rng(0)
    times, force, states = np.cumsum(rng.uniform(0.01, 0.1, 8)), rng.normal(0, 400, 8), [[0, 0]]

    def newton(time, state, pull):
        return state[1], pull - damping * state[1] - 400 * state[0]

    for start, end, pull in zip(times, times[1:], force, strict=False):
        states.append(solve_ivp(newton, (start, end), states[-1], args=(pull,), rtol=1e-9, atol=1e-10).y[:, -1])
    np.testing.assert_allclose(simulate(force, times, damping, 400), np.array(states)[:, 0], atol=1e-6)


@pytest.mark.parametrize(("damping", "stiffness"), [(15, 300), (45, 500), (25, 1200), (70, 1500)])
@pytest.mark.parametrize("clock", ["even", "jittered", "dropped frames"])
def test_mechanics_are_recovered(damping, stiffness, clock):
    rng, times = np.random.default_rng(1), np.arange(150) / 50
    times += rng.uniform(-0.004, 0.004, 150) * (clock == "jittered")
    motion, _ = gestures(times, damping, stiffness)
    motion[10::23] = np.nan if clock == "dropped frames" else motion[10::23]
    fit = fit_kinetics(motion, times)
    np.testing.assert_allclose([fit.damping[0], fit.stiffness[0]], [damping, stiffness], rtol=0.15)
    np.testing.assert_array_equal(np.isnan(fit.force), np.isnan(motion))


def test_each_point_gets_its_own_mechanics_and_force():
    times, damping, stiffness = np.arange(200) / 100, [25, 30, 40], [500, 700, 900]
    motion, force = gestures(times, damping, stiffness)
    fit = fit_kinetics(motion, times)
    np.testing.assert_allclose([fit.damping, fit.stiffness], [damping, stiffness], rtol=0.12)
    assert np.median(np.abs(fit.force - force)) < 0.1 * force.std()


def test_the_unit_of_length_and_the_start_of_time_do_not_matter():
    times, contours = true_contours("S01", "ba", 1)
    np.testing.assert_allclose(
        fit_kinetics(contours, times)[:2], fit_kinetics(contours / 60, times + 99)[:2], rtol=0.01
    )


def test_the_transfer_function_follows_the_mechanics_and_not_the_gestures():
    times = np.arange(150) / 25

    def slope(stiffness, seed):
        parts = separate(gestures(times, 1.4 * stiffness**0.5, stiffness, seed)[0][:, 0], times)
        np.testing.assert_allclose(parts.transfer + parts.excitation, parts.motion)
        turn = 2j * np.pi * parts.hertz
        true = -20 * np.log10(np.abs(turn**2 + 1.4 * stiffness**0.5 * turn + stiffness))
        assert np.std(parts.transfer.mean(axis=1) - true) < 0.5 * np.std(parts.motion - true[:, None])
        return parts.cepstrum[1].mean()

    assert min(slope(300, seed) for seed in range(4)) > max(slope(1400, seed) for seed in range(4))


def test_cepstral_features_hardly_depend_on_the_frame_rate():
    def features(speaker, fps):
        return cepstral_features(*true_contours(speaker, "ba", 1, fps)[::-1])

    reference = features("S01", 100)
    between = min(np.linalg.norm(features(speaker, 100) - reference) for speaker in ("S02", "S03", "S04"))
    assert max(np.linalg.norm(features("S01", fps) - reference) for fps in (25, 30, 60)) < 0.25 * between


@pytest.mark.parametrize(("features", "length"), [(cepstral_features, 16), (kinetic_features, 24)])
def test_features_have_one_length_and_need_motion(features, length):
    for fps in (6.25, 25, 240):
        times, contours = true_contours("S01", "wa", 1, fps)
        for clip in (contours, contours[[0] * len(times)], 0 * contours):
            assert features(clip, times).shape == (length,) and np.isfinite(features(clip, times)).all()
    with pytest.raises(MissingStream, match="Use a video"):
        features(contours[:1], times[:1])
    with pytest.raises(MissingStream, match="not 0"):
        features(contours * np.nan, times)
    with pytest.raises(AvlabError, match="rising order"):
        features(contours, times[::-1])
