import pytest

from antibody.legal.citations.lists import Authorities
from antibody.legal.sources.add_lists import add_list
from tests.support.legal import FABRICATED, TRUSTED
from tests.support.project import Project


@pytest.fixture(scope="session")
def authorities(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("legal"))
    add_list(project.workspace, project.write("real.jsonl", TRUSTED), "trusted")
    add_list(project.workspace, project.write("fake.jsonl", FABRICATED), "fabricated")
    opened = Authorities(project.workspace)
    yield opened
    opened.close()
