import pytest

from tf_tpp import read_events


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "events.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_events(path, **options)

    return read
