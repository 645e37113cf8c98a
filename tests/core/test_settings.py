import pytest

from graphsvc import UsageError
from graphsvc_core.settings import load_settings


def test_a_flag_outranks_a_variable_which_outranks_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "graphsvc.toml").write_text('store = "file"\ncollection = "file"\npassage_words = 7\n')
    monkeypatch.setenv("GRAPHSVC_STORE", "variable")
    monkeypatch.setenv("GRAPHSVC_COLLECTION", "variable")
    settings = load_settings(store="flag", collection=None)
    assert (settings.store, settings.collection, settings.passage_words) == ("flag", "variable", 7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("stor = 'x'", "unknown setting, 'stor'"),
        ("store = ", "not valid TOML"),
        ("passage_words = -1", "passage_words"),
    ],
)
def test_a_bad_settings_file_is_refused_with_its_cause(tmp_path, monkeypatch, content, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "graphsvc.toml").write_text(content)
    with pytest.raises(UsageError, match=cause):
        load_settings()
