import pytest

from tests.console.steps import DESKTOP, PHONE
from tests.support.browser import browser, page

__all__ = ["browser", "page"]


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def either_width(page, request):
    page.set_viewport_size(request.param)
