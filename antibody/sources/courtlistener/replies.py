"""The parts of CourtListener's replies that antibody reads."""

from msgspec import Struct

from antibody.sources.web_pages import read_html


class Citation(Struct):
    volume: int | str
    reporter: str
    page: int | str

    def __str__(self) -> str:
        return f"{self.volume} {self.reporter} {self.page}"


class Cluster(Struct):
    """One decision. Its opinions are the majority's and any others."""

    id: int
    case_name: str | None = None
    case_name_full: str | None = None
    date_filed: str | None = None
    citations: tuple[Citation, ...] = ()
    sub_opinions: tuple[str, ...] = ()
    docket: str | None = None
    absolute_url: str | None = None

    @property
    def document_id(self) -> str:
        return f"courtlistener-{self.id}"


class Page(Struct):
    results: list[Cluster]
    next: str | None = None


class Docket(Struct):
    court_id: str | None = None


class Lookup(Struct):
    status: int
    citation: str = ""
    normalized_citations: tuple[str, ...] = ()
    clusters: tuple[Cluster, ...] = ()


class Opinion(Struct):
    type: str = ""  # Such as "020lead" or "040dissent", which sort in the order printed.
    html_with_citations: str | None = None
    html_columbia: str | None = None
    html_lawbox: str | None = None
    xml_harvard: str | None = None
    html_anon_2020: str | None = None
    html: str | None = None
    plain_text: str | None = None

    @property
    def text(self) -> str:
        markup = (
            self.html_with_citations
            or self.html_columbia
            or self.html_lawbox
            or self.xml_harvard
            or self.html_anon_2020
            or self.html
        )
        return read_html(markup or "").text or self.plain_text or ""
