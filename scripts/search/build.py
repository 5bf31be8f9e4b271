"""Builds the example, and its variants, against a checkout's library. Nothing is installed."""

import hashlib
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
EXAMPLE = ROOT / "examples/vector-search"
WORK = ROOT / "target/vector-search"
MODULES = ["nuvec-distributed-core", "nuvec-distributed-spring-boot-starter"]
HAZELCAST = "5.7.0"
REPOSITORY = WORK / "repository"


def jdk(program: str) -> str:
    return str(Path(os.environ["JAVA_HOME"], "bin", program)) if "JAVA_HOME" in os.environ else program


def compile_library() -> None:
    subprocess.run(["mvn", "-B", "-q", "-Dquick", "compile", "-pl", MODULES[1], "-am"], cwd=ROOT, check=True)


def build_example(checkout: Path) -> None:
    """Packages it with its own pom.xml if it has changed, and unpacks the jar."""
    _fill_repository(checkout)
    unpacked = WORK / f"example-{_digest(EXAMPLE / 'pom.xml', EXAMPLE / 'src')}"
    if not unpacked.exists():
        _maven(EXAMPLE, "package")
        shutil.unpack_archive(EXAMPLE / "target/vector-search.jar", unpacked, "zip")
    (WORK / "example").unlink(missing_ok=True)
    (WORK / "example").symlink_to(unpacked)


def lint() -> None:
    project = WORK / "lint"
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(EXAMPLE / "src", project / "src")
    dependencies = _find("<dependencies>.*</dependencies>", EXAMPLE / "pom.xml")
    pom = (HERE / "lint.xml").read_text().replace("@version@", _version()).replace("@dependencies@", dependencies)
    (project / "pom.xml").write_text(pom)
    _maven(project, "compile")


def fetch_hazelcast() -> None:
    if not _hazelcast_jar().exists():
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy"
        _maven(WORK, goal, f"-Dartifact=com.hazelcast:hazelcast:{HAZELCAST}", f"-DoutputDirectory={WORK}")


def dependencies() -> list[Path]:
    """The example's jars but ours, so that a class archive of them outlasts a change to the library."""
    jars = (WORK / "example/BOOT-INF/lib").resolve().glob("*.jar")
    return sorted(jar for jar in jars if not jar.name.startswith("nuvec-"))


def class_path(variant: str = "") -> str:
    """That of the example, or of a variant: a patch to its source, or a folder of files to replace."""
    ours = [_installed(module, "jar") for module in MODULES]
    jars = dependencies() + ([_hazelcast_jar()] if variant == "hazelcast" else ours)
    changed = [_compile(variant, jars)] if variant else []
    return join([*jars, *changed, WORK / "example/BOOT-INF/classes"])


def join(paths: list[Path]) -> str:
    return os.pathsep.join(map(str, paths))


def _compile(variant: str, jars: list[Path]) -> Path:
    folder = HERE / "variants" / variant
    change = folder if folder.is_dir() else folder.with_suffix(".patch")
    sources = WORK / f"{variant}-{_digest(EXAMPLE / 'src', change)}"
    classes = sources / "classes"
    if not any(classes.rglob("*.class")):
        shutil.copytree(EXAMPLE / "src/main/java/com/example/search", sources, dirs_exist_ok=True)
        if change.is_dir():
            shutil.copytree(change, sources, dirs_exist_ok=True)
        else:
            outside_the_checkout = os.environ | {"GIT_CEILING_DIRECTORIES": str(WORK)}
            subprocess.run(["git", "apply", change], cwd=sources, env=outside_the_checkout, check=True)
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-parameters", "-cp", join(jars), "-d", classes]
        subprocess.run([jdk("javac"), *options, *sources.glob("*.java")], check=True)
    return classes


def _fill_repository(checkout: Path) -> None:
    """Makes a Maven repository with the checkout's library, and links to the rest of the user's."""
    shared = Path.home() / ".m2/repository"
    (REPOSITORY / "io/nuvec").mkdir(parents=True, exist_ok=True)
    for group in [*shared.glob("*"), *shared.glob("io/*")]:
        link = REPOSITORY / group.relative_to(shared)
        if not os.path.lexists(link):
            link.symlink_to(group)
    shutil.copy(checkout / "pom.xml", _installed("nuvec-distributed", "pom"))
    for module in MODULES:
        shutil.copy(checkout / module / "pom.xml", _installed(module, "pom"))
        classes = checkout / module / "target/classes"
        if not classes.is_dir():
            raise SystemExit(f"{classes} is missing. Compile the library, or leave --compiled out.")
        # Replaced in one step, since another run's replicas may have the jar open.
        with zipfile.ZipFile(_installed(module, "new"), "w") as jar:
            for file in sorted(classes.rglob("*")):
                jar.write(file, file.relative_to(classes))
        _installed(module, "new").replace(_installed(module, "jar"))


def _installed(artifact: str, extension: str) -> Path:
    folder = REPOSITORY / "io/nuvec" / artifact / _version()
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{artifact}-{_version()}.{extension}"


def _hazelcast_jar() -> Path:
    return WORK / f"hazelcast-{HAZELCAST}.jar"


def _maven(folder: Path, *arguments: str) -> None:
    subprocess.run(["mvn", "-B", "-q", f"-Dmaven.repo.local={REPOSITORY}", *arguments], cwd=folder, check=True)


def _version() -> str:
    return _find("(?<=<version>).*?(?=<)", ROOT / "pom.xml")


def _find(pattern: str, file: Path) -> str:
    return re.findall(pattern, file.read_text(), re.DOTALL)[0]


def _digest(*paths: Path) -> str:
    files = [file for path in paths for file in [path, *sorted(path.rglob("*"))] if file.is_file()]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
