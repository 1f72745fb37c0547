import pytest

from earwitness import InputError
from earwitness.manifest import read_manifest


@pytest.mark.parametrize(
    "text",
    [
        "path,label,source\na b.wav,real,x\nsub/c.wav,fake,y\n",
        "\ufeffPath;LABEL;Source\r\na b.wav;Real;x\r\nsub\\c.wav;FAKE;y\r\n",
        "My clips, March\n\npath\tlabel\tsource\n\t\t\na b.wav\tbonafide\tx\n\nsub/c.wav\tspoof\ty",
        'sep=,\nsource, label, path,\n"x", "human", "a b.wav",\nsource, label, path,\ny, ai, sub/c.wav ,\n',
        "path,label,source\ra b.wav,real,x\rsub/c.wav,fake,y\r",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "clips.csv").write_bytes(text.encode())
    assert [(c.path, c.fake, c.columns) for c in read_manifest(tmp_path / "clips.csv")] == [
        (tmp_path / "a b.wav", False, {"source": "x"}),
        (tmp_path / "sub/c.wav", True, {"source": "y"}),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"path,label\na.wav,1\n", "line 2: the label is “1”"),
        (b"path,label\n\n,real\n", "line 3: no path"),
        (b"path,label\na.wav,real,fake\n", "more cells than columns"),
        (b"path,label,Label\na.wav,real,fake\n", "two columns are named"),
        (b"file,class\na.wav,real\n", "no header row"),
        (b"path,label\n", "no clips"),
        ("path,label\na.wav,real\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_doubtful_tables_name_the_cause(tmp_path, data, message):
    (tmp_path / "clips.csv").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path / "clips.csv")


def test_folders_give_the_same_clips_as_their_table(labelled):
    assert {(c.path, c.fake) for c in read_manifest(labelled.parent)} == {
        (c.path, c.fake) for c in read_manifest(labelled)
    }
