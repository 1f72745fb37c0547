import pytest

from earwitness import InputError
from training.layouts import read_split


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def listed(root, split, *columns):
    return [(str(c.path.relative_to(root)), c.fake, *(c[name] for name in columns)) for c in read_split(root, split)]


def test_asvspoof_2019(tmp_path):
    protocols = "ASVspoof2019_LA_cm_protocols/ASVspoof2019.LA.cm"
    write(tmp_path, {f"{protocols}.eval.trl.txt": "LA_0037 LA_E_1 - A17 spoof\n\nLA_0004 LA_E_2 - - bonafide\r\n"})
    assert listed(tmp_path, "test", "speaker", "generator") == [
        ("ASVspoof2019_LA_eval/flac/LA_E_1.flac", True, "LA_0037", "A17"),
        ("ASVspoof2019_LA_eval/flac/LA_E_2.flac", False, "LA_0004", ""),
    ]
    with pytest.raises(InputError, match=r"train\.trn\.txt"):
        read_split(tmp_path, "train")


def test_in_the_wild_is_for_testing_alone(tmp_path):
    write(tmp_path, {"meta.csv": 'file,speaker,label\n0.wav,"One, Jr.",spoof\n1.wav,Two,bona-fide\n'})
    assert listed(tmp_path, "test", "speaker") == [("0.wav", True, "One, Jr."), ("1.wav", False, "Two")]
    with pytest.raises(InputError, match="no train part"):
        read_split(tmp_path, "train")


def test_envsdd_with_and_without_its_black_box(tmp_path):
    tests = "a,b,c,d,e\n1.wav,x,Clotho,real,real\n2.wav,x,Clotho,ata,audioldm1\n3.wav,x,Clotho,ata,audioldm2\n"
    tables = {"dev_track1": "a,b,c\n1.wav,TUT,train\n2.wav,TUT,validation\n", "dev_track2": "a,b,c\n9.wav,fake,train\n"}
    write(
        tmp_path / "metadata",
        {f"{k}.csv": v for k, v in (tables | {"test_track1": tests, "test_track2": tests}).items()},
    )
    assert listed(tmp_path, "dev")[::4] == [
        ("dataset/dev_track1/real_audio/TUT/2.wav", False),
        ("dataset/dev_track1/fake_audio/ATA/audioldm1/TUT/2.wav", True),
    ]
    assert [row[1:] for row in listed(tmp_path, "test", "unseen")] == [(False, ""), (True, "0"), (True, "1")]
    write(tmp_path / "dataset", {"dev_track2/9.wav": "", "test_track2/1.wav": ""})
    assert listed(tmp_path, "train", "track")[5:] == [("dataset/dev_track2/9.wav", True, "2")]
    assert listed(tmp_path, "test", "track")[3] == ("dataset/test_track2/1.wav", False, "2")
