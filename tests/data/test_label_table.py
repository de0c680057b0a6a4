from pathlib import Path

import pytest

from bovw.data.dataset import from_folders
from bovw.support.errors import InputError

NAMED, NUMBERED = {"ant": [1, 3], "bee": [2, 4]}, {"1": [1, 3], "2": [2, 4]}


@pytest.fixture(autouse=True)
def _pictures():
    for folder in ("train_images", "test_images"):
        Path(folder).mkdir()
        for number in range(5):
            Path(folder, f"{number}.jpg").touch()


def read(text, name="train.csv", **options):
    Path(name).write_text(text.replace(" / ", "\n"), "utf-8")
    dataset = from_folders(name, **options)
    return {own: [Path(p.name) for p in dataset.list_class(own)] for own in dataset.classes}


def within(folder, classes):
    return {name: [Path(folder, f"{n}.jpg") for n in own] for name, own in classes.items()}


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("id,label / 1,ant / 2,bee / 3,ant / 4,bee", NAMED),
        ("4.jpg,bee / 3.jpg,ant / 2.jpg,bee / 1.jpg,ant / 1.jpg,ant", NAMED),
        ("\ufeffMy ants /  / Art;Bild / ant; 1 / bee;2 / ; / ant;3 / bee;4", NAMED),
        (",image,age,class / 0,1,7,ant / 1,2,7,bee / 2,3,7,ant / 3,4,8,bee", NAMED),
        ("class id,file,labels / 0,1,ant / 1,2,bee / 0,3,ant / 1,4,bee", NAMED),
        ("image_id,ant,bee / 1,1.0,0.0 / 2,0E+00,1.000e+00 / 3,1.0,0.0 / 4,0.0,1.0", NAMED),
        ("label,id / 1,1 / 2.0,2 / 1,3 / 2,4", NUMBERED),
        ("1,1 / 2,2 / 1,3 / 2,4", NUMBERED),
        ("id,has_ant / 1,1 / 2,0", {"0": [2], "1": [1]}),
    ],
)
def test_tables_as_they_are_shipped(text, classes):
    assert read(text) == within("train_images", classes)


def test_splits_by_the_files_name_or_by_a_column():
    assert read("1,ant / 2,bee / 3,ant / 4,bee", "test.csv") == within("test_images", NAMED)
    text = "id,label,split / 1,ant,train / 2,bee,train / 3,ant,test"
    assert read(text) == within("train_images", {"ant": [1], "bee": [2]})
    assert read(text, purpose="test") == within("train_images", {"ant": [3]})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,label / 1,ant / 9,bee", "line 3: the picture 9 is missing"),
        ("9,ant / 1,ant / 2,bee", "line 1: the picture 9 is missing"),
        ("id,label / 1,ant / 2,", "line 3: 2 has no class"),
        ("id,label,age / 1,,7 / 2,,7", "line 2: 1 has no class"),
        ("id,label / 1,ant / 1,bee", "line 3: 1 has another class"),
        ("id,ant,bee / 1,1,1 / 2,0,1", "line 2: 1 has the classes ant and bee"),
        ("id,kind,site / 1,a,x / 2,a,y / 3,b,y", "could be in kind and site"),
        ("id,label / 1,ant, red / 2,bee", "line 2 has more cells"),
        ("id,label / x,ant / y,bee", "names no picture"),
        ("id / 1 / 2", "lists no labels"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_an_id_in_two_folders_is_not_guessed():
    with pytest.raises(InputError, match="could be any of"):
        read("id,label / 1,ant / 2,bee", "labels.csv")
