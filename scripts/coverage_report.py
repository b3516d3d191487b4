"""Prints the line coverage of each folder from an LCOV file, and writes the lines that no test reached."""

import shutil
import sys
from collections import defaultdict
from pathlib import Path

CONTEXT = 2

Counts = dict[int, int]


def read_lcov(lcov: Path) -> dict[Path, Counts]:
    """How often each line of each source file ran."""
    files: dict[Path, Counts] = {}
    for line in lcov.read_text().splitlines():
        key, _, value = line.partition(":")
        if key == "SF":
            counts = files.setdefault(Path(value).relative_to(Path.cwd()), {})
        elif key == "DA":
            number, count = map(int, value.split(","))
            counts[number] = count
    return files


def listing(path: Path, counts: Counts) -> str:
    """The bare lines of a file, marked with `!`, each after the lines that lead to it."""
    source = path.read_text().splitlines()
    bare = {number for number, count in counts.items() if not count}
    shown = sorted({near for number in bare for near in range(max(1, number - CONTEXT), number + 1)})
    lines = [f"{number}{'!' if number in bare else ' '} {source[number - 1]}\n" for number in shown]
    return f"== {path}: {len(bare)} of {len(counts)} lines\n{''.join(lines)}" if bare else ""


def figure(name: str, files: dict[Path, Counts]) -> str:
    counts = [count for lines in files.values() for count in lines.values()]
    bare = counts.count(0)
    return f"{name:<24}{len(counts):>7}{bare:>7}{1 - bare / len(counts):>9.1%}"


def main(lcov: Path, listings: Path) -> None:
    files = read_lcov(lcov)
    folders: dict[str, dict[Path, Counts]] = defaultdict(dict)
    for path, counts in files.items():
        folders["/".join(path.parent.parts[:2])][path] = counts
    shutil.rmtree(listings, ignore_errors=True)
    listings.mkdir()
    print(f"{'folder':<24}{'lines':>7}{'bare':>7}{'reached':>9}")
    for name, members in sorted(folders.items()):
        print(figure(name, members))
        text = "".join(listing(path, counts) for path, counts in members.items())
        (listings / f"{name.replace('/', '-')}.txt").write_text(text)
    print(figure("total", files))
    print(f"The bare lines are in {listings}/.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
