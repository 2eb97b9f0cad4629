"""A few fictional documents, for the tests of sources, quotes and ask."""

HARLOW = {
    "id": "harlow",
    "name": "Harlow v. Pemberton Ferries",
    "citations": ["901 U.S. 15"],
    "date": "1994-03-07",
    "court": "scotus",
    "url": "https://example.org/harlow",
    "text": "A carrier that sells a ticket owes its passenger a safe crossing. The carrier is not "
    "liable for delay that is caused by a storm. A claim for lost baggage must be brought within "
    "30 days of the voyage.",
}
QUILL = {
    "id": "quill",
    "name": "Quill v. Marsh County",
    "citations": ["902 U.S. 40"],
    "year": 2001,
    "court": "ca9",
    "text": "A county may regulate the keeping of bees near a school. An ordinance that bans all "
    "hives sweeps further than its purpose requires.",
}
REFUNDS = """# Refund policy

Customers may return **unused** goods within 30 days of delivery. Sale items are not refundable
under any circumstances. See [the returns form](https://example.org/form) for details.
"""
TRAVEL = "# Travel\n\nStaff must book economy class on every flight under six hours.\n"


def add_cases(project, *records):
    path = project.write("cases.jsonl", list(records or (HARLOW, QUILL)))
    result = project.run("sources", "add", path, "--as", "corpus")
    assert result.code == 0, result.err


def add_handbook(project):
    project.write("handbook/refunds.md", REFUNDS)
    project.write("handbook/travel.md", TRAVEL)
    result = project.run("sources", "add", "handbook", "--as", "corpus")
    assert result.code == 0, result.err
