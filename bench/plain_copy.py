"""The floor of a store: ready files, written and read by programs that know nothing else."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from cluster.process import Command, run

from .cases import CONNECTIONS
from .service import CURL
from .site import Site

# Requests to a store cost little but time, so a tool may well have more under way than it has connections.
_REQUESTS = 4 * CONNECTIONS


def _files(directory: Path) -> list[Path]:
    return [file.relative_to(directory) for file in directory.rglob("*") if file.is_file()]


def _parallel_curl(site: Site, options: Sequence[str], requests: Iterable[str]) -> Command:
    config = site.directory / "requests"
    config.write_text("\n".join(requests))
    parallel = ["--parallel", "--parallel-immediate", "--parallel-max", str(_REQUESTS), "--no-progress-meter"]
    return [*CURL, *options, *parallel, "-K", config]


def plain_copy(site: Site, directory: Path, store: str, path: str, port: int | None) -> Command:
    """A command that writes the files below `directory` to `path`, durably. `port` is that of a proxy for HDFS."""
    if store == "local":
        script = f'cp -r "$1" "$2" && find "$2" -print0 | xargs -0 -n 64 -P {_REQUESTS} sync'
        return ["sh", "-c", script, "sh", directory, site.lake / path]
    if store == "s3":
        url, options = site.bucket.url(f"{path}/NAME"), site.bucket.curl_options
    else:
        # Following each redirect would send each file twice.
        create = site.webhdfs_url(f"{path}/NAME", "CREATE", port)
        url, options = run([*CURL, "-X", "PUT", "-w", "%{redirect_url}", create]), []
    uploads = (f'-T "{directory / file}"\nurl "{url.replace("NAME", str(file))}"' for file in _files(directory))
    return _parallel_curl(site, options, uploads)


def plain_read(site: Site, directory: Path, store: str, path: str, port: int | None) -> Command:
    """A command that reads back what `plain_copy` wrote to HDFS or S3, and throws it away."""
    if store == "s3":
        url, options = site.bucket.url(f"{path}/NAME"), site.bucket.curl_options
    else:
        url, options = site.webhdfs_url(f"{path}/NAME", "OPEN", port), ["--location"]
    downloads = (f'-o /dev/null\nurl "{url.replace("NAME", str(file))}"' for file in _files(directory))
    return _parallel_curl(site, options, downloads)
