import pytest

from kfleet.sandbox.errors import UnsupportedPlatformError
from kfleet.sandbox.programs import find_helm


@pytest.fixture(scope="session")
async def helm():
    try:
        return await find_helm()
    except UnsupportedPlatformError as error:
        pytest.skip(str(error))
