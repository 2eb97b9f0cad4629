"""Every command, as `antibody --help` lists it. A module is imported only when its command runs."""

from typing import NamedTuple


class Entry(NamedTuple):
    target: str  # A function or a Typer app, as "module:name". A bare module is in this package.
    summary: str
    uses_models: bool = False  # It then takes --agent, as does any command with --max-cost.


SECTIONS: dict[str, dict[str, Entry]] = {
    "The loop": {
        "init": Entry("init:command", "Create a workspace in this project."),
        "import": Entry("import_:command", "Store the conversations from your logs."),
        "review": Entry(
            "review:command", "Read them in a browser, and flag the bad ones.", uses_models=True
        ),
        "distill": Entry(
            "distill:command",
            "Turn flags into patterns: named mistakes, each with a checker.",
            uses_models=True,
        ),
        "calibrate": Entry(
            "calibrate:command", "Measure each checker against your verdicts.", uses_models=True
        ),
        "patterns": Entry(
            "patterns:app", "List patterns, or promote one so that it can fail a build."
        ),
        "scan": Entry(
            "scan:command", "Check whether a known mistake has come back.", uses_models=True
        ),
    },
    "Finding your way": {
        "demo": Entry("demo:command", "See the whole loop on sample conversations."),
        "status": Entry("status:command", "Show where things stand, and the next step."),
    },
    "Reports": {
        "report": Entry(
            "analysis:report", "Show what goes wrong most, and where.", uses_models=True
        ),
        "compare": Entry(
            "analysis:compare", "Tell whether a change made things worse.", uses_models=True
        ),
        "list": Entry("list_:command", "List conversations by meta, text or pattern."),
    },
    "Review without a browser": {
        "queue": Entry("queue:command", "List what review would show next."),
        "show": Entry("show:command", "Print conversations."),
        "verdict": Entry("verdict:verdict", "Record your judgment of a conversation."),
        "suggest": Entry("verdict:suggest", "Queue a question for a person to answer."),
        "flags": Entry("flags:app", "List the flags that wait for a pattern, or ignore some."),
    },
    "Regression tests": {
        "keep": Entry("keep:command", "Save a flagged conversation as a test case."),
        "replay": Entry(
            "replay:command", "Run your agent on the kept cases, and check it.", uses_models=True
        ),
    },
    "Live checks": {
        "gate": Entry(
            "gate:command", "Approve, hold or block a reply before it is sent.", uses_models=True
        ),
        "release": Entry("release:command", "Clear one held finding, with a reason."),
        "serve": Entry("serve:command", "Run the gate over HTTP, with a page.", uses_models=True),
    },
    "Coding agents": {
        "skills": Entry("skills:app", "Install the skills and hooks for coding agents."),
        "hook": Entry("agents:hook", "Gate an agent's next call or reply.", uses_models=True),
        "mcp": Entry("agents:mcp", "Serve tools to an agent over MCP.", uses_models=True),
        "judge": Entry("judge:app", "Hand judge checks to a coding agent, and back."),
    },
    "Citations and quotes": {
        "sources": Entry("antibody.legal.cli.sources:app", "Manage trusted lists and the corpus."),
        "verify": Entry(
            "antibody.legal.cli.verify:command", "Check a citation or a quote against the sources."
        ),
        "ask": Entry(
            "antibody.legal.cli.ask:command", "Answer from the corpus, with verified quotes only."
        ),
    },
    "Upkeep": {
        "doctor": Entry("doctor:command", "Find problems in the workspace.", uses_models=True),
        "forget": Entry("forget:command", "Erase a conversation, and every record of it."),
        "share": Entry("antibody.legal.cli.share:app", "Exchange signed bundles with other teams."),
        "version": Entry("version:command", "Print the version."),
    },
}

COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
