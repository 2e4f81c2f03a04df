"""What the tests of `sweep` share."""

import json

from support import cli

OLD, MIDDLE, NEW = "12.0.76", "12.6.85", "13.2.51"
CRASHES_THE_MIDDLE_PTXAS = """\
__global__ void vote(const unsigned* group, const int* x, unsigned* out) {
  __ballot_sync(0xffff, 0);
  out[threadIdx.x] = __ballot_sync(group[threadIdx.x], x[threadIdx.x] > 3);
}
"""


def sweep(path, toolkits, *arguments, **how):
    options = [word for toolkit in toolkits for word in ("--toolkit", toolkit)]
    done = cli("sweep", path, "--json", *options, *arguments, **how)
    return done, json.loads(done.stdout or "{}")


def outcomes(result):
    return {toolkit["version"]: toolkit["outcome"] for toolkit in result["toolkits"]}
