import pytest

from tests.console.steps import ADMIN_KEY, DESKTOP, PHONE, PREFIX
from tests.support.browser import browser, page
from tests.support.proxy import tls_proxy

__all__ = ["browser", "page"]


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def either_width(page, request):
    page.set_viewport_size(request.param)


@pytest.fixture(scope="session")
def locked(demo_server):
    """The demo with keys on, behind a proxy that ends TLS and serves it under a path prefix."""
    with (
        demo_server(api_key=ADMIN_KEY, max_body_bytes=50_000, path_prefix=PREFIX) as running,
        tls_proxy(running.port, PREFIX, running.data_dir.parent) as running.public_url,
    ):
        yield running
