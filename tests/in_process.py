"""Import the fixture to run a module's fits in the test's own process.

A worker takes a second to load its libraries, which is most of the cost of a small task.
"""

from pickle import loads

import pytest

from stackbike.execution.processes import Processes, pack


class NoProcesses(Processes):
    def __init__(self, started):
        super().__init__()

    def run(self, context, job):
        return pack((loads(job)(loads(context)), None))


@pytest.fixture(scope="module", autouse=True)
def fits_in_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stackbike.execution.local.Processes", NoProcesses)
        yield
