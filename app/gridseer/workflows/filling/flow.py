"""A fleet's gap fill: split the file, fill its parts on any workers, and join them."""

from gridseer.workflows.job_flow import JobFlow, Part, RunningJob, Task

SPLIT = Task("fleet_steps:split", "gridseer.workflows.filling.steps:split")
FILL = Part("fleet_steps:fill", "gridseer.workflows.filling.steps:fill", workflow="fill_part")
JOIN = Task("fleet_steps:join", "gridseer.workflows.filling.steps:join")


def fill_fleet(job: RunningJob) -> None:
    options = job.request["options"]
    parts, findings = job.step(SPLIT, options, span=(0.0, 0.1))
    summaries = job.parts(FILL, [(part, options) for part in parts], span=(0.1, 0.95))
    result = job.step(JOIN, parts, summaries, findings, options, span=(0.95, 1.0))
    job.publish(lambda _connection: result)


FLEET_FILL = JobFlow(fill_fleet, (SPLIT, FILL, JOIN))
