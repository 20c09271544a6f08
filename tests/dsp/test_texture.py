import numpy as np
from scipy.ndimage import gaussian_filter

from avlab.dsp.texture import clarity, gradient_histograms, motion_map


def picture(seed, shape=(60, 80)):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2)
    return 128 + 30 * field / field.std()


def test_lighting_moves_the_histograms_far_less_than_another_picture_does():
    lit = picture(0) * np.linspace(0.2, 0.8, 80)
    same, relit, other = gradient_histograms(np.stack([picture(0), lit, picture(1)]))
    assert np.linalg.norm(same - relit) < 0.3 * np.linalg.norm(same - other)


def test_a_mirror_image_swaps_the_two_shares():
    ramp = np.tile(np.linspace(50, 200, 16), (16, 1))
    rising, falling = gradient_histograms(np.stack([ramp, ramp[:, ::-1]])).reshape(2, 8, 4, 4)
    np.testing.assert_allclose(falling[0], 0.5 * rising[0], atol=2e-3)
    np.testing.assert_allclose(falling[4], rising[0, :, ::-1], atol=2e-3)


def test_motion_is_found_where_and_along_the_axis_that_it_happens():
    video = np.stack([picture(0)] * 6)
    for step, frame in enumerate(video):
        frame[:, :40] = np.roll(picture(0), step, axis=0)[:, :40]
    vertical, horizontal = motion_map(video, np.arange(6) / 25, cell=10).reshape(2, 6, 8) ** 2
    assert vertical[:, :3].mean() > 10 * vertical[:, 5:].mean()
    assert vertical[:, :3].mean() > 2 * horizontal[:, :3].mean()


def test_each_kind_of_damage_lowers_a_measure():
    clean = picture(0, (120, 160))
    detail, purity = clarity(clean[None])
    assert clarity(gaussian_filter(clean, 6)[None])[0] < detail - 6
    assert clarity(clean[None] / 4)[0] < detail - 6
    assert clarity(clean + np.random.default_rng(0).normal(0, 60, (1, 120, 160)))[1] < purity - 3
    assert clarity(np.minimum(2 * clean, 255)[None])[1] < 10 < purity


def test_a_black_video_is_finite():
    black = np.zeros((3, 60, 80), np.uint8)
    assert np.isfinite(np.r_[gradient_histograms(black)[0], motion_map(black, np.zeros(3)), clarity(black)]).all()
