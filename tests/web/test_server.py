import pytest

from antibody.core.errors import AntibodyError
from antibody.web.server import listen


def test_a_busy_port_gives_way_to_a_later_one_on_loopback():
    first = listen(0)
    with first.socket:
        second = listen(first.port)
        with second.socket:
            assert second.port > first.port
            assert second.socket.getsockname() == ("127.0.0.1", second.port)
            assert second.url("t") == f"http://127.0.0.1:{second.port}/?token=t"


def test_with_no_port_left_to_try_it_says_what_to_do():
    first = listen(0)
    with first.socket, pytest.raises(AntibodyError, match=f"Port {first.port} is in use.*--port"):
        listen(first.port, tries=1)


@pytest.mark.parametrize("port", [-1, 70000])
def test_a_number_that_is_no_port(port):
    with pytest.raises(AntibodyError, match="not a port"):
        listen(port)
