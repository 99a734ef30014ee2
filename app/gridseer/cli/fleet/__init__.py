"""`gridseer fleet`: deliver to a server's stored fleet, run it, and read and decide what it published."""

import typer

from gridseer.cli.fleet import billing, nights, published

app = typer.Typer(help="Keep a fleet on a server: deliver, run, read and decide.", no_args_is_help=True)
for commands in (nights.app, published.app, billing.app):
    app.add_typer(commands)
