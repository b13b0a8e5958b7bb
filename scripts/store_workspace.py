"""Store a small simulated workspace in today's format, for the tests of later releases.

Run it from the top of the checkout: python scripts/store_workspace.py
"""

import shutil
from pathlib import Path

from stackbike import Workspace
from stackbike.simulation import simulate_city
from stackbike.store.records import FORMAT

folder = Path(f"tests/stored/format-{FORMAT}")
shutil.rmtree(folder, ignore_errors=True)
(folder / "data").mkdir(parents=True)
city = simulate_city(98, 2, start="2023-01-09", step="1D").drop(columns=["members", "visitors"])
city.to_csv(folder / "data/train.csv", index=False)

workspace = Workspace(folder)
workspace.init(horizon="7d", country="US")
workspace.tune(4, jobs=1)
print(workspace.blend(jobs=1))
for lock in folder.glob("runs/.*.lock"):
    lock.unlink()
