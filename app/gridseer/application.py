"""The API with its console. The HTTP process and the pool's fork server import it, and neither has a store yet."""

import gc

from gridseer.api.app import create_api
from gridseer.console.pages import add_console

app = create_api()
add_console(app)
# Collections skip what start-up made, which also leaves its pages shared with forked children.
gc.freeze()
gc.set_threshold(20_000)  # so that the rows of a long table set off no collection
