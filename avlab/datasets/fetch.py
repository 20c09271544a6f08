"""Download a small public corpus, with every file pinned by its SHA-256 sum."""

import sys
from pathlib import Path

from avlab.errors import AvlabError
from avlab.io.files import File

CREMA_D = (
    "https://media.githubusercontent.com/media/CheyneyComputerScience/CREMA-D/"
    "1658cd342dff90010aa843eaeebd53610a08b1dc/VideoFlash/"
)
CREMA_D_SUMS = Path(__file__).with_name("crema-d.sha256")
CREDIT = (
    "CREMA-D, the Crowd-sourced Emotional Multimodal Actors Dataset: Cao et al., 2014. Open Database License.\n"
    "Its makers ask users to fill in the form linked from https://github.com/CheyneyComputerScience/CREMA-D\n"
)


def fetch_crema_d(folder: File, *, url: str | None = None, sums: File = CREMA_D_SUMS, retries: int = 2) -> Path:
    """Download 12 actors × 4 sentences × 6 emotions (101 MB) into ``folder``, and return the clips' folder.

    Clips that are already there with the right sum are kept.
    ``url`` names a mirror, and ``sums`` another list of file names and sums.
    """
    import pooch
    from tqdm import tqdm

    if url and not url.lower().startswith(("http://", "https://")):
        raise AvlabError("A mirror is an address that starts with https:// or http://, of the folder with the clips.")
    folder = Path(folder).expanduser().resolve()
    clips = pooch.create(folder / "clips", (url or CREMA_D).rstrip("/") + "/", retry_if_failed=retries)
    clips.load_registry(sums)
    logger, name = pooch.get_logger(), "the clips"
    level = logger.level
    logger.setLevel("WARNING")  # it would print a line for every clip
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "CREDIT.txt").write_text(CREDIT, encoding="utf-8")
        for name in tqdm(clips.registry, "Downloading", unit="clip", delay=2, leave=False, file=sys.stderr):
            clips.fetch(name)
    except (OSError, ValueError) as error:
        cause = (
            str(error).rstrip(".") if isinstance(error, OSError) else "its SHA-256 sum is wrong, so it was discarded"
        )
        raise AvlabError(
            f"Could not download {name}: {cause}. Run it again, or with --mirror: the clips so far are kept."
        ) from None
    finally:
        logger.setLevel(level)
    return folder / "clips"
