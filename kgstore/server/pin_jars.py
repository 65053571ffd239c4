"""For maintainers: write `jars.txt` from `pom.xml`. Needs Maven."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from kgstore.server.jars import sha256

_LISTED = re.compile(r"([\w.-]+):([\w.-]+):jar:(?:([\w.-]+):)?([\w.-]+):(?:compile|runtime):(.+?\.jar)")


def main() -> None:
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch) / "listing"
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:list"
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", f"-DoutputFile={listing}"]
        subprocess.run([shutil.which("mvn") or "mvn", "-q", goal, *options], cwd=here, check=True)
        lines = [
            f"{group}:{name}:{version}:{classifier} {sha256(Path(path))}\n"
            for group, name, classifier, version, path in sorted(_LISTED.findall(listing.read_text()))
        ]
    (here / "jars.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
