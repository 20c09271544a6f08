from avlab.cli import main


def report(manifest, out, *options):
    return main(["report", "--manifest", str(manifest), "--out", str(out), *map(str, options)])


def texts(folder):
    """Every file under a folder, hidden ones too, by its path from there."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".avlab-lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode(errors="replace") for path in files}
