"""A preprocessor condition that is true for the toolkits that need a workaround."""

import itertools

from cuda_repros.lookup.timelines import Timeline
from cuda_repros.model.versions import parse_version

_MACRO = "NVCC_VERSION_NUMBER"


def affected_stretches(toolkits: Timeline) -> list[tuple[str, str]]:
    """Each as the passing versions around it; empty for an open end. That errs on the safe side."""
    runs = [(failed, list(run)) for failed, run in itertools.groupby(toolkits, toolkits.get)]
    versions = [[""], *(run for _, run in runs), [""]]
    return [(versions[at][-1], versions[at + 2][0]) for at, run in enumerate(runs) if run[0]]


def version_guard(toolkits: Timeline, name: str) -> str:
    stretches = [
        " && ".join(f"{_MACRO} {sign} {number_of(end)}" for sign, end in ends if end)
        for ends in (zip("><", stretch, strict=True) for stretch in affected_stretches(toolkits))
    ]
    if not stretches:
        return ""
    body = f"// Work around {name} here.\n#endif"
    if stretches == [""]:
        return f"#if defined(__CUDACC_VER_MAJOR__)\n{body}"
    either = " || \\\n     ".join(f"({one})" if len(stretches) > 1 else one for one in stretches)
    return (
        f"#define {_MACRO} \\\n"
        "  (__CUDACC_VER_MAJOR__ * 1000000 + __CUDACC_VER_MINOR__ * 1000 + __CUDACC_VER_BUILD__)\n"
        f"#if defined(__CUDACC_VER_MAJOR__) && \\\n    ({either})\n{body}"
    )


def number_of(version: str) -> int:
    major, minor, build = (*parse_version(version), 0, 0)[:3]
    return major * 1_000_000 + minor * 1000 + build
