"""Usage: python ci/check_interpreted.py RESULTS

A refusal is green, so an interpreter that refused everything would pass. This fails unless the run
interpreted most cells, and saw wrong code, for each of enough toolkits and architectures.
"""

import sys
from collections import defaultdict
from pathlib import Path

from cuda_repros.model.results import read_results

TOOLKITS, ARCHITECTURES = 3, 4
SHARE_INTERPRETED = 0.8  # Guards of the driver and the tools are always refused.
KNOWN_BUGS = 30

verdicts = defaultdict(list)
for cell in read_results(Path(sys.argv[1])).cells:
    if cell.interpreted and not cell.is_control:
        verdicts[cell.toolkit, cell.arch].append(cell.verdict)

faults = []
for (toolkit, arch), given in sorted(verdicts.items()):
    ran, known = len(given) - given.count("skipped"), given.count("known")
    line = f"{toolkit} {arch}: {ran} of {len(given)} cells interpreted, {known} with known bugs"
    print(line)
    if ran < SHARE_INTERPRETED * len(given) or known < KNOWN_BUGS:
        faults.append(line)
toolkits, architectures = {key[0] for key in verdicts}, {key[1] for key in verdicts}
if len(toolkits) < TOOLKITS or len(architectures) < ARCHITECTURES:
    faults.append(f"{len(toolkits)} toolkits and {len(architectures)} architectures")
if faults:
    sys.exit("Too little was interpreted:\n  " + "\n  ".join(faults))
